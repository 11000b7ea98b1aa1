"""The kinds of evidence that a screening weighs."""

from collections.abc import Callable, Iterable

from sidelong.evidence.agreement import Agreement
from sidelong.evidence.context import Context
from sidelong.evidence.course.evidence import across_papers
from sidelong.evidence.haste import TimedRings
from sidelong.evidence.kinds import Evidence
from sidelong.evidence.later_attempts import later_attempts
from sidelong.evidence.posted import posted_sheets
from sidelong.evidence.times import timed_agreements

# A kind is also given each paper's agreement, on which most others build.
Kind = Callable[[Context, list[Agreement]], Iterable[Evidence]]

KINDS: tuple[Kind, ...] = (
    lambda _, agreements: agreements,
    lambda _, agreements: map(TimedRings, agreements),
    timed_agreements,
    posted_sheets,
    across_papers,
    later_attempts,
)
