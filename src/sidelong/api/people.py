"""Person fit for everybody who sat an exam."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import log_ndtr

from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.errors import SidelongError
from sidelong.data.exam import NOT_SHOWN, Exam, Source, check_exam
from sidelong.models import Model, ml_abilities, right_wrong_answers
from sidelong.models.abilities import row_blocks
from sidelong.models.choosing import ModelChoice, model_for, named_model
from sidelong.models.likelihood import people_at_once
from sidelong.models.model import Floats
from sidelong.output import write_files
from sidelong.statistics.people import Norms, lz_indices

FILE = "person-fit.csv"
_MODEL_FREE = {"u3": pl.Float64, "ht": pl.Float64, "guttman_errors": pl.Int64}


@dataclass(frozen=True, eq=False)
class PersonFit:
    """The table of `sidelong.people`, with the model's name and what was assumed."""

    table: pl.DataFrame
    model_name: str
    notes: tuple[str, ...]
    sources: tuple[Source, ...]

    def save(self, folder: Path | str) -> Path:
        """Write person-fit.csv."""
        inputs = [source.path for source in self.sources]
        return write_files(folder, {FILE: self.table}, kind="person fit", inputs=inputs)


def people(
    exam: Exam,
    *,
    model: ModelChoice | None = None,
    abilities: ArrayLike | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """How unusual each person's own pattern of answers is, on the items that they answered.

    Misfit has many innocent causes, such as guessing and uneven study, so nobody is flagged.

    Parameters
    ----------
    model : a `Model`, a model file, or a kind to fit: the 2PL, or without a key the nominal.
    abilities : one a person, in place of maximum likelihood on [-4, 4].

    Returns
    -------
    A row a person: `id`, `score`, `blanks`, `ability`; `lz`, `lz_star` and `ht`, which are low
    for misfit; `u3` and `guttman_errors`, which are high; `lz_star_log10_p`, the lower normal
    tail; and `undefined`, which says why any of these is null.
    """
    return person_fit(exam, model=model, abilities=abilities, threads=threads).table


def person_fit(
    exam: Exam,
    *,
    model: ModelChoice | None = None,
    abilities: ArrayLike | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> PersonFit:
    """As `people`, with the notes beside the table."""
    check_exam(exam)
    choice = named_model(model or ("nominal" if exam.keys is None else "2pl"))
    if isinstance(choice, Model) and exam.version is not None:
        raise SidelongError(
            "This exam has versions whose items differ, so one model cannot describe it. Give a "
            "version map, or leave out the model to have one fitted to each version."
        )
    given = None if abilities is None else np.asarray(abilities, dtype=float)
    if given is not None and (given.shape != (exam.n_people,) or not np.isfinite(given).all()):
        raise SidelongError(f"Give one finite ability for each of the {exam.n_people:,} people.")
    scheduler, notes = Scheduler(threads, progress=progress), list(exam.notes)
    tables: list[pl.DataFrame] = []
    parts = sorted(exam.by_version(), key=lambda part: -_sheets_with_answers(part[1]))
    for rows, part in parts:
        if tables and _sheets_with_answers(part) < 2:
            reason = pl.lit("nobody else sat this version")
            tables.append(pl.select(id=part.ids, score=part.scores, undefined=reason, row=rows))
            continue
        aligned = model_for(part, choice, threads)
        table = _one_version(part, aligned, None if given is None else given[rows], scheduler)
        tables.append(table.with_columns(row=rows))
        notes += aligned.notes
    if exam.version is not None:
        notes.append("Each version was analysed apart.")
    if exam.keys is None:
        notes.append("U3, HT and Guttman errors need a key, so they are left empty.")
    table = pl.concat(tables, how="diagonal").sort("row").drop("row")
    return PersonFit(table, aligned.name, tuple(notes), exam.sources + aligned.sources)


def joined(blocks: Iterable[dict[str, Floats]]) -> pl.DataFrame:
    """The columns of blocks of people as one table, with null for NaN."""
    parts = list(blocks)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return pl.DataFrame(columns, nan_to_null=True)


def _sheets_with_answers(exam: Exam) -> int:
    return int((exam.answers.max(axis=1) >= 0).sum())


def _one_version(
    exam: Exam, model: Model, given: Floats | None, scheduler: Scheduler
) -> pl.DataFrame:
    answers = model.answers_of(exam)
    abilities = ml_abilities(model, answers) if given is None else given
    keyed = exam.keys is not None and exam.keys.any()
    scored = right_wrong_answers(exam) if keyed else answers
    norms = Norms.of(scored) if keyed else None

    def indices(_: None, rows: slice) -> dict[str, Floats]:
        columns = lz_indices(model, answers[rows], abilities[rows])
        columns["lz_star_log10_p"] = log_ndtr(columns["lz_star"]) / np.log(10)
        return columns | (norms.indices(scored[rows]) if norms else {})

    blocks = row_blocks(exam.n_people, people_at_once(model))
    table = joined(scheduler.map(indices, None, blocks, "Measuring person fit"))
    answered = pl.Series((scored >= 0).sum(axis=1))
    score = pl.lit(pl.Series(exam.scores) if keyed else None, dtype=pl.Int64)
    reason = (
        pl.when(~pl.any_horizontal(pl.all().is_null()))
        .then(None)
        .when(answered == 0)
        .then(pl.lit("no answers"))
        .when(score == answered)
        .then(pl.lit("every answer is right"))
        .when(score == 0)
        .then(pl.lit("every answer is wrong"))
        .otherwise(pl.lit("the answers leave no room for misfit"))
    )
    return table.select(
        exam.ids.alias("id"),
        score.alias("score"),
        pl.Series("blanks", ((exam.answers < 0) & (exam.answers != NOT_SHOWN)).sum(axis=1)),
        pl.when(answered > 0).then(pl.Series(abilities)).alias("ability"),
        pl.all(),
        *(pl.lit(None, kind).alias(name) for name, kind in _MODEL_FREE.items() if not keyed),
        reason.alias("undefined"),
    )
