"""Whether the model fits an exam, and how much copying the exam could show."""

from __future__ import annotations

from math import log

import numpy as np
import polars as pl

from sidelong.decide.alpha import Division
from sidelong.decide.places import ANYWHERE
from sidelong.decide.verdicts import EXPECTED_LINKS, Search
from sidelong.engine.search import Engine, Spans
from sidelong.evidence.calibration import copy_answers, estimated_evidence
from sidelong.models.honest.model import draw_sheets

STRENGTHS = {
    "version": pl.String,
    "log10_p": pl.Float64,
    "observed": pl.Int64,
    "expected": pl.Float64,
    "pairs_examined": pl.Int64,
    "pairs": pl.Int64,
}
SENSITIVITY = {
    "version": pl.String,
    "placement": pl.String,
    "scattered_share": pl.Float64,
    "run_share": pl.Float64,
    "identical_caught": pl.Float64,
}

_SMALL_SAMPLE = 200
_EXPECTED_IN_SAMPLE = 2_000
_SHARES = np.linspace(0.1, 1.0, 10)
_TRIALS = 100


def strengths(search: Search, engine: Engine, version: str | None) -> pl.DataFrame:
    """Pairs at or beyond each strength. Common strengths are counted in a sample of people."""
    baseline = search.baseline
    everybody = Spans.one(np.arange(baseline.exam.n_people))
    sources = []
    for spans in (everybody.head(size) for size in (_SMALL_SAMPLE, baseline.sample_size)):
        expected = min(_EXPECTED_IN_SAMPLE, spans.pairs)
        sources.append(
            (spans.pairs, expected, baseline.search(engine.for_samples, spans, expected))
        )
        if spans.pairs == everybody.pairs:
            break
    else:
        if search.anywhere is not None:
            sources.append((everybody.pairs, EXPECTED_LINKS, search.anywhere))
    table = []
    for power in np.arange(-1, -np.log10(sources[-1][0]) - 3.5, -0.5):
        reaching = [source for source in sources if source[0] * 10**power <= source[1]]
        pairs, _, links = reaching[-1]
        observed = (baseline.tail.log_p(links.evidence) <= power * log(10)).sum()
        table.append((version, power, observed, pairs * 10**power, pairs, everybody.pairs))
    return pl.DataFrame(table, STRENGTHS, orient="row")


def sensitivity(
    search: Search, division: Division, alpha: float, version: str | None
) -> pl.DataFrame:
    """The share of items that a simulated person must copy from a real sheet for an even chance.

    It is null where copying everything is not enough.
    """
    baseline, rng = search.baseline, np.random.default_rng(0)
    templates, items = baseline.templates, baseline.exam.n_items
    rows = templates.pairs(_TRIALS, rng)
    honest = draw_sheets(templates.sheets.take(rows), templates.chances[rows], rng)
    honest.answers[_TRIALS:] = templates.sheets.answers[rows[_TRIALS:]]
    honest.booklet[:_TRIALS] = honest.booklet[_TRIALS:]
    shuffled, start = rng.random((_TRIALS, items)).argsort(axis=1), rng.random((_TRIALS, 1))
    evidence = np.empty((2, len(_SHARES), _TRIALS))
    for step, copied in enumerate(np.round(_SHARES * items)):
        in_run = np.arange(items) - np.floor(start * (items - copied + 1))
        for pattern, places in enumerate((shuffled < copied, (in_run >= 0) & (in_run < copied))):
            sheets = honest._replace(answers=honest.answers.copy())
            copy_answers(sheets, places)
            evidence[pattern, step] = estimated_evidence(
                baseline.model, sheets, baseline.evidence.rate
            )
    table = []
    for placement in division.pairs:
        log_p = baseline.log_p(evidence, together=placement != ANYWHERE)
        typical = np.maximum.accumulate(-np.median(log_p, axis=2), axis=1)
        needed = -log(alpha) - division.log_allowance_at(placement)
        shares = [
            round(float(np.interp(needed, curve, _SHARES)), 2) if curve[-1] >= needed else None
            for curve in typical
        ]
        table.append((version, placement, *shares, (-log_p[0, -1] >= needed).mean()))
    return pl.DataFrame(table, SENSITIVITY, orient="row")
