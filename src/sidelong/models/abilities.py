"""People's abilities under a model. Answers come from `Model.answers_of`; negatives are skipped."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy from numpy.polynomial.polynomial import polyval

from sidelong.models import em
from sidelong.models.model import Answers, Floats, Model
lazy from sidelong.models import kernels

BOUND = 4.0
_SPACING = 0.1
_REACH = 4  # grid points on each side of the best that shape the interpolating polynomial
_STEPS = np.arange(-_REACH, _REACH + 1)
SEARCH_GRID = _SPACING * np.arange(-BOUND / _SPACING - _REACH, BOUND / _SPACING + _REACH + 1)
WITHIN_BOUNDS = slice(_REACH, -_REACH)  # of SEARCH_GRID
_POWERS = np.arange(1, len(_STEPS))[:, None]
_TO_POLYNOMIAL = np.linalg.inv(np.vander(_STEPS.astype(float), increasing=True))


class Peaks(NamedTuple):
    """The top of each log-likelihood curve within the bounds."""

    ability: Floats
    height: Floats
    curvature: Floats  # the observed information


def row_blocks(people: int, size: int = 4096) -> Iterator[slice]:
    """Slices that keep the arrays of a few people at a time in memory."""
    return (slice(first, first + size) for first in range(0, max(people, 1), size))


def summed_over_answers(table: Floats, answers: Answers) -> Floats:
    """(people, columns): the sum of `table[item, answer]` over each person's answers."""
    sums = np.zeros((len(answers), table.shape[2]))
    answers = np.ascontiguousarray(answers, dtype=np.int8)
    if answers.shape[1] != len(table) or answers.max(initial=0) >= table.shape[1]:
        raise ValueError("The answers do not fit the model; align it to the exam first.")
    kernels.add_chosen(answers, np.ascontiguousarray(table), sums)
    return sums


def log_chance_table(model: Model, grid: Floats) -> Floats:
    """(items, options, grid)."""
    return np.ascontiguousarray(np.moveaxis(model.log_probabilities(grid), 0, -1))


def log_likelihood_curves(model: Model, answers: Answers, grid: Floats) -> Floats:
    """(people, grid): each person's log-likelihood at each ability of the grid."""
    return summed_over_answers(log_chance_table(model, grid), answers)


def ml_abilities(model: Model, answers: Answers) -> Floats:
    """Maximum likelihood on [-4, 4]; 0 for a sheet that says nothing about ability.

    >>> ml_abilities(Model.rasch([-1.0, 2.0]), np.array([[1, 0], [1, 1]])).round(6)
    array([0.5, 4. ])
    """
    table = log_chance_table(model, SEARCH_GRID)
    return np.concatenate(
        [
            peaks(summed_over_answers(table, answers[rows])).ability
            for rows in row_blocks(len(answers))
        ]
    )


def log_normalised(curves: Floats) -> Floats:
    """Log-likelihoods over a grid, shifted so that each row's exponentials sum to 1."""
    curves = curves - curves.max(axis=1, keepdims=True)
    return curves - np.log(np.exp(curves).sum(axis=1, keepdims=True))


def ability_posteriors(model: Model, answers: Answers) -> tuple[Floats, Floats]:
    """A grid of abilities, and (people, grid) posterior weights under the normal population."""
    grid = model.ability_sd * em.NODES
    curves = log_likelihood_curves(model, answers, grid) + em.LOG_WEIGHTS
    return grid, np.exp(log_normalised(curves))


def posterior_abilities(model: Model, answers: Answers) -> tuple[Floats, Floats]:
    """Each person's posterior mean and standard deviation."""
    means, sds = np.empty((2, len(answers)))
    for rows in row_blocks(len(answers)):
        grid, weights = ability_posteriors(model, answers[rows])
        means[rows] = (weights * grid).sum(axis=1)
        sds[rows] = np.sqrt((weights * (grid - means[rows, None]) ** 2).sum(axis=1))
    return means, sds


def peaks(curves: Floats) -> Peaks:
    """Search curves over SEARCH_GRID, as a 3PL's can have two peaks, then interpolate."""
    inside = curves[:, WITHIN_BOUNDS]
    best = inside.argmax(axis=1) + _REACH
    around = np.take_along_axis(curves, best[:, None] + _STEPS, axis=1)
    top = around[:, _REACH]
    polynomial = np.einsum("ks,ps->kp", _TO_POLYNOMIAL, around - top[:, None], order="C")
    first = polynomial[1:] * _POWERS
    second = first[1:] * _POWERS[:-1]
    lowest, highest = -1.0 * (best > _REACH), 1.0 * (best < len(SEARCH_GRID) - _REACH - 1)
    offset = np.zeros(len(curves))
    for _ in range(4):
        bend = np.maximum(-polyval(offset, second, tensor=False), 1e-14)
        offset = np.clip(offset + polyval(offset, first, tensor=False) / bend, lowest, highest)
    flat = top - np.minimum(inside[:, 0], inside[:, -1]) < 1e-12
    ability = np.where(flat, 0.0, SEARCH_GRID[best] + _SPACING * offset)
    return Peaks(ability, top + polyval(offset, polynomial, tensor=False), bend / _SPACING**2)
