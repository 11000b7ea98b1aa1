"""Putting the sheets of several sittings of one exam below each other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.exam import BLANK, Booklets, Exam


def can_stack(one: Exam, other: Exam) -> bool:
    """Whether two exams have the same items, versions and keys."""
    return (
        (one.items, one.right_wrong, one.marks) == (other.items, other.right_wrong, other.marks)
        and (one.version is None) == (other.version is None)
        and (one.version is None or one.version_names == other.version_names)
        and _accepted(one) == _accepted(other)
        and all(
            len({*first, *second}) <= np.iinfo(np.int8).max
            for first, second in zip(one.options, other.options, strict=True)
        )
    )


def stacked(exams: Sequence[Exam]) -> Exam:
    """The first exam with the others' sheets after its own. Options that it lacks come last."""
    first = exams[0]
    options = tuple(
        tuple(dict.fromkeys(label for labels in theirs for label in labels))
        for theirs in zip(*(exam.options for exam in exams), strict=True)
    )
    exams = [_with_options(exam, options) for exam in exams]
    team_starts = np.cumsum([0, *(exam.n_people for exam in exams)])
    teams = [
        None if exam.teams is None else np.where(exam.teams < 0, -1, exam.teams + int(start))
        for exam, start in zip(exams, team_starts, strict=False)
    ]

    def arrays(parts: list[Any], fill: float) -> Any:
        known = next((part for part in parts if part is not None), None)
        if known is None:
            return None
        return np.concatenate(
            [
                np.full((e.n_people, *known.shape[1:]), fill, known.dtype) if part is None else part
                for e, part in zip(exams, parts, strict=True)
            ]
        )

    def frames(parts: list[pl.DataFrame | None]) -> pl.DataFrame | None:
        known = next((part for part in parts if part is not None), None)
        if known is None:
            return None
        filled = zip(exams, parts, strict=True)
        return pl.concat(
            [known.clear(e.n_people) if part is None else part for e, part in filled],
            how="diagonal_relaxed",
        )

    return replace(
        first,
        ids=pl.concat([exam.ids for exam in exams]),
        options=options,
        answers=np.concatenate([exam.answers for exam in exams]),
        keys=exams[0].keys,
        version=arrays([exam.version for exam in exams], 0),
        booklets=_booklets(exams),
        attributes=frames([exam.attributes for exam in exams]),
        seats=frames([_apart(exam, exams) for exam in exams]),
        teams=arrays(teams, -1),
        times=arrays([exam.times for exam in exams], np.nan),
        first_answers=arrays([exam.first_answers for exam in exams], BLANK),
        filing=frames([exam.filing for exam in exams]),
        sittings=frames([exam.sittings for exam in exams]),
        later_attempts=None,
    )


def _accepted(exam: Exam) -> set[tuple[int, int, str]]:
    found = () if exam.keys is None else np.argwhere(exam.keys).tolist()
    return {(version, item, exam.options[item][option]) for version, item, option in found}


def _apart(exam: Exam, exams: Sequence[Exam]) -> pl.DataFrame | None:
    """One seat at two sittings makes no neighbours."""
    if exam.seats is None or exam is exams[0] or not exam.name:
        return exam.seats
    return exam.seats.with_columns((pl.col("room") + f" {exam.name}").str.strip_chars())


def _with_options(exam: Exam, options: tuple[tuple[str, ...], ...]) -> Exam:
    if exam.options == options:
        return exam
    width = max(map(len, options))
    new = np.zeros((exam.n_items, width), dtype=np.int8)
    for item, (own, labels) in enumerate(zip(exam.options, options, strict=True)):
        used = [labels.index(label) for label in own]
        new[item] = [*used, *(number for number in range(width) if number not in used)]

    def recoded(answers: NDArray[np.int8]) -> NDArray[np.int8]:
        return np.where(answers >= 0, new[np.arange(exam.n_items), np.maximum(answers, 0)], answers)

    def moved(table: NDArray[Any], fill: int) -> NDArray[Any]:
        wide = np.full((*table.shape[:2], width), fill, table.dtype)
        wide[..., : table.shape[2]] = table[..., :width]
        return np.take_along_axis(wide, new.argsort(axis=1)[None], axis=2)

    booklets = exam.booklets
    if booklets and booklets.option_position is not None:
        booklets = replace(booklets, option_position=moved(booklets.option_position, -1))
    return replace(
        exam,
        options=options,
        answers=recoded(exam.answers),
        first_answers=None if exam.first_answers is None else recoded(exam.first_answers),
        keys=None if exam.keys is None else moved(exam.keys, False),
        booklets=booklets,
    )


def _booklets(exams: Sequence[Exam]) -> Booklets | None:
    """Booklets that are laid out alike become one."""
    if not any(exam.booklets for exam in exams):
        return None
    in_order = np.arange(exams[0].n_items, dtype=np.int16)[None]
    each = [e.booklets or Booklets(np.zeros(e.n_people, np.int32), in_order) for e in exams]
    starts = np.cumsum([0, *(len(booklets.item_order) for booklets in each)])
    of_person = np.concatenate([b.of_person + n for b, n in zip(each, starts, strict=False)])
    tables: dict[str, Any] = {}
    for name in ("item_order", "option_position", "item_position"):
        parts = [getattr(booklets, name) for booklets in each]
        if all(part is not None for part in parts):
            tables[name] = np.concatenate(parts)
    layout = np.hstack([table.reshape(len(table), -1) for table in tables.values()])
    _, first, same = np.unique(layout, axis=0, return_index=True, return_inverse=True)
    kept = np.sort(first)
    number = np.searchsorted(kept, first[same.ravel()]).astype(np.int32)
    return Booklets(number[of_person], **{name: table[kept] for name, table in tables.items()})
