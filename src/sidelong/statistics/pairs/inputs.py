"""What the indices of one exam share, each part worked out when it is first needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.special import log_ndtr

from sidelong.data.arguments import as_abilities
from sidelong.data.exam import Exam
lazy from sidelong.models import Model, ml_abilities
lazy from sidelong.models.choosing import model_for
lazy from sidelong.models.lognormal import Lognormal, log_times
lazy from sidelong.statistics.kappa import Recoding
lazy from sidelong.statistics.kappa.recoding import count_options

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]
Flags = NDArray[np.bool_]


class Pairs(NamedTuple):
    """Ordered pairs among a few people. `copiers` and `sources` are places in `people`.

    Scoring is fastest where pairs in a row share a source and have copiers in a row.
    """

    people: Rows
    copiers: Rows
    sources: Rows


class Values(NamedTuple):
    """One entry a pair: the statistic and the natural log of its p-value. NaN where undefined."""

    statistic: Floats
    log_p: Floats


Scorer = Callable[[Pairs], Values]


def normal_values(z: Floats) -> Values:
    """Standard scores with their upper normal tails."""
    return Values(z, log_ndtr(-z))


@dataclass(frozen=True, eq=False)
class Inputs:
    """An exam with one version. If `rows` is given, only those people will be scored."""

    exam: Exam
    given_model: Model | str | None = None  # or the kind to fit
    given_abilities: ArrayLike | None = None
    rows: Rows | None = None
    threads: int | None = None
    kappa: tuple[Recoding, str] | None = None  # a recoding and a variance other than the default
    given_timing: Lognormal | None = None

    @cached_property
    def model(self) -> Model:
        return model_for(self.exam, self.given_model or "nominal", self.threads)

    @cached_property
    def log_times(self) -> Floats:
        return log_times(self.exam)

    @cached_property
    def timing(self) -> Lognormal:
        return self.given_timing or Lognormal.fit(self.log_times)

    @cached_property
    def model_answers(self) -> NDArray[np.int8]:
        return self.model.answers_of(self.exam)

    @cached_property
    def abilities(self) -> Floats:
        if self.given_abilities is None:
            return self.per_person(lambda rows: ml_abilities(self.model, self.model_answers[rows]))
        return as_abilities(self.given_abilities, self.exam.n_people)

    def per_person(self, estimate: Callable[[Rows], Floats]) -> Floats:
        """(people,): the estimate for those who will be scored, NaN for the others."""
        rows = np.arange(self.exam.n_people) if self.rows is None else self.rows
        estimates = np.full(self.exam.n_people, np.nan)
        estimates[rows] = estimate(rows)
        return estimates

    @cached_property
    def key(self) -> Flags:
        """(items, options), all false without a key."""
        key = self.exam.key
        return np.zeros((self.exam.n_items, self.width), dtype=np.bool_) if key is None else key

    @property
    def width(self) -> int:
        return int(self.exam.option_counts.max())

    @cached_property
    def distractors(self) -> Flags:
        """(items, options): the wrong options of the scored items."""
        offered = np.arange(self.width) < self.exam.option_counts[:, None]
        return offered & ~self.key & self.key.any(axis=1, keepdims=True)

    @cached_property
    def wrong(self) -> Flags:
        """(people, items). A blank is not a wrong answer, nor is one to an unscored item."""
        return (self.exam.answers >= 0) & ~self.exam.right & self.key.any(axis=1)

    @cached_property
    def errors(self) -> Rows:
        return self.wrong.sum(axis=1)

    @cached_property
    def choices_by_errors(self) -> Rows:
        """(errors, items, options): how many people with so many errors chose each option."""
        return count_options(self.exam.answers, self.errors, self.width)

    @cached_property
    def choices(self) -> Rows:
        """(items, options): how many people chose each option."""
        return self.choices_by_errors.sum(axis=0)

    def wrong_answers(self, rows: Rows) -> NDArray[np.int8]:
        """These people's sheets with all but the wrong answers rubbed out."""
        return np.where(self.wrong[rows], self.exam.answers[rows], np.int8(-1))
