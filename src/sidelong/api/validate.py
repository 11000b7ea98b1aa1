"""Checking the promise and the catch, on simulated exams and on your own."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.errors import SidelongError
from sidelong.studies.validation.bases import real_bases, simulated_base
from sidelong.studies.validation.suite import TABLES, run_table


def validate(
    exams: Path | str | None = None,
    *,
    plan: Path | str | None = None,
    tables: Iterable[str] | None = None,
    effort: float = 1.0,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> dict[str, pl.DataFrame]:
    """Count false flags and caught copiers for the default test, omega, GBT, M4, K and kappa.

    Parameters
    ----------
    exams : a folder with a subfolder for each real exam, which is taken to be honest. A
        simulated exam is always used too.
    plan : a TOML file that says which items and people of those exams to use, and for what.
    tables : some of those in docs/validation.md; by default all.
    effort : a factor on the number of trials.
    """
    names = list(tables or TABLES)
    if unknown := [name for name in names if name not in TABLES]:
        raise SidelongError("screening.no_such_table", typed=unknown[0], tables=list(TABLES))
    if not 0 < effort <= 1_000 or seed < 0 or (threads is not None and threads < 1):
        raise SidelongError("screening.validate_numbers")
    if plan and not exams:
        raise SidelongError("screening.plan_without_exams")
    bases = [simulated_base()]
    if exams:
        bases += real_bases(Path(exams), Path(plan) if plan else None)
    scheduler = Scheduler(threads, progress=progress)
    return {name: run_table(name, bases, effort, seed, scheduler) for name in names}
