"""The one place where alpha is divided.

Directions and kinds of copying need no share: one likelihood ratio averages over them. Rings
get a fixed share, split among the versions. The rest goes to placements in fixed shares, and
within a placement evenly to the pairs of all versions.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import NDArray

from sidelong.decide.places import ANYWHERE, AROUND, BESIDE, TOGETHER, Places, Rows

RING_SHARE = 0.04
# Placements that an exam does not have leave their weight to the others, in proportion.
_WEIGHTS = {BESIDE: 0.55, AROUND: 0.25, TOGETHER: 0.15, ANYWHERE: 0.1}


@dataclass(frozen=True)
class Division:
    pairs: dict[str, int]  # in each placement, nearest first; the last holds them all
    versions: int

    @classmethod
    def among(cls, versions: Iterable[Places]) -> Division:
        counts = [Counter(places.counts()) for places in versions]
        total = sum(counts, Counter[str]())
        return cls({name: total[name] for name in _WEIGHTS if total[name]}, len(counts))

    @property
    def compared(self) -> int:
        return max(self.pairs.values(), default=0)

    @property
    def shares(self) -> dict[str, float]:
        total = sum(_WEIGHTS[name] for name in self.pairs)
        return {name: (1 - RING_SHARE) * _WEIGHTS[name] / total for name in self.pairs}

    def log_allowance(self, places: Places, a: Rows, b: Rows) -> NDArray[np.float64]:
        """The log of the part of alpha that each of these pairs gets."""
        allowance = np.zeros(len(a))
        for name, share in self.shares.items():
            allowance += places.holds(name, a, b) * share / self.pairs[name]
        return np.log(allowance)

    def log_allowance_at(self, placement: str) -> float:
        """That of a typical pair so placed: its own share, and those of wider placements."""
        names = list(self.pairs)[list(self.pairs).index(placement) :]
        held = [name for name in names if name == placement or name in (TOGETHER, ANYWHERE)]
        return log(sum(self.shares[name] / self.pairs[name] for name in held))

    @property
    def log_ring_allowance(self) -> float:
        return log(RING_SHARE / self.versions)

    def log_version_share(self, places: Places) -> float:
        """A version's part of alpha when a published index decides, and all pairs count alike."""
        return log(max(places.counts().values()) / self.compared)
