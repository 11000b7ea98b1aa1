"""Binomial and Poisson tails summed term by term, and the loops over a pair's items."""

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.jit import kernel
from sidelong.statistics.pairs.inputs import Floats, Rows
from sidelong.statistics.pairs.match_kernels import CERTAIN, LEAST, log_tails

_NEGLIGIBLE = 1e-17
_NEARLY_ONE = 1 - 1e-16


def log_binomial_tail(counts: Floats, trials: Floats, chances: Floats) -> Floats:
    """ln Pr(Binomial(trials, chances) >= counts).

    >>> one = np.ones(1)
    >>> log_binomial_tail(400 * one, 400 * one, 0.1 * one) / np.log(10)
    array([-400.])
    """
    chances = np.minimum(chances, _NEARLY_ONE)
    odds = chances / (1 - chances)
    return log_tails(_sum_between(counts, trials, trials * odds, odds))


def log_poisson_between(counts: Floats, most: Floats, means: Floats) -> Floats:
    """ln Pr(counts <= Poisson(means) <= most)."""
    return log_tails(_sum_between(counts, most, means, np.zeros(len(means))))


@kernel
def _sum_between(low: Floats, high: Floats, start: Floats, fall: Floats) -> Floats:
    """Pr(low <= X <= high) times CERTAIN, where P(k + 1) / P(k) = (start - fall * k) / (k + 1).

    Terms are taken outward from the mode and divided by their total, so no factorial is needed.
    """
    sums = np.empty(len(low))
    for pair in range(len(low)):
        least, most, a, b = low[pair], high[pair], start[pair], fall[pair]
        mode = min(np.floor((a + b) / (1.0 + b)), most)
        term = total = CERTAIN
        inside = CERTAIN if mode >= least else 0.0
        k = mode
        while term > LEAST and term > _NEGLIGIBLE * (inside if k < most else total):
            term *= max(a - b * k, 0.0) / (k + 1.0)
            k += 1.0
            total += term
            inside += term if least <= k <= most else 0.0
        term, k = CERTAIN, mode
        while k > 0.0 and term > _NEGLIGIBLE * total:
            term *= k / (a - b * (k - 1.0))
            k -= 1.0
            total += term
            inside += term if k >= least else 0.0
        sums[pair] = inside / (total / CERTAIN)
    return sums


@kernel
def row_products(left: Floats, right: Floats, left_rows: Rows, right_rows: Rows) -> Floats:
    """left[i] @ right[j] for each i of left_rows and j of right_rows, summed in a fixed order."""
    products = np.empty(len(left_rows))
    for pair in range(len(left_rows)):
        ours, theirs = np.uint64(left_rows[pair]), np.uint64(right_rows[pair])
        total = 0.0
        for column in range(left.shape[1]):
            total += left[ours, column] * right[theirs, column]
        products[pair] = total
    return products


@kernel
def most_errors_in_a_run(
    answers: NDArray[np.int8], wrong: NDArray[np.bool_], copiers: Rows, sources: Rows
) -> Floats:
    """The most shared wrong answers between two differences. Blanks are passed over."""
    longest = np.empty(len(copiers))
    for pair in range(len(copiers)):
        ours, theirs = np.uint64(copiers[pair]), np.uint64(sources[pair])
        run = best = 0
        for item in range(answers.shape[1]):
            a, b = answers[ours, item], answers[theirs, item]
            run = (run + ((a == b) & wrong[ours, item])) * ((a == b) | (a < 0) | (b < 0))
            best = max(best, run)
        longest[pair] = best
    return longest
