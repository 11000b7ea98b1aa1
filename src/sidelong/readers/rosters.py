"""Side files that say something about each person."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.readers import headers
from sidelong.readers.people import clean_ids, id_columns, names_of
from sidelong.readers.sheets import Dialect, Request
from sidelong.readers.tables import Table, read_table
from sidelong.readers.words import counted, listing


def listed_people(
    exam: Exam, path: Any, wanted: Sequence[str], what: str
) -> tuple[Table, NDArray[np.int64], list[str]]:
    """The rows of a table that are about people of the exam, those people's rows, and notes."""
    table = read_table(path, wanted=(*headers.IDENTITY, *wanted))
    columns = [clean_ids(table, place) for place in id_columns(table, Dialect(what), Request())]
    if (names := names_of(table)) is not None:
        columns.append(names)
    if not columns:
        table.require("id")
    rows = max((rows_of(ids, exam) for ids in columns), key=lambda found: (found >= 0).sum())
    notes = [*table.notes, *unmatched(rows, table.rows, exam, table.name)]
    return table.take(rows >= 0), rows[rows >= 0], notes


def unmatched(
    rows: NDArray[np.int64], numbers: NDArray[np.int64], exam: Exam, name: str
) -> list[str]:
    """A note on listed ids that the exam lacks. It is an error if it lacks them all."""
    if not (rows >= 0).any():
        raise SidelongError(
            f"None of the ids in {name} belongs to anybody in the exam, whose ids look like "
            f"{listing(exam.ids.head(3))}. Use the same ids in both."
        )
    if (rows >= 0).all():
        return []
    count = counted(int((rows < 0).sum()), "id")
    return [
        f"Ignored {count} in {name} that the exam does not have: row {listing(numbers[rows < 0])}."
    ]


def rows_of(listed: pl.Series, exam: Exam) -> NDArray[np.int64]:
    """Where each listed id stands in the exam, or -1.

    An id that is not found as written may differ in case or have lost its leading zeros.
    """
    rows = pl.repeat(None, len(listed), dtype=pl.Int64, eager=True)
    for form in (pl.col("id"), pl.col("id").str.to_lowercase().str.strip_chars_start("0")):
        if rows.null_count():
            known = exam.ids.to_frame("id").select(form, row=pl.int_range(pl.len()))
            free = ~pl.col("row").is_in(rows.drop_nulls().implode())
            known = known.filter(pl.col("id").is_unique() & free)
            asked = listed.to_frame("id").select(form)
            found = asked.join(known, on="id", how="left", maintain_order="left")
            rows = rows.fill_null(found["row"])
    return rows.fill_null(-1).to_numpy()
