"""How far each group's misfit lies from that of the others, after Belov (2013).

The two stages and the use of KL are Belov's. Bins, smoothing and calibration are our choices.
"""

import math
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from sidelong.data.errors import SidelongError

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

SMALLEST_GROUP = 5
BIN_EDGES = (0.5, 0.75, 0.9, 0.97)  # finer towards misfit
LEAST_SPREAD = 0.1
_PSEUDO_PEOPLE = 5
_STRATUM_SIZE = 100
_MOST_STRATA = 20
_FEWEST_SIMULATIONS = 1999
_MOST_SCORES = 200_000_000
_CELLS_AT_ONCE = 1 << 20


class GroupTests(NamedTuple):
    """One entry a group. `p` is for a group named beforehand, `p_adjusted` after searching all."""

    kl: Floats
    p: Floats
    p_adjusted: Floats
    simulations: int


def among_equal_scorers(misfit: Floats, scores: Floats) -> pl.DataFrame:
    """Each person's `percentile` and `standard` misfit among people of about the same score.

    Groups differ in ability for honest reasons, and misfit varies with ability.
    """
    strata = int(np.clip(len(scores) // _STRATUM_SIZE, 1, _MOST_STRATA))
    value = pl.col("misfit")
    stratum = ((pl.col("score").rank() - 0.5) / pl.len() * strata).floor()
    spread = (value.quantile(0.75, "linear") - value.quantile(0.25, "linear")).clip(1e-9)
    return (
        pl.DataFrame({"misfit": misfit, "score": scores})
        .with_columns(stratum=stratum)
        .select(
            percentile=((value.rank() - 0.5) / pl.len()).over("stratum"),
            standard=((value - value.median()) / spread).over("stratum"),
        )
    )


def histograms(percentiles: Floats, group: Counts) -> Counts:
    """(groups, bins), less the bins that nobody is in."""
    bins = len(BIN_EDGES) + 1
    cells = group * bins + np.searchsorted(BIN_EDGES, percentiles)
    counts = np.bincount(cells, minlength=(group.max() + 1) * bins).reshape(-1, bins)
    return counts[:, counts.any(axis=0)]


def divergences(counts: Counts) -> Floats:
    """Each group's mean symmetric KL from the others, for counts of (..., groups, bins)."""
    overall = counts.sum(axis=-2, keepdims=True) / counts.sum(axis=(-2, -1), keepdims=True)
    shares = counts + _PSEUDO_PEOPLE * np.maximum(overall, 1e-9)
    shares /= shares.sum(axis=-1, keepdims=True)
    logs, groups = np.log(shares), counts.shape[-2]
    # The sum over other groups of (h - h')(ln h - ln h') needs only the means over groups.
    products = (shares - shares.mean(-2, keepdims=True)) * (logs - logs.mean(-2, keepdims=True))
    own = products.sum(axis=-1)
    return (own + own.mean(axis=-1, keepdims=True)) * groups / (groups - 1)


def honest_spread(percentiles: Floats, group: Counts) -> float:
    """How much groups differ in mean misfit beyond chance, in standard deviations of people.

    It is read from the median group, so that a few dishonest ones do not move it.
    """
    sizes = np.bincount(group)
    means = np.bincount(group, ndtri(percentiles)) / sizes
    variance = np.median(means**2 / ndtri(0.75) ** 2 - 1 / sizes)
    return math.sqrt(max(variance, LEAST_SPREAD**2))


def compare_groups(
    counts: Counts, spread: float, alpha: float, rng: np.random.Generator
) -> GroupTests:
    """Compare each group's divergence with that of simulated honest groups of its size.

    A group counts only if it leans towards misfit. The adjusted p-value holds its standardised
    divergence against the largest in each simulated exam.
    """
    simulations = max(_FEWEST_SIMULATIONS, math.ceil(10 / alpha) - 1)
    if simulations * len(counts) > _MOST_SCORES:
        raise SidelongError("group_methods.too_many_simulations", alpha=alpha, count=len(counts))
    kl = np.empty((simulations + 1, len(counts)), dtype=np.float32)
    leaning = np.empty(kl.shape, dtype=np.bool_)
    step = max(_CELLS_AT_ONCE // counts.size, 1)
    for start in range(0, len(kl), step):
        tables = _honest_histograms(counts, spread, len(kl[start:][:step]), rng)
        if start == 0:
            tables[0] = counts
        kl[start : start + step] = divergences(tables)
        mean_bin = tables @ np.arange(counts.shape[1]) / counts.sum(axis=1)
        leaning[start : start + step] = mean_bin > mean_bin.mean(axis=1, keepdims=True)
    standard = (kl - kl.mean(axis=0)) / np.maximum(kl.std(axis=0), 1e-9)
    standard[~leaning] = -np.inf
    p = (standard >= standard[0]).mean(axis=0)
    p_adjusted = tail_among(standard[0], standard[1:].max(axis=1))
    return GroupTests(divergences(counts), p, p_adjusted, simulations)


def _honest_histograms(
    counts: Counts, spread: float, exams: int, rng: np.random.Generator
) -> Counts:
    """(exams, groups, bins): each group's misfit is shifted by a normal amount of its own."""
    edges = ndtri(np.cumsum(counts.sum(axis=0))[:-1] / counts.sum())
    below = ndtr(edges - rng.normal(0, spread, (exams, len(counts), 1)))
    return rng.multinomial(counts.sum(axis=1), np.diff(below, prepend=0, append=1))


def tail_among(values: Floats, reference: Floats) -> Floats:
    """The share of the reference, with the value itself, that is at least as large."""
    smaller = np.searchsorted(np.sort(reference), values)
    return (len(reference) - smaller + 1) / (len(reference) + 1)
