"""An exam's answers as the default test sees them: arrays that kernels can take."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.data.exam import BLANK, Exam

Floats = NDArray[Any]  # float32 where there is a value for each person, else float64
Mask = NDArray[np.bool_]
Rows = NDArray[np.int64]

# Rarer options of an item count as blanks: too few people choose them to estimate a chance.
MOST_OPTIONS = 24
NO_MARK = -1
MOST_MARKS = 24
_LETTERED = re.compile(r"\(?([A-Za-z]|\d)(?:\)|[.:]\s|\s-\s)")


class Sheets(NamedTuple):
    """Answers, with the order in which they were given and the letters that were marked."""

    answers: NDArray[np.int8]  # (people, items); negative where there is no answer
    booklet: NDArray[np.int32]  # (people,)
    order: NDArray[np.int16]  # (booklets, items) the item seen first, second, ...
    marks: NDArray[np.int8]  # (booklets or 1, items, options) the letter, or NO_MARK

    def take(self, rows: Rows | slice) -> Sheets:
        return self._replace(answers=self.answers[rows], booklet=self.booklet[rows])


class Options(NamedTuple):
    """What is known of each item's options, as (items, options)."""

    offered: Mask
    key: Mask  # all false for an item without a key
    numbers: Rows  # each option's index in the exam


def sheets_of(exam: Exam) -> tuple[Sheets, Options]:
    """The sheets of an exam with one version."""
    width = max(int(exam.option_counts.max()), 2)
    offered = np.arange(width) < exam.option_counts[:, None]
    key = np.zeros_like(offered)
    if exam.key is not None:
        key[:, : exam.key.shape[1]] = exam.key[:, :width]
    answers, marks = exam.answers, _marks(exam, width)
    kept = np.broadcast_to(np.arange(width), offered.shape)
    if width > MOST_OPTIONS:
        popularity = np.where(key, np.inf, option_counts(answers, width))
        kept = np.argsort(-popularity, axis=1, kind="stable")[:, :MOST_OPTIONS]
        renumbered = np.full((exam.n_items, width + 1), BLANK, dtype=np.int8)
        np.put_along_axis(renumbered, kept, np.arange(MOST_OPTIONS), axis=1)
        answers = renumbered[np.arange(exam.n_items), np.maximum(answers, BLANK)]
        offered, key = (np.take_along_axis(mask, kept, axis=1) for mask in (offered, key))
        marks = np.take_along_axis(marks, kept[None], axis=2)
    booklet = np.zeros(exam.n_people, dtype=np.int32)
    order: NDArray[np.int16] = np.arange(exam.n_items, dtype=np.int16)[None]
    if exam.booklets:
        booklet, order = exam.booklets.of_person, exam.booklets.item_order
    sheets = Sheets(
        np.array(answers, dtype=np.int8, order="C"),
        np.array(booklet, dtype=np.int32),
        np.array(order, dtype=np.int16, order="C"),
        np.array(marks, dtype=np.int8, order="C"),
    )
    return sheets, Options(offered, key, kept)


def option_counts(answers: NDArray[np.int8], width: int) -> Rows:
    """(items, options): how many people chose each."""
    return np.stack([(answers == option).sum(axis=0) for option in range(width)], axis=1)


def chance_of(answers: NDArray[np.int8], chances: Floats) -> Floats:
    """(people, items): the chance of the answer given, from (people, items, options); else 1."""
    return np.where(answers >= 0, chances.take(places_of(answers, chances.shape[2])), 1)


def places_of(answers: NDArray[np.int8], options: int) -> Rows:
    """Where each answer lies in a flattened (people, items, options); a blank, at option 0."""
    starts = np.arange(0, answers.size * options, options).reshape(answers.shape)
    return starts + np.maximum(answers, 0)


def _marks(exam: Exam, width: int) -> NDArray[np.int8]:
    """Options of different items share a mark if they share a position or a label."""
    if exam.booklets and exam.booklets.option_position is not None:
        known = exam.booklets.option_position[:, :, :width]
        marks = np.full((len(known), exam.n_items, width), NO_MARK, dtype=np.int8)
        marks[:, :, : known.shape[2]] = np.where(known < MOST_MARKS, known, NO_MARK)
        return marks
    marks = np.full((1, exam.n_items, width), NO_MARK, dtype=np.int8)
    if exam.right_wrong:
        return marks
    letters = [_letters(labels) for labels in exam.options]
    uses = Counter(label for labels in letters for label in labels)
    recurring = max(2, exam.n_items / 10)  # a number that is an option twice is no letter
    shared = [label for label, count in uses.most_common(MOST_MARKS) if count >= recurring]
    numbers = {label: number for number, label in enumerate(shared)}
    for item, labels in enumerate(letters):
        marks[0, item, : len(labels)] = [numbers.get(label, NO_MARK) for label in labels]
    return marks


def _letters(labels: tuple[str, ...]) -> list[str]:
    """What tells an item's options apart, such as the B of "B) Paris" or of "Option B"."""
    lettered = [found[1].upper() for label in labels if (found := _LETTERED.match(label))]
    if len(set(lettered)) == len(labels):
        return lettered
    boxes = [re.split(r"\s*[;,|]\s*", label) for label in labels]
    fullest = max(boxes, key=len)
    if len(fullest) > 2 and len(set(fullest) & set(labels)) > 1:  # select-all
        return ["every box" if each is fullest else ";".join(each) for each in boxes]
    if len(labels) < 2 or min(map(len, labels)) < 4:
        return list(labels)
    start, end = _shared_start(labels), _shared_start([label[::-1] for label in labels])
    rest = [label[start : len(label) - end] for label in labels]
    if all(len(each) == 1 for each in rest):
        return rest
    common = set.intersection(*(set(label.split()) for label in labels))
    words = [" ".join(word for word in label.split() if word not in common) for label in labels]
    return words if len(set(words)) == len(labels) else list(labels)


def _shared_start(labels: Sequence[str]) -> int:
    """How many characters all of them begin with."""
    columns = zip(*labels, strict=False)
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
