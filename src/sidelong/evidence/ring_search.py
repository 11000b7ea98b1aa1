"""Searching a paper for rings and leaked keys, as a function of its fitted model."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.blocks import Scheduler
from sidelong.data.exam import BLANK
from sidelong.evidence.chance_level import ChanceLevel
from sidelong.evidence.likeness import match_variance, usual_inflation
from sidelong.evidence.ring_candidates import (
    NO_SOURCE,
    Candidate,
    Pool,
    grow_key,
    grow_ring,
    likely_sources,
    once_a_sheet,
    rigid_rarity,
    sheet_scores,
)
from sidelong.evidence.ring_judgement import Judgement, Sample, innocent_reason, judge
from sidelong.models.honest.curves import FITTED_PEOPLE, completed_key
from sidelong.models.honest.links import find_links
from sidelong.models.honest.model import HonestModel, fit_honest_model, rarity_of
from sidelong.models.honest.sheets import Floats, Mask, Options, Rows, Sheets, option_counts
from sidelong.tuning import RINGS

_SAMPLE = 1_000
_JUDGED_MEMBERS, _JUDGED_OTHERS = 60, 300
_SMALLEST_POOL = RINGS.fewest_holders + 4


@dataclass(frozen=True, eq=False)
class Fit:
    """A model of a paper, and what it makes of every sheet."""

    sheets: Sheets
    options: Options
    eligible: Rows  # everybody, but one of each team; the first are a fair sample
    model: HonestModel
    rarity: NDArray[np.float32]
    patterned: Rows  # each person's number of answers that only follow a pattern
    scheduler: Scheduler

    @cached_property
    def usual(self) -> Mask:
        """The key or the most popular option. A ring could pass for the ablest."""
        return completed_key(self.options.key, self.model.popularity * self.options.offered)

    @cached_property
    def chance_level(self) -> ChanceLevel:
        return ChanceLevel(self.sheets, self.options, self.usual)

    def pool(self, rows: Rows, population: int) -> Pool:
        return Pool(rows, self.sheets.answers[rows], self.rarity[rows], self.usual, population)


class Ring(NamedTuple):
    """A candidate that stood up, with everybody who may belong to it."""

    kind: str  # "ring" or "leak"
    judgement: Judgement
    inflation: float  # the usual one, for the fit that it was judged under
    members: Rows  # more likely in it than not, strongest first; a source leads
    scores: Floats  # each member's own log likelihood ratio; infinite for a source


class Excused(NamedTuple):
    reason: str
    members: Rows


class FoundRings(NamedTuple):
    rings: tuple[Ring, ...] = ()
    excused: tuple[Excused, ...] = ()

    def free(self, rows: Rows) -> Rows:
        return rows[~np.isin(rows, np.concatenate([rows[:0], *(r.members for r in self.rings)]))]


def search_sample(fit: Fit, found: FoundRings) -> FoundRings:
    """Add the rings that are large enough to show in a sample, and so to shift the model.

    The fitted model can take a shared sheet for a level of ability, and then sees nothing rare in
    it. So the search starts under a rigid model, which cannot.
    """
    tried: set[tuple[int, frozenset[int]]] = set()
    for choose_pool in (_rigid_sample, _best_fitted, _fitted_sample):
        pool = choose_pool(fit, found.free(fit.eligible))
        if pool is None or len(pool.rows) < _SMALLEST_POOL:
            continue
        failures = 0
        for seed in pool.rows[likely_sources(pool)]:
            if seed not in pool.rows:
                continue
            more = _grow_from(fit, found, pool, int(np.argmax(pool.rows == seed)), tried)
            failures = 0 if len(more.rings) > len(found.rings) else failures + 1
            found, pool = more, pool.take(np.isin(pool.rows, more.free(pool.rows)))
            if failures == RINGS.patience or len(pool.rows) < _SMALLEST_POOL:
                break
    return found


def search_around(fit: Fit, found: FoundRings, seeds: Iterable[int]) -> FoundRings:
    """Add the rings around these people, each among the people who most resemble them."""
    free, answers = found.free(fit.eligible), fit.sheets.answers
    tried: set[tuple[int, frozenset[int]]] = set()
    for seed in seeds:
        if seed not in free or len(free) < _SMALLEST_POOL:
            continue
        scores = sheet_scores(answers, fit.rarity, answers[seed], RINGS.rates[1])
        scores[seed] = np.inf
        least = np.partition(scores[free], -min(_SAMPLE, len(free)))[-min(_SAMPLE, len(free))]
        nearest = free[scores[free] >= least]
        nearest = nearest[np.argsort(-scores[nearest], kind="stable")[:_SAMPLE]]
        more = _grow_from(fit, found, fit.pool(nearest, len(fit.eligible)), 0, tried)
        found, free = more, FoundRings(more.rings[len(found.rings) :]).free(free)
    return found


def _fitted_sample(fit: Fit, free: Rows) -> Pool:
    return fit.pool(free[:_SAMPLE], len(free[:_SAMPLE]))


def _rigid_sample(fit: Fit, free: Rows) -> Pool | None:
    pool = _without_habits(fit, free[:_SAMPLE])
    return pool._replace(rarity=rigid_rarity(pool, once_a_sheet(pool))) if len(pool.rows) else None


def _best_fitted(fit: Fit, free: Rows) -> Pool | None:
    """In a large exam, the people whom the fit suits far better than the rigid model does."""
    pool = _without_habits(fit, free[:FITTED_PEOPLE])
    if len(pool.rows) <= _SAMPLE:
        return None
    rigid = rigid_rarity(pool, np.ones(len(pool.rows)))
    gain = np.log(rigid / pool.rarity).sum(axis=1)
    return pool._replace(rarity=rigid).take(np.argsort(-gain, kind="stable")[: _SAMPLE // 2])


def _without_habits(fit: Fit, rows: Rows) -> Pool:
    return fit.pool(rows[fit.patterned[rows] < RINGS.patterned_answers], len(rows))


def _grow_from(
    fit: Fit, found: FoundRings, pool: Pool, seed: int, tried: set[tuple[int, frozenset[int]]]
) -> FoundRings:
    """Add the ring or leak that grows from this position of the pool, if one stands up."""
    key = grow_key(pool, pool.answers[seed])
    for candidate in sorted([key, grow_ring(pool, seed)], key=lambda each: -each.rough_evidence):
        identity = candidate.source, frozenset(candidate.members.tolist())
        if candidate.rough_evidence <= 0 or identity in tried:
            continue
        tried.add(identity)
        sample, model, seen = found.free(fit.eligible)[:_SAMPLE], fit.model, pool
        if len(candidate.members) > RINGS.refit_share * pool.population:
            if len(rows := _fitted_beside(candidate, sample)) < 2:
                continue
            model = fit_honest_model(fit.sheets, fit.options, rows, fit.scheduler)
            seen = pool._replace(
                rarity=rarity_of(pool.answers, model.chances(fit.sheets, pool.rows))
            )
            regrown = [grow_key(seen, key.sheet), grow_key(seen, pool.answers[seed])]
            regrown += [] if candidate is key else [grow_ring(seen, seed)]
            candidate = max(regrown, key=lambda each: each.rough_evidence)
        outcome = _examine(fit, model, candidate, sample, pool.population)
        if isinstance(outcome, Ring):
            return found._replace(rings=(*found.rings, outcome))
        if outcome:
            found = found._replace(excused=(*found.excused, outcome))
    return found


def _fitted_beside(candidate: Candidate, sample: Rows) -> Rows:
    """Everybody but the group. Among few, its source is needed to say what is easy or tempting."""
    rows = sample[~np.isin(sample, candidate.members)]
    return rows if len(rows) < RINGS.few_others else rows[rows != candidate.source]


def _examine(
    fit: Fit, model: HonestModel, candidate: Candidate, sample: Rows, population: int
) -> Ring | Excused | None:
    others = _fitted_beside(candidate, sample)[:_JUDGED_OTHERS]
    strangers = fit.sheets.answers[others[others != candidate.source]]
    if candidate.rough_evidence <= 0 or not len(strangers):
        return None
    members = candidate.members[:: 1 + len(candidate.members) // _JUDGED_MEMBERS]
    inside, outside = (
        Sample(fit.sheets.answers[rows], model.chances(fit.sheets, rows))
        for rows in (members, others)
    )
    # Items that go together among the others too count once, whoever shares them.
    links = find_links(*outside, np.arange(len(candidate.sheet)))
    repeats = links.child[links.weight > 0.5]
    sheets = inside.answers.copy()
    inside.answers[:, repeats] = BLANK
    # What strangers prefer to the key may be the true key.
    counts = option_counts(strangers, fit.usual.shape[1])
    usual = fit.usual | (counts > np.maximum(len(strangers) / 2, 0))
    inflation = usual_inflation(match_variance(*inside), int(model.in_fit.sum()))
    rest = judge(candidate, Sample(*(each[1:] for each in inside)), outside, usual, population)
    if rest.evidence(inflation) <= 0 or rest.over_innocent <= RINGS.least_over_innocent:
        return None
    if reason := innocent_reason(rest.sheet, sheets, strangers, fit.chance_level):
        return Excused(reason, candidate.members)
    full = judge(candidate, inside, outside, usual, population)
    most = rest.over_honest - rest.search + full.search + RINGS.most_from_strongest
    judgement = full._replace(over_honest=min(full.over_honest, most))
    of_key, sheet = candidate.source == NO_SOURCE, judgement.sheet
    rarity = fit.rarity if model is fit.model else model.rarity(fit.sheets, fit.scheduler)[0]
    telling = sheet.copy()
    telling[repeats] = BLANK
    scores = sheet_scores(
        fit.sheets.answers, rarity, telling, RINGS.key_rate if of_key else candidate.rate
    )
    scores[np.arange(len(scores)) == candidate.source] = np.inf
    likely = np.flatnonzero(scores > max(log(population / len(candidate.members)), 1.0))
    likely = likely[np.argsort(-scores[likely], kind="stable")]
    kind = "leak" if of_key and (sheet >= 0).mean() < RINGS.rates[2] else "ring"
    return Ring(kind, judgement, inflation, likely, scores[likely])
