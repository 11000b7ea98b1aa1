"""One suspected pair, under the default test and every published index."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from sidelong.api.result import Result
from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.course import Course
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam, Source, check_exam
from sidelong.decide.findings import Settings
from sidelong.decide.parts import FEWEST_PEOPLE
from sidelong.decide.run import PairVerdict, pair_verdict
from sidelong.engine.search import Engine
from sidelong.models.choosing import ModelChoice, model_for
from sidelong.output import Content
from sidelong.report.anonymity import Aliases
from sidelong.report.pair_page import (
    Case,
    Chance,
    IndexValue,
    crowds,
    pair_notebook_view,
    pair_page,
)
from sidelong.report.sheets import Sheets
from sidelong.report.svg import Figure
from sidelong.statistics.kappa import KappaTest, kappa_of_pair, recode
from sidelong.statistics.pairs import INDICES, Index
from sidelong.statistics.pairs.inputs import Inputs, Rows
from sidelong.statistics.pairs.prepared import prepare_from

KIND = "comparison"
FILES = ("indices.csv", "answers.csv", "pair.html")
_INDEX_COLUMNS = {
    "index": pl.String,
    "statistic": pl.Float64,
    "log10_p": pl.Float64,
    "reversed_log10_p": pl.Float64,
    "note": pl.String,
}


@dataclass(frozen=True, eq=False)
class Comparison(Result):
    """What `sidelong.compare` found.

    Attributes
    ----------
    verdict : the default test. Its `log10_p` holds for a pair that was named before anybody
        looked at the answers. Its `p_adjusted` holds for a pair found by looking, and is the
        smallest alpha at which `screen` flags it. None, with a note, where a screening would not
        compare the two.
    indices : a row an index: `index`, `statistic`, `log10_p`, `reversed_log10_p` (with the two
        roles exchanged) and `note`. These are the indices' own p-values, for a pair named
        beforehand. An undefined value is null, and the note says why.
    kappa : the kappa test, with its table, its recoding and any warning that it is liberal.
    answers : a row an item, in the order that the copier saw: `item`, `key`, `copier`, `source`,
        `agreement` ("same right", "same wrong", "same" on an item without a key, "different" or
        "not compared") and `share`, that of the other people who gave the source's answer.
    exam, whole_exam : the version that both sat, and all versions.
    places_counted : groups or seats had a part in `p_adjusted`.
    aliases : of an anonymised result, the codes.
    """

    copier_id: str
    source_id: str
    verdict: PairVerdict | None
    indices: pl.DataFrame
    kappa: KappaTest
    answers: pl.DataFrame
    model_name: str
    notes: tuple[str, ...]
    exam: Exam
    whole_exam: Exam
    sources: tuple[Source, ...]
    places_counted: bool

    _kind = KIND

    def __repr__(self) -> str:
        return (
            f"<Comparison of {self.copier_id} with {self.source_id}: "
            f"{self.matches} matches in {self.compared} items>"
        )

    @property
    def scores(self) -> tuple[int, int] | None:
        """The copier's and the source's number of right answers; None without a key."""
        if self.exam.keys is None:
            return None
        copier, source = (self.exam.row_of(each) for each in (self.copier_id, self.source_id))
        return int(self.exam.scores[copier]), int(self.exam.scores[source])

    @property
    def compared(self) -> int:
        """The number of items that both answered."""
        return int((self.answers["agreement"] != "not compared").sum())

    @property
    def matches(self) -> int:
        return int(self.answers["agreement"].str.starts_with("same").sum())

    @property
    def shared_wrong(self) -> int:
        return int((self.answers["agreement"] == "same wrong").sum())

    def figures(self) -> dict[str, Figure]:
        """This pair against everybody else's agreement with each of the two."""
        return {crowd.name: crowd.figure for crowd in crowds(self._case)}

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {"indices": self.indices, "answers": self.answers}

    def _course(self) -> Course:
        return Course.of_one(self.whole_exam)

    def _hidden(self, aliases: Aliases) -> dict[str, Any]:
        ids = {name: aliases.code(getattr(self, name)) for name in ("copier_id", "source_id")}
        return ids | {"indices": self.indices}

    def _files(self) -> dict[str, Content]:
        return super()._files() | {"pair.html": pair_page(self._case)}

    def _repr_html_(self) -> str:
        return pair_notebook_view(self._case)

    @property
    def _case(self) -> Case:
        verdict = self.verdict
        return Case(
            Sheets(self.exam),
            (self.exam.row_of(self.copier_id), self.exam.row_of(self.source_id)),
            Chance(*(getattr(verdict, name) for name in Chance._fields)) if verdict else None,
            [IndexValue(*row) for row in self.indices.drop("note").rows()],
            places_counted=self.places_counted,
            remarks=() if verdict else self.notes[:1],
        )


def compare(
    exam: Exam,
    copier_id: str | int,
    source_id: str | int,
    model: ModelChoice | None = None,
    *,
    group: str | None = None,
    seats: Any = None,
    abilities: ArrayLike | None = None,
    recoding: str = "score",
    key_first: bool = True,
    variance: str = "published",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Ask whether two people's answers agree more than chance explains.

    Only items that both answered count. Nothing here shows who copied, or that anybody did.

    Parameters
    ----------
    copier_id, source_id : the suspected copier and source. The default test ignores the order.
    model : for the published indices: a `Model`, a model file, or a kind to fit. By default the
        nominal model is fitted. Under a right/wrong model any two wrong answers match.
    group, seats : as in `screen`. They change the chance after searching all pairs.
    abilities : one a person, in place of maximum likelihood on [-4, 4].
    recoding, key_first, variance : of the kappa test; see docs/kappa-paper.md.

    Examples
    --------
    >>> import sidelong
    >>> made = sidelong.simulate(people=60, items=50, copiers=0.02, copied=0.9, seed=1)
    >>> result = sidelong.compare(made.exam, made.truth["copier"][0], made.truth["source"][0])
    >>> result.verdict.p_adjusted < 0.01, result.indices.filter(index="gbt")["log10_p"][0] < -5
    (True, True)
    """
    check_exam(exam)
    if threads is not None and threads < 1:
        raise SidelongError("The number of threads must be at least 1.")
    if seats is not None:
        from sidelong.readers import with_seats

        exam = with_seats(exam, seats)
    copier_id, source_id = (_id_as_in(exam, typed) for typed in (copier_id, source_id))
    rows, part = _version_of_both(exam, copier_id, source_id)
    copier, source = part.row_of(copier_id), part.row_of(source_id)
    if abilities is not None:
        abilities = Inputs(exam, given_abilities=abilities).abilities[rows]
    chosen = model_for(part, "nominal" if model is None else model, threads)
    codes = recode(part, recoding, key_first=key_first, model=chosen)
    kappa = kappa_of_pair(part, copier, source, codes, variance)
    inputs = Inputs(part, chosen, abilities, np.array([copier, source]), kappa=(codes, variance))
    values = [_index_row(inputs, index, copier, source, kappa) for index in INDICES.values()]
    verdict, notes = None, _not_compared(part, copier, source)
    if not notes:
        engine = Engine(Scheduler(threads, progress=progress))
        verdict = pair_verdict(exam, rows[copier], rows[source], Settings(group=group), engine)
        notes = list(verdict.notes)
    if exam.keys is None:
        notes.append("Without a key, shared wrong answers cannot be told from shared right ones.")
    if chosen.right_wrong and not exam.right_wrong:
        notes.append(f"Under the {chosen.name} model, omega, GBT and M4 see only right or wrong.")
    return Comparison(
        copier_id=str(copier_id),
        source_id=str(source_id),
        verdict=verdict,
        indices=pl.DataFrame(values, _INDEX_COLUMNS, orient="row").fill_nan(None),
        kappa=kappa,
        answers=_side_by_side(part, copier, source),
        model_name=chosen.name,
        notes=(*notes, *chosen.notes, *exam.notes),
        exam=part,
        whole_exam=exam,
        sources=exam.sources + chosen.sources,
        places_counted=group is not None or exam.seats is not None,
    )


def _id_as_in(exam: Exam, typed: str | int) -> str:
    """The id that is meant by one typed in another case or without its leading zeros."""
    from sidelong.readers.rosters import rows_of

    row = int(rows_of(pl.Series([str(typed).strip()]), exam)[0])
    return str(typed) if row < 0 else str(exam.ids[row])


def _version_of_both(exam: Exam, copier_id: str | int, source_id: str | int) -> tuple[Rows, Exam]:
    copier, source = exam.row_of(copier_id), exam.row_of(source_id)
    if copier == source:
        raise SidelongError(f"Both ids are {str(copier_id)!r}. Name two different people.")
    for rows, part in exam.by_version():
        if copier in rows and source in rows:
            return rows, part
    raise SidelongError(
        f"{copier_id} and {source_id} sat different versions, whose columns are different "
        "questions. Give a version map (--version-map) to compare them."
    )


def _not_compared(exam: Exam, copier: int, source: int) -> list[str]:
    """Why a screening would pass over this pair, if it would."""
    answered = exam.answers.max(axis=1) >= 0
    if exam.teams is not None and exam.teams[copier] == exam.teams[source] >= 0:
        reason = "these two were allowed to work together"
    elif not answered[[copier, source]].all():
        reason = "one of the sheets has no answer"
    elif answered.sum() < FEWEST_PEOPLE:
        reason = (
            f"it needs at least {FEWEST_PEOPLE} sheets to learn which answers are common. Nor do "
            "the indices mean much without the rest of the class"
        )
    else:
        return []
    return [f"The default test was not run: {reason}."]


def _index_row(
    inputs: Inputs, index: Index, copier: int, source: int, kappa: KappaTest
) -> tuple[str, float, float, float, str | None]:
    prepared = prepare_from(inputs, index)
    statistic, log_p = prepared.on_pairs([copier, source], [source, copier])
    note = None
    if np.isnan(statistic[0]):
        note = f"Undefined: {prepared.why_undefined}."
    elif not index.has_tail:
        note = "It has no p-value."
    elif index.name == "kappa":
        note = kappa.warning
    forth, back = log_p / np.log(10)
    return index.name, statistic[0], forth, back, note


def _side_by_side(exam: Exam, copier: int, source: int) -> pl.DataFrame:
    schema = dict.fromkeys(("item", "key", "copier", "source", "agreement"), pl.String)
    rows = [answers[:6] for answers in Sheets(exam).side_by_side(copier, source)]
    return pl.DataFrame(rows, {**schema, "share": pl.Float64}, orient="row")
