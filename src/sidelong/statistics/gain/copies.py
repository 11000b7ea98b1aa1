"""Simulated copies of an exam in two parts, with or without copying on the suspect part."""

import numpy as np

from sidelong.data.exam import BLANK
from sidelong.models import posterior_abilities
from sidelong.models.model import Floats
from sidelong.models.sheets import in_standard_order
from sidelong.simulation import draw_answers
from sidelong.simulation.planting import scattered_items
from sidelong.statistics.gain.parts import Subtest

_ABLE_SHARE = 0.25


def honest_people(
    suspect: Subtest, secure: Subtest, count: int, rng: np.random.Generator
) -> tuple[Subtest, Subtest, Floats]:
    """Both parts and the abilities of people who answer by the model.

    Each takes a real person's blanks, and an ability that is plausible for that person.
    """
    sheets = in_standard_order(np.hstack([suspect.answers, secure.answers]))[:count]
    model = suspect.model.followed_by(secure.model)
    means, sds = posterior_abilities(model, sheets)
    like = np.arange(count) % len(sheets)
    abilities = rng.normal(means[like], sds[like])
    answers = draw_answers(model, abilities, rng)
    answers[sheets[like] < 0] = BLANK
    first, second = np.hsplit(answers, [suspect.answers.shape[1]])
    return Subtest(suspect.model, first), Subtest(secure.model, second), abilities


def plant_copiers(
    suspect: Subtest, abilities: Floats, copiers: int, copied: float, rng: np.random.Generator
) -> np.ndarray:
    """Let people from outside the ablest quarter copy from people in it, in place.

    Each copies a share of the suspect items, drawn at random. Returns the copiers' rows.
    """
    ranked = np.argsort(-abilities)
    able, others = np.split(ranked, [max(round(_ABLE_SHARE * len(ranked)), 1)])
    rows = rng.permutation(others)[:copiers]
    theirs = suspect.answers[rng.choice(able, len(rows))]
    counts = np.full(len(rows), max(round(copied * theirs.shape[1]), 1))
    chosen = scattered_items(np.ones(theirs.shape, dtype=np.bool_), counts, rng)
    suspect.answers[rows] = np.where(chosen & (theirs >= 0), theirs, suspect.answers[rows])
    return rows
