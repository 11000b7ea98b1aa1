"""Innocent explanations of a circle that the model of honest answering cannot give."""

from __future__ import annotations

from enum import Enum

import numpy as np

from sidelong.evidence.chance_level import (
    ChanceLevel,
)
from sidelong.evidence.circles import Answers

_ORDINARY = (0.05, 0.75)  # quantiles of agreement with the class
_CONSENSUS = 0.6  # where a class agrees this much, its ablest agree with it more than most do
_TRICKY_ITEMS, _MASTERY = 3, 0.88


class Excuse(Enum):
    NO_KEY = "no_key"
    MASTERY = "mastery"
    GUESSING = "guessing"


def excuse_for(
    sheet: Answers, members: Answers, others: Answers, level: ChanceLevel
) -> Excuse | None:
    """Why these members may innocently share this sheet, if there is a reason."""
    theirs, rest = (
        level.right(answers).sum(axis=1) / np.maximum((answers >= 0).sum(axis=1), 1)
        for answers in (members, others)
    )
    low, high = np.quantile(rest, _ORDINARY)
    if not level.keyed and not (np.median(rest) >= _CONSENSUS and low <= np.median(theirs) <= high):
        return Excuse.NO_KEY
    wrong = (sheet >= 0) & ~level.right(sheet)
    if wrong.sum() <= _TRICKY_ITEMS and np.median(theirs) + wrong.mean() >= _MASTERY:
        return Excuse.MASTERY
    return Excuse.GUESSING if level.explains(sheet, members) else None
