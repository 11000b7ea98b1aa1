"""Anonymising: a copy that is built only from what is known to be safe.

Numbers and Sidelong's own words are kept. People get codes. Items, options, versions, places and
exams get neutral labels unless theirs are already neutral. All other text is hidden, so whatever
is added to a result later is safe until it is declared here.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import polars as pl

from sidelong.data.course import Course
from sidelong.data.exam import Exam, Source
from sidelong.data.notes import Note
from sidelong.models import Model
from sidelong.report.codes import Codes
from sidelong.statistics.pairs import INDICES
from sidelong.wording import catalogue

_SIDES, _NAME = re.compile("(.+)_a"), re.compile("[a-z0-9_]+")
_POSITIONS = re.compile(r"(^|_)(rows?|lines?)(_|$)")  # in the file, where they point to a person


class Hidden(str):
    """Stands for a value of any type in a note."""

    def __format__(self, _: str) -> str:
        return str(self)


HIDDEN = Hidden("…")


class Aliases:
    """The anonymiser of one exam or course.

    Attributes
    ----------
    mapping : `code`, `id` and `name`, a row a person.
    labels : `what`, `code` and `text`, a row for each other label that was replaced.
    """

    def __init__(self, course: Course, sources: Iterable[Source]) -> None:
        self.real_sources = tuple(sources)
        self._codes = Codes(course)
        self._files = {each.path.name: _by_role(each).path for each in self.real_sources}

    @property
    def mapping(self) -> pl.DataFrame:
        return self._codes.people

    @property
    def labels(self) -> pl.DataFrame:
        return self._codes.labels()

    def code(self, id_: str) -> str:
        return self.codes(pl.Series([id_])).item()

    def codes(self, ids: pl.Series) -> pl.Series:
        """Somebody who was left out has no code, and is hidden."""
        coded = ids.cast(pl.String).replace_strict(
            self.mapping["id"], self.mapping["code"], default=str(HIDDEN), return_dtype=pl.String
        )
        return coded.set(ids.is_null(), None)

    def hide[Value](self, value: Value) -> Value:
        """The safe form of anything that a result holds."""
        return self._hide(value)

    def table(self, table: pl.DataFrame, *, safe: Iterable[str] = ()) -> pl.DataFrame:
        """The table with each text column treated by its name; see wording/anonymity.toml.

        `safe` names further columns that hold only Sidelong's own words. Rows go by code, since
        their order could betray that of the ids; the caller may sort them again, stably.
        """
        roles = _column_roles() | dict.fromkeys(safe, "safe")
        hidden = table.with_columns(
            self._column(table, column, roles.get(column.name))
            for column in table
            if not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Duration))
        )
        if {"id_a", "id_b"} <= {*hidden.columns}:
            hidden = _in_text_order(hidden)
        people = [name for name in hidden.columns if roles.get(name) == "person"]
        return hidden.sort(people, maintain_order=True) if people else hidden

    def notes(self, notes: Iterable[str]) -> tuple[Note, ...]:
        notes = list(notes)
        kept = [self._note(note) for note in notes if _is_data(note)]
        withheld = len(notes) - len(kept)
        return (*kept, *[Note("saving.withheld", count=withheld)] * (withheld > 0))

    def _hide(self, value: Any) -> Any:
        match value:
            case None | bool() | int() | float() | np.number() | np.bool_() | Enum():
                return value
            case np.ndarray() if value.dtype.kind in "biuf":
                return value
            case str():
                return self._note(value) if _is_data(value) else self._text(value)
            case pl.DataFrame():
                return self.table(value)
            case Source():
                return _by_role(value)
            case PurePath():
                return self._files.get(value.name, Path(HIDDEN))
            case Exam():
                return self._exam(value)
            case Course():
                named = [
                    replace(exam, name=exam.name or str(number))
                    for number, exam in enumerate(value.exams, 1)
                ]
                exams, ids = self._hide(tuple(named)), self.codes(value.ids)
                return self._record(value, ids=ids, exams=exams, recipe={}, file=None)
            case Model():
                return self._record(value, options=self._options(value))
            case Mapping():
                return {self._key(key): self._hide(each) for key, each in value.items()}
            case tuple() if hasattr(value, "_fields"):
                return type(value)(*map(self._hide, value))
            case tuple() | list():
                return type(value)(map(self._hide, value))
        return self._record(value) if is_dataclass(value) else None

    def _record(self, record: Any, **known: Any) -> Any:
        for field in fields(record):
            if field.init and field.name not in known:
                value = getattr(record, field.name)
                known[field.name] = (self.notes if field.name == "notes" else self._hide)(value)
        return replace(record, **known)

    def _exam(self, exam: Exam) -> Exam:
        codes = self._codes
        return self._record(
            exam,
            ids=self.codes(exam.ids),
            options=self._options(exam),
            version_names=tuple(codes.label("version", name) for name in exam.version_names),
            name=exam.name and codes.label("exam", exam.name),
            attributes=None,
            sittings=None,
            layout=self._hide(exam.layout) if _is_data(exam.layout) else exam.layout,
            read_with=tuple((name, self._text(value)) for name, value in exam.read_with),
        )

    def _options(self, of: Exam | Model) -> tuple[tuple[str, ...], ...]:
        return tuple(
            tuple(self._codes.option(item, label) or HIDDEN for label in labels)
            for item, labels in zip(of.items, of.options, strict=True)
        )

    def _note(self, note: Any) -> Note:
        people = self.codes(pl.Series(note.people, dtype=pl.String)).to_list()
        values = {name: self._value(note, name, value) for name, value in note.values.items()}
        if not _tells_people_apart(note):
            people.sort()
        return Note(note.code, people=people, items=map(self._text, note.items), **values)

    def _value(self, note: Note, name: str, value: Any) -> Any:
        if _POSITIONS.search(name):
            return _blotted(value)
        role = _column_roles().get(name)
        if role == "option" and len(note.items) == 1 and isinstance(value, str):
            return self._codes.option(note.items[0], value) or HIDDEN
        if role == "version" and isinstance(value, list | tuple):
            return [self._codes.label(role, str(each)) for each in value]
        if role in ("version", "exam", "place") and isinstance(value, str) and not _is_data(value):
            return self._codes.label(role, value)
        return self._hide(value)

    def _text(self, text: str) -> str:
        return text if is_own_word(text) else self._codes.known(text) or HIDDEN

    def _key(self, key: Any) -> Any:
        """The keys of settings are names in the code; those of other mappings may be labels."""
        if not isinstance(key, str):
            return self._hide(key)
        if key in self.mapping["id"]:
            return self.code(key)
        return self._codes.known(key) or (key if _NAME.fullmatch(key) else self._text(key))

    def _column(self, table: pl.DataFrame, column: pl.Series, role: str | None) -> pl.Series:
        if role == "safe":
            return column
        if role == "person":
            return self.codes(column)
        if role == "none" or column.dtype not in (pl.String, pl.Enum, pl.Categorical):
            return column.clear(len(column))
        column = column.cast(pl.String)
        if role == "option" and "item" in table.columns:
            labels = [
                text and (self._codes.option(item, text) or self._text(text))
                for item, text in zip(table["item"], column, strict=True)
            ]
            return pl.Series(column.name, labels, pl.String)
        if role in (None, "option"):
            return column.replace({text: self._text(text) for text in column.drop_nulls().unique()})
        # Places are numbered in the order of their people's codes, not of their names.
        ordered = column.gather(self.codes(table["id"]).arg_sort()) if "id" in table else column
        texts = ordered.drop_nulls().unique(maintain_order=True)
        return column.replace({text: self._codes.label(role, text) for text in texts})


def without_people(note: Note) -> Note:
    """An error that names nobody, for when there are no codes yet. It keeps files and rows."""

    def safe(value: Any) -> Any:
        if _is_data(value):
            return without_people(value)
        if isinstance(value, list | tuple):
            return [safe(each) for each in value]
        return HIDDEN if isinstance(value, str) and not is_own_word(value) else value

    values = {name: safe(value) for name, value in note.values.items()}
    return Note(note.code, people=_blotted(note.people), items=safe(note.items), **values)


def is_own_word(text: str) -> bool:
    return text in _own_words()


@cache
def _own_words() -> frozenset[str]:
    titles = (index.title for index in INDICES.values())
    return frozenset([*catalogue("anonymity")["words"], *INDICES, *titles])


@cache
def _column_roles() -> dict[str, str]:
    roles = catalogue("anonymity")["columns"]
    return {name: role for role, names in roles.items() for name in names}


def _is_data(note: object) -> bool:
    return isinstance(note, Note) and " " not in note.code


def _tells_people_apart(note: Note) -> bool:
    """Whether the order of its people carries meaning, as "the first" and "the second" do."""
    area, _, name = note.code.partition(".")
    beside = (len(each) for each in note.values.values() if isinstance(each, list | tuple))
    return "{people[" in catalogue(area)[name] or len(note.people) in beside


def _blotted(value: Any) -> Any:
    return [HIDDEN] * len(value) if isinstance(value, Sequence) and value != str(value) else HIDDEN


def _in_text_order(pairs: pl.DataFrame) -> pl.DataFrame:
    swap = pl.col("id_a") > pl.col("id_b")
    found = (_SIDES.fullmatch(name) for name in pairs.columns)
    sided = [each[1] for each in found if each and f"{each[1]}_b" in pairs.columns]
    return pairs.with_columns(
        pl.when(swap).then(f"{what}_{other}").otherwise(f"{what}_{own}").alias(f"{what}_{own}")
        for what in sided
        for own, other in ("ab", "ba")
    )


def _by_role(source: Source) -> Source:
    """A file's name can hold a person's. Its checksum still identifies it."""
    suffix = source.path.suffix if is_own_word(source.path.suffix.lower()) else ""
    return replace(source, path=Path(source.role.replace(" ", "-") + suffix))
