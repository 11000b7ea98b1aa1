"""Searching for the pairs whose likelihood ratio reaches a level."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np

from sidelong.compute.blocks import Block, Scheduler
from sidelong.compute.pairs import Links, Rows, Sets, search_pairs, strongest
from sidelong.engine.comparisons import Comparisons
from sidelong.engine.pruning import Pruner
from sidelong.engine.ratio import PairRatio

# Past this many, only each person's strongest link is kept besides.
MOST_LINKS = 100_000
BLOCK_SIZE = 2_048
# Pairs times items. Fewer are weighed in some milliseconds, so a class need not compile the bounds.
_FEWEST_TO_PRUNE = 1e7
_SHORTEST_STRETCH = 1_000  # on average, of the people with one label who are worth skipping
_BLOCK_GROWTH = 8  # a sifted pair is cheap, and its tables serve all the sources of a block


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
        items, pruner, side = ratio.rarity.shape[1], None, self.block_size
        if self.prune and sets.pairs * items > _FEWEST_TO_PRUNE:
            grown = side * int(np.clip(_BLOCK_GROWTH * (64 / items) ** 0.5, 2, _BLOCK_GROWTH))
            pruner = Pruner.cheapest(ratio, sets, level, grown)
            side = grown if pruner.plan.stretch else side
        find = _Reaching(ratio, sets.rows, pruner, level, comparisons)
        return replace(self, block_size=side).run(find, sets)


@dataclass(frozen=True, eq=False)
class _Reaching:
    ratio: PairRatio
    rows: Rows
    pruner: Pruner | None
    level: float
    comparisons: Comparisons

    def __call__(self, block: Block) -> Links:
        batches = (
            pairs
            for part in self._not_exempt(block)
            for pairs in (self.pruner.survivors(part) if self.pruner else [part.pairs()])
        )
        return Links.joined(self._reaching(a, b) for a, b in batches)

    def _not_exempt(self, block: Block) -> Iterator[Block]:
        """The block, less its parts between stretches of one label, such as a version."""
        for one, other in product(self._stretches(*block[:2]), self._stretches(*block[2:])):
            rows = self.rows[np.r_[slice(*one), slice(*other)]]
            labels = (each[rows] for each in self.comparisons.exempt)
            if one <= other and not any(each.min() == each.max() >= 0 for each in labels):
                yield Block(*one, *other)

    def _stretches(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        cuts = {start, stop}
        for labels in self.comparisons.exempt:
            changes = np.flatnonzero(np.diff(labels[self.rows[start:stop]]))
            if len(changes) < (stop - start) / _SHORTEST_STRETCH:
                cuts.update((start + 1 + changes).tolist())
        return pairwise(sorted(cuts))

    def _reaching(self, a: Rows, b: Rows) -> Links:
        compared = self.comparisons.compared(self.rows[a], self.rows[b])
        a, b = a[compared], b[compared]
        links = Links(a, b, self.ratio.weigh(self.rows[a], self.rows[b]))
        links = links.take(links.strength >= self.level)
        return links.take(strongest(links.in_rows(self.rows), MOST_LINKS))
