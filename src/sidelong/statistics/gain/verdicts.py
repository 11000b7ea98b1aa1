"""Everybody's gain, with its chance among honest people and its flag."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sidelong.compute.blocks import Scheduler
from sidelong.data.notes import Note
from sidelong.models.lognormal import Lognormal, log_times
from sidelong.models.model import Floats, right_wrong_answers
from sidelong.statistics.columns import joined
from sidelong.statistics.gain.measures import KlSettings, gain_statistics
from sidelong.statistics.gain.parts import TwoParts
from sidelong.statistics.gain.percentiles import percentile_gap
from sidelong.statistics.gain.tail import Cohort, HonestGains, blatant_deviate, gain_deviates
from sidelong.statistics.times import joint_gain, time_gain


class GainVerdicts(NamedTuple):
    """`table` has a row a person. `cohort` is how the group clearly differs from the model."""

    table: pl.DataFrame
    cohort: Cohort
    notes: tuple[Note, ...]


def gain_verdicts(
    parts: TwoParts, alpha: float, kl: KlSettings, rng: np.random.Generator, scheduler: Scheduler
) -> GainVerdicts:
    counts = [(part.answers >= 0).sum(axis=1) for part in (parts.suspect, parts.secure)]
    in_both = np.minimum(*counts) > 0
    tested = np.flatnonzero(in_both)
    suspect, secure = parts.suspect.rows(tested), parts.secure.rows(tested)

    honest = HonestGains.simulate(suspect, secure, rng, scheduler)
    deviates = gain_deviates(suspect, secure, scheduler, "Testing each person")
    cohort = honest.cohort_of(deviates)
    shown = cohort.clearly_shown()
    p_adjusted = honest.p_adjusted(deviates, cohort, len(tested))
    flagged = p_adjusted <= alpha
    statistics = joined(gain_statistics(suspect, secure, kl, scheduler))
    statistics = statistics.with_columns(
        row=tested, log10_p=honest.log_p(deviates, shown) / np.log(10), p_adjusted=p_adjusted
    ).with_columns(flagged=flagged)
    signed_lr = statistics["signed_lr"].to_numpy()
    others = {"percentile_gap": _percentile_gap(parts, tested)}
    others |= _in_times(parts, tested, signed_lr)
    table = (
        _scores(parts, counts)
        .join(statistics.hstack(joined([others])), on="row", how="left", maintain_order="left")
        .with_columns(pl.col("flagged").fill_null(False))
        .drop("row")
    )

    notes = []
    if shown.shift:
        notes.append(Note("gain.cohort_gained", shift=shown.shift))
    if shown.spread > 1:
        notes.append(Note("gain.cohort_varies", spread=shown.spread))
    if not in_both.all():
        notes.append(Note("gain.untested", people=table["id"].filter(~in_both)))
    if len({exam.times is None for exam in parts.exams}) > 1:
        notes.append(Note("gain.times_for_one"))
    blatant = blatant_deviate(suspect.model, secure.model)
    if honest.p_adjusted(blatant, cohort, len(tested))[0] > alpha and not flagged.any():
        notes.append(Note("gain.blind"))
    return GainVerdicts(table, shown, tuple(notes))


def _scores(parts: TwoParts, counts: list[np.ndarray]) -> pl.DataFrame:
    ids = parts.exams[0].ids
    columns: dict[str, Any] = {"row": np.arange(len(ids)), "id": ids}
    for name, exam, count in zip(("suspect", "secure"), parts.exams, counts, strict=True):
        columns[f"{name}_right"] = pl.lit(None, pl.Int64) if exam.keys is None else exam.scores
        columns[f"{name}_answered"] = count
    return pl.select(**columns)


def _percentile_gap(parts: TwoParts, tested: np.ndarray) -> Floats:
    gaps = np.full(len(tested), np.nan)
    if all(exam.keys is not None and exam.keys.any() for exam in parts.exams):
        right = np.array([exam.scores[tested] for exam in parts.exams])
        count = np.array([(right_wrong_answers(e) >= 0).sum(axis=1)[tested] for e in parts.exams])
        if (known := count.all(axis=0)).any():
            gaps[known] = percentile_gap(*zip(right[:, known], count[:, known], strict=True))
    return gaps


def _in_times(parts: TwoParts, tested: np.ndarray, signed_lr: Floats) -> dict[str, Floats]:
    if any(exam.times is None for exam in parts.exams):
        return {}
    first, second = (log_times(exam)[tested] for exam in parts.exams)
    timing = Lognormal.fit(np.hstack([first, second]))
    suspect = np.arange(len(timing.intensities)) < first.shape[1]
    gains = time_gain(timing.take_items(suspect), first, timing.take_items(~suspect), second)
    return {"signed_lr_times": gains, **joint_gain(signed_lr, gains)}
