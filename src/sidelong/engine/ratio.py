"""The evidence in a pair of sheets: a likelihood ratio for copying against honest work.

It averages over who copied from whom, and over two kinds of copying: each item with a fixed
chance, or every item of one run. Only items that both people answered count.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.jit import kernel
from sidelong.models.honest.sheets import Floats, Rows, Sheets
from sidelong.tuning import COPYING

RUN_WEIGHT = COPYING.run_weight
_LARGE, _STEP = 1e250, 1e30
_ONE_AT_ZERO = np.eye(256)[0].copy()  # a comparison would compile to an unpredictable branch


class PairRatio(NamedTuple):
    sheets: Sheets
    rarity: NDArray[np.float32]  # (people, items) one over the chance of the answer given
    rate: float  # the share of items that scattered copying is supposed to take

    def take(self, rows: Rows) -> PairRatio:
        return PairRatio(self.sheets.take(rows), self.rarity[rows], self.rate)

    def parts(self, a: Rows, b: Rows) -> tuple[Floats, Floats]:
        """Log likelihood ratios of these pairs of rows, for scattered copying and for a run."""
        ratios = np.empty((2, len(a)))
        _weigh_pairs(self, np.array(a, dtype=np.int64), np.array(b, dtype=np.int64), ratios)
        return ratios[0], ratios[1]

    def weigh(self, a: Rows, b: Rows) -> Floats:
        return combined(*self.parts(a, b))


def combined(scattered: Floats, run: Floats) -> Floats:
    return np.logaddexp(scattered + np.log1p(-RUN_WEIGHT), run + np.log(RUN_WEIGHT))


def match_gain(rarity: Floats, rate: float) -> Floats:
    """What a match adds to the log likelihood ratio; a mismatch adds log(1 - rate)."""
    return np.log(1 - rate + rate * rarity)


@kernel
def _weigh_pairs(ratio: PairRatio, a: Rows, b: Rows, ratios: Floats) -> None:
    sheets, rarity, rate = ratio
    items = sheets.answers.shape[1]
    for pair in range(len(a)):
        first, second = np.uintp(a[pair]), np.uintp(b[pair])
        booklet = np.uint32(sheets.booklet[first])
        one_way = other_way = 1.0
        one_run = other_run = one_runs = other_runs = 0.0
        # What might not fit a float is carried in logs.
        one_log = other_log = one_unit = other_unit = 0.0
        runs = -np.inf
        shared = 0
        for step in range(items):
            item = np.uint16(sheets.order[booklet, step])
            answer, other = sheets.answers[first, item], sheets.answers[second, item]
            if answer | other < 0:
                continue
            shared += 1
            match = _ONE_AT_ZERO[np.uint8(answer ^ other)]
            one, two = match * rarity[first, item], match * rarity[second, item]
            one_way *= 1 - rate + rate * one
            other_way *= 1 - rate + rate * two
            one_run, other_run = (one_run + 1) * one, (other_run + 1) * two
            one_runs, other_runs = one_runs + one_run, other_runs + other_run
            if one_run + other_run > _LARGE or one_unit + other_unit > 0:
                one_run, one_unit, runs = _carried(one_run, one_runs, one_unit, runs)
                other_run, other_unit, runs = _carried(other_run, other_runs, other_unit, runs)
                one_runs = other_runs = 0.0
            if shared % 64 == 0:
                one_log, other_log = one_log + np.log(one_way), other_log + np.log(other_way)
                one_way = other_way = 1.0
        if shared < 64:
            ratios[0, pair] = np.log((one_way + other_way) / 2)
        else:
            both = np.logaddexp(one_log + np.log(one_way), other_log + np.log(other_way))
            ratios[0, pair] = both - np.log(2)
        windows = max(shared * (shared + 1), 1)
        ratios[1, pair] = np.log((one_runs + other_runs) / windows)
        if runs > -np.inf:
            ratios[1, pair] = np.logaddexp(ratios[1, pair], runs - np.log(windows))
        if booklet != sheets.booklet[second]:
            ratios[1, pair] = -np.inf


@kernel
def _carried(run: float, latest: float, unit: float, runs: float) -> tuple[float, float, float]:
    """Add the `latest` runs, in units of exp(`unit`), to the log of all; keep `run` in range."""
    if latest > 0:
        runs = np.logaddexp(runs, unit + np.log(latest))
    if run > _LARGE:
        return run / _STEP, unit + np.log(_STEP), runs
    return run, unit * (run > 0), runs
