"""The result of a screening: its tables, figures and files."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from sidelong.api.course_file import course_files
from sidelong.api.result import Result
from sidelong.data.course import Course
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Source
from sidelong.decide.findings import Findings
from sidelong.models import Model
from sidelong.output import Content
from sidelong.report import overview, roll
from sidelong.report.anonymity import Aliases
from sidelong.report.anonymous_findings import anonymous_tables
from sidelong.report.cases import Copy
from sidelong.report.figures import all_figures
from sidelong.report.provenance import Provenance, read_options
from sidelong.report.roll import Entry
from sidelong.report.summary import summary_of
from sidelong.report.svg import Figure
from sidelong.report.workbook import workbook
lazy from sidelong.report.casebook import Casebook, alone
lazy from sidelong.report.screening_page import (
    report_alone,
    screening_notebook_view,
    screening_pages,
)

KIND = "screening"
TABLES = ("pairs", "people", "items", "groups", "centres")
FILES = ("report.html", "results.xlsx", "summary.json", *(f"{name}.csv" for name in TABLES))


@dataclass(frozen=True, eq=False, repr=False)
class Screening(Findings, Result):
    """What `sidelong.screen` found: the tables `pairs`, `people`, `items`, `groups`, `centres`.

    In a notebook it shows as a table and figures. docs/results.md explains every column.

    Attributes
    ----------
    model : the item parameters, or their kind, that were given for the published indices.
    """

    model: Model | str | None = None

    _kind = KIND
    _summary_file = "summary.json"

    def __repr__(self) -> str:
        return f"<Screening of {overview.scope(self)}. {overview.headline(self)}>"

    def _repr_html_(self) -> str:
        return screening_notebook_view(self)

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        more = {"shared_sheets": self.shared_sheets, **self.details}
        always = {name: getattr(self, name) for name in TABLES}
        return always | {name: table for name, table in more.items() if table.height}

    @property
    def sources(self) -> tuple[Source, ...]:
        return self.course.sources + (self.model.sources if isinstance(self.model, Model) else ())

    def figures(self) -> dict[str, Figure]:
        """The report's figures by name. Each shows in a notebook and has `.save("name.svg")`.

        >>> import sidelong
        >>> list(sidelong.screen(sidelong.simulate(people=50, seed=1).exam).figures())
        ['strengths', 'scores']
        """
        return all_figures(self)

    def lookup(self, person: str | int) -> list[Entry]:
        """What the screening says of whoever has this whole id, or these words in their name.

        >>> import sidelong
        >>> result = sidelong.screen(sidelong.simulate(people=50, seed=1).exam)
        >>> result.lookup(result.exam.ids[0])[0].status, result.lookup("nobody")
        ('not flagged', [])
        """
        found = roll.matching(self._roll, str(person))
        return [Entry(*row) for row in found.select(Entry._fields).rows()]

    def report(self) -> str:
        """The report as one HTML page, with the look-up and the staff's case files inside."""
        return report_alone(self._casebook())

    def case_file(
        self,
        person: str | int,
        *,
        for_student: bool = False,
        hide_key: bool = False,
        hide_questions: bool = False,
    ) -> str:
        """The case file of a flagged person, given by id or name, as one HTML page.

        The copy `for_student` names nobody else. `hide_key` also hides the answers, which would
        give it away; `hide_questions` hides the text of questions and options.
        """
        copy = Copy(for_student, hide_key, hide_questions)
        return alone(self._casebook().person(self._flagged(person), copy))

    def group_file(self, group: int) -> str:
        """The staff's case file of the group with this number in `groups`, as one HTML page."""
        if group not in self.groups["group"].to_list():
            raise SidelongError("cases.no_such_group", given=group)
        return alone(self._casebook().group(group, Copy()))

    def save(
        self,
        folder: Path | str,
        *,
        anonymize: bool = False,
        hide_key: bool = False,
        hide_questions: bool = False,
        cases: Iterable[str | int] = (),
    ) -> Path:
        """Write the report, the case files, the tables, the workbook and summary.json.

        Parameters
        ----------
        anonymize : put codes in place of people; the mapping goes to FOLDER-private.
        hide_key, hide_questions : as in `case_file`, for the students' copies and pairs' pages.
        cases : flagged people whose case files are wanted even among very many.
        """
        asked = [self._flagged(each) for each in ([cases] if isinstance(cases, str) else cases)]
        result = self.anonymized() if anonymize else self
        if result.aliases and result is not self:
            asked = [result.aliases.code(id_) for id_ in asked]
        pages = screening_pages(result._casebook(asked), Copy(False, hide_key, hide_questions))
        recipe = {} if result.aliases else course_files(result.course, result.settings, folder)
        return result._write(folder, {**pages, **result._files(), **recipe})

    def _course(self) -> Course:
        return self.course

    def _hidden(self, aliases: Aliases) -> dict[str, Any]:
        course = aliases.hide(self.course)
        return {"course": course, "exam": course.exams[0], **anonymous_tables(self, aliases)}

    def _facts(self) -> dict[str, Any]:
        return summary_of(self, self._provenance)

    def _files(self) -> dict[str, Content]:
        book = workbook(self.tables, overview.in_sentences(self))
        return super()._files() | {"results.xlsx": book}

    def _casebook(self, asked: Iterable[str] = ()) -> Casebook:
        return Casebook(self, self.model, self._provenance, tuple(asked))

    def _flagged(self, person: str | int) -> str:
        entry = self._roll.row(roll.row_of(self._roll, str(person)), named=True)
        if entry["status"] != "flagged":
            raise SidelongError("cases.not_flagged", people=[entry["id"]])
        return str(entry["id"])

    @cached_property
    def _roll(self) -> pl.DataFrame:
        return roll.roll(self)

    @property
    def _provenance(self) -> Provenance:
        options = read_options(self.course) | asdict(self.settings)
        options["index"] = options.pop("indices")
        if self.model and not any(source.role == "model" for source in self.sources):
            options["model"] = getattr(self.model, "kind", self.model)
        run = Provenance("screen", self.sources, options, self.aliases is not None)
        return run.of_course(self.course)
