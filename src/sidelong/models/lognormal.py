"""The lognormal model of times (van der Linden 2006), on which the published statistics rest.

A person's log time on an item is normal around the item's intensity less the person's speed.
An unknown time is NaN, and is skipped.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sidelong.data.exam import Exam
from sidelong.models.model import Floats

_PRIOR_PEOPLE = 2  # of the usual variance, so that an item with one or two times stays finite
_LEAST_VARIANCE = 1e-6
_TOLERANCE, _MOST_STEPS = 1e-6, 200


def log_times(exam: Exam) -> Floats:
    """(people, items). A time of 0, or one spent without answering, is unknown."""
    logs = np.full(exam.answers.shape, np.nan)
    if exam.times is not None:
        np.log(exam.times, out=logs, where=(exam.times > 0) & (exam.answers >= 0), dtype=float)
    return logs


@dataclass(frozen=True, eq=False)
class Lognormal:
    """Each item's mean log time at speed 0 (beta), and one over its variance (alpha squared)."""

    intensities: Floats
    precisions: Floats

    @classmethod
    def fit(cls, logs: Floats) -> Lognormal:
        """Marginal maximum likelihood by EM, speeds being normal around 0."""
        known = ~np.isnan(logs)
        logs, present = np.where(known, logs, 0.0), known.astype(float)
        counts, timed = present.sum(axis=0), known.any(axis=1)
        totals, squares = logs.sum(axis=0), np.einsum("pi,pi->i", logs, logs)
        model = cls(totals / counts.clip(1), np.ones(len(counts)))
        if not timed.any():
            return model
        spread = 1.0
        for _ in range(_MOST_STEPS):
            doubts = 1 / (present @ model.precisions + 1 / spread)
            excess = present @ (model.precisions * model.intensities) - logs @ model.precisions
            speeds = doubts * excess
            speeds -= speeds.mean(where=timed)  # plain EM would take hundreds of steps to do so
            first, second = np.array([speeds, speeds**2 + doubts]) @ present
            intensities = (totals + first) / counts.clip(1)
            scatter = squares + 2 * speeds @ logs + second - counts * intensities**2
            usual = max(scatter.sum() / counts.sum(), _LEAST_VARIANCE)
            precisions = (counts + _PRIOR_PEOPLE) / (scatter + _PRIOR_PEOPLE * usual)
            spread = float((speeds**2 + doubts).mean(where=timed))
            moved = np.abs([intensities - model.intensities, precisions / model.precisions - 1])
            model = cls(intensities, precisions)
            if moved.max() < _TOLERANCE:
                break
        return model

    def take_items(self, columns: NDArray[np.integer] | NDArray[np.bool_]) -> Lognormal:
        return Lognormal(self.intensities[columns], self.precisions[columns])

    def evidence(self, logs: Floats) -> tuple[Floats, Floats]:
        """(people, items): the speed that each time alone implies, and its precision."""
        implied, unknown = self.intensities - logs, np.isnan(logs)
        implied[unknown] = 0.0
        return implied, self.precisions * ~unknown

    def speeds(self, logs: Floats) -> Floats:
        """Maximum likelihood; NaN for somebody without a time."""
        return weighted_speeds(*self.evidence(logs))[0]


def weighted_speeds(implied: Floats, precisions: Floats) -> tuple[Floats, Floats]:
    """Each person's speed from `Lognormal.evidence`, and its precision."""
    total = precisions.sum(axis=1)
    with np.errstate(invalid="ignore"):
        return np.einsum("pi,pi->p", implied, precisions) / total, total
