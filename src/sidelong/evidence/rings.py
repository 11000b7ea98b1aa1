"""Several people who share one sheet, or one key to part of the exam."""

from collections.abc import Iterator
from math import log

import numpy as np
import polars as pl

from sidelong.compute.pairs import Links, Rows
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.baseline import Baseline
from sidelong.evidence.context import Paper
from sidelong.evidence.kinds import Group, GroupEvidence
from sidelong.evidence.ring_candidates import Answers
from sidelong.evidence.ring_search import search_around
from sidelong.tuning import RINGS, SHARES

SHARED_SHEET = pl.Schema(dict.fromkeys(("exam", "version", "item", "answer"), pl.String))


class Rings(GroupEvidence):
    name, weight = "rings", SHARES.rings

    def __init__(self, agreement: Agreement) -> None:
        self._agreement = agreement
        self.people, self.comparisons = agreement.people, agreement.comparisons

    def groups(self) -> Iterator[Group]:
        baseline, people = self._agreement.baseline, len(self.people)
        links = next(iter(self._agreement.strongest.values()))
        found = search_around(baseline.fit, baseline.found, _hubs(links, baseline))
        for ring in (ring for ring in found.rings if len(ring.members) > 2):
            members, inflation = ring.members, max(ring.inflation, baseline.inflation)
            has_source = np.isinf(ring.scores[0])
            log_p = baseline.tail.log_p(ring.scores) if has_source else -ring.scores
            # Two people are a pair, not a ring.
            log_p = np.maximum(log_p, log_p[2]) / inflation + baseline.log_margin
            floor = baseline.least_log_p(np.full(len(members), members[0]), members)
            log_p = np.maximum(
                log_p + log(people * len(found.rings)), floor + log(self.comparisons.pairs)
            )
            sheet = shared_sheet(baseline.paper, ring.judgement.sheet, baseline.fit.options.numbers)
            of_ring = baseline.log_margin - ring.judgement.evidence(inflation)
            yield Group(ring.kind, members, of_ring, log_p, sheet)


def shared_sheet(paper: Paper, sheet: Answers, numbers: Rows) -> pl.DataFrame:
    exam = paper.exam
    rows = [
        (paper.exam_name, paper.version, exam.items[i], exam.options[i][numbers[i, sheet[i]]])
        for i in np.flatnonzero(sheet >= 0)
    ]
    return pl.DataFrame(rows, SHARED_SHEET, orient="row")


def _hubs(links: Links, baseline: Baseline) -> Rows:
    """The people with several links that few would have by chance, the most evidence first."""
    level = baseline.tail.level(log(RINGS.hub_links / len(baseline.paper.rows)))
    links = links.take(links.strength >= level)
    ends = np.concatenate([links.a, links.b])
    total = np.bincount(ends, np.tile(links.strength, 2)) * (np.bincount(ends) > 1)
    return np.argsort(-total, kind="stable")[: np.count_nonzero(total > 0)]
