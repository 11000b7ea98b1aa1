"""Pairs who keep sitting a course's exams at the same time."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import bdtrc

from sidelong.data.course import Course
from sidelong.engine.comparisons import SAME_TIME, Comparisons
from sidelong.evidence.signs.common import Sign


def in_company(
    course: Course, comparisons: Sequence[Comparisons]
) -> tuple[list[Sign], dict[str, pl.DataFrame]]:
    """Rows are places in the course's ids."""
    sat = np.zeros((len(course.ids), len(course.exams)), dtype=np.bool_)
    meetings = []
    for number, (people, each) in enumerate(zip(course.people, comparisons, strict=True)):
        if SAME_TIME in each.near:
            sat[people, number] = True
            ends = np.array(each.neighbours[SAME_TIME])
            companions = np.bincount(ends.ravel(), minlength=len(people))
            chance = companions[ends].max(axis=0) / (len(people) - 1)
            a, b = np.sort(people[ends], axis=0)
            meetings.append(pl.DataFrame({"a": a, "b": b, "chance": chance}))
    if len(meetings) < 2:
        return [], {}
    pairs = pl.concat(meetings).group_by("a", "b").agg(pl.len(), pl.mean("chance"))
    a, b, together, chance = (each.to_numpy() for each in pairs.filter(pl.col("len") > 1))
    together, both_sat = together.astype(np.int64), (sat[a] & sat[b]).sum(axis=1)
    by_chance = np.clip(bdtrc(together - 1, both_sat, chance) * (len(sat) - 1), 1e-300, 1)
    swapped = (course.ids[a] > course.ids[b]).to_numpy()
    ids = {"id_a": course.ids[np.where(swapped, b, a)], "id_b": course.ids[np.where(swapped, a, b)]}
    table = pl.DataFrame({**ids, "together": together, "both_sat": both_sat, "chance": by_chance})
    signs = [Sign("same_time", rows, np.log(by_chance), together, both_sat) for rows in (a, b)]
    return signs, {"same_time": table.sort("chance", "id_a", "id_b")}
