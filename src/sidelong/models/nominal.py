"""Fitting Bock's nominal model, and the 2PL as its case of two options."""

import numpy as np
from numpy.typing import NDArray

from sidelong.models import em
from sidelong.models.model import Answers, Floats, Prior
lazy from sidelong.models import kernels

Mask = NDArray[np.bool_]

KEY_SLOPE = 0.9
PRIOR_SDS = np.array([1.0, 0.3])  # of an option's intercept and slope
# Without priors this still fixes the origin, and keeps an unchosen option's intercept finite.
FAINT_PRECISION = 1e-4
_ABLE = 2.5
_FADING_CLASS = 500  # people at which the priors' precision has halved


def option_counts(answers: Answers, width: int) -> Floats:
    """(items, options): how many people chose each."""
    counts = np.zeros((answers.shape[1], width, 1))
    kernels.tally(np.ascontiguousarray(answers), np.ones((len(answers), 1)), counts)
    return counts[..., 0]


def nominal_prior(key: Mask, offered: Mask, people: int) -> Prior:
    """The key's slope lies near 0.9, a distractor's near 0, and every intercept near 0."""
    means = centred(np.stack([np.zeros(key.shape), KEY_SLOPE * key], axis=-1), offered)
    precisions = PRIOR_SDS**-2 / (1 + people / _FADING_CLASS)
    return Prior(means, np.broadcast_to(precisions, means.shape).copy())


def faint(prior: Prior) -> Prior:
    return Prior(prior.means, np.full_like(prior.precisions, FAINT_PRECISION))


def starting_values(answers: Answers, offered: Mask, prior: Prior) -> Floats:
    shares = np.log(option_counts(answers, offered.shape[1]) + 0.5)
    return centred(np.stack([shares, prior.means[..., 1]], axis=-1), offered)


def completed_key(answers: Answers, offered: Mask, key: Mask) -> Mask:
    """The key, with what able people seem to choose wherever it accepts nothing.

    The first guess is the most popular option, which sets the direction of ability.
    """
    known, one_hot = key.any(axis=1, keepdims=True), np.eye(key.shape[1], dtype=np.bool_)
    guess = np.where(known, key, one_hot[option_counts(answers, key.shape[1]).argmax(axis=1)])
    prior = nominal_prior(guess, offered, len(answers))
    found = estimate(answers, offered, prior, starting_values(answers, offered, prior), 1.0, 1)
    appeal = np.where(offered, found.parameters @ [1.0, _ABLE], -np.inf)
    return np.where(known, key, one_hot[appeal.argmax(axis=1)])


def estimate(
    answers: Answers,
    offered: Mask,
    prior: Prior,
    start: Floats,
    tolerance: float,
    threads: int | None,
) -> em.Estimate:
    """The posterior mode of the (intercept, slope) of each option."""

    def update(point: Floats) -> tuple[float, float, Floats]:
        expected = em.e_step(answers, point, offered, em.LINEAR, threads=threads)
        following = em.m_step(point, offered, em.LINEAR, expected, prior)
        return expected.log_likelihood, em.log_prior(point, prior).sum(), following

    return em.maximise(update, start, tolerance)


def centred(coefficients: Floats, offered: Mask) -> Floats:
    real = offered[..., None]
    return (coefficients - coefficients.mean(axis=1, where=real, keepdims=True)) * real
