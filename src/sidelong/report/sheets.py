"""Two answer sheets side by side, and against everybody else's."""

from __future__ import annotations

from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.data.exam import DOUBLE_MARK, NOT_SHOWN, Exam

SAME_RIGHT, SAME_WRONG, SAME = "same right", "same wrong", "same"
DIFFERENT, NOT_COMPARED = "different", "not compared"
LONG_RUN = 10
_NO_ANSWER = {DOUBLE_MARK: "double mark", NOT_SHOWN: "not shown"}


class Answers(NamedTuple):
    """One item on two sheets."""

    item: str
    key: str | None
    first: str | None
    second: str | None
    agreement: str
    share: float | None  # of the other people who answered, those who answered as the second did
    others: int  # their number


class Sheets:
    """The sheets of one version, laid out for looking at many pairs."""

    def __init__(self, exam: Exam) -> None:
        self.exam = exam
        self._by_item = np.ascontiguousarray(exam.answers.T)
        self._choosers = [
            np.bincount(answers[answers >= 0], minlength=len(options)).tolist()
            for answers, options in zip(self._by_item, exam.options, strict=True)
        ]
        accepted = [()] * exam.n_items if exam.key is None else exam.key.tolist()
        self._keys = [list(compress(*each)) for each in zip(exam.options, accepted, strict=True)]
        self._sat = self._by_item.max(axis=0) >= 0

    def side_by_side(self, first: int, second: int) -> list[Answers]:
        """The items in the order that the person in row `first` saw them."""
        exam, booklets = self.exam, self.exam.booklets
        marks = exam.answers[[first, second]].T.tolist()
        rows = [self._answers(item, *marks[item]) for item in range(exam.n_items)]
        if booklets is None:
            return rows
        return [rows[item] for item in booklets.item_order[booklets.of_person[first]]]

    def shared_with_others(self, person: int, partner: int) -> NDArray[np.int16]:
        """(2, others): the answers, then the wrong answers, that each shares with `person`."""
        shared = np.zeros((2, self.exam.n_people), dtype=np.int16)
        for item, mark in enumerate(self.exam.answers[person].tolist()):
            if mark >= 0:
                wrong = self._agreement(item, mark, mark) == SAME_WRONG
                shared[int(wrong)] += self._by_item[item] == mark
        shared[0] += shared[1]
        others = self._sat.copy()
        others[[person, partner]] = False
        return shared.compress(others, axis=1)

    def _answers(self, item: int, first: int, second: int) -> Answers:
        options, choosers = self.exam.options[item], self._choosers[item]
        answered = sum(choosers) - (first >= 0) - (second >= 0)
        alike = choosers[second] - 1 - (first == second) if second >= 0 else 0
        return Answers(
            self.exam.items[item],
            "|".join(self._keys[item]) or None,
            options[first] if first >= 0 else _NO_ANSWER.get(first),
            options[second] if second >= 0 else _NO_ANSWER.get(second),
            self._agreement(item, first, second),
            alike / answered if second >= 0 and answered else None,
            alike,
        )

    def _agreement(self, item: int, first: int, second: int) -> str:
        if min(first, second) < 0:
            return NOT_COMPARED
        if first != second:
            return DIFFERENT
        if not self._keys[item]:
            return SAME
        return SAME_RIGHT if self.exam.options[item][first] in self._keys[item] else SAME_WRONG


def runs_of_matches(answers: list[Answers]) -> list[list[int]]:
    """The places of the matches in each run, longest run first. A blank does not end a run."""
    runs: list[list[int]] = [[]]
    for place, each in enumerate(answers):
        if each.agreement == DIFFERENT:
            runs.append([])
        elif each.agreement != NOT_COMPARED:
            runs[-1].append(place)
    return sorted(runs, key=len, reverse=True)
