"""Listing an exam that was read in Python, where some of it may have come from no file."""

from itertools import compress
from typing import Any

import numpy as np

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.readers.api import read_exams
from sidelong.readers.course.recipes import entry_of

# The options that take an object, and the part of an exam that each fills.
_PARTS = {
    "key": "keys",
    "version_map": "booklets",
    **{name: name for name in ("seats", "teams", "times", "first_answers")},
}


def repeating_entry(exam: Exam) -> dict[str, Any]:
    """The course file's entry, with a key from memory written out. Empty if none would repeat it.

    A part without a file of its own may stand in the file of answers, which reading again shows.
    """
    entry = entry_of(exam)
    unlisted = [
        part
        for option, part in _PARTS.items()
        if option not in entry and getattr(exam, part) is not None
    ]
    if not entry or not unlisted or _gives(entry, exam, unlisted):
        return entry
    if "keys" in unlisted and exam.keys is not None and len(exam.keys) == 1:
        accepted = zip(exam.options, exam.keys[0], strict=True)
        entry["key"] = ["|".join(compress(*each)) for each in accepted]
        if _gives(entry, exam, unlisted):
            return entry
    return {}


def _gives(entry: dict[str, Any], exam: Exam, parts: list[str]) -> bool:
    options = dict(entry)
    try:
        again = read_exams(options.pop("file"), **options)
    except SidelongError:
        return False
    return any(
        np.array_equal(each.scores, exam.scores)
        and all(getattr(each, part) is not None for part in parts)
        for each in again
    )
