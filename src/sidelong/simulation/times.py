"""Times for simulated exams, and the times of planted copiers."""

from dataclasses import replace

import numpy as np

from sidelong.data.exam import Exam
from sidelong.models.timing import Screens
from sidelong.simulation.planting import Planted, Rows, scattered_items


def with_times(exam: Exam, rng: np.random.Generator) -> Exam:
    """Honest lognormal times, around a minute an item."""
    logs = rng.normal(4, 0.4, exam.n_items) + rng.normal(0, 0.25, (exam.n_people, 1))
    logs += rng.normal(0, 0.5, logs.shape)
    return replace(exam, times=np.exp(logs).astype(np.float32))


def plant_in_step(
    exam: Exam,
    copiers: Rows,
    sources: Rows,
    *,
    share: float,
    lag: float | None,
    rng: np.random.Generator,
) -> Planted:
    """Let each copier take a share of the screens, in about the source's time.

    `lag` is the standard deviation of the log of one time over the other. With None, copiers keep
    their own times.
    """
    assert exam.times is not None
    screens = Screens.of(exam.times)
    shape = len(copiers), len(screens.first)
    counts = np.full(len(copiers), round(share * shape[1]))
    copied = scattered_items(np.ones(shape, dtype=np.bool_), counts, rng)[:, screens.of_item]
    answers, times = exam.answers.copy(), exam.times.copy()
    answers[copiers] = np.where(
        copied & (answers[sources] >= 0), answers[sources], answers[copiers]
    )
    if lag is not None:
        theirs = times[sources] * np.exp(rng.normal(0, lag, shape))[:, screens.of_item]
        times[copiers] = np.where(copied & (theirs > 0), theirs, times[copiers])
    changed = (answers[copiers] != exam.answers[copiers]).sum(axis=1)
    after = replace(exam, answers=answers, times=times)
    return Planted(after, copiers, sources, copied, changed, "scattered")


def hurried(planted: Planted, share: float) -> Exam:
    """The exam with each copier taking this share of their time on the screens that they copied."""
    assert planted.exam.times is not None
    times = planted.exam.times.copy()
    screens = Screens.of(times)
    copied = (screens.total(planted.copied) > 0)[:, screens.of_item]
    times[planted.copiers] *= np.where(copied, np.float32(share), 1)
    return replace(planted.exam, times=times)
