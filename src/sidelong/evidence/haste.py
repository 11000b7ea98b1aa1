"""People who were faster on the items of a shared sheet than on the rest."""

from collections.abc import Iterator
from dataclasses import replace
from math import log

import numpy as np

from sidelong.compute.pairs import Rows
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.baseline import Baseline
from sidelong.evidence.kinds import Group
from sidelong.evidence.rings import Rings
from sidelong.models.honest.sheets import Floats, Mask
from sidelong.models.lognormal import Lognormal
from sidelong.models.timing import SAMPLE, Screens, timed_sample
from sidelong.statistics.times import time_gain
from sidelong.tuning import TIMES


class TimedRings(Rings):
    """Rings and leaks, strengthened where their members hurried through what they share."""

    def __init__(self, agreement: Agreement) -> None:
        super().__init__(agreement)
        self._baseline = agreement.baseline

    def groups(self) -> Iterator[Group]:
        exam = self._baseline.paper.exam
        for group in super().groups():
            if exam.times is None or group.kind != "leak":
                yield group
                continue
            items = np.isin(exam.items, group.sheet["item"].to_list())
            ratios = haste(self._baseline, items, group.members)
            yield replace(
                group,
                log_p=group.log_p - min(float(staked(ratios.sum())), log(TIMES.most_for_group)),
                member_log_p=group.member_log_p - staked(ratios),
            )


def haste(baseline: Baseline, items: Mask, rows: Rows) -> Floats:
    """Each person's log likelihood ratio for having known these items, from their times alone.

    It rests on their rank among the other people, so it holds whatever the law of honest times.
    """
    exam = baseline.paper.exam
    assert exam.times is not None
    others = timed_sample(exam.times, baseline.ordinary[~np.isin(baseline.ordinary, rows)])
    if not len(others):
        return np.zeros(len(rows))
    screens = Screens.of(exam.times[others])
    inside = screens.total(items[None])[0] > 0
    theirs, rest = (screens.log_times(exam.times[each]).astype(float) for each in (rows, others))
    timing = Lognormal.fit(np.vstack([theirs[:SAMPLE], rest]))
    on, off = timing.take_items(inside), timing.take_items(~inside)
    gains, usual = (time_gain(on, x[:, inside], off, x[:, ~inside]) for x in (theirs, rest))
    usual = np.sort(usual[~np.isnan(usual)])
    # Each rank stands for a stretch of p-values, and gets the ratio's mean over it.
    above = len(usual) - np.searchsorted(usual, gains)
    low, high = (((above + step) / (len(usual) + 1)) ** TIMES.steepness for step in (0, 1))
    return np.where(np.isnan(gains), 0.0, np.log((high - low) * (len(usual) + 1)))


def staked(log_ratio: Floats) -> Floats:
    return np.logaddexp(log(1 - TIMES.stake), log(TIMES.stake) + log_ratio)
