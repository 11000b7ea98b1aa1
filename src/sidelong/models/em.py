"""Marginal maximum likelihood by EM, for option chances softmax(coefficients @ design.T).

`coefficients` is (items, options, terms) and `design` is (nodes, terms): the columns 1 and
ability give the nominal model. `offered` (items, options) is false for padding.
"""

from collections.abc import Callable
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.blocks import Scheduler
from sidelong.models.model import Answers, Floats, Prior
lazy from sidelong.models import kernels

NODES = np.linspace(-6.0, 6.0, 61)
LOG_WEIGHTS = -(NODES**2) / 2 - np.log(np.exp(-(NODES**2) / 2).sum())
LINEAR = np.column_stack([np.ones_like(NODES), NODES])

_BLOCK = 8192  # people; fixed, so that sums are added in one order on any number of threads
_MEMORY = 30  # earlier steps that the extrapolation draws on
_LONGEST_STEP = 3.0
_HALVINGS = 12


class Expected(NamedTuple):
    """What the M-step needs to know about the answers."""

    log_likelihood: float
    moments: Floats  # (items, options, terms) posterior means of the terms, summed over choosers
    exposure: Floats  # (items, nodes) the expected number of people who answered at each node


class Estimate(NamedTuple):
    parameters: Floats
    log_likelihood: float
    converged: bool


def option_chances(
    coefficients: Floats, offered: NDArray[np.bool_], design: Floats
) -> tuple[Floats, Floats]:
    """Chances (items, options, nodes), and the logs of their normalisers (items, nodes)."""
    logits = coefficients @ design.T
    logits[~offered] = -np.inf
    top = logits.max(axis=1)
    chances = np.exp(logits - top[:, None])
    totals = chances.sum(axis=1)
    return chances / totals[:, None], top + np.log(totals)


def e_step(
    answers: Answers,
    coefficients: Floats,
    offered: NDArray[np.bool_],
    design: Floats,
    log_weights: Floats = LOG_WEIGHTS,
    threads: int | None = None,
) -> Expected:
    """Average over each person's ability, which depends only on their summed coefficients."""
    coefficients, terms = np.ascontiguousarray(coefficients), np.ascontiguousarray(design.T)
    _, log_totals = option_chances(coefficients, offered, design)
    baseline = log_weights - log_totals.sum(axis=0)

    def expect(answers: Answers, first: int) -> Expected:
        block = np.ascontiguousarray(answers[first : first + _BLOCK])
        sums, moments = np.zeros((len(block), len(terms))), np.zeros_like(coefficients)
        mass, absent = np.zeros_like(baseline), np.zeros_like(log_totals)
        kernels.add_chosen(block, coefficients, sums)
        value = kernels.weigh_nodes(block, sums, terms, log_totals, baseline, mass, absent)
        kernels.tally(block, sums, moments)
        return Expected(value, moments, np.maximum(mass - absent, 0.0))

    blocks = Scheduler(threads).map(expect, answers, range(0, len(answers), _BLOCK), "Fitting")
    total = next(blocks)
    for part in blocks:
        total = Expected._make(map(add, total, part, strict=True))
    return total


def information(chances: Floats, exposure: Floats, design: Floats) -> Floats:
    """Each item's information on its flattened coefficients, were abilities known."""
    items, options, nodes = chances.shape
    terms = design.shape[1]
    spread = (chances[:, :, None, :] * design.T).reshape(items, -1, nodes)
    weighted = spread * exposure[:, None, :]
    matrix = -(weighted @ spread.mT).reshape(items, options, terms, options, terms)
    own = (weighted @ design).reshape(items, options, terms, terms)
    matrix[:, range(options), :, range(options), :] += own.swapaxes(0, 1)
    return matrix.reshape(items, options * terms, -1)


def m_step(
    coefficients: Floats,
    offered: NDArray[np.bool_],
    design: Floats,
    expected: Expected,
    prior: Prior,
) -> Floats:
    """One damped Newton step for all items. Precisions must be positive, for padding too."""
    _, moments, exposure = expected

    def evaluate(trial: Floats) -> tuple[Floats, Floats]:
        chances, log_totals = option_chances(trial, offered, design)
        fitted = (trial * moments).sum(axis=(1, 2)) - (exposure * log_totals).sum(axis=1)
        return chances, fitted + log_prior(trial, prior)

    chances, before = evaluate(coefficients)
    gradient = moments - (chances * exposure[:, None]) @ design
    gradient -= prior.precisions * (coefficients - prior.means)
    step = np.zeros_like(coefficients)
    for items, width in _by_width(offered):
        matrix = information(chances[items, :width], exposure[items], design)
        diagonal = range(matrix.shape[1])
        matrix[:, diagonal, diagonal] += prior.precisions[items, :width].reshape(len(items), -1)
        solved = np.linalg.solve(matrix, gradient[items, :width].reshape(len(items), -1, 1))
        step[items, :width] = solved.reshape(len(items), width, -1)
    return climb(coefficients, step, before, lambda trial: evaluate(trial)[1])


def log_prior(coefficients: Floats, prior: Prior) -> Floats:
    """One value an item, up to a constant."""
    squares = prior.precisions * (coefficients - prior.means) ** 2
    return -squares.reshape(len(squares), -1).sum(axis=1) / 2


def climb(
    start: Floats, step: Floats, before: Floats, objective: Callable[[Floats], Floats]
) -> Floats:
    """Take each row's step, halved until that row's objective does not fall."""
    longest = np.abs(step).max(axis=tuple(range(1, step.ndim)), keepdims=True)
    step = step * (_LONGEST_STEP / np.maximum(longest, _LONGEST_STEP))
    for _ in range(_HALVINGS):
        worse = ~(objective(start + step) >= before - 1e-11 * (1 + np.abs(before)))
        if not worse.any():
            break
        step[worse] /= 2
    else:
        step[worse] = 0.0
    return start + step


def maximise(
    update: Callable[[Floats], tuple[float, float, Floats]],
    start: Floats,
    tolerance: float,
    most_steps: int = 1000,
) -> Estimate:
    """Iterate an EM `update` with Anderson's extrapolation.

    `update` returns the log-likelihood and log prior at its argument, and the next parameters.
    It has converged once three steps in a row have together gained less than `tolerance`.
    """
    values: list[float] = []
    images: list[Floats] = []
    moves: list[Floats] = []
    image, best = start, Estimate(start, -np.inf, False)
    for _ in range(most_steps):
        point = image
        if len(moves) > 1:
            changes = np.diff(moves, axis=0)
            mix = np.linalg.lstsq(changes @ changes.T, changes @ moves[-1], rcond=1e-12)[0]
            point = image - (mix @ np.diff(images, axis=0)).reshape(image.shape)
        log_likelihood, penalty, following = update(point)
        if len(moves) > 1 and not log_likelihood + penalty >= values[-1] - tolerance / 10:
            del images[:-1], moves[:-1]
            continue
        image = following
        values.append(log_likelihood + penalty)
        images = [*images[-_MEMORY:], image.ravel()]
        moves = [*moves[-_MEMORY:], (image - point).ravel()]
        settled = len(values) > 3 and values[-1] - values[-4] < tolerance
        best = Estimate(point, float(log_likelihood), bool(settled))
        if settled:
            break
    return best


def _by_width(offered: NDArray[np.bool_]) -> list[tuple[NDArray[np.intp], int]]:
    """Items with similar numbers of options, so that one wide item does not slow the rest."""
    widths = offered.shape[1] - offered[:, ::-1].argmax(axis=1)
    sizes = np.ceil(np.log2(np.maximum(widths, 8)))
    groups = [np.flatnonzero(sizes == size) for size in sorted(set(sizes.tolist()))]
    return [(items, int(widths[items].max())) for items in groups]
