"""Signs in one person's times: speed, a shift in pace, uneven times and rapid guessing."""

from collections.abc import Iterator

import numpy as np

from sidelong.compute.pairs import Rows
from sidelong.data.exam import Exam
from sidelong.evidence.signs.answers import shifts
from sidelong.evidence.signs.common import SAMPLE, Sign, log_common
from sidelong.models.abilities import row_blocks
from sidelong.models.honest.sheets import Floats, Mask
from sidelong.models.lognormal import Lognormal, weighted_speeds
from sidelong.models.timing import FEWEST_SCREENS, Screens, timed_sample
from sidelong.statistics.change_points import speed_change
from sidelong.statistics.times import rapid_guesses, time_misfit

_MOSTLY_RIGHT = 0.6  # rapid answers that are right more often than this are no guesses


def in_times(exam: Exam) -> Iterator[Sign]:
    assert exam.times is not None
    everybody = np.arange(exam.n_people)
    sample = timed_sample(exam.times, everybody)
    screens = Screens.of(exam.times[sample])
    timing = Lognormal.fit(screens.log_times(_answered(exam, sample)).astype(float))
    rapid = rapid_guesses(exam.times) & (exam.answers >= 0)
    guesses = rapid.sum(axis=1)
    if exam.keys is not None:
        guesses *= (rapid & exam.right).sum(axis=1) <= _MOSTLY_RIGHT * guesses
    rapid &= guesses[:, None] > 0
    columns = [
        _measures(exam, everybody[some], screens, timing, rapid[some])
        for some in row_blocks(exam.n_people, SAMPLE)
    ]
    timed, speed, precision, uneven, ratio, after, shift = np.concatenate(columns, axis=1)
    rows = np.flatnonzero(timed >= FEWEST_SCREENS)
    if not len(rows):
        return
    yield Sign("rapid_guessing", rows, log_common(np.sqrt(guesses[rows])), guesses[rows])
    yield Sign("uneven_times", rows, log_common(uneven[rows]))
    yield from shifts(("sped_up", "slowed"), rows, ratio[rows], after[rows], shift[rows], rows >= 0)
    if len(rows := rows[precision[rows] > 0]):
        speed = speed[rows] - np.median(speed[rows])
        doubt = 1 / precision[rows]
        spread = max((1.48 * np.median(np.abs(speed))) ** 2 - np.median(doubt), 0.01)
        deviates = speed / np.sqrt(spread + doubt)
        # A time limit skews speeds, and the fitted tail then makes the fastest seem common.
        as_fast = len(rows) - np.searchsorted(np.sort(deviates), deviates)
        rarity = np.minimum(log_common(deviates), np.log(as_fast / len(rows)))
        yield Sign("fast", rows, rarity, np.exp(-speed))


def _answered(exam: Exam, rows: Rows) -> Floats:
    assert exam.times is not None
    return np.where(exam.answers[rows] >= 0, exam.times[rows], np.float32(np.nan))


def _measures(exam: Exam, rows: Rows, screens: Screens, timing: Lognormal, rapid: Mask) -> Floats:
    """Speed counts where somebody was right and did not guess: knowing is what saves time."""
    times = _answered(exam, rows)
    logs = screens.log_times(times).astype(float)
    timed = (~np.isnan(logs)).sum(axis=1)
    known = ~rapid if exam.keys is None else ~rapid & exam.right[rows]
    speeds = weighted_speeds(*timing.evidence(np.where(screens.total(known) > 0, logs, np.nan)))
    freedom = np.maximum(timed - 1, 1)
    uneven = np.cbrt(time_misfit(timing, logs)["time_misfit"] / freedom) - 1
    ratio, after, shift = speed_change(timing, logs, screens.order(exam, rows))
    # In items, as the reader counts them.
    sizes = np.bincount(screens.of_item)[screens.order(exam, rows)]
    items = (sizes * (np.arange(sizes.shape[1]) < after[:, None])).sum(axis=1)
    return np.array([timed, *speeds, uneven * np.sqrt(4.5 * freedom), ratio, items, shift])
