"""How often an honest person matches a given sheet as tellingly as somebody did."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sidelong.engine.ratio import match_gain
from sidelong.models.honest.sheets import Floats, Mask
from sidelong.tuning import POSTED

# Each person leans to the sheet's wrong answers by a normal amount, which is summed over.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
_STEPS = 120


def log_tail(chances: Floats, same: Mask, answered: Mask, wrong: Mask) -> Floats:
    """The exact tail of each person's likelihood ratio, its terms being rounded to whole steps.

    The arguments are (people, the sheet's items), but `wrong`, which is the sheet's own.
    """
    chances = np.clip(chances, 1e-3, 1 - 1e-3).astype(np.float64)
    worth = (match_gain(1 / chances, POSTED.rate) - np.log1p(-POSTED.rate)) * answered
    missed = (worth * ~same).sum(axis=1, keepdims=True)
    steps = np.rint(worth * _STEPS / np.maximum(missed, 1)).astype(np.int64)
    allowed = (steps * ~same).sum(axis=1)
    width, people = int(allowed.max(initial=0)) + 1, np.arange(len(chances))
    # The chance of having missed each number of steps so far, after as many zeros to shift in.
    padded = np.zeros((len(chances), len(_NODES), 2 * width))
    missing, shifted = padded[..., width:], sliding_window_view(padded, width, axis=2)
    missing[..., 0] = _WEIGHTS / _WEIGHTS.sum()
    log_scale = np.zeros(len(chances))
    for item, leans in enumerate(wrong):
        odds = (chances[:, item] / (1 - chances[:, item]))[:, None] * np.exp(
            POSTED.leaning * leans * _NODES
        )
        miss = 1 / (1 + odds[..., None])
        after_miss = shifted[people, :, np.maximum(width - steps[:, item], 0)]
        missing += miss * (after_miss - missing)
        if item % 32 == 31:
            missing *= np.arange(width) <= allowed[:, None, None]
            scale = missing.sum(axis=(1, 2))
            missing /= scale[:, None, None]
            log_scale += np.log(scale)
    return log_scale + np.log(missing.sum(axis=1).cumsum(axis=1)[people, allowed])
