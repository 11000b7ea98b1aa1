"""What every layout is turned into: a sheet a row, with the answers still as text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.notes import Note
from sidelong.readers.coded import Coded
from sidelong.readers.tables import Table
from sidelong.readers.words import select_names, tidy

# Labels that no file holds. A blank is "".
UNSEEN = "\ue000not shown"
SPOILED = "\ue000double mark"
NO_ANSWER = frozenset(("", UNSEEN, SPOILED))


@dataclass(frozen=True)
class Request:
    """What the user said about the file (see `read`), and the notes made while reading it."""

    id_column: str | int | None = None
    items: str | Sequence[str] | None = None
    key_column: str | Sequence[str] | None = None
    key_row: str | int | Sequence[str | int] | None = None
    drop: str | Sequence[str] | None = None
    blanks: str | Sequence[Any] | None = None
    marks: bool | None = None
    attempts: str | None = None
    version_column: str | None = None
    exam_column: str | int | None = None
    date_order: str | None = None
    encoding: str | None = None
    keep_empty_sheets: bool = False
    notes: list[Note] = field(default_factory=list)


@dataclass(frozen=True)
class Dialect:
    """How a layout writes answers and people."""

    name: str
    verbatim: bool = False  # answers are the options' own text, never letters or codes
    html: bool = False
    joiner: str = r"[;,|]"  # between the choices of a select-all answer
    blanks: tuple[str, ...] = ()
    attempts: str | None = None  # which of a person's sheets counts; None refuses a repeated id
    ids: tuple[str, ...] = ()  # patterns for headers that identify a person, before the usual
    numbered: bool = False  # the file gives its items no names
    graded: bool = False  # cells are the marks that were earned, not answers
    key_advice: Note | None = None


@dataclass(frozen=True, eq=False)
class Item:
    name: str
    answers: Coded
    key: Coded | None = None  # on every row
    points: NDArray[np.float64] | None = None
    possible: float | None = None
    essay: bool = False
    marks: bool = False  # answers are bubbles such as A or 3, and AB is two of them
    spell: Callable[[str], str] = tidy  # writes a key the way that the answers are written
    column: int | None = None  # the number, in the file, of a column that holds this item alone
    times: NDArray[np.float32] | None = None  # seconds
    first: Coded | None = None  # the answers before any was erased

    @cached_property
    def given(self) -> dict[str, int]:
        """How many people gave each answer."""
        return {label: n for label, n in self.answers.used.items() if label not in NO_ANSWER}

    def relabelled(self, change: Callable[[str], str]) -> Item:
        """With every answer, first or final, written another way."""
        first = self.first and self.first.map(change)
        answers = self.answers.map(change)
        unchanged = answers is self.answers and first is self.first
        return self if unchanged else replace(self, answers=answers, first=first)

    def unmarked(self, rows: NDArray[np.bool_]) -> Item:
        """Without the key and points of these rows."""
        points = None if self.points is None else np.where(rows, np.nan, self.points)
        return replace(self, key=self.key and self.key.put(rows, ""), points=points)

    def take(self, rows: NDArray[Any]) -> Item:
        return replace(
            self,
            answers=self.answers.take(rows),
            key=self.key and self.key.take(rows),
            points=None if self.points is None else self.points[rows],
            times=None if self.times is None else self.times[rows],
            first=self.first and self.first.take(rows),
        )

    @staticmethod
    def stacked(name: str, parts: Sequence[Item]) -> Item:
        """The parts' answers and times, one below another, without keys or points."""
        item = Item(name, Coded.joined([part.answers for part in parts]))
        if any(part.first for part in parts):
            item = replace(item, first=Coded.joined([p.first or p.answers for p in parts]))
        if any(part.times is not None for part in parts):
            item = replace(item, times=np.concatenate([part.seconds for part in parts]))
        return replace(item, marks=all(part.marks for part in parts if part.given))

    @property
    def seconds(self) -> NDArray[np.float32]:
        """The times, all NaN where there are none."""
        if self.times is None:
            return np.full(len(self.answers.codes), np.nan, np.float32)
        return self.times


@dataclass(frozen=True, eq=False)
class RawSheets:
    dialect: Dialect
    people: Table  # the columns that describe them
    items: list[Item]
    seen_at: NDArray[np.float32] | None = None  # (sheets, items) where each stood; NaN if unseen
    roles: Mapping[int, str] = field(default_factory=dict)  # by a column's number in the file
    sittings: pl.DataFrame | None = None  # as in Exam
    aligned: bool = False  # each item is one question for everybody, whatever their form

    @property
    def names(self) -> list[str]:
        return [item.name for item in self.items]

    def named(self, chosen: str | Sequence[str]) -> list[int]:
        """The places of the items that a user lists."""
        return select_names(chosen, self.names, Note("reading.items_of", file=self.people.file))

    def take(self, rows: NDArray[Any]) -> RawSheets:
        if rows.dtype == np.bool_ and rows.all():
            return self
        return replace(
            self,
            people=self.people.take(rows),
            items=[item.take(rows) for item in self.items],
            seen_at=None if self.seen_at is None else self.seen_at[rows],
            sittings=None
            if self.sittings is None
            else self.sittings[np.arange(len(self.people))[rows]],
        )

    def select(self, places: Sequence[int]) -> RawSheets:
        return replace(
            self,
            items=[self.items[place] for place in places],
            seen_at=None if self.seen_at is None else self.seen_at[:, list(places)],
        )


def roles_of(table: Table, **places: Iterable[int]) -> dict[int, str]:
    """The roles of these columns, by their numbers in the file."""
    return {table.file_columns[n]: role for role, theirs in places.items() for n in theirs}
