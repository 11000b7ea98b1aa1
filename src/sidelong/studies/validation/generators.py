"""Honest exams from several models, none of which is the one that the default test fits."""

from collections.abc import Callable
from string import ascii_uppercase

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.exam import NOT_SHOWN, Exam

Floats = NDArray[np.float64]
Answers = NDArray[np.int64]  # (people, items), where option 0 is right
Generator = Callable[[int, int, int, np.random.Generator], Answers]


def nominal(people: int, items: int, options: int, rng: np.random.Generator) -> Answers:
    slopes, intercepts = rng.normal(0, 0.3, (items, options)), rng.normal(0, 0.8, (items, options))
    slopes[:, 0] += rng.lognormal(0, 0.3, items)
    intercepts[:, 0] += np.log(options - 1) + rng.uniform(0, 1)
    logits = rng.normal(size=(people, 1, 1)) * slopes + intercepts
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=2)


def three_pl(people: int, items: int, options: int, rng: np.random.Generator) -> Answers:
    return _by_ability(rng.normal(size=(people, 1)), items, options, rng)


def several_abilities(people: int, items: int, options: int, rng: np.random.Generator) -> Answers:
    """Two to five subjects, whose abilities correlate 0.5 and whose items are mixed."""
    subjects = rng.integers(2, 6)
    abilities = (rng.normal(size=(people, 1)) + rng.normal(size=(people, subjects))) * 0.5**0.5
    return _by_ability(abilities[:, rng.integers(subjects, size=items)], items, options, rng)


def linked_sets(people: int, items: int, options: int, rng: np.random.Generator) -> Answers:
    """Sets of two to five items, on which a person mostly makes the same choice."""
    sets = np.arange(items) // rng.integers(2, 6)
    ability = rng.normal(size=(people, 1))
    alone, in_set = (_by_ability(ability, items, options, rng) for _ in range(2))
    if rng.random() < 0.5:  # near-duplicates need not be neighbours
        sets = rng.permutation(sets)
    return np.where(rng.random(alone.shape) < rng.uniform(0.5, 0.9), in_set[:, sets], alone)


def item_bank(people: int, items: int, options: int, rng: np.random.Generator) -> Answers:
    """Each person draws a fifth to a half of the items."""
    shown = rng.random((people, items)).argsort(axis=1) < max(rng.uniform(0.2, 0.5) * items, 3)
    return np.where(shown, three_pl(people, items, options, rng), NOT_SHOWN)


GENERATORS: dict[str, Generator] = {
    "nominal": nominal,
    "3PL": three_pl,
    "several abilities": several_abilities,
    "linked sets": linked_sets,
    "item bank": item_bank,
}


def generated(name: str, people: int, items: int, options: int, rng: np.random.Generator) -> Exam:
    drawn = GENERATORS[name](people, items, options, rng)
    letters = rng.random((items, options)).argsort(axis=1)
    answers = np.where(drawn >= 0, letters[np.arange(items), np.maximum(drawn, 0)], drawn)
    return Exam(
        pl.Series("id", [f"p{number}" for number in range(people)]),
        tuple(f"q{number + 1}" for number in range(items)),
        (tuple(ascii_uppercase[:options]),) * items,
        answers.astype(np.int8),
        (letters[:, :1] == np.arange(options))[None],
        layout="a simulated exam",
    )


def _by_ability(abilities: Floats, items: int, options: int, rng: np.random.Generator) -> Answers:
    """Three-parameter logistic items, with distractors of unequal appeal."""
    slopes, hardness = rng.lognormal(0.2, 0.35, items), rng.normal(rng.uniform(-0.8, 0.4), 1, items)
    right = 1 - (1 - 0.8 / options) / (1 + np.exp(slopes * (abilities - hardness)))
    appeal = rng.dirichlet(np.full(options - 1, rng.choice([0.7, 2, 10])), items).cumsum(axis=1)
    distractor = 1 + (rng.random((*right.shape, 1)) > appeal[:, :-1]).sum(axis=2)
    return np.where(rng.random(right.shape) < right, 0, distractor)
