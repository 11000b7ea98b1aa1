"""Compiled loops over people's answers. A negative answer is skipped."""

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.jit import kernel

Floats = NDArray[np.float64]

_NARROW = 5  # columns too few to vectorise, so the items make the inner loop
_NEGLIGIBLE = -25.0  # a node this far below the best, in logs, has no posterior mass


@kernel
def add_chosen(answers: NDArray[np.int8], table: Floats, sums: Floats) -> None:
    """Add `table[item, answer]` over a person's items into their row of `sums`."""
    n_items, n_columns = answers.shape[1], table.shape[2]
    for person in range(answers.shape[0]):
        if n_columns <= _NARROW:
            for column in range(n_columns):
                total = 0.0
                for item in range(n_items):
                    if answers[person, item] >= 0:
                        total += table[item, np.uint8(answers[person, item]), column]
                sums[person, column] += total
            continue
        for item in range(n_items):
            option = answers[person, item]
            if option >= 0:
                for column in range(n_columns):
                    sums[person, column] += table[item, option, column]


@kernel
def tally(answers: NDArray[np.int8], values: Floats, table: Floats) -> None:
    """Add each person's row of `values` into `table[item, answer]` for each of their items."""
    n_items, n_columns = answers.shape[1], table.shape[2]
    for person in range(answers.shape[0]):
        if n_columns <= _NARROW:
            for column in range(n_columns):
                value = values[person, column]
                for item in range(n_items):
                    if answers[person, item] >= 0:
                        table[item, np.uint8(answers[person, item]), column] += value
            continue
        for item in range(n_items):
            option = answers[person, item]
            if option >= 0:
                for column in range(n_columns):
                    table[item, option, column] += values[person, column]


@kernel
def weigh_nodes(
    answers: NDArray[np.int8],
    sums: Floats,
    terms: Floats,
    log_totals: Floats,
    baseline: Floats,
    mass: Floats,
    absent: Floats,
) -> float:
    """Find each person's posterior over the nodes, and return the log-likelihood of all.

    `sums` holds the sufficient statistics and is overwritten with the posterior means of
    `terms` (terms, nodes). `baseline` is the log posterior of a full sheet whose sums are 0.
    Posteriors are added into `mass`, and into `absent[item]` where the item has no answer.
    Square `terms` are taken for the identity.
    """
    n_terms, n_nodes = terms.shape
    one_a_node = n_terms == n_nodes
    posterior = np.empty(n_nodes)
    log_likelihood = 0.0
    for person in range(answers.shape[0]):
        for node in range(n_nodes):
            posterior[node] = baseline[node] + (sums[person, node] if one_a_node else 0.0)
        for term in range(0 if one_a_node else n_terms):
            value = sums[person, term]
            for node in range(n_nodes):
                posterior[node] += value * terms[term, node]
        gaps = 0
        for item in range(answers.shape[1]):
            gaps += answers[person, item] < 0
        for item in range(answers.shape[1] if gaps else 0):
            if answers[person, item] < 0:
                for node in range(n_nodes):
                    posterior[node] += log_totals[item, node]
        best, total = -np.inf, 0.0
        for node in range(n_nodes):
            best = max(best, posterior[node])
        for node in range(n_nodes):
            gap = posterior[node] - best
            posterior[node] = np.exp(gap) if gap > _NEGLIGIBLE else 0.0
            total += posterior[node]
        log_likelihood += best + np.log(total)
        scale = 1.0 / total
        for node in range(n_nodes):
            posterior[node] *= scale
            mass[node] += posterior[node]
        for node in range(n_nodes if one_a_node else 0):
            sums[person, node] = posterior[node]
        for term in range(0 if one_a_node else n_terms):
            value = 0.0
            for node in range(n_nodes):
                value += posterior[node] * terms[term, node]
            sums[person, term] = value
        for item in range(answers.shape[1] if gaps else 0):
            if answers[person, item] < 0:
                for node in range(n_nodes):
                    absent[item, node] += posterior[node]
    return log_likelihood
