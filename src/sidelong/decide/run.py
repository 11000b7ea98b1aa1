"""A whole screening: every version under one alpha."""

from __future__ import annotations

from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from sidelong.data.errors import SidelongError, check_alpha
from sidelong.data.exam import Exam
from sidelong.decide import diagnostics, notes, tables
from sidelong.decide.baseline import baseline_of
from sidelong.decide.by_index import check_index, search_by_index
from sidelong.decide.centres import centre_table, closeness
from sidelong.decide.findings import Findings, Settings
from sidelong.decide.parts import Part, part_holding, plan_screening
from sidelong.decide.verdicts import (
    Search,
    checked_in_groups,
    judge_pairs,
    search_part,
    with_rings,
)
from sidelong.engine.search import Engine
from sidelong.models import Model
from sidelong.statistics.items import item_table
from sidelong.statistics.pairs.prepared import index_columns

NEAREST_MISSES = 20


@dataclass(frozen=True)
class PairVerdict:
    """The default test on one pair: named beforehand, and after searching all pairs."""

    log10_p: float
    p_adjusted: float
    pairs_compared: int
    kind: str
    matches: int
    both_answered: int
    expected_matches: float
    longest_run: int
    notes: tuple[str, ...]


def run_screening(exam: Exam, settings: Settings, engine: Engine, model: Model | None) -> Findings:
    """`model` serves the published indices; the default test always fits its own."""
    check_alpha(settings.alpha)
    plan = plan_screening(exam, settings)
    check_index(plan, settings)
    # The matrices are small, and a library's own threads would change how sums round.
    with threadpool_limits(1):
        searches = [
            search_part(part, baseline_of(part.exam, engine), plan.division, engine)
            for part in plan.parts
        ]
        found = list(zip(plan.parts, searches, strict=True))
        strengths = pl.concat(
            diagnostics.strengths(search, engine, part.version) for part, search in found
        )
        sensitivity = pl.concat(
            diagnostics.sensitivity(search, plan.division, settings.alpha, part.version)
            for part, search in found
        )
        said = [*exam.notes, *plan.notes]
        if settings.decide_by:
            found, decided = search_by_index(found, plan.division, settings, engine, model)
            sensitivity, said = sensitivity.clear(), said + decided
        listed = pl.concat(_listed(part, search, settings.alpha) for part, search in found)
    listed = listed.sort("log_adjusted", "log_p", "id_a", "id_b")
    listed = listed.head(int(listed["flagged"].sum()) + NEAREST_MISSES)
    flags = listed.filter("flagged").select("a", "b", "kind", "p_adjusted")
    twins = [_twin_flags(part, search, flags) for part, search in found]
    groups = tables.group_table(exam, pl.concat([flags, *twins]))
    numbers = groups.select("group", id_a="id", flagged=True)
    indices = dict.fromkeys(["kappa", *filter(None, [settings.decide_by]), *settings.indices])
    pairs = (
        listed.join(numbers, on=["id_a", "flagged"], how="left", maintain_order="left")
        .select(tables.PAIR_COLUMNS)
        .hstack(index_columns(exam, listed["a"], listed["b"], indices, model))
    )
    patterned = np.zeros(exam.n_people, dtype=np.int64)
    for part, search in found:
        patterned[part.rows] = search.baseline.rings.patterned
        sentences = [*notes.on_model(search.baseline), *notes.on_listing(search, settings.alpha)]
        said += [f"Version {part.version}: {s}" if part.version else s for s in sentences]
    people = tables.people_table(exam, plan.labels, patterned, groups)
    items, miskeys = item_table(exam)
    caught = sensitivity.group_by("version").agg(pl.col("identical_caught").max())
    blindness = list(notes.on_blindness(min(caught["identical_caught"], default=1.0)))
    return Findings(
        exam=exam,
        settings=settings,
        pairs=pairs,
        people=people,
        items=items,
        groups=groups,
        centres=centre_table(plan, searches, settings.alpha),
        strengths=strengths,
        sensitivity=sensitivity,
        closeness=closeness(plan, searches),
        pairs_compared=plan.division.compared,
        alpha_shares={} if settings.decide_by else plan.division.shares,
        inflation=max(search.baseline.inflation for search in searches),
        blind=bool(blindness),
        notes=(*blindness, *said, *notes.on_exam(exam, people, pairs), *miskeys),
    )


def pair_verdict(
    exam: Exam, row_a: int, row_b: int, settings: Settings, engine: Engine
) -> PairVerdict:
    """What a screening with these settings would say of one pair, without searching the rest."""
    plan = plan_screening(exam, settings)
    one, other = part_holding(plan, row_a), part_holding(plan, row_b)
    if one is None or other is None:
        raise SidelongError("One of the sheets is empty, or too few people sat its version.")
    part = one[0]
    a, b = np.sort([[one[1]], [other[1]]], axis=0)
    if part is not other[0] or not part.places.compared(a, b)[0]:
        raise SidelongError(
            "These two sat different versions, were allowed to work together or are in different "
            "groups, so a screening does not compare them."
        )
    with threadpool_limits(1):
        baseline = checked_in_groups(baseline_of(part.exam, engine), part, engine)
        verdicts = judge_pairs(baseline, part.places, plan.division, a, b)
        verdicts = with_rings(verdicts, baseline, part.places, plan.division)
        described = tables.describe_pairs(verdicts.filter(a=a[0], b=b[0]), part, baseline)
    row: dict[str, Any] = described.row(0, named=True) | {
        "pairs_compared": plan.division.compared,
        "notes": tuple(notes.on_model(baseline)),
    }
    return PairVerdict(**{name: row[name] for name in PairVerdict.__annotations__})


def _listed(part: Part, search: Search, alpha: float) -> pl.DataFrame:
    verdicts = search.verdicts
    if "flagged" not in verdicts.columns:
        verdicts = verdicts.with_columns(flagged=pl.col("log_adjusted") <= log(alpha))
    for twins in search.twins:
        stand_ins = (pl.col("a") == twins[0]) & (pl.col("b") == twins[1])
        among = pl.col("a").is_in(twins.tolist()) & pl.col("b").is_in(twins.tolist())
        verdicts = verdicts.filter(stand_ins | ~among)
    shown = verdicts.head(int(verdicts["flagged"].sum()) + NEAREST_MISSES)
    return tables.describe_pairs(shown, part, search.baseline)


def _twin_flags(part: Part, search: Search, flags: pl.DataFrame) -> pl.DataFrame:
    """A link to each sheet of a huge identical set whose stand-ins are flagged."""
    links = [flags.clear()]
    for twins in (part.rows[rows] for rows in search.twins):
        stand_ins = twins[:2].tolist()
        for _, _, kind, p in flags.filter(
            pl.col("a").is_in(stand_ins) & pl.col("b").is_in(stand_ins)
        ).rows():
            links.append(
                pl.DataFrame({"a": twins[0], "b": twins[2:], "kind": kind, "p_adjusted": p})
            )
    return pl.concat(links, how="vertical_relaxed")
