"""Judging a candidate ring or leak against honest work and against innocent explanations.

Its likelihood ratio is charged for every group of its size that could have been chosen, so one
over that ratio bounds its p-value.
"""

from math import lgamma, log
from typing import NamedTuple

import numpy as np

from sidelong.evidence.chance_level import ChanceLevel
from sidelong.evidence.ring_candidates import (
    NO_SOURCE,
    Answers,
    Candidate,
    consensus,
    wrong_only,
)
from sidelong.models.honest.sheets import Floats, Mask, chance_of
from sidelong.tuning import RINGS

# An option's log odds are uncertain once the group is set aside, so the ratio averages over them.
_OFFSETS = np.linspace(-3, 3, 19, dtype=np.float32) * RINGS.option_sd


class Sample(NamedTuple):
    answers: Answers
    chances: Floats  # (people, items, options)


class Judgement(NamedTuple):
    """Log likelihood ratios of a candidate."""

    over_honest: float
    over_innocent: float  # against the best innocent explanation: a lesson, or ability
    search: float  # what choosing the members cost
    sheet: Answers

    def evidence(self, inflation: float) -> float:
        """Inflation is in what was seen, not in the search's cost."""
        innocent = self.over_innocent / inflation + RINGS.innocent_odds
        return min(self.over_honest / inflation - self.search, innocent)


def judge(
    candidate: Candidate, members: Sample, others: Sample, usual: Mask, population: int
) -> Judgement:
    """Judge from some members and some others. Sharing `usual` answers may be mere ability."""
    size, sheet = len(candidate.members), candidate.sheet
    ways = lgamma(population + 1) - lgamma(size + 1) - lgamma(population - size + 1)
    search = (ways + log(size * (size + 1))) * len(members.answers) / size
    if candidate.source == NO_SOURCE:
        sheet = consensus(members.answers, usual)
        popularity = ((others.answers == sheet).sum(axis=0) + 0.5) / (len(others.answers) + 1)
        in_key = _item_ratios(sheet, RINGS.key_rate, members, others) + np.log(popularity)
        ratios = np.logaddexp(log(1 - RINGS.share_in_key), log(RINGS.share_in_key) + in_key)
        taught = _most_telling(ratios * (ratios > log(2)), sheet, usual, RINGS.lesson_answers)
        shared = np.where(in_key > log(20), sheet, -1)
        return Judgement(ratios.sum(), ratios.sum() - taught, search, shared)
    ratios = _item_ratios(sheet, candidate.rate, members, others)
    as_lesson = _item_ratios(sheet, RINGS.key_rate, members, others) - RINGS.lesson_cost
    tricky = _most_telling(ratios, sheet, usual, RINGS.tricky_items)
    innocent = max(
        _most_telling(as_lesson, sheet, usual, RINGS.lesson_answers),
        tricky + search * RINGS.search_paid_by_tricks,
        # The ablest share right answers, and a fit without them cannot tell how many to expect.
        ratios[wrong_only(sheet, usual) < 0].sum() + search * RINGS.search_paid_by_ability,
    )
    search += log(population * len(RINGS.rates))
    return Judgement(ratios.sum(), ratios.sum() - innocent, search, sheet)


def innocent_reason(
    sheet: Answers, members: Answers, others: Answers, level: ChanceLevel
) -> str | None:
    """Why these members may share this sheet innocently, in a way that no ratio can weigh."""
    theirs, rest = (
        level.right(answers).sum(axis=1) / np.maximum((answers >= 0).sum(axis=1), 1)
        for answers in (members, others)
    )
    low, high = np.quantile(rest, RINGS.ordinary)
    ordinary = np.median(rest) >= RINGS.consensus and low <= np.median(theirs) <= high
    if not level.keyed and not ordinary:
        return "no_key"
    wrong = (sheet >= 0) & ~level.right(sheet)
    if wrong.sum() <= RINGS.tricky_items and np.median(theirs) + wrong.mean() >= RINGS.mastery:
        return "mastery"
    return "guessing" if level.explains(sheet, members) else None


def _item_ratios(sheet: Answers, rate: float, members: Sample, others: Sample) -> Floats:
    def log_likelihood(answers: Answers, chances: Floats, copying: float) -> Floats:
        chance = np.clip(chance_of(np.broadcast_to(sheet, answers.shape), chances), 1e-4, 1 - 1e-4)
        missing = (1 - copying) / (1 + (chance / (1 - chance))[..., None] * np.exp(_OFFSETS))
        terms = np.log(np.where((answers == sheet)[..., None], 1 - missing, missing))
        return (terms * ((answers >= 0) & (sheet >= 0))[..., None]).sum(axis=0, dtype=np.float64)

    belief = (
        RINGS.trust_in_others * log_likelihood(*others, 0.0) - (_OFFSETS / RINGS.option_sd) ** 2 / 2
    )
    copied, honest = (
        np.logaddexp.reduce(belief + log_likelihood(*members, copying), axis=1)
        for copying in (rate, 0.0)
    )
    return copied - honest


def _most_telling(ratios: Floats, sheet: Answers, usual: Mask, count: int) -> float:
    wrong = ratios[(wrong_only(sheet, usual) >= 0) & (ratios > 0)]
    return float(np.sort(wrong)[-count:].sum())
