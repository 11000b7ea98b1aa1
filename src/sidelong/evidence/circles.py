"""Several people who share answers: a ring around one sheet, or the holders of one key.

A circle is found by any search and then judged by a likelihood ratio that is charged for every
circle of its size that could have been chosen. One over that ratio bounds its p-value.
"""

from __future__ import annotations

from math import lgamma, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.jit import kernel
from sidelong.engine.ratio import match_gain
from sidelong.models.honest.sheets import Floats, Mask, Rows, chance_of, option_counts

Answers = NDArray[np.int8]

NO_SOURCE = -1
# So many shared wrong answers can come from a lesson or a bad textbook.
TAUGHT_ANSWERS = 10
_DOUBTED_IN_RING = 3
_COST_OF_TAUGHT = 1.5  # log odds against any one wrong answer of a ring having been taught

_RING_RATES = (0.3, 0.5, 0.7, 0.9)
_KEY_RATE = 0.95
_LOOSE_KEY_RATE = 0.7
_SHARE_IN_KEY = 0.3
_FEWEST_HOLDERS = 4

# An option's log-odds are uncertain once the circle is set aside, so the ratio averages over them.
_OFFSETS = np.linspace(-4.5, 4.5, 19, dtype=np.float32)
_OFFSET_SD = 1.5
_TRUST_IN_OTHERS = 0.7


class Circle(NamedTuple):
    members: Rows  # strongest first, without the source
    sheet: Answers  # what they share; negative on the other items
    rate: float  # how much of it each has
    source: int  # the row of a ring's sheet; NO_SOURCE for a key
    promise: float  # a rough log likelihood ratio, net of the search


class Pool(NamedTuple):
    """The people among whom circles are sought."""

    rows: Rows
    answers: Answers
    rarity: NDArray[np.float32]
    usual: Mask  # (items, options)
    population: int  # how many people the pool was chosen from

    def take(self, kept: Mask | Rows) -> Pool:
        return self._replace(
            rows=self.rows[kept], answers=self.answers[kept], rarity=self.rarity[kept]
        )

    def scores(self, sheet: Answers, rate: float) -> Floats:
        return sheet_scores(self.answers, self.rarity, sheet, rate)


class Sample(NamedTuple):
    answers: Answers
    chances: Floats  # (people, items, options)


class Judgement(NamedTuple):
    """Log likelihood ratios of a circle."""

    whole: float  # net of the search
    beyond: float  # against the best innocent explanation: a lesson, or ability
    search: float  # what the search cost
    sheet: Answers


def sheet_scores(answers: Answers, rarity: Floats, sheet: Answers, rate: float) -> Floats:
    """Each person's log likelihood ratio for having copied this sheet."""
    scores = np.empty(len(answers))
    _score_against(answers, rarity, np.array(sheet, dtype=np.int8), rate, scores)
    return scores


@kernel
def _score_against(
    answers: Answers, rarity: Floats, sheet: Answers, rate: float, scores: Floats
) -> None:
    for person in range(len(answers)):
        ratio, scores[person] = 1.0, 0.0
        for item in range(len(sheet)):
            answer = answers[person, item]
            if min(answer, sheet[item]) >= 0:
                ratio *= 1 - rate + rate * rarity[person, item] * (answer == sheet[item])
            if item % 64 == 63 or item == len(sheet) - 1:
                scores[person] += np.log(ratio)
                ratio = 1.0


def rigid_rarity(pool: Pool) -> NDArray[np.float32]:
    """Rarity by popularity alone, with the odds of a right answer scaled by the person's score."""
    answers, answered = np.maximum(pool.answers, 0), pool.answers >= 0
    items = np.arange(answers.shape[1])
    shares = option_counts(pool.answers, pool.usual.shape[1]) + 0.25
    shares /= shares.sum(axis=1, keepdims=True)
    right, easiness = pool.usual[items, answers] & answered, (shares * pool.usual).sum(axis=1)
    odds = (right.sum(axis=1) + 1) / ((answered & ~right).sum(axis=1) + 1)
    skill = (odds / np.median(odds if len(odds) else 1))[:, None]
    chance = shares[items, answers] * np.where(right, skill, 1) / (1 + (skill - 1) * easiness)
    return (1 / chance).astype(np.float32)


def likely_sources(pool: Pool) -> Rows:
    """Positions in the pool, first those whose sheet several others resemble."""
    people, rate = len(pool.rows), 0.4
    chosen = pool.answers[..., None] == np.arange(pool.usual.shape[1])
    answered = (pool.answers >= 0).astype(np.float32)
    gains = (match_gain(pool.rarity, rate) - log(1 - rate))[..., None] * chosen
    scores = gains.reshape(people, -1) @ chosen.reshape(people, -1).T.astype(np.float32)
    scores += log(1 - rate) * (answered @ answered.T)
    np.fill_diagonal(scores, -np.inf)
    # The cap keeps one copied sheet from outranking a ring.
    ratios = np.exp(np.minimum(scores, log(people) + 2))
    return np.argsort(-np.log1p(0.05 * ratios).sum(axis=0).round(2), kind="stable")


def grow_ring(pool: Pool, source: int) -> Circle:
    """The people who most likely copied the sheet at this position of the pool."""
    rings = []
    for rate in _RING_RATES:
        scores = pool.scores(pool.answers[source], rate)
        scores[source] = -np.inf
        members, promise = _worthwhile(scores, pool.population, fewest=2)
        # One copier is the business of the test of pairs.
        promise -= scores[members[0]]
        rings.append(
            Circle(pool.rows[members], pool.answers[source], rate, int(pool.rows[source]), promise)
        )
    return max(rings, key=lambda ring: ring.promise)


def grow_key(pool: Pool, sheet: Answers) -> Circle:
    """The wrong answers that go together among the people who resemble this sheet.

    Right answers play no part in choosing the holders, so they can later tell a leak from a lesson.
    """
    scores = pool.scores(_wrong_only(sheet, pool.usual), _RING_RATES[0])
    members, promise = _worthwhile(scores, pool.population, _FEWEST_HOLDERS + 2)
    for _ in range(5):
        answers = pool.answers[members]
        sheet = _wrong_only(_consensus(answers, pool.usual), pool.usual)
        gains = match_gain(pool.rarity[members] * (answers == sheet), _LOOSE_KEY_RATE)
        gains = (gains * (answers >= 0)).sum(axis=0)
        cost = log(len(sheet))
        sheet[gains < max(cost, 0.2 * gains[sheet >= 0].max(initial=0))] = -1
        scores = pool.scores(sheet, _LOOSE_KEY_RATE)
        members, promise = _worthwhile(scores, pool.population, _FEWEST_HOLDERS)
        promise -= cost * (sheet >= 0).sum() + scores[members[0]]
    if (sheet >= 0).sum() < 2:
        promise = -np.inf
    return Circle(pool.rows[members], sheet, _LOOSE_KEY_RATE, NO_SOURCE, promise)


def judge(circle: Circle, members: Sample, others: Sample, pool: Pool) -> Judgement:
    """Judge a circle from the answers and chances of some of its members and of some others."""
    usual, population = pool.usual, pool.population
    search = (
        _search_cost(len(circle.members), population) * len(members.answers) / len(circle.members)
    )
    if circle.source == NO_SOURCE:
        sheet = _consensus(members.answers, usual)
        popularity = ((others.answers == sheet).sum(axis=0) + 0.5) / (len(others.answers) + 1)
        in_key = _item_ratios(sheet, _KEY_RATE, members, others) + np.log(popularity)
        ratios = np.logaddexp(log(1 - _SHARE_IN_KEY), log(_SHARE_IN_KEY) + in_key)
        doubted = _most_telling(ratios, sheet, usual, TAUGHT_ANSWERS, least=log(2))
        whole = ratios.sum() - search
        shared = np.where(in_key > log(20), sheet, -1)
        return Judgement(whole, ratios.sum() - doubted, search, shared)
    ratios = _item_ratios(circle.sheet, circle.rate, members, others)
    whole = ratios.sum() - search - log(population * len(_RING_RATES))
    # Were those answers taught, they would also have done half of the choosing of the members.
    doubted = _most_telling(ratios, circle.sheet, usual, _DOUBTED_IN_RING, least=0.0) + search / 2
    as_lesson = _item_ratios(circle.sheet, _KEY_RATE, members, others) - _COST_OF_TAUGHT
    taught = _most_telling(as_lesson, circle.sheet, usual, TAUGHT_ANSWERS, least=0.0)
    # The ablest share right answers, and a fit without them cannot tell how many to expect.
    able = ratios[_wrong_only(circle.sheet, usual) < 0].sum() + search / 4
    return Judgement(whole, ratios.sum() - max(doubted, taught, able), search, circle.sheet)


def _item_ratios(sheet: Answers, rate: float, members: Sample, others: Sample) -> Floats:
    def log_likelihood(answers: Answers, chances: Floats, copying: float) -> Floats:
        chance = np.clip(chance_of(np.broadcast_to(sheet, answers.shape), chances), 1e-4, 1 - 1e-4)
        missing = (1 - copying) / (1 + (chance / (1 - chance))[..., None] * np.exp(_OFFSETS))
        terms = np.log(np.where((answers == sheet)[..., None], 1 - missing, missing))
        return (terms * ((answers >= 0) & (sheet >= 0))[..., None]).sum(axis=0, dtype=np.float64)

    belief = _TRUST_IN_OTHERS * log_likelihood(*others, 0.0) - (_OFFSETS / _OFFSET_SD) ** 2 / 2
    copied, honest = (
        np.logaddexp.reduce(belief + log_likelihood(*members, copying), axis=1)
        for copying in (rate, 0.0)
    )
    return copied - honest


def _most_telling(ratios: Floats, sheet: Answers, usual: Mask, count: int, least: float) -> float:
    wrong = ratios[(_wrong_only(sheet, usual) >= 0) & (ratios > least)]
    return float(np.sort(wrong)[-count:].sum())


def _worthwhile(scores: Floats, population: int, fewest: int) -> tuple[Rows, float]:
    """The strongest people whose scores pay for choosing them, and what is left over."""
    order = np.argsort(-scores, kind="stable")[:-1]
    sizes = np.arange(1, len(order) + 1)
    # Unbounded, this cost would fall again past half of the people and invite everybody in.
    costs = np.log(np.maximum((population - sizes + 1) / sizes, 1))
    net = np.cumsum(scores[order] - costs)
    size = min(fewest, len(order))
    size += int(net[size - 1 :].argmax())
    return order[:size], float(net[size - 1])


def _search_cost(size: int, population: int) -> float:
    ways = lgamma(population + 1) - lgamma(size + 1) - lgamma(population - size + 1)
    return ways + log(size * (size + 1))


def _consensus(answers: Answers, usual: Mask) -> Answers:
    return option_counts(answers, usual.shape[1]).argmax(axis=1).astype(np.int8)


def _wrong_only(sheet: Answers, usual: Mask) -> Answers:
    return np.where(usual[np.arange(len(sheet)), np.maximum(sheet, 0)], np.int8(-1), sheet)
