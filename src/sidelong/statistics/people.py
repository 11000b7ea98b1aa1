"""Person fit: how unlike everybody else's a person's own pattern of answers is.

Each index uses the items that the person answered, and is NaN where it is undefined.
"""

from dataclasses import dataclass

import numpy as np

from sidelong.models.likelihood import Likelihood
from sidelong.models.model import Answers, Floats, Model
from sidelong.models.nominal import option_counts

_ZERO = 1e-10


def lz_indices(model: Model, answers: Answers, abilities: Floats) -> dict[str, Floats]:
    """The standardised log-likelihood lz, and Snijders's lz*. Negative means misfit.

    lz* allows for the abilities being maximum-likelihood estimates. Both are undefined for a
    sheet with no finite estimate, such as a perfect one.
    """
    terms = Likelihood.at(model, answers, abilities)
    residual = terms.value - terms.expected(terms.logs)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = terms.expected(terms.derivatives * terms.logs) / terms.information
        variances = {
            "lz": terms.variance(terms.logs),
            "lz_star": terms.variance(terms.logs - share[:, None] * terms.derivatives),
        }
        extreme = _is_extreme(model, answers)
        return {
            name: np.where(extreme | (variance < _ZERO), np.nan, residual / np.sqrt(variance))
            for name, variance in variances.items()
        }


@dataclass(frozen=True)
class Norms:
    """The group that the model-free indices compare a person with. Answers are 1 or 0."""

    right: Floats  # (items,) how many got each right
    answered: Floats  # (items,) how many answered it
    shares: Floats  # each person's share right, ascending
    summed_shares: Floats  # the sums of the first 0, 1, 2, ... of those

    @classmethod
    def of(cls, answers: Answers) -> Norms:
        counts = option_counts(answers, 2)
        answered = (answers >= 0).sum(axis=1)
        shares = np.sort((answers == 1).sum(axis=1)[answered > 0] / answered[answered > 0])
        return cls(counts[:, 1], counts.sum(axis=1), shares, np.append(0.0, np.cumsum(shares)))

    def indices(self, answers: Answers) -> dict[str, Floats]:
        """Guttman errors and U3, which are high for misfit, and HT, which is low."""
        easiness = self.right / np.maximum(self.answered, 1)
        order = np.argsort(-easiness, kind="stable")
        ranked = answers[:, order]
        right, wrong = ranked == 1, ranked == 0
        with np.errstate(divide="ignore", invalid="ignore"):
            return {
                "u3": _u3(right, wrong, easiness[order]),
                "ht": self._ht(answers),
                "guttman_errors": (np.cumsum(wrong, axis=1) * right).sum(axis=1),
            }

    def _ht(self, answers: Answers) -> Floats:
        """Sums over all other people collapse to item totals and a sorted list of scores."""
        right, answered, others = answers == 1, answers >= 0, len(self.shares) - 1
        count = answered.sum(axis=1)
        share = right.sum(axis=1) / count
        among_others = (self.right - right) / np.maximum(self.answered - 1, 1)
        covariance = ((right - share[:, None]) * among_others * answered).sum(axis=1) / count
        below = np.searchsorted(self.shares, share)
        smaller = self.summed_shares[below] + share * (others - below)
        greatest = (smaller - share * (self.summed_shares[-1] - share)) / others
        return np.where(greatest > _ZERO, covariance / greatest, np.nan)


def _u3(right: np.ndarray, wrong: np.ndarray, easiness: Floats) -> Floats:
    """Items run from easiest to hardest. One that all or none got right has no weight."""
    weights = np.nan_to_num(np.log(easiness / (1 - easiness)), posinf=0.0, neginf=0.0)
    answered = right | wrong
    place = np.cumsum(answered, axis=1)
    best, worst, actual = (
        (weights * pattern).sum(axis=1)
        for pattern in (
            answered & (place <= right.sum(axis=1, keepdims=True)),
            answered & (place > wrong.sum(axis=1, keepdims=True)),
            right,
        )
    )
    return np.where(np.abs(best - worst) > _ZERO, (best - actual) / (best - worst), np.nan)


def _is_extreme(model: Model, answers: Answers) -> np.ndarray:
    """All right, all wrong, or under the nominal model always the steepest or flattest option."""
    if model.right_wrong:
        top, bottom = np.array([1]), np.array([0])
    else:
        slopes = np.where(np.isfinite(model.intercepts), model.slopes, np.nan)
        top, bottom = np.nanargmax(slopes, axis=1), np.nanargmin(slopes, axis=1)
    skipped = answers < 0
    return ((answers == top) | skipped).all(axis=1) | ((answers == bottom) | skipped).all(axis=1)
