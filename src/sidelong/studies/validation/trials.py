"""One trial of each kind. Each returns rows of counts, which the suite adds up."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from sidelong.compute.components import components
from sidelong.data.exam import Exam
from sidelong.simulation import plant_copying, plant_leak, plant_pairs, plant_ring
from sidelong.simulation.hazards import HAZARDS
from sidelong.studies.validation.bases import Base
from sidelong.studies.validation.methods import (
    ALPHA,
    default_flags,
    published_flags,
    side_by_side,
)

Counts = Iterator[dict[str, Any]]

COPYING: dict[str, tuple[float, str]] = {
    "40% scattered": (0.4, "scattered"),
    "60% scattered": (0.6, "scattered"),
    "40% in one run": (0.4, "run"),
}
_PLANTED_AMONG, _PLANTED_PAIRS = 379, 25


def honest_class(base: Base, _: str, rng: np.random.Generator) -> Counts:
    exam = base.sample(int(rng.integers(15, 121)), rng)
    flags = default_flags(exam, "groups", "seats") | published_flags(exam)
    for alpha in (ALPHA, 0.01):
        yield {"alpha": str(alpha), "classes": 1} | _any_flag(flags, alpha)


def whole_exam(base: Base, _: str, __: np.random.Generator) -> Counts:
    found = default_flags(base.exam)["default"]["p_adjusted"]
    size = {"people": base.exam.n_people, "items": base.exam.n_items}
    yield size | {f"pairs_at_{alpha}": (found <= alpha).sum() for alpha in (ALPHA, 0.01)}


def hazardous_class(base: Base, hazard: str, rng: np.random.Generator) -> Counts:
    exam = HAZARDS[hazard](base.sample(int(rng.integers(15, 121)), rng), rng)
    yield {"classes": 1} | _any_flag(default_flags(exam) | published_flags(exam), ALPHA)


def planted_pairs(base: Base, copying: str, rng: np.random.Generator) -> Counts:
    share, pattern = COPYING[copying]
    exam = base.sample(_PLANTED_AMONG, rng)
    pairs = min(_PLANTED_PAIRS, exam.n_people // 10)
    planted = plant_pairs(exam, pairs, share=share, pattern=pattern, rng=rng)
    flags = default_flags(planted.exam) | published_flags(planted.exam)
    yield {"pairs": pairs} | _caught(flags, np.array([planted.copiers, planted.sources]))


def copying_neighbours(base: Base, _: str, rng: np.random.Generator) -> Counts:
    exam = base.sample(200, rng)
    pairs = side_by_side(exam.n_people, exam.n_people // 20, rng)
    planted = plant_copying(exam, *pairs, share=0.4, rng=rng)
    yield {"pairs": pairs.shape[1]} | _caught(default_flags(planted.exam, "groups", "seats"), pairs)


def leak(base: Base, _: str, rng: np.random.Generator) -> Counts:
    planted = plant_leak(
        base.sample(_PLANTED_AMONG, rng), people=0.05, items=0.4, wrong=0.2, rng=rng
    )
    flags = default_flags(planted.exam) | published_flags(planted.exam)
    holders = set(planted.copiers.tolist())
    caught = {name: len(_people(found) & holders) for name, found in flags.items()}
    outsiders = len(_people(flags["default"]) - holders)
    yield {"holders": len(holders)} | caught | {"default_outsiders": outsiders}


def ring(base: Base, _: str, rng: np.random.Generator) -> Counts:
    planted = plant_ring(base.sample(100, rng), 10, share=0.5, rng=rng)
    found = default_flags(planted.exam)["default"]
    members = {*planted.copiers.tolist(), int(planted.sources[0])}
    sizes = _members_by_group(planted.exam, found, members)
    largest = max(sizes, default=0)
    yield {
        "trials": 1,
        "one_group": int(len(sizes) == 1 and largest > len(members) / 2),
        "with_8_of_11": int(len(sizes) == 1 and largest >= 8),
        "with_all_11": int(largest == len(members)),
        "members_flagged": sum(sizes),
        "outsiders_flagged": len(_people(found) - members),
    }


def _any_flag(flags: dict[str, pl.DataFrame], alpha: float) -> dict[str, int]:
    return {name: int((found["p_adjusted"] <= alpha).any()) for name, found in flags.items()}


def _caught(flags: dict[str, pl.DataFrame], pairs: np.ndarray) -> dict[str, int]:
    planted = set(map(tuple, np.sort(pairs, axis=0).T.tolist()))
    return {
        name: len(planted & set(found.select("a", "b").rows())) for name, found in flags.items()
    }


def _people(found: pl.DataFrame) -> set[int]:
    return {*found["a"], *found["b"]}


def _members_by_group(exam: Exam, found: pl.DataFrame, members: set[int]) -> list[int]:
    group = components(exam.n_people, found["a"].to_numpy(), found["b"].to_numpy())
    return np.unique(group[list(members & _people(found))], return_counts=True)[1].tolist()
