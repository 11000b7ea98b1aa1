"""The one driver over all pairs. It keeps the strongest, and never holds them all."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.blocks import Block, Scheduler, pair_blocks

Rows = NDArray[np.int64]

_LEAST_BLOCK_COST = 1_000  # in pairs


class Links(NamedTuple):
    """Pairs of rows, with a < b."""

    a: Rows
    b: Rows
    strength: NDArray[np.float64]

    def take(self, chosen: NDArray[Any] | slice) -> Links:
        return Links(self.a[chosen], self.b[chosen], self.strength[chosen])

    def in_rows(self, rows: Rows) -> Links:
        """These pairs of places in `rows`, as the rows themselves."""
        a, b = rows[self.a], rows[self.b]
        return Links(np.minimum(a, b), np.maximum(a, b), self.strength)

    @classmethod
    def joined(cls, parts: Iterable[Links]) -> Links:
        empty = cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))


class Sets(NamedTuple):
    """Sets of people who are compared among themselves."""

    rows: Rows  # set after set
    ends: Rows

    @classmethod
    def one(cls, rows: Rows) -> Sets:
        return cls(rows, np.array([len(rows)]))

    @classmethod
    def by_label(cls, rows: Rows, labels: Rows) -> Sets:
        """A set for each label from 0 up, in the order in which `rows` first shows them."""
        rows = rows[labels[rows] >= 0]
        _, first, inverse = np.unique(labels[rows], return_index=True, return_inverse=True)
        rank = first.argsort().argsort()[inverse]
        return cls(rows[np.argsort(rank, kind="stable")], np.bincount(rank).cumsum())

    def head(self, people: int) -> Sets:
        return Sets(self.rows[:people], np.unique(np.minimum(self.ends, people)))

    @property
    def pairs(self) -> int:
        sizes = np.diff(self.ends, prepend=0)
        return int((sizes * (sizes - 1) // 2).sum())


def search_pairs(
    find: Callable[[Block], Links],
    sets: Sets,
    scheduler: Scheduler,
    block_size: int,
    most: int | None = None,
) -> Links:
    """All that `find` gives, strongest first, as rows of the exam.

    `find` is given blocks of places in `sets.rows`, answers in such places, and may be sent to a
    cluster. Past `most` links, only each person's strongest is kept besides.
    """
    held: list[Links] = []
    count, room = 0, np.inf if most is None else 4 * most + 2 * len(sets.rows)
    job = _Job(find, sets.rows, most)
    for found in scheduler.map(_Job.run, job, _tasks(sets, block_size), "Comparing pairs"):
        if len(found.a):
            held.append(found)
            count += len(found.a)
        if count > room:
            held = [_cut(Links.joined(held), most)]
            count = len(held[0].a)
    return _cut(Links.joined(held), most)


class _Job(NamedTuple):
    find: Callable[[Block], Links]
    rows: Rows
    most: int | None

    def run(self, blocks: list[Block]) -> Links:
        return _cut(Links.joined(map(self.find, blocks)).in_rows(self.rows), self.most)


def _tasks(sets: Sets, block_size: int) -> Iterator[list[Block]]:
    """Blocks, with the small ones of many small sets bundled."""
    task: list[Block] = []
    pairs = 0
    for start, stop in zip([0, *sets.ends.tolist()], sets.ends.tolist(), strict=False):
        for block in pair_blocks(start, stop, block_size):
            task.append(block)
            pairs += max(block.area, _LEAST_BLOCK_COST)
            if pairs >= block_size**2:
                yield task
                task, pairs = [], 0
    if task:
        yield task


def _cut(links: Links, most: int | None) -> Links:
    """Strongest first."""
    links = links if most is None else links.take(strongest(links, most))
    return links.take(np.lexsort((links.b, links.a, -links.strength)))


def strongest(links: Links, most: int) -> NDArray[np.bool_]:
    """The `most` strongest and each person's strongest, with ties to the lower rows.

    The result of applying this again and again does not depend on how the links were divided.
    """
    if len(links.a) <= most:
        return np.ones(len(links.a), np.bool_)
    least = np.partition(links.strength, -most)[-most]
    kept, codes = links.strength > least, links.a << 32 | links.b
    tied = np.flatnonzero(links.strength == least)
    kept[tied[np.argsort(codes[tied])[: most - kept.sum()]]] = True
    best = np.full(links.b.max() + 1, -np.inf)
    first = np.full(len(best), codes.max())
    for ends in (links.a, links.b):
        np.maximum.at(best, ends, links.strength)
    for ends in (links.a, links.b):
        at_best = links.strength == best[ends]
        np.minimum.at(first, ends[at_best], codes[at_best])
    return kept | (codes == first[links.a]) | (codes == first[links.b])
