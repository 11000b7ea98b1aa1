"""Person fit for everybody who sat an exam."""

from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

import polars as pl
from numpy.typing import ArrayLike

from sidelong.api.labels import Grouping, hidden_table, labels_of
from sidelong.api.result import Result
from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.arguments import as_abilities, check_positive
from sidelong.data.course import Course
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam, Source, check_exam
from sidelong.data.notes import Note
from sidelong.models.choosing import ModelChoice
from sidelong.report.anonymity import Aliases
from sidelong.statistics.person_table import PersonSettings, person_table

KIND = "person fit"
FILES = ("person-fit.csv", "person-fit.json")


@dataclass(frozen=True, eq=False, repr=False)
class PersonFit(Result):
    """The table of `sidelong.people`, with the model's name and what was assumed."""

    table: pl.DataFrame
    model_name: str
    notes: tuple[Note, ...]
    sources: tuple[Source, ...]
    settings: dict[str, Any]
    exam: Exam

    _kind = KIND
    _summary_file = "person-fit.json"

    def __repr__(self) -> str:
        return f"<Person fit of {self.table.height:,} people under the {self.model_name} model>"

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {"person-fit": self.table}

    def _course(self) -> Course:
        return Course.of_one(self.exam)

    def _hidden(self, aliases: Aliases) -> dict[str, Any]:
        return {"table": hidden_table(aliases, self.table, safe=["undefined"])}

    def _facts(self) -> dict[str, Any]:
        return {"settings": self.settings, "people": self.table.height}


class PeopleOptions(TypedDict, total=False):
    model: ModelChoice | None
    abilities: ArrayLike | None
    change_points: bool
    rapid_seconds: float | None
    group: Grouping | None
    threads: int | None
    progress: Progress | None


def people(exam: Exam, **options: Unpack[PeopleOptions]) -> pl.DataFrame:
    """The table of `person_fit`, which takes the same options.

    >>> import sidelong
    >>> sidelong.people(sidelong.simulate(people=50, seed=1).exam).columns[:5]
    ['id', 'score', 'blanks', 'ability', 'lz']
    """
    return person_fit(exam, **options).table


def person_fit(
    exam: Exam,
    *,
    model: ModelChoice | None = None,
    abilities: ArrayLike | None = None,
    change_points: bool = False,
    rapid_seconds: float | None = None,
    group: Grouping | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> PersonFit:
    """Measure how unusual each person's own answers, times and erasures are.

    Only the items that the person answered count. Misfit has many innocent causes, such as
    guessing and uneven study, so nobody is flagged. docs/people.md explains the columns.

    Parameters
    ----------
    model : a `Model`, a model file, or a kind to fit: the 2PL, or without a key the nominal.
    abilities : one a person, in place of maximum likelihood on [-4, 4].
    change_points : also find where each person's ability, and speed, shifts most.
    rapid_seconds : a quicker answer is a rapid guess; by default a tenth of the item's mean time.
    group : a column or one label a person, by which erasures are also summed.
    """
    check_exam(exam)
    check_positive("time of a rapid guess", rapid_seconds)
    if rapid_seconds is not None and exam.times is None:
        raise SidelongError("person_fit.needs_times")
    if group is not None and (exam.first_answers is None or exam.keys is None):
        raise SidelongError("person_fit.needs_erasures")
    given = None if abilities is None else as_abilities(abilities, exam.n_people)
    settings = PersonSettings(model, given, change_points, rapid_seconds, labels_of(exam, group))
    table, used, notes = person_table(exam, settings, Scheduler(threads, progress=progress))
    saved = {"model": used.kind, "change_points": change_points, "rapid_seconds": rapid_seconds}
    sources = tuple(dict.fromkeys(exam.sources + used.sources))
    return PersonFit(table, used.name, (*exam.notes, *notes), sources, saved, exam)
