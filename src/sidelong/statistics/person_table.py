"""Every published statistic of one person's own sheet, for everybody who sat an exam."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import log_ndtr

from sidelong.compute.blocks import Scheduler
from sidelong.data.exam import BLANK, Exam
from sidelong.data.notes import Note
from sidelong.models import Model, ml_abilities, right_wrong_answers
from sidelong.models.abilities import row_blocks
from sidelong.models.choosing import ModelChoice, choice_for_versions, model_for
from sidelong.models.likelihood import people_at_once
from sidelong.models.lognormal import Lognormal, log_times
from sidelong.models.model import Floats
from sidelong.statistics.change_points import Change, ability_change, speed_change
from sidelong.statistics.columns import joined
from sidelong.statistics.erasures import Erasures, erasure_index
from sidelong.statistics.people import Norms, lz_indices
from sidelong.statistics.times import rapid_guesses, time_misfit

_MODEL_FREE = {"u3": pl.Float64, "ht": pl.Float64, "guttman_errors": pl.Int64}


class PersonSettings(NamedTuple):
    """As the arguments of `sidelong.person_fit`; `groups` holds each person's label."""

    model: ModelChoice | None = None
    abilities: Floats | None = None
    change_points: bool = False
    rapid_seconds: float | None = None
    groups: pl.Series | None = None


def person_table(
    exam: Exam, settings: PersonSettings, scheduler: Scheduler
) -> tuple[pl.DataFrame, Model, list[Note]]:
    """A row a person, the model of the smallest version that has one, and notes."""
    choice = choice_for_versions(
        exam, settings.model or ("nominal" if exam.keys is None else "2pl")
    )
    tables: list[pl.DataFrame] = []
    notes: list[Note] = []
    for rows, part in sorted(exam.by_version(), key=lambda part: -_sheets_with_answers(part[1])):
        if tables and _sheets_with_answers(part) < 2:
            reason = pl.lit("nobody else sat this version")
            tables.append(pl.select(id=part.ids, score=part.scores, undefined=reason, row=rows))
            continue
        model = model_for(part, choice, scheduler.threads)
        given = None if settings.abilities is None else settings.abilities[rows]
        table = _of_answers(part, model, given, scheduler)
        columns = _of_changes(part, model, scheduler) if settings.change_points else {}
        columns |= _of_times(part, settings, scheduler) | _of_erasures(part, model)
        tables.append(table.with_columns(**columns, row=rows))
        notes += model.notes
    if exam.version is not None:
        notes.append(Note("person_fit.versions_apart"))
    if exam.keys is None:
        notes.append(Note("person_fit.no_key"))
    table = pl.concat(tables, how="diagonal").sort("row").drop("row")
    table = table.with_columns(pl.col("^.*_change_after$").cast(pl.Int64))
    return _with_erasure_indices(table, settings.groups), model, notes


def _sheets_with_answers(exam: Exam) -> int:
    return int((exam.answers.max(axis=1) >= 0).sum())


def _is_keyed(exam: Exam) -> bool:
    return exam.keys is not None and bool(exam.keys.any())


def _order(exam: Exam, rows: slice) -> np.ndarray | None:
    booklets = exam.booklets
    return None if booklets is None else booklets.item_order[booklets.of_person[rows]]


def _named(what: str, change: Change) -> dict[str, Floats]:
    return dict(
        zip((f"{what}_change", f"{what}_change_after", f"{what}_shift"), change, strict=True)
    )


def _of_changes(exam: Exam, model: Model, scheduler: Scheduler) -> dict[str, pl.Series]:
    def change(answers: np.ndarray, rows: slice) -> dict[str, Floats]:
        return _named("ability", ability_change(model, answers[rows], _order(exam, rows)))

    answers, blocks = model.answers_of(exam), row_blocks(exam.n_people)
    return joined(scheduler.map(change, answers, blocks, "Looking for change points")).to_dict()


def _of_times(exam: Exam, settings: PersonSettings, scheduler: Scheduler) -> dict[str, pl.Series]:
    if exam.times is None:
        return {}
    logs = log_times(exam)
    timing, timed = Lognormal.fit(logs), ~np.isnan(logs)
    rapid = rapid_guesses(np.where(timed, exam.times, 0), settings.rapid_seconds).sum(axis=1)

    def statistics(_: None, rows: slice) -> dict[str, np.ndarray]:
        count = timed[rows].sum(axis=1)
        values: dict[str, np.ndarray] = {"speed": timing.speeds(logs[rows])}
        values |= time_misfit(timing, logs[rows])
        values["rapid_guesses"] = rapid[rows]
        values["time_effort"] = 1 - rapid[rows] / np.where(count, count, np.nan)
        if settings.change_points:
            values |= _named("speed", speed_change(timing, logs[rows], _order(exam, rows)))
        return values

    blocks = row_blocks(exam.n_people)
    return joined(scheduler.map(statistics, None, blocks, "Measuring times")).to_dict()


def _of_erasures(exam: Exam, model: Model) -> dict[str, pl.Series]:
    if exam.first_answers is None or not _is_keyed(exam):
        return {}
    found = Erasures.of(exam, model)
    return {
        "erasures": pl.Series(found.changed),
        "wrong_to_right": pl.Series(found.wrong_to_right),
        "wrong_to_right_expected": pl.Series(found.expected),
        "variance": pl.Series(found.variance),
    }


def _with_erasure_indices(table: pl.DataFrame, groups: pl.Series | None) -> pl.DataFrame:
    """A group's members may have sat different versions, so its sums are taken last."""
    if "erasures" not in table.columns:
        return table
    terms = [pl.col("wrong_to_right") - pl.col("wrong_to_right_expected"), pl.col("variance")]

    def index(*terms: pl.Expr) -> pl.Series:
        return pl.Series(erasure_index(*table.select(terms).to_numpy().T), nan_to_null=True)

    table = table.with_columns(edi=index(*terms))
    if groups is not None:
        table = table.with_columns(group=groups)
        sums = (pl.when(groups.is_not_null()).then(term.sum().over("group")) for term in terms)
        table = table.with_columns(group_edi=index(*sums))
    return table.drop("variance")


def _of_answers(
    exam: Exam, model: Model, given: Floats | None, scheduler: Scheduler
) -> pl.DataFrame:
    answers = model.answers_of(exam)
    abilities = ml_abilities(model, answers) if given is None else given
    keyed = _is_keyed(exam)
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
        pl.Series("blanks", (exam.answers == BLANK).sum(axis=1)),
        pl.when(answered > 0).then(pl.Series(abilities)).alias("ability"),
        pl.all(),
        *(pl.lit(None, kind).alias(name) for name, kind in _MODEL_FREE.items() if not keyed),
        reason.alias("undefined"),
    )
