"""Notes on what the model of one paper assumed, corrected or set aside."""

from collections.abc import Iterator

import numpy as np

from sidelong.data.notes import Note
from sidelong.evidence.baseline import Baseline


def notes_on_model(baseline: Baseline) -> Iterator[Note]:
    exam = baseline.paper.exam
    if sets := baseline.model.links.sets():
        items = [exam.items[item] for items in sets for item in items]
        yield Note("screening.linked_items", items=items, sets=len(sets))
    excused = [(each.reason, each.members) for each in baseline.found.excused]
    excused.append(("guessing", baseline.fit.chance_level.unknown_version.suspected))
    for reason in sorted({reason for reason, rows in excused if len(rows)}):
        people = exam.ids[np.concatenate([rows for why, rows in excused if why == reason])]
        yield Note(f"screening.excused_{reason}", people=people.unique().sort())
    if baseline.fit.chance_level.order_unknown:
        yield Note("screening.order_unknown")
    if len(left_out := np.setdiff1d(baseline.fit.eligible, baseline.ordinary)):
        yield Note("screening.fitted_without", people=exam.ids[left_out].sort())
    if baseline.inflation > baseline.usual_inflation:
        yield Note("screening.stricter", inflation=baseline.inflation)
    if baseline.group_inflation > baseline.inflation:
        yield Note("screening.stricter_in_groups")
