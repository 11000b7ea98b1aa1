"""How rare a gain is among honest people.

Under the Rasch, 2PL and nominal models a person's weighted total is sufficient for ability.
Given that total, signed KL rises with the suspect part's share of it, so the two have one
tail, free of ability. A double saddlepoint turns it into a normal deviate for each person's own
answered items. Honest people simulated from the exam's model then calibrate that deviate.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from sidelong.compute.blocks import Scheduler
from sidelong.models.abilities import (
    SEARCH_GRID,
    log_chance_table,
    peaks,
    row_blocks,
    summed_over_answers,
)
from sidelong.models.model import Floats, Model
from sidelong.statistics.gain.copies import honest_people
from sidelong.statistics.gain.parts import Subtest

SIMULATED_PEOPLE = 100_000
_TRUSTED_COUNT = 100  # simulated people beyond a deviate for their share to be its p-value
_MARGIN = 1.5  # past the simulation's reach, for its noise and for real people's heavier tail
_STANDARD_ERRORS = 2.2  # by which the cohort must differ from the simulated people
_ERROR_OF_ONE = 1.25  # over the root of their number; about 1 if deviates were exactly normal
_FEWEST_FOR_COHORT = 10
_USUAL_LOG_SPREAD = 0.3  # the mean of its exponential prior


class Cohort(NamedTuple):
    """How the bulk of the real deviates lies beside the simulated ones, in the latter's units.

    Honest people learn between sittings, and are better at some topics than at others.
    """

    shift: float = 0.0
    spread: float = 1.0
    error: float = (
        _ERROR_OF_ONE / _FEWEST_FOR_COHORT**0.5
    )  # of the log of the spread, and of the shift

    def clearly_shown(self) -> Cohort:
        """Only an excess that is beyond chance."""
        margin = _STANDARD_ERRORS * self.error
        shift = self.shift if self.shift > margin else 0.0
        return Cohort(shift, self.spread if self.spread > 1 + margin else 1.0, self.error)

    def plausible(self) -> tuple[list[Cohort], Floats]:
        """Every spread from 1 up that the data leave open, with its posterior weight."""
        seen = np.log(max(self.spread, 0.5))
        logs = np.linspace(max(seen - 4 * self.error, 0), max(seen, 0) + 5 * self.error, 37)
        log_weights = -(((logs - seen) / self.error) ** 2) / 2 - logs / _USUAL_LOG_SPREAD
        weights = np.exp(log_weights - log_weights.max())
        cohorts = [Cohort(max(self.shift, 0.0), spread) for spread in np.exp(logs)]
        return cohorts, weights / weights.sum()


@dataclass(frozen=True)
class HonestGains:
    """The deviates of simulated honest people, in ascending order."""

    deviates: Floats

    @classmethod
    def simulate(
        cls, suspect: Subtest, secure: Subtest, rng: np.random.Generator, scheduler: Scheduler
    ) -> HonestGains:
        first, second, _ = honest_people(suspect, secure, SIMULATED_PEOPLE, rng)
        return cls(np.sort(gain_deviates(first, second, scheduler, "Simulating honest people")))

    @cached_property
    def bulk(self) -> tuple[float, float]:
        return _bulk(self.deviates)

    def log_p(self, deviates: Floats, cohort: Cohort) -> Floats:
        """The share of honest people who reach each deviate, counting the person themselves.

        Past the simulation's reach, that share falls as the normal tail does. The true tail
        falls faster, as a test has only so many items.
        """
        centre, scale = self.bulk
        deviates = centre + (deviates - centre - cohort.shift * scale) / cohort.spread
        total = len(self.deviates)
        edge = self.deviates[-_TRUSTED_COUNT]
        reaching = total - np.searchsorted(self.deviates, np.minimum(deviates, edge) - 1e-9)
        simulated = np.log((reaching + 1) / (total + 1))
        beyond = log_ndtr(-deviates) - log_ndtr(-edge) + np.log(_MARGIN)
        return simulated + np.minimum(beyond, 0.0)

    def p_adjusted(self, deviates: Floats, cohort: Cohort, people: int) -> Floats:
        """A Bonferroni bound that also allows for a spread too slight for this group to show."""
        adjusted = people * np.exp(self.log_p(deviates, cohort.clearly_shown()))
        near = adjusted < 1
        tails = (
            weight * np.exp(self.log_p(deviates[near], each))
            for each, weight in zip(*cohort.plausible(), strict=True)
        )
        adjusted[near] = np.maximum(adjusted[near], people * sum(tails))
        return np.minimum(adjusted, 1.0)

    def cohort_of(self, deviates: Floats) -> Cohort:
        usual_centre, usual_scale = self.bulk
        if len(deviates) < _FEWEST_FOR_COHORT or usual_scale < 1e-6:
            return Cohort()
        centre, scale = _bulk(deviates)
        error = _ERROR_OF_ONE * (1 / len(deviates) + 1 / len(self.deviates)) ** 0.5
        return Cohort((centre - usual_centre) / usual_scale, scale / usual_scale, error)


def gain_deviates(suspect: Subtest, secure: Subtest, scheduler: Scheduler, stage: str) -> Floats:
    """Skovgaard's r* for the suspect part's weighted score, given the total."""
    tables = [log_chance_table(part.model, SEARCH_GRID) for part in (suspect, secure)]
    # Moving half an item's weight to the secure part makes the tail include the observed score.
    weights = np.ptp(suspect.model.slopes, axis=1)
    tilt = np.median(weights) / 2 * SEARCH_GRID

    def deviates(_: None, rows: slice) -> Floats:
        first = summed_over_answers(tables[0], suspect.answers[rows]) - tilt
        second = summed_over_answers(tables[1], secure.answers[rows]) + tilt
        one, other, both = peaks(first), peaks(second), peaks(first + second)
        gap = one.ability - other.ability
        root = np.sign(gap) * np.sqrt(2 * np.maximum(one.height + other.height - both.height, 0))
        wald = gap * np.sqrt(one.curvature * other.curvature / both.curvature)
        with np.errstate(divide="ignore", invalid="ignore"):
            correction = np.clip(np.log(wald / root) / root, -1.0, 1.0)
        return root + np.where(np.abs(root) > 1e-3, correction, 0.0)

    blocks = row_blocks(len(suspect.answers), 1024)
    return np.concatenate(list(scheduler.map(deviates, None, blocks, stage)))


def blatant_deviate(suspect: Model, secure: Model) -> Floats:
    """That of a perfect suspect part, with only the easiest third of the rest right."""
    best = [np.where(np.isfinite(m.intercepts), m.slopes, np.nan) for m in (suspect, secure)]
    top, rest = (np.nanargmax(slopes, axis=1) for slopes in best)
    easiness = secure.probabilities([0.0])[0, np.arange(len(rest)), rest]
    hard = np.argsort(-easiness)[len(rest) // 3 :]
    rest[hard] = np.nanargmin(best[1], axis=1)[hard]
    parts = Subtest(suspect, top[None].astype(np.int8)), Subtest(secure, rest[None].astype(np.int8))
    return gain_deviates(*parts, Scheduler(1), "")


def _bulk(deviates: Floats) -> tuple[float, float]:
    """The middle half's mean, and the spread below it, which a minority of cheats hardly moves."""
    ordered = np.sort(deviates)
    quarter = len(ordered) // 4
    centre = ordered[quarter : len(ordered) - quarter].mean()
    below = centre - ordered[: max(len(ordered) // 2, 1)]
    return float(centre), float(np.sqrt(np.mean(below**2)))
