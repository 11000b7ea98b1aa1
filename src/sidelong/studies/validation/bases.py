"""The honest exams that the validation draws its classes from."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.readers import read, read_table
from sidelong.simulation import simulate

USES = ("classes", "whole", "planting")


class Base(NamedTuple):
    name: str
    exam: Exam
    uses: tuple[str, ...] = USES
    classes: int = 200  # how many honest classes to draw
    timed: Exam | None = None  # the same with its times, if it has any

    def sample(self, people: int, rng: np.random.Generator) -> Exam:
        return self.exam.take_people(rng.permutation(self.exam.n_people)[:people])


def simulated_base() -> Base:
    exam = simulate(people=5_000, items=60, seed=0).exam
    return Base("simulated", exam, (*USES, "generated", "courses"))


def real_bases(folder: Path, plan: Path | None) -> list[Base]:
    """The exams that a plan names or, without one, each subfolder's responses.csv and key.csv."""
    entries: list[dict[str, Any]] = [
        {"folder": path.parent.name, "uses": (*USES, "courses")}
        for path in sorted(folder.glob("*/responses.csv"))
    ]
    if not entries:
        raise SidelongError("screening.no_exams", folder=folder)
    try:
        if plan:
            entries = tomllib.loads(plan.read_text(encoding="utf-8-sig"))["exam"]
        return [_base(folder, **entry) for entry in entries]
    except (OSError, KeyError, TypeError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise SidelongError("screening.not_a_plan", plan=plan, cause=str(error)) from error


def _base(
    root: Path,
    folder: str,
    name: str | None = None,
    items: str | None = None,
    leave_out: tuple[str, ...] = (),
    labels: str | None = None,
    uses: tuple[str, ...] = USES,
    classes: int = 200,
) -> Base:
    responses, key, times = (root / folder / f"{n}.csv" for n in ("responses", "key", "times"))
    exam = read(responses, key, items=items, times=times if times.exists() else None)
    if exam.version is not None:
        raise SidelongError("screening.validate_one_version", folder=root / folder)
    suspects = [str(person) for person in leave_out]
    if labels:
        table = read_table(root / folder / labels, wanted=["id", "flagged"])
        suspects.extend(table.text("id").filter(table.numbers("flagged") > 0))
    honest = ~exam.ids.is_in(suspects).to_numpy() & (exam.answers.max(axis=1) >= 0)
    exam = exam.take_people(np.flatnonzero(honest))
    timed = None if exam.times is None else exam
    return Base(name or folder, replace(exam, times=None), tuple(uses), classes, timed)
