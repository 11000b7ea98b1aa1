"""Everybody whom a screening knows of, and what it says of each."""

from __future__ import annotations

import polars as pl

from sidelong.data.course import Course


def names_of(course: Course) -> pl.Series:
    """Each person's name in the first exam that gives one."""
    names = pl.repeat(None, len(course.ids), dtype=pl.String, eager=True).alias("name")
    for exam, people in zip(course.exams, course.people, strict=True):
        if exam.attributes is not None and "name" in exam.attributes.columns:
            names = names.fill_null(names.clone().scatter(people, exam.attributes["name"]))
    return names
