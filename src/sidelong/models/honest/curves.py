"""How the chance of each option changes with ability: the nominal model with a bend."""

from typing import NamedTuple

import numpy as np

from sidelong.compute.blocks import Scheduler
from sidelong.models import em
from sidelong.models.honest.ability import STRETCH, Chain, count_answers, weigh_states
from sidelong.models.honest.sheets import Floats, Mask, Options, Sheets, option_counts
from sidelong.models.model import Prior
from sidelong.models.nominal import KEY_SLOPE, centred
from sidelong.tuning import ANSWERING

ABILITIES = np.linspace(-3.6, 4.2, 27)
_NORMAL = np.exp(-(ABILITIES**2) / 2) / np.exp(-(ABILITIES**2) / 2).sum()
_BEND = 2 * np.hypot(1, ABILITIES)
DESIGN = np.column_stack([np.ones_like(ABILITIES), ABILITIES, _BEND - _NORMAL @ _BEND])

# Five more states lie off the scale: guessing, and two degrees of mastery of the key and of
# what the ablest choose. Without them a small class makes perfect sheets look improbable.
_OFF_SCALE = np.array(ANSWERING.off_scale)
_START = np.concatenate([_NORMAL * (1 - _OFF_SCALE.sum()), _OFF_SCALE])
_ABLEST = int(np.searchsorted(ABILITIES, ANSWERING.ablest))

_LEAST_SDS = np.array(ANSWERING.least_sds)
_RAREST_ANSWER = 1e-4

# Steps of EM and the sheets that each uses: more would not change the curves noticeably.
_SCHEDULE = ((4, 2_000), (4, 2_000), (4, 4_000), (3, 30_000))
FITTED_PEOPLE = _SCHEDULE[-1][1]
_CELLS_A_TASK = 60_000


class Curves(NamedTuple):
    """Chances of answers as (items, options, states)."""

    table: Floats
    left_out: Floats  # the same, had one person who gave that answer not been in the fit
    chain: Chain
    key: Mask  # (items, options) completed by what the ablest choose


def fit_curves(sheets: Sheets, options: Options, scheduler: Scheduler) -> Curves:
    """Fit by EM, with priors learnt from the items. The first sheets must be a fair sample."""
    offered, key, _ = options
    counts = option_counts(sheets.answers, offered.shape[1])
    usual = completed_key(key, np.where(offered, counts, -1))
    coefficients = np.zeros((*offered.shape, DESIGN.shape[1]))
    coefficients[..., 0], coefficients[..., 1] = np.log(counts + 0.5), KEY_SLOPE * usual
    coefficients = centred(coefficients, offered)
    shifts = np.full(-(-len(offered) // STRETCH), ANSWERING.rarest_shift, dtype=np.float32)
    chain = Chain(_START.astype(np.float32), _moves().astype(np.float32), shifts)
    sds = _LEAST_SDS
    for steps, people in _SCHEDULE:
        sample = sheets.take(slice(people))
        for _ in range(steps):
            prior = _prior(coefficients, offered, usual, sds)
            chances = em.option_chances(coefficients, offered, DESIGN)[0]
            table = _with_off_scale(chances, chances, options)
            choosers, shifted = _expect(sample, table, chain, scheduler)
            exposure = choosers.sum(axis=1)
            expected = em.Expected(0.0, choosers @ DESIGN, exposure)
            coefficients = em.m_step(coefficients, offered, DESIGN, expected, prior)
            chain = chain._replace(shifts=_learnt(chain.shifts, shifted, len(sample.answers)))
        chances = em.option_chances(coefficients, offered, DESIGN)[0]
        covariance = _covariance(chances, exposure, prior)
        spread = (coefficients - prior.means) ** 2 + np.einsum("ivtvt->ivt", covariance)
        sds = np.maximum(np.sqrt(spread[offered].mean(axis=0)), _LEAST_SDS)
        usual = completed_key(key, chances[..., _ABLEST])
    table = _with_off_scale(chances, chances, options)
    left_out = _with_off_scale(_left_out(chances, covariance), chances, options)
    return Curves(table, left_out, chain, usual)


def state_posterior(sheets: Sheets, table: Floats, chain: Chain) -> tuple[Floats, Floats]:
    """Each person's state in each stretch, and the expected number of shifts before each."""
    posterior = np.empty((len(sheets.answers), len(chain.shifts), len(_START)), np.float32)
    shifted = np.zeros(len(chain.shifts))
    weigh_states(sheets, table, chain, posterior, shifted)
    return posterior, shifted


def batches(people: int, items: int) -> list[slice]:
    """Slices that depend on the exam alone, so that sums never depend on the scheduler."""
    size = max(_CELLS_A_TASK // items, 200)
    return [slice(first, first + size) for first in range(0, people, size)]


def _expect(
    sheets: Sheets, table: Floats, chain: Chain, scheduler: Scheduler
) -> tuple[Floats, Floats]:
    def count(everybody: Sheets, batch: slice) -> tuple[Floats, Floats]:
        some, counts = everybody.take(batch), np.zeros(table.shape)
        posterior, shifted = state_posterior(some, table, chain)
        count_answers(some, posterior, counts)
        return counts, shifted

    choosers, shifts = np.zeros(table.shape), np.zeros(len(chain.shifts))
    tasks = batches(*sheets.answers.shape)
    for counts, shifted in Scheduler(scheduler.threads).map(count, sheets, tasks, "Fitting"):
        choosers += counts
        shifts += shifted
    return choosers[..., : len(ABILITIES)], shifts


def _learnt(shifts: Floats, shifted: Floats, people: int) -> Floats:
    """An EM step for the chances of a shift, lengthened because plain EM crawls here."""
    pseudo = ANSWERING.shift_pseudo_people
    ratio = (shifted / shifts + pseudo) / (people + pseudo)
    return np.clip(shifts * np.minimum(ratio**3, 2.0), ANSWERING.rarest_shift, 0.95).astype(
        np.float32
    )


def _moves() -> Floats:
    """Most shifts lead to a nearby ability; the rest lead anywhere, or to guessing."""
    on_scale = len(ABILITIES)
    levels = np.concatenate([ABILITIES, [-2.0], np.full(len(_OFF_SCALE) - 1, 3.0)])
    near = _START * np.exp(-(((levels[:, None] - levels) / ANSWERING.shift_sd) ** 2) / 2)
    far = ANSWERING.far_shifts
    moves = (1 - 2 * far) * near / near.sum(axis=1, keepdims=True) + far * _START
    moves[:, on_scale] += far
    return moves


def _prior(coefficients: Floats, offered: Mask, usual: Mask, sds: Floats) -> Prior:
    """Keys are more popular and steeper than distractors, by as much as this exam shows."""
    gaps = np.zeros(DESIGN.shape[1])
    if (offered & ~usual).any():
        gaps = coefficients[usual].mean(axis=0) - coefficients[offered & ~usual].mean(axis=0)
    gaps = np.array([gaps[0], (gaps[1] + KEY_SLOPE) / 2, 0.0])
    means = centred(usual[..., None] * gaps, offered)
    return Prior(means, np.broadcast_to(sds**-2, means.shape).copy())


def completed_key(key: Mask, appeal: Floats) -> Mask:
    """The key, and the most appealing option of each item that has none."""
    favourite = np.arange(key.shape[1]) == appeal.argmax(axis=1)[:, None]
    return np.where(key.any(axis=1, keepdims=True), key, favourite)


def _with_off_scale(on_scale: Floats, chances: Floats, options: Options) -> Floats:
    offered, key, _ = options
    ablest = chances[..., _ABLEST]
    states = [offered / offered.sum(axis=1, keepdims=True)]
    for known in (key, np.zeros_like(key)):
        on_key = completed_key(known, ablest) * ablest
        mastered = on_key / on_key.sum(axis=1, keepdims=True)
        states += [degree * mastered + (1 - degree) * ablest for degree in ANSWERING.mastery]
    table = np.concatenate([on_scale, np.stack(states, axis=2)], axis=2)
    return np.ascontiguousarray(np.maximum(table, _RAREST_ANSWER) * offered[..., None], np.float32)


def _covariance(chances: Floats, exposure: Floats, prior: Prior) -> Floats:
    """(items, options, terms, options, terms) of the coefficients."""
    matrix = em.information(chances, exposure, DESIGN)
    diagonal = range(matrix.shape[1])
    matrix[:, diagonal, diagonal] += prior.precisions.reshape(len(matrix), -1)
    return np.linalg.inv(matrix).reshape(*prior.means.shape, *prior.means.shape[1:])


def _left_out(chances: Floats, covariance: Floats) -> Floats:
    """One Newton step on each option's log-odds, with one of its choosers taken out of the fit.

    Otherwise a very weak student bends a small class's curves toward their own answers.
    """
    left_out = np.empty_like(chances)
    for node, terms in enumerate(DESIGN):
        chance = np.clip(chances[..., node], 1e-12, 1 - 1e-9)
        logits = np.einsum("ivaw,a->ivw", covariance @ terms, terms)
        contrast = np.eye(chance.shape[1]) - chance[:, None, :]
        variance = ((contrast @ logits) * contrast).sum(axis=2) / (1 - chance) ** 2
        leverage = np.minimum(variance * chance * (1 - chance), 0.5)
        step = np.minimum(variance * (1 - chance) / (1 - leverage), ANSWERING.longest_step)
        left_out[..., node] = chance / (chance + (1 - chance) * np.exp(step))
    return left_out
