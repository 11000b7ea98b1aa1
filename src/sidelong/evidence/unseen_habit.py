"""How far a habit would explain two sheets, where the file does not tell the options' order.

Two people who pick the first option whenever they are unsure share their wrong answers, but are
wrong on the same items no more than strangers are. So a pair's p-value has a floor: the share of
pairs with that habit, times the chance of being right and wrong together so often. The share is
learnt from the others who give the same wrong answers, and only where they are wrong anyway.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import bdtr, expit, logit, logsumexp, softmax

from sidelong.evidence.named_pair import log_tail_of_matches
from sidelong.models.honest.curves import batches
from sidelong.models.honest.sheets import Floats, Mask, Rows
from sidelong.readers.key_model import Answers, KeyModel, at_answers
from sidelong.tuning import UNDECLARED

_KIN_SAMPLE, _FEWEST_SHARED = 400, 3
_RINGS = (0.0, 0.05, 0.3)  # shares of the class who may have copied the two
_COPIED = 0.5  # the share of a sheet that a member of a ring is supposed to take
_OWN = 2.5
_USUAL = 0.05  # a habit's share of matches counts against it only beyond this tail


@dataclass(frozen=True, eq=False)
class UnseenHabit:
    """The first sheets must be a fair sample."""

    answers: Answers
    model: KeyModel

    def log_floor(self, a: Rows, b: Rows) -> Floats:
        floors = np.empty(len(a))
        for batch in batches(len(a), _KIN_SAMPLE):
            floors[batch] = self._log_floor(a[batch], b[batch])
        return floors

    def _log_floor(self, a: Rows, b: Rows) -> Floats:
        first, second = self.answers[a], self.answers[b]
        both, wrong = (first >= 0) & (second >= 0), (self._wrong(first), self._wrong(second))
        shared = (wrong[0] & (first == second)).sum(axis=1)
        follows = bdtr(shared, (wrong[0] & wrong[1]).sum(axis=1), UNDECLARED.habit**2)
        chance = self._chance_of_wrong(first)
        alike = np.where(wrong[1], chance, 1 - chance)
        floors = log_tail_of_matches(alike, both, both & (wrong[0] == wrong[1]), _COPIED)
        floors += np.log(np.clip(follows / _USUAL, 1e-300, 1))
        # Learning the share is slow, and only pairs that agree notably could be flagged.
        some, people = (shared >= _FEWEST_SHARED) & (follows > _USUAL**4), len(self.answers)
        picks = np.where(wrong[0], first, np.where(wrong[1], second, -1))[some]
        share = np.full(len(a), 2 / (people * (people - 1)))
        share[some] += self._share_of_pairs(picks, a[some], b[some])
        return np.minimum(floors + np.log(share * UNDECLARED.margin), 0)

    def _share_of_pairs(self, picks: Answers, a: Rows, b: Rows) -> Floats:
        """Who both have the habit that these wrong answers suggest, judging by the others."""
        others = np.arange(min(len(self.answers), _KIN_SAMPLE))
        logs = np.zeros((2, len(picks), len(others)), dtype=np.float32)
        for option, ratios in enumerate(self._log_ratios):
            logs += (picks == option).astype(np.float32) @ ratios
        habit, copy = np.expm1(
            logs.clip(max=30) * ((others != a[:, None]) & (others != b[:, None]))
        )
        shares, priors = np.array(UNDECLARED.habit_shares).T
        fits = [
            [np.log1p(h * habit + c * copy).sum(axis=1) for c in _RINGS] for h in shares.tolist()
        ]
        return shares**2 @ softmax(logsumexp(fits, axis=1) + np.log(priors)[:, None], axis=0)

    @cached_property
    def _log_ratios(self) -> Floats:
        """(options, habit or copying, items, others): against an ordinary answer."""
        others = self.answers[:_KIN_SAMPLE]
        wrong, chance, found = self._wrong(others), self._chance_of_wrong(others), []
        lures = self.model.counts * ~self.model.key
        # Without the person who is judged, and one or both of the pair.
        lures = (lures - _OWN).clip(0.5) / (lures.sum(axis=1, keepdims=True) - _OWN).clip(1)
        for option, lure in enumerate(lures.T):
            chosen = others == option
            follows = UNDECLARED.habit**2
            habit = 1 - follows * wrong + follows * chosen / lure.clip(0.01)
            copy = 1 - _COPIED * (others >= 0) + _COPIED * chosen / (chance * lure).clip(0.01)
            found.append(np.log([habit.T, copy.T]))
        return np.array(found, dtype=np.float32)

    def _wrong(self, answers: Answers) -> Mask:
        return at_answers(~self.model.key, answers)

    def _chance_of_wrong(self, answers: Answers) -> Floats:
        """Each item's in the class, shifted to give the sheet's own number of wrong answers."""
        counts, given = self.model.counts, answers >= 0
        odds = logit(((counts * ~self.model.key).sum(1) / counts.sum(1)).clip(0.01, 0.99))
        wrong, shift = self._wrong(answers).sum(axis=1), np.zeros(len(answers))
        for _ in range(4):
            chance = expit(odds + shift[:, None]) * given
            step = (wrong - chance.sum(axis=1)) / ((chance * (1 - chance)).sum(axis=1) + 0.5)
            shift += step.clip(-1.5, 1.5)
        return expit(odds + shift[:, None])
