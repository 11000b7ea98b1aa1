"""What a course as a whole compared, and how much copying it could show."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np
import polars as pl

from sidelong.decide.budget import Budget
from sidelong.decide.diagnostics import SENSITIVITY
from sidelong.engine.comparisons import ANYWHERE
from sidelong.evidence.course.evidence import COURSE, CourseAgreement
from sidelong.evidence.course.simulation import simulate
from sidelong.evidence.course.strands import places, shared_exams
from sidelong.evidence.kinds import Evidence, PairEvidence
from sidelong.evidence.later_attempts import LATER_ATTEMPT

_SHARES = np.array([0.15, 0.3, 0.45, 0.6, 0.8, 1.0])
_TRIALS = 40
_MOST_COUNTED = 2_000_000


class Reach(NamedTuple):
    """`sensitivity` has a row for each placement, whose exam is null."""

    sensitivity: pl.DataFrame
    details: dict[str, pl.DataFrame]


def course_reach(evidence: Sequence[Evidence], budget: Budget, alpha: float) -> Reach:
    """By simulated pairs who copy a share of every exam, or the whole of some."""
    course = next((each for each in evidence if isinstance(each, CourseAgreement)), None)
    if course is None:
        return Reach(pl.DataFrame(schema=SENSITIVITY), {})
    rng, exams = np.random.default_rng(0), len(course.exams)
    counts = np.unique(np.ceil(exams / np.array([exams, 4, 2])).astype(np.int64))
    a, b = (np.resize(ends, _TRIALS * (len(_SHARES) + len(counts))) for ends in course.sample)
    shared = shared_exams(course.strands, a, b)
    rank = (rng.random(shared.shape) + ~shared).argsort(axis=0).argsort(axis=0)
    copied = rank < np.append(np.full(len(_SHARES), exams), counts).repeat(_TRIALS)
    rates = np.append(_SHARES, np.ones(len(counts))).repeat(_TRIALS) * copied
    found = simulate(course.strands, a, b, rates, rng)[0]
    rows, placements = [], budget.pairs(COURSE)
    for placement in placements:
        # A pair who sat together still has the share, and the gentler test, of any pair.
        adjusted = [
            course.log_p(found, together=each != ANYWHERE) - budget.log_allowance_at(COURSE, each)
            for each in placements.keys() & {placement, ANYWHERE}
        ]
        spare = (log(alpha) - np.min(adjusted, axis=0)).reshape(-1, _TRIALS)
        typical = np.maximum.accumulate(np.median(spare[: len(_SHARES)], axis=1))
        share = round(float(np.interp(0, typical, _SHARES)), 2) if typical[-1] >= 0 else None
        caught = (spare >= 0).mean(axis=1)
        rows.append((None, placement, share, None, caught[len(_SHARES) - 1], None))
    whole = {
        "exams_copied": [*counts, exams],
        "caught": [*caught[len(_SHARES) :], caught[len(_SHARES) - 1]],
    }
    return Reach(
        pl.DataFrame(rows, SENSITIVITY, orient="row"), {"course_reach": pl.DataFrame(whole)}
    )


def pairs_of_people(evidence: Sequence[Evidence], people: int) -> int:
    """How many pairs are compared in some exam.

    People who sat the same papers in the same groups are counted together. If that still leaves
    millions of kinds of pair, the count comes from a sample of them.
    """
    papers = [
        (places(each.people, people), each.comparisons)
        for each in evidence
        if isinstance(each, PairEvidence) and each.name not in (COURSE, LATER_ATTEMPT)
    ]
    columns = []
    for row_of, rule in papers:
        labellings = [
            *rule.exempt,
            *([rule.groups] if rule.within and rule.groups is not None else []),
        ]
        columns += [row_of >= 0, *(np.append(each, -2)[row_of] for each in labellings)]
    table = pl.DataFrame(columns, orient="col")
    alike = table.with_row_index("row").group_by(table.columns, maintain_order=True)
    rows = pl.col("row")
    kinds = alike.agg(first=rows.first(), last=rows.last(), size=pl.len())
    first, last, size = kinds.select("first", "last", "size").cast(pl.Int64).to_numpy().T
    if len(size) ** 2 <= 2 * _MOST_COUNTED:
        one, other = np.triu_indices(len(size))
        a, b = first[one], last[other]
        pairs = np.where(one == other, size[one] * (size[one] - 1) / 2, size[one] * size[other])
    else:
        rng = np.random.default_rng(0)
        a = rng.integers(people, size=_MOST_COUNTED)
        b = (a + rng.integers(1, people, size=len(a))) % people
        pairs = np.full(len(a), people * (people - 1) / 2 / len(a))
    for row_of, rule in papers:
        left = (row_of[a] < 0) | (row_of[b] < 0) | ~rule.compared(row_of[a], row_of[b])
        a, b, pairs = a[left], b[left], pairs[left]
    return round(people * (people - 1) / 2 - pairs.sum())
