"""The kinds of evidence that a screening weighs."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from sidelong.evidence.agreement import Agreement
from sidelong.evidence.context import Context
from sidelong.evidence.kinds import Evidence
from sidelong.evidence.rings import Rings

# A kind is also given each paper's agreement, on which most others build.
Kind = Callable[[Context, list[Agreement]], Iterable[Evidence]]

KINDS: tuple[Kind, ...] = (
    lambda _, agreements: agreements,
    lambda _, agreements: map(Rings, agreements),
)
