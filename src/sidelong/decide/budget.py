"""The one place where alpha is divided.

The kinds of evidence that are present share it by their weights. A kind on pairs divides its
part among the placements in fixed shares, and within a placement evenly among its pairs. A kind
on people divides its part evenly among them, and one on groups among its searches.
"""

from collections import Counter
from collections.abc import Sequence
from math import log

import numpy as np

from sidelong.compute.pairs import Rows
from sidelong.engine.comparisons import ANYWHERE, AROUND, BESIDE, SAME_TIME, TOGETHER
from sidelong.evidence.kinds import Evidence, PairEvidence, PersonEvidence
from sidelong.models.honest.sheets import Floats
from sidelong.tuning import SHARES

# Placements that an exam does not have leave their weight to the others, in proportion.
_WEIGHTS = {
    BESIDE: SHARES.beside,
    AROUND: SHARES.around,
    SAME_TIME: SHARES.same_time,
    TOGETHER: SHARES.together,
    ANYWHERE: SHARES.anywhere,
}


class Budget:
    def __init__(self, evidence: Sequence[Evidence]) -> None:
        weights = {each.name: each.weight for each in evidence}
        self.kind_shares = {name: each / sum(weights.values()) for name, each in weights.items()}
        self._subjects = Counter[str]()
        self._pairs = {name: Counter[str]() for name in weights}
        for each in evidence:
            if isinstance(each, PairEvidence):
                self._pairs[each.name] += Counter(each.counts)
            else:
                self._subjects[each.name] += (
                    len(each.people) if isinstance(each, PersonEvidence) else 1
                )

    def pairs(self, kind: str) -> dict[str, int]:
        """A kind's pairs in each placement, nearest first; the last holds them all."""
        return {name: self._pairs[kind][name] for name in _WEIGHTS if self._pairs[kind][name]}

    def shares(self, kind: str) -> dict[str, float]:
        """The share of alpha that each of a kind's placements gets."""
        unit = self.kind_shares[kind] / (sum(_WEIGHTS[name] for name in self.pairs(kind)) or 1)
        return {name: unit * _WEIGHTS[name] for name in self.pairs(kind)}

    def log_allowance(self, evidence: PairEvidence, a: Rows, b: Rows) -> Floats:
        """The log of the part of alpha that each of these compared pairs gets."""
        allowance, pairs = np.zeros(len(a)), self.pairs(evidence.name)
        for name, share in self.shares(evidence.name).items():
            allowance += evidence.comparisons.holds(name, a, b) * share / pairs[name]
        return np.log(allowance)

    def log_allowance_at(self, kind: str, placement: str) -> float:
        """That of a typical pair so placed: its own share, and those of wider placements."""
        pairs, shares = self.pairs(kind), self.shares(kind)
        names = list(pairs)[list(pairs).index(placement) :]
        held = [name for name in names if name in (placement, TOGETHER, ANYWHERE)]
        return log(sum(shares[name] / pairs[name] for name in held))

    def log_allowance_each(self, kind: str) -> float:
        """That of one person, or of one search for groups."""
        return log(self.kind_shares[kind] / self._subjects[kind])
