"""Trials on classes that sit several versions."""

from dataclasses import replace

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.decide.findings import Settings
from sidelong.simulation.versions import Printed
from sidelong.studies.validation.bases import Base
from sidelong.studies.validation.methods import ALPHA, flags_of
from sidelong.studies.validation.trials import Counts

HONEST: tuple[str, ...] = ("2 to 8 versions", "a tenth recorded wrongly", "2% to 50% undeclared")
COPYING: tuple[str, ...] = (
    "half scattered",
    "half in one run",
    "half, a line out",
    "half, with a map",
)
_CLASS, _ITEMS, _PAIRS = 200, 50, 5


def honest_versions(base: Base, condition: str, rng: np.random.Generator) -> Counts:
    """Half of the classes have shuffled options, and a third a version map."""
    exam = base.sample(int(rng.integers(30, 201)), rng)
    people, shuffled = exam.n_people, bool(rng.integers(2))
    if condition == HONEST[2]:
        sat = rng.integers(declared := int(rng.integers(1, 3)), size=people)
        sat[: max(2, round(people * np.exp(rng.uniform(*np.log([0.02, 0.5])))))] = declared
        printed = Printed.of(exam, sat, rng, shuffled=shuffled).with_last_undeclared(rng)
    else:
        sat = np.arange(people) % rng.integers(2, 9)
        printed = Printed.of(exam, sat, rng, shuffled=shuffled)
    if condition == HONEST[1]:
        count, ablest = int(rng.integers(2, people // 10 + 1)), np.argsort(-exam.scores)
        wrong = np.append(ablest[: count // 2 + 1], rng.permutation(ablest[count // 2 + 1 :]))
        printed = printed.misrecorded(wrong[:count], rng)
    try:
        found = flags_of(printed.read(mapped=rng.random() < 1 / 3), Settings(ALPHA))["p_adjusted"]
    except SidelongError:  # a key that seems not to fit; nobody is flagged
        yield {"classes": 0, "refused": 1} | {f"flag_at_{alpha}": 0 for alpha in (ALPHA, 0.01)}
        return
    flags = {f"flag_at_{alpha}": int((found <= alpha).any()) for alpha in (ALPHA, 0.01)}
    yield {"classes": 1, "refused": 0} | flags


def copied_letters(base: Base, condition: str, rng: np.random.Generator) -> Counts:
    exam, printed = _two_versions(base, rng)
    copiers, sources = np.arange(2 * _PAIRS).reshape(-1, 2).T
    lines = np.tile(np.arange(exam.n_items) < exam.n_items / 2, (_PAIRS, 1))
    if condition == COPYING[1]:
        lines = np.array([np.roll(row, rng.integers(exam.n_items // 2)) for row in lines])
    else:
        lines = rng.permuted(lines, axis=1)
    out = int(rng.choice([-1, 1])) if condition == COPYING[2] else 0
    read = printed.copied(copiers, sources, lines, out).read(mapped=condition == COPYING[3])
    found = flags_of(read, Settings(ALPHA))
    outsiders = {*found["a"], *found["b"]} - {*copiers, *sources}
    yield {"pairs": _PAIRS, "caught": _caught(found, copiers, sources), "outsiders": len(outsiders)}


def copying_within(base: Base, _: str, rng: np.random.Generator) -> Counts:
    """What the other version costs: each alone has half of alpha, and no printed letters."""
    exam, printed = _two_versions(base, rng)
    copiers = np.arange(4 * _PAIRS).reshape(-1, 4)[:, :2].ravel()
    lines = rng.random((len(copiers), exam.n_items)) < 0.6
    read = printed.copied(copiers, copiers + 2, lines).read()
    as_recorded = replace(read, version=printed.sat.astype(np.int32), filing=None)
    alone = pl.concat(
        flags_of(part, Settings(ALPHA / 2)).select(pl.col("a", "b").replace(range(len(rows)), rows))
        for rows, part in as_recorded.by_version()
    )
    yield {
        "pairs": len(copiers),
        "together": _caught(flags_of(read, Settings(ALPHA)), copiers, copiers + 2),
        "each_alone": _caught(alone, copiers, copiers + 2),
    }


def _two_versions(base: Base, rng: np.random.Generator) -> tuple[Exam, Printed]:
    exam = base.sample(_CLASS, rng)
    exam = exam.take_items(np.arange(min(_ITEMS, exam.n_items)))
    sat = np.arange(exam.n_people) % 2
    return exam, Printed.of(exam, sat, rng, shuffled=bool(rng.integers(2)))


def _caught(found: pl.DataFrame, a: np.ndarray, b: np.ndarray) -> int:
    return len({*zip(a.tolist(), b.tolist(), strict=True)} & {*found.select("a", "b").rows()})
