"""Ranking each item's options, so that the items can share one agreement table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sidelong.data.arguments import one_of
from sidelong.data.exam import Exam
lazy from sidelong.models import Model, fit, posterior_abilities

RECODINGS = ("none", "unconditional", "ability", "score")
SMALLEST_GROUP = 145  # the smallest score group of the paper's Study 5
_ABILITY_STEP = 0.1


@dataclass(frozen=True, eq=False)
class Recoding:
    """The code of every option, for each group of copiers.

    Attributes
    ----------
    codes : (groups, items, options): an option's row and column in the table, from 0.
    group : (people,) whose codes apply when this person is the copier.
    descriptions : each group's recoding, in words.
    """

    codes: NDArray[np.int8]
    group: NDArray[np.int64]
    descriptions: tuple[str, ...]

    @classmethod
    def for_everybody(cls, codes: NDArray[np.int8], people: int, description: str) -> Recoding:
        return cls(codes[None], np.zeros(people, dtype=np.int64), (description,))

    @classmethod
    def none(cls, people: int, items: int, options: int) -> Recoding:
        codes = np.tile(np.arange(options, dtype=np.int8), (items, 1))
        return cls.for_everybody(codes, people, "none")


def rank_options(
    popularity: NDArray[np.number], key: NDArray[np.bool_] | None = None
) -> NDArray[np.int8]:
    """Codes from 0 along the last axis: the key first if given, then by falling popularity.

    Options that tie keep their order.

    >>> rank_options(np.array([0.47, 0.41, 0.09, 0.03]), np.array([False, True, False, False]))
    array([1, 0, 2, 3], dtype=int8)
    """
    is_key = np.broadcast_to(False if key is None else key, popularity.shape)
    order = np.lexsort((-popularity, ~is_key), axis=-1)
    return np.argsort(order, axis=-1).astype(np.int8)


def count_options(
    answers: NDArray[np.int8], level: NDArray[np.int64], options: int
) -> NDArray[np.int64]:
    """(levels, items, options): how many people at each level chose each option."""
    levels = int(level.max()) + 1
    counts = np.empty((levels, answers.shape[1], options), dtype=np.int64)
    first_cell = level * (options + 1) + 1
    for item, column in enumerate(answers.T):
        cells = np.bincount(first_cell + np.maximum(column, -1), minlength=levels * (options + 1))
        counts[:, item] = cells.reshape(levels, -1)[:, 1:]
    return counts


def recode(
    exam: Exam,
    by: str = "score",
    *,
    key_first: bool = True,
    smallest_group: int = SMALLEST_GROUP,
    model: Model | None = None,
) -> Recoding:
    """Rank the options by their popularity among people like the copier.

    Parameters
    ----------
    by : "score" (the paper's Study 5) or "ability" (Study 4) count the people at the copier's
        level, adding the neighbouring levels on both sides until there are `smallest_group`.
        "unconditional" (Study 3) counts everybody; "none" keeps the letters. Without a key
        nobody has a score, so "score" is then "unconditional".
    key_first : give the key the first code, as the paper does, however popular it is.
    model : gives the abilities; a nominal model is fitted if it is needed and missing.

    Ties go to the option more popular in the whole exam, then to the earlier one.
    """
    by = one_of("recoding", by, RECODINGS)
    options = int(exam.option_counts.max())
    if by == "none":
        return Recoding.none(exam.n_people, exam.n_items, options)
    key = exam.key if key_first else None
    if by == "ability":
        steps, unit = np.rint(_abilities(exam, model) / _ABILITY_STEP), _ABILITY_STEP
    else:
        steps, unit = exam.scores * (by == "score"), 1
    levels, level, sizes = np.unique(steps, return_inverse=True, return_counts=True)
    counts = count_options(exam.answers, level, options)
    tie_break = counts.sum(axis=0) / (exam.n_people + 1)

    order = "by popularity" if key is None else "key first, then by popularity"
    codes, descriptions = [], []
    for own in levels:
        near = _nearest_levels(np.abs(levels - own), sizes, smallest_group)
        codes.append(rank_options(counts[near].sum(axis=0) + tie_break, key))
        low, high = levels[near][[0, -1]] * unit + 0
        span = f"{low:g}" if low == high else f"{low:g} to {high:g}"
        among = f"the {sizes[near].sum():,} people with {by} {span}"
        everybody = f"all {exam.n_people:,} people"
        descriptions.append(f"{order} among {everybody if near.all() else among}")
    return Recoding(np.stack(codes), level, tuple(descriptions))


def _nearest_levels(
    distance: NDArray[np.number], sizes: NDArray[np.int64], enough: int
) -> NDArray[np.bool_]:
    by_distance = np.argsort(distance)
    last = min(int(np.searchsorted(np.cumsum(sizes[by_distance]), enough)), len(sizes) - 1)
    return distance <= distance[by_distance[last]]


def _abilities(exam: Exam, model: Model | None) -> NDArray[np.float64]:
    model = (model or fit(exam, "nominal")).aligned_to(exam)
    return posterior_abilities(model, model.answers_of(exam))[0]
