"""The one rule for who is compared with whom, and how near each other they were."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.pairs import Rows, Sets

Mask = NDArray[np.bool_]

# Placements, from nearest to farthest. A pair belongs to its own and to each wider one.
BESIDE, AROUND, SAME_TIME = "side by side", "next row", "same time"
TOGETHER, ANYWHERE = "same group", "anywhere"


@dataclass(frozen=True, eq=False)
class Comparisons:
    """Which pairs of some people are compared.

    Attributes
    ----------
    groups : a number a person, or -1 where unknown.
    within : only people of one group are compared.
    exempt : labellings, such as teams. Two people who share a label from 0 up are not compared.
    near : the pairs at each placement that is nearer than a group.
    """

    people: int
    groups: Rows | None = None
    within: bool = False
    exempt: tuple[Rows, ...] = ()
    near: Mapping[str, tuple[Rows, Rows]] = field(default_factory=dict)

    def take(self, rows: Rows) -> Comparisons:
        """The same rule for the people in these rows, numbered in this order."""
        place = np.full(self.people, -1)
        place[rows] = np.arange(len(rows))
        near = {}
        for name, ends in self.near.items():
            a, b = place[np.array(ends, dtype=np.int64)]
            near[name] = a[(a >= 0) & (b >= 0)], b[(a >= 0) & (b >= 0)]
        groups = None if self.groups is None else self.groups[rows]
        exempt = tuple(labels[rows] for labels in self.exempt)
        return Comparisons(len(rows), groups, self.within, exempt, near)

    def across(self, labels: Rows) -> Comparisons:
        """Only the pairs whose labels, such as versions, differ."""
        return replace(self, exempt=(*self.exempt, labels))

    def compared(self, a: Rows, b: Rows) -> Mask:
        compared = (a != b) & (_same(self.groups, a, b) | (not self.within))
        for labels in self.exempt:
            compared &= ~_same(labels, a, b)
        return compared

    @cached_property
    def neighbours(self) -> dict[str, tuple[Rows, Rows]]:
        """The pairs of `near` that are compared, each once, with a < b."""
        found = {}
        for name, (a, b) in self.near.items():
            codes = np.unique(self._codes(a, b)[self.compared(a, b)])
            found[name] = np.divmod(codes, self.people)
        return found

    def holds(self, placement: str, a: Rows, b: Rows) -> Mask:
        """Which of these pairs are so placed."""
        if placement == ANYWHERE:
            return np.ones(len(a), dtype=np.bool_)
        if placement == TOGETHER:
            return _same(self.groups, a, b)
        if placement not in self.near:
            return np.zeros(len(a), dtype=np.bool_)
        return np.isin(self._codes(a, b), self._codes(*self.neighbours[placement]))

    def sets(self, rows: Rows) -> dict[str, Sets]:
        """The sets within which these people's pairs are searched, widest placement first."""
        sets = {} if self.within else {ANYWHERE: Sets.one(rows)}
        if self.groups is not None and self.counts[TOGETHER]:
            sets[TOGETHER] = Sets.by_label(rows, self.groups)
        return sets

    @cached_property
    def counts(self) -> dict[str, int]:
        """The number of pairs compared in each placement, nearest first."""
        counts = {placement: len(a) for placement, (a, _) in self.neighbours.items()}
        if self.groups is not None:
            counts[TOGETHER] = self._pairs_among(self.groups)
        if not self.within:
            counts[ANYWHERE] = self._pairs_among(np.zeros(self.people, dtype=np.int64))
        return counts

    @property
    def pairs(self) -> int:
        return max(self.counts.values(), default=0)

    @property
    def has_partner(self) -> Mask:
        """False for whoever is alone in a group or has none, where only groups are compared."""
        if not self.within:
            return np.ones(self.people, dtype=np.bool_)
        groups = np.full(self.people, -1) if self.groups is None else self.groups
        return (groups >= 0) & (np.bincount(groups + 1)[groups + 1] > 1)

    def _pairs_among(self, labels: Rows) -> int:
        """By inclusion and exclusion of the pairs that are exempt."""
        return sum(
            (-1) ** size * _pairs_sharing([labels, *exempt])
            for size in range(len(self.exempt) + 1)
            for exempt in combinations(self.exempt, size)
        )

    def _codes(self, a: Rows, b: Rows) -> Rows:
        return np.minimum(a, b) * self.people + np.maximum(a, b)


def _same(labels: Rows | None, a: Rows, b: Rows) -> Mask:
    if labels is None:
        return np.zeros(len(a), dtype=np.bool_)
    return (labels[a] >= 0) & (labels[a] == labels[b])


def _pairs_sharing(labellings: list[Rows]) -> int:
    labels = np.array(labellings, dtype=np.int64)
    labels = labels[:, (labels >= 0).all(axis=0)]
    cells = np.ravel_multi_index(tuple(labels), tuple(labels.max(axis=1, initial=0) + 1))
    sizes = np.unique(cells, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())
