"""A seating plan that is drawn: a cell a seat, with titles, labels and aisles around them."""

from dataclasses import replace

import numpy as np
import polars as pl

from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.readers.rosters import places_of
from sidelong.readers.tables import File, Table
from sidelong.readers.words import tidy, whole


def read_chart(file: File, exam: Exam) -> Table | None:
    """The chart as a list of id, room, row and seat. None where the file is a list already.

    Rows and seats are the file's rows and columns, so an aisle keeps people apart. Each sheet of a
    workbook is a room, and so is each block of rows under a title of its own.
    """
    cells = pl.DataFrame(
        [
            (title, row.number, seat, whole(tidy(cell)))
            for title, rows in file.pages().items()
            for row in rows
            for seat, cell in enumerate(row.cells, 1)
            if cell.strip()
        ],
        schema={"sheet": pl.String, "row": pl.Int64, "seat": pl.Int64, "text": pl.String},
        orient="row",
    )
    person = places_of(cells["text"], exam.ids)
    if exam.attributes is not None and "name" in exam.attributes.columns:
        named = places_of(cells["text"], exam.attributes["name"].fill_null(""))
        person = max(person, named, key=lambda found: len(np.unique(found)))
    cells = cells.with_columns(person=person)
    seated = cells.filter(pl.col("person") >= 0)
    in_a_column = seated.group_by("seat").agg(pl.col("person").n_unique())["person"].to_numpy()
    people = seated["person"].n_unique()
    # In a list one column names everybody, though its seat numbers may look like ids too.
    if not people or in_a_column.max() > 0.7 * people or len(seated) > 1.3 * people:
        return None
    empty_row = (pl.col("person") < 0).all().over("sheet", "row")
    alone = (pl.len() == 1).over("sheet", "row")
    is_title = empty_row & alone & ~pl.col("text").str.contains(r"(?i)aisle|^[\W_]+$")
    title = pl.when(is_title).then("text").forward_fill().over("sheet").fill_null("")
    cells = cells.with_columns(title=title)
    seated = cells.filter(pl.col("person") >= 0)
    parts = [name for name in ("sheet", "title") if seated[name].n_unique() > 1]
    room = pl.concat_str(parts, separator=" ") if parts else pl.lit("")
    plan = seated.select(
        id=exam.ids.gather(seated["person"]), room=room, row=pl.col("row"), seat=pl.col("seat")
    )
    note = Note("rosters.chart", file=file.path, seats=len(plan), rooms=plan["room"].n_unique())
    table = Table(str(file.path), tuple(plan.columns), tuple(plan), plan["row"].to_numpy())
    return file.stamp(replace(table, notes=(note,)))
