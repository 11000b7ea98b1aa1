"""What guessing would give, and the innocent agreement of sheets that are no better.

Such sheets agree if both answer an unknown version, or if both always pick the first option where
the options' order is unknown. Either puts a floor under the pair's p-value.
"""

from functools import cached_property
from math import log

import numpy as np
from scipy.special import bdtrc, log_ndtr

from sidelong.engine.ratio import PairRatio
from sidelong.evidence.calibration import Tail
from sidelong.evidence.unknown_version import KindsOfPair, MatchRates, UnknownVersion
from sidelong.evidence.unseen_habit import UnseenHabit
from sidelong.models.honest.curves import batches
from sidelong.models.honest.sheets import NO_MARK, Floats, Mask, Options, Rows, Sheets
from sidelong.readers.key_model import Answers, KeyModel, at_answers
from sidelong.tuning import UNDECLARED

_BETTER_THAN_GUESSING = log(0.001)
_EXPLAINED = log(0.01)
_SAMPLE = 2_000


class ChanceLevel:
    """The first sheets must be a fair sample."""

    def __init__(self, sheets: Sheets, options: Options, usual: Mask) -> None:
        offered, self._usual, self._answers = options.offered, usual, sheets.answers
        self.keyed = bool(options.key.any())
        self._offered, self._guess = offered, usual.sum(axis=1) / offered.sum(axis=1)
        unmarked = (sheets.marks[0] == NO_MARK)[offered].mean()
        self.order_unknown = bool(unmarked > 0.5 and offered.sum(axis=1).max() > 2)

    def right(self, answers: Answers) -> Mask:
        return at_answers(self._usual, answers)

    def explains(self, sheet: Answers, members: Answers) -> bool:
        """Whether a habit or an unknown version would give these members this shared sheet."""
        if self._log_p(sheet) < _BETTER_THAN_GUESSING:
            return False
        expected = self.unknown_version.log_expected_among(members, self._log_guessed(members))
        return self.order_unknown or expected > _EXPLAINED

    def floor(self, ratio: PairRatio, tail: Tail, a: Rows, b: Rows) -> Floats:
        """The least log p-value that each pair may have."""
        people = len(self._answers)
        floors = self.unknown_version.log_floor(a, b, people * (people - 1) // 2)
        if self.order_unknown:
            floors = np.maximum(floors, self._unseen_habit.log_floor(a, b))
            for batch in batches(len(a), len(self._guess)):
                habit = self._log_same_habit(ratio, tail, a[batch], b[batch])
                floors[batch] = np.maximum(floors[batch], habit)
        return floors

    @cached_property
    def unknown_version(self) -> UnknownVersion:
        everybody = self._model_of(self._answers[:_SAMPLE])
        # Guessers share popular wrong answers, and some do so more than others.
        scores = (self._knowing.chances * self._usual).sum(axis=(1, 2))
        weak = self._knowing.chances[np.abs(scores - self._guess.sum()).argmin()]
        rates = np.array([(1 / self._offered.sum(axis=1)).mean(), (weak**2).sum(axis=1).mean()])
        # Unless somebody surely beats guessing, the key itself may be that of another version.
        sample = self._answers[:_SAMPLE]
        doubt = min(len(sample) * np.exp(self._log_p(sample).min()), 1)
        likeness = KindsOfPair(
            MatchRates.under(everybody).doubted(doubt),
            MatchRates.under(self._knowing).doubted(doubt),
            MatchRates.at(rates, np.ones(2)),
        )
        parts = batches(*self._answers.shape)
        guessed = np.concatenate([self._log_guessed(self._answers[part]) for part in parts])
        return UnknownVersion(self._answers, guessed, likeness)

    @cached_property
    def _unseen_habit(self) -> UnseenHabit:
        sample = self._answers[:_SAMPLE]
        return UnseenHabit(self._answers, KeyModel.of(sample, self._usual, self._offered))

    @cached_property
    def _knowing(self) -> KeyModel:
        sample = self._answers[:_SAMPLE]
        return self._model_of(sample[self._log_p(sample) < _BETTER_THAN_GUESSING])

    def _model_of(self, answers: Answers) -> KeyModel:
        return KeyModel.of(answers, self._usual, self._offered).with_abilities_of(answers)

    def _log_guessed(self, answers: Answers) -> Floats:
        """Even a weak sheet shows which paper it answers, by choosing that paper's lures."""
        offered = self._offered / self._offered.sum(axis=1, keepdims=True)
        appeal = np.log(np.where(self._offered, self._knowing.counts, 1))
        appeal -= (appeal * offered).sum(axis=1, keepdims=True)
        variance = (answers >= 0) @ (appeal**2 * offered).sum(axis=1)
        z = at_answers(appeal, answers).sum(axis=1) / np.sqrt(np.maximum(variance, 1e-9))
        return np.minimum(log_ndtr(-z) - log(UNDECLARED.lucky_overlap), 0)

    def _log_p(self, answers: Answers, counted: Mask | bool = True) -> Floats:
        """For each sheet, the log chance that guessing gets as many counted answers right."""
        counted = (answers >= 0) & counted
        total, right = counted.sum(axis=-1), (self.right(answers) & counted).sum(axis=-1)
        chance = (counted * self._guess).sum(axis=-1) / np.maximum(total, 1)
        return np.log(np.maximum(bdtrc(right - 1, total, chance), 1e-300))

    def _log_same_habit(self, ratio: PairRatio, tail: Tail, a: Rows, b: Rows) -> Floats:
        """Both picked the first option throughout, or for one run."""
        first, second = ratio.sheets.answers[a], ratio.sheets.answers[b]
        both = (first >= 0) & (second >= 0)
        same = both & (first == second)
        run = _rarest_run(ratio, a, same, both)
        rest = tail.log_p(_without(ratio, a, b, run))
        return np.maximum(self._log_p(first, same), self._log_p(first, run) + rest) + log(
            UNDECLARED.same_habit
        )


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
