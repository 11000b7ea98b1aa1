"""Trials of the evidence beyond final answers: times, posted sheets and the review list."""

from dataclasses import replace

import numpy as np
import polars as pl

from sidelong.data.course import Course
from sidelong.data.exam import BLANK, Exam
from sidelong.decide.findings import Settings
from sidelong.decide.run import run_screening
from sidelong.evidence.context import Extras
from sidelong.simulation.planting import plant_leak, random_pairs
from sidelong.simulation.posted import SHEETS, hand_in, posted_sheet
from sidelong.simulation.times import hurried, plant_in_step
from sidelong.studies.validation.bases import Base
from sidelong.studies.validation.methods import ALPHA, ONE_THREAD, flags_of
from sidelong.studies.validation.trials import Counts

IN_STEP: dict[str, tuple[float, float | None]] = {
    "40% in about the source's time": (0.4, 0.3),
    "50% in about the source's time": (0.5, 0.3),
    "50% in the copier's own time": (0.5, None),
}

POSTED_USERS: dict[str, tuple[int, int]] = {
    "3 of 200": (3, 200),
    "3 of 30": (3, 30),
    "80 of 200": (80, 200),
}
POSTED_KINDS: tuple[str, ...] = (*SHEETS, "a stranger's own")
_ITEMS, _AMONG, _PAIRS = 60, 379, 25
_ON_SHEET, _WRONG, _HANDED_IN = 20, 6, 0.9


def copying_in_step(base: Base, copying: str, rng: np.random.Generator) -> Counts:
    """The same planted pairs, screened with and without times. Long exams give their last 60."""
    if base.timed is None:
        return
    exam = _some_of(base.timed, _AMONG, rng)
    exam = exam.take_items(np.arange(exam.n_items)[-_ITEMS:])
    pairs = random_pairs(exam, min(_PAIRS, exam.n_people // 10), rng=rng)
    share, lag = IN_STEP[copying]
    exam = plant_in_step(exam, *pairs, share=share, lag=lag, rng=rng).exam
    planted = set(map(tuple, np.sort(pairs, axis=0).T.tolist()))
    found = {name: set(flags.select("a", "b").rows()) for name, flags in _both_ways(exam).items()}
    caught = {name: len(planted & flagged) for name, flagged in found.items()}
    yield {"pairs": len(planted), **caught, "others_with_times": len(found["with_times"] - planted)}


def hasty_leak(base: Base, _: str, rng: np.random.Generator) -> Counts:
    """One in twenty holds a key to a fifth of the items, a quarter wrong, in 40% of the time."""
    if base.timed is None:
        return
    exam = _some_of(base.timed, _AMONG, rng)
    exam = exam.take_items(np.arange(exam.n_items)[-_ITEMS:])
    planted = plant_leak(exam, people=0.05, items=0.2, wrong=0.25, rng=rng)
    holders, counts = planted.copiers, {}
    for name, flags in _both_ways(hurried(planted, 0.4)).items():
        flagged = np.union1d(flags["a"], flags["b"])
        counts[name] = np.isin(flagged, holders).sum()
    yield {
        "holders": len(holders),
        **counts,
        "others_with_times": len(np.setdiff1d(flagged, holders)),
    }


def honest_classes(base: Base, _: str, rng: np.random.Generator) -> Counts:
    if base.timed is not None:
        yield from _any_flag(_some_of(base.timed, int(rng.integers(15, 121)), rng))


def honest_whole(base: Base, _: str, __: np.random.Generator) -> Counts:
    if base.timed is not None:
        yield from _any_flag(base.timed)


def _any_flag(exam: Exam) -> Counts:
    flags = _both_ways(exam)
    for alpha in (ALPHA, 0.01):
        yield {"alpha": str(alpha), "exams": 1} | {
            name: int((found["p_adjusted"] <= alpha).any()) for name, found in flags.items()
        }


def posted_users(base: Base, users: str, rng: np.random.Generator) -> Counts:
    """A sheet of 20 items with 6 wrong, of which each user hands in nine tenths."""
    count, people = POSTED_USERS[users]
    exam = base.sample(people, rng)
    count = min(count, exam.n_people // 2)
    sheet = posted_sheet(base.exam, "drawn", _ON_SHEET, _WRONG, rng)
    flags = _against(hand_in(exam, np.arange(count), sheet, _HANDED_IN, rng), sheet)
    flagged = np.union1d(flags["a"], flags["b"])
    yield {"users": count, "flagged": (flagged < count).sum(), "others": (flagged >= count).sum()}


def posted_honest(base: Base, kind: str, rng: np.random.Generator) -> Counts:
    """Nobody used the sheet. Only flags that rest on it count; it has half of alpha."""
    rows = rng.permutation(base.exam.n_people)[: int(rng.integers(15, 201)) + 1]
    sheet = posted_sheet(base.exam, kind if kind in SHEETS else "drawn", _ON_SHEET, _WRONG, rng)
    if kind not in SHEETS:
        sheet = np.where(sheet >= 0, np.maximum(base.exam.answers[rows[0]], BLANK), sheet)
    flags = _against(base.exam.take_people(rows[1:]), sheet)
    yield {"classes": 1, "flagged": int((flags["kind"] == "posted").any())}


def review_reasons(base: Base, _: str, rng: np.random.Generator) -> Counts:
    """How many of 200 honest people are listed, and how many reasons are called rare."""
    exam = _some_of(base.timed or base.exam, 200, rng)
    found = run_screening(Course.of_one(exam), Settings(), ONE_THREAD)
    reasons = found.details["review"].filter(pl.col("how_common").is_not_null())
    listed = found.people["review_rank"].count()
    yield {
        "people": exam.n_people,
        "listed": listed,
        "reasons_at_0.01": (reasons["how_common"] <= 0.01).sum(),
        "reasons_at_0.001": (reasons["how_common"] <= 0.001).sum(),
        "blocks": int("blocks" in found.details),
    }


def _some_of(exam: Exam, people: int, rng: np.random.Generator) -> Exam:
    return exam.take_people(rng.permutation(exam.n_people)[:people])


def _both_ways(exam: Exam) -> dict[str, pl.DataFrame]:
    exams = {"without_times": replace(exam, times=None), "with_times": exam}
    return {name: flags_of(each, Settings(ALPHA)) for name, each in exams.items()}


def _against(exam: Exam, sheet: np.ndarray) -> pl.DataFrame:
    return flags_of(exam, Settings(ALPHA), Extras(posted=((0, sheet[None]),)))
