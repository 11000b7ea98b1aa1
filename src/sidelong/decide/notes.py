"""Notes on what a screening as a whole assumed or could not show."""

from collections.abc import Iterator
from itertools import compress

import polars as pl

from sidelong.data.course import Course
from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.evidence.agreement import IDENTICAL
from sidelong.models.honest.sheets import MOST_OPTIONS

PATTERNED_ANSWERS = 8  # so many make somebody a habit responder


def on_blindness(identical_caught: float, exams: int) -> Iterator[Note]:
    if identical_caught < 0.5:
        area = "screening" if exams == 1 else "course"
        yield Note(f"{area}.blind" if identical_caught < 0.05 else f"{area}.mostly_blind")


def on_exam(exam: Exam) -> Iterator[Note]:
    if exam.keys is None:
        yield Note("screening.no_key")
    if wide := list(compress(exam.items, exam.option_counts > MOST_OPTIONS)):
        yield Note("screening.wide_items", items=wide, most=MOST_OPTIONS)


def on_people(people: pl.DataFrame, pairs: pl.DataFrame, course: Course) -> Iterator[Note]:
    habitual = people.filter(pl.col("patterned") >= PATTERNED_ANSWERS)
    if len(habitual) and not all(exam.marks for exam in course.exams):
        yield Note("screening.patterns", people=habitual["id"])
    if len(twins := pairs.filter("flagged", kind=IDENTICAL)):
        ids = pl.concat([twins["id_a"], twins["id_b"]])
        yield Note("screening.identical_flagged", people=ids.unique().sort())


def on_unscreened_attempts(course: Course) -> Iterator[Note]:
    for exam in course.exams:
        if exam.later_attempts is not None:
            people = exam.later_attempts.ids.unique().sort()
            yield Note("screening.index_skips_attempts", people=people)
