"""Finding the people of one sitting in another."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import NOT_SHOWN, Exam
from sidelong.data.notes import Note
from sidelong.readers.course.joining import read_roster, with_common_ids


def matched_to(exam: Exam, baseline: Exam, roster: Any) -> tuple[Exam, list[Note]]:
    """The baseline with a row for each person of the exam, empty for the absent, and notes.

    Ids that are not found as written are joined as those of a course are.
    """
    aliases, sources = (None, ()) if roster is None else read_roster(roster)
    rows, notes = _rows(exam, baseline), []
    if (rows < 0).any():
        named = [replace(exam, name="exam"), replace(baseline, name="baseline")]
        joined = _rows(*with_common_ids(named, aliases)[0])
        found = (rows < 0) & (joined >= 0) & ~np.isin(joined, rows)
        rows = np.where(found, joined, rows)
        if found.any():
            notes.append(Note("gain.joined", people=exam.ids.filter(found)))
    if (rows < 0).all():
        first, second = (Note("gain.ids", people=each.ids.head(3)) for each in (exam, baseline))
        raise SidelongError("gain.nobody_in_both", first=first, second=second)
    if len(alone := baseline.ids.filter(~np.isin(np.arange(baseline.n_people), rows))):
        notes.append(Note("gain.only_baseline", people=alone))
    matched = baseline.take_people(rows.clip(0))
    matched.answers[rows < 0] = NOT_SHOWN
    return replace(matched, ids=exam.ids, sources=baseline.sources + sources), notes


def _rows(exam: Exam, other: Exam) -> NDArray[np.int64]:
    return exam.ids.replace_strict(other.ids, np.arange(other.n_people), default=-1).to_numpy()
