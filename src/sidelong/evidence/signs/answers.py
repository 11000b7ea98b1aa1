"""Signs in one person's answers: a poor fit, and a shift in accuracy."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from sidelong.compute.pairs import Rows
from sidelong.data.exam import Exam
from sidelong.evidence.signs.common import SAMPLE, Sign, log_common
from sidelong.models.abilities import SEARCH_GRID, log_chance_table, peaks, row_blocks
from sidelong.models.honest.sheets import Floats
from sidelong.models.model import Answers, Model, right_wrong_answers
from sidelong.statistics.change_points import ability_change
from sidelong.statistics.people import lz_indices

FEWEST_ANSWERS = 10
_SHORTLIST = 1_000  # for each sign, beyond the sample


def in_answers(exam: Exam, model: Model) -> Iterator[Sign]:
    """The exam's first people must be a fair sample."""
    answers = right_wrong_answers(exam)
    rows = _shortlist(exam, model, answers)
    rows = rows[(answers[rows] >= 0).sum(axis=1) >= FEWEST_ANSWERS]
    if not len(rows):
        return
    answers, fair = answers[rows], rows < SAMPLE
    table = log_chance_table(model, SEARCH_GRID)
    abilities = peaks((answers == 0) @ table[:, 0] + (answers == 1) @ table[:, 1]).ability
    misfit = -np.concatenate(
        [
            lz_indices(model, answers[some], abilities[some])["lz_star"]
            for some in row_blocks(len(rows), 500)
        ]
    )
    yield Sign("misfit", rows, log_common(misfit, misfit[fair]))
    change = ability_change(model, answers, _order(exam, rows))
    yield from shifts(("accuracy_rose", "accuracy_fell"), rows, *change, fair)


def shifts(
    reasons: tuple[str, str], rows: Rows, ratio: Floats, after: Floats, shift: Floats, fair: Floats
) -> Iterator[Sign]:
    rarity = log_common(np.sqrt(ratio), np.sqrt(ratio[fair]))
    for reason, theirs in zip(reasons, (shift > 0, shift < 0), strict=True):
        yield Sign(reason, rows[theirs], rarity[theirs], after[theirs])


def rough_model(exam: Exam) -> Model:
    """A 2PL from each item's share right and biserial correlation, which needs no fitting."""
    answers = right_wrong_answers(exam.take_people(np.arange(min(exam.n_people, SAMPLE))))
    answered = answers >= 0
    count = answered.sum(axis=0)
    easiness = ((answers == 1).sum(axis=0) + 1) / (count + 2)
    excess = ((answers == 1) - easiness) * answered
    rest = (excess.sum(axis=1, keepdims=True) - excess) * answered
    covariance = (excess * rest).sum(axis=0) / np.sqrt(count * (rest**2).sum(axis=0) + 1e-9)
    threshold = ndtri(easiness)
    biserial = covariance / (np.exp(-(threshold**2) / 2) / np.sqrt(2 * np.pi))
    # A class says little about any one item, so each leans to the rest.
    loading = np.clip((count * biserial + 100 * biserial.mean()) / (count + 100), 0.2, 0.75)
    scale = 1.7 / np.sqrt(1 - loading**2)
    return Model.logistic("2pl", exam.items, scale * loading, scale * threshold)


def _shortlist(exam: Exam, model: Model, answers: Answers) -> Rows:
    """The sample, and of the others whoever stands out by sums that cost little."""
    if exam.n_people <= SAMPLE + 2 * _SHORTLIST:
        return np.arange(exam.n_people)
    slopes, intercepts = (x[:, 1].astype(np.float32) for x in (model.slopes, model.intercepts))
    rough = np.empty((2, exam.n_people), dtype=np.float32)
    for rows in row_blocks(exam.n_people, 2_000):
        right, answered = answers[rows] == 1, (answers[rows] >= 0).astype(np.float32)
        logits = np.broadcast_to(intercepts, right.shape)
        for _ in range(2):
            chances = (0.5 + 0.5 * np.tanh(logits / 2)) * answered
            spread = chances * (1 - chances)
            step = (right - chances) @ slopes / (spread @ slopes**2 + 0.5)
            logits = logits + step[:, None] * slopes
        errors = right - chances - spread * step[:, None] * slopes
        size = np.sqrt(spread.sum(axis=1) + 1)
        rough[0, rows] = -(errors @ intercepts) / size
        if (order := _order(exam, rows)) is not None:
            errors = np.take_along_axis(errors, order, axis=1)
        rough[1, rows] = np.abs(errors.cumsum(axis=1)).max(axis=1) / size
    most = max(_SHORTLIST, exam.n_people // 400)
    return np.union1d(np.arange(SAMPLE), np.argsort(-rough, axis=1, kind="stable")[:, :most])


def _order(exam: Exam, rows: Rows | slice) -> np.ndarray | None:
    return exam.booklets.item_order[exam.booklets.of_person[rows]] if exam.booklets else None
