"""How much wider honest evidence is than the model says. Log p-values are divided by it.

No two honest people are exactly as alike as their abilities imply. A small likeness on each item
adds up, so the widening grows with the length of the exam and with the roughness of the fit.
"""

from math import log

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.pairs import Links
from sidelong.evidence.calibration import Tail
from sidelong.models.honest.sheets import Floats
from sidelong.tuning import LIKENESS


def match_variance(answers: NDArray[np.int8], chances: Floats) -> float:
    """The variance of the number of matches in a typical pair of these people."""
    chances = chances * (answers >= 0)[..., None]
    return float(((chances * (1 - chances)).mean(axis=0) * chances.mean(axis=0)).sum())


def usual_inflation(variance: float, fitted: int) -> float:
    """Before looking at the pairs, under a model fitted to so many people."""
    fitting = (LIKENESS.fitting + variance * LIKENESS.fitting_variance) / fitted
    return 1 + variance * LIKENESS.variance + fitting


def expected_in_bulk(people: int, pairs: int) -> float:
    return min(LIKENESS.links_a_person * people / 2, LIKENESS.most_linked * pairs)


def observed_inflation(
    links: Links, tail: Tail, expected: float, pairs: int, all_pairs: int
) -> float:
    """From the links found where `expected` were due, among `pairs` of the exam's `all_pairs`."""
    # Copying shows among the strongest of them, and likeness as much among the rest.
    links = links.take(tail.log_p(links.strength) >= log(LIKENESS.strongest * expected / pairs))
    depth, deciding = log(pairs / expected), log(all_pairs / 0.01)
    expected *= 1 - LIKENESS.strongest
    counts = np.bincount(np.concatenate([links.a, links.b]), minlength=1)
    observed = np.minimum(counts, LIKENESS.most_links).sum() / 2
    if observed - 2 * observed**0.5 <= LIKENESS.tolerated * expected:
        return 1.0
    # Likeness that only some pairs have makes the excess grow faster than the depth.
    lost = log(observed / expected) / depth * min(deciding / depth, LIKENESS.most_growth)
    return 1 / max(1 - lost, 1 / LIKENESS.most_inflation)
