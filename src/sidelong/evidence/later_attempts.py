"""Sheets that people handed in after the one that counts, held against everybody else's."""

from collections.abc import Iterator
from dataclasses import replace
from math import log
from typing import Any

import numpy as np
import polars as pl

from sidelong.compute.pairs import Links, Rows, Sets
from sidelong.data.exam import BLANK, Exam
from sidelong.data.notes import Note
from sidelong.data.stacking import stacked
from sidelong.engine.ratio import PairRatio
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.baseline import Baseline
from sidelong.evidence.context import Context
from sidelong.evidence.kinds import PairEvidence, Weighed
from sidelong.models.honest.sheets import Floats, Sheets, sheets_of

LATER_ATTEMPT = "later attempt"
_MOST_WEIGHT = 0.5  # against the attempts that count, which are most people's only ones


def later_attempts(context: Context, agreements: list[Agreement]) -> Iterator[LaterAttempts]:
    """They get as much of alpha for a pair of sheets as first attempts do, up to a limit."""
    found = []
    for agreement in agreements:
        paper = agreement.baseline.paper
        later = context.course.exams[paper.number].later_attempts
        if later is not None:
            later = later.take_people(np.flatnonzero(later.answers.max(axis=1) >= 0))
            numbers = later.ids.to_frame("id").select(pl.int_range(pl.len()).over("id") + 2)
            for rows, theirs in later.by_version():
                if len(rows) and (
                    later.version is None or theirs.version_names == (paper.version,)
                ):
                    attempts = numbers.to_series().to_numpy()[rows]
                    found.append(LaterAttempts(agreement.baseline, theirs, attempts, context))
    pairs, first = (sum(each.comparisons.pairs for each in kind) for kind in (found, agreements))
    for each in found:
        each.weight = Agreement.weight * min(pairs / first, _MOST_WEIGHT)
        if each.comparisons.pairs:
            yield each


class LaterAttempts(PairEvidence):
    """Its rows are a paper's sheets and then the later ones, so a person may have several.

    Any row stands for its person: two people are weighed by their most alike pair of sheets.
    """

    name = LATER_ATTEMPT

    def __init__(self, first: Baseline, later: Exam, attempts: Rows, context: Context) -> None:
        paper, order = first.paper, later.ids.arg_sort().to_numpy()
        exam, later = context.course.exams[paper.number], later.take_people(order)
        owners = later.ids.replace_strict(exam.ids, np.arange(exam.n_people)).to_numpy()
        rows = np.append(paper.rows, owners)
        self._attempts = np.append(np.ones(len(paper.rows), np.int64), attempts[order])
        comparisons = replace(context.comparisons[paper.number], near={}).take(rows)
        self.comparisons = comparisons.across(rows).across(np.where(self._attempts == 1, 0, -1))
        self.people = context.course.people[paper.number][rows]
        paper = paper._replace(
            rows=rows,
            people=self.people,
            exam=stacked([paper.exam, later]),
            comparisons=self.comparisons,
        )
        baseline = _with_later_sheets(replace(first, paper=paper), context)
        self._sheets = Agreement(baseline, context.engine)

    def search(self, sets: Sets, expected: float) -> Links:
        return self._sheets.search(sets, expected)

    def weigh(self, a: Rows, b: Rows) -> Weighed:
        log_p, log_p_near, *_ = self._sheets.weigh(*self._most_alike(a, b))
        return Weighed(log_p, log_p_near, np.full(len(a), LATER_ATTEMPT))

    def describe(self, a: Rows, b: Rows) -> pl.DataFrame:
        return self._sheets.describe(*self._most_alike(a, b))

    def details(self, a: Rows, b: Rows) -> dict[str, pl.DataFrame]:
        """The two sheets, for the pairs who are notably alike on a later attempt."""
        compared, paper = self.comparisons.compared(a, b), self._sheets.baseline.paper
        a, b = self._most_alike(a[compared], b[compared])
        notable = self._sheets.weigh(a, b).log_p < -log(
            max(self.comparisons.counts.values()) ** 0.5
        )
        a, b, exam = a[notable], b[notable], paper.exam
        pair, item = np.indices((len(a), exam.n_items)).reshape(2, -1)
        labels = pl.Series([label for each in exam.options for label in each], dtype=pl.String)
        starts = exam.option_counts.cumsum() - exam.option_counts
        columns: dict[str, Any] = {}
        for end, rows in (("a", a[pair]), ("b", b[pair])):
            given = exam.answers[rows, item]
            columns[f"id_{end}"] = exam.ids[rows]
            columns[f"attempt_{end}"] = self._attempts[rows]
            answers = labels[starts[item] + given.clip(0)]
            columns[f"answer_{end}"] = answers.scatter(np.flatnonzero(given < 0), None)
            columns[f"right_{end}"] = exam.right[rows, item]
        table = pl.DataFrame(columns).with_columns(
            exam=pl.lit(paper.exam_name, pl.String), item=pl.Series(exam.items)[item]
        )
        return {"attempts": table}

    def notes(self) -> Iterator[Note]:
        paper = self._sheets.baseline.paper
        ids = paper.exam.ids.filter(self._attempts > 1)
        yield paper.note(Note("course.later_attempts", people=ids.unique().sort(), count=len(ids)))

    def _most_alike(self, a: Rows, b: Rows) -> tuple[Rows, Rows]:
        sheets = pl.DataFrame({"person": self.people}).with_row_index("row")
        pairs = pl.DataFrame({"a": self.people[a], "b": self.people[b]}).with_row_index("pair")
        for end in "ab":
            pairs = pairs.join(sheets.select(**{end: "person", f"row_{end}": "row"}), on=end)
        pair, a, b = pairs.select("pair", "row_a", "row_b").cast(pl.Int64).to_numpy().T
        evidence: Floats = self._sheets.baseline.ratio.weigh(a, b)
        order = np.lexsort((a + b, -evidence, ~self.comparisons.compared(a, b), pair))
        best = order[np.unique(pair[order], return_index=True)[1]]
        return a[best], b[best]


def _with_later_sheets(baseline: Baseline, context: Context) -> Baseline:
    """The model stays that of the attempts that count, to which the later ones are strangers."""
    fit, model, first = baseline.fit, baseline.model, len(baseline.ratio.rarity)
    exam = baseline.paper.exam
    # The same options must have the same numbers, also where only the commonest are kept.
    numbers = np.full((exam.n_items, exam.option_counts.max(initial=2)), BLANK, dtype=np.int8)
    np.put_along_axis(numbers, fit.options.numbers, np.arange(fit.options.key.shape[1]), axis=1)
    answers = numbers[np.arange(exam.n_items), exam.answers.clip(0)]
    sheets: Sheets = sheets_of(exam)[0]._replace(
        answers=np.where(exam.answers >= 0, answers, exam.answers)
    )
    outside = np.zeros(exam.n_people - first, dtype=np.bool_)
    strangers = replace(model, in_fit=outside, in_links=outside)
    rarity = strangers.rarity(sheets.take(slice(first, None)), context.engine.scheduler)[0]
    return replace(
        baseline,
        fit=replace(fit, sheets=sheets),
        model=replace(
            model,
            in_fit=np.append(model.in_fit, outside),
            in_links=None if model.in_links is None else np.append(model.in_links, outside),
        ),
        ratio=PairRatio(sheets, np.vstack([baseline.ratio.rarity, rarity]), baseline.ratio.rate),
    )
