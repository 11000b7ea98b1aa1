"""The exams of a course laid side by side as one long sheet, which is quick to search."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import log
from typing import cast

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.pairs import Links, Rows, Sets
from sidelong.data.exam import NOT_SHOWN
from sidelong.engine.comparisons import Comparisons
from sidelong.engine.ratio import PairRatio
from sidelong.engine.search import Engine
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.calibration import Tail
from sidelong.evidence.chance_level import ChanceLevel
from sidelong.evidence.course.strands import Strand
from sidelong.models.honest.sheets import NO_MARK, Floats, Options, Sheets

# Low, so that the exams that a pair did not copy take little away from those that it did.
_RATE = 0.2
_SAMPLE, _FEWEST_BEYOND = 5_000, 20


class SideBySide:
    def __init__(self, strands: Sequence[Strand], sample: tuple[Rows, Rows]) -> None:
        self._ratio, self._strands = _joined(strands), strands
        levels = np.sort(self._ratio.weigh(*(ends[:_SAMPLE] for ends in sample)))
        beyond = np.arange(len(levels), 0, -1)
        kept = (beyond >= _FEWEST_BEYOND) | (beyond == len(levels))
        self._tail = Tail(levels[kept], np.log(beyond[kept] / len(levels)))

    def search(self, engine: Engine, sets: Sets, wanted: float, comparisons: Comparisons) -> Links:
        """About so many of the most alike pairs."""
        level = self._tail.level(log(wanted / max(sets.pairs, 1)))
        return engine.search(self._ratio, sets, level, comparisons)

    def least_log_p(self, a: Rows, b: Rows) -> Floats:
        """Of papers. A habit is one coincidence, and not a new one in each exam."""
        return self._chance_level.floor(self._ratio, self._tail, a, b)

    @cached_property
    def _chance_level(self) -> ChanceLevel:
        fits = [cast(Agreement, strand.evidence).baseline.fit for strand in self._strands]
        width = self._ratio.sheets.marks.shape[2]
        offered, key, usual = (
            _below([mask(fit) for fit in fits], width, False)
            for mask in (lambda f: f.options.offered, lambda f: f.options.key, lambda f: f.usual)
        )
        numbers = np.broadcast_to(np.arange(width), offered.shape)
        return ChanceLevel(self._ratio.sheets, Options(offered, key, numbers), usual)


def _joined(strands: Sequence[Strand]) -> PairRatio:
    people, ends = len(strands[0].row_of), np.cumsum([s.sheets.answers.shape[1] for s in strands])
    answers = np.full((people, ends[-1]), NOT_SHOWN, dtype=np.int8)
    rarity = np.ones(answers.shape, dtype=np.float32)
    for strand, end in zip(strands, ends, strict=True):
        sat, columns = strand.row_of >= 0, slice(end - strand.sheets.answers.shape[1], end)
        answers[sat, columns] = strand.sheets.answers[strand.row_of[sat]]
        rarity[sat, columns] = strand.rarity[strand.row_of[sat]]
    marks = [strand.sheets.marks[0] for strand in strands]
    marks = _below(marks, max(each.shape[1] for each in marks), NO_MARK)[None]
    order = np.arange(ends[-1], dtype=np.int16)[None]
    return PairRatio(Sheets(answers, np.zeros(people, np.int32), order, marks), rarity, _RATE)


def _below(tables: Sequence[NDArray], width: int, fill: int) -> NDArray:
    widths = (((0, 0), (0, width - table.shape[1])) for table in tables)
    return np.vstack(
        [np.pad(t, w, constant_values=fill) for t, w in zip(tables, widths, strict=True)]
    )
