"""The result of a screening: its tables, figures and files."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import polars as pl

from sidelong.api.result import Result
from sidelong.data.course import Course
from sidelong.data.exam import Source
from sidelong.decide.findings import Findings
from sidelong.models import Model
from sidelong.output import Content
from sidelong.report import overview
from sidelong.report.anonymity import Aliases
from sidelong.report.figures import all_figures
from sidelong.report.provenance import Provenance
from sidelong.report.summary import summary_of
from sidelong.report.svg import Figure
from sidelong.report.workbook import workbook

KIND = "screening"
TABLES = ("pairs", "people", "items", "groups", "centres")
FILES = ("report.html", "results.xlsx", "summary.json", *(f"{name}.csv" for name in TABLES))


@dataclass(frozen=True, eq=False, repr=False)
class Screening(Findings, Result):
    """What `sidelong.screen` found: the tables `pairs`, `people`, `items`, `groups`, `centres`.

    In a notebook it shows as a table and figures. docs/results.md explains every column.

    Attributes
    ----------
    model : the item parameters that were given for the published indices, if any.
    """

    model: Model | None = None

    _kind = KIND
    _summary_file = "summary.json"

    def __repr__(self) -> str:
        return f"<Screening of {overview.scope(self)}. {overview.headline(self)}>"

    def _repr_html_(self) -> str:
        from sidelong.report.screening_page import screening_notebook_view

        return screening_notebook_view(self)

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: getattr(self, name) for name in TABLES}

    @property
    def sources(self) -> tuple[Source, ...]:
        return self.exam.sources + (self.model.sources if self.model else ())

    def figures(self) -> dict[str, Figure]:
        """The report's figures by name. Each shows in a notebook and has `.save("name.svg")`.

        >>> import sidelong
        >>> list(sidelong.screen(sidelong.simulate(people=50, seed=1).exam).figures())
        ['strengths', 'scores']
        """
        return all_figures(self)

    def _course(self) -> Course:
        return Course.of_one(self.exam)

    def _hidden(self, aliases: Aliases) -> dict[str, Any]:
        people = aliases.table(self.people)
        pairs = aliases.table(self.pairs).sort("p_adjusted", "log10_p", maintain_order=True)
        groups = aliases.table(self.groups).sort("group", "p_adjusted", maintain_order=True)
        return {"people": people, "pairs": pairs, "groups": groups}

    def _facts(self) -> dict[str, Any]:
        return summary_of(self, self._provenance)

    def _files(self) -> dict[str, Content]:
        from sidelong.report.screening_page import screening_pages

        return {
            **screening_pages(self, self.model, self._provenance),
            **super()._files(),
            "results.xlsx": workbook(self.tables, overview.in_sentences(self)),
        }

    @property
    def _provenance(self) -> Provenance:
        options = dict(self.exam.read_with) | asdict(self.settings)
        options["index"] = options.pop("indices")
        if self.model and not self.model.sources:
            options["model"] = self.model.kind
        return Provenance("screen", self.sources, options, anonymized=self.aliases is not None)
