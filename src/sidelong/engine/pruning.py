"""Ruling out nearly all pairs of a block by their bounds, in the way that costs least."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from sidelong.compute.blocks import Block
from sidelong.compute.lanes import LANES
from sidelong.compute.pairs import Rows, Sets
from sidelong.engine.bounds import NO_SIEVE, Bounds, Sieve, passing_pairs
from sidelong.engine.ratio import PairRatio
from sidelong.models.honest.sheets import Mask

_MOST_SURVIVORS = 1 << 20  # held at once; a block with more is divided
# The number and the share of the sources that a booklet needs to be worth a sieve of its own.
_FEWEST_FOR_RUNS, _LEAST_SHARE_FOR_RUNS = 256, 0.08
_FEWEST_FOR_SIEVE = 1e9  # pairs times items that repay the trials
# Where pairs share this many items, a bonus on each item of a run gains more than it costs.
_LONG_EXAM, _RUN_BONUS = 36, 0.05
_MOSTLY_ANSWERED = 0.75  # others are searched apart, so as not to loosen everybody's bound
_STRETCHES = range(1, 5)
_MOST_ENTRIES = 1 << 18  # that a sieve's table could have
_TRIAL_COPIERS, _TRIAL_SOURCES = 2 * LANES, 1_024
# Costs, in look-ups of the sieve: of an item without it, and of an answer in one of its entries.
_ITEM_COST, _MEMBER_COST = 5, 14


class Sieving(NamedTuple):
    stretch: int  # items in one look-up of the sieve, or 0 for no sieve
    merged: bool = False  # one pass looks for both kinds of copying: faster, but looser
    fine: bool = False  # smaller steps, which suit the many small gains of a long exam


class Pruner:
    """Finds the pairs whose evidence may reach a level, in places of `rows`."""

    def __init__(self, ratio: PairRatio, rows: Rows, level: float, plan: Sieving) -> None:
        self.ratio, self.rows, self.plan = ratio, rows, plan
        self._items = ratio.rarity.shape[1]
        self._answered = (ratio.sheets.answers[rows] >= 0).sum(axis=1, dtype=np.int32)
        long = 2 * np.median(self._answered) - self._items >= _LONG_EXAM
        self._sparse = long & (self._answered < _MOSTLY_ANSWERED * self._items)
        self.bounds = Bounds.of(ratio, level, _RUN_BONUS * long)
        self._sources: dict[tuple[int, int], list[tuple[Rows, Sieve]]] = {}

    @classmethod
    def cheapest(cls, ratio: PairRatio, sets: Sets, level: float, side: int) -> Pruner:
        """With the plan that does least work on a sample, for blocks of at most this side."""
        pruner = cls(ratio, sets.rows, level, Sieving(0))
        if sets.pairs * pruner._items >= _FEWEST_FOR_SIEVE:
            pruner.plan = min(pruner._costs(min(side, 2 * sets.pairs // len(sets.rows))))[1]
        return pruner

    def survivors(self, block: Block) -> Iterator[tuple[Rows, Rows]]:
        """Each such pair of the block once, with a < b, a bounded number at a time."""
        codes = self._passing(block)
        if codes is None:
            for quarter in block.quarters():
                yield from self.survivors(quarter)
            return
        a, b = codes >> 32, codes & 0xFFFFFFFF
        codes = np.sort((np.minimum(a, b) << 32 | np.maximum(a, b))[a != b])
        codes = codes[np.diff(codes, prepend=-1) > 0]
        yield codes >> 32, codes & 0xFFFFFFFF

    def _passing(self, block: Block) -> Rows | None:
        one, other = block[:2], block[2:]
        room = min(_MOST_SURVIVORS, 2 * block.area) + LANES
        found, used = np.empty(room, np.int64), 0
        for copying, copied in {(one, other), (other, one)}:
            if copied not in self._sources:
                self._sources[copied] = list(self._sieves(np.arange(*copied)))
            groups = self._by_blanks(self._by_booklet(np.arange(*copying)))
            for copiers, (sources, sieve) in product(groups, self._sources[copied]):
                count = self._run(self.plan, sieve, copiers, sources, found[used:])[0]
                if count < 0:
                    return None
                new = found[used : used + count]
                new[:] = copiers[new >> 32] << 32 | sources[new & 0xFFFFFFFF]
                used += count
        return found[:used]

    def _run(
        self, plan: Sieving, sieve: Sieve, copiers: Rows, sources: Rows, found: Rows
    ) -> tuple[int, int, int]:
        """The pairs found, the sources that passed the sieve, and the passes made."""
        fewest = self._answered[copiers].min() + self._answered[sources].min() - self._items
        bounds, runs = self.bounds.sharing(int(fewest)), sieve.booklet >= 0
        passes = bounds.passes(plan.stretch, merged=plan.merged and runs, fine=plan.fine)
        passes = passes[: 1 + runs] if plan.stretch else []
        rows = self.rows[copiers], self.rows[sources]
        return *passing_pairs(self.ratio, bounds, sieve, passes, *rows, found), len(passes)

    def _by_booklet(self, places: Rows) -> Rows:
        return places[np.argsort(self.ratio.sheets.booklet[self.rows[places]], kind="stable")]

    def _by_blanks(self, places: Rows) -> list[Rows]:
        sparse = self._sparse[places]
        return [some for some in (places[~sparse], places[sparse]) if len(some)]

    def _sieves(self, places: Rows) -> Iterator[tuple[Rows, Sieve]]:
        """One for each booklet that many of these people have, and one for the others."""
        booklet = self.ratio.sheets.booklet[self.rows[places]]
        booklet[~_are_common(np.bincount(booklet))[booklet] | (self.plan.stretch == 0)] = -1
        for number in np.unique(booklet).tolist():
            for sources in self._by_blanks(places[booklet == number]):
                yield sources, self._sieve(sources, number, self.plan.stretch)

    def _sieve(self, sources: Rows, booklet: int, stretch: int) -> Sieve:
        if not stretch:
            return NO_SIEVE
        return Sieve.of(self.ratio.sheets.take(self.rows[sources]), stretch, booklet)

    def _costs(self, side: int) -> Iterator[tuple[float, Sieving]]:
        """Each plan's look-ups for one source and one set of lanes."""
        unsifted, options = _ITEM_COST * self._items, self.ratio.sheets.marks.shape[2]
        yield unsifted, Sieving(0)
        places = self._by_blanks(np.random.default_rng(0).permutation(len(self.rows)))[0]
        copiers = self._by_booklet(places[:_TRIAL_COPIERS])
        sources = places[_TRIAL_COPIERS:][:_TRIAL_SOURCES]
        sizes = np.bincount(self.ratio.sheets.booklet[self.rows[places[:side]]])
        booklet = int(sizes.argmax()) if _are_common(sizes).any() else -1
        found = np.empty((len(sources) + 1) * _TRIAL_COPIERS, np.int64)
        for stretch in _STRETCHES:
            if not len(sources) or self._items / stretch * (options + 1) ** stretch > _MOST_ENTRIES:
                return
            sieve = self._sieve(sources, booklet, stretch)
            filling = _MEMBER_COST * sieve.members.size / (side if booklet < 0 else sizes.max())
            for plan in (
                Sieving(stretch, merged=True),
                Sieving(stretch),
                Sieving(stretch, fine=True),
            ):
                _, checked, passes = self._run(plan, sieve, copiers, sources, found)
                share = checked * LANES / (_TRIAL_COPIERS * len(sources))
                yield passes * (sieve.entries.shape[1] + filling) + unsifted * share, plan


def _are_common(sizes: Rows) -> Mask:
    """Which booklets, of these sizes among some sources, get a sieve of their own."""
    total = int(sizes.sum())
    return sizes >= min(max(_FEWEST_FOR_RUNS, _LEAST_SHARE_FOR_RUNS * total), total)
