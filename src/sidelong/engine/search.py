"""Searching for the pairs whose likelihood ratio reaches a level."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sidelong.compute.blocks import Block, Scheduler
from sidelong.compute.pairs import Links, Sets, search_pairs
from sidelong.engine.comparisons import Comparisons
from sidelong.engine.pruning import Bounds
from sidelong.engine.ratio import PairRatio

# Past this many, only each person's strongest link is kept besides.
MOST_LINKS = 100_000
BLOCK_SIZE = 2_048


@dataclass(frozen=True)
class Engine:
    """How pairs are searched. None of this changes a result."""

    scheduler: Scheduler
    block_size: int = BLOCK_SIZE
    prune: bool = True

    @property
    def for_samples(self) -> Engine:
        """A sample is searched here and now: it is not worth sending to a cluster."""
        return replace(self, scheduler=Scheduler(self.scheduler.threads))

    def run(self, find: Callable[[Block], Links], sets: Sets) -> Links:
        """What `find` gives for the blocks of these sets; see `search_pairs`."""
        return search_pairs(find, sets, self.scheduler, self.block_size, MOST_LINKS)

    def search(self, ratio: PairRatio, sets: Sets, level: float, comparisons: Comparisons) -> Links:
        """The compared pairs whose log ratio reaches `level`, strongest first."""
        some = ratio.take(sets.rows)
        bounds = Bounds.of(some) if self.prune else None
        return self.run(_Reaching(some, bounds, level, comparisons.take(sets.rows)), sets)


class _Reaching(NamedTuple):
    ratio: PairRatio
    bounds: Bounds | None
    level: float
    comparisons: Comparisons

    def __call__(self, block: Block) -> Links:
        if self.bounds is None:
            a, b = np.mgrid[block.first : block.last, block.start : block.stop]
            a, b = a[a < b], b[a < b]
        else:
            a, b = self.bounds.survivors(self.ratio.sheets, block, self.level)
        compared = self.comparisons.compared(a, b)
        a, b = a[compared], b[compared]
        links = Links(a, b, self.ratio.weigh(a, b))
        return links.take(links.strength >= self.level)
