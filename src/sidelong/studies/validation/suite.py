"""Running the trials and adding them up."""

import zlib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from sidelong.compute.blocks import Scheduler
from sidelong.simulation.hazards import HAZARDS
from sidelong.studies.validation import beyond_answers, courses, edges, trials, versions
from sidelong.studies.validation.bases import Base


class Trials(NamedTuple):
    title: str
    trial: Callable[[Base, str, np.random.Generator], trials.Counts]
    use: str  # which exams take part
    repeats: Callable[[Base], int]
    conditions: tuple[str, ...] = ("",)


TABLES = {
    "false_flags": Trials(
        "Honest classes of 15 to 120 with any flag",
        trials.honest_class,
        "classes",
        lambda base: base.classes,
    ),
    "whole_exams": Trials("Pairs flagged in whole exams", trials.whole_exam, "whole", lambda _: 0),
    "hazards": Trials(
        "Honest classes with a hazard and any flag at alpha 0.05",
        trials.hazardous_class,
        "planting",
        lambda _: 60,
        tuple(HAZARDS),
    ),
    "catch": Trials(
        "Planted pairs caught at alpha 0.05",
        trials.planted_pairs,
        "planting",
        lambda _: 20,
        tuple(trials.COPYING),
    ),
    "seats": Trials(
        "Neighbours who copy 40% in a class of 200, caught",
        trials.copying_neighbours,
        "planting",
        lambda _: 50,
    ),
    "leak": Trials("Holders of a leaked key flagged", trials.leak, "planting", lambda _: 10),
    "ring": Trials(
        "A source and ten who copy half, among 100", trials.ring, "planting", lambda _: 50
    ),
    "shapes": Trials(
        "Honest exams of every shape with any flag",
        edges.honest_shape,
        "generated",
        lambda _: 20,
        edges.SHAPES,
    ),
    "held_sheet": Trials(
        "Holders of one sheet flagged at alpha 0.01",
        edges.held_sheet,
        "generated",
        lambda _: 4,
        edges.HELD,
    ),
    "named_pairs": Trials(
        "Honest named pairs, by tenth of the scores", edges.named_pairs, "classes", lambda _: 20
    ),
    "honest_courses": Trials(
        "Honest courses of 8 to 500 people and 2 to 40 exams with any flag",
        courses.honest_course,
        "courses",
        lambda _: 60,
        courses.HONEST,
    ),
    "long_courses": Trials(
        "Honest courses of 10 to 40 quizzes of 12 with any flag",
        courses.long_course,
        "generated",
        lambda _: 40,
        courses.LONG,
    ),
    "study_partners": Trials(
        "Courses whose people all have a partner, and share a wrong idea in every third quiz",
        courses.study_partners,
        "courses",
        lambda _: 40,
        tuple(courses.PARTNERS),
    ),
    "course_catch": Trials(
        "Pairs caught over eight quizzes of 12 among 200, at alpha 0.05",
        courses.planted_in_course,
        "courses",
        lambda _: 50,
        tuple(courses.COPYING),
    ),
    "versions": Trials(
        "Honest classes on several versions with any flag",
        versions.honest_versions,
        "classes",
        lambda _: 60,
        versions.HONEST,
    ),
    "printed_letters": Trials(
        "Copiers of another version caught at alpha 0.05",
        versions.copied_letters,
        "planting",
        lambda _: 20,
        versions.COPYING,
    ),
    "within_versions": Trials(
        "Copying within one of two versions caught at alpha 0.05",
        versions.copying_within,
        "planting",
        lambda _: 20,
    ),
    "times_catch": Trials(
        "Planted pairs caught at alpha 0.05, without and with times",
        beyond_answers.copying_in_step,
        "classes",
        lambda _: 12,
        tuple(beyond_answers.IN_STEP),
    ),
    "times_classes": Trials(
        "Honest classes of 15 to 120 with any flag, without and with times",
        beyond_answers.honest_classes,
        "classes",
        lambda base: base.classes,
    ),
    "times_whole": Trials(
        "Whole exams with any flag, without and with times",
        beyond_answers.honest_whole,
        "whole",
        lambda _: 0,
    ),
    "times_leak": Trials(
        "Hasty holders of a leaked key flagged, without and with times",
        beyond_answers.hasty_leak,
        "classes",
        lambda _: 12,
    ),
    "posted_catch": Trials(
        "Users of a posted sheet flagged at alpha 0.05",
        beyond_answers.posted_users,
        "planting",
        lambda _: 20,
        tuple(beyond_answers.POSTED_USERS),
    ),
    "posted_honest": Trials(
        "Honest classes flagged against a posted sheet at alpha 0.05",
        beyond_answers.posted_honest,
        "classes",
        lambda _: 50,
        beyond_answers.POSTED_KINDS,
    ),
    "review": Trials(
        "Honest people on the review list", beyond_answers.review_reasons, "classes", lambda _: 10
    ),
}


def run_table(
    name: str, bases: Iterable[Base], effort: float, seed: int, scheduler: Scheduler
) -> pl.DataFrame:
    """One row for each exam and condition. `effort` scales the number of trials."""
    table = TABLES[name]
    tasks = [
        (base, condition, number)
        for condition in table.conditions
        for base in bases
        if table.use in base.uses
        for number in range(max(round(effort * table.repeats(base)), 1))
    ]

    def run(_: None, task: tuple[Base, str, int]) -> list[dict[str, Any]]:
        base, condition, number = task
        stream = zlib.crc32(f"{name} {base.name} {condition}".encode())
        labels = ({"condition": condition} if condition else {}) | {"exam": base.name}
        rng = np.random.default_rng([seed, stream, number])
        return [labels | counts for counts in table.trial(base, condition, rng)]

    with threadpool_limits(1):
        rows = pl.DataFrame(
            [row for found in scheduler.map(run, None, tasks, name) for row in found]
        )
    return rows.group_by(pl.col(pl.String), maintain_order=True).sum() if len(rows) else rows
