"""Dividing an exam into the versions that are screened apart."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.decide.alpha import Division
from sidelong.decide.findings import Settings
from sidelong.decide.places import Places, Rows, group_labels
from sidelong.models.sheets import standard_order

FEWEST_PEOPLE = 3


class Part(NamedTuple):
    """One version, in an order that depends on the sheets and not on the file."""

    rows: Rows  # in the whole exam
    exam: Exam
    places: Places

    @property
    def version(self) -> str | None:
        return self.exam.version_names[0] if len(self.exam.version_names) == 1 else None


class Plan(NamedTuple):
    parts: list[Part]
    division: Division
    labels: pl.Series | None  # each person's group
    notes: list[str]


def plan_screening(exam: Exam, settings: Settings) -> Plan:
    labels = group_labels(exam, settings.group)
    if settings.within_groups and labels is None:
        raise SidelongError("To compare within groups, name their column with --group.")
    parts, notes = [], []
    for rows, version in exam.by_version():
        by_id = version.ids.arg_sort().to_numpy()
        order = by_id[standard_order(version.answers[by_id])]
        if len(order) >= FEWEST_PEOPLE:
            ordered, theirs = version.take_people(order), rows[order]
            places = Places.of(
                ordered, None if labels is None else labels[theirs], settings.within_groups
            )
            parts.append(Part(theirs, ordered, places))
        elif exam.version is not None:
            notes.append(
                f"Version {version.version_names[0]} has fewer than {FEWEST_PEOPLE} sheets with "
                "answers, so they were not compared."
            )
    if not parts:
        raise SidelongError(
            f"Screening needs at least {FEWEST_PEOPLE} people who answered the same questions, "
            "to learn which answers are common. Give the whole class."
        )
    parts = [part for part in parts if any(part.places.counts().values())]
    if not parts:
        raise SidelongError(
            "No two people are left to compare: each is alone in their group, or shares it only "
            "with team mates. Check the groups and the teams."
        )
    if empty := int((exam.answers.max(axis=1) < 0).sum()):
        notes.append(f"Sheets without any answer were not compared: {empty:,}.")
    if labels is not None and (unplaced := labels.null_count()):
        fate = "nobody" if settings.within_groups else "everybody, as strangers"
        notes.append(f"People without a group were compared with {fate}: {unplaced:,}.")
    return Plan(parts, Division.among(part.places for part in parts), labels, notes)


def part_holding(plan: Plan, row: int) -> tuple[Part, int] | None:
    """The part of this row of the exam, and its row there."""
    for part in plan.parts:
        if len(found := np.flatnonzero(part.rows == row)):
            return part, int(found[0])
    return None


def sheet_numbers(exam: Exam) -> Rows:
    """One number for each distinct sheet of a part, in whose order identical ones are adjacent."""
    return np.append(0, (exam.answers[1:] != exam.answers[:-1]).any(axis=1).cumsum())
