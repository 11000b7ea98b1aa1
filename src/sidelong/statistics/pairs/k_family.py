"""K, K1, K2, S1 and S2, as CopyDetect 1.3 defines them.

Each holds the wrong answers that a copier shares with a source against those that the source
shares with everybody who made as many errors as the copier. The copier is counted in that
group; the source is counted in theirs for K alone. A blank is neither wrong nor a match.
"""

from dataclasses import dataclass

import numpy as np

from sidelong.statistics.pairs.count_kernels import (
    log_binomial_tail,
    log_poisson_between,
    row_products,
)
from sidelong.statistics.pairs.counting import count_matches
from sidelong.statistics.pairs.inputs import Flags, Floats, Inputs, Pairs, Rows, Scorer, Values

_RATE_BOUNDS = 0.001, 0.999  # stand in for a fitted rate outside (0, 1)
_GUESS_WITHOUT_OPTIONS = 0.2
_NEWTON_STEPS = 25


def k(inputs: Inputs) -> Scorer:
    return _Binomial(_Groups.of(inputs), degree=None)


def k1(inputs: Inputs) -> Scorer:
    return _Binomial(_Groups.of(inputs), degree=1)


def k2(inputs: Inputs) -> Scorer:
    return _Binomial(_Groups.of(inputs), degree=2)


def s1(inputs: Inputs) -> Scorer:
    return _Groups.of(inputs).s1


def s2(inputs: Inputs) -> Scorer:
    return _Groups.of(inputs).s2


@dataclass(frozen=True, eq=False)
class _Groups:
    """The people of an exam, grouped by their number of errors."""

    inputs: Inputs
    errors: Floats  # (groups,)
    sizes: Rows  # (groups,)
    group: Rows  # (people,)
    choices: Rows  # (items, options + 1, groups); the last option, no answer, holds zeros
    rights: Rows  # (groups, items)

    @classmethod
    def of(cls, inputs: Inputs) -> _Groups:
        sizes = np.bincount(inputs.errors)
        errors = np.flatnonzero(sizes)
        counts = inputs.choices_by_errors[errors]
        choices = np.pad(counts.transpose(1, 2, 0), ((0, 0), (0, 1), (0, 0)))
        group = (np.cumsum(sizes > 0) - 1)[inputs.errors]
        rights = (counts * inputs.key).sum(axis=2)
        return cls(inputs, errors.astype(np.float64), sizes[errors], group, choices, rights)

    def s1(self, pairs: Pairs) -> Values:
        means = _log_linear_fit(self.errors, *self.means_without_source(pairs.people))
        shared, most = self.shared_wrong(pairs), self.source_errors(pairs)
        expected = np.minimum(self.at_copier(means, pairs), most)
        return self.values(pairs, shared, log_poisson_between(shared, most, expected))

    def s2(self, pairs: Pairs) -> Values:
        right = self.inputs.exam.right[pairs.people].astype(np.float64)
        people, groups, own = len(right), len(self.sizes), self.group[pairs.people]
        # The groups in full, then each less a source who got the item right.
        others = np.maximum(self.sizes - 1, 1)[:, None]
        shares = np.vstack([self.rights / self.sizes[:, None], (self.rights - 1).clip(0) / others])
        weights = self._weights(shares)

        person, group = np.indices((people, groups)).reshape(2, -1)
        credit = row_products(
            weights * shares, right, group + groups * (group == own[person]), person
        )
        means, present = self.means_without_source(pairs.people)
        means = _log_linear_fit(self.errors, means + np.ceil(credit.reshape(people, -1)), present)

        earned = np.vstack([weights[own] * right, weights[own + groups] * right])
        copiers = pairs.copiers + people * (own[pairs.copiers] == own[pairs.sources])
        items = np.full(len(copiers), float(self.inputs.key.any(axis=1).sum()))
        observed = np.ceil(row_products(earned, right, copiers, pairs.sources))
        observed += self.shared_wrong(pairs)
        expected = np.minimum(self.at_copier(means, pairs), items)
        return self.values(pairs, observed, log_poisson_between(observed, items, expected))

    def shared_with_groups(self, sources: Rows) -> Floats:
        """(sources, groups): the wrong answers that a source shares with a group's members."""
        totals = np.zeros((len(sources), len(self.sizes)))
        for choices, answers in zip(
            self.choices, self.inputs.wrong_answers(sources).T, strict=True
        ):
            totals += choices[answers]
        return totals

    def means_without_source(self, sources: Rows) -> tuple[Floats, Flags]:
        """(sources, groups): the mean shared with the others, and whether there are any."""
        own = self.group[sources, None] == np.arange(len(self.sizes))
        others = self.sizes - own
        totals = self.shared_with_groups(sources) - own * self.errors
        return totals / np.maximum(others, 1), others > 0

    def at_copier(self, table: Floats, pairs: Pairs) -> Floats:
        """Each pair's cell of a (sources, groups) table."""
        return table.take(pairs.sources * table.shape[1] + self.group[pairs.people][pairs.copiers])

    def shared_wrong(self, pairs: Pairs) -> Floats:
        return count_matches(self.inputs.wrong_answers(pairs.people), pairs)

    def source_errors(self, pairs: Pairs) -> Floats:
        return self.errors[self.group[pairs.people]][pairs.sources]

    def values(self, pairs: Pairs, statistic: Floats, log_p: Floats) -> Values:
        flawless = self.source_errors(pairs) == 0
        statistic[flawless] = log_p[flawless] = np.nan
        return Values(statistic, log_p)

    def _weights(self, shares: Floats) -> Floats:
        """What a shared right answer counts for, given the share of the group who gave it."""
        exam = self.inputs.exam
        guess = _GUESS_WITHOUT_OPTIONS if exam.right_wrong else 1 / exam.option_counts.clip(2)
        return np.exp(-shares * (1 + guess) / guess * (1 + np.log((1 + guess) / (1 - guess))))


@dataclass(frozen=True, eq=False)
class _Binomial:
    """K with the copier's group's own rate, or with that of a polynomial through all groups."""

    groups: _Groups
    degree: int | None

    def __call__(self, pairs: Pairs) -> Values:
        groups = self.groups
        errors = np.maximum(groups.inputs.errors[pairs.people, None], 1)
        if self.degree is None:
            rates = groups.shared_with_groups(pairs.people) / groups.sizes / errors
        else:
            means, present = groups.means_without_source(pairs.people)
            rates = _polynomial_fit(groups.errors, means / errors, present, self.degree)
            rates[rates <= 1e-14], rates[rates >= 1 - 1e-14] = _RATE_BOUNDS
        shared, rate = groups.shared_wrong(pairs), groups.at_copier(rates, pairs)
        log_p = log_binomial_tail(shared, groups.source_errors(pairs), rate)
        return groups.values(pairs, shared, log_p)


def _polynomial_fit(x: Floats, y: Floats, present: Flags, degree: int) -> Floats:
    """For each row of y, the least-squares polynomial in x through the points present."""
    fitted = np.zeros(y.shape)
    basis: list[Floats] = []
    for power in range(degree + 1):
        term = present * (x - x.mean()) ** power
        for earlier in basis:
            term = term - earlier * (earlier * term).sum(axis=1, keepdims=True)
        length = np.linalg.norm(term, axis=1, keepdims=True)
        enough = present.sum(axis=1, keepdims=True) > power
        basis.append(np.divide(term, length, out=np.zeros(y.shape), where=enough))
        fitted += basis[-1] * (basis[-1] * y).sum(axis=1, keepdims=True)
    return fitted


def _log_linear_fit(x: Floats, y: Floats, present: Flags) -> Floats:
    """For each row of y, the Poisson regression's means on x through the points present."""
    x = (x - x.mean()) / max(np.ptp(x), 1)
    y = y * present
    total = y.sum(axis=1)
    centre = (y * x).sum(axis=1) / np.maximum(total, 1e-300)
    slope, shape = np.zeros(len(y)), np.zeros(y.shape)
    moving = np.arange(len(y))
    for _ in range(_NEWTON_STEPS):
        weights = np.exp(slope[moving, None] * x) * present[moving]
        shape[moving] = weights = weights / weights.sum(axis=1, keepdims=True).clip(1e-300)
        mean = (weights * x).sum(axis=1)
        variance = (weights * (x - mean[:, None]) ** 2).sum(axis=1)
        step = np.clip((centre[moving] - mean) / np.maximum(variance, 1e-9), -4, 4)
        slope[moving] += step
        moving = moving[np.abs(step) > 1e-11]
        if not len(moving):
            break
    return total[:, None] * shape
