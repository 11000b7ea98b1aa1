"""The erasure detection index (Wollack, Cohen & Eckerly 2015), for a person or a group.

Under the null hypothesis a changed answer is right as often as the person's other answers predict.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sidelong.data.exam import BLANK, Exam
from sidelong.models import Model, ml_abilities
from sidelong.models.model import Floats, scored_items

_CONTINUITY = 0.5


@dataclass(frozen=True, eq=False)
class Erasures:
    """One entry a person.

    Attributes
    ----------
    changed : the scored items on which one option gave way to another, not both being right.
    wrong_to_right : how many of those ended right.
    expected, variance : of that count, at the ability that the unchanged answers show.
    """

    changed: NDArray[np.int64]
    wrong_to_right: NDArray[np.int64]
    expected: Floats
    variance: Floats

    @classmethod
    def of(cls, exam: Exam, model: Model) -> Erasures:
        """For an exam with one version, a key and first answers, and a model aligned to it."""
        first, final, scored = exam.first_answers, exam.answers, scored_items(exam)
        assert first is not None and exam.key is not None
        people, items = np.nonzero((first != final) & (first >= 0) & (final >= 0) & scored)
        right = exam.key[items, final[people, items]]
        counted = ~(right & exam.key[items, first[people, items]])
        people, items, right = people[counted], items[counted], right[counted]

        unchanged = model.answers_of(exam).copy()
        unchanged[people, items] = BLANK
        erasers, place = np.unique(people, return_inverse=True)
        abilities = ml_abilities(model, unchanged[erasers])[place]
        accepted, chances = model.accepted(exam), np.empty(len(items))
        by_item = np.argsort(items, kind="stable")
        for item, some in enumerate(np.split(by_item, np.cumsum(np.bincount(items))[:-1])):
            options = model.take_items([item]).probabilities(abilities[some])[:, 0]
            chances[some] = options @ accepted[item]

        def summed(values: np.ndarray) -> Floats:
            return np.bincount(people, values, exam.n_people).astype(np.float64)

        changed = np.bincount(people, minlength=exam.n_people)
        variance = summed(chances * (1 - chances))
        return cls(changed, summed(right).astype(np.int64), summed(chances), variance)

    def index(self) -> Floats:
        """Roughly standard normal, and high for too many changes to right. NaN without changes."""
        return erasure_index(self.wrong_to_right - self.expected, self.variance)

    def group_index(self, group: NDArray[np.integer]) -> Floats:
        """The same for each group, numbered from 0, over all of its members' changes."""
        excess = self.wrong_to_right - self.expected
        inside = group >= 0
        sums = [
            np.bincount(group[inside], x[inside]).astype(float) for x in (excess, self.variance)
        ]
        return erasure_index(*sums)


def erasure_index(excess: Floats, variance: Floats) -> Floats:
    """From the changes to right beyond those expected, and their variance."""
    return (excess - _CONTINUITY) / np.sqrt(np.where(variance > 0, variance, np.nan))
