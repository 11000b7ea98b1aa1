"""Searching an exam for rings, leaked keys and wrong answers that were taught."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.blocks import Scheduler
from sidelong.data.exam import BLANK
from sidelong.evidence.chance_level import ChanceLevel
from sidelong.evidence.circles import (
    NO_SOURCE,
    TAUGHT_ANSWERS,
    Answers,
    Circle,
    Judgement,
    Pool,
    Sample,
    grow_key,
    grow_ring,
    judge,
    likely_sources,
    rigid_rarity,
    sheet_scores,
)
from sidelong.evidence.excuses import Excuse, excuse_for
from sidelong.models.honest.curves import FITTED_PEOPLE, completed_key
from sidelong.models.honest.model import HonestModel, fit_honest_model, rarity_of
from sidelong.models.honest.sheets import Floats, Mask, Options, Rows, Sheets

SAMPLE = 1_000
_PATTERNED_ANSWERS = 4  # the rigid model knows no habits, so people with so many are set aside
_JUDGED_MEMBERS, _JUDGED_OTHERS = 60, 300
_FEWEST_OTHERS = 5
_MOST_SEEDS, _MOST_FAILURES = 30, 2
_LEAK_RATE = 0.95
_LEAST_BEYOND, _MOST_FROM_STRONGEST = 2.0, 8.0
_DOUBTING_INFLATION = 1.15  # a ring changes the fit only if it would survive this correction
_INNOCENT_ODDS = 5.0  # log odds against a lesson or an elite that looks like a given circle
# A lesson accuses nobody, so it needs far less proof than a ring.
_HOPELESS_LESSON, _LEAST_PROMISE, _FEWEST_PUPILS = -9.0, 12.0, 6


class Ring(NamedTuple):
    """A circle that stood up, with everybody who may belong to it."""

    kind: str  # "ring" or "leak"
    found: Judgement
    source: int
    members: Rows  # more likely in it than not, without the source
    scores: Floats  # each member's own log likelihood ratio

    def evidence(self, inflation: float) -> float:
        """Its log likelihood ratio. Inflation is in what was seen, not in the search's cost."""
        whole, beyond, search, _ = self.found
        return min((whole + search) / inflation - search, beyond / inflation + _INNOCENT_ODDS)


class Lesson(NamedTuple):
    """A few wrong answers shared by people who are otherwise no more alike than strangers."""

    sheet: Answers  # negative on the other items
    pupils: Rows

    def struck_from(self, sheets: Sheets) -> Sheets:
        answers = sheets.answers.copy()
        theirs = answers[self.pupils]
        answers[self.pupils] = np.where(theirs == self.sheet, BLANK, theirs)
        return sheets._replace(answers=answers)


@dataclass
class RingSearch:
    """Finds rings one by one. It stops at a lesson, which calls for a new fit."""

    sheets: Sheets
    options: Options
    model: HonestModel
    rarity: NDArray[np.float32]
    patterned: Rows  # each person's number of answers that only follow a pattern
    eligible: Rows  # in an order whose beginning is a fair sample
    scheduler: Scheduler
    rings: list[Ring] = field(default_factory=list)
    lesson: Lesson | None = None
    excused: dict[Excuse, Rows] = field(default_factory=dict)
    _tried: set[tuple[int, frozenset[int]]] = field(default_factory=set)

    def in_sample(self) -> None:
        """Look for circles large enough to shift the model.

        The fitted model can take a shared sheet for a level of ability, and then sees nothing
        rare in it. So the search starts under a rigid model, which cannot.
        """
        for choose_pool in (self._rigid_sample, self._best_fitted, self._fitted_sample):
            if not self.lesson and (pool := choose_pool()) and len(pool.rows) > _FEWEST_OTHERS:
                self._try(((pool, seed) for seed in likely_sources(pool)), refit=True)

    def around(self, seeds: Rows) -> None:
        """Look among everybody for small circles around these people."""

        def pool_of(seed: int) -> tuple[Pool, int]:
            scores = sheet_scores(self.sheets.answers, self.rarity, self.sheets.answers[seed], 0.4)
            scores[seed] = np.inf
            rows = self._free()
            nearest = rows[np.argsort(-scores[rows], kind="stable")[:SAMPLE]]
            return self._pool(nearest)._replace(population=len(self.eligible)), 0

        seeds = seeds[np.isin(seeds, self._free())]
        self._try((pool_of(s) for s in seeds if s not in _rows_of(self.rings)), refit=False)

    def crowd(self, evidence: float) -> Rows:
        """The people of rings this certain, unless too few others would remain."""
        rows = _rows_of(r for r in self.rings if r.evidence(_DOUBTING_INFLATION) >= evidence)
        return (
            rows if np.isin(self.eligible, rows, invert=True).sum() >= _FEWEST_OTHERS else rows[:0]
        )

    def _fitted_sample(self) -> Pool:
        return self._pool(self._free()[:SAMPLE])

    def _rigid_sample(self, people: int = SAMPLE) -> Pool:
        rows = self._free()[:people]
        pool = self._pool(rows[self.patterned[rows] < _PATTERNED_ANSWERS])
        return pool._replace(rarity=rigid_rarity(pool), population=len(rows))

    def _best_fitted(self) -> Pool | None:
        """In a large exam, the people whom the fit suits far better than the rigid model does."""
        if len(self.eligible) <= SAMPLE:
            return None
        pool = self._rigid_sample(FITTED_PEOPLE)
        gain = np.log(pool.rarity / self.rarity[pool.rows]).sum(axis=1)
        return pool.take(np.argsort(-gain, kind="stable")[: SAMPLE // 2])

    def _try(self, seeds: Iterable[tuple[Pool, int]], *, refit: bool) -> None:
        failures = _MOST_FAILURES
        self.lesson = None
        for pool, seed in islice(seeds, _MOST_SEEDS + len(_rows_of(self.rings))):
            free = ~np.isin(pool.rows, _rows_of(self.rings))
            if not free[seed] or free.sum() < _FEWEST_OTHERS + 3:
                continue
            pool, seed = pool.take(free), int(free[:seed].sum())
            key = grow_key(pool, pool.answers[seed])
            circles = sorted([key, grow_ring(pool, seed)], key=lambda circle: -circle.promise)
            failures -= not any(self._examine(c, key, pool, seed, refit) for c in circles)
            if self.lesson or not failures:
                return

    def _examine(self, circle: Circle, key: Circle, pool: Pool, seed: int, refit: bool) -> bool:
        """Keep the circle as a ring or a lesson, if it is one."""
        identity = circle.source, frozenset(circle.members.tolist())
        hopeless = _HOPELESS_LESSON if _may_be_lesson(circle) else 0
        if circle.promise <= hopeless or identity in self._tried:
            return False
        self._tried.add(identity)
        model = self.model
        if refit:
            if len(others := self._others(circle)[:SAMPLE]) < _FEWEST_OTHERS:
                return False
            model = fit_honest_model(self.sheets, self.options, others, self.scheduler)
            rarity = rarity_of(pool.answers, model.chances(self.sheets, pool.rows))
            pool = pool._replace(rarity=rarity)
            regrown = [grow_key(pool, key.sheet), grow_key(pool, pool.answers[seed])]
            regrown += [] if circle is key else [grow_ring(pool, seed)]
            circle = max(regrown, key=lambda grown: grown.promise)
        others = self._others(circle)[:_JUDGED_OTHERS]
        if circle.promise <= 0 or len(others) < _FEWEST_OTHERS:
            return False
        members = circle.members[:: 1 + len(circle.members) // _JUDGED_MEMBERS]
        inside, outside = (
            Sample(self.sheets.answers[rows], model.chances(self.sheets, rows))
            for rows in (members, others)
        )
        # First without the strongest, so that one copied sheet does not vouch for a ring.
        found = judge(circle, Sample(inside.answers[1:], inside.chances[1:]), outside, pool)
        if found.whole > 0 and found.beyond > _LEAST_BEYOND:
            excuse = excuse_for(found.sheet, inside.answers, outside.answers, self.chance_level)
            if excuse:
                self.excused[excuse] = np.union1d(self.excused.get(excuse, members), circle.members)
                return False
            full = judge(circle, inside, outside, pool)
            found = full._replace(whole=min(full.whole, found.whole + _MOST_FROM_STRONGEST))
            self.rings.append(self._ring(circle, found, model, pool.population))
            return True
        if _may_be_lesson(circle) and circle.promise > _LEAST_PROMISE and found.beyond < 0:
            scores = self._scores(model, circle.sheet, circle.rate)
            even_odds = log(pool.population / len(circle.members))
            self.lesson = Lesson(circle.sheet, np.flatnonzero(scores > even_odds))
        return self.lesson is not None

    @cached_property
    def chance_level(self) -> ChanceLevel:
        return ChanceLevel(self.sheets, self.options, self._usual)

    @cached_property
    def _usual(self) -> Mask:
        """The key or the most popular option. A ring could pass for the ablest."""
        return completed_key(self.options.key, self.model.popularity * self.options.offered)

    def _ring(self, circle: Circle, found: Judgement, model: HonestModel, among: int) -> Ring:
        of_key = circle.source == NO_SOURCE
        scores = self._scores(model, found.sheet, _LEAK_RATE if of_key else circle.rate)
        members = np.flatnonzero(scores > max(log(among / len(circle.members)), 1.0))
        members = members[members != circle.source]
        partial = (found.sheet >= 0).sum() < 0.7 * len(found.sheet)
        kind = "leak" if of_key and partial else "ring"
        return Ring(kind, found, circle.source, members, scores[members])

    def _scores(self, model: HonestModel, sheet: Answers, rate: float) -> Floats:
        rarity = self.rarity
        if model is not self.model:
            rarity = model.rarity(self.sheets, self.scheduler)[0]
        return sheet_scores(self.sheets.answers, rarity, sheet, rate)

    def _free(self) -> Rows:
        return self.eligible[~np.isin(self.eligible, _rows_of(self.rings))]

    def _others(self, circle: Circle) -> Rows:
        rows = self._free()
        return rows[~np.isin(rows, circle.members) & (rows != circle.source)]

    def _pool(self, rows: Rows) -> Pool:
        return Pool(rows, self.sheets.answers[rows], self.rarity[rows], self._usual, len(rows))


def _may_be_lesson(circle: Circle) -> bool:
    few = circle.source == NO_SOURCE and (circle.sheet >= 0).sum() <= TAUGHT_ANSWERS
    return bool(few and len(circle.members) >= _FEWEST_PUPILS)


def _rows_of(rings: Iterable[Ring]) -> Rows:
    rows = [np.append(ring.members, ring.source) for ring in rings]
    return np.unique(np.concatenate([[NO_SOURCE], *rows]))[1:]
