"""What a person shows in every exam, though no short one can measure it.

Twelve items cannot tell a perfect student from a good one, nor a liking for C from luck. Two
such people would seem a little alike in every quiz. So each person's chances are tilted until,
over the whole course, they give about as many right answers, lures and wrong Cs as were given.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sidelong.compute.blocks import Scheduler
from sidelong.compute.pairs import Rows
from sidelong.evidence.course.strands import RIGHT, Kinds, Strand
from sidelong.models.honest.curves import batches
from sidelong.models.honest.model import rarity_of
from sidelong.models.honest.sheets import Floats, Sheets, places_of
from sidelong.tuning import COURSES

_LETTERS = 6  # later ones, and options without a letter, are one class
_CLASSES = 2 * (_LETTERS + 1) + 1


class Sitting(NamedTuple):
    """Some people's sheets in one strand, with chances that may be changed."""

    people: Rows
    sheets: Sheets
    chances: Floats
    classes: Kinds  # of each option: wrong or lure by letter, and last, right
    counted: bool

    @classmethod
    def of(cls, strand: Strand, rows: Rows, chances: Floats) -> Sitting:
        """`strand` is that of some people, who are these rows of the whole."""
        sheets, kinds = strand.sheets, strand.source.kinds(rows)
        marks = sheets.marks if len(sheets.marks) == 1 else sheets.marks[sheets.booklet]
        letters = np.where((marks < 0) | (marks > _LETTERS), _LETTERS, marks)
        classes = np.where(kinds == RIGHT, _CLASSES - 1, kinds * (_LETTERS + 1) + letters)
        people = np.flatnonzero(strand.row_of >= 0)
        return cls(people, sheets, chances, classes.astype(np.int8), not strand.source.letters)


def with_traits(strands: Sequence[Strand], scheduler: Scheduler) -> list[Strand]:
    """The strands with the rarity of every real answer."""
    everybody = np.arange(len(strands[0].row_of))
    rarities = [np.ones(each.sheets.answers.shape, np.float32) for each in strands]

    def work(people: Rows, batch: slice) -> None:
        taken = [strand.of(people[batch]) for strand in strands]
        sittings = [Sitting.of(some, rows, some.source.own(rows)) for some, rows in taken]
        tilt_to_traits(sittings, len(people[batch]))
        for rarity, (_, rows), sitting in zip(rarities, taken, sittings, strict=True):
            rarity[rows] = rarity_of(sitting.sheets.answers, sitting.chances)

    tasks = batches(len(everybody), max(each.sheets.answers.shape[1] for each in strands))
    list(scheduler.map(work, everybody, tasks, "Modelling the course"))
    return [replace(s, rarity=rarity) for s, rarity in zip(strands, rarities, strict=True)]


def tilt_to_traits(sittings: Sequence[Sitting], people: int) -> None:
    """Change the chances of people who are numbered below `people`."""
    given, expected = np.zeros((2, people, _CLASSES))
    for sitting in sittings:
        if sitting.counted:
            counts = _counts(sitting)
            given[sitting.people] += counts[0]
            expected[sitting.people] += counts[1]
    factors = _factors(given, expected).astype(np.float32)
    for theirs, _, chances, classes, _ in sittings:
        if len(classes) == 1:
            chances *= factors[theirs][:, classes[0]]
        else:
            chances *= factors[theirs[:, None, None], classes]
        chances /= (chances @ np.ones(chances.shape[2], chances.dtype))[..., None] + 1e-30


def _counts(sitting: Sitting) -> tuple[Floats, Floats]:
    """(people, classes): the answers given, and those expected."""
    answers, chances, classes = sitting.sheets.answers, sitting.chances, sitting.classes
    answered, starts = answers >= 0, np.arange(len(answers))[:, None] * _CLASSES
    size, chances = len(answers) * _CLASSES, chances * answered[..., None]
    places = places_of(answers, chances.shape[2]) % max(classes.size, 1)
    given = np.bincount((starts + classes.take(places))[answered], minlength=size)
    expected: Floats
    if len(classes) == 1:
        members = np.eye(_CLASSES, dtype=np.float32)[classes.ravel()]
        expected = chances.reshape(len(answers), len(members)) @ members
    else:
        expected = np.bincount((starts[..., None] + classes).ravel(), chances.ravel(), size)
    return given.reshape(-1, _CLASSES), expected.reshape(-1, _CLASSES)


def _factors(given: Floats, expected: Floats) -> Floats:
    """One for each kind of option, times one for each letter among the wrong ones."""
    of_kind, of_letter = COURSES.pseudo_answers
    right = (given[:, -1:] + of_kind) / (expected[:, -1:] + of_kind)
    given, expected = (each[:, :-1].reshape(len(each), 2, -1) for each in (given, expected))
    wrong = (given.sum(2, keepdims=True) + of_kind) / (expected.sum(2, keepdims=True) + of_kind)
    expected = (expected * wrong).sum(axis=1, keepdims=True)
    wrong = wrong * (given.sum(axis=1, keepdims=True) + of_letter) / (expected + of_letter)
    return np.hstack([wrong.reshape(len(right), -1), right])
