"""Aligning answers by their question, where people saw different ones or in different orders."""

from collections.abc import Callable

import numpy as np
import polars as pl

from sidelong.data.notes import Note
from sidelong.readers import limits
from sidelong.readers.coded import Coded
from sidelong.readers.sheets import UNSEEN, Dialect, Item, RawSheets, Request
from sidelong.readers.tables import Table
from sidelong.readers.words import distinct_names, natural


def respelled(cells: pl.Series, change: Callable[[str], str]) -> pl.Series:
    return Coded.of(cells).map(change).text()


def by_question(
    entries: pl.DataFrame,
    people: Table,
    dialect: Dialect,
    request: Request,
    *,
    ordered: bool = True,
) -> RawSheets:
    """Sheets from a row for each question that each person was shown.

    `entries` has the columns sheet (a row of `people`), question (what tells one from another),
    name, position and answer, and may have key, points, possible and essay. Unless `ordered`,
    positions say only how the file was sorted.
    """
    limits.check_limit(people.name, entries["question"].n_unique(), limits.ITEMS, "items")
    entries = _without_ambiguous(entries, request)
    groups = entries.partition_by("question")
    shuffled = _is_shuffled(entries, groups)

    def place(group: pl.DataFrame) -> tuple[object, ...]:
        name = natural(str(group["name"].min()))
        return (0 if shuffled else group["position"].mean(), name, group["question"][0])

    groups.sort(key=place)
    names = distinct_names(str(group["name"].min()) for group in groups)
    items = [_item(name, group, len(people)) for name, group in zip(names, groups, strict=True)]
    seen_at = None
    if shuffled and ordered:
        seen_at = np.full((len(people), len(items)), np.nan, dtype=np.float32)
        for number, group in enumerate(groups):
            seen_at[group["sheet"].to_numpy(), number] = group["position"].to_numpy()
        request.notes.append(Note("exports.aligned"))
    if partial := [item.name for item in items if item.answers.used.get(UNSEEN)]:
        request.notes.append(Note("exports.not_shown", items=partial))
    return RawSheets(dialect, people, items, seen_at)


def _is_shuffled(entries: pl.DataFrame, groups: list[pl.DataFrame]) -> bool:
    """Whether no one order of the questions fits every sheet."""
    if all(group["position"].n_unique() == 1 for group in groups):
        return False
    usual = pl.col("position").mean().over("question")
    walked = entries.select("sheet", "position", usual=usual).sort("sheet", "position")
    same_sheet = pl.col("sheet") == pl.col("sheet").shift()
    return walked.select((same_sheet & (pl.col("usual").diff() <= 0)).any()).item()


def _without_ambiguous(entries: pl.DataFrame, request: Request) -> pl.DataFrame:
    """Questions with the same text are told apart by position, if that is the same for all."""
    twice = entries.filter(pl.struct("sheet", "question").is_duplicated())["question"].unique()
    if twice.is_empty():
        return entries
    alike = pl.col("question").is_in(twice.implode())
    if entries.select((pl.col("question").n_unique().over("position") == 1).all()).item():
        numbered = pl.format("{} {}", "question", "position")
        entries = entries.with_columns(question=pl.when(alike).then(numbered).otherwise("question"))
        return entries.unique(["sheet", "question"], keep="first", maintain_order=True)
    request.notes.append(
        Note("left_out.same_text", items=entries.filter(alike)["name"].unique().sort())
    )
    return entries.filter(~alike)


def _item(name: str, group: pl.DataFrame, count: int) -> Item:
    rows = group["sheet"].to_numpy()

    def spread(column: str, missing: str) -> Coded:
        given = Coded.of(group[column])
        codes = np.full(count, len(given.labels), dtype=np.min_scalar_type(len(given.labels)))
        codes[rows] = given.codes
        return Coded([*given.labels, missing], codes)

    points = None
    if "points" in group.columns:
        points = np.full(count, np.nan)
        points[rows] = group["points"].to_numpy()
    possible = group["possible"].fill_nan(None).median() if "possible" in group.columns else None
    times = None
    if "times" in group.columns:
        times = np.full(count, np.nan, np.float32)
        times[rows] = group["times"].to_numpy()
    return Item(
        name,
        spread("answer", UNSEEN),
        spread("key", "") if "key" in group.columns else None,
        points,
        possible if isinstance(possible, float) else None,
        essay="essay" in group.columns and bool(group["essay"].all()),
        times=times,
    )
