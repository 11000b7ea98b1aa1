"""Several people who share one sheet, or one key to part of the exam."""

from __future__ import annotations

from collections.abc import Iterator
from math import log

import numpy as np
import polars as pl

from sidelong.compute.pairs import Links, Rows
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.circles import NO_SOURCE, Answers
from sidelong.evidence.context import Paper
from sidelong.evidence.kinds import Group, GroupEvidence
from sidelong.evidence.ring_search import SAMPLE

SHARED_SHEET = pl.Schema(dict.fromkeys(("exam", "version", "item", "answer"), pl.String))


class Rings(GroupEvidence):
    name, weight = "rings", 0.04

    def __init__(self, agreement: Agreement) -> None:
        self._agreement = agreement
        self.people, self.comparisons = agreement.people, agreement.comparisons

    def groups(self) -> Iterator[Group]:
        baseline = self._agreement.baseline
        if len(baseline.eligible) > SAMPLE:
            baseline.rings.around(_hubs(next(iter(self._agreement.strongest.values()))))
        for ring in baseline.rings.rings:
            order = np.argsort(-ring.scores, kind="stable")
            members, scores = ring.members[order], ring.scores[order]
            log_p = np.minimum(-scores / baseline.inflation, 0)
            if ring.source != NO_SOURCE:
                members = np.append(ring.source, members)
                log_p = np.append(-np.inf, baseline.log_p(scores))
            if len(members) < 3:
                continue
            log_p = np.maximum(log_p, log_p[2])  # two people are a pair, not a ring
            floor = baseline.least_log_p(np.full(len(members), members[0]), members)
            log_p = np.maximum(
                log_p + log(len(self.people) * len(baseline.rings.rings)),
                floor + log(self.comparisons.pairs),
            )
            sheet = shared_sheet(baseline.paper, ring.found.sheet, baseline.rings.options.numbers)
            yield Group(ring.kind, members, -ring.evidence(baseline.inflation), log_p, sheet)


def shared_sheet(paper: Paper, sheet: Answers, numbers: Rows) -> pl.DataFrame:
    exam = paper.exam
    rows = [
        (paper.exam_name, paper.version, exam.items[i], exam.options[i][numbers[i, sheet[i]]])
        for i in np.flatnonzero(sheet >= 0)
    ]
    return pl.DataFrame(rows, SHARED_SHEET, orient="row")


def _hubs(links: Links) -> Rows:
    """The people with several links, those with the most evidence first."""
    ends = np.concatenate([links.a, links.b])
    total = np.bincount(ends, np.tile(links.strength, 2)) * (np.bincount(ends) > 1)
    return np.argsort(-total, kind="stable")[: np.count_nonzero(total > 0)]
