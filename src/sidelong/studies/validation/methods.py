"""The flags of each method on one exam, without the rest of a screening."""

from __future__ import annotations

from dataclasses import replace
from math import log

import numpy as np
import polars as pl

from sidelong.compute.blocks import Scheduler
from sidelong.data.exam import Exam
from sidelong.decide.baseline import baseline_of
from sidelong.decide.findings import Settings
from sidelong.decide.parts import plan_screening
from sidelong.decide.verdicts import search_part
from sidelong.engine.search import Engine
from sidelong.models import fit
from sidelong.statistics.pairs.prepared import prepare

ALPHA = 0.05
PUBLISHED = ("omega", "gbt", "m4", "k", "kappa")
_SEATS_A_ROW, _PEOPLE_A_ROOM = 10, 30
_ONE_THREAD = Scheduler(threads=1)  # trials run side by side instead


def default_flags(exam: Exam, *layouts: str) -> dict[str, pl.DataFrame]:
    """The pairs flagged at ALPHA (`a`, `b`, `kind`, `p_adjusted`), plainly and in each layout.

    Under "groups" and "seats", people fill rooms or rows in the order of the exam.
    """
    rows, engine = pl.int_range(exam.n_people, eager=True), Engine(_ONE_THREAD)
    rooms = pl.DataFrame({"room": (rows // _PEOPLE_A_ROOM).cast(pl.String)})
    seats = pl.DataFrame({"room": "", "row": rows // _SEATS_A_ROW, "seat": rows % _SEATS_A_ROW})
    variants = {
        "default": (exam, Settings()),
        "groups": (replace(exam, attributes=rooms), Settings(group="room")),
        "seats": (replace(exam, seats=seats), Settings()),
    }
    flags, baseline = {}, None
    for layout in ("default", *layouts):
        plan = plan_screening(*variants[layout])
        [part] = plan.parts
        baseline = baseline or baseline_of(part.exam, engine)
        verdicts = search_part(part, baseline, plan.division, engine).verdicts
        found = verdicts.filter(pl.col("log_adjusted") <= log(ALPHA))
        a, b = np.sort(part.rows[found.select("a", "b").to_numpy().T], axis=0)
        flags[layout] = found.select("kind", a=a, b=b, p_adjusted=pl.col("log_adjusted").exp())
    return flags


def published_flags(exam: Exam, names: tuple[str, ...] = PUBLISHED) -> dict[str, pl.DataFrame]:
    """The same for published indices, by a regularised nominal fit and a Bonferroni bound."""
    model, flags = fit(exam, "nominal", threads=1), {}
    for name in names:
        index = prepare(exam, name, model)
        found = index.pairs_below(ALPHA / index.n_tests, _ONE_THREAD)
        a, b = np.sort([found.copiers, found.sources], axis=0).astype(np.int64)
        p_adjusted = np.exp(found.log_p) * index.n_tests
        flags[name] = pl.DataFrame({"a": a, "b": b, "p_adjusted": p_adjusted})
    return flags


def side_by_side(people: int, pairs: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of disjoint pairs who sit next to each other under "seats"."""
    left = 2 * rng.permutation(people // 2)[:pairs]
    return np.array([left, left + 1])
