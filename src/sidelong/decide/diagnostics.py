"""Whether the model fits an exam, and how much copying the exam could show."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache, partial
from math import log
from typing import Any

import numpy as np
import polars as pl

from sidelong.compute.pairs import Sets
from sidelong.decide.budget import Budget
from sidelong.engine.comparisons import ANYWHERE
from sidelong.engine.ratio import PairRatio
from sidelong.engine.search import Engine
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.baseline import Baseline
from sidelong.evidence.calibration import copy_answers, estimated_evidence
from sidelong.evidence.kinds import EXPECTED_LINKS
from sidelong.models.honest.model import draw_sheets, rarity_of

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
_TRIALS, _FEWEST_TRIALS = 100, 25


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
    trials = templates.trials(_TRIALS, _FEWEST_TRIALS)
    rows = templates.pairs(trials, rng)
    if templates.overlap is not None:  # a copier needs somebody who drew the same items
        overlap = templates.overlap[rows[:trials]]
        rows[trials:] = (overlap + rng.random(overlap.shape) * (overlap > 0)).argmax(axis=1)
    honest = draw_sheets(templates.sheets.take(rows), templates.chances[rows], rng)
    honest.answers[trials:] = templates.sheets.answers[rows[trials:]]
    honest.booklet[:trials] = honest.booklet[trials:]
    real = templates.sheets.take(slice(_TRIALS))
    rarity, own = rarity_of(real.answers, templates.chances[:_TRIALS]), np.arange(len(real.answers))
    identical = PairRatio(real, rarity, baseline.ratio.rate).weigh(own, own)
    shuffled, start = rng.random((trials, items)).argsort(axis=1), rng.random((trials, 1))

    @cache
    def usual_evidence(in_run: bool, step: int) -> float:
        copied = round(_SHARES[step] * items)
        place = np.arange(items) - np.floor(start * (items - copied + 1)) if in_run else shuffled
        sheets = honest._replace(answers=honest.answers.copy())
        copy_answers(sheets, (place >= 0) & (place < copied))
        return float(np.median(estimated_evidence(baseline.model, sheets, baseline.ratio.rate)))

    for placement in budget.pairs(Agreement.name):
        # A pair who sat together still has the share, and the gentler test, of any pair.
        needed = min(
            baseline.level(log(alpha) + budget.log_allowance_at(Agreement.name, each), each)
            for each in budget.pairs(Agreement.name).keys() & {placement, ANYWHERE}
        )
        shares = [_least_share(partial(usual_evidence, run), needed) for run in (False, True)]
        yield paper.version, placement, *shares, (identical >= needed).mean(), paper.exam_name


def _least_share(evidence_at: Callable[[int], float], needed: float) -> float | None:
    """Where evidence that grows with the steps of _SHARES reaches what is needed."""
    step = bisect_left(range(len(_SHARES)), needed, key=evidence_at)
    if step == len(_SHARES):
        return None
    around = [max(step - 1, 0), step]
    return round(float(np.interp(needed, [*map(evidence_at, around)], _SHARES[around])), 2)
