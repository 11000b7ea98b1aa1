"""Runs of matching answers. An item that either left blank neither adds to a run nor ends it."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

Counts = NDArray[np.integer]
Mask = NDArray[np.bool_]


def run_lengths(same: Mask, both: Mask) -> Counts:
    """(pairs, items): the length of the run that has reached each item."""
    count = same.cumsum(axis=1, dtype=np.int32)
    return count - np.maximum.accumulate(count * (both & ~same), axis=1)


def log_expected_runs(length: Counts, matches: Counts, answered: Counts) -> NDArray[np.float64]:
    """How many runs at least so long there would be, were the matches placed at random."""

    def log_orders(among: Counts) -> NDArray[np.float64]:
        return gammaln(among + 1) - gammaln(among - length + 1)

    return np.log(answered - matches + 1) + log_orders(matches) - log_orders(answered)
