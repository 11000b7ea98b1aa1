"""Chances and counts in words, the same on the page and in the terminal."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from sidelong.wording.counting import people
lazy from sidelong.data.exam import Exam

# Only measurement on real exams supports the test's tail, and it does not reach further.
RAREST = 1e-6
_COMMON = 0.5
STRENGTHS = ("very strong", "strong", "moderate", "weak")

_KINDS = {
    "scattered": "scattered matches",
    "run": "a run of matches",
    "identical": "identical sheets",
    "ring": "part of a ring",
    "leak": "a shared key",
    "printed letters": "the same printed letters",
    "times": "matches at alike times",
    "later attempt": "matches on a later attempt",
    "course": "matches over several exams",
}
# The kinds of group whose members are joined by pairs. Those of any other are flagged one by one.
LINKED = ("pair", "ring", "leak", "identical")
_GROUPS = {
    "leak": "who share a key",
    "posted": "flagged against a posted sheet",
    "gain": "flagged for a gain on the suspect items",
}
_PLACEMENTS = {
    "side by side": "sat side by side",
    "next row": "sat in adjoining rows",
    "same time": "sat the exam at the same time",
    "same group": "were in the same room or group",
}


class Terms(NamedTuple):
    """What the cells of a sheet are called: options that were chosen, or marks that were earned."""

    answer: str
    answers: str
    wrong: str
    wrong_answer: str
    wrong_answers: str

    def count_wrong(self, count: int) -> str:
        return f"{count:,} {self.wrong_answer if count == 1 else self.wrong_answers}"


_ANSWERS = Terms("answer", "answers", "wrong", "wrong answer", "wrong answers")
_MARKS = Terms("mark", "marks", "below full marks", "mark below full", "marks below full")


def terms(exams: Iterable[Exam]) -> Terms:
    marks = {exam.marks for exam in exams}
    if len(marks) > 1:
        return Terms(*map(" or ".join, zip(_ANSWERS, _MARKS, strict=True)))
    return _MARKS if any(marks) else _ANSWERS


def one_in(chance: float, among: str = "exams") -> str:
    """A chance as a frequency, never rounded to something rarer.

    >>> one_in(0.00037), one_in(1e-18), one_in(0.8, "pairs")
    ('about 1 in 2,700 exams', 'rarer than 1 in a million exams', 'common among honest pairs')
    """
    if chance < RAREST:
        return f"rarer than 1 in a million {among}"
    if chance > _COMMON:
        return f"common among honest {among.removeprefix('honest ')}"
    times = math.floor(1 / chance + 1e-6)
    step = 10 ** max(len(str(times)) - 2, 0)
    return f"about 1 in {times // step * step:,} {among}"


def p_value(log10_p: float | None) -> str:
    """An index's own p-value.

    >>> p_value(-1.5), p_value(-4.2), p_value(-30), p_value(None)
    ('0.032', '0.000063', '< 0.000001', '')
    """
    if log10_p is None:
        return ""
    if log10_p < math.log10(RAREST):
        return f"< {RAREST:f}"
    return f"{10**log10_p:.{1 - math.floor(min(log10_p, -0.5))}f}"


def strength(p_adjusted: float) -> str:
    """A word for the evidence behind a flag."""
    return STRENGTHS[bisect_left((RAREST, 1e-4, 0.01), p_adjusted)]


def kind_of_agreement(kind: str) -> str:
    return _KINDS.get(kind, f"the index {kind}")


def sat(placement: str) -> str:
    return _PLACEMENTS.get(placement, f"were placed {placement}")


def unit(exams: int) -> str:
    """What one alpha covers."""
    return "exam" if exams == 1 else "course"


def paper(exam: str | None, version: str | None) -> str:
    return ", ".join(filter(None, [exam, version and f"version {version}"]))


def day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def percent(share: float) -> str:
    """A share, never rounded to none or all.

    >>> percent(0.256), percent(0.001), percent(0.999), percent(0)
    ('26%', '<1%', '>99%', '0%')
    """
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def group_title(kind: str, size: int) -> str:
    if kind == "ring":
        return f"A ring of {size:,}"
    if kind in ("pair", "identical"):
        return "A pair" if kind == "pair" else f"{size:,} identical sheets"
    return f"{people(size)} {_GROUPS.get(kind, 'flagged one by one')}"


def amount(expected: float) -> str:
    """An expected count.

    >>> amount(1234.5), amount(2.26), amount(0.003)
    ('1,234', '2.3', 'under 0.1')
    """
    if expected < 0.1:
        return "under 0.1"
    return f"{expected:,.{0 if expected >= 10 else 1}f}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def clipped(text: str, most: int) -> str:
    """The text without its middle, since ids often differ only at one end."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
