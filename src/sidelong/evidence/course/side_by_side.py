"""The exams of a course laid side by side as one long sheet, which is quick to search."""

from collections.abc import Sequence
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.pairs import Links, Rows, Sets
from sidelong.data.exam import NOT_SHOWN
from sidelong.engine.comparisons import Comparisons
from sidelong.engine.ratio import PairRatio
from sidelong.engine.search import Engine
from sidelong.evidence.calibration import Tail
from sidelong.evidence.course.strands import Strand
from sidelong.evidence.printed.printing import plain_sheets

# Low, so that the exams that a pair did not copy take little away from those that it did.
_RATE = 0.2
_SAMPLE, _FEWEST_BEYOND = 5_000, 20


class JoinedStrands:
    def __init__(self, strands: Sequence[Strand], sample: tuple[Rows, Rows]) -> None:
        answers = beside(strands, [strand.sheets.answers for strand in strands], NOT_SHOWN)
        rarity = beside(strands, [strand.rarity for strand in strands], 1)
        width = max(strand.sheets.marks.shape[2] for strand in strands)
        self._ratio = PairRatio(plain_sheets(answers, width), rarity, _RATE)
        levels = np.sort(self._ratio.weigh(*(ends[:_SAMPLE] for ends in sample)))
        beyond = np.arange(len(levels), 0, -1)
        kept = (beyond >= _FEWEST_BEYOND) | (beyond == len(levels))
        self._tail = Tail(levels[kept], np.log(beyond[kept] / len(levels)))

    def search(self, engine: Engine, sets: Sets, wanted: float, comparisons: Comparisons) -> Links:
        """About so many of the most alike pairs."""
        level = self._tail.level(log(wanted / max(sets.pairs, 1)))
        return engine.search(self._ratio, sets, level, comparisons)


def beside(strands: Sequence[Strand], tables: Sequence[NDArray[Any]], fill: int) -> NDArray[Any]:
    """A table for each strand's rows, as one with a row a person."""
    ends = np.cumsum([table.shape[1] for table in tables])
    joined = np.full((len(strands[0].row_of), ends[-1]), fill, dtype=tables[0].dtype)
    for strand, table, end in zip(strands, tables, ends, strict=True):
        sat = strand.row_of >= 0
        joined[sat, end - table.shape[1] : end] = table[strand.row_of[sat]]
    return joined


def padded(tables: Sequence[NDArray[Any]], fill: int) -> NDArray[Any]:
    """Tables that end in (items, options), as one with all their items."""
    width = max(table.shape[-1] for table in tables)
    return np.concatenate(
        [
            np.pad(t, [(0, 0)] * (t.ndim - 1) + [(0, width - t.shape[-1])], constant_values=fill)
            for t in tables
        ],
        axis=-2,
    )
