"""Telling question, answer, key and points apart within an export's groups of columns.

The values decide: answers vary the most, the key often equals the answer, and points follow from
it. English words in the headers settle only what the values leave open.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache

import numpy as np

from sidelong.readers.clock import are_stamps
from sidelong.readers.layouts.groups import AMOUNT, BASE, ColumnGroups
from sidelong.readers.layouts.points import NUMBER, number_in
from sidelong.readers.marks import as_marks, from_bits
from sidelong.readers.tables import Table
from sidelong.readers.words import tidy, words_of

# Question types, as Canvas and D2L name them, that offer a few options to choose from.
CHOICE_KINDS = r"(?i)choice|true|multi.?answer|^(mc|m-?s|t/?f)$"
UNANSWERED = re.compile(r"-*|<[^<>=]{4,}>")

# Each role's family. The roles are answer, question, key, points, possible, kind, times and stamp.
Roles = dict[str, str]

_SAMPLE_ROWS, _SAMPLE_GROUPS = 60, 200
_FEWEST_TO_TELL = 8
_WORDS = {
    "other": "manual feedback graded status check",
    "possible": "possible weight posspt max",
    "key": "key prikey solution correct right",
    "points": "points score pts mark marks earned earnedpoints",
    "times": "time seconds sec secs rt t duration",
    "kind": "type itemtype",
    "answer": "answer response stu ticked ans",
    "question": "question id itemid",
}


@lru_cache(maxsize=2**14)
def unordered(text: str) -> str:
    """A question or a set of choices, whatever order its parts were shown in."""
    parts = sorted(filter(None, map(tidy, re.split("[:;{}]", text))))
    return "" if parts == ["-"] else ";".join(parts)


def find_roles(table: Table, groups: ColumnGroups) -> Roles | None:
    """None where no one family holds the answers."""
    sample = _Sample(table, groups)
    said, told = _by_words(groups, sample), sample.roles()
    upheld = sample.people >= _FEWEST_TO_TELL and bool(told.keys() & {"key", "points"})
    if "answer" in said and not upheld and (len(said) > 1 or len(groups.families) == 1):
        said, told = told if told.get("answer") == said["answer"] else {}, said
    roles = {role: family for role, family in said.items() if family not in told.values()} | told
    return roles if "answer" in told else None


def _by_words(groups: ColumnGroups, sample: _Sample) -> Roles:
    said: Roles = {}
    unsaid = []
    for family in groups.families:
        words = words_of(family)
        role = next((r for r, own in _WORDS.items() if set(own.split()) & set(words)), None)
        role = "points" if family == AMOUNT and groups.by == "position" else role
        role = "stamp" if family in sample.stamps else role
        if role is None:
            unsaid.append(family)
        elif role not in ("points", "possible", "times") or sample.are_points(family):
            # Of Question ID and Question the later counts, and so does a verdict after points.
            said[role] = family
    if "answer" in said and unsaid == [BASE] and sample.are_points(BASE):
        said.setdefault("points", BASE)
    elif "answer" not in said and (len(unsaid) == 1 or (not unsaid and "question" in said)):
        said["answer"] = unsaid[0] if unsaid else said.pop("question")
    said.pop("other", None)
    return said


class _Sample:
    """The top of the table, with each family's cells in one list, group after group."""

    def __init__(self, table: Table, groups: ColumnGroups) -> None:
        self.people = min(len(table), _SAMPLE_ROWS)
        self.interleaved = groups.interleaved
        chosen, nothing = groups.columns[:_SAMPLE_GROUPS], [""] * self.people
        self.cells = {
            family: [
                "" if UNANSWERED.fullmatch(cell) else cell
                for group in chosen
                for cell in (
                    table.peek(group[family], slice(self.people)) if family in group else nothing
                )
            ]
            for family in groups.families
        }
        for family, cells in self.cells.items():
            if are_bits(cells):
                self.cells[family] = list(map(from_bits, cells))
        self.columns = [n for n in range(len(chosen)) for _ in nothing]
        self.stamps = [family for family, cells in self.cells.items() if are_stamps(cells[:200])]

    def roles(self) -> Roles:
        rest = [f for f, cells in self.cells.items() if any(cells) and f not in self.stamps]
        roles = {"stamp": self.stamps[-1]} if self.stamps else {}
        units: Sequence[Hashable] = self.columns
        if questions := [family for family in rest if self._is_question(family, rest)]:
            # Of a question's number and its text, the text is the one that moves with it.
            roles["question"] = max(questions[::-1], key=self._variety_of_question)
            units = list(map(unordered, self.cells[roles["question"]]))
            rest = [family for family in rest if family not in questions]
        variety = {family: _distinct(units, self.cells[family]) for family in rest}
        # Seconds vary more than answers do.
        amounts = [f for f in rest if self._are_amounts(f, variety[f] / len(set(units)), rest)]
        choices = [f for f in rest if f not in amounts and variety[f] > len(set(units))]
        if not choices:
            return {}
        answer = max(choices, key=lambda family: (variety[family], not self._are_numbers(family)))
        roles["answer"] = answer
        rest = [family for family in rest if family != answer]
        keys = [family for family in rest if self._is_key(family, answer, units, rest)]
        if keys:
            roles["key"] = max(keys, key=lambda family: self._equal(family, answer))
            rest.remove(roles["key"])
        causes = [units, *(self.cells[roles[role]] for role in ("answer", "key") if role in roles)]
        follow = [family for family in rest if _follows(self.cells[family], *causes)]
        points = [
            family
            for family in follow
            if self.are_points(family)
            and (family in choices or "/" in max(self.cells[family], key=len))
        ]
        if points:
            # A verdict also tells which alternative keys were accepted.
            roles["points"] = max(points, key=self._merit_as_points)
        for family in (family for family in rest if family not in choices):
            if points and self._is_ceiling(family, roles["points"]):
                roles["possible"] = family
        for family in rest:
            labels = set(self.cells[family])
            if len(labels) < 15 and any("choice" in label for label in labels):
                roles["kind"] = family
        rivals = [family for family in rest if family in choices and family not in follow]
        return {} if rivals and not roles.keys() & {"question", "key", "points"} else roles

    def are_points(self, family: str) -> bool:
        """Numbers, verdicts such as `correct`, or `1 / 2`."""
        cells = [cell.rpartition("/")[2] for cell in set(self.cells[family]) if cell]
        return sum(np.isnan(number_in(cell)) for cell in cells) <= 0.2 * len(cells)

    def _are_numbers(self, family: str) -> bool:
        return all(
            NUMBER.fullmatch(cell.rpartition("/")[2].strip() or "0")
            for cell in set(self.cells[family])
        )

    def _variety_of_question(self, family: str) -> int:
        return _distinct(self.columns, list(map(unordered, self.cells[family])))

    def _merit_as_points(self, family: str) -> tuple[bool, int]:
        verdicts = set(self.cells[family]) <= {"C", "X", "P", ""}
        return verdicts, sum(map(bool, self.cells[family]))

    def _are_amounts(self, family: str, per_question: float, others: list[str]) -> bool:
        many = per_question > max(5, min(10, self.people / 2))
        keyed = any(self._equal(family, other) > 0.2 for other in others if other != family)
        return many and self._are_numbers(family) and not keyed

    def _equal(self, family: str, other: str) -> float:
        pairs = [
            (a, b) for a, b in zip(self.cells[family], self.cells[other], strict=True) if a and b
        ]
        return sum(a == b for a, b in pairs) / max(len(pairs), 1)

    def _rows(self, cells: list[str]) -> list[list[str]]:
        return [cells[row :: self.people] for row in range(self.people)]

    def _is_question(self, family: str, others: list[str]) -> bool:
        """Each sheet has it once, and the people who share it differ in another column."""
        short = max(map(len, self.cells[family])) < 3
        if short or any(self._equal(family, other) > 0.1 for other in others if other != family):
            return False
        texts = list(map(unordered, self.cells[family]))
        rows = [list(filter(None, row)) for row in self._rows(texts)]
        if sum(len(set(row)) for row in rows) < 0.7 * sum(map(len, rows)):
            return False
        distinct = set(texts) - {""}
        length = sum(map(len, distinct)) / max(len(distinct), 1)
        same_for_all = len(distinct) <= 1.2 * max(map(len, rows)) and length > 2
        for other in (other for other in others if other != family):
            theirs = list(map(unordered, self.cells[other]))
            pairs = _distinct(texts, theirs)
            nested = pairs < 1.5 * len(set(theirs)) and not self._are_numbers(other)
            longer = length > 20 + 2 * np.mean(list(map(len, theirs)))
            asked = same_for_all or longer or (nested and self.interleaved)
            if asked and pairs > 1.3 * len(set(texts)):
                return not _follows(theirs, texts)
        return False

    def _is_key(
        self, family: str, answer: str, units: Sequence[Hashable], others: list[str]
    ) -> bool:
        """It often equals the answer, and not by the chance with which two bubbles agree."""
        cells, answers = self.cells[family], self.cells[answer]
        if self._equal(family, answer) < 0.1 or (len(set(cells)) == 1 and self.columns[-1] > 1):
            return False
        if _follows(cells, units) and len(set(cells)) > 1:
            return True
        same = [str(a == b) for a, b in zip(cells, answers, strict=True)]
        papers = {tuple(row) for row in self._rows(cells) if all(row)} or {()}
        worded = sum(as_marks(cell) is None for cell in set(cells)) > max(8, len(set(cells)) / 2)
        marked = any(
            _follows(same, self.cells[other]) and len(set(self.cells[other])) < 12
            for other in others
            if other != family and self._are_numbers(other)
        )
        return marked or (worded and self.interleaved) or 1 < len(papers) <= self.people / 3

    def _is_ceiling(self, family: str, points: str) -> bool:
        most, earned = (np.array(list(map(number_in, self.cells[f]))) for f in (family, points))
        return bool((most == earned).any() and (earned > most).mean() < 0.05)


def are_bits(cells: Iterable[str]) -> bool:
    """Whether these are ticked boxes, such as `01000` or `0;1;0`."""
    labels = set(map(str.strip, cells)) - {""}
    bits = all(re.fullmatch(r"[01](;?[01])+", label) for label in labels)
    return bits and any(label[0] == "0" or ";" in label for label in labels)


def _distinct(*columns: Sequence[Hashable]) -> int:
    return len(set(zip(*columns, strict=True)))


def _follows(effect: Sequence[str], *causes: Sequence[Hashable]) -> bool:
    """Whether cells with the same causes nearly always hold the same."""
    pairs = Counter(zip(zip(*causes, strict=True), effect, strict=True))
    filled = [(cause, count) for (cause, cell), count in pairs.most_common() if cell]
    commonest = dict(reversed(filled))
    repeats = sum(count for _, count in filled) - len(commonest)
    return sum(commonest.values()) - len(commonest) >= 0.95 * repeats
