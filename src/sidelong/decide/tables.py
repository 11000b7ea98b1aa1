"""The tables of pairs, groups and people."""

from __future__ import annotations

from math import log

import numpy as np
import polars as pl

from sidelong.data.exam import BLANK, Exam
from sidelong.decide.baseline import Baseline
from sidelong.decide.parts import Part
from sidelong.decide.places import AROUND, BESIDE, TOGETHER
from sidelong.models.honest.curves import batches
from sidelong.models.honest.sheets import Floats, Rows, chance_of

IDENTICAL = "identical"
PAIR_COLUMNS = (
    *("id_a", "id_b", "matches", "shared_wrong", "log10_p", "p_adjusted", "flagged", "kind"),
    *("both_answered", "expected_matches", "longest_run", "score_a", "score_b", "placement"),
    "group",
)
_SMALLEST_P = 1e-300


def describe_pairs(verdicts: pl.DataFrame, part: Part, baseline: Baseline) -> pl.DataFrame:
    """Add what a reader can count on the two sheets, and give `a` and `b` as rows of the exam."""
    exam, a, b = part.exam, verdicts["a"].to_numpy(), verdicts["b"].to_numpy()
    swapped = (exam.ids[a] > exam.ids[b]).to_numpy()
    placement = pl.Series([None] * len(a), dtype=pl.String)
    for name in (TOGETHER, AROUND, BESIDE):
        if name in part.places.counts():
            placement.scatter(np.flatnonzero(part.places.holds(name, a, b)), name)
    a, b = np.where(swapped, b, a), np.where(swapped, a, b)
    first, second = exam.answers[a], exam.answers[b]
    both = (first >= 0) & (second >= 0)
    same = both & (first == second)
    scored = np.zeros(exam.n_items, np.bool_) if exam.key is None else exam.key.any(axis=1)
    sheets = baseline.evidence.sheets
    seen = sheets.order[sheets.booklet[a]]
    count = np.take_along_axis(same, seen, axis=1).cumsum(axis=1, dtype=np.int16)
    at_break = np.maximum.accumulate(count * np.take_along_axis(both & ~same, seen, 1), axis=1)
    identical = pl.Series((np.maximum(first, BLANK) == np.maximum(second, BLANK)).all(axis=1))
    table = verdicts.with_columns(
        a=part.rows[a],
        b=part.rows[b],
        id_a=exam.ids[a],
        id_b=exam.ids[b],
        matches=same.sum(axis=1),
        shared_wrong=(same & scored & ~exam.right[a]).sum(axis=1),
        log10_p=pl.col("log_p") / log(10),
        p_adjusted=pl.col("log_adjusted").clip(log(_SMALLEST_P), 0).exp(),
        kind=pl.when(identical).then(pl.lit(IDENTICAL)).otherwise("kind"),
        both_answered=both.sum(axis=1),
        expected_matches=_expected_matches(baseline, a, b),
        longest_run=(count - at_break).max(axis=1).astype(np.int64),
        score_a=exam.scores[a],
        score_b=exam.scores[b],
        placement=placement,
    )
    return _unknown_without_key(table, exam, "shared_wrong", "score_a", "score_b")


def group_table(exam: Exam, flags: pl.DataFrame) -> pl.DataFrame:
    """Join the flagged links (`a`, `b`, `kind`, `p_adjusted`), strongest first, into groups."""
    ends = flags["a"].to_numpy(), flags["b"].to_numpy()
    people = np.concatenate(ends)
    members = pl.DataFrame(
        {
            "row": people,
            "root": _components(exam.n_people, *ends)[people],
            "rank": np.tile(np.arange(len(flags)), 2),
            "kind": pl.concat([flags["kind"]] * 2),
            "p_adjusted": pl.concat([flags["p_adjusted"]] * 2),
        }
    )
    kind, size = pl.col("kind"), pl.col("row").n_unique()
    named = (
        pl.when((kind == "leak").any())
        .then(pl.lit("leak"))
        .when((kind == IDENTICAL).all())
        .then(pl.lit(IDENTICAL))
        .otherwise(pl.when(size > 2).then(pl.lit("ring")).otherwise(pl.lit("pair")))
    )
    groups = members.group_by("root").agg(group=pl.col("rank").min(), size=size, kind=named)
    table = (
        members.group_by("row", "root")
        .agg(pl.col("p_adjusted").min())
        .join(groups.with_columns(pl.col("group").rank("ordinal")), on="root")
    )
    return (
        table.with_columns(pl.col("group", "size").cast(pl.Int64), id=exam.ids[table["row"]])
        .select("group", "id", "size", "kind", "p_adjusted")
        .sort("group", "p_adjusted", "id")
    )


def people_table(
    exam: Exam, labels: pl.Series | None, patterned: Rows, groups: pl.DataFrame
) -> pl.DataFrame:
    nothing = pl.lit(None, pl.String)
    names = (
        exam.attributes.get_column("name", default=None) if exam.attributes is not None else None
    )
    table = pl.DataFrame({"id": exam.ids, "score": exam.scores}).with_columns(
        blanks=(exam.answers == BLANK).sum(axis=1),
        patterned=patterned,
        name=nothing if names is None else names,
        version=nothing if exam.version is None else pl.Series(exam.version_names)[exam.version],
        centre=nothing if labels is None else labels,
    )
    table = table.join(groups.select("id", "group", "p_adjusted"), on="id", how="left")
    table = table.select(
        *("id", "score", "blanks", pl.col("group").is_not_null().alias("flagged")),
        *("p_adjusted", "group", "patterned", "name", "version", "centre"),
    )
    return _unknown_without_key(table, exam, "score").sort("id")


def _unknown_without_key(table: pl.DataFrame, exam: Exam, *columns: str) -> pl.DataFrame:
    unknown = columns if exam.keys is None else ()
    return table.with_columns(pl.lit(None, pl.Int64).alias(name) for name in unknown)


def _expected_matches(baseline: Baseline, a: Rows, b: Rows) -> Floats:
    """The mean of what each person would be expected to share with the other's sheet."""
    sheets, expected = baseline.evidence.sheets, np.zeros(len(a))
    for batch in batches(len(a), baseline.exam.n_items):
        for one, other in ((a[batch], b[batch]), (b[batch], a[batch])):
            people, position = np.unique(one, return_inverse=True)
            chances = baseline.model.chances(sheets, people)[position]
            both = (sheets.answers[one] >= 0) & (sheets.answers[other] >= 0)
            expected[batch] += (chance_of(sheets.answers[other], chances) * both).sum(axis=1) / 2
    return expected.round(1)


def _components(people: int, a: Rows, b: Rows) -> Rows:
    """The lowest row that each person is linked to. SciPy's graphs take too long to import."""
    root = np.arange(people)
    while (root[a] != root[b]).any():
        np.minimum.at(root, np.maximum(root[a], root[b]), np.minimum(root[a], root[b]))
        while (root != root[root]).any():
            root = root[root]
    return root
