"""Studies 1 to 6 of Sotaridona, van der Linden & Meijer (2006).

The paper's item parameters are not published, so every study is run on several draws of items
from its distributions.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import logsumexp, ndtri

from sidelong.compute.blocks import Scheduler
from sidelong.data.arguments import seeded
from sidelong.data.exam import Exam
from sidelong.models import Model
from sidelong.simulation import honest_exam, plant_copying, random_model
from sidelong.statistics.kappa import KappaScorer, Recoding, recode
from sidelong.statistics.kappa.pair import agreement_table
from sidelong.statistics.kappa.power import asymptotic_power
from sidelong.statistics.kappa.recoding import count_options, rank_options
from sidelong.studies.kappa_published import COPIED_FOR_HIGH_POWER, PERCENT_REJECTED

Rates = NDArray[np.float64]  # (copier's level, source's level)

ABILITIES = np.linspace(-2, 2, 9)
POWER_ABILITIES = np.array([-1.5, -0.5, 0.5, 1.5])
SCORE_GROUPS = 6
HIGH_POWER = 0.8
_MOST_POWER_POINTS = 60

# The first recoding of each study is the paper's.
RECODINGS_OF_STUDY = {
    1: ("none",),
    2: ("none",),
    3: ("unconditional", "unconditional, by popularity alone"),
    4: ("ability", "ability, by popularity alone"),
    5: ("score groups", "score groups, by popularity alone", "neighbouring scores"),
}


@dataclass(frozen=True)
class KappaDesign:
    """The settings of the studies; the defaults are the paper's.

    Attributes
    ----------
    pairs : in each cell of a table for each draw, and at each point of a figure over all draws.
    people : whose answers give the popularity of options, at each ability or in Study 5.
    draws : sets of items.
    """

    studies: tuple[int, ...] = (1, 2, 3, 4, 5, 6)
    items: tuple[int, ...] = (30, 60)
    options: int = 5
    pairs: int = 2000
    people: int = 1000
    draws: int = 10
    model: str = "nominal"
    alpha: float = 0.05
    variance: str = "published"
    seed: int = 0

    @property
    def comparable(self) -> bool:
        """Whether the paper's numbers estimate the same rates."""
        return (self.options, self.model, self.alpha) == (5, "nominal", 0.05)


def run_kappa_studies(design: KappaDesign, scheduler: Scheduler) -> dict[str, pl.DataFrame]:
    """The tables kappa_error_rates (Studies 1 to 5), kappa_power and kappa_items_needed (6)."""
    tasks = list(product(design.studies, design.items, range(design.draws)))
    parts = list(scheduler.map(_run_draw, design, tasks, "Kappa studies"))
    tables = {}
    if rates := [part for part in parts if "study" in part.columns]:
        tables["kappa_error_rates"] = _error_table(pl.concat(rates), design)
    if curves := [part for part in parts if "copied" in part.columns]:
        cell = ["items", "copier", "source", "copied"]
        power = pl.concat(curves).group_by(cell, maintain_order=True).mean().sort(cell)
        tables |= {"kappa_power": power, "kappa_items_needed": _items_needed(power, design)}
    return tables


def _run_draw(design: KappaDesign, task: tuple[int, int, int]) -> pl.DataFrame:
    study, items, draw = task
    # Studies 2 to 6 share their items, as in the paper.
    rng = seeded(design.seed, items, draw)
    model = _one_item(design, rng) if study == 1 else _random_items(design, items, rng)
    if study == 6:
        return pl.concat(_power_curves(design, model, rng))
    if study == 1:
        levels, rates = ABILITIES, _identical_item_rates(design, model, items, rng)
    elif study == 5:
        levels, rates = np.arange(1.0, SCORE_GROUPS + 1), _score_group_rates(design, model, rng)
    else:
        levels, rates = ABILITIES, _grid_rates(design, model, study, rng)
    cells = pl.DataFrame(list(product(levels, repeat=2)), ["copier", "source"], orient="row")
    return pl.concat(
        cells.with_columns(study=study, items=items, recoding=pl.lit(name), rate=rate.ravel())
        for name, rate in zip(RECODINGS_OF_STUDY[study], rates, strict=True)
    ).fill_nan(None)


def _random_items(design: KappaDesign, items: int, rng: np.random.Generator) -> Model:
    if design.model != "nominal":
        return random_model(design.model, items, design.options, rng)
    shape = (items, design.options)
    return Model.nominal(rng.uniform(-1, 1, shape), rng.uniform(-1.5, 1.5, shape))


def _one_item(design: KappaDesign, rng: np.random.Generator) -> Model:
    """A random item, moved so that half of the people of ability 0 answer it rightly."""
    model = _random_items(design, 1, rng)
    [slopes], intercepts = model.slopes, model.intercepts.copy()
    key, floor = slopes.argmax(), 0 if model.guessing is None else model.guessing[0]
    intercepts[0, key] = logsumexp(np.delete(intercepts, key)) + np.log1p(-2 * floor)
    return replace(model, intercepts=intercepts)


def _identical_item_rates(
    design: KappaDesign, item: Model, items: int, rng: np.random.Generator
) -> list[Rates]:
    abilities = np.repeat(ABILITIES, 2 * design.pairs * items)
    answers = honest_exam(item, abilities, rng, options=design.options).answers.reshape(-1, items)
    return [_rates_on_grid(design, answers, Recoding.none(len(answers), items, design.options))]


def _grid_rates(
    design: KappaDesign, model: Model, study: int, rng: np.random.Generator
) -> list[Rates]:
    level = np.repeat(np.arange(len(ABILITIES)), 2 * design.pairs)
    exam, popularity = _exam_and_popularity(design, model, ABILITIES, level, rng)
    if study == 2:
        recodings = [recode(exam, "none")]
    elif study == 3:
        recodings = [recode(exam, "unconditional", key_first=first) for first in (True, False)]
    else:
        recodings = [_by_level(popularity, level, key) for key in (exam.key, None)]
    return [_rates_on_grid(design, exam.answers, recoding) for recoding in recodings]


def _rates_on_grid(design: KappaDesign, answers: NDArray[np.int8], recoding: Recoding) -> Rates:
    """Each ability's people are half copiers and half sources, who meet those of every ability."""
    rows = np.arange(len(answers)).reshape(len(ABILITIES), 2, design.pairs)
    scorer = KappaScorer.of(answers, recoding, design.variance)
    return _rejected(design, scorer, rows[:, None, 0], rows[None, :, 1]).mean(axis=-1)


def _score_group_rates(design: KappaDesign, model: Model, rng: np.random.Generator) -> list[Rates]:
    exam = honest_exam(model, rng.normal(size=design.people), rng, options=design.options)
    middle_rank = pl.Series(exam.scores).rank().to_numpy() - 0.5
    group = (middle_rank / design.people * SCORE_GROUPS).astype(np.int64)
    popularity = count_options(exam.answers, group, design.options)
    recodings = [*(_by_level(popularity, group, key) for key in (exam.key, None)), recode(exam)]
    scorers = [KappaScorer.of(exam.answers, recoding, design.variance) for recoding in recodings]
    rates = np.full((len(scorers), SCORE_GROUPS, SCORE_GROUPS), np.nan)
    for row, column in product(range(SCORE_GROUPS), repeat=2):
        copiers, sources = np.flatnonzero(group == row), np.flatnonzero(group == column)
        others = len(sources) - (row == column)
        if len(copiers) and others:
            possible = len(copiers) * others
            drawn = rng.choice(possible, min(design.pairs, possible), replace=False)
            copier, source = np.divmod(drawn, others)
            source += (row == column) & (source >= copier)
            for rate, scorer in zip(rates, scorers, strict=True):
                rejected = _rejected(design, scorer, copiers[copier], sources[source])
                rate[row, column] = rejected.mean()
    return list(rates)


def _power_curves(
    design: KappaDesign, model: Model, rng: np.random.Generator
) -> Iterator[pl.DataFrame]:
    items, pairs = len(model.items), -(-design.pairs // design.draws)
    cells = np.array(list(product(range(len(POWER_ABILITIES)), repeat=2)))
    level = np.repeat(cells.T.ravel(), pairs)
    exam, popularity = _exam_and_popularity(design, model, POWER_ABILITIES, level, rng)
    recoding = _by_level(popularity, level, exam.key)
    copiers, sources = np.arange(len(level)).reshape(2, len(cells), pairs)
    for copied in np.unique(np.linspace(0, items, _MOST_POWER_POINTS + 1).round()).astype(int):
        planted = plant_copying(exam, copiers.flat, sources.flat, share=copied / items, rng=rng)
        answers = planted.exam.answers
        scorer = KappaScorer.of(answers, recoding, design.variance)
        tables = [
            agreement_table(answers[copier], answers[source], codes)
            for copier, source, codes in zip(
                copiers, sources, recoding.codes[cells[:, 0]], strict=True
            )
        ]
        yield pl.DataFrame(
            {
                "items": items,
                "copier": POWER_ABILITIES[cells[:, 0]],
                "source": POWER_ABILITIES[cells[:, 1]],
                "copied": copied,
                "power": _rejected(design, scorer, copiers, sources).mean(axis=-1),
                "asymptotic_power": asymptotic_power(
                    np.array(tables), items, design.alpha, design.variance
                ),
            }
        )


def _exam_and_popularity(
    design: KappaDesign,
    model: Model,
    abilities: NDArray[np.float64],
    level: NDArray[np.int64],
    rng: np.random.Generator,
) -> tuple[Exam, NDArray[np.int64]]:
    """The exam of people at these levels, and the choices of further people at each ability."""
    further = np.repeat(np.arange(len(abilities)), design.people)
    exam = honest_exam(model, abilities[np.append(level, further)], rng, options=design.options)
    popularity = count_options(exam.answers[len(level) :], further, design.options)
    return exam.take_people(np.arange(len(level))), popularity


def _by_level(
    popularity: NDArray[np.int64], level: NDArray[np.int64], key: NDArray[np.bool_] | None
) -> Recoding:
    return Recoding(rank_options(popularity, key), level, ("by level",) * len(popularity))


def _rejected(
    design: KappaDesign, scorer: KappaScorer, copiers: NDArray[np.int64], sources: NDArray[np.int64]
) -> NDArray[np.bool_]:
    return scorer.score(copiers, sources).z >= -ndtri(design.alpha)


def _error_table(draws: pl.DataFrame, design: KappaDesign) -> pl.DataFrame:
    cell, rate = ["study", "items", "recoding", "copier", "source"], pl.col("rate")
    table = draws.group_by(cell, maintain_order=True).agg(
        rate.mean(), lowest_draw=rate.min(), highest_draw=rate.max()
    )
    paper: list[float | None] = []
    for (study, items, recoding), part in table.group_by(cell[:3], maintain_order=True):
        percents = PERCENT_REJECTED.get((study, items))
        if percents and design.comparable and recoding == RECODINGS_OF_STUDY[study][0]:
            paper += [percent / 100 for row in percents for percent in row]
        else:
            paper += [None] * len(part)
    return table.with_columns(paper=pl.Series(paper, dtype=pl.Float64))


def _items_needed(power: pl.DataFrame, design: KappaDesign) -> pl.DataFrame:
    """The fewest items copied that give high power, beside the most that the paper needs."""
    copied, paper = pl.col("copied"), COPIED_FOR_HIGH_POWER if design.comparable else {}
    table = power.group_by("items", "copier", "source", maintain_order=True).agg(
        needed=copied.filter(pl.col("power") >= HIGH_POWER).min(),
        asymptotic_needed=copied.filter(pl.col("asymptotic_power") >= HIGH_POWER).min(),
    )
    at_most = pl.Series([paper.get(items) for items in table["items"]], dtype=pl.Int64)
    return table.with_columns(paper_at_most=at_most)
