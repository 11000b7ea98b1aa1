"""Who is compared over a course, and who kept sitting near each other."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import polars as pl

from sidelong.compute.pairs import Rows, Sets
from sidelong.data.course import Course
from sidelong.engine.comparisons import AROUND, BESIDE, Comparisons
from sidelong.tuning import COURSES


def course_comparisons(course: Course, of_exams: Sequence[Comparisons]) -> Comparisons:
    """Teams exempt a pair from one exam, and so have no place here."""
    people = len(course.ids)
    near: dict[str, tuple[Rows, Rows]] = {}
    for name in dict.fromkeys(name for each in of_exams for name in each.near):
        # Whoever sat beside somebody was also around them.
        kinds = (AROUND, BESIDE) if name == AROUND else (name,)
        codes = [
            np.concatenate([_codes(theirs, each, kind, people) for kind in kinds])
            for theirs, each in zip(course.people, of_exams, strict=True)
            if name in each.near
        ]
        pairs, times = np.unique(np.concatenate(codes), return_counts=True)
        often = pairs[times >= min(max(2, ceil(COURSES.often_near * len(codes))), len(codes))]
        if name == AROUND and BESIDE in near:
            often = np.setdiff1d(often, near[BESIDE][0] * people + near[BESIDE][1])
        near[name] = np.divmod(often, people)
    within = any(each.within for each in of_exams)
    return Comparisons(people, _groups(course, of_exams), within, (), near)


def random_pairs(sets: Sets, count: int, rng: np.random.Generator) -> tuple[Rows, Rows]:
    """Pairs drawn evenly from all those within these sets, with repeats."""
    sizes = np.diff(sets.ends, prepend=0)
    chosen = rng.choice(len(sizes), count, p=sizes * (sizes - 1) / 2 / sets.pairs)
    size, start = sizes[chosen], (sets.ends - sizes)[chosen]
    first = rng.integers(size)
    return sets.rows[start + first], sets.rows[start + (first + rng.integers(1, size)) % size]


def _codes(people: Rows, comparisons: Comparisons, placement: str, count: int) -> Rows:
    none = np.empty((2, 0), dtype=np.int64)
    a, b = np.sort(people[np.array(comparisons.neighbours.get(placement, none))], axis=0)
    return a * count + b


def _groups(course: Course, of_exams: Sequence[Comparisons]) -> Rows | None:
    """Those of the exam that places most people. Whoever missed it goes with their classmates."""
    known = [
        (people[each.groups >= 0], each.groups[each.groups >= 0])
        for people, each in zip(course.people, of_exams, strict=True)
        if each.groups is not None
    ]
    if not known:
        return None
    groups = np.full(len(course.ids), -1)
    for people, labels in sorted(known, key=lambda each: -len(each[0])):
        table = pl.DataFrame({"label": labels, "group": groups[people]})
        usual = pl.col("group").filter(pl.col("group") >= 0).mode().min().over("label")
        new = table.select(usual.fill_null(pl.col("label") + int(groups.max()) + 1)).to_series()
        groups[people] = np.where(groups[people] >= 0, groups[people], new.to_numpy())
    return groups
