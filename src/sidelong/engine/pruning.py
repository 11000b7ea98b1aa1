"""An upper bound on the evidence, in small integers, that rules out nearly all pairs.

For 32 suspected copiers at a time, a table holds what each possible answer of a source would
add. A source's sheet then costs one look-up an item. Every rounding is upward, so a pair that
reaches a level always survives.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.blocks import Block
from sidelong.compute.jit import kernel
from sidelong.engine import lanes
from sidelong.engine.lanes import LANES
from sidelong.engine.ratio import RUN_WEIGHT, PairRatio, match_gain
from sidelong.models.honest.curves import batches
from sidelong.models.honest.sheets import Rows, Sheets

_HIGHEST_LEVEL = 30.0
# A run counts up from the bottom of int8. While it is not above 0, a mismatch returns it there.
_NO_RUN = -128
_RUN_SCALE = 128 / _HIGHEST_LEVEL


class Bounds(NamedTuple):
    gains: NDArray[np.int16]  # (people, items) what a match adds for scattered copying
    surprises: NDArray[np.int8]  # and to a run
    penalty: int  # what a mismatch adds
    scale: float  # units of gain in one log unit

    @classmethod
    def of(cls, ratio: PairRatio) -> Bounds:
        shape, penalty = ratio.rarity.shape, np.log1p(-ratio.rate)
        # A total that has once stopped at the top of the range cannot then fall below any level.
        scale = float(min(128, 32_000 / (_HIGHEST_LEVEL - shape[1] * penalty)))
        gains, surprises = np.empty(shape, dtype=np.int16), np.empty(shape, dtype=np.int8)
        for batch in batches(*shape):
            gains[batch] = match_gain(ratio.rarity[batch], ratio.rate) * scale + 1.001
            surprises[batch] = np.log(ratio.rarity[batch]) * _RUN_SCALE + 1.001
        return cls(gains, surprises, int(np.ceil(penalty * scale)), scale)

    def survivors(self, sheets: Sheets, block: Block, level: float) -> tuple[Rows, Rows]:
        """The pairs of a block whose evidence may reach `level`."""
        # The weighted sum reaches a level only if one of its parts reaches half of it.
        needed = np.minimum(level - np.log([2 * (1 - RUN_WEIGHT), 2 * RUN_WEIGHT]), _HIGHEST_LEVEL)
        scattered = np.int16(np.floor(max(needed[0] * self.scale, -32_768)))
        run = np.int8(_NO_RUN + np.floor(max(needed[1] * _RUN_SCALE, 0)))
        one, other = block[:2], block[2:]
        found = np.empty((2, (one[1] - one[0]) * (other[1] - other[0])), np.int32)
        size = (sheets.marks[0].size + 1) * LANES
        tables, codes = (_aligned(size, np.int16), _aligned(size, np.int8)), []
        for copiers, sources in {(one, other), (other, one)}:
            count = _search(self, sheets, copiers, sources, scattered, run, tables, found)
            a, b = found[:, :count].astype(np.int64)
            codes.append(np.minimum(a, b) << 32 | np.maximum(a, b))
        pairs = np.sort(np.concatenate(codes))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return pairs >> 32, pairs & 0xFFFFFFFF


def _aligned(size: int, dtype: type[np.integer]) -> NDArray[np.integer]:
    """An array that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(size + 64, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:size]


@kernel
def _search(
    bounds: Bounds,
    sheets: Sheets,
    copiers: tuple[int, int],
    sources: tuple[int, int],
    scattered_needed: np.int16,
    run_needed: np.int8,
    tables: tuple[NDArray[np.int16], NDArray[np.int8]],
    found: NDArray[np.int32],
) -> int:
    items, options, count = sheets.answers.shape[1], sheets.marks.shape[2], 0
    blank = items * options * LANES  # where the tables end in zeros
    gains, surprises = tables
    places = np.empty((sources[1] - sources[0], items), np.int32)
    for source in range(len(places)):
        for step in range(items):
            item = sheets.order[sheets.booklet[sources[0] + source], step]
            answer = sheets.answers[sources[0] + source, item]
            places[source, step] = (item * options + answer) * LANES if answer >= 0 else blank
    for first in range(copiers[0], copiers[1], LANES):
        for at in range(len(gains)):
            gains[at], surprises[at] = bounds.penalty * (at < blank), _NO_RUN * (at < blank)
        width = min(LANES, copiers[1] - first)
        for lane in range(width):
            for item in range(items):
                answer = sheets.answers[first + lane, item]
                if answer >= 0:
                    at = (item * options + answer) * LANES + lane
                    gains[at] = bounds.gains[first + lane, item]
                    surprises[at] = bounds.surprises[first + lane, item]
                else:
                    for option in range(item * options, (item + 1) * options):
                        gains[option * LANES + lane] = surprises[option * LANES + lane] = 0
        for source in range(len(places)):
            total = lanes.repeat(np.int16(0))
            run = longest = lanes.repeat(np.int8(_NO_RUN))
            for step in range(items):
                total = lanes.add(total, lanes.load(gains, places[source, step]))
                run = lanes.add(run, lanes.load(surprises, places[source, step]))
                longest = lanes.larger(longest, run)
            passing = lanes.at_least(total, lanes.repeat(scattered_needed))
            passing |= lanes.at_least(longest, lanes.repeat(run_needed))
            if passing:
                for lane in range(width):
                    if passing >> lane & 1 and first + lane != sources[0] + source:
                        found[0, count], found[1, count] = first + lane, sources[0] + source
                        count += 1
    return count
