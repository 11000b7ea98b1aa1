"""Dividing answers into a suspect and a secure part: by items, or by sittings."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidelong.api.yes_no import YES_NO, yes_no
from sidelong.data.errors import SidelongError
from sidelong.data.exam import NOT_SHOWN, Exam, Source, check_exam
from sidelong.models import Model
from sidelong.models.choosing import ModelChoice, model_for, named_model
from sidelong.models.model import scored_items
from sidelong.readers import read_table, select_names
from sidelong.readers.table import Table
from sidelong.readers.words import listing, words_of
from sidelong.statistics.gain import Part
from sidelong.statistics.items import item_table

SuspectItems = str | Path | Iterable[Any]

_ITEM = ("item", "items", "item_id", "question", "suspect_items")
_VERDICT = ("suspect", "compromised", "leaked", "exposed", "flagged", "status")


@dataclass(frozen=True)
class Parts:
    """Both parts hold a row for each person of the suspect exam."""

    suspect: Part
    secure: Part
    right: list[NDArray[np.int64] | None]  # each part's scores, where there is a key
    notes: tuple[str, ...]
    sources: tuple[Source, ...]

    def __post_init__(self) -> None:
        best = (part.answers.max(axis=1) for part in (self.suspect, self.secure))
        if np.minimum(*best).max() < 0:
            raise SidelongError("Nobody answered items of both parts, so none can be compared.")


def find_suspect_items(
    exam: Exam, suspect_items: SuspectItems
) -> tuple[NDArray[np.bool_], tuple[Source, ...]]:
    """A mask of the items given by names, by a string such as "q1:q16", by a file or by a mask."""
    sources: tuple[Source, ...] = ()
    names: str | list[Any]
    if isinstance(suspect_items, Path) or _names_a_file(suspect_items):
        names, sources = _read_items(suspect_items)
    elif isinstance(suspect_items, str):
        names = suspect_items
    elif hasattr(suspect_items, "columns"):
        names, sources = _read_items(suspect_items)
    else:
        names = list(suspect_items)
        if names and all(isinstance(name, bool | np.bool_) for name in names):
            if len(names) != exam.n_items:
                raise SidelongError(f"A mask of suspect items needs {exam.n_items} values.")
            names = [item for item, chosen in zip(exam.items, names, strict=True) if chosen]
        names = [str(name) for name in names]
    if not names:
        raise SidelongError("No suspect item was named. Name some, such as q1:q10.")
    chosen = select_names(names, exam.items, "suspect items")
    return np.isin(np.arange(exam.n_items), chosen), sources


def by_items(
    exam: Exam, suspect_items: SuspectItems, choice: ModelChoice, threads: int | None
) -> Parts:
    check_exam(exam)
    suspect, sources = find_suspect_items(exam, suspect_items)
    model = model_for(exam, choice, threads)
    usable = _usable(exam, model)
    if not (suspect & usable).any():
        raise SidelongError("None of the suspect items is scored. Give them a key, or name others.")
    if not (~suspect & usable).any():
        raise SidelongError(
            "Every scored item is suspect, so none is left to compare them with. Name fewer, or "
            "give another sitting as the baseline."
        )
    notes = model.notes + _item_notes(exam, usable)
    first, second = (_part(exam, model, side & usable) for side in (suspect, ~suspect))
    right = [_right(exam, side) for side in (suspect, ~suspect)]
    return Parts(first, second, right, notes, exam.sources + sources + model.sources)


def by_sittings(
    exam: Exam,
    baseline: Exam,
    choice: ModelChoice,
    baseline_choice: ModelChoice | None,
    threads: int | None,
) -> Parts:
    check_exam(exam)
    check_exam(baseline)
    rows = exam.ids.replace_strict(baseline.ids, np.arange(baseline.n_people), default=-1)
    rows_there, absent = rows.to_numpy(), (rows < 0).to_numpy()
    if absent.all():
        raise SidelongError(
            f"Nobody is in both sittings: their ids look like {listing(exam.ids[:3].to_list())} "
            f"and {listing(baseline.ids[:3].to_list())}. Identify people alike in both files."
        )
    matched = baseline.take_people(rows_there)
    matched.answers[absent] = NOT_SHOWN
    notes = [f"Baseline: {note}" for note in baseline.notes]
    if alone := baseline.n_people - int((~absent).sum()):
        notes.append(f"People who sat only the baseline were left out: {alone:,}.")
    first, second = named_model(choice), named_model(baseline_choice or choice)
    if isinstance(first, Model) and isinstance(second, Model):
        first, second = first.aligned_to(exam), second.aligned_to(matched)
        if first.right_wrong != second.right_wrong:
            raise SidelongError("Give both sittings nominal models, or both right/wrong models.")
    elif baseline_choice is None:
        both = model_for(_side_by_side(exam, matched), first, threads)
        first, second = map(both.take_items, np.split(np.arange(len(both.items)), [exam.n_items]))
        notes.append(
            "The items of both sittings were fitted together, so a gain is measured beyond the "
            "group's average gain."
        )
    else:
        raise SidelongError(
            "A baseline's own model must be on one scale with the exam's. Give a model file for "
            "each sitting, or none for the baseline."
        )
    parts, right = [], []
    for sitting, model in ((exam, first), (matched, second)):
        usable = _usable(sitting, model)
        parts.append(_part(sitting, model, usable))
        right.append(_right(sitting, usable))
        where = "" if sitting is exam else "Baseline: "
        notes += [*model.notes, *(where + note for note in _item_notes(sitting, usable))]
    sources = exam.sources + baseline.sources + first.sources + second.sources
    return Parts(parts[0], parts[1], right, tuple(dict.fromkeys(notes)), sources)


def _side_by_side(first: Exam, second: Exam) -> Exam:
    """One exam of both sittings. Items of one name may differ, so none is shared."""
    width = max(first.option_counts.max(), second.option_counts.max())
    keys = np.zeros((1, first.n_items + second.n_items, width), dtype=np.bool_)
    for sitting, key in zip((first, second), np.split(keys[0], [first.n_items]), strict=True):
        if sitting.key is not None:
            key[:, : sitting.key.shape[1]] = sitting.key
    return Exam(
        first.ids,
        first.items + tuple(f"baseline {item}" for item in second.items),
        first.options + second.options,
        np.hstack([first.answers, second.answers]),
        keys,
    )


def _usable(exam: Exam, model: Model) -> NDArray[np.bool_]:
    return scored_items(exam) if model.right_wrong else np.ones(exam.n_items, dtype=np.bool_)


def _part(exam: Exam, model: Model, items: NDArray[np.bool_]) -> Part:
    answers = np.ascontiguousarray(model.answers_of(exam)[:, items])
    return Part(model.take_items(np.flatnonzero(items)), answers)


def _right(exam: Exam, items: NDArray[np.bool_]) -> NDArray[np.int64] | None:
    return None if exam.keys is None else exam.right[:, items].sum(axis=1)


def _item_notes(exam: Exam, usable: NDArray[np.bool_]) -> tuple[str, ...]:
    names = [exam.items[item] for item in np.flatnonzero(~usable)]
    unscored = (f"Items without a key were left out: {listing(names)}.",) if names else ()
    return unscored + item_table(exam)[1]


def _names_a_file(value: object) -> bool:
    if not isinstance(value, str):
        return False
    try:
        return value.lower().endswith((".csv", ".tsv", ".txt", ".xlsx")) or Path(value).is_file()
    except OSError:  # too long for a file's name
        return False


def _read_items(file: Any) -> tuple[list[str], tuple[Source, ...]]:
    """A bare list, or a column `item` with perhaps a yes/no column that picks among them."""
    table = read_table(file, wanted=_ITEM + _VERDICT, headerless=True)
    column = table.find(*_ITEM)
    if column is not None:
        names = table.text(column).filter(_marked(table, column)).to_list()
    elif len(table.header) == 1 or len(table) == 1:
        names = [name for column in range(len(table.header)) for name in table.text(column)]
        if names and _is_heading(names[0] or ""):
            names = names[1:]
    else:
        raise SidelongError(f"{table.name} has no column 'item'. List one suspect item a row.")
    return [name for name in names if name is not None], table.sources("suspect items")


def _is_heading(text: str) -> bool:
    """Such as "Leaked questions", above a bare list."""
    words = words_of(text)
    return not any(map(str.isdigit, words)) and not {"items", "questions", *_VERDICT}.isdisjoint(
        words
    )


def _marked(table: Table, item_column: int) -> NDArray[np.bool_]:
    verdict = table.find(*_VERDICT)
    if verdict is not None:
        return yes_no(table, verdict) == 1
    for column, name in enumerate(table.header):
        words = set(table.text(column).fill_null("no").str.to_lowercase())
        if column != item_column and words <= YES_NO.keys() and len({YES_NO[w] for w in words}) > 1:
            raise SidelongError(
                f"{table.name} has a yes/no column {name!r}. If it marks the suspect items, name "
                "it 'suspect'; if every item in the file is suspect, remove it."
            )
    return np.ones(len(table), dtype=np.bool_)
