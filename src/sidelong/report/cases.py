"""What a case file is about, and for whom it is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sidelong.data.course import Course
from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.decide.findings import Settings
from sidelong.report import words
from sidelong.report.provenance import Provenance
from sidelong.report.roll import names_of
from sidelong.report.sheets import Members, VersionSheets

_LARGE_GROUP = 10


class Link(NamedTuple):
    """What the deciding test says of a pair. Only `group_p_adjusted` is not the pair's own."""

    id_a: str
    id_b: str
    p_adjusted: float
    group_p_adjusted: float | None
    log10_p: float
    kind: str
    rests_on: str  # the pair's own evidence, whatever its kind
    matches: int
    both_answered: int
    expected_matches: float | None
    placement: str | None = None
    number: int | None = None  # among a screening's flagged pairs

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Link:
        return cls(*(row.get(name) for name in cls._fields))  # type: ignore[arg-type]

    def other(self, id_: str) -> str:
        return self.id_b if id_ == self.id_a else self.id_a


class Copy(NamedTuple):
    """A student's copy names nobody else. Any copy can leave out what is to stay secret."""

    for_student: bool = False
    hide_key: bool = False
    hide_questions: bool = False


class Sheet(NamedTuple):
    """Where somebody's answers to one exam are."""

    exam: Exam
    row: int
    sheets: VersionSheets  # of their version
    place: int  # among those sheets


def version_of(sheet: Sheet) -> str | None:
    """The version under which the sheet was weighed."""
    exam, row = sheet.exam, sheet.row
    if exam.filing is not None:
        return exam.filing["version"][row]
    return None if exam.version is None else exam.version_names[exam.version[row]]


def recorded_version(sheet: Sheet) -> str | None:
    filing = sheet.exam.filing
    return version_of(sheet) if filing is None else filing["recorded_version"][sheet.row]


@dataclass(frozen=True, eq=False)
class Records:
    """What all the cases of one run draw on."""

    course: Course
    settings: Settings
    run: Provenance
    pairs_compared: int
    tables: Mapping[str, pl.DataFrame]
    notes: Sequence[Note]
    miskeys: frozenset[str] = frozenset()
    centres: Mapping[str, str | None] = field(default_factory=dict)  # by id
    _places: dict[str, int] = field(default_factory=dict)
    _versions: dict[int, list[tuple[np.ndarray, VersionSheets]]] = field(default_factory=dict)

    def locate(self, ids: Sequence[str]) -> list[int]:
        """People's places in the course. Asking for many at once saves time later."""
        if new := [id_ for id_ in ids if id_ not in self._places]:
            everybody = self.course.ids.to_frame("id").with_row_index()
            self._places.update(everybody.filter(pl.col("id").is_in(new))["id", "index"].rows())
        return [self._places[id_] for id_ in ids]

    def name(self, id_: str) -> str | None:
        name = self._names[self.locate([id_])[0]]
        return None if name == id_ else name

    def sheets_of(self, id_: str) -> dict[int, Sheet]:
        """The person's sheet in each exam that they sat, by the exam's number."""
        rows = self._rows[:, self.locate([id_])[0]].tolist()
        return {number: self._sheet(number, row) for number, row in enumerate(rows) if row >= 0}

    def versions(self, number: int) -> list[tuple[np.ndarray, VersionSheets]]:
        if number not in self._versions:
            parts = self.course.exams[number].by_version()
            self._versions[number] = [(rows, VersionSheets(part)) for rows, part in parts]
        return self._versions[number]

    def rows(self, number: int, ids: Sequence[str]) -> np.ndarray:
        """The rows, in one exam, of those of these people who sat it."""
        rows = self._rows[number, self.locate(ids)]
        return rows[rows >= 0]

    def members(self, number: int, group: pl.DataFrame) -> list[tuple[VersionSheets, Members]]:
        """For each version of one exam that several of a group sat. Every member's page asks."""
        key = number, group["group"][0]
        if key not in self._members:
            theirs = self.rows(number, group["id"].to_list())
            self._members[key] = [
                (sheets, sheets.group(members))
                for rows, sheets in self.versions(number)
                if len(members := np.flatnonzero(np.isin(rows, theirs))) > 1
            ]
        return self._members[key]

    @cached_property
    def _members(self) -> dict[tuple[int, int], list[tuple[VersionSheets, Members]]]:
        return {}

    @cached_property
    def notes_on_people(self) -> list[tuple[Note, frozenset[str]]]:
        return [(n, frozenset(n.people)) for n in self.notes if isinstance(n, Note) and n.people]

    def _sheet(self, number: int, row: int) -> Sheet:
        for rows, sheets in self.versions(number):
            place = int(np.searchsorted(rows, row))
            if place < len(rows) and rows[place] == row:
                return Sheet(self.course.exams[number], row, sheets, place)
        raise LookupError(row)

    @cached_property
    def _names(self) -> pl.Series:
        return names_of(self.course)

    @cached_property
    def _rows(self) -> np.ndarray:
        rows = np.full((len(self.course.exams), len(self.course.ids)), -1)
        for number, people in enumerate(self.course.people):
            rows[number, people] = np.arange(len(people))
        return rows


@dataclass(frozen=True, eq=False)
class Case:
    """One person, one pair or one group.

    Attributes
    ----------
    subjects : whom the file is about.
    links : their pairs, strongest first.
    group : if they are flagged, their group's rows of `overview.flagged_people`.
    """

    records: Records
    subjects: tuple[str, ...]
    links: Sequence[Link] = ()
    group: pl.DataFrame | None = None
    copy: Copy = field(default_factory=Copy)
    of_group: bool = False  # the subjects are a whole group

    @property
    def course(self) -> Course:
        return self.records.course

    @property
    def tables(self) -> Mapping[str, pl.DataFrame]:
        """The tables that kinds of evidence added, by name."""
        return self.records.tables

    @cached_property
    def terms(self) -> words.Terms:
        return words.terms(self.course.exams)

    @property
    def show_key(self) -> bool:
        return not self.copy.hide_key

    @property
    def is_pair(self) -> bool:
        return len(self.subjects) == 2 and not self.of_group

    @cached_property
    def alone(self) -> bool:
        """The subjects were flagged one by one, not for agreeing with somebody."""
        if self.group is None or self.is_pair:
            return False
        return bool(self.group.filter(pl.col("id").is_in(self.subjects))["alone"].any())

    @cached_property
    def link(self) -> Link | None:
        """The pair whose sheets are shown.

        A person has none if only a group links them, or if it is so large that any one partner
        would be an arbitrary choice.
        """
        if self.is_pair:
            return self.links[0] if self.links else None
        alpha = self.records.settings.alpha
        if len(self.subjects) > 1 or self.group is None or self.alone:
            return None
        in_group = (link.group_p_adjusted for link in self.links)
        if self.group.height > _LARGE_GROUP and any(p is not None and p <= alpha for p in in_group):
            return None
        return next((link for link in self.links if link.p_adjusted <= alpha), None)

    @cached_property
    def ids(self) -> tuple[str, ...]:
        """The subjects, then the partner whose sheet is shown."""
        if len(self.subjects) == 1 and self.link:
            return (*self.subjects, self.link.other(self.subjects[0]))
        return self.subjects

    def call(self, id_: str) -> str:
        """The id, where this copy may show it."""
        if self.names(id_):
            return id_
        partners = [link.other(self.subjects[0]) for link in self.links[: len(ascii_uppercase) - 1]]
        if id_ in partners:
            return f"Person {ascii_uppercase[partners.index(id_) + 1]}"
        return "another person"

    def name(self, id_: str) -> str | None:
        return self.records.name(id_) if self.names(id_) else None

    def names(self, id_: str) -> bool:
        """Whether this copy may say who somebody is, or where they sat."""
        return id_ in self.subjects or not (self.is_pair or self.copy.for_student)

    def title(self, id_: str) -> str:
        name = self.name(id_)
        return f"{name} ({id_})" if name else self.call(id_)

    def item(self, name: str, exam: Exam | None = None) -> str:
        """The item's name, or its number where the questions are hidden."""
        if not self.copy.hide_questions:
            return name
        exams = [each for each in ([exam] if exam else self.course.exams) if name in each.items]
        return f"item {exams[0].items.index(name) + 1}" if exams else "an item"
