"""Whether agreement gathers where people sat together. Neither result flags anybody."""

from collections import Counter
from math import log

import numpy as np
import polars as pl
from scipy.special import bdtrc, pdtrc

from sidelong.compute.pairs import Sets
from sidelong.decide.findings import Closeness
from sidelong.decide.plan import Plan
from sidelong.engine.comparisons import AROUND, BESIDE, TOGETHER
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.kinds import expected_links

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


def centre_table(plan: Plan, agreements: list[Agreement], alpha: float) -> pl.DataFrame:
    """Each group's alike pairs, counted as half the people in them so that a ring counts less."""
    counted = []
    for agreement in agreements:
        paper, links = agreement.baseline.paper, agreement.strongest.get(TOGETHER)
        labels, groups = plan.labels[paper.number], paper.comparisons.groups
        if labels is None or groups is None:
            continue
        sets = Sets.by_label(np.arange(len(groups)), groups)
        chance = min(expected_links(TOGETHER, sets) / max(sets.pairs, 1), 1.0)
        linked = np.zeros(len(groups), dtype=np.bool_)
        if links is not None:
            linked[links.a] = linked[links.b] = True
        pairs = pl.len().cast(pl.Int64) * (pl.len() - 1) // 2
        counted.append(
            pl.DataFrame({"centre": labels[paper.rows], "linked": linked})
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


def closeness(agreements: list[Agreement]) -> Closeness | None:
    pairs = sum((Counter(each.comparisons.counts) for each in agreements), Counter[str]())
    compared = max(pairs.values())
    near = [name for name in (BESIDE, AROUND) if name in pairs]
    if not near and 0 < pairs[TOGETHER] < compared:
        near = [TOGETHER]
    if not near:
        return None
    strongest = together = 0
    for agreement in agreements:
        links = next(iter(agreement.strongest.values()))
        level = min(log(_CHANCE_LINKS / compared), log(0.01))
        links = links.take(agreement.baseline.tail.log_p(links.strength) <= level)
        close = np.any([agreement.comparisons.holds(n, links.a, links.b) for n in near], axis=0)
        used: set[int] = set()
        for a, b, is_close in zip(links.a.tolist(), links.b.tolist(), close.tolist(), strict=True):
            if a not in used and b not in used:
                used |= {a, b}
                strongest, together = strongest + 1, together + is_close
    chance = min(sum(pairs[name] for name in near) / compared, 1)
    p = float(bdtrc(together - 1, strongest, chance)) if together else 1.0
    placement = "neighbouring seats" if near[0] in (BESIDE, AROUND) else near[0]
    return Closeness(placement, strongest, together, strongest * chance, p)
