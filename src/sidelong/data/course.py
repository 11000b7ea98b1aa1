"""Several exams whose people are joined."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.exam import Exam, Source
from sidelong.data.notes import Note


@dataclass(frozen=True, eq=False)
class Course:
    """The exams that one screening covers. A single exam is a course of one.

    Make one with `sidelong.read_course`.

    Attributes
    ----------
    exams : in the order given. Where there are several, each has a name of its own.
    ids : everybody who sat any of them. Each exam's ids are among these.
    people : for each exam, the place in `ids` of each of its sheets.
    notes : what joining assumed. Each exam keeps its own.
    roster : the file that said which ids are one person's.
    recipe : what a course file says that repeats this course: options, and a list `exam`.
    file : the course file that was read, if one was.
    """

    exams: tuple[Exam, ...]
    ids: pl.Series
    people: tuple[NDArray[np.int64], ...]
    notes: tuple[Note, ...] = ()
    roster: tuple[Source, ...] = ()
    recipe: Mapping[str, Any] = field(default_factory=dict)
    file: Path | None = None

    @classmethod
    def of_one(cls, exam: Exam) -> Course:
        return cls((exam,), exam.ids, (np.arange(exam.n_people),))

    @classmethod
    def of(cls, exams: Sequence[Exam]) -> Course:
        """Exams that have different names, and ids that are written alike."""
        if len(exams) == 1:
            return cls.of_one(exams[0])
        ids = pl.concat([exam.ids for exam in exams])
        places = ids.rank("dense").cast(pl.Int64).to_numpy() - 1
        people = np.split(places, np.cumsum([exam.n_people for exam in exams])[:-1])
        return cls(tuple(exams), ids.unique().sort(), tuple(people))

    def __repr__(self) -> str:
        exams = f"{len(self.exams):,} exam{'s' * (len(self.exams) > 1)}"
        return f"<Course of {len(self.ids):,} people and {exams}>"

    @property
    def sources(self) -> tuple[Source, ...]:
        """Every input file, once."""
        theirs = (source for exam in self.exams for source in exam.sources)
        return tuple(dict.fromkeys([*theirs, *self.roster]))
