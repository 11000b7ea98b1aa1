"""From answers as text to each item's options and everybody's option numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import BLANK, DOUBLE_MARK, NOT_SHOWN, Exam
from sidelong.readers import limits
from sidelong.readers.accepted import SELECT_ALL_SHARE, share_of_several
from sidelong.readers.coded import Coded
from sidelong.readers.marks import is_several
from sidelong.readers.sheets import SPOILED, UNSEEN, Dialect, Item, RawSheets
from sidelong.readers.spelling import choices_in
from sidelong.readers.threads import in_threads
from sidelong.readers.words import natural

# For each version and item, the accepted answers. None where the version lacks the item.
Accepted = list[list[frozenset[str] | None]]

_FEWEST_WHO_SELECT_SEVERAL = 5
_ROWS_A_BLOCK = 4096


class Part(NamedTuple):
    """One version's rows, and its items holding only those rows."""

    rows: NDArray[np.intp] | slice
    items: list[Item]


class Encoded(NamedTuple):
    options: tuple[tuple[str, ...], ...]
    answers: NDArray[np.int8]
    keys: NDArray[np.bool_] | None
    double_marks: int


def is_essay(item: Item, dialect: Dialect) -> bool:
    """Whether people wrote their own answers, instead of choosing among a few."""
    given = item.given
    if item.essay or item.marks or dialect.graded or not given:
        return item.essay
    people = sum(given.values())
    choices = {choice for label in given for choice in choices_in(label, dialect)}
    if min(len(given), len(choices)) > max(12, min(people / 2, 40)) or len(given) > limits.OPTIONS:
        return True
    wordy = sum(map(len, given)) > 150 * len(given)
    return len(given) == people <= len(choices) and (people >= 8 or (wordy and people >= 3))


def encode(sheets: RawSheets, parts: Sequence[Part], accepted: Accepted | None) -> Encoded:
    count = len(sheets.items)
    right = accepted or [[frozenset[str]()] * count for _ in parts]
    digit_runs = _has_digit_runs(sheets)
    any_select_all = accepted is None or any(
        item.marks and any(map(is_several, labels or ()))
        for row in right
        for item, labels in zip(sheets.items, row, strict=True)
    )
    by_item = np.empty((count, len(sheets.people)), dtype=np.int8)

    def encode_item(place: int) -> tuple[tuple[str, ...], int]:
        items = [part.items[place] for part in parts]
        keys = [row[place] for row in right]
        spoiled = [
            _double_marks(item, key or frozenset(), any_select_all, digit_runs)
            for item, key in zip(items, keys, strict=True)
        ]
        options = _options(sheets, items, keys, spoiled)
        double_marks = 0
        for part, item, key, bad in zip(parts, items, keys, spoiled, strict=True):
            lacking = not item.given and (key is None or (len(parts) > 1 and not key))
            index = {label: n for n, label in enumerate(options) if label not in bad}
            index |= {"": NOT_SHOWN if lacking else BLANK, UNSEEN: NOT_SHOWN}
            by_item[place, part.rows] = item.answers.each(
                lambda label: index.get(label, DOUBLE_MARK),  # noqa: B023
                np.int8,
            )
            double_marks += sum(n for label, n in item.answers.used.items() if label not in index)
        return options, double_marks

    options, double_marks = zip(*in_threads(encode_item, range(count)), strict=True)
    answers = np.empty(by_item.shape[::-1], dtype=np.int8)

    def transpose(start: int) -> None:
        answers[start : start + _ROWS_A_BLOCK] = by_item[:, start : start + _ROWS_A_BLOCK].T

    in_threads(transpose, range(0, len(answers), _ROWS_A_BLOCK))
    keys = np.zeros((len(parts), count, max(map(len, options))), dtype=np.bool_)
    for version, row in enumerate(right):
        for place, labels in enumerate(row):
            keys[version, place, [options[place].index(label) for label in labels or ()]] = True
    return Encoded(options, answers, keys if keys.any() else None, sum(double_marks))


def in_options(cells: Sequence[Coded], exam: Exam) -> NDArray[np.int8]:
    """Further answers, a column an item, as the exam's options.

    An answer that is none of them is wrong and matches nobody, as a double mark does.
    """

    def column(answers: Coded, options: tuple[str, ...]) -> NDArray[np.int8]:
        index = {label: n for n, label in enumerate(options)} | {"": BLANK, UNSEEN: NOT_SHOWN}
        return answers.each(lambda label: index.get(label, DOUBLE_MARK), np.int8)

    return np.column_stack(list(map(column, cells, exam.options, strict=True)))


def _has_digit_runs(sheets: RawSheets) -> bool:
    """Whether 13 means the bubbles 1 and 3. It does not where there is an option 10."""
    labels = {label for item in sheets.items for label in item.given if label.isdecimal()}
    singles = {label for label in labels if len(label) == 1} - {"0"}
    runs = [label for label in labels if len(label) > 1]
    return all(len(set(run)) == len(run) and set(run) <= singles for run in runs)


def _double_marks(
    item: Item, key: frozenset[str], any_select_all: bool, digit_runs: bool
) -> set[str]:
    """The answers with several marks, unless the item asks for all that apply."""
    if not item.marks or (key and all(map(is_several, key))):
        return {SPOILED}
    several = {
        label: count
        for label, count in item.given.items()
        if is_several(label) and (digit_runs or not label.isdecimal())
    }
    # On a select-all exam, an item with one right answer still draws several marks from many.
    many = sum(several.values()) >= _FEWEST_WHO_SELECT_SEVERAL
    if any_select_all and many and share_of_several(item) >= SELECT_ALL_SHARE:
        return {SPOILED}
    return {SPOILED, *several} - key


def _options(
    sheets: RawSheets, items: list[Item], keys: list[frozenset[str] | None], spoiled: list[set[str]]
) -> tuple[str, ...]:
    chosen: dict[str, float] = {}
    for item, bad in zip(items, spoiled, strict=True):
        for label, count in item.given.items():
            if label not in bad:
                chosen[label] = chosen.get(label, 0) + count
    chosen |= {label: np.inf for key in keys for label in key or ()}
    marks = items[0].marks
    labels = sorted(chosen, key=lambda label: (-chosen[label], label))
    if len(labels) > limits.OPTIONS:
        rarest = labels[limits.OPTIONS :]
        if not marks or not all(is_several(label) and chosen[label] < np.inf for label in rarest):
            raise SidelongError(
                "reading.too_many_options",
                file=sheets.people.file,
                items=[items[0].name],
                count=len(labels),
                limit=limits.OPTIONS,
            )
    labels = labels[: limits.OPTIONS] or ["?"]
    if sheets.dialect.graded and labels != ["?"]:
        return tuple(sorted(labels, key=float))
    return tuple(sorted(labels, key=lambda label: (marks and len(label) > 1, natural(label))))
