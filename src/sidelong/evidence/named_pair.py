"""The chance for one pair named beforehand, given their abilities and the items that they share."""

import numpy as np
from scipy.special import expit, log_ndtr, logit

from sidelong.models.honest.sheets import Floats, Mask

_NEWTON_STEPS = 16


def log_tail_of_matches(chances: Floats, counted: Mask, matched: Mask, rate: float) -> Floats:
    """For each row, the log chance that independent matches weigh as much as these do.

    `chances` (pairs, items) are the copier's of giving the source's answer, and a match weighs
    what it adds to the likelihood ratio. The tail is Barndorff-Nielsen's saddlepoint form.
    """
    chances = np.clip(chances.astype(np.float64), 1e-4, 1 - 1e-4)
    weights = np.log1p(rate / ((1 - rate) * chances)) * counted
    # Sums of few weights are lumpy, so the tail starts half of the lightest match lower.
    step = np.where(matched, weights, np.inf).min(axis=1, initial=np.inf)
    total = np.where(matched.any(axis=1), (weights * matched).sum(axis=1) - step / 2, 0)
    above = total > (weights * chances).sum(axis=1) * 1.001
    odds, weights, total = logit(chances[above]), weights[above], total[above]
    tilt = np.zeros(len(total))
    for _ in range(_NEWTON_STEPS):
        tilted = expit(odds + tilt[:, None] * weights)
        variance = (weights**2 * tilted * (1 - tilted)).sum(axis=1)
        tilt += np.clip((total - (weights * tilted).sum(axis=1)) / variance, -0.5, 1 + tilt / 2)
    cumulant = np.logaddexp(0, odds + tilt[:, None] * weights) - np.logaddexp(0, odds)
    root = np.sqrt(np.maximum(2 * (tilt * total - cumulant.sum(axis=1)), 1e-12))
    log_p = np.zeros(len(chances))
    log_p[above] = log_ndtr(-root - np.log(np.abs(tilt) * np.sqrt(variance) / root) / root)
    # No tail is rarer than the matches themselves.
    return np.maximum(log_p, (np.log(chances) * matched).sum(axis=1))
