"""Several exams whose people are joined."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.exam import Exam
from sidelong.data.notes import Note


@dataclass(frozen=True, eq=False)
class Course:
    """The exams that one screening covers. A single exam is a course of one.

    Attributes
    ----------
    exams : in the order given.
    ids : everybody who sat any of them.
    people : for each exam, the place in `ids` of each of its sheets.
    notes : what joining assumed. Each exam keeps its own.
    """

    exams: tuple[Exam, ...]
    ids: pl.Series
    people: tuple[NDArray[np.int64], ...]
    notes: tuple[Note, ...] = ()

    @classmethod
    def of_one(cls, exam: Exam) -> Course:
        return cls((exam,), exam.ids, (np.arange(exam.n_people),))
