"""Notes on what the model of one paper assumed, corrected or set aside."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from sidelong.data.notes import Note
from sidelong.evidence.baseline import Baseline


def notes_on_model(baseline: Baseline) -> Iterator[Note]:
    exam = baseline.paper.exam
    for lesson in baseline.lessons:
        items = [exam.items[item] for item in np.flatnonzero(lesson.sheet >= 0)]
        yield Note("screening.lesson", people=exam.ids[lesson.pupils].sort(), items=items)
    for excuse, rows in baseline.rings.excused.items():
        yield Note(f"screening.excused_{excuse.value}", people=exam.ids[rows].sort())
    if baseline.rings.chance_level.order_unknown:
        yield Note("screening.order_unknown")
    if len(left_out := np.setdiff1d(baseline.eligible, baseline.ordinary)):
        yield Note("screening.fitted_without", people=exam.ids[left_out].sort())
    if baseline.inflation > 1:
        yield Note("screening.stricter", inflation=baseline.inflation)
    if baseline.group_inflation > baseline.inflation:
        yield Note("screening.stricter_in_groups")
