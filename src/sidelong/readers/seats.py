"""Where people sat."""

import os
import re
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.readers.coded import Coded
from sidelong.readers.marks import LETTERS
from sidelong.readers.rosters import listed_people, side_table
from sidelong.readers.seat_chart import read_chart
from sidelong.readers.tables import File, Table
from sidelong.readers.words import whole

_ROOM = ("room", "hall", "venue", "classroom", "location")
_SITTING = ("sitting", "session", "shift")
_ROW = ("row", "seatrow", "rownumber")
_SEAT = ("seat", "seatnumber", "seatno", "column", "col", "desk")


def with_seats(exam: Exam, seats: Any) -> Exam:
    """The exam with a seating plan: a file or data frame of `id`, `room`, `row` and `seat`.

    `room` is optional. Rows and seats are numbers or letters (A is 1), and without a column
    `row` a seat may be written like C12. People who are not listed have no known seat.
    A file may also be a chart of the room, with an id or a name in each seat's cell.

    >>> from sidelong.readers import from_array
    >>> exam = from_array([list("AB"), list("AC")], ids=["ann", "bo"])
    >>> with_seats(exam, {"id": ["bo", "ann"], "seat": ["B3", "A1"]}).seats.rows()
    [('', 1, 1), ('', 2, 3)]
    """
    table, rows, notes = listed_people(_as_list(exam, seats), exam.ids)
    seat = table.text(table.require(*_SEAT))
    if table.find(*_ROW) is None:
        parts = seat.str.extract_groups(r"^([A-Za-z]{1,2}|\d+[ ./-])[ -]?(\d+)$").struct.unnest()
        if parts["1"].count() < seat.count():
            table.require("row")
        row, seat = parts["1"].str.strip_chars(" ./-"), parts["2"]
    else:
        row = table.text(table.require(*_ROW))
    room = pl.repeat("", len(table), eager=True)
    for place in (table.find(*_ROOM), table.find(*_SITTING)):
        if place is not None:
            room = (room + " " + table.text(place).fill_null("")).str.strip_chars()
    room = room.str.replace_all(r"\s+", " ")
    plan = pl.DataFrame(
        {"room": room, "row": _numbers(table, row, "row"), "seat": _numbers(table, seat, "seat")}
    )
    # Typed by hand, "Hall A" and "hall a" are one room.
    plan = plan.with_columns(pl.col("room").min().over(pl.col("room").str.to_lowercase()))
    seated = plan["row"].is_not_null() & plan["seat"].is_not_null()
    for clash, problem in (
        (pl.Series(rows), "rosters.two_seats"),
        (plan.to_struct(), "rosters.seat_taken"),
    ):
        distinct = pl.DataFrame({"clash": clash, "plan": plan.to_struct(), "who": rows})
        again = ~clash.is_first_distinct() & distinct.to_struct().is_first_distinct() & seated
        if again.any():
            raise table.error(again.arg_true()[0], problem)
    places = np.full(exam.n_people, len(plan))
    places[rows[seated.to_numpy()]] = seated.arg_true().to_numpy()
    if (unknown := places == len(plan)).any():
        notes.append(Note("rosters.no_seat", people=exam.ids.filter(unknown)))
    return replace(
        exam,
        seats=pl.concat([plan, plan.clear(1)])[places],
        notes=(*exam.notes, *notes),
        sources=(*(s for s in exam.sources if s.role != "seats"), *table.sources("seats")),
    )


def _as_list(exam: Exam, seats: Any) -> Table:
    if isinstance(seats, str | os.PathLike):
        file = File.open(seats, dict(exam.read_with).get("encoding"))
        if (chart := read_chart(file, exam)) is not None:
            return chart
    return side_table(exam, seats, (*_ROOM, *_ROW, *_SEAT))


def _numbers(table: Table, cells: pl.Series, what: str) -> pl.Series:
    coded = Coded.of(cells)
    numbers: dict[str, int | None] = {"": None, "-": None, "NA": None}
    for label in coded.used.keys() - numbers.keys():
        text = re.sub(rf"(?i)^{what} *(?=\w)", "", whole(label)).upper()
        if re.fullmatch(r"[0-9]{1,9}", text):
            numbers[label] = int(text)
        elif re.fullmatch(r"([A-Z])\1", text):
            # Theatres go on from Z with AA, BB, CC; spreadsheets with AA, AB, AC.
            doubled = not any(re.fullmatch(r"(?i)([A-Z])(?!\1)[A-Z]", o) for o in coded.used)
            place = LETTERS.index(text[0]) + 1
            numbers[label] = 26 + place if doubled else 27 * place
        elif re.fullmatch(r"[A-Z]{1,2}", text):
            numbers[label] = sum((LETTERS.index(c) + 1) * 26**n for n, c in enumerate(text[::-1]))
    bad = coded.each(lambda label: label not in numbers, np.bool_)
    if bad.any():
        index = int(bad.argmax())
        raise table.error(index, "rosters.bad_seat", what=what, text=cells[index])
    return pl.Series([numbers.get(label) for label in coded.labels], dtype=pl.Int64).gather(
        coded.codes
    )
