"""How far a version that nobody declared would explain the agreement of two sheets.

Two people who answered a paper whose key is unknown look like guessers, and yet agree as often
as two honest people of this exam do. So a pair's p-value has a floor: the share of all pairs
that sat that paper, times the chance of so much honest agreement, times the chance of sheets
that fit the recorded version so well. The share is learnt from the others who resemble the two.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, gammaln, xlog1py, xlogy

from sidelong.compute.pairs import Rows
from sidelong.compute.runs import log_expected_runs, run_lengths
from sidelong.models.honest.curves import batches
from sidelong.readers.key_model import Answers, Floats, KeyModel
from sidelong.tuning import UNDECLARED

Shift = Callable[[Answers], Answers]

_KIN_SAMPLE = 2_000
_LIKE_A_GUESSER = log(0.05)
_SLIGHTEST = 1e-4  # sheets that guessing would give to so few people need no count of kin
_SUSPECTED_SAMPLE, _BY_CHANCE = 500, 0.1
_RATES = np.linspace(0.01, 0.99, 50)


class MatchRates(NamedTuple):
    """How alike pairs are: the share of them whose answers match at each of _RATES."""

    shares: Floats

    @classmethod
    def under(cls, model: KeyModel) -> MatchRates:
        chances = model.chances.reshape(len(model.shares), -1)
        rates = chances @ chances.T / len(model.key)
        return cls.at(rates, np.outer(model.shares, model.shares))

    @classmethod
    def at(cls, rates: Floats, shares: Floats) -> MatchRates:
        nearest = np.abs(rates.reshape(-1, 1) - _RATES).argmin(axis=1)
        return cls(np.bincount(nearest, shares.ravel() / shares.sum(), len(_RATES)))

    def doubted(self, doubt: float) -> MatchRates:
        """With this chance, pairs may be alike to any degree."""
        return MatchRates((1 - doubt) * self.shares + doubt / len(_RATES))

    def at_least(self, matches: Rows, answered: Rows) -> Floats:
        (m, n), place = _distinct(matches, answered)
        return np.maximum(bdtrc(m - 1, n, _RATES) @ self.shares, 1e-300)[place]

    def exactly(self, matches: Rows, answered: Rows) -> Floats:
        (m, n), place = _distinct(matches, answered)
        ways = gammaln(n + 1) - gammaln(m + 1) - gammaln(n - m + 1)
        chances = np.exp(ways + xlogy(m, _RATES) + xlog1py(n - m, -_RATES))
        return np.maximum(chances @ self.shares, 1e-300)[place]


# People who pass a sheet around are no sign of another version.
_COPIES = MatchRates.at(_RATES, _RATES**UNDECLARED.copies_power)


class KindsOfPair(NamedTuple):
    everybody: MatchRates  # two people of the class
    knowing: MatchRates  # two who beat guessing, and so surely sat the recorded version
    guessing: MatchRates  # two who score like guessers on it


@dataclass(frozen=True, eq=False)
class UnknownVersion:
    """`log_guessed` is near 0 for a sheet that could be guessed, and far below for any other."""

    answers: Answers
    log_guessed: Floats
    likeness: KindsOfPair

    def log_floor(self, a: Rows, b: Rows, pairs: int, shifts: Sequence[Shift] = ()) -> Floats:
        """The least log p-value of each of these pairs, which are among so many.

        Their matches are counted as the sheets stand, or under the best of the `shifts`.
        """
        floors = np.empty(len(a))
        for batch in batches(len(a), self.answers.shape[1]):
            one, other = a[batch], b[batch]
            first, second = self.answers[one], self.answers[other]
            moved = [shift(second) for shift in shifts]
            matches, answered = agreement_of(first, second)
            for each in moved:
                shifted = agreement_of(first, each)
                matches, answered = np.where(shifted[0] > matches, shifted, (matches, answered))
            guessed = np.minimum(self.log_guessed[one], self.log_guessed[other])
            # Counting kin is slow, and only pairs that agree notably could be flagged.
            notable = self.likeness.guessing.at_least(matches, answered) < 20 / len(self.answers)
            notable &= guessed > log(_SLIGHTEST / len(self.answers))
            kin = np.zeros((len(one), 2))
            kin[notable] = np.maximum(self._kin(one[notable]), self._kin(other[notable]))
            floors[batch] = guessed + self._log_expected(matches, answered, kin)
            floors[batch] += _log_as_classmates(first, second, moved)
        return np.minimum(floors - log(max(pairs, 1)), 0)

    def log_expected_among(self, members: Answers, log_guessed: Floats) -> float:
        """How many pairs like a typical one of these people an unknown version would give."""
        matches, answered = agreement_of(members, np.roll(members, 1, axis=0))
        guessed = np.minimum(log_guessed, np.roll(log_guessed, 1))
        kin = self._kin_of(members)
        return float(np.median(guessed + self._log_expected(matches, answered, kin)))

    @property
    def suspected(self) -> Rows:
        """Some guessers who are far more like several others than guessers are."""
        rows = self._guessers[:_SUSPECTED_SAMPLE]
        sheets = self.answers[rows]
        matches, answered = _agreements(sheets, sheets)
        close = (
            self.likeness.guessing.at_least(matches, answered) < _BY_CHANCE / (len(rows) + 1) ** 2
        )
        rows = rows[close.sum(axis=1) > 2]
        return rows[self._kin(rows)[:, 0] >= 1]

    def _log_expected(self, matches: Rows, answered: Rows, kin: Floats) -> Floats:
        """Any exam may hold one such pair. More take kin.

        Kin make the class seem less alike than classmates are, and a sheet that many share makes
        it seem more so. Neither touches those who beat guessing, but they may be an elite.
        """
        everybody, knowing = (each.at_least(matches, answered) for each in self.likeness[:2])
        clear, possible = kin.T
        pairs = (possible + 2) * (possible + 1) / 2
        return np.log(UNDECLARED.margin * pairs * np.minimum(everybody * (1 + clear), knowing))

    @cached_property
    def _guessers(self) -> Rows:
        return np.flatnonzero(self.log_guessed > _LIKE_A_GUESSER)

    @cached_property
    def _known_kin(self) -> Floats:
        return np.full((len(self.answers), 2), np.nan)

    def _kin(self, rows: Rows) -> Floats:
        new = np.unique(rows[np.isnan(self._known_kin[rows, 0])])
        for batch in batches(len(new), _KIN_SAMPLE):
            self._known_kin[new[batch]] = self._kin_of(self.answers[new[batch]])
        return self._known_kin[rows]

    def _kin_of(self, sheets: Answers) -> Floats:
        """How many guessers, besides one partner, are as like each sheet as classmates are.

        One column counts the clear ones, and the next adds those too weak to show it.
        """
        stride = 1 + len(self._guessers) // _KIN_SAMPLE
        others = self.answers[self._guessers[::stride]]
        if len(others) < 3:
            return np.zeros((len(sheets), 2))
        counts = _agreements(sheets, others)
        # Others who agree equally with a sheet are one term, however many they are.
        (m, n), place = _distinct(*counts)
        place += len(m) * np.arange(len(sheets))[:, None]
        times = np.bincount(place.ravel(), minlength=len(sheets) * len(m)).reshape(len(sheets), -1)
        kinds = self.likeness.knowing, _COPIES, self.likeness.guessing
        fits = np.array([kind.exactly(m[:, 0], n[:, 0]) for kind in kinds])
        people = np.array([[1.0, 1.0, len(others)]])
        for _ in range(UNDECLARED.kin_steps):
            people = people * ((times / (people @ fits).clip(1e-300)) @ fits.T) + 1e-9
        clear = stride * np.maximum(people[:, 0] - 1, 0)
        unseen = np.minimum(UNDECLARED.unseen_kin * people[:, 2], UNDECLARED.most_unseen_kin)
        return np.column_stack([clear, clear + unseen])


def agreement_of(first: Answers, second: Answers) -> tuple[Rows, Rows]:
    """Sheet by sheet, the matches and the items that both answered."""
    both = (first >= 0) & (second >= 0)
    return (both & (first == second)).sum(axis=1), both.sum(axis=1)


def _log_as_classmates(first: Answers, second: Answers, moved: Sequence[Answers]) -> Floats:
    """Classmates' matches are scattered, and in line. Below 0 where these are clearly not."""
    both = (first >= 0) & (second >= 0)
    same = both & (first == second)
    longest = run_lengths(same, both).max(axis=1)
    log_chance = log_expected_runs(longest, same.sum(axis=1), both.sum(axis=1))
    for each in moved:
        out = both & (first == each)
        gained, changed = (out & ~same).sum(axis=1), (out != same).sum(axis=1)
        sign_test = np.maximum(bdtrc(gained - 1, changed, 0.5), 1e-300)
        log_chance = np.minimum(log_chance, np.log(len(moved) * sign_test))
    return np.minimum(log_chance - log(UNDECLARED.unlike_classmates), 0)


def _agreements(sheets: Answers, others: Answers) -> tuple[Rows, Rows]:
    """The same for each sheet with each of the others."""
    options = np.arange(others.max(initial=0) + 1)
    shape = -1, sheets.shape[1] * len(options)
    own, theirs = (_ones(each[..., None] == options).reshape(shape) for each in (sheets, others))
    answered = _ones(sheets >= 0) @ _ones(others >= 0).T
    return (own @ theirs.T).astype(np.int64), answered.astype(np.int64)


def _ones(mask: Floats) -> Floats:
    return mask.astype(np.float32)


def _distinct(matches: Rows, answered: Rows) -> tuple[tuple[Rows, Rows], Rows]:
    """The combinations that occur, as columns, and where each given one is among them."""
    base = answered.max(initial=0) + 1
    codes = matches * base + answered
    occurs = np.bincount(codes.ravel()) > 0
    return np.divmod(np.flatnonzero(occurs)[:, None], base), (occurs.cumsum() - 1)[codes]
