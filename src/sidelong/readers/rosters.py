"""Side files that say something about each person."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.people import clean_ids, id_columns, names_of
from sidelong.readers.sheets import Dialect, Request
from sidelong.readers.tables import Table, read_table


def side_table(
    exam: Exam, source: Any, wanted: Sequence[str], *, headerless: bool = False
) -> Table:
    """A table about the exam's people, in the encoding that the exam was read with."""
    encoding = dict(exam.read_with).get("encoding")
    wanted = (*headers.IDENTITY, *wanted)
    return read_table(source, wanted=wanted, headerless=headerless, encoding=encoding)


def listed_people(table: Table, ids: pl.Series) -> tuple[Table, NDArray[np.int64], list[Note]]:
    """The rows of a table that are about these people, those people's places, and notes."""
    _, rows = best_ids(table, ids)
    notes = [*table.notes, *unmatched(rows, table.rows, ids, table.file)]
    return table.take(rows >= 0), rows[rows >= 0], notes


def best_ids(table: Table, ids: pl.Series) -> tuple[int | None, NDArray[np.int64]]:
    """The column that holds the most of these ids (None for names), and whose each row is."""
    places = id_columns(table, Dialect(""), Request()) or range(min(len(table.header), 3))
    found = [(place, places_of(clean_ids(table, place), ids)) for place in places]
    names = names_of(table)
    candidates = [*found, *([] if names is None else [(None, places_of(names, ids))])]
    if not candidates:
        table.require("id")
    return max(candidates, key=lambda each: len(np.unique(each[1][each[1] >= 0])))


def unmatched(
    rows: NDArray[np.int64], numbers: NDArray[Any], ids: pl.Series, file: Path | str
) -> list[Note]:
    """A note on listed ids that the exam lacks. It is an error if it lacks them all."""
    if not (rows >= 0).any():
        raise SidelongError("rosters.nobody", file=file, people=ids.head(3))
    strangers = list(dict.fromkeys(numbers[rows < 0].tolist()))
    return [Note("rosters.strangers", file=file, rows=strangers)] if strangers else []


def rows_of(listed: pl.Series, exam: Exam) -> NDArray[np.int64]:
    """Where each listed id stands in the exam, or -1."""
    return places_of(listed, exam.ids)


def places_of(listed: pl.Series, ids: pl.Series) -> NDArray[np.int64]:
    """Where each listed id stands among the distinct `ids`, or -1.

    An id that is not found as written may differ in case or have lost its leading zeros.
    """
    rows = pl.repeat(None, len(listed), dtype=pl.Int64, eager=True)
    for form in (pl.col("id"), pl.col("id").str.to_lowercase().str.strip_chars_start("0")):
        if rows.null_count():
            known = ids.to_frame("id").select(form, row=pl.int_range(pl.len()))
            free = ~pl.col("row").is_in(rows.drop_nulls().implode())
            known = known.filter(pl.col("id").is_unique() & free)
            asked = listed.to_frame("id").select(form)
            found = asked.join(known, on="id", how="left", maintain_order="left")
            rows = rows.fill_null(found["row"])
    return rows.fill_null(-1).to_numpy()
