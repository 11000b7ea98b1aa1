"""The flags of each method on one exam, without the rest of a screening."""

from dataclasses import replace

import numpy as np
import polars as pl

from sidelong.compute.blocks import Scheduler
from sidelong.data.course import Course
from sidelong.data.exam import Exam
from sidelong.decide.findings import Settings
from sidelong.decide.run import run_decision
from sidelong.engine.search import Engine
from sidelong.evidence.context import Extras
from sidelong.models import fit
from sidelong.statistics.pairs.prepared import prepare

ALPHA = 0.05
PUBLISHED = ("omega", "gbt", "m4", "k", "kappa")
_SEATS_A_ROW, _PEOPLE_A_ROOM = 10, 30
ONE_THREAD = Engine(Scheduler(threads=1))  # trials run side by side instead


def default_flags(exam: Exam, *layouts: str) -> dict[str, pl.DataFrame]:
    """The pairs flagged at ALPHA (`a`, `b`, `kind`, `p_adjusted`), plainly and in each layout.

    Under "groups" and "seats", people fill rooms or rows in the order of the exam.
    """
    rows = pl.int_range(exam.n_people, eager=True)
    rooms = pl.DataFrame({"room": (rows // _PEOPLE_A_ROOM).cast(pl.String)})
    seats = pl.DataFrame({"room": "", "row": rows // _SEATS_A_ROW, "seat": rows % _SEATS_A_ROW})
    variants = {
        "default": (exam, Settings(ALPHA)),
        "groups": (replace(exam, attributes=rooms), Settings(ALPHA, group="room")),
        "seats": (replace(exam, seats=seats), Settings(ALPHA)),
    }
    return {name: flags_of(*variants[name]) for name in ("default", *layouts)}


def flags_of(
    exams: Exam | Course, settings: Settings, extras: Extras | None = None
) -> pl.DataFrame:
    """A screening's flagged pairs. Somebody who is flagged alone is paired with themselves."""
    course = Course.of_one(exams) if isinstance(exams, Exam) else exams
    pairs, people, _ = run_decision(course, settings, ONE_THREAD, extras or Extras()).verdicts
    return pl.concat(
        [
            pairs.filter("flagged").select("a", "b", "kind", p_adjusted=pl.col("log_least").exp()),
            people.select(a="person", b="person", kind="kind", p_adjusted=pl.col("log_own").exp()),
        ]
    )


def published_flags(exam: Exam, names: tuple[str, ...] = PUBLISHED) -> dict[str, pl.DataFrame]:
    """The same for published indices, by a regularised nominal fit and a Bonferroni bound."""
    model, flags = fit(exam, "nominal", threads=1), {}
    for name in names:
        index = prepare(exam, name, model)
        found = index.pairs_below(ALPHA / index.n_tests, ONE_THREAD.scheduler)
        a, b = np.sort([found.copiers, found.sources], axis=0).astype(np.int64)
        p_adjusted = np.exp(found.log_p) * index.n_tests
        flags[name] = pl.DataFrame({"a": a, "b": b, "p_adjusted": p_adjusted})
    return flags


def side_by_side(people: int, pairs: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of disjoint pairs who sit next to each other under "seats"."""
    left = 2 * rng.permutation(people // 2)[:pairs]
    return np.array([left, left + 1])
