"""A pair's likelihood ratio over a course: copying on some exams, against a steady likeness.

Copying is averaged over which exams were copied and how heavily. An honest pair may seem to copy
a small share of every exam, so a small likeness explains itself however long the course is.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from sidelong.compute.pairs import Rows
from sidelong.engine.ratio import PairRatio, combined
from sidelong.evidence.course.strands import Strand, exam_count
from sidelong.evidence.kinds import PairEvidence
from sidelong.models.honest.sheets import Floats
from sidelong.tuning import COURSES

_NOTABLE = 3.0
RATES, EXAM_SHARES, WEIGHTS = np.array(COURSES.copying).T
LIKENESSES = np.array([0, *COURSES.likenesses])
_RATES, _RATE_OF = np.unique(RATES, return_inverse=True)


class Likeness(NamedTuple):
    """How alike the honest pairs of some people are."""

    spread: float
    partners: float  # the share of pairs who study together

    @property
    def shares(self) -> Floats:
        """At each of LIKENESSES: normal around none, and with long tails between partners."""
        bounds = (LIKENESSES[1:] + LIKENESSES[:-1]) / 2
        of_partners = np.exp(-bounds * 2**0.5 / max(COURSES.partners_spread, self.spread)) / 2
        beyond = (1 - self.partners) * ndtr(-bounds / self.spread) + self.partners * of_partners
        return -np.diff([1, *beyond, 0])


class ByExam(NamedTuple):
    """Log likelihood ratios as (rates, exams, pairs); 0 where a pair was not compared."""

    copying: Floats  # at each distinct rate of COURSES.copying
    alike: Floats  # at each of COURSES.likenesses

    def ways(self) -> Floats:
        """(ways of copying, exams, pairs): each exam's factor, as a log."""
        share = EXAM_SHARES[:, None, None]
        with np.errstate(divide="ignore"):
            return np.logaddexp(np.log1p(-share), np.log(share) + self.copying[_RATE_OF])

    def log_copying(self) -> Floats:
        return _log_mean(self.ways().sum(axis=1), WEIGHTS)

    def log_alike(self, likeness: Likeness) -> Floats:
        totals = np.pad(self.alike.sum(axis=1), ((1, 0), (0, 0)))
        return _log_mean(totals, likeness.shares)

    def gains(self) -> Floats:
        """(exams, pairs): how much the log ratio for copying would fall without each exam."""
        ways = self.ways()
        without = ways.sum(axis=1, keepdims=True) - ways + np.log(WEIGHTS)[:, None, None]
        return self.log_copying() - np.logaddexp.reduce(without)


def by_exam(
    strands: Sequence[Strand], a: Rows, b: Rows, *, runs: bool = True, limited: bool = False
) -> ByExam:
    """Where two strands of an exam compare a pair, either is as likely to have been copied."""
    counts = np.zeros((exam_count(strands), len(a)))
    logs = np.zeros((len(_RATES) + len(COURSES.likenesses), *counts.shape))
    for strand in strands:
        places, *rows = strand.rows(a, b)
        rates = [*rates_for(strand, _RATES), *COURSES.likenesses]
        found = np.empty((len(rates), len(places)))
        for number, rate in enumerate(rates):
            scattered, run = PairRatio(strand.sheets, strand.rarity, float(rate)).parts(*rows)
            found[number] = combined(scattered, run) if runs and number < len(_RATES) else scattered
        if limited and strand.evidence and not strand.source.letters:
            _limit(found[: len(_RATES)], strand.evidence, *rows)
        if (again := counts[strand.exam, places] > 0).any():
            both = np.logaddexp(logs[:, strand.exam, places[again]], found[:, again])
            found[:, again] = both - np.log(2)
        logs[:, strand.exam, places] = found
        counts[strand.exam, places] += 1
    return ByExam(logs[: len(_RATES)], logs[len(_RATES) :])


def rates_for(strand: Strand, rates: Floats) -> Floats:
    """The shares of this exam's items that stand for those shares of a quiz."""
    shorter = min(1 / strand.length, 1)
    return np.maximum(rates * shorter**0.5, COURSES.least_share)


def learnt_spread(found: ByExam) -> float:
    """From how far the exams agree on which of some real pairs are alike. Never below the usual.

    At a small rate, a ratio less one is that rate times the pair's likeness and information.
    """
    rate, honest = COURSES.likenesses[0], found.log_copying() < np.log(found.alike.shape[2] + 1)
    scores = np.expm1(found.alike[0][:, honest].clip(max=1)) / rate
    if scores.shape[1] < 2:
        return COURSES.spread
    covariances = np.cov(scores)
    information = covariances.diagonal()
    products = information.sum() ** 2 - (information**2).sum() + 1e-9
    square = (covariances.sum() - information.sum()) / products
    totals = scores - scores.mean(axis=1, keepdims=True)
    error = (
        np.var(totals.sum(axis=0) ** 2 - (totals**2).sum(axis=0)) / scores.shape[1] / products**2
    )
    trust = COURSES.spread_doubt**2 / (COURSES.spread_doubt**2 + error)
    return float(np.sqrt(COURSES.spread**2 + trust * max(square - COURSES.spread**2, 0)))


def _limit(logs: Floats, evidence: PairEvidence, a: Rows, b: Rows) -> None:
    """An exam gives about one over its own p-value at most, so that its doubts carry over."""
    notable = np.flatnonzero(logs.max(axis=0) > _NOTABLE)
    if len(notable):
        most = np.maximum(1 - evidence.weigh(a[notable], b[notable]).log_p, _NOTABLE)
        logs[:, notable] = np.minimum(logs[:, notable], most)


def _log_mean(logs: Floats, weights: Floats) -> Floats:
    return np.logaddexp.reduce(logs + np.log(weights)[:, None], axis=0)
