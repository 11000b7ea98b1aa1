"""The result of comparing one suspected pair."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from sidelong.api.course_file import course_files
from sidelong.api.result import Result
from sidelong.data.course import Course
from sidelong.data.exam import Exam, Source
from sidelong.data.notes import Note
from sidelong.decide.findings import Settings
from sidelong.decide.plan import name_in
from sidelong.decide.run import PairVerdict
from sidelong.report import grounds
from sidelong.report.anonymity import Aliases
from sidelong.report.case_page import IndexValue, case_body, case_title, index_table
from sidelong.report.casebook import alone
from sidelong.report.cases import Case, Copy, Link, Records
from sidelong.report.crowds import crowds
from sidelong.report.pages import notebook_view
from sidelong.report.provenance import Provenance, read_options
from sidelong.report.side_by_side import SideBySide, compared_sheets
from sidelong.report.svg import Figure
from sidelong.statistics.items import item_table
from sidelong.statistics.kappa import KappaTest

KIND = "comparison"
FILES = ("indices.csv", "answers.csv", "pair.html")
_ANSWERS = dict.fromkeys(("item", "key", "copier", "source", "agreement"), pl.String)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """What `sidelong.compare` found.

    Attributes
    ----------
    verdict : the default test. Its `log10_p` holds for a pair that was named before anybody
        looked at the answers. Its `p_adjusted` holds for a pair found by looking, and
        `group_p_adjusted` is that of a group which both belong to. None, with a note, where a
        screening would not compare the two.
    indices : a row an index: `index`, `statistic`, `log10_p`, `reversed_log10_p` (with the two
        roles exchanged) and `note`. These are the indices' own p-values, for a pair named
        beforehand. An undefined value is null, and the note says why.
    kappa : the kappa test, with its table, its recoding and any warning that it is liberal. None
        over a course or across versions.
    """

    copier_id: str
    source_id: str
    verdict: PairVerdict | None
    indices: pl.DataFrame
    kappa: KappaTest | None
    model_name: str | None
    notes: tuple[Note, ...]
    course: Course
    settings: Settings
    sources: tuple[Source, ...]

    _kind = KIND

    def __repr__(self) -> str:
        return (
            f"<Comparison of {self.copier_id} with {self.source_id}: "
            f"{self.matches} matches in {self.compared} items>"
        )

    def _repr_html_(self) -> str:
        case, sentences = self.case, [*self._remarks]
        if found := grounds.finding(case):
            sentences = [f"{found.question} {found.chance}.", *found.asides]
        sentences.append("Agreement does not show who copied, or that anybody did.")
        tables, figures = [index_table(self._index_values)], list(self.figures().values())
        return notebook_view(case_title(case), sentences, tables, figures)

    @property
    def exam(self) -> Exam:
        """The copier's version of the first exam that both sat."""
        copier, source = map(self.case.records.sheets_of, self.case.ids)
        return copier[min(copier.keys() & source.keys())].sheets.exam

    @cached_property
    def answers(self) -> pl.DataFrame:
        """A row an item, in the order that the copier saw; across versions, a row a place.

        `agreement` is "same right", "same wrong", "same" (no one key applies), "different" or "not
        compared". `share` is that of the other people who gave the source's answer.
        """
        rows = [
            (*answers[:6], name_in(self.course, pair.exam))
            for pair in self._sheets
            for answers in pair.answers
        ]
        table = pl.DataFrame(rows, {**_ANSWERS, "share": float, "exam": str}, orient="row")
        return table if len(self.course.exams) > 1 else table.drop("exam")

    @property
    def scores(self) -> tuple[int, int] | None:
        """The copier's and the source's right answers in the exams compared, given a key."""
        keyed = [pair.sheets for pair in self._sheets if pair.keyed]
        copier, source = (sum(int(two[n].exam.scores[two[n].row]) for two in keyed) for n in (0, 1))
        return (copier, source) if keyed else None

    @property
    def compared(self) -> int:
        """The number of items that both answered."""
        return sum(pair.compared for pair in self._sheets)

    @property
    def matches(self) -> int:
        return sum(pair.matches for pair in self._sheets)

    @property
    def shared_wrong(self) -> int:
        return sum(pair.shared_wrong for pair in self._sheets)

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {"indices": self.indices, "answers": self.answers}

    def figures(self) -> dict[str, Figure]:
        """This pair against everybody else's agreement with each of the two."""
        return {crowd.name: crowd.figure for crowd in crowds(self._sheets)}

    def page(self, *, hide_key: bool = False, hide_questions: bool = False) -> str:
        """The pair's page, which names nobody else, as HTML. See `Screening.case_file`."""
        case = replace(self.case, copy=Copy(False, hide_key, hide_questions))
        defined = self._index_values if self.kappa else []
        return alone((case_title(case), case_body(case, indices=defined, remarks=self._remarks)))

    def save(
        self,
        folder: Path | str,
        *,
        anonymize: bool = False,
        hide_key: bool = False,
        hide_questions: bool = False,
    ) -> Path:
        """Write the tables, pair.html and a course's file. The last two options shape the page."""
        result = self.anonymized() if anonymize else self
        page = result.page(hide_key=hide_key, hide_questions=hide_questions)
        recipe = {} if result.aliases else course_files(result.course, result.settings, folder)
        return result._write(folder, {**result._files(), "pair.html": page, **recipe})

    @cached_property
    def case(self) -> Case:
        """The pair as pages and the terminal tell of it."""
        verdict, ids = self.verdict, (self.copier_id, self.source_id)
        options = read_options(self.course)
        options |= {"group": self.settings.group, "within_groups": self.settings.within_groups}
        run = Provenance("compare", self.sources, options, self.aliases is not None, ids)
        items = (item_table(exam)[0].filter("likely_miskey") for exam in self.course.exams)
        records = Records(
            self.course,
            self.settings,
            run.of_course(self.course),
            verdict.pairs_compared if verdict else 0,
            verdict.details if verdict else {},
            self.notes,
            frozenset(item for table in items for item in table["item"]),
        )
        links = [Link.of(vars(verdict) | {"id_a": ids[0], "id_b": ids[1]})] if verdict else []
        return Case(records, ids, links)

    @cached_property
    def _sheets(self) -> list[SideBySide]:
        """The sheets that counted, also where the verdict is on a later attempt."""
        return compared_sheets(self.case) or compared_sheets(replace(self.case, links=()))

    @property
    def _index_values(self) -> list[IndexValue]:
        return [IndexValue(*row) for row in self.indices.drop("note").rows()]

    @property
    def _remarks(self) -> tuple[str, ...]:
        return () if self.verdict else self.notes[:1]

    def _course(self) -> Course:
        return self.course

    def _facts(self) -> dict[str, Any]:
        chances = ("log10_p", "p_adjusted", "group_p_adjusted")
        ids = {"copier_id": self.copier_id, "source_id": self.source_id}
        return ids | {name: getattr(self.verdict, name, None) for name in chances}

    def _hidden(self, aliases: Aliases) -> dict[str, Any]:
        kappa = self.kappa
        if kappa and kappa.recoding == "none":  # its labels are then the options themselves
            kappa = replace(kappa, labels=tuple(f"#{n + 1}" for n in range(len(kappa.labels))))
        return {
            "copier_id": aliases.code(self.copier_id),
            "source_id": aliases.code(self.source_id),
            "indices": aliases.table(self.indices, safe=["index", "note"]),
            "kappa": kappa,
        }
