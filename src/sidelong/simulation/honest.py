"""Random items, and the answers of people who do not copy."""

from dataclasses import replace
from string import ascii_uppercase

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from sidelong.data.exam import Booklets, Exam
from sidelong.models.model import WRONG_RIGHT, Model, check_kind

ABILITY_DECIMALS = 3
_CELLS_AT_ONCE = 1 << 18


def random_model(kind: str, items: int, options: int, rng: np.random.Generator) -> Model:
    """Items like those of a class test, on which about 65% of answers are right."""
    kind = check_kind(kind)
    slope = np.ones(items) if kind == "rasch" else rng.lognormal(0, 0.3, items)
    ease = rng.normal(0.4 if kind == "3pl" else 0.85, 0.9, items)
    if kind == "rasch":
        return Model.rasch(-ease)
    if kind == "2pl":
        return Model.two_pl(slope, -ease / slope)
    if kind == "3pl":
        return Model.three_pl(slope, -ease / slope, np.full(items, 0.8 / options))
    key = _spread_key(items, options, rng)
    intercepts = np.where(key, ease[:, None], np.log(_random_appeal(key, rng) + key))
    # A distractor's pull varies with ability too, but never as much as the key's.
    pull = np.clip(rng.normal(0, 0.25, key.shape), -0.6, 0.6)
    return Model.nominal(slope[:, None] * np.where(key, 1, pull), intercepts)


def draw_answers(model: Model, abilities: ArrayLike, rng: np.random.Generator) -> NDArray[np.int8]:
    """(people, items): an option of the model for everybody, at abilities taken to 3 decimals."""
    levels, level = np.unique(np.asarray(abilities).round(ABILITY_DECIMALS), return_inverse=True)
    items, options = model.slopes.shape
    step = max(_CELLS_AT_ONCE // items, 1)
    bounds = np.empty((options - 1, len(levels), items), dtype=np.float32)
    for start in range(0, len(levels), step):
        chances = model.probabilities(levels[start : start + step])
        bounds[:, start : start + step] = _upper_bounds(chances)
    answers = np.zeros((len(level), items), dtype=np.int8)
    for start in range(0, len(level), step):
        sheets = answers[start : start + step]
        luck = rng.random(sheets.shape, dtype=np.float32)
        for bound in bounds:
            sheets += luck >= bound[level[start : start + step]]
    return answers


def honest_exam(
    model: Model,
    abilities: ArrayLike,
    rng: np.random.Generator,
    *,
    options: int | None = None,
    like: Exam | None = None,
) -> Exam:
    """An exam of people with these abilities who answer by the model, each alone.

    A nominal model's key is each item's option of steepest slope. A right/wrong model gives 0/1
    scores, or with `options` a random key and distractors of unequal appeal.

    With `like`, the exam has that one's items, key and distractors, and each person has the
    booklet and the blanks of one of its people.
    """
    if like is not None:
        return _exam_like(like, model.aligned_to(like), abilities, rng)
    answers = draw_answers(model, abilities, rng)
    labels, (items, width) = model.options, model.slopes.shape
    if not model.right_wrong:
        steepest = np.where(np.isfinite(model.intercepts), model.slopes, -np.inf).argmax(axis=1)
        key = steepest[:, None] == np.arange(width)
    elif options is None:
        key = np.tile([False, True], (items, 1))
    else:
        key, labels = _spread_key(items, options, rng), (tuple(ascii_uppercase[:options]),) * items
        answers = _as_options(answers, key, _random_appeal(key, rng) + key, rng)
    return Exam(
        _numbered_ids(len(answers)),
        model.items,
        labels,
        answers,
        key[None],
        right_wrong=set(labels) == {WRONG_RIGHT},
        layout="a simulated exam",
    )


def _exam_like(like: Exam, model: Model, abilities: ArrayLike, rng: np.random.Generator) -> Exam:
    answers = draw_answers(model, abilities, rng)
    labels, key = like.options, like.key
    if model.right_wrong and key is not None:
        width = key.shape[1]
        chosen = [np.bincount(column[column >= 0], minlength=width) for column in like.answers.T]
        offered = np.arange(width) < like.option_counts[:, None]
        answers = _as_options(answers, key, np.array(chosen) + 0.5 * offered, rng)
    elif not model.right_wrong:
        labels = model.options
        extra = max(map(len, labels)) - int(like.option_counts.max())
        key = None if key is None else np.pad(key, ((0, 0), (0, extra)))
    template = like.take_people(np.resize(rng.permutation(like.n_people), len(answers)))
    np.copyto(answers, template.answers, where=template.answers < 0)
    booklets = template.booklets
    return Exam(
        _numbered_ids(len(answers)),
        like.items,
        labels,
        answers,
        None if key is None else key[None],
        booklets=booklets and (booklets if labels == like.options else _no_positions(booklets)),
        right_wrong=like.right_wrong,
        layout="a simulated exam",
        sources=like.sources,
    )


def _no_positions(booklets: Booklets) -> Booklets:
    return replace(booklets, option_position=None)


def _as_options(
    scores: NDArray[np.int8],
    key: NDArray[np.bool_],
    appeal: NDArray[np.float64],
    rng: np.random.Generator,
) -> NDArray[np.int8]:
    """Turn each 1 into an accepted option and each 0 into a distractor, drawn by appeal."""
    sides = np.stack([appeal * ~key, appeal * key])
    sides = np.where(sides.any(axis=2, keepdims=True), sides, appeal)
    bounds = _upper_bounds(sides)
    answers = np.zeros_like(scores)
    step = max(_CELLS_AT_ONCE // len(key), 1)
    for start in range(0, len(scores), step):
        right = scores[start : start + step] == 1
        luck = rng.random(right.shape, dtype=np.float32)
        for if_wrong, if_right in bounds:
            answers[start : start + step] += right & (luck >= if_right) | ~right & (
                luck >= if_wrong
            )
    return answers


def _upper_bounds(weights: NDArray[np.float64]) -> NDArray[np.float32]:
    """Options first: where each but the last option's stretch of the unit interval ends."""
    totals = np.cumsum(weights, axis=-1)
    return np.moveaxis(totals[..., :-1] / totals[..., -1:], -1, 0).astype(np.float32)


def _spread_key(items: int, options: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    letters = rng.permutation(np.resize(rng.permutation(options), items))
    return letters[:, None] == np.arange(options)


def _random_appeal(key: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.float64]:
    """Each distractor's share of its item's wrong answers."""
    appeal = rng.lognormal(0, 0.8, key.shape) * ~key
    return appeal / appeal.sum(axis=1, keepdims=True)


def _numbered_ids(people: int) -> pl.Series:
    numbers = pl.int_range(1, people + 1, eager=True).cast(pl.String)
    return ("p" + numbers.str.zfill(len(str(people)))).alias("id")
