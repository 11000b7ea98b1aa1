"""Ruling out nearly all pairs of a block by their bounds, in the way that costs least."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sidelong.compute.blocks import Block
from sidelong.compute.lanes import LANES
from sidelong.compute.pairs import Rows, Sets
from sidelong.engine.bounds import Bounds, Sieve, passing_pairs
from sidelong.engine.ratio import PairRatio

_MOST_SURVIVORS = 1 << 20  # held at once; a block with more is divided
_FEWEST_FOR_RUNS = 256  # sources of one booklet that are worth a sieve of their own
_FEWEST_FOR_SIEVE = 1e9  # pairs times items that repay the trials
_STRETCHES = range(1, 5)
_MOST_ENTRIES = 1 << 18  # that a sieve's table could have
_TRIAL_COPIERS, _TRIAL_SOURCES = 2 * LANES, 1_024
# Costs, in look-ups of the sieve: of an item without it, and of an answer in one of its entries.
_ITEM_COST, _MEMBER_COST = 5, 14


class Plan(NamedTuple):
    stretch: int  # items in one look-up of the sieve, or 0 for no sieve
    merged: bool = False  # one pass looks for both kinds of copying: faster, but looser
    fine: bool = False  # smaller steps, which suit the many small gains of a long exam


class Pruner:
    """Finds the pairs whose evidence may reach a level, in places of `rows`."""

    def __init__(self, ratio: PairRatio, rows: Rows, level: float, plan: Plan) -> None:
        self.ratio, self.rows, self.bounds, self.plan = ratio, rows, Bounds.of(ratio, level), plan
        self._sources: dict[tuple[int, int], list[tuple[Rows, Sieve]]] = {}

    @classmethod
    def cheapest(cls, ratio: PairRatio, sets: Sets, level: float, side: int) -> Pruner:
        """With the plan that does least work on a sample, for blocks of at most this side."""
        pruner = cls(ratio, sets.rows, level, Plan(0))
        items, options = ratio.sheets.marks.shape[1:]
        side = min(side, 2 * sets.pairs // max(len(sets.rows), 1))
        if sets.pairs * items >= _FEWEST_FOR_SIEVE and side > _TRIAL_COPIERS:
            plans = [
                Plan(stretch, *kind)
                for stretch in _STRETCHES
                if items / stretch * (options + 1) ** stretch <= _MOST_ENTRIES
                for kind in ((True, False), (False, False), (False, True))
            ]
            pruner.plan = min([Plan(0), *plans], key=lambda plan: pruner._cost(plan, side))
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
            copiers = self._by_booklet(np.arange(*copying))
            if copied not in self._sources:
                self._sources[copied] = list(self._sieves(np.arange(*copied), self.plan))
            for sources, sieve in self._sources[copied]:
                count, _ = self._run(sieve, copiers, sources, found[used:])
                if count < 0:
                    return None
                new = found[used : used + count]
                new[:] = copiers[new >> 32] << 32 | sources[new & 0xFFFFFFFF]
                used += count
        return found[:used]

    def _run(self, sieve: Sieve, copiers: Rows, sources: Rows, found: Rows) -> tuple[int, int]:
        rows = self.rows
        return passing_pairs(self.ratio, self.bounds, sieve, rows[copiers], rows[sources], found)

    def _by_booklet(self, places: Rows) -> Rows:
        return places[np.argsort(self.ratio.sheets.booklet[self.rows[places]], kind="stable")]

    def _sieves(self, places: Rows, plan: Plan) -> Iterator[tuple[Rows, Sieve]]:
        """One for each booklet that many of these people have, and one for the others."""
        booklet = self.ratio.sheets.booklet[self.rows[places]]
        numbers, position, sizes = np.unique(booklet, return_inverse=True, return_counts=True)
        numbers[(sizes < _FEWEST_FOR_RUNS) & (len(sizes) > 1)] = -1
        for number in np.unique(numbers).tolist():
            sources = places[numbers[position] == number]
            yield sources, self._sieve(sources, number, plan)

    def _sieve(self, sources: Rows, booklet: int, plan: Plan) -> Sieve:
        # Without a booklet to look for runs in, only the first of two passes is made.
        passes = self.bounds.passes(
            plan.stretch, merged=plan.merged and booklet >= 0, fine=plan.fine
        )
        if not (plan.stretch and passes):
            return Sieve.none()
        sheets = self.ratio.sheets.take(self.rows[sources])
        return Sieve.of(sheets, plan.stretch, booklet, passes if booklet >= 0 else passes[:1])

    def _cost(self, plan: Plan, side: int) -> float:
        """The look-ups for one source and one set of lanes."""
        places = np.random.default_rng(0).permutation(len(self.rows))
        copiers = self._by_booklet(places[:_TRIAL_COPIERS])
        sources = places[_TRIAL_COPIERS:][:_TRIAL_SOURCES]
        booklets = self.ratio.sheets.booklet[self.rows[places[:side]]]
        sizes, unsifted = np.bincount(booklets), _ITEM_COST * self.ratio.rarity.shape[1]
        common = sizes.max() >= min(_FEWEST_FOR_RUNS, side)
        sieve = self._sieve(sources, int(sizes.argmax()) if common else -1, plan)
        if not len(sieve.passes):
            return unsifted
        found = np.empty((len(sources) + 1) * _TRIAL_COPIERS, np.int64)
        checked = self._run(sieve._replace(booklet=0), copiers, sources, found)[1]
        filling = _MEMBER_COST * sieve.members.size / (sizes.max() if common else side)
        sifting = len(sieve.passes) * (sieve.entries.shape[1] + filling)
        return sifting + unsifted * checked * LANES / (_TRIAL_COPIERS * len(sources))
