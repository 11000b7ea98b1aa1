"""Dividing a course into papers, each of which gets its own model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from sidelong.data.course import Course
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.decide.findings import Settings
from sidelong.decide.places import comparisons_of, group_labels
from sidelong.engine.comparisons import Comparisons
from sidelong.evidence.context import Paper
from sidelong.models.sheets import standard_order

FEWEST_PEOPLE = 3


class Plan(NamedTuple):
    course: Course
    papers: list[Paper]
    comparisons: tuple[Comparisons, ...]  # for each exam
    labels: tuple[pl.Series | None, ...]  # for each exam, each sheet's group
    notes: list[Note]


def plan_screening(course: Course, settings: Settings) -> Plan:
    labels = _labels(course, settings.group)
    if settings.within_groups and all(each is None for each in labels):
        raise SidelongError("screening.within_what")
    comparisons, papers, notes = [], [], []
    for number, (exam, groups) in enumerate(zip(course.exams, labels, strict=True)):
        comparisons.append(comparisons_of(exam, groups, settings.within_groups))
        for paper in _papers(course, number, comparisons[-1]):
            if len(paper.rows) >= FEWEST_PEOPLE:
                papers.append(paper)
            elif len(paper.rows):
                few = Note(
                    "screening.too_few_sheets", people=paper.exam.ids.sort(), fewest=FEWEST_PEOPLE
                )
                notes.append(paper.note(few))
        notes.extend(
            of_exam(course, exam, note) for note in _left_out(exam, groups, comparisons[-1])
        )
    if not papers:
        raise SidelongError("screening.too_few_people", fewest=FEWEST_PEOPLE)
    papers = [paper for paper in papers if paper.comparisons.pairs]
    if not papers:
        raise SidelongError("screening.nobody_to_compare")
    return Plan(course, papers, tuple(comparisons), labels, notes)


def name_in(course: Course, exam: Exam) -> str | None:
    """What results call an exam: nothing, if it is the only one."""
    return None if len(course.exams) == 1 else exam.name or f"{course.exams.index(exam) + 1}"


def of_exam(course: Course, exam: Exam, note: Note) -> Note:
    if name := name_in(course, exam):
        return Note("screening.of_exam", people=note.people, items=note.items, note=note, exam=name)
    return note


def _labels(course: Course, column: str | None) -> tuple[pl.Series | None, ...]:
    """In a course, it is enough that some of the exams have the column."""
    labels: list[pl.Series | None] = []
    refusals = []
    for exam in course.exams:
        try:
            labels.append(group_labels(exam, column))
        except SidelongError as refusal:
            labels.append(None)
            refusals.append(refusal)
    if len(refusals) == len(labels):
        raise refusals[0]
    return tuple(labels)


def _papers(course: Course, number: int, comparisons: Comparisons) -> Iterator[Paper]:
    exam = course.exams[number]
    for rows, version in exam.by_version():
        by_id = version.ids.arg_sort().to_numpy()
        order = by_id[standard_order(version.answers[by_id])]
        # That order keeps identical sheets together, so its beginning would be no fair sample.
        order = np.random.default_rng(0).permutation(order)
        theirs = rows[order]
        yield Paper(
            number,
            theirs,
            course.people[number][theirs],
            version.take_people(order),
            comparisons.take(theirs),
            name_in(course, exam),
        )


def _left_out(exam: Exam, groups: pl.Series | None, comparisons: Comparisons) -> Iterator[Note]:
    if (empty := exam.answers.max(axis=1) < 0).any():
        yield Note("screening.empty_sheets", people=exam.ids.filter(empty).sort())
    if (alone := ~comparisons.has_partner).any():
        yield Note("screening.alone_in_group", people=exam.ids.filter(alone).sort())
    elif groups is not None and groups.has_nulls():
        yield Note("screening.no_group", people=exam.ids.filter(groups.is_null()).sort())
