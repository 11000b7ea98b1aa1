"""Rerunning "Defining Cut Point for Kullback-Leibler Divergence to Detect Answer Copying".

The paper does not say which two distributions its KL compares, so each replication is scored in
three ways. The cuts are chosen on all replications of a condition together.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import log_softmax, ndtr, ndtri

from sidelong.compute.blocks import Scheduler
from sidelong.data.arguments import seeded
from sidelong.data.exam import Exam
from sidelong.models import Model, fit, log_likelihood_curves, ml_abilities
from sidelong.simulation import honest_exam, plant_copying, random_model, random_pairs
from sidelong.statistics.cut_points import cut_point
from sidelong.statistics.gain.measures import GRID, posterior_kl
from sidelong.studies.kl_published import CUT_METHODS, CUTS, POWER

Floats = NDArray[np.float64]

STATISTICS = {
    "across_people": "one person's term of a KL across people, before and after copying",
    "before_after": "KL between a person's ability posteriors after and before copying",
    "two_sittings": "signed KL between a person's posteriors from this and an honest sitting",
}
COPIER_SHARES = (0.05, 0.15)
COPIED_SHARES = (0.1, 0.3, 0.6)

# Copiers come from the first band and sources from the last.
_ABILITY_BANDS = np.array([(-3.0, 0.0), (0.01, 1.5), (1.51, 3.0)])
_OUTER_BAND_SHARE = 0.2
_NOMINAL_OPTIONS = 4


@dataclass(frozen=True)
class KlDesign:
    """The settings of the study; the defaults are the paper's."""

    people: tuple[int, ...] = (1000, 3000)
    items: tuple[int, ...] = (40,)
    replications: int = 100
    model: str = "rasch"
    alpha: float = 0.05
    seed: int = 0


class _Scores(NamedTuple):
    copier: NDArray[np.bool_]  # (people,)
    values: Floats  # (statistics, people)


class _Calibration(NamedTuple):
    abilities: Floats
    curves: Floats


def run_kl_study(design: KlDesign, scheduler: Scheduler) -> dict[str, pl.DataFrame]:
    """The table kl_cut_points: a row for each condition, statistic and way to choose the cut."""
    rows: list[dict[str, object]] = []
    for items, people in product(design.items, design.people):
        tasks = [(items, people, number) for number in range(design.replications)]
        stage = f"KL study, {people:,} people, {items} items"
        by_condition = zip(*scheduler.map(_replicate, design, tasks, stage), strict=True)
        shares = product(COPIER_SHARES, COPIED_SHARES)
        for (copiers, copied), scores in zip(shares, by_condition, strict=True):
            condition = {"items": items, "people": people, "copiers": copiers, "copied": copied}
            published = (
                (people, copiers, copied) if (items, design.model) == (40, "rasch") else None
            )
            rows += [condition | row for row in _cut_rows(scores, design.alpha, published)]
    papers = dict.fromkeys(["paper_cut", "paper_power", "false_rate_at_paper_cut"], pl.Float64)
    return {"kl_cut_points": pl.DataFrame(rows, schema_overrides=papers)}


def terms_across_people(before: Floats, after: Floats) -> Floats:
    """Each person's term of the symmetric KL between two vectors of abilities.

    The vectors are exponentiated and scaled to sum to 1 over people, as the R function that the
    paper used does with any vector that has a negative entry.
    """
    log_p, log_q = log_softmax(before), log_softmax(after)
    return (np.exp(log_p) - np.exp(log_q)) * (log_p - log_q) / 2


def banded_abilities(people: int, rng: np.random.Generator) -> tuple[Floats, NDArray[np.int64]]:
    """Standard normal abilities, a fifth low, three fifths medium and a fifth high; and bands."""
    outer = round(_OUTER_BAND_SHARE * people)
    band = np.repeat([0, 1, 2], [outer, people - 2 * outer, outer])
    return ndtri(rng.uniform(*ndtr(_ABILITY_BANDS[band].T))), band


def _replicate(design: KlDesign, task: tuple[int, int, int]) -> list[_Scores]:
    """One honest exam, with each condition's copying planted in it in turn."""
    items, people, _ = task
    rng = seeded(design.seed, *task)
    if design.model == "rasch":
        model = Model.rasch(rng.normal(size=items))
    else:
        model = random_model(design.model, items, _NOMINAL_OPTIONS, rng)
    abilities, band = banded_abilities(people, rng)
    exam = honest_exam(model, abilities, rng)
    before = _calibrate(exam, model.kind)
    other_sitting = _calibrate(honest_exam(model, abilities, rng), model.kind)
    scores = []
    for copier_share, copied in product(COPIER_SHARES, COPIED_SHARES):
        count = round(copier_share * people)
        pairs = random_pairs(exam, count, rng=rng, may_copy=band == 0, may_be_source=band == 2)
        after = _calibrate(plant_copying(exam, *pairs, share=copied, rng=rng).exam, model.kind)
        values = [
            terms_across_people(before.abilities, after.abilities),
            posterior_kl(after.curves, before.curves)[0],
            posterior_kl(after.curves, other_sitting.curves)[1],
        ]
        scores.append(_Scores(np.isin(np.arange(people), pairs[0]), np.array(values)))
    return scores


def _calibrate(exam: Exam, kind: str) -> _Calibration:
    """Estimate the items afresh, on the scale where this exam's abilities are standard normal."""
    model = fit(exam, kind, threads=1)
    if kind == "rasch":
        model = Model.two_pl(model.a * model.ability_sd, model.b / model.ability_sd)
    answers = model.answers_of(exam)
    return _Calibration(ml_abilities(model, answers), log_likelihood_curves(model, answers, GRID))


def _cut_rows(
    replications: tuple[_Scores, ...], alpha: float, published: tuple[int, float, float] | None
) -> Iterator[dict[str, object]]:
    copier = np.concatenate([scores.copier for scores in replications])
    values = np.concatenate([scores.values for scores in replications], axis=1)
    number = np.repeat(np.arange(len(replications)), len(replications[0].copier))
    paper = {}
    if published is not None and published in CUTS:
        printed = zip(CUTS[published], POWER[published], strict=True)
        paper = dict(zip(CUT_METHODS, printed, strict=True))
    for statistic, scores in zip(STATISTICS, values, strict=True):
        honest = scores[~copier]
        chosen = {
            name: cut_point(scores, copier, name, replications=number) for name in CUT_METHODS
        }
        cuts = {name: found.cut for name, found in chosen.items()}
        cuts["alpha"] = np.nextafter(np.quantile(honest, 1 - alpha, method="higher"), np.inf)
        for method, cut in cuts.items():
            paper_cut, paper_power = paper.get(method, (None, None))
            yield {
                "statistic": statistic,
                "method": method,
                "cut": cut,
                "power": np.mean(scores[copier] >= cut),
                "false_positive_rate": np.mean(honest >= cut),
                "auc": chosen["youden"].auc,
                "paper_cut": paper_cut,
                "paper_power": paper_power,
                "false_rate_at_paper_cut": paper_cut and np.mean(honest >= paper_cut),
            }
