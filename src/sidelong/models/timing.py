"""How long an honest person takes on each screen, given all their other times.

A screen is an item, or the parts of a question that share one time. Its log time is predicted
from the person's speed, style, pace on the screens around it and the answer that they gave.
What is left has heavy tails, and a width that is partly the person's own.
"""

from dataclasses import dataclass, replace
from math import lgamma, log, pi
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from sidelong.data.exam import Exam
from sidelong.models.honest.curves import batches
from sidelong.models.honest.sheets import Floats, Mask, Rows
from sidelong.tuning import TIMES

SAMPLE = 2_000
FEWEST_SCREENS = 5
_SHARING_SAMPLE = 300
_UNSHARED = 0.02  # the most of their variance that differs between two parts of one screen
_FARTHEST = 2.5  # log times beyond it count as it when they predict others
_MOST_STYLES = 4


class Screens(NamedTuple):
    of_item: Rows  # each item's screen
    first: Rows  # each screen's first item

    @classmethod
    def of(cls, times: Floats) -> Screens:
        """Join the items whose times are the same, or in one proportion, for nearly everybody."""
        logs = _logs(times[:_SHARING_SAMPLE]).astype(np.float64)
        known = ~np.isnan(logs)
        logs, known = np.nan_to_num(logs - _medians(logs)), known.astype(np.float64)
        squares = (logs**2).T @ known
        total = squares + squares.T
        both = known.T @ known  # two items of a bank meet too seldom to be judged
        enough = both >= np.maximum(np.minimum.outer(*[both.diagonal()] * 2) / 2, 3)
        shared = (total - 2 * logs.T @ logs <= _UNSHARED * total) & enough
        np.fill_diagonal(shared, True)
        first, of_item = np.unique(shared.argmax(axis=1), return_inverse=True)
        return cls(of_item, first)

    def total(self, values: Floats) -> Floats:
        """(people, screens) from (people, items)."""
        if len(self.first) == len(self.of_item):
            return values.astype(np.float32)
        return values @ np.eye(len(self.first), dtype=np.float32)[self.of_item]

    def order(self, exam: Exam, rows: Rows) -> Rows:
        """(people, screens): the screen that each saw first, second, ..."""
        if not exam.booklets:
            return np.broadcast_to(np.arange(len(self.first)), (len(rows), len(self.first)))
        seen_at = np.argsort(exam.booklets.item_order[exam.booklets.of_person[rows]], axis=1)
        return np.argsort(seen_at[:, self.first], axis=1)

    def log_times(self, times: Floats) -> Floats:
        """(people, screens), NaN where unknown."""
        logs = _logs(times)
        if len(self.first) == len(self.of_item):
            return logs
        with np.errstate(invalid="ignore"):
            return self.total(np.nan_to_num(logs)) / self.total(~np.isnan(logs))


class Timed(NamedTuple):
    """Some people's screens. `logs` are from each screen's median, and NaN where unknown."""

    logs: Floats
    residuals: Floats  # in widths
    widths: Floats

    @property
    def density(self) -> Floats:
        """Of each log time, for an honest person with these other times."""
        return student_density(self.residuals, TIMES.freedom) / self.widths

    @property
    def rushed(self) -> Mask:
        return self.logs < log(TIMES.rushed)

    def chance_near(self, logs: Floats, reach: float) -> Floats:
        """That each person's log time comes within `reach` of these."""
        centres = self.residuals + (logs - self.logs) / self.widths
        below, above = (stdtr(TIMES.freedom, centres + x / self.widths) for x in (-reach, reach))
        return above - below


@dataclass(frozen=True, eq=False)
class Timing:
    """The model of one version of an exam. Arrays have an entry a screen, unless they say."""

    exam: Exam
    screens: Screens
    medians: Floats
    easiness: Floats
    fitted: Rows  # the people
    by_answer: Floats  # for each cell, the sum of their log times beyond speed, and the count
    styles: Floats  # (screens, screens): what each time says of each other, beyond speed
    slopes: Floats  # (screens, predictors)
    widths: Floats
    timed_screens: int  # those on which several people have a time

    @classmethod
    def fit(cls, exam: Exam, rows: Rows) -> Timing:
        """Fit to the people in `rows`, of whom the first must be a fair sample."""
        assert exam.times is not None
        rows = timed_sample(exam.times, rows)
        screens = Screens.of(exam.times[rows])
        logs = screens.log_times(exam.times[rows])
        medians = _medians(logs)
        logs -= medians
        known, tame = ~np.isnan(logs), _tame(logs)
        easiness = screens.total(exam.right[rows]).sum(axis=0) / max(len(rows), 1)
        beyond = (tame - _speeds(tame, known)) * known
        cells, size = _cells(exam, rows).ravel(), exam.n_items * (exam.option_counts.max() + 1)
        by_answer = np.array(
            [np.bincount(cells, x[:, screens.of_item].ravel(), size) for x in (beyond, known)],
            dtype=np.float32,
        )
        unset, timed_screens = np.empty(0), int((known.sum(axis=0) >= 3).sum())
        model = cls(
            exam,
            screens,
            medians,
            easiness,
            rows,
            by_answer,
            _styles(beyond),
            unset,
            unset,
            timed_screens,
        )
        design = model._predictors(rows, logs) * known[..., None]
        slopes = _slopes(design, tame)
        errors = np.abs(tame - np.einsum("psk,sk->ps", design, slopes))
        counts = known.sum(axis=0)
        usual = errors.sum() / max(counts.sum(), 1)
        # For a t with 4 degrees of freedom, the mean absolute error is the width.
        widths = (errors.sum(axis=0) + 10 * usual) / (counts + 10) * (1 + 2 / max(len(rows), 1))
        widths = np.maximum(widths, TIMES.least_width).astype(np.float32)
        return replace(model, slopes=slopes, widths=widths)

    def timed(self, rows: Rows) -> Timed:
        found = Timed(*np.empty((3, len(rows), len(self.medians)), dtype=np.float32))
        assert self.exam.times is not None
        for batch in batches(len(rows), self.exam.n_items):
            logs = self.screens.log_times(self.exam.times[rows[batch]]) - self.medians
            expected = np.einsum("psk,sk->ps", self._predictors(rows[batch], logs), self.slopes)
            errors = (logs - expected) / self.widths
            sizes, known = np.minimum(np.nan_to_num(np.abs(errors)), 4), ~np.isnan(logs)
            own = (_others(sizes) + TIMES.pseudo_screens) / (_others(known) + TIMES.pseudo_screens)
            found.logs[batch], found.residuals[batch] = logs, errors / own
            found.widths[batch] = self.widths * own
        return found

    def _predictors(self, rows: Rows, logs: Floats) -> Floats:
        """(people, screens, predictors). None of them uses the time that it predicts."""
        known, tame = ~np.isnan(logs), _tame(logs)
        speeds = _speeds(tame, known)
        beyond = (tame - speeds) * known
        right = self.screens.total(self.exam.right[rows]) - self.easiness
        pace = self._around(rows, tame, known, speeds) - speeds
        rushing = np.minimum(pace + 0.5, 0)  # a small change of pace fades, and a rush does not
        columns = np.ones_like(tame), speeds, beyond @ self.styles, pace, rushing, right
        return np.stack([*columns, self._alike(rows, beyond, known)], axis=2, dtype=np.float32)

    def _alike(self, rows: Rows, beyond: Floats, known: Mask) -> Floats:
        """How much longer the others took who gave the same answer: a tempting one comes fast."""
        cells, fitted = _cells(self.exam, rows), np.isin(rows, self.fitted)[:, None]
        sums, counts = (
            everybody[cells] - (own * fitted)[:, self.screens.of_item]
            for everybody, own in zip(self.by_answer, (beyond, known), strict=True)
        )
        return self.screens.total(sums / (counts + 1)) / np.bincount(self.screens.of_item)

    def _around(self, rows: Rows, tame: Floats, known: Mask, speeds: Floats) -> Floats:
        """The mean log time on the screens that each person saw just before and after."""
        order = self.screens.order(self.exam, rows)
        steps = np.abs(np.subtract.outer(*[np.arange(tame.shape[1])] * 2))
        weights = (TIMES.reach**steps * ((steps > 0) & (steps < 20))).astype(np.float32)
        sums, counts = np.empty((2, *tame.shape), dtype=np.float32)
        for values, found in ((tame, sums), (known, counts)):
            np.put_along_axis(found, order, np.take_along_axis(values, order, 1) @ weights, axis=1)
        return (sums + 0.3 * speeds) / (counts + 0.3)


def timed_sample(times: Floats, rows: Rows) -> Rows:
    """The first of these people who have any time."""
    return rows[np.asarray((times > 0).any(axis=1))[rows]][:SAMPLE]


def student_density(values: Floats, freedom: float) -> Floats:
    height = lgamma((freedom + 1) / 2) - lgamma(freedom / 2) - log(freedom * pi) / 2
    return np.exp(height - (freedom + 1) / 2 * np.log1p(values**2 / freedom))


def _cells(exam: Exam, rows: Rows) -> Rows:
    """(people, items): a number for each answer to each item, a blank being one more answer."""
    starts = np.arange(exam.n_items) * (exam.option_counts.max() + 1)
    return starts + np.maximum(exam.answers[rows], -1) + 1


def _logs(times: Floats) -> Floats:
    return np.log(np.where(times > 0, times, np.nan), dtype=np.float32)


def _medians(logs: Floats) -> Floats:
    """Of each column's known values; 0 if it has none."""
    padded = np.vstack([logs, np.where(np.isnan(logs).all(axis=0), 0, np.nan)])
    return np.nanmedian(padded, axis=0).astype(np.float32)


def _tame(logs: Floats) -> Floats:
    return np.clip(np.nan_to_num(logs), -_FARTHEST, _FARTHEST)


def _others(values: Floats) -> Floats:
    """For each cell, the sum of the rest of its row."""
    return values.sum(axis=1, keepdims=True, dtype=np.float32) - values


def _speeds(tame: Floats, known: Mask) -> Floats:
    return _others(tame) / (_others(known) + 1)


def _styles(beyond: Floats) -> Floats:
    """From the principal components that are larger than noise gives (Marchenko and Pastur)."""
    people, screens = beyond.shape
    spreads = np.sqrt((beyond**2).sum(axis=0) / max(people, 1)) + 1e-3
    scaled = beyond / spreads
    sizes, shapes = np.linalg.eigh(scaled.T @ scaled / max(people, 1))
    noise = (1 + (screens / max(people, 1)) ** 0.5) ** 2
    sizes, shapes = sizes[-_MOST_STYLES:], shapes[:, -_MOST_STYLES:]
    styles = (shapes * (1 - noise / np.maximum(sizes, noise))) @ shapes.T
    np.fill_diagonal(styles, 0)
    return (styles * spreads / spreads[:, None]).astype(np.float32)


def _slopes(design: Floats, logs: Floats) -> Floats:
    """Least squares for each screen, drawn toward the slopes of all screens together."""
    by_screen = design.transpose(1, 2, 0).astype(np.float64)
    squares = by_screen @ by_screen.transpose(0, 2, 1)
    products = by_screen @ logs.T[..., None]
    ridge = np.eye(design.shape[2])
    common = np.linalg.solve(squares.sum(axis=0) + ridge, products.sum(axis=0))
    prior = squares.mean(axis=0) * TIMES.pseudo_people / max(len(logs), 1) + ridge
    return np.linalg.solve(squares + prior, products + prior @ common)[..., 0].astype(np.float32)
