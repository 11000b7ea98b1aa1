"""Two answer sheets side by side, and against everybody else's."""

from collections.abc import Container, Sequence
from functools import cache, cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.data.exam import BLANK, DOUBLE_MARK, NOT_SHOWN, Exam

SAME_RIGHT, SAME_WRONG, SAME = "same right", "same wrong", "same"
DIFFERENT, NOT_COMPARED = "different", "not compared"
_NO_ANSWER = {DOUBLE_MARK: "double mark", NOT_SHOWN: "not shown"}

Paper = dict[int, tuple[str | None, list[str]]]
Counts = NDArray[np.intp]


class Answers(NamedTuple):
    """One item on two sheets."""

    item: str
    key: str | None
    first: str | None
    second: str | None
    agreement: str
    share: float | None  # of the other people who answered, those who answered as the second did
    others: int  # their number
    answered: int


class Members(NamedTuple):
    """Those of a group who sat one version."""

    size: int
    choosers: list[Counts]  # by item, of each option

    def most_chosen(self) -> list[int]:
        """Each item's option that more than half of them chose, or else BLANK."""
        return [int(n.argmax()) if 2 * n.max() > self.size else BLANK for n in self.choosers]


class VersionSheets:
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
        # A person is on three pages: their file, their copy of it, and the pair's.
        self.shared_with_others = cache(self._shared_with_others)
        self.runs_with_others = cache(self._runs_with_others)

    def side_by_side(self, first: int, second: int) -> list[Answers]:
        """The items in the order that the person in row `first` saw them."""
        marks = self.exam.answers[[first, second]].T.tolist()
        return [
            self._answers(item, a, b, 1 + (a == b), (a >= 0) + (b >= 0))
            for item in self._order(first)
            for a, b in [marks[item]]
        ]

    def _shared_with_others(self, person: int, partner: int) -> list[Counts]:
        """How many others share each number of answers with `person`, and of wrong answers."""
        shared = np.zeros((2, self.exam.n_people), np.min_scalar_type(self.exam.n_items))
        for item, mark in enumerate(self.exam.answers[person].tolist()):
            if mark >= 0:
                wrong = self._agreement(item, mark, mark) == SAME_WRONG
                shared[int(wrong)] += (self._by_item[item] == mark).view(np.uint8)
        shared[0] += shared[1]
        return [np.bincount(each[self._others(person, partner)]) for each in shared]

    def _runs_with_others(self, person: int, partner: int) -> Counts:
        """How many others have each length as their longest run of matches with `person`."""
        run, longest = np.zeros((2, self.exam.n_people), np.min_scalar_type(self.exam.n_items))
        for item in self._order(person):
            if (mark := self.exam.answers[person, item]) >= 0:
                same = self._by_item[item] == mark
                run += same.view(np.uint8)
                run *= (same | (self._by_item[item] < 0)).view(np.uint8)
                np.maximum(longest, run, out=longest)
        return np.bincount(longest[self._others(person, partner)])

    def group(self, members: NDArray[np.integer]) -> Members:
        choosers = [
            np.bincount(answers[answers >= 0], minlength=len(options) + 1)
            for answers, options in zip(self._by_item[:, members], self.exam.options, strict=True)
        ]
        return Members(len(members), choosers)

    def count_wrong(self, marks: list[int], among: Container[str]) -> int:
        """How many of a sheet's answers to the items of these names are wrong."""
        return sum(
            self._agreement(item, mark, mark) == SAME_WRONG and self.exam.items[item] in among
            for item, mark in enumerate(marks)
        )

    def beside_sheet(
        self, marks: list[int], members: Members, person: int | None
    ) -> tuple[list[Answers], list[int]]:
        """A person beside a group's sheet, and how many members gave each of its answers."""
        rows, counts = [], []
        for item in range(self.exam.n_items) if person is None else self._order(person):
            mark, theirs = marks[item], members.choosers[item]
            if mark >= 0 and (gave := int(theirs[mark])) > 1:
                own = mark if person is None else int(self.exam.answers[person, item])
                counts.append(gave)
                rows.append(self._answers(item, own, mark, gave, int(theirs.sum())))
        return rows, counts

    def printed(self, person: int) -> Paper:
        """For each line of the person's own paper, the letter marked and the right ones."""
        exam, booklets, lines = self.exam, self.exam.booklets, {}
        for line, item in enumerate(self._order(person)):
            letters: Sequence[str] = exam.options[item]
            if booklets is not None and booklets.item_position is not None:
                line = int(booklets.item_position[booklets.of_person[person], item])
            if booklets is not None and booklets.option_position is not None:
                positions = booklets.option_position[booklets.of_person[person], item]
                letters = [self._bubbles.get(at, "?") for at in positions[: len(letters)].tolist()]
            mark = int(exam.answers[person, item])
            right = [] if exam.key is None else list(compress(letters, exam.key[item]))
            lines[line] = letters[mark] if mark >= 0 else None, right
        return lines

    @cached_property
    def _bubbles(self) -> dict[int, str]:
        """Each position's label. One item's options may lack those that nobody chose."""
        booklets = self.exam.booklets
        assert booklets is not None and booklets.option_position is not None
        width = int(booklets.option_position.max()) + 1
        labels = sorted({label for options in self.exam.options for label in options})
        if len(labels) != width:
            labels = [chr(ord("A") + at) for at in range(width)]
        return dict(enumerate(labels))

    def _order(self, person: int) -> Sequence[int]:
        if (booklets := self.exam.booklets) is None:
            return range(self.exam.n_items)
        return booklets.item_order[booklets.of_person[person]].tolist()

    def _others(self, person: int, partner: int) -> NDArray[np.bool_]:
        others = self._sat.copy()
        others[[person, partner]] = False
        return others

    def _answers(self, item: int, first: int, second: int, gave: int, of: int) -> Answers:
        """`gave` of the `of` people concerned gave the second answer. They are not the others."""
        options, choosers = self.exam.options[item], self._choosers[item]
        answered = sum(choosers) - of
        alike = choosers[second] - gave if second >= 0 else 0
        return Answers(
            self.exam.items[item],
            "|".join(self._keys[item]) or None,
            options[first] if first >= 0 else _NO_ANSWER.get(first),
            options[second] if second >= 0 else _NO_ANSWER.get(second),
            self._agreement(item, first, second),
            alike / answered if second >= 0 and answered else None,
            alike,
            answered,
        )

    def _agreement(self, item: int, first: int, second: int) -> str:
        if min(first, second) < 0:
            return NOT_COMPARED
        if first != second:
            return DIFFERENT
        if not self._keys[item]:
            return SAME
        return SAME_RIGHT if self.exam.options[item][first] in self._keys[item] else SAME_WRONG


class ShownSlip(NamedTuple):
    """From a line on, counted from 0, one of two sheets is read one line further down."""

    start: int = 0
    first: int = 0
    second: int = 0


def by_printed_position(
    papers: Sequence[Paper], names: Sequence[str], slip: ShownSlip
) -> list[Answers]:
    """Two papers line by line. The key is the first's, a stroke, and the second's."""
    rows = []
    for line in sorted(papers[0].keys() | papers[1].keys()):
        lines = [line + down * (line >= slip.start) for down in slip[1:]]
        if line < 0 or lines[0] not in papers[0] or lines[1] not in papers[1]:
            continue
        (mine, my_key), (theirs, their_key) = papers[0][lines[0]], papers[1][lines[1]]
        same = SAME if mine == theirs else DIFFERENT
        agreement = NOT_COMPARED if None in (mine, theirs) else same
        key = f"{'|'.join(my_key)}/{'|'.join(their_key)}" if my_key or their_key else None
        name = names[lines[0]] if names else str(lines[0] + 1)
        rows.append(Answers(name, key, mine, theirs, agreement, None, 0, 0))
    return rows


def runs_of_matches(answers: list[Answers]) -> list[list[int]]:
    """The places of the matches in each run, longest run first. A blank does not end a run."""
    runs: list[list[int]] = [[]]
    for place, each in enumerate(answers):
        if each.agreement == DIFFERENT:
            runs.append([])
        elif each.agreement != NOT_COMPARED:
            runs[-1].append(place)
    return sorted(runs, key=len, reverse=True)
