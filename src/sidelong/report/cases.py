"""The flagged pairs of a screening that get a page of their own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from sidelong.decide.findings import Findings
from sidelong.models import Model
from sidelong.report import overview
from sidelong.report.pair_page import Case, Chance, IndexValue
from sidelong.report.sheets import Sheets
from sidelong.statistics.pairs import INDICES
from sidelong.statistics.pairs.prepared import index_columns

MOST_PAGES = 200
# The indices that programmes most often cite. Others appear where the screening was asked for them.
_ON_EVERY_PAGE = ("omega", "gbt", "m4", "k", "k1", "k2", "s1", "s2")


def most_telling(found: Findings, most: int) -> pl.DataFrame:
    """Flagged pairs, taken from the groups in turn so that a large ring hides no other pair."""
    pairs = overview.flagged_pairs(found)
    ends = pairs.unpivot(["id_a", "id_b"], index="number")
    strongest_of_somebody = ends.group_by("value").agg(pl.col("number").min())["number"]
    repeats = ~pl.col("number").is_in(strongest_of_somebody.implode())
    return pairs.sort(repeats, pl.col("number").rank().over("group"), "number").head(most)


def cases_of(found: Findings, model: Model | None) -> Iterator[tuple[int, Case]]:
    """Each pair's number and case, the most telling first."""
    pairs, exam, settings = most_telling(found, MOST_PAGES), found.exam, found.settings
    if pairs.is_empty():
        return
    wanted = pl.concat([pairs["id_a"], pairs["id_b"]]).implode()
    located = exam.ids.to_frame("id").with_row_index().filter(pl.col("id").is_in(wanted))
    row_of = dict(zip(located["id"], located["index"], strict=True))
    a, b = (np.array([row_of[id_] for id_ in pairs[end]]) for end in ("id_a", "id_b"))
    if missing := [name for name in _ON_EVERY_PAGE if name not in pairs.columns]:
        pairs = pairs.hstack(index_columns(exam, a, b, missing, model))
    sheets: dict[int, tuple[np.ndarray, Sheets]] = {}
    for rows, version in exam.by_version():
        if (theirs := a[np.isin(a, rows)]).size:
            sheets |= dict.fromkeys(theirs.tolist(), (rows, Sheets(version)))
    sizes = dict(found.groups.select("group", "size").unique().rows())
    for pair, first, second in zip(pairs.rows(named=True), a, b, strict=True):
        rows, version_sheets = sheets[first]
        known: dict[str, Any] = pair | {"pairs_compared": found.pairs_compared}
        case = Case(
            version_sheets,
            tuple(np.searchsorted(rows, [first, second]).tolist()),
            Chance(*(known[name] for name in Chance._fields)),
            [IndexValue(n, pair[n], pair.get(f"{n}_log10_p")) for n in INDICES if n in pair],
            flagged_at=settings.alpha,
            decided_by=settings.decide_by and INDICES[settings.decide_by].title,
            placement=pair["placement"],
            group_size=sizes[pair["group"]],
            places_counted=len(found.alpha_shares) > 1,
        )
        yield pair["number"], case
