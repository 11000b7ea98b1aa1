"""The parts of a course in which two sheets can be laid side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.pairs import Rows
from sidelong.engine.comparisons import Comparisons
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.kinds import PairEvidence
from sidelong.models.honest.sheets import Floats, Mask, Sheets

Kinds = NDArray[np.int8]

WRONG, LURE, RIGHT = range(3)  # the lure is an item's most popular wrong option


@dataclass(frozen=True, eq=False)
class Strand:
    """One paper, or the printed letters of an exam's versions.

    Attributes
    ----------
    exam : its number among the exams that the evidence uses.
    length : how much that exam can show, where a quiz in a class is 1.
    row_of : each person's row, or -1.
    evidence : what the exam says of these rows by itself; None for simulated sheets.
    rarity : one over the chance of each answer, once `traits` has set it.
    """

    exam: int
    length: float
    row_of: Rows
    sheets: Sheets
    comparisons: Comparisons
    source: Modelled
    evidence: PairEvidence | None
    rarity: NDArray[np.float32] = field(default_factory=lambda: np.empty((0, 0), np.float32))

    def rows(self, a: Rows, b: Rows) -> tuple[Rows, Rows, Rows]:
        """The places of those of these pairs that it compares, and their rows."""
        a, b = self.row_of[a], self.row_of[b]
        places = np.flatnonzero((a >= 0) & (b >= 0))
        places = places[self.comparisons.compared(a[places], b[places])]
        return places, a[places], b[places]

    def of(self, people: Rows) -> tuple[Strand, Rows]:
        """The strand of these people, numbered in this order, and the rows that it took."""
        sat = self.row_of[people] >= 0
        rows, row_of = self.row_of[people[sat]], np.where(sat, sat.cumsum() - 1, -1)
        comparisons = replace(self.comparisons, near={}).take(rows)
        return Strand(
            self.exam, self.length, row_of, self.sheets.take(rows), comparisons, self.source, None
        ), rows


class Modelled(NamedTuple):
    """What a strand's own model says of some of its rows.

    Attributes
    ----------
    own : the chances (rows, items, options) of the real sheets.
    stranger : those of any sheets, given in the place of these rows.
    kinds : WRONG, LURE or RIGHT for each option, in a shape that broadcasts to the chances.
    letters : true if its answers are those of other strands, written as printed.
    """

    own: Callable[[Rows], Floats]
    stranger: Callable[[Rows, Sheets], Floats]
    kinds: Callable[[Rows], Kinds]
    letters: bool = False


def paper_strand(agreement: Agreement, exam: int, length: float, people: int) -> Strand:
    baseline = agreement.baseline
    model, sheets, key = baseline.model, baseline.ratio.sheets, baseline.model.curves.key
    kinds = np.where(key, RIGHT, WRONG).astype(np.int8)
    lures = np.where(key, -1, model.popularity).argmax(axis=1)
    kinds[np.arange(len(key)), lures] |= LURE * ~key.all(axis=1)
    source = Modelled(
        lambda rows: model.chances(sheets, rows),
        lambda _, others: model.predict(others)[0],
        lambda _: kinds[None],
    )
    row_of = places(baseline.paper.people, people)
    return Strand(exam, length, row_of, sheets, baseline.paper.comparisons, source, agreement)


def places(some: Rows, people: int) -> Rows:
    """Where each person stands among some of them, or -1."""
    found = np.full(people, -1)
    found[some] = np.arange(len(some))
    return found


def exam_count(strands: Sequence[Strand]) -> int:
    return max(strand.exam for strand in strands) + 1


def shared_exams(strands: Sequence[Strand], a: Rows, b: Rows) -> Mask:
    """(exams, pairs): in which exams each pair is compared."""
    shared = np.zeros((exam_count(strands), len(a)), dtype=np.bool_)
    for strand in strands:
        shared[strand.exam, strand.rows(a, b)[0]] = True
    return shared
