"""Innocent reasons why sheets that are no better than guessing can agree.

Where the options' order is unknown, two people who always pick the first look like copies. And
two people who are scored on another version's key share many "wrong" answers. Either way, what
they share is right only as often as a guess, so the pair's p-value gets a floor: the chance of
such a pair, times the chance that guessing does this well.
"""

from __future__ import annotations

from math import log

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from sidelong.engine.ratio import PairRatio
from sidelong.evidence.calibration import Tail
from sidelong.models.honest.curves import batches
from sidelong.models.honest.sheets import NO_MARK, Floats, Mask, Options, Rows, Sheets

# The chance that both people of a pair did so.
_LOG_SAME_HABIT, _LOG_SAME_WRONG_VERSION = log(3e-4), log(1e-4)
NEARLY_IDENTICAL = 0.85  # people on one wrong version still differ as much as strangers do
BETTER_THAN_GUESSING = log(0.001)
_WELL_ABOVE_GUESSING = 0.2
_UNSEEN_PAIRS = 30


class ChanceLevel:
    """How well guessing does on an exam."""

    def __init__(self, sheets: Sheets, options: Options, usual: Mask) -> None:
        offered, self._usual = options.offered, usual
        self.keyed = bool(options.key.any())
        self._guess = usual.sum(axis=1) / offered.sum(axis=1)
        sample = sheets.answers[:1_000]
        share_right = self.right(sample).sum() / max((sample >= 0).sum(), 1)
        self.able_class = bool(share_right > self._guess.mean() + _WELL_ABOVE_GUESSING)
        unmarked = (sheets.marks[0] == NO_MARK)[offered].mean()
        self.order_unknown = bool(unmarked > 0.5 and offered.sum(axis=1).max() > 2)

    def right(self, answers: NDArray[np.int8]) -> Mask:
        return self._usual[np.arange(answers.shape[-1]), np.maximum(answers, 0)] & (answers >= 0)

    def log_p(self, answers: NDArray[np.int8], counted: Mask | bool = True) -> Floats:
        """For each sheet, the log chance that guessing gets as many counted answers right."""
        counted = (answers >= 0) & counted
        total, right = counted.sum(axis=-1), (self.right(answers) & counted).sum(axis=-1)
        chance = (counted * self._guess).sum(axis=-1) / np.maximum(total, 1)
        return np.log(np.maximum(bdtrc(right - 1, total, chance), 1e-300))

    def explains(self, sheet: NDArray[np.int8], members: NDArray[np.int8]) -> bool:
        """Whether a habit or another version would give these members this shared sheet."""
        if self.log_p(sheet) < BETTER_THAN_GUESSING:
            return False
        guessers = np.median(self.log_p(members)) >= BETTER_THAN_GUESSING
        unlike = (members == sheet)[(members >= 0) & (sheet >= 0)].mean() < NEARLY_IDENTICAL
        return bool(self.order_unknown or (self.able_class and guessers and unlike))

    def floor(self, ratio: PairRatio, tail: Tail, a: Rows, b: Rows, *, seen: bool) -> Floats:
        """The least log p-value that each pair may have.

        Many people on a wrong version would be `seen` as a circle. If none was, even a large exam
        can hold only so many such pairs, and hardly any that are nearly identical.
        """
        people = len(ratio.rarity)
        most = 0 if seen else log(_UNSEEN_PAIRS / (people * (people - 1) / 2))
        wrong_version = min(_LOG_SAME_WRONG_VERSION, most)
        floors = np.full(len(a), -np.inf)
        for batch in batches(len(a), len(self._guess)):
            first, second = ratio.sheets.answers[a[batch]], ratio.sheets.answers[b[batch]]
            both = (first >= 0) & (second >= 0)
            same = both & (first == second)
            if self.able_class:
                unlike = same.sum(axis=1) < NEARLY_IDENTICAL * both.sum(axis=1)
                better = np.minimum(self.log_p(first), self.log_p(second))
                floors[batch] = np.where(unlike | seen, better + wrong_version, -np.inf)
            if self.order_unknown:
                run = _rarest_run(ratio, a[batch], same, both)
                rest = tail.log_p(_without(ratio, a[batch], b[batch], run))
                mechanical = np.maximum(self.log_p(first, same), self.log_p(first, run) + rest)
                floors[batch] = np.maximum(floors[batch], mechanical + _LOG_SAME_HABIT)
        return floors


def _rarest_run(ratio: PairRatio, a: Rows, same: Mask, both: Mask) -> Mask:
    """Each pair's most telling run, from its first to its last rare answer."""
    pairs, items = same.shape
    seen_at = np.argsort(ratio.sheets.order, axis=1)[ratio.sheets.booklet[a]]
    order = ratio.sheets.order[ratio.sheets.booklet[a]]
    # An easy match at either end is as likely to have been earnest, so it counts against.
    worth = np.where(same, np.log(ratio.rarity[a] / 2), np.where(both, -1e4, 0.0))
    totals = np.zeros((pairs, items + 1))
    np.cumsum(np.take_along_axis(worth, order, axis=1), axis=1, out=totals[:, 1:])
    end = (totals - np.minimum.accumulate(totals, axis=1)).argmax(axis=1)[:, None]
    start = np.where(np.arange(items + 1) <= end, totals, np.inf).argmin(axis=1)[:, None]
    return same & (seen_at >= start) & (seen_at < end)


def _without(ratio: PairRatio, a: Rows, b: Rows, left_out: Mask) -> Floats:
    rows = np.concatenate([a, b])
    sheets = ratio.sheets.take(rows)
    sheets.answers[: len(a)][left_out] = -1
    return PairRatio(sheets, ratio.rarity[rows], ratio.rate).weigh(
        *np.arange(len(rows)).reshape(2, -1)
    )
