"""The one checked form of an exam. Past the readers, nothing parses or validates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

import sidelong
from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note

# An answer is an option's index, or one of these. None of them is ever a match.
BLANK = -1
NOT_SHOWN = -2
DOUBLE_MARK = -3


@dataclass(frozen=True)
class Source:
    """An input file: "responses", "key", "seats" and so on, with its SHA-256."""

    role: str
    path: Path
    sha256: str


@dataclass(frozen=True, eq=False)
class Booklets:
    """How aligned items and options were laid out for each person."""

    of_person: NDArray[np.int32]  # (people,) which booklet
    item_order: NDArray[np.int16]  # (booklets, items) the item seen first, second, ...
    option_position: NDArray[np.int8] | None = None  # (booklets, items, options) 0 = first bubble
    item_position: NDArray[np.int16] | None = None  # (booklets, items) the printed line, or -1


@dataclass(frozen=True, eq=False)
class Exam:
    """Everybody's answers, one sheet a person.

    Make one with `sidelong.read`, `sidelong.from_array` or `sidelong.from_frame`.

    Attributes
    ----------
    ids : unique strings, one a person.
    items : item names.
    options : each item's option labels, at least one.
    answers : (people, items) int8: an index into `options`, BLANK, NOT_SHOWN or DOUBLE_MARK.
    keys : (versions, items, most options), true where an option is accepted; None without a
        key. An item with no accepted option is compared but not scored.
    version : each person's index into `version_names` and `keys`. None unless the exam has
        versions whose columns are different questions; those are analysed apart.
    booklets : the order that each person saw. None where it is the order of the columns.
    attributes : string columns that describe the people (name, room, school).
    seats : columns `room` (string), `row`, `seat` (integers), null where unknown.
    teams : people with the same number from 0 up were allowed to work together; -1 for none.
    times : (people, items) float32 seconds, NaN where unknown.
    first_answers : like `answers`, before anything was erased. An answer that nobody kept is
        DOUBLE_MARK there and in `later_attempts`: wrong, and never a match.
    sittings : columns `started` and `submitted` (datetimes), null where unknown.
    later_attempts : sheets that these people handed in afterwards; its ids may repeat.
    marks : the file held marks on each question, so options are marks and full marks is right.
    name : what the exam is called, such as its file's name without the ending.
    filing : where there are versions, aligned or not: the one under which each sheet is filed
        (`version`), the one on record (`recorded_version`, null if unknown), and its score under
        that one (`recorded_score`).
    right_wrong : the file held 0/1 scores, so every item has the options "0" and "1".
    layout : what the file was taken for, in words.
    notes : sentences on what was assumed or left out.
    read_with : the reading options that were given, other than files, as (name, value).
    """

    ids: pl.Series
    items: tuple[str, ...]
    options: tuple[tuple[str, ...], ...]
    answers: NDArray[np.int8]
    keys: NDArray[np.bool_] | None = None
    version: NDArray[np.int32] | None = None
    version_names: tuple[str, ...] = ()
    booklets: Booklets | None = None
    attributes: pl.DataFrame | None = None
    seats: pl.DataFrame | None = None
    teams: NDArray[np.int32] | None = None
    right_wrong: bool = False
    layout: str = "data in memory"
    notes: tuple[Note, ...] = ()
    sources: tuple[Source, ...] = ()
    read_with: tuple[tuple[str, str], ...] = ()
    times: NDArray[np.float32] | None = None
    first_answers: NDArray[np.int8] | None = None
    sittings: pl.DataFrame | None = None
    later_attempts: Exam | None = None
    marks: bool = False
    name: str | None = None
    filing: pl.DataFrame | None = None

    @staticmethod
    def from_array(answers: Any, key: Any = None, **options: Any) -> Exam:
        """The same as `sidelong.from_array`."""
        return sidelong.from_array(answers, key, **options)

    @staticmethod
    def from_frame(frame: Any, key: Any = None, **options: Any) -> Exam:
        """The same as `sidelong.from_frame`."""
        return sidelong.from_frame(frame, key, **options)

    def __repr__(self) -> str:
        keyed = "without" if self.keys is None else "with"
        return f"<Exam of {self.n_people:,} people and {self.n_items:,} items, {keyed} a key>"

    @property
    def n_people(self) -> int:
        return self.answers.shape[0]

    @property
    def n_items(self) -> int:
        return self.answers.shape[1]

    @cached_property
    def option_counts(self) -> NDArray[np.int64]:
        return np.array([len(labels) for labels in self.options], dtype=np.int64)

    @property
    def key(self) -> NDArray[np.bool_] | None:
        """The accepted options, (items, most options), of an exam with one version."""
        if self.version is not None:
            raise SidelongError("exam.several_versions", versions=self.version_names)
        return None if self.keys is None else self.keys[0]

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        """(people, items), true for an accepted answer. All false without a key."""
        right = np.zeros(self.answers.shape, dtype=np.bool_)
        if self.keys is None:
            return right
        for number, key in enumerate(self.keys):
            theirs = True if self.version is None else (self.version == number)[:, None]
            rank = np.cumsum(key, axis=1) * key
            for nth in range(1, int(rank.max()) + 1):
                accepted = rank == nth
                option = accepted.argmax(axis=1).astype(np.int8)
                right |= (self.answers == option) & accepted.any(axis=1) & theirs
        return right

    @cached_property
    def scores(self) -> NDArray[np.int64]:
        """The number of right answers. Zeros without a key."""
        return self.right.sum(axis=1)

    def row_of(self, person_id: str | int) -> int:
        row = self.ids.index_of(str(person_id))
        if row is None:
            raise SidelongError("exam.no_such_id", typed=str(person_id), people=self.ids.head(3))
        return row

    def take_people(self, rows: Sequence[int] | NDArray[np.integer]) -> Exam:
        """The exam of the people in these rows, in this order."""
        rows = np.asarray(rows, dtype=np.int64)
        booklets = self.booklets
        return replace(
            self,
            ids=self.ids.gather(rows),
            answers=self.answers[rows],
            version=None if self.version is None else self.version[rows],
            booklets=booklets and replace(booklets, of_person=booklets.of_person[rows]),
            attributes=None if self.attributes is None else self.attributes[rows],
            seats=None if self.seats is None else self.seats[rows],
            teams=None if self.teams is None else self.teams[rows],
            times=None if self.times is None else self.times[rows],
            first_answers=None if self.first_answers is None else self.first_answers[rows],
            sittings=None if self.sittings is None else self.sittings[rows],
            filing=None if self.filing is None else self.filing[rows],
            later_attempts=None,
        )

    def take_items(self, columns: Sequence[int] | NDArray[np.integer]) -> Exam:
        """The exam of the items in these columns, in this order."""
        columns = np.asarray(columns, dtype=np.int64)
        options = tuple(self.options[column] for column in columns)
        width = max(map(len, options))
        booklets = self.booklets
        if booklets:
            seen_at = np.argsort(booklets.item_order, axis=1)[:, columns]
            position, lines = booklets.option_position, booklets.item_position
            booklets = Booklets(
                booklets.of_person,
                np.argsort(seen_at, axis=1).astype(np.int16),
                None if position is None else position[:, columns, :width],
                None if lines is None else lines[:, columns],
            )
        return replace(
            self,
            items=tuple(self.items[column] for column in columns),
            options=options,
            answers=np.ascontiguousarray(self.answers[:, columns]),
            keys=None if self.keys is None else self.keys[:, columns, :width],
            booklets=booklets,
            times=None if self.times is None else self.times[:, columns],
            first_answers=None if self.first_answers is None else self.first_answers[:, columns],
            later_attempts=self.later_attempts and self.later_attempts.take_items(columns),
        )

    def by_version(self) -> list[tuple[NDArray[np.int64], Exam]]:
        """Each version that somebody sat: its people's rows, and their exam."""
        if self.version is None:
            return [(np.arange(self.n_people), self)]
        parts = []
        for number in np.unique(self.version):
            rows = np.flatnonzero(self.version == number)
            part = replace(
                self.take_people(rows),
                keys=None if self.keys is None else self.keys[number : number + 1],
                version=None,
                version_names=(self.version_names[number],),
            )
            parts.append((rows, part))
        return parts


def check_exam(exam: object) -> None:
    if not isinstance(exam, Exam):
        raise SidelongError("exam.not_an_exam", given=type(exam).__name__)
