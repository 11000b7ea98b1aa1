"""Innocent explanations of a circle that the model of honest answering cannot give."""

from __future__ import annotations

from enum import Enum

import numpy as np

from sidelong.evidence.chance_level import (
    BETTER_THAN_GUESSING,
    NEARLY_IDENTICAL,
    ChanceLevel,
)
from sidelong.evidence.circles import Answers

_ORDINARY = (0.05, 0.75)  # quantiles of agreement with the class
_CONSENSUS = 0.6  # where a class agrees this much, its ablest agree with it more than most do
_TRICKY_ITEMS, _MASTERY = 3, 0.88


class Excuse(Enum):
    NO_KEY = "without a key, they cannot be told from people who know the answers."
    MASTERY = "they are among the ablest, and share no more than a few wrong answers."
    GUESSING = (
        "their answers are no better than guessing, as from a habit or another version of the "
        "exam. If they sat another version, add a version column and its key."
    )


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
    if level.log_p(sheet) < BETTER_THAN_GUESSING:
        return None
    guessers = np.median(level.log_p(members)) >= BETTER_THAN_GUESSING
    unlike = (members == sheet)[(members >= 0) & (sheet >= 0)].mean() < NEARLY_IDENTICAL
    other_version = level.able_class and guessers and unlike
    return Excuse.GUESSING if level.order_unknown or other_version else None
