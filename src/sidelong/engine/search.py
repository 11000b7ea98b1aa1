"""The engine: the pairs whose evidence reaches a level, without ever holding all pairs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.blocks import Block, Scheduler, pair_blocks
from sidelong.engine.pruning import Bounds
from sidelong.engine.ratio import Evidence
from sidelong.models.honest.sheets import Floats, Mask, Rows

# Past this many, only each person's strongest link is kept besides.
MOST_LINKS = 100_000
BLOCK_SIZE = 2_048


class Links(NamedTuple):
    """Pairs of rows, with a < b."""

    a: Rows
    b: Rows
    evidence: Floats

    def take(self, chosen: Rows | Mask) -> Links:
        return Links(self.a[chosen], self.b[chosen], self.evidence[chosen])

    @classmethod
    def joined(cls, parts: Iterable[Links]) -> Links:
        empty = cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))


class Spans(NamedTuple):
    """Sets of people who are compared among themselves."""

    rows: Rows  # set after set
    ends: Rows

    @classmethod
    def one(cls, rows: Rows) -> Spans:
        return cls(rows, np.array([len(rows)]))

    @classmethod
    def by_label(cls, rows: Rows, labels: Rows) -> Spans:
        """A set for each label from 0 up, in the order in which `rows` first shows them."""
        rows = rows[labels[rows] >= 0]
        _, first, inverse = np.unique(labels[rows], return_index=True, return_inverse=True)
        rank = first.argsort().argsort()[inverse]
        return cls(rows[np.argsort(rank, kind="stable")], np.bincount(rank).cumsum())

    def head(self, people: int) -> Spans:
        return Spans(self.rows[:people], np.unique(np.minimum(self.ends, people)))

    @property
    def pairs(self) -> int:
        sizes = np.diff(self.ends, prepend=0)
        return int((sizes * (sizes - 1) // 2).sum())


@dataclass(frozen=True)
class Engine:
    scheduler: Scheduler
    block_size: int = BLOCK_SIZE
    prune: bool = True

    @property
    def for_samples(self) -> Engine:
        """A sample is searched here and now: it is not worth sending to a cluster."""
        return replace(self, scheduler=Scheduler(self.scheduler.threads))

    def search(
        self, evidence: Evidence, spans: Spans, level: float, teams: NDArray[np.int32] | None
    ) -> Links:
        """The links that reach `level`, strongest first. Team mates are never linked."""
        rows = spans.rows
        some = Evidence(evidence.sheets.take(rows), evidence.rarity[rows], evidence.rate)
        bounds = Bounds.of(some) if self.prune else None
        job = _Job(some, bounds, rows, level, None if teams is None else teams[rows])
        held: list[Links] = []
        count, room = 0, 4 * MOST_LINKS + 2 * len(rows)
        for found in self.scheduler.map(_search_blocks, job, self._tasks(spans), "Comparing pairs"):
            if len(found.a):
                held.append(found)
                count += len(found.a)
            if count > room:
                held = [_strongest(Links.joined(held))]
                count = len(held[0].a)
        return _strongest(Links.joined(held))

    def _tasks(self, spans: Spans) -> Iterator[list[Block]]:
        """Blocks, with the small ones of many small sets bundled."""
        task: list[Block] = []
        pairs = 0
        for start, stop in zip([0, *spans.ends.tolist()], spans.ends.tolist(), strict=False):
            for block in pair_blocks(start, stop, self.block_size):
                task.append(block)
                pairs += max((block.last - block.first) * (block.stop - block.start), 1_000)
                if pairs >= self.block_size**2:
                    yield task
                    task, pairs = [], 0
        if task:
            yield task


class _Job(NamedTuple):
    evidence: Evidence
    bounds: Bounds | None
    rows: Rows
    level: float
    teams: NDArray[np.int32] | None


def _search_blocks(job: _Job, blocks: list[Block]) -> Links:
    found = []
    for block in blocks:
        if job.bounds is None:
            a, b = np.mgrid[block.first : block.last, block.start : block.stop]
            a, b = a[a < b], b[a < b]
        else:
            a, b = job.bounds.survivors(job.evidence.sheets, block, job.level)
        if job.teams is not None:
            apart = (job.teams[a] < 0) | (job.teams[a] != job.teams[b])
            a, b = a[apart], b[apart]
        links = Links(a, b, job.evidence.weigh(a, b))
        found.append(links.take(links.evidence >= job.level))
    a, b, evidence = Links.joined(found)
    a, b = job.rows[a], job.rows[b]
    return _strongest(Links(np.minimum(a, b), np.maximum(a, b), evidence))


def _strongest(links: Links) -> Links:
    """Sorted, and cut by a rule whose result does not depend on how the links were divided."""
    links = links.take(np.lexsort((links.b, links.a, -links.evidence)))
    if len(links.a) <= MOST_LINKS:
        return links
    places = np.arange(len(links.a))
    best = np.full(links.b.max() + 1, len(places))
    for ends in (links.a, links.b):
        np.minimum.at(best, ends, places)
    return links.take(np.union1d(places[:MOST_LINKS], best[best < len(places)]))
