"""The published statistics of one person's times. Each is NaN where the times do not define it."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, log_ndtr

from sidelong.models.lognormal import Lognormal, weighted_speeds
from sidelong.models.model import Floats

RAPID_SHARE = 0.1  # of an item's mean time: the normative threshold NT10
_LEAST_P = 1e-300


def time_misfit(timing: Lognormal, logs: Floats) -> dict[str, Floats]:
    """Sinharay's (2018) sum of squared residuals, chi-square on one less than the items timed."""
    implied, precisions = timing.evidence(logs)
    residuals = implied - weighted_speeds(implied, precisions)[0][:, None]
    freedom = np.count_nonzero(precisions, axis=1) - 1
    misfit = np.einsum("pi,pi,pi->p", residuals, residuals, precisions)
    misfit[freedom < 1] = np.nan
    log10_p = np.log10(np.maximum(chdtrc(freedom, misfit), _LEAST_P))
    return {"time_misfit": misfit, "time_misfit_log10_p": log10_p}


def time_gain(timing_a: Lognormal, logs_a: Floats, timing_b: Lognormal, logs_b: Floats) -> Floats:
    """Sinharay's (2020) signed likelihood ratio of two speeds. Positive if faster on part a."""
    on_a = weighted_speeds(*timing_a.evidence(logs_a))
    on_b = weighted_speeds(*timing_b.evidence(logs_b))
    return speed_gap(*on_a, *on_b)


def speed_gap(first: Floats, precision: Floats, second: Floats, other_precision: Floats) -> Floats:
    """The difference over its standard error, which under this model is the likelihood ratio."""
    with np.errstate(divide="ignore"):
        return (first - second) / np.sqrt(1 / precision + 1 / other_precision)


def joint_gain(in_answers: Floats, in_times: Floats) -> dict[str, Floats]:
    """Sinharay & Johnson's (2020) likelihood ratio for being abler, faster or both.

    It takes the two signed ratios. Its law is 0, chi-square(1) or chi-square(2) with chances 1/4,
    1/2 and 1/4.
    """
    ratio = np.maximum(in_answers, 0) ** 2 + np.maximum(in_times, 0) ** 2
    with np.errstate(invalid="ignore"):
        log_p = np.logaddexp(log_ndtr(-np.sqrt(ratio)), -ratio / 2 - np.log(4))
    return {"joint_lr": ratio, "joint_lr_log10_p": np.where(ratio == 0, 0.0, log_p / np.log(10))}


def rapid_guesses(
    seconds: NDArray[np.floating], threshold: float | None = None
) -> NDArray[np.bool_]:
    """(people, items): the times under a threshold, by default a tenth of the item's mean time."""
    known = seconds > 0
    if threshold is not None:
        return known & (seconds < threshold)
    totals = np.fmax(seconds, 0).sum(axis=0, dtype=np.float64)
    return known & (seconds < RAPID_SHARE * totals / known.sum(axis=0).clip(1))
