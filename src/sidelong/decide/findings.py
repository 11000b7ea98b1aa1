"""What a screening is asked, and what it finds."""

from dataclasses import dataclass

import polars as pl

from sidelong.data.course import Course
from sidelong.data.exam import Exam
from sidelong.data.notes import Note


@dataclass(frozen=True)
class Settings:
    """The choices that can change a screening's tables."""

    alpha: float = 0.01
    group: str | None = None
    within_groups: bool = False
    decide_by: str | None = None
    indices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Closeness:
    """Whether the strongest pairs, judged without their places, sat together."""

    placement: str
    strongest: int  # pairs looked at; no two share a person
    together: int
    expected: float
    p: float


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """The tables of a screening. docs/results.md explains each column.

    Attributes
    ----------
    course, exam : all the exams, and the first or only one.
    pairs : every flagged pair and the nearest misses, strongest first.
    people : one row a person screened, by id.
    items : one row an item.
    groups : one row for each member of a set of people joined by flags.
    shared_sheets : the answers that each ring or leak shares.
    centres : one row a room or centre, where groups or rooms were given.
    strengths : observed and expected numbers of pairs at each strength of agreement.
    sensitivity : how much copying this exam could show.
    details : tables that particular kinds of evidence add, by name.
    evidence_shares : the share of alpha that each kind of evidence got.
    alpha_shares : how the share of agreement went to the placements of pairs.
    inflation : above 1 if the test corrected itself; log p-values were divided by it.
    blind : on this exam, most sheets could be copied whole without a flag.
    notes : everything assumed or left out, from reading on.
    """

    course: Course
    exam: Exam
    settings: Settings
    pairs: pl.DataFrame
    people: pl.DataFrame
    items: pl.DataFrame
    groups: pl.DataFrame
    shared_sheets: pl.DataFrame
    centres: pl.DataFrame
    strengths: pl.DataFrame
    sensitivity: pl.DataFrame
    details: dict[str, pl.DataFrame]
    closeness: Closeness | None
    pairs_compared: int
    alpha_shares: dict[str, float]
    evidence_shares: dict[str, float]
    inflation: float
    blind: bool
    notes: tuple[Note, ...]
