"""Growing a candidate from one sheet: a ring around it, or the holders of one key.

Any search will do, because a candidate is then charged for all that could have been chosen.
"""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.jit import kernel
from sidelong.engine.ratio import match_gain
from sidelong.models.honest.sheets import Floats, Mask, Rows, option_counts
from sidelong.tuning import RINGS

Answers = NDArray[np.int8]

NO_SOURCE = -1
_LOOSE, _PARTIAL, _MOST = RINGS.rates[:3]


class Candidate(NamedTuple):
    members: Rows  # strongest first, without the source
    sheet: Answers  # what they share; negative on the other items
    rate: float  # how much of it each has
    source: int  # the row of a ring's sheet; NO_SOURCE for a key
    rough_evidence: float  # a log likelihood ratio, net of the search


class Pool(NamedTuple):
    """The people among whom rings are sought."""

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


def rigid_rarity(pool: Pool, weights: Floats) -> NDArray[np.float32]:
    """Rarity by popularity alone, with the odds of a right answer scaled by the person's score."""
    answers, answered = np.maximum(pool.answers, 0), pool.answers >= 0
    items, options = np.arange(answers.shape[1]), range(pool.usual.shape[1])
    shares = np.column_stack([weights @ (pool.answers == option) for option in options]) + 0.25
    shares /= shares.sum(axis=1, keepdims=True)
    right, easiness = pool.usual[items, answers] & answered, (shares * pool.usual).sum(axis=1)
    odds = (right.sum(axis=1) + 1) / ((answered & ~right).sum(axis=1) + 1)
    skill = (odds / np.quantile(odds, 0.5, weights=weights, method="inverted_cdf"))[:, None]
    chance = shares[items, answers] * np.where(right, skill, 1) / (1 + (skill - 1) * easiness)
    return (1 / chance).astype(np.float32)


def once_a_sheet(pool: Pool) -> Floats:
    """Weights under which people with nearly the same wrong answers count as one."""
    wrong = (pool.answers[..., None] == np.arange(pool.usual.shape[1])) & ~pool.usual
    flat = wrong.reshape(len(wrong), -1).astype(np.float32)
    shared, own = flat @ flat.T, flat.sum(axis=1)
    alike = shared > np.maximum(RINGS.near_copy * np.maximum(own, own[:, None]), RINGS.tricky_items)
    return 1 / np.maximum(alike.sum(axis=1), 1)


def likely_sources(pool: Pool) -> Rows:
    """Positions in the pool, first those whose sheet several others resemble."""
    people, rate = len(pool.rows), (_LOOSE + _PARTIAL) / 2
    chosen = pool.answers[..., None] == np.arange(pool.usual.shape[1])
    answered = (pool.answers >= 0).astype(np.float32)
    gains = (match_gain(pool.rarity, rate) - log(1 - rate))[..., None] * chosen
    scores = gains.reshape(people, -1) @ chosen.reshape(people, -1).T.astype(np.float32)
    scores += log(1 - rate) * (answered @ answered.T)
    np.fill_diagonal(scores, -np.inf)
    # The cap keeps one copied sheet from outranking a ring.
    ratios = np.exp(np.minimum(scores, log(people) + 2))
    return np.argsort(-np.log1p(0.05 * ratios).sum(axis=0).round(2), kind="stable")


def grow_ring(pool: Pool, source: int) -> Candidate:
    """The people who most likely copied the sheet at this position of the pool."""
    rings = []
    for rate in RINGS.rates:
        scores = pool.scores(pool.answers[source], rate)
        scores[source] = -np.inf
        members, evidence = _worthwhile(scores, pool.population, fewest=2)
        # One copier is the business of the test of pairs.
        evidence -= scores[members[0]]
        rings.append(
            Candidate(
                pool.rows[members], pool.answers[source], rate, int(pool.rows[source]), evidence
            )
        )
    return max(rings, key=lambda ring: ring.rough_evidence)


def grow_key(pool: Pool, sheet: Answers) -> Candidate:
    """The wrong answers that go together among the people who resemble this sheet.

    Right answers play no part in choosing the holders, so they can later tell a leak from a lesson.
    """
    scores = pool.scores(wrong_only(sheet, pool.usual), _LOOSE)
    members, evidence = _worthwhile(scores, pool.population, RINGS.fewest_holders + 2)
    for _ in range(5):
        answers = pool.answers[members]
        sheet = wrong_only(consensus(answers, pool.usual), pool.usual)
        gains = match_gain(pool.rarity[members] * (answers == sheet), _MOST)
        gains = (gains * (answers >= 0)).sum(axis=0)
        cost = log(len(sheet))
        sheet[gains < max(cost, 0.2 * gains[sheet >= 0].max(initial=0))] = -1
        scores = pool.scores(sheet, _MOST)
        members, evidence = _worthwhile(scores, pool.population, RINGS.fewest_holders)
        evidence -= cost * (sheet >= 0).sum() + scores[members[0]]
    if (sheet >= 0).sum() < 2:
        evidence = -np.inf
    return Candidate(pool.rows[members], sheet, _MOST, NO_SOURCE, evidence)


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


def consensus(answers: Answers, usual: Mask) -> Answers:
    return option_counts(answers, usual.shape[1]).argmax(axis=1).astype(np.int8)


def wrong_only(sheet: Answers, usual: Mask) -> Answers:
    return np.where(usual[np.arange(len(sheet)), np.maximum(sheet, 0)], np.int8(-1), sheet)
