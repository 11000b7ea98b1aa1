"""What every kind of evidence is given."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.pairs import Rows
from sidelong.data.course import Course
from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.engine.comparisons import Comparisons
from sidelong.engine.search import Engine
lazy from sidelong.evidence.baseline import Baseline
lazy from sidelong.models import Model


class Paper(NamedTuple):
    """One version of one exam. Its rows' order depends on the sheets and not on the file."""

    number: int  # of its exam in the course
    rows: Rows  # in that exam
    people: Rows  # in the course
    exam: Exam
    comparisons: Comparisons
    exam_name: str | None  # None where the course is one exam

    @property
    def version(self) -> str | None:
        return self.exam.version_names[0] if len(self.exam.version_names) == 1 else None

    def note(self, note: Note) -> Note:
        """The note, saying which version and exam it is about where there are several."""
        if self.version:
            note = _within("screening.of_version", note, version=self.version)
        return _within("screening.of_exam", note, exam=self.exam_name) if self.exam_name else note


@dataclass(frozen=True, eq=False)
class Extras:
    """What the user gave besides the exams.

    Attributes
    ----------
    model : item parameters for the published indices.
    posted : sheets in circulation, each as its exam's number and (versions, items) answers.
    suspect_items : by exam's number, true for the items that may have leaked.
    """

    model: Model | str | None = None
    posted: tuple[tuple[int, NDArray[np.int8]], ...] = ()
    suspect_items: dict[int, NDArray[np.bool_]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Context:
    """
    Attributes
    ----------
    comparisons : who is compared in each exam of the course, in its rows, whatever their versions.
    baselines : each paper with its model of honest answering.
    """

    course: Course
    comparisons: tuple[Comparisons, ...]
    baselines: tuple[Baseline, ...]
    extras: Extras
    engine: Engine


def _within(code: str, note: Note, **where: str) -> Note:
    return Note(code, people=note.people, items=note.items, note=note, **where)
