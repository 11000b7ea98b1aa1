"""A gap between two parts that needs no model: shares right, matched by percentile rank."""

import numpy as np
from numpy.typing import NDArray

from sidelong.models.model import Floats

Counts = NDArray[np.integer]


def percentile_gap(suspect: tuple[Counts, Counts], secure: tuple[Counts, Counts]) -> Floats:
    """The secure share right that a person's rank on the suspect part implies, less their own.

    Each part is (right, answered). The gap is divided by its binomial standard error, the suspect
    part's error being carried over by the ratio of the two parts' spreads.
    """
    (first, first_variance), (second, second_variance) = _shares(*suspect), _shares(*secure)
    if not np.ptp(first) or not np.ptp(second):
        return np.full(len(first), np.nan)
    ranks = np.interp(first, *_mid_ranks(first))
    implied = np.interp(ranks, *_mid_ranks(second)[::-1])
    variance = second_variance + first_variance * second.var() / first.var()
    return (implied - second) / np.sqrt(variance)


def _shares(right: Counts, answered: Counts) -> tuple[Floats, Floats]:
    steadied = (right + 0.5) / (answered + 1)  # so that a perfect part has an error too
    return right / answered, steadied * (1 - steadied) / answered


def _mid_ranks(shares: Floats) -> tuple[Floats, Floats]:
    values, counts = np.unique(shares, return_counts=True)
    return values, (np.cumsum(counts) - counts / 2) / len(shares)
