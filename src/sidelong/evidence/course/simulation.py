"""Pairs who sit the whole course in simulation, with the chances and absences of real ones.

As for one exam, they are drawn with copying and weighed back to honesty, and each has its
abilities and traits estimated afresh.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sidelong.compute.pairs import Rows
from sidelong.evidence.calibration import Tail
from sidelong.evidence.course.ratio import (
    EXAM_SHARES,
    LIKENESSES,
    RATES,
    WEIGHTS,
    ByExam,
    Likeness,
    by_exam,
    rates_for,
)
from sidelong.evidence.course.strands import Strand, exam_count
from sidelong.evidence.course.traits import Sitting, tilt_to_traits
from sidelong.models.honest.model import draw_sheets, rarity_of
from sidelong.models.honest.sheets import Floats

PAIRS = 1_200
_HONEST = 0.15  # the share of pairs that are drawn with a likeness and no copying
_FEWEST_BEYOND = 30  # simulated pairs that must lie beyond a point of the tail to trust it
_SMOOTHING = 3.0  # in units of evidence
_CELLS = 2_000_000


class Simulated(NamedTuple):
    estimated: ByExam  # as a screening would find them
    known: ByExam  # under the chances that the sheets were drawn from

    @classmethod
    def of(cls, strands: Sequence[Strand], a: Rows, b: Rows) -> Simulated:
        rng, exams = np.random.default_rng(0), exam_count(strands)
        shares = np.append(
            np.full(len(LIKENESSES), _HONEST / len(LIKENESSES)), (1 - _HONEST) * WEIGHTS
        )
        way = rng.permutation(shares.cumsum().searchsorted((np.arange(len(a)) + 0.5) / len(a)))
        copied = rng.random((exams, len(a))) < np.append(np.ones(len(LIKENESSES)), EXAM_SHARES)[way]
        rates = np.empty((exams, len(shares)))
        for strand in strands:
            rates[strand.exam] = np.append(LIKENESSES, rates_for(strand, RATES))
        return cls(*simulate(strands, a, b, rates[:, way] * copied, rng))

    def tail(self, likeness: Likeness) -> Tail:
        """Of the evidence, where honest pairs are so alike."""
        known, pairs = self.known, self.known.alike.shape[2]
        alike = np.pad(known.alike.sum(axis=1), ((1, 0), (0, 0)))
        honest = np.logaddexp.reduce(alike) + np.log(_HONEST / len(LIKENESSES))
        drawn = np.logaddexp(honest, known.log_copying() + np.log1p(-_HONEST))
        evidence = self.estimated.log_copying() - self.estimated.log_alike(likeness)
        order = np.argsort(evidence, kind="stable")
        weights = (known.log_alike(likeness) - drawn)[order] - np.log(pairs)
        levels, first = np.unique(evidence[order][:-_FEWEST_BEYOND], return_index=True)
        tail = np.logaddexp.accumulate(weights[::-1])[::-1][first]
        # Times the ratio, the tail changes slowly, so an average of its neighbours steadies it.
        grid = np.arange(0, max(levels[-1], 0) + 0.5, 0.5)
        scaled = np.exp(np.interp(grid, levels, tail + levels))
        near = np.exp(
            -(((grid[:, None] - grid) / np.clip(grid[:, None] / 3, 0.1, _SMOOTHING)) ** 2)
        )
        smooth = np.log(near @ scaled / near.sum(axis=1)) - grid
        below = levels < 0
        chances = np.minimum.accumulate(np.concatenate([tail[below], smooth]).clip(max=0))
        return Tail(np.append(levels[below], grid), chances)


def simulate(
    strands: Sequence[Strand], a: Rows, b: Rows, rates: Floats, rng: np.random.Generator
) -> tuple[ByExam, ByExam]:
    """Pairs like these, who copy each item of an exam with the chance in `rates` (exams, pairs)."""
    size = max(_CELLS // sum(strand.sheets.answers.shape[1] for strand in strands) // 2, 50)
    parts = [slice(first, first + size) for first in range(0, len(a), size)]
    found = [_simulate(strands, a[part], b[part], rates[:, part], rng) for part in parts]
    estimated, known = (
        ByExam(*(np.concatenate(logs, axis=2) for logs in zip(*each, strict=True)))
        for each in zip(*found, strict=True)
    )
    return estimated, known


def _simulate(
    strands: Sequence[Strand], a: Rows, b: Rows, rates: Floats, rng: np.random.Generator
) -> tuple[ByExam, ByExam]:
    people, ends = np.append(a, b), np.arange(2 * len(a)).reshape(2, -1)
    drawn, true, sittings = [], [], []
    ways = np.zeros(rates.shape)
    for strand in strands:
        ways[strand.exam, strand.rows(a, b)[0]] += 1
    chosen = np.ceil(rng.random(rates.shape) * ways)  # which of an exam's strands is copied
    for strand, chances in zip(strands, _true_chances(strands, people), strict=True):
        some, rows = strand.of(people)
        sheets = draw_sheets(some.sheets, chances, rng)
        places, first, second = some.rows(*ends)
        chosen[strand.exam, places] -= 1
        rate = rates[strand.exam, places] * (chosen[strand.exam, places] == 0)
        copiers, sources = np.where(rng.random(len(places)) < 0.5, [first, second], [second, first])
        own, theirs = sheets.answers[copiers], sheets.answers[sources]
        copied = (rng.random(own.shape, np.float32) < rate[:, None]) & (own >= 0) & (theirs >= 0)
        sheets.answers[copiers] = np.where(copied, theirs, own)
        drawn.append(replace(some, sheets=sheets))
        true.append(replace(drawn[-1], rarity=rarity_of(sheets.answers, chances)))
        sittings.append(Sitting.of(drawn[-1], rows, strand.source.stranger(rows, sheets)))
    tilt_to_traits(sittings, len(people))
    estimated = [
        replace(strand, rarity=rarity_of(sitting.sheets.answers, sitting.chances))
        for strand, sitting in zip(drawn, sittings, strict=True)
    ]
    return by_exam(estimated, *ends), by_exam(true, *ends, runs=False)


def _true_chances(strands: Sequence[Strand], people: Rows) -> Iterator[Floats]:
    """For each strand, those of the people who sat it. As strangers, they shun no answer."""
    distinct, place = np.unique(people, return_inverse=True)
    taken = [strand.of(distinct) for strand in strands]
    sittings = [
        Sitting.of(some, rows, some.source.stranger(rows, some.sheets)) for some, rows in taken
    ]
    tilt_to_traits(sittings, len(distinct))
    for (some, _), sitting in zip(taken, sittings, strict=True):
        rows = some.row_of[place]
        yield sitting.chances[rows[rows >= 0]]
