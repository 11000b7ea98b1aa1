"""Two people whose answers agree, and who took the same time where they do."""

from collections.abc import Iterable, Iterator
from math import log

import numpy as np
import polars as pl

from sidelong.compute.pairs import Links, Rows, Sets
from sidelong.data.notes import Note
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.context import Context, Paper
from sidelong.evidence.keeping_time import KeepingTime
from sidelong.evidence.kinds import Evidence, PairEvidence, Weighed
from sidelong.models.timing import FEWEST_SCREENS, Timing
from sidelong.tuning import TIMES

# How many of the closest pairs have their times weighed. In a large exam they are fewer, since a
# generous level slows the search of all pairs.
_FEWEST_WEIGHED, _MOST_WEIGHED, _WEIGHED_BY_PAIRS = 400, 30_000, 1e12


def timed_agreements(_: Context, agreements: list[Agreement]) -> Iterator[TimedAgreement]:
    for agreement in agreements:
        exam = agreement.baseline.paper.exam
        if exam.times is not None:
            timing = Timing.fit(exam, agreement.baseline.ordinary)
            if timing.timed_screens >= FEWEST_SCREENS:
                yield TimedAgreement(agreement, timing)


def notes_on_times(papers: Iterable[Paper], evidence: Iterable[Evidence]) -> Iterator[Note]:
    """Where times were given and could not count."""
    weighed = [each.people for each in evidence if isinstance(each, TimedAgreement)]
    for paper in papers:
        if paper.exam.times is not None and not any(paper.people is each for each in weighed):
            yield paper.note(Note("review.times_unused", fewest=FEWEST_SCREENS))


class TimedAgreement(PairEvidence):
    name, weight = "times", TIMES.weight

    def __init__(self, agreement: Agreement, timing: Timing) -> None:
        self._agreement, self._keeping = agreement, KeepingTime(agreement.baseline, timing)
        self.people, self.comparisons = agreement.people, agreement.comparisons
        self._sets = self.comparisons.sets(self.searched_rows)
        for sets in self._sets.values():
            self._closest(sets)  # first, so that the narrower search on answers need not be run

    @property
    def counts(self) -> dict[str, int]:
        return self._agreement.counts

    @property
    def searched_rows(self) -> Rows:
        return self._agreement.searched_rows

    def search(self, sets: Sets, expected: float) -> Links:
        a, b, in_answers = self._closest(sets)
        strength = self._keeping.log_ratio(a, b) - self._agreement.baseline.log_p(in_answers)
        order = np.argsort(-strength, kind="stable")
        kept = order[strength[order] >= log(max(sets.pairs, 1) / expected)]
        return Links(a, b, strength).take(kept)

    def weigh(self, a: Rows, b: Rows) -> Weighed:
        answers = self._agreement.weigh(a, b)
        close = np.flatnonzero(answers.log_p <= np.log(self._closest_share(a, b)))
        gain = np.full(len(a), -np.inf)
        gain[close] = self._keeping.log_ratio(a[close], b[close])
        log_p, log_p_near = (np.minimum(each - gain, 0) for each in answers[:2])
        return Weighed(log_p, log_p_near, np.full(len(a), self.name), answers.identical)

    def describe(self, a: Rows, b: Rows) -> pl.DataFrame:
        log10_p = pl.col("log10_p") - pl.Series(self._keeping.log_ratio(a, b) / log(10))
        return self._agreement.describe(a, b).with_columns(log10_p.clip(upper_bound=0))

    def details(self, a: Rows, b: Rows) -> dict[str, pl.DataFrame]:
        paper = self._agreement.baseline.paper
        table = pl.DataFrame({"id_a": paper.exam.ids[a], "id_b": paper.exam.ids[b]}).with_columns(
            exam=pl.lit(paper.exam_name, pl.String),
            **self._keeping.counts(a, b),
            log10_p_answers=self._agreement.weigh(a, b).log_p / log(10),
            log10_ratio_times=self._keeping.log_ratio(a, b) / log(10),
        )
        return {"pair_times": table}

    def _closest(self, sets: Sets) -> Links:
        return self._agreement.search(sets, _share_of(sets) * max(sets.pairs, 1))

    def _closest_share(self, a: Rows, b: Rows) -> np.ndarray:
        shares = {name: _share_of(sets) for name, sets in self._sets.items()}
        shares |= dict.fromkeys(self.comparisons.neighbours, TIMES.closest)
        held = [share * self.comparisons.holds(name, a, b) for name, share in shares.items()]
        return np.max([np.full(len(a), np.finfo(float).tiny), *held], axis=0)


def _share_of(sets: Sets) -> float:
    pairs = max(sets.pairs, 1)
    weighed = min(max(_WEIGHED_BY_PAIRS / pairs, _FEWEST_WEIGHED), _MOST_WEIGHED)
    return min(TIMES.closest, weighed / pairs)
