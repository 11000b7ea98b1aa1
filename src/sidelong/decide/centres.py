"""Whether agreement gathers where people sat together. Neither result flags anybody."""

from __future__ import annotations

from math import log

import numpy as np
import polars as pl
from scipy.special import bdtrc, pdtrc

from sidelong.decide.findings import Closeness
from sidelong.decide.parts import Plan
from sidelong.decide.places import ANYWHERE, AROUND, BESIDE
from sidelong.decide.verdicts import Search, expected_group_links
from sidelong.engine.search import Spans

CENTRES = {
    "centre": pl.String,
    "people": pl.Int64,
    "pairs": pl.Int64,
    "alike_pairs": pl.Int64,
    "expected": pl.Float64,
    "p_adjusted": pl.Float64,
    "unusual": pl.Boolean,
}

# Weak candidates give each other more chance of a small p-value than strong ones do.
_ABILITY_ALLOWANCE = 2.0
_CHANCE_LINKS = 10  # the strongest pairs are those of which chance would give this many


def centre_table(plan: Plan, searches: list[Search], alpha: float) -> pl.DataFrame:
    """Each group's alike pairs, counted as half the people in them so that a ring counts less."""
    counted = []
    for part, search in zip(plan.parts, searches, strict=False):
        if plan.labels is None or part.places.groups is None or search.together is None:
            continue
        spans = Spans.by_label(np.arange(part.places.people), part.places.groups)
        chance = min(expected_group_links(spans) / max(spans.pairs, 1), 1.0)
        linked = np.zeros(part.places.people, dtype=np.bool_)
        linked[search.together.a] = linked[search.together.b] = True
        pairs = pl.len().cast(pl.Int64) * (pl.len() - 1) // 2
        counted.append(
            pl.DataFrame({"centre": plan.labels[part.rows], "linked": linked})
            .drop_nulls()
            .group_by("centre")
            .agg(
                people=pl.len(),
                pairs=pairs,
                alike_pairs=pl.col("linked").sum() // 2,
                expected=pairs * chance,
            )
        )
    if not counted:
        return pl.DataFrame(schema=CENTRES)
    table = pl.concat(counted).group_by("centre").sum()
    observed, expected = table["alike_pairs"].to_numpy(), table["expected"].to_numpy()
    p = np.where(observed > 0, pdtrc(np.maximum(observed, 1) - 1, _ABILITY_ALLOWANCE * expected), 1)
    adjusted = np.minimum(p * len(p), 1)
    table = table.with_columns(p_adjusted=adjusted, unusual=adjusted <= alpha, p=p)
    return table.sort("p", "centre").select(list(CENTRES)).cast(pl.Schema(CENTRES))


def closeness(plan: Plan, searches: list[Search]) -> Closeness | None:
    pairs = plan.division.pairs
    near = [name for name in (BESIDE, AROUND) if name in pairs] or list(pairs)[:-1]
    if not near or not searches:
        return None
    strongest = together = 0
    for part, search in zip(plan.parts, searches, strict=True):
        links = search.anywhere if ANYWHERE in pairs else search.together
        if links is None:
            continue
        level = min(log(_CHANCE_LINKS / plan.division.compared), log(0.01))
        links = links.take(search.baseline.tail.log_p(links.evidence) <= level)
        close = np.any([part.places.holds(name, links.a, links.b) for name in near], axis=0)
        used: set[int] = set()
        for a, b, is_close in zip(links.a.tolist(), links.b.tolist(), close.tolist(), strict=True):
            if a not in used and b not in used:
                used |= {a, b}
                strongest, together = strongest + 1, together + is_close
    chance = min(sum(pairs[name] for name in near) / plan.division.compared, 1)
    p = float(bdtrc(together - 1, strongest, chance)) if together else 1.0
    placement = "neighbouring seats" if near[0] in (BESIDE, AROUND) else near[0]
    return Closeness(placement, strongest, together, strongest * chance, p)
