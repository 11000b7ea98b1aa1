"""Whether two people took the same time on the very screens where their answers match.

The result is a likelihood ratio of the times, given the answers. Its mean over honest pairs is
at most 1 whatever their answers, so the answers' p-value divided by it is a p-value too.
"""

from collections.abc import Callable
from functools import cached_property
from math import log

import numpy as np

from sidelong.compute.pairs import Rows
from sidelong.evidence.baseline import Baseline
from sidelong.models.honest.curves import batches
from sidelong.models.honest.sheets import Floats, Mask
from sidelong.models.timing import Timed, Timing, student_density, timed_sample
from sidelong.tuning import TIMES

IN_STEP = log(1.3)  # what the report counts as the same time
_LAG_FREEDOM = 8.0
_SHARES = np.array([0, 0.04, 0.08, 0.14, 0.22, 0.32, 0.45, 0.65, 0.9], dtype=np.float32)
_GRID = np.linspace(-4, 4, 161)
_STRANGERS = 2_000


class KeepingTime:
    """Rows are those of the baseline's paper."""

    def __init__(self, baseline: Baseline, timing: Timing) -> None:
        assert timing.exam.times is not None
        self._baseline, self.timing = baseline, timing
        self._sample = timed_sample(timing.exam.times, baseline.ordinary)

    def log_ratio(self, a: Rows, b: Rows) -> Floats:
        found = np.empty(len(a))
        both_ways = self._screen_ratios(a, b)
        for batch in batches(len(a), self.timing.exam.n_items):
            ratios = both_ways(batch)
            copied, who = self._copied(a[batch], b[batch])
            copying = np.log1p(copied * (ratios - 1)).sum(axis=2)
            honest = np.logaddexp.reduce(_likenesses(ratios) + self._log_prior, axis=2)
            found[batch] = np.logaddexp(*(who + copying - honest))
        return found

    def counts(self, a: Rows, b: Rows) -> dict[str, Floats]:
        """The timed screens that each pair answered alike, and on how many they kept time.

        `expected_in_step` is how many would, if each took their time as the model predicts.
        """
        first, second = self.timing.timed(a), self.timing.timed(b)
        lags = first.logs - second.logs
        alike = (self._copied(a, b)[0][0] > 0) & ~np.isnan(lags)
        chances = first.chance_near(second.logs, IN_STEP) + second.chance_near(first.logs, IN_STEP)
        return {
            "matched_screens": alike.sum(axis=1),
            "in_step": (alike & (np.abs(lags) <= IN_STEP)).sum(axis=1),
            "expected_in_step": (chances / 2).sum(axis=1, where=alike, dtype=float).round(1),
        }

    def _copied(self, a: Rows, b: Rows) -> tuple[Floats, Floats]:
        """By the answers alone, the chance that each screen was copied, and log odds of by whom."""
        ratio, screens = self._baseline.ratio, self.timing.screens
        first, second = ratio.sheets.answers[a], ratio.sheets.answers[b]
        both = (first >= 0) & (second >= 0)
        same = both & (first == second)
        whole = (screens.total(both) > 0) & (screens.total(both & ~same) == 0)
        rarity = np.exp(np.minimum(screens.total(np.log(ratio.rarity[[a, b]]) * same), 10))
        taken = TIMES.rate * rarity * whole
        each = 1 - TIMES.rate + taken
        who = np.log(each).sum(axis=2)
        return taken / each, who - np.logaddexp(*who)

    def _screen_ratios(self, a: Rows, b: Rows) -> Callable[[slice | Mask], Floats]:
        """For some of these pairs, (who copied, pairs, screens): each time's likelihood ratio."""
        people, ends = np.unique([a, b], return_inverse=True)
        timed = self.timing.timed(people)
        rarity, crowding = _rarity(timed), self._crowding(timed)
        logs = np.where(timed.rushed, np.nan, timed.logs)

        def of(some: slice | Mask) -> Floats:
            copiers = ends.reshape(2, -1)[:, some]
            sources = copiers[::-1]
            ratios = _lag_density(timed.logs[copiers] - logs[sources]) * rarity[copiers]
            return np.nan_to_num(ratios / crowding[sources], nan=1.0)

        return of

    def _crowding(self, timed: Timed) -> Floats:
        """The mean ratio of the other people against each time, where it is clearly above 1.

        It is where times pile up, as at a limit for each question.
        """
        totals, squares, others = self._ratio_sums
        at = np.arange(len(totals)), _grid_places(timed.logs)
        own = _lag_density(np.zeros(1, np.float32)) * _rarity(timed)
        doubt = np.sqrt(np.maximum(squares[at] - own**2, 0))
        return np.maximum((totals[at] - own - doubt) / others, 1)

    @cached_property
    def _ratio_sums(self) -> tuple[Floats, ...]:
        """Of ratios and of their squares, (screens, times on a grid), and each screen's people."""
        timed = self.timing.timed(self._sample)
        screens, rarity = timed.logs.shape[1], np.nan_to_num(_rarity(timed)).ravel()
        cells = (_grid_places(timed.logs) + np.arange(screens) * len(_GRID)).ravel()
        sums = [
            np.bincount(cells, rarity**power, screens * len(_GRID)).reshape(screens, -1)
            @ _lag_density(_GRID[:, None] - _GRID) ** power
            for power in (1, 2)
        ]
        others = np.maximum((~np.isnan(timed.logs)).sum(axis=0) - 1, 1)
        return tuple(each.astype(np.float32) for each in (*sums, others))

    @cached_property
    def _log_prior(self) -> Floats:
        """Over the shares on which an honest pair keeps time, by the exam's unremarkable pairs."""
        people = len(self._sample)
        a = np.arange(min(_STRANGERS, people * (people - 1) // 2))
        a, b = self._sample[[a % people, (a + 1 + a // people) % people]]
        unremarkable = self._baseline.log_p(self._baseline.ratio.weigh(a, b)) > log(0.05)
        likelihoods = _likenesses(self._screen_ratios(a, b)(unremarkable))
        means = TIMES.least_likeness * 1.25 ** np.arange(20)[:, None]
        priors = np.log(np.gradient(_SHARES)) - _SHARES / means
        priors -= np.logaddexp.reduce(priors, axis=1, keepdims=True)
        priors[:, -1] = np.maximum(priors[:, -1], log(TIMES.in_step))
        heights = np.exp(likelihoods - likelihoods.max(axis=2, keepdims=True), dtype=np.float64)
        fits = np.log(heights @ np.exp(priors).T).sum(axis=(0, 1))
        return priors[np.argmax(fits >= fits.max() - 2)]  # the least that fits about as well as any


def _likenesses(ratios: Floats) -> Floats:
    """The log likelihood ratio, for each share, of keeping time on screens taken at random."""
    excess = ratios - 1
    return np.stack([np.log(1 + share * excess).sum(axis=-1) for share in _SHARES], axis=-1)


def _lag_density(lags: Floats) -> Floats:
    return student_density(lags / TIMES.lag, _LAG_FREEDOM) / TIMES.lag


def _rarity(timed: Timed) -> Floats:
    return np.minimum(
        1 / timed.density, TIMES.most_a_screen / _lag_density(np.zeros(1, np.float32))
    )


def _grid_places(logs: Floats) -> Rows:
    places = (np.nan_to_num(logs) - _GRID[0]) / (_GRID[1] - _GRID[0])
    return np.clip(np.rint(places), 0, len(_GRID) - 1).astype(np.int64)
