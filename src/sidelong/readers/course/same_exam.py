"""Files that are one exam: a second export, another section's sitting, a make-up."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.exam import BLANK, Exam
from sidelong.data.notes import Note
from sidelong.data.stacking import can_stack, stacked

_PEOPLE_SAMPLED, _PARTNERS, _FEWEST_PAIRS = 60, 5, 12
_MOSTLY = 0.8
# Keys of fewer items, or of fewer different answers, are too often alike by chance or by habit.
_TELLING_ITEMS, _TELLING_ANSWERS = 8, 3


def each_once(exams: Sequence[Exam]) -> tuple[list[Exam], list[Note]]:
    """The exams without those that repeat another, and with sittings of one exam put together."""
    kept: list[Exam] = []
    notes = []
    for exam in exams:
        for place, earlier in enumerate(kept):
            if found := _as_one(earlier, exam):
                kept[place] = found[0]
                notes.append(found[1])
                break
        else:
            kept.append(exam)
    return kept, notes


def _as_one(first: Exam, second: Exam) -> tuple[Exam, Note] | None:
    """The exam that tells more is kept, or of two alike the first."""
    main, other = sorted((first, second), key=lambda e: (e.right_wrong, -e.n_people))
    ours, theirs = (exam.ids.hash().to_numpy() for exam in (main, other))
    _, rows, known = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
    new = np.delete(np.arange(other.n_people), known)
    if len(known) and _same_sitting(main, other, rows[:_PEOPLE_SAMPLED], known[:_PEOPLE_SAMPLED]):
        extra = other.take_people(new)
        if len(new) and can_stack(main, other) and not _mostly_among(extra, main):
            main, new = _together(main, extra), new[:0]
        code = "course.twice_and_lost" if len(new) else "course.twice"
        note = Note(code, people=other.ids[new], exam=other.name, kept=main.name)
        return replace(main, sources=main.sources + other.sources), note
    if len(known) > len(new) or not _same_questions(main, other):
        return None
    if _mostly_among(other, main):  # under other ids, everybody would match their own sheet
        note = Note("course.twice_other_ids", exam=other.name, kept=main.name)
        return replace(main, sources=main.sources + other.sources), note
    whole = _together(main, other.take_people(new))
    again = [main.later_attempts, other.later_attempts, other.take_people(np.sort(known))]
    later = [each for each in again if each is not None and each.n_people]
    note = Note("course.one_exam", people=other.ids, exam=other.name, kept=main.name)
    return replace(whole, later_attempts=stacked(later) if later else None), note


def _together(main: Exam, other: Exam) -> Exam:
    return replace(
        stacked([main, other]),
        notes=tuple(dict.fromkeys(main.notes + other.notes)),
        sources=main.sources + other.sources,
        later_attempts=main.later_attempts,
    )


def _same_questions(one: Exam, other: Exam) -> bool:
    if not can_stack(one, other) or one.keys is None or one.right_wrong:
        return False
    accepted = {one.options[item][option] for _, item, option in np.argwhere(one.keys)}
    return one.n_items >= _TELLING_ITEMS and len(accepted) >= _TELLING_ANSWERS


def _same_sitting(
    one: Exam, other: Exam, rows: NDArray[np.int64], other_rows: NDArray[np.int64]
) -> bool:
    """Whether people differ from each other on just as many items in both.

    That holds for two exports whatever their order of columns and their words for the options.
    """
    if can_stack(one, other):
        both = stacked([one.take_people(rows), other.take_people(other_rows)])
        if np.array_equal(both.answers[: len(rows)], both.answers[len(rows) :]):
            return True
    scored = one.right_wrong or other.right_wrong
    tables = [
        exam.right[theirs] if scored else np.maximum(exam.answers[theirs], BLANK)
        for exam, theirs in ((one, rows), (other, other_rows))
    ]
    _, *common = np.intersect1d(one.items, other.items, return_indices=True)
    if len(common[0]) >= _MOSTLY * max(one.n_items, other.n_items):
        tables = [table[:, columns] for table, columns in zip(tables, common, strict=True)]
    here, there = (
        np.concatenate([(t[step:] != t[:-step]).sum(axis=1) for step in range(1, _PARTNERS + 1)])
        for t in tables
    )
    telling = np.maximum(here, there) > 1
    return bool(telling.sum() >= _FEWEST_PAIRS and (here == there)[telling].mean() >= _MOSTLY)


def _mostly_among(some: Exam, exam: Exam) -> bool:
    """Whether nearly all of these sheets, wrong answers and all, are in the exam too."""
    both = stacked([exam, some])
    sheets = pl.DataFrame(both.answers, orient="row").hash_rows().to_numpy()
    theirs = sheets[exam.n_people :][some.scores < some.n_items]
    return bool(len(theirs) >= 3 and np.isin(theirs, sheets[: exam.n_people]).mean() >= _MOSTLY)
