"""The course as one long exam, for what no short one shows: rings, patterns and linked items."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.compute.pairs import Rows
from sidelong.data.exam import NOT_SHOWN, Booklets, Exam
from sidelong.engine.comparisons import Comparisons
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.baseline import Baseline, baseline_of
from sidelong.evidence.context import Context, Paper
from sidelong.evidence.course.side_by_side import beside, padded
from sidelong.evidence.course.strands import Strand, places
from sidelong.evidence.kinds import Group
from sidelong.evidence.rings import Rings
from sidelong.models.honest.sheets import NO_MARK, Floats, Mask
from sidelong.tuning import COURSES, RINGS

COURSE_RINGS = "course rings"


class WholeCourse:
    """`papers` are the strands of `baselines`, in which repeated questions are blank."""

    def __init__(
        self,
        papers: Sequence[Strand],
        baselines: Sequence[Baseline],
        comparisons: Comparisons,
        context: Context,
    ) -> None:
        exam = _as_one_exam(papers, baselines, context.course.ids)
        rows = np.random.default_rng(0).permutation(np.flatnonzero(exam.answers.max(axis=1) >= 0))
        paper = Paper(0, rows, rows, exam.take_people(rows), comparisons.take(rows), None)
        self.baseline = baseline_of(paper, context.engine, share=1 / len(papers))
        self.papers = [each.paper for each in baselines]
        self._row_of = places(rows, exam.n_people)

    def least_log_p(self, a: Rows, b: Rows) -> Floats:
        """A habit or an unknown version is one coincidence, and not a new one in each exam."""
        a, b, floors = self._row_of[a], self._row_of[b], np.full(len(a), -np.inf)
        known = (a >= 0) & (b >= 0)
        floors[known] = self.baseline.least_log_p(a[known], b[known])
        return floors

    def tempered(self, strands: Sequence[Strand]) -> Iterator[Strand]:
        """No answer is rarer than here, if its person marks patterns or an earlier one predicts it.

        The papers come first among the strands, and then any printed letters.
        """
        fit, rarity, start = self.baseline.fit, self.baseline.ratio.rarity, 0
        for strand in strands:
            people = np.flatnonzero((strand.row_of >= 0) & (self._row_of >= 0))
            rows, theirs = strand.row_of[people], self._row_of[people]
            doubted: Mask = fit.patterned[theirs, None] >= RINGS.patterned_answers
            most: Floats = np.ones(1, np.float32)
            if not strand.source.letters:
                columns = slice(start, start := start + strand.sheets.answers.shape[1])
                most = rarity[theirs, columns]
                doubted = doubted | (most < COURSES.predicted * fit.rarity[theirs, columns])
                doubted &= fit.sheets.answers[theirs, columns] >= 0
            own = strand.rarity.copy()
            own[rows] = np.where(doubted, np.minimum(own[rows], most), own[rows])
            yield replace(strand, rarity=own)


class CourseRings(Rings):
    name = COURSE_RINGS

    def __init__(self, whole: WholeCourse, context: Context, weight: float) -> None:
        super().__init__(Agreement(whole.baseline, context.engine))
        self.weight = Rings.weight * weight
        columns = [(p.exam_name, p.version, item) for p in whole.papers for item in p.exam.items]
        names = dict.fromkeys(("exam", "version", "item"), pl.String)
        self._columns = pl.DataFrame(columns, names, orient="row")

    def groups(self) -> Iterator[Group]:
        for group in super().groups():
            columns = self._columns[group.sheet["item"].str.split(" ").list.first().cast(pl.Int64)]
            yield replace(group, sheet=columns.with_columns(group.sheet["answer"]))


def _as_one_exam(papers: Sequence[Strand], baselines: Sequence[Baseline], ids: pl.Series) -> Exam:
    """An item's name begins with its number. A team's sheet is there once."""
    answers = []
    for paper, baseline in zip(papers, baselines, strict=True):
        answers.append(np.full_like(paper.sheets.answers, NOT_SHOWN))
        answers[-1][baseline.fit.eligible] = paper.sheets.answers[baseline.fit.eligible]
    options = [
        tuple(labels[number] for number in numbers[offered])
        for each in baselines
        for labels, numbers, offered in zip(
            each.paper.exam.options, each.fit.options.numbers, each.fit.options.offered, strict=True
        )
    ]
    names = (item for each in baselines for item in each.paper.exam.items)
    keys = padded([each.fit.options.key for each in baselines], False)[None]
    return Exam(
        ids,
        tuple(f"{number} {name}" for number, name in enumerate(names)),
        tuple(options),
        beside(papers, answers, NOT_SHOWN),
        keys if keys.any() else None,
        booklets=_booklets(papers),
    )


def _booklets(papers: Sequence[Strand]) -> Booklets:
    """One for each combination of the papers' own that somebody had."""
    each = beside(papers, [paper.sheets.booklet[:, None] for paper in papers], 0)
    combinations, of_person = np.unique(each, axis=0, return_inverse=True)
    orders: list[NDArray[np.int16]] = []
    marks = []
    for paper, booklets in zip(papers, combinations.T, strict=True):
        orders.append(paper.sheets.order[booklets] + sum(order.shape[1] for order in orders))
        marks.append(paper.sheets.marks[np.minimum(booklets, len(paper.sheets.marks) - 1)])
    return Booklets(of_person.ravel().astype(np.int32), np.hstack(orders), padded(marks, NO_MARK))
