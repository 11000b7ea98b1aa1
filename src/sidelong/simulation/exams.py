"""A whole simulated exam, with the truth about who copied."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
lazy from scipy.special import ndtri

from sidelong.data.arguments import as_numbers, check_count, check_share, seeded
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam, check_exam
from sidelong.data.notes import Note
from sidelong.models import Model
from sidelong.models.choosing import ModelChoice, model_for, named_model
from sidelong.output import write_files
from sidelong.simulation.files import key_table, response_table
from sidelong.simulation.honest import ABILITY_DECIMALS, honest_exam, random_model
from sidelong.simulation.planting import plant_copying, random_pairs

Band = tuple[float, float]

MOST_ANSWERS = 2_000_000_000
MOST_PEOPLE = 20_000_000
MOST_ITEMS = 2_000


@dataclass(frozen=True, eq=False)
class Simulation:
    """A simulated exam.

    Attributes
    ----------
    exam : the answers after copying, with the key.
    truth : a row a copier: copier, source, items_copied, pattern, answers_changed, items.
    abilities : one a person. For real answers, the normal score of the person's rank by score.
    model : what the honest answers were drawn from; None for real answers.
    notes : sentences on what was assumed or left out.
    """

    exam: Exam
    truth: pl.DataFrame
    abilities: NDArray[np.float64]
    model: Model | None
    notes: tuple[Note, ...] = ()

    def save(self, folder: Path | str) -> Path:
        """Write responses.csv, key.csv and truth.csv."""
        files = {"responses.csv": response_table(self.exam), "truth.csv": self.truth}
        if self.exam.keys is not None:
            files["key.csv"] = key_table(self.exam)
        sources = self.exam.sources + (self.model.sources if self.model else ())
        return write_files(folder, files, kind="simulation", inputs=[s.path for s in sources])


def simulate(
    *,
    people: int | None = None,
    items: int | None = None,
    options: int | None = None,
    model: ModelChoice | None = None,
    base: Exam | None = None,
    copiers: float = 0.0,
    copied: float = 0.4,
    pattern: str = "scattered",
    copier_ability: Band | None = None,
    source_ability: Band | None = None,
    seed: int = 0,
) -> Simulation:
    """Simulate an exam in which known people copied, each from a source of their own.

    Parameters
    ----------
    people, items, options : by default 200, 40 and 4, or as in `base` or `model`.
    model : a `Model`, a model file, or a kind with random items: "nominal" (the default),
        "rasch", "2pl" or "3pl". Abilities are normal.
    base : a real exam. Alone, its own answers are used, of a random sample if `people` is given.
        With `model`, new people answer its items; a kind of model is fitted to it first.
    copiers : the share of people who copy; by default nobody does.
    copied : the share of items that each of them copies.
    pattern : "scattered", or "run" for one stretch of neighbouring items.
    copier_ability, source_ability : (lowest, highest) ability of the people drawn for each role.
    seed : one seed gives the same honest answers whatever the settings of the copying.

    Examples
    --------
    >>> simulation = simulate(people=100, items=50, copiers=0.05, copied=0.6, seed=1)
    >>> simulation.exam
    <Exam of 100 people and 50 items, with a key>
    >>> simulation.truth["items_copied"].to_list()
    [30, 30, 30, 30, 30]
    """
    if base is not None:
        check_exam(base)
    check_share("share of copiers", copiers)
    check_count("people", people, 1, MOST_PEOPLE)
    check_count("items", items, 1, MOST_ITEMS)
    check_count("options", options, 2, 26)
    model = None if model is None else named_model(model)
    _refuse_what_is_fixed(items, options, model, base)
    rng = seeded(seed)
    if base is not None and model is None:
        exam = _sample_of(base, people, rng)
        abilities, drawn_from = _normal_scores(exam), None
    else:
        people = people or (200 if base is None else base.n_people)
        drawn_from = _model_to_draw_from(model or "nominal", base, items or 40, options or 4, rng)
        if people * len(drawn_from.items) > MOST_ANSWERS:
            raise SidelongError("simulation.too_large", most=MOST_ANSWERS)
        abilities = rng.normal(0, drawn_from.ability_sd, people).round(ABILITY_DECIMALS)
        exam = honest_exam(drawn_from, abilities, rng, options=options or 4, like=base)

    count = round(copiers * exam.n_people)
    if copiers and not count:
        raise SidelongError(
            "simulation.nobody_copies", share=copiers, count=exam.n_people, one=1 / exam.n_people
        )
    pairs = random_pairs(
        exam,
        count,
        rng=rng,
        may_copy=_within(abilities, copier_ability),
        may_be_source=_within(abilities, source_ability),
    )
    planted = plant_copying(exam, *pairs, share=copied, pattern=pattern, rng=rng)
    notes = (base.notes if base else ()) + (drawn_from.notes if drawn_from else ())
    return Simulation(planted.exam, planted.truth.sort("copier"), abilities, drawn_from, notes)


def _refuse_what_is_fixed(
    items: int | None, options: int | None, model: str | Model | None, base: Exam | None
) -> None:
    if base is not None and (items or options):
        raise SidelongError("simulation.fixed_by_base")
    if isinstance(model, Model) and (items or (options and not model.right_wrong)):
        raise SidelongError("simulation.fixed_by_model")


def _model_to_draw_from(
    model: str | Model, base: Exam | None, items: int, options: int, rng: np.random.Generator
) -> Model:
    if base is not None:
        return model_for(base, model)
    return model if isinstance(model, Model) else random_model(model, items, options, rng)


def _sample_of(base: Exam, people: int | None, rng: np.random.Generator) -> Exam:
    if people is None:
        return base
    if people > base.n_people:
        raise SidelongError("simulation.base_too_small", count=base.n_people, wanted=people)
    return base.take_people(np.sort(rng.permutation(base.n_people)[:people]))


def _normal_scores(exam: Exam) -> NDArray[np.float64]:
    if exam.keys is None:
        return np.full(exam.n_people, np.nan)
    return ndtri((pl.Series(exam.scores).rank().to_numpy() - 0.5) / exam.n_people)


def _within(abilities: NDArray[np.float64], band: Band | None) -> NDArray[np.bool_] | None:
    if band is None:
        return None
    ends = as_numbers("ends of an ability band", band)
    if ends.shape != (2,) or not ends[0] <= ends[1]:
        raise SidelongError("simulation.bad_band", given=band)
    if np.isnan(abilities).any():
        raise SidelongError("simulation.band_needs_key")
    return (abilities >= ends[0]) & (abilities <= ends[1])
