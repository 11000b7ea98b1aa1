"""Answer sheets that might circulate, and people who hand them in."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sidelong.data.exam import BLANK, Exam
from sidelong.models.honest.sheets import option_counts
from sidelong.simulation.planting import Rows, scattered_items

# Wrong answers drawn by their popularity; the most popular of all; those of the ablest quarter.
SHEETS = ("drawn", "most popular", "of the ablest")


def posted_sheet(
    exam: Exam, kind: str, items: int, wrong: int, rng: np.random.Generator
) -> NDArray[np.int8]:
    """An answer to each of so many random items, of which so many are wrong; BLANK elsewhere."""
    key, answers = exam.key, exam.answers
    assert key is not None
    if kind == "of the ablest":
        answers = answers[exam.scores >= np.quantile(exam.scores, 0.75)]
    offered = np.arange(key.shape[1]) < exam.option_counts[:, None]
    appeal = (option_counts(answers, key.shape[1]) + 0.5) * (offered & ~key)
    covered = rng.permutation(np.flatnonzero(appeal.any(axis=1)))[:items]
    sheet = np.full(exam.n_items, BLANK, dtype=np.int8)
    sheet[covered] = key.argmax(axis=1)[covered]
    if kind == "drawn":
        for item in covered[:wrong]:
            sheet[item] = rng.choice(key.shape[1], p=appeal[item] / appeal[item].sum())
    else:
        tempting = covered[np.argsort(-appeal.max(axis=1)[covered], kind="stable")[:wrong]]
        sheet[tempting] = appeal.argmax(axis=1)[tempting]
    return sheet


def hand_in(
    exam: Exam, users: Rows, sheet: NDArray[np.int8], share: float, rng: np.random.Generator
) -> Exam:
    """Let each user give their own random share of the sheet's answers."""
    available = np.broadcast_to(sheet >= 0, (len(users), exam.n_items))
    taken = scattered_items(available, np.rint(share * available.sum(axis=1)).astype(np.int64), rng)
    answers = exam.answers.copy()
    answers[users] = np.where(taken, sheet, answers[users])
    return replace(exam, answers=answers)
