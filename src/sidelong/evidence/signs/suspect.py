"""Doing better, or going faster, on the items that may have leaked."""

from math import log

import numpy as np
import polars as pl

from sidelong.compute.blocks import Scheduler
from sidelong.data.exam import Exam
from sidelong.evidence.signs.common import Sign, log_common
from sidelong.models.honest.sheets import Mask
from sidelong.statistics.gain.measures import KlSettings
from sidelong.statistics.gain.parts import by_items
from sidelong.statistics.gain.verdicts import gain_verdicts

_COLUMNS = ("id", "^(suspect|secure)_.*$", "kl", "signed_kl", "signed_lr", "log10_p")


def on_suspect_items(
    exam: Exam, suspect: Mask, scheduler: Scheduler
) -> tuple[list[Sign], pl.DataFrame]:
    parts = by_items(exam, suspect, "nominal" if exam.keys is None else "2pl", scheduler.threads)
    # The flags of `gain` would spend alpha a second time, so they are left out.
    table = gain_verdicts(parts, 0.01, KlSettings(), np.random.default_rng(0), scheduler).table
    rows = np.arange(exam.n_people)
    shares = (
        (table[f"{part}_right"] / table[f"{part}_answered"]).to_numpy()
        for part in ("suspect", "secure")
    )
    rarity = table["log10_p"].fill_null(0).to_numpy() * log(10)
    signs = [Sign("gain_unkeyed" if exam.keys is None else "gain", rows, rarity, *shares)]
    in_times = table.get_column("signed_lr_times", default=pl.Series([None] * len(rows)))
    in_times = in_times.cast(pl.Float64)
    if exam.times is not None:
        signs.append(Sign("gain_in_time", rows, log_common(in_times.to_numpy(), standard=True)))
    return signs, table.select(*_COLUMNS, signed_lr_times=in_times).sort(
        "log10_p", "id", nulls_last=True
    )
