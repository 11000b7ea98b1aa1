"""Innocent reasons for sheets to agree, added to any exam with one version and a key."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sidelong.data.exam import BLANK, Exam

_PATTERNS = ([0], [2], [0, 1], [0, 1, 2, 3], [0, 1, 2, 3], [0, 1, 2, 3, 2, 1])


def marking_patterns(exam: Exam, rng: np.random.Generator) -> Exam:
    """A fifth of the people give up, half of them at once, and mark AAAA, ABCD or the like."""
    answers = exam.answers.copy()
    for person in _some(exam, 0.2, rng):
        start = rng.integers(exam.n_items) * rng.integers(2)
        marks = np.resize(_PATTERNS[rng.integers(len(_PATTERNS))], exam.n_items)
        answers[person, start:] = (marks % exam.option_counts)[start:]
    return replace(exam, answers=answers)


def favourite_letters(exam: Exam, rng: np.random.Generator) -> Exam:
    """A fifth of the people mark B or C wherever they do not know the answer."""
    answers = exam.answers.copy()
    for person in _some(exam, 0.2, rng):
        unsure = ~exam.right[person] & (rng.random(exam.n_items) < 0.8)
        answers[person, unsure] = (rng.integers(1, 3) % exam.option_counts)[unsure]
    return replace(exam, answers=answers)


def out_of_time(exam: Exam, rng: np.random.Generator) -> Exam:
    """A third of the people reach only 60 to 80% of the items, then guess or leave blanks."""
    answers = exam.answers.copy()
    for person in _some(exam, 1 / 3, rng):
        reached = round(exam.n_items * rng.uniform(0.6, 0.8))
        guesses = rng.integers(exam.option_counts[reached:])
        answers[person, reached:] = guesses if rng.random() < 0.7 else BLANK
    return replace(exam, answers=answers)


def miskeyed(exam: Exam, rng: np.random.Generator) -> Exam:
    """Three items have the wrong key."""
    keys = np.array(exam.keys)
    for item in rng.permutation(exam.n_items)[:3]:
        keys[0, item] = np.arange(keys.shape[2]) == _distractor(exam, item, rng)
    return replace(exam, keys=keys)


def taught_wrongly(exam: Exam, rng: np.random.Generator) -> Exam:
    """From a tenth to a half of the people learnt the same wrong answers to five items."""
    answers, pupils = exam.answers.copy(), _some(exam, rng.uniform(0.1, 0.5), rng)
    for item in rng.permutation(exam.n_items)[:5]:
        answers[pupils[rng.random(len(pupils)) < 0.9], item] = _distractor(exam, item, rng)
    return replace(exam, answers=answers)


def unrelated_subjects(exam: Exam, rng: np.random.Generator) -> Exam:
    """Ability on the second half of the exam has nothing to do with that on the first."""
    answers, half = exam.answers.copy(), exam.n_items // 2
    answers[:, half:] = rng.permutation(answers[:, half:])
    return replace(exam, answers=answers)


HAZARDS: dict[str, Callable[[Exam, np.random.Generator], Exam]] = {
    "patterns": marking_patterns,
    "favourite letters": favourite_letters,
    "out of time": out_of_time,
    "miskeyed items": miskeyed,
    "taught wrong answers": taught_wrongly,
    "unrelated subjects": unrelated_subjects,
}


def _some(exam: Exam, share: float, rng: np.random.Generator) -> NDArray[np.int64]:
    return rng.permutation(exam.n_people)[: round(share * exam.n_people)]


def _distractor(exam: Exam, item: int, rng: np.random.Generator) -> int:
    wrong = np.flatnonzero(~np.array(exam.key)[item, : exam.option_counts[item]])
    return int(rng.choice(wrong)) if len(wrong) else 0
