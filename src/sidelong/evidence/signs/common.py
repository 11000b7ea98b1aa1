"""What a sign is, and how common it is among honest people."""

from math import log
from typing import NamedTuple

import numpy as np

from sidelong.compute.pairs import Rows
from sidelong.models.honest.sheets import Floats

SAMPLE = 2_000
# The bounds of a tail's start, above the median, and of its scale. A normal law has 1.28 and 0.45.
_LEAST_START, _LEAST_SCALE = 1.0, 0.45
_MOST_START, _MOST_SCALE = 2.0, 0.9


class Sign(NamedTuple):
    """One reason, for the people in `rows`. Its wording may use `value` and `usual`."""

    reason: str
    rows: Rows
    log_common: Floats  # the log of the share of honest people who show as much
    value: Floats | float = np.nan
    usual: Floats | float = np.nan


def log_common(
    values: Floats, reference: Floats | None = None, *, standard: bool = False
) -> Floats:
    """How rare each of some deviates is, by an exponential tail fitted to most of the exam.

    The top tenth has no say in it, so a few who stand out do not hide each other. Deviates that
    are about `standard` normal for honest people cannot be hidden by many either.
    """
    reference = values if reference is None else reference
    reference = reference[np.isfinite(reference)]
    if not len(reference):
        return np.zeros(len(values))
    middle, inner, outer = np.quantile(reference, [0.5, 0.7, 0.9], method="lower")
    start = np.clip(outer - middle, _LEAST_START, _MOST_START if standard else np.inf)
    scale = np.clip((outer - inner) / log(3), _LEAST_SCALE, _MOST_SCALE if standard else np.inf)
    return np.fmin(log(0.1) - (values - middle - start) / scale, 0)


def either(first: Floats, second: Floats) -> Floats:
    """How common it is to show as much in one of two ways."""
    return np.minimum(np.minimum(first, second) + log(2), 0)
