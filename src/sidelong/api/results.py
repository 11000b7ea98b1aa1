"""The result of a screening: its tables, figures and files."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from sidelong.api.saving import save_results
from sidelong.data.exam import Source
from sidelong.decide.findings import Findings
from sidelong.models import Model
from sidelong.output import Content
from sidelong.report import overview
from sidelong.report.anonymity import Aliases, plain_sources
from sidelong.report.figures import all_figures
from sidelong.report.provenance import Provenance
from sidelong.report.summary import summary_of
from sidelong.report.svg import Figure
from sidelong.report.workbook import workbook

KIND = "screening"
TABLES = ("pairs", "people", "items", "groups", "centres")
FILES = ("report.html", "results.xlsx", "summary.json", *(f"{name}.csv" for name in TABLES))


@dataclass(frozen=True, eq=False, repr=False)
class Screening(Findings):
    """What `sidelong.screen` found: the tables `pairs`, `people`, `items`, `groups`, `centres`.

    In a notebook it shows as a table and figures. docs/results.md explains every column.

    Attributes
    ----------
    model : the item parameters that were given for the published indices, if any.
    aliases : of an anonymised result, the codes; `aliases.mapping` is their table.
    """

    model: Model | None = None
    aliases: Aliases | None = None

    def __repr__(self) -> str:
        return f"<Screening of {overview.scope(self)}. {overview.headline(self)}>"

    def _repr_html_(self) -> str:
        from sidelong.report.screening_page import screening_notebook_view

        return screening_notebook_view(self)

    def figures(self) -> dict[str, Figure]:
        """The report's figures by name. Each shows in a notebook and has `.save("name.svg")`.

        >>> import sidelong
        >>> list(sidelong.screen(sidelong.simulate(people=50, seed=1).exam).figures())
        ['strengths', 'scores']
        """
        return all_figures(self)

    def anonymized(self) -> Screening:
        """The same result with codes for ids, and without names."""
        if self.aliases is not None:
            return self
        aliases = Aliases(self.exam, self._sources)
        model = self.model and replace(self.model, sources=plain_sources(self.model.sources))
        return replace(aliases.findings(self), model=model, aliases=aliases)

    def save(self, folder: Path | str, *, anonymize: bool = False) -> Path:
        """Write the report, the pairs' pages, the tables, the workbook and summary.json.

        Anonymised results get their mapping in a second folder, FOLDER-private.
        """
        from sidelong.report.screening_page import screening_pages

        if anonymize:
            return self.anonymized().save(folder)
        run, tables = self._provenance, {name: getattr(self, name) for name in TABLES}
        files: dict[str, Content] = {
            **screening_pages(self, self.model, run),
            **{f"{name}.csv": table for name, table in tables.items()},
            "results.xlsx": workbook(tables, overview.in_sentences(self)),
            "summary.json": json.dumps(summary_of(self, run), indent=1, ensure_ascii=False) + "\n",
        }
        return save_results(folder, files, kind=KIND, sources=self._sources, aliases=self.aliases)

    @property
    def _sources(self) -> tuple[Source, ...]:
        return self.exam.sources + (self.model.sources if self.model else ())

    @property
    def _provenance(self) -> Provenance:
        options = dict(self.exam.read_with) | asdict(self.settings)
        options["index"] = options.pop("indices")
        if self.model and not self.model.sources:
            options["model"] = self.model.kind
        return Provenance("screen", self._sources, options, anonymized=self.aliases is not None)
