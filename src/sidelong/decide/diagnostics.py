"""Whether the model fits an exam, and how much copying the exam could show."""

from __future__ import annotations

from collections.abc import Iterator
from math import log
from typing import Any

import numpy as np
import polars as pl

from sidelong.compute.pairs import Sets
from sidelong.decide.budget import Budget
from sidelong.engine.comparisons import ANYWHERE
from sidelong.engine.search import Engine
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.baseline import Baseline
from sidelong.evidence.calibration import copy_answers, estimated_evidence
from sidelong.evidence.kinds import EXPECTED_LINKS
from sidelong.models.honest.model import draw_sheets

STRENGTHS = {
    "version": pl.String,
    "log10_p": pl.Float64,
    "observed": pl.Int64,
    "expected": pl.Float64,
    "pairs_examined": pl.Int64,
    "pairs": pl.Int64,
    "exam": pl.String,
}
SENSITIVITY = {
    "version": pl.String,
    "placement": pl.String,
    "scattered_share": pl.Float64,
    "run_share": pl.Float64,
    "identical_caught": pl.Float64,
    "exam": pl.String,
}

_SMALL_SAMPLE = 200
_EXPECTED_IN_SAMPLE = 2_000
_SHARES = np.linspace(0.1, 1.0, 10)
_TRIALS = 100


def strengths(agreements: list[Agreement], engine: Engine) -> pl.DataFrame:
    """Pairs at or beyond each strength. Common strengths are counted in a sample of people."""
    rows = [row for each in agreements for row in _strengths(each, engine)]
    return pl.DataFrame(rows, STRENGTHS, orient="row")


def sensitivity(agreements: list[Agreement], budget: Budget, alpha: float) -> pl.DataFrame:
    """The share of items that a simulated person must copy from a real sheet for an even chance.

    It is null where copying everything is not enough.
    """
    rows = [row for each in agreements for row in _sensitivity(each.baseline, budget, alpha)]
    return pl.DataFrame(rows, SENSITIVITY, orient="row")


def identical_caught(sensitivity: pl.DataFrame) -> float:
    """In the best placement, of the worst version, of the best exam."""
    caught = pl.col("identical_caught")
    by_paper = sensitivity.group_by("exam", "version").agg(caught.max())
    return max(by_paper.group_by("exam").agg(caught.min())["identical_caught"], default=1.0)


def _strengths(agreement: Agreement, engine: Engine) -> Iterator[tuple[Any, ...]]:
    baseline, paper = agreement.baseline, agreement.baseline.paper
    everybody = Sets.one(np.arange(paper.exam.n_people))
    sources = []
    for sets in (everybody.head(size) for size in (_SMALL_SAMPLE, baseline.sample_size)):
        expected = min(_EXPECTED_IN_SAMPLE, sets.pairs)
        sources.append((sets.pairs, expected, baseline.search(engine.for_samples, sets, expected)))
        if sets.pairs == everybody.pairs:
            break
    else:
        if ANYWHERE in agreement.strongest:
            sources.append((everybody.pairs, EXPECTED_LINKS, agreement.strongest[ANYWHERE]))
    for power in np.arange(-1, -np.log10(sources[-1][0]) - 3.5, -0.5):
        reaching = [source for source in sources if source[0] * 10**power <= source[1]]
        pairs, _, links = reaching[-1]
        observed = (baseline.tail.log_p(links.strength) <= power * log(10)).sum()
        counts = observed, pairs * 10**power, pairs, everybody.pairs
        yield paper.version, power, *counts, paper.exam_name


def _sensitivity(baseline: Baseline, budget: Budget, alpha: float) -> Iterator[tuple[Any, ...]]:
    paper, rng = baseline.paper, np.random.default_rng(0)
    templates, items = baseline.templates, paper.exam.n_items
    rows = templates.pairs(_TRIALS, rng)
    if templates.overlap is not None:  # a copier needs somebody who drew the same items
        overlap = templates.overlap[rows[:_TRIALS]]
        rows[_TRIALS:] = (overlap + rng.random(overlap.shape) * (overlap > 0)).argmax(axis=1)
    honest = draw_sheets(templates.sheets.take(rows), templates.chances[rows], rng)
    honest.answers[_TRIALS:] = templates.sheets.answers[rows[_TRIALS:]]
    honest.booklet[:_TRIALS] = honest.booklet[_TRIALS:]
    twins = templates.sheets.take(np.tile(rows[_TRIALS:], 2))
    identical = estimated_evidence(baseline.model, twins, baseline.ratio.rate)
    shuffled, start = rng.random((_TRIALS, items)).argsort(axis=1), rng.random((_TRIALS, 1))
    evidence = np.empty((2, len(_SHARES), _TRIALS))
    for step, copied in enumerate(np.round(_SHARES * items)):
        in_run = np.arange(items) - np.floor(start * (items - copied + 1))
        for pattern, places in enumerate((shuffled < copied, (in_run >= 0) & (in_run < copied))):
            sheets = honest._replace(answers=honest.answers.copy())
            copy_answers(sheets, places)
            evidence[pattern, step] = estimated_evidence(
                baseline.model, sheets, baseline.ratio.rate
            )
    for placement in budget.pairs(Agreement.name):
        # A pair who sat together still has the share, and the gentler test, of any pair.
        needed = min(
            baseline.level(log(alpha) + budget.log_allowance_at(Agreement.name, each), each)
            for each in budget.pairs(Agreement.name).keys() & {placement, ANYWHERE}
        )
        shares = [
            round(float(np.interp(needed, curve, _SHARES)), 2) if curve[-1] >= needed else None
            for curve in np.maximum.accumulate(np.median(evidence, axis=2), axis=1)
        ]
        yield paper.version, placement, *shares, (identical >= needed).mean(), paper.exam_name
