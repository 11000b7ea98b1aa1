"""Screening by a published index, with a threshold found on simulated honest exams.

An index's own p-values can be far too small, so they only rank the pairs. A pair is flagged if
it beats the strongest pair of nearly every honest exam of the same size. Were the real exam one
more of those, the chance of any flag would be at most alpha, however few are simulated.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from sidelong.compute.blocks import Block, Scheduler
from sidelong.compute.pairs import Links, Rows, Sets, search_pairs
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.engine.comparisons import Comparisons
from sidelong.engine.search import MOST_LINKS
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.kinds import PairEvidence, Weighed
from sidelong.models.honest.exams import HonestExams
from sidelong.models.honest.sheets import Floats
from sidelong.statistics.pairs import Index, find_index
from sidelong.statistics.pairs.inputs import Inputs
from sidelong.statistics.pairs.prepared import (
    BLOCK_SIZE,
    PreparedIndex,
    obstacle_to_deciding,
    prepare,
    prepare_from,
)
from sidelong.tuning import COPYING
lazy from sidelong.models import Model

Simulate = Callable[[np.random.Generator], Exam]

# Work is counted in evaluations of omega on 50 items, of which a core does 8 million a second.
MOST_WORK = 3e9
_USUAL_WORK = 2e8
_QUICK_WORK = 2e7
_WORK_TO_PREPARE = 20_000, 200  # for an exam, and for each of its people
_EXAMS_IN_TAIL = 5
_USUAL_EXAMS = 199
_KEPT_A_BLOCK = 100
_ROUNDING = 1e-9


class PublishedIndex(PairEvidence):
    """An index on one paper, calibrated as finely as `alpha`, this paper's part, needs.

    Simulated exams are scored under the real exam's model, with abilities, score groups and
    recodings worked out afresh. The simulation stops once it is certain to flag nobody.
    """

    name, weight = "published index", 1.0

    def __init__(
        self,
        agreement: Agreement,
        index: str,
        alpha: float,
        model: Model | str | None,
        scheduler: Scheduler,
    ) -> None:
        self._agreement, self._scheduler, paper = agreement, scheduler, agreement.baseline.paper
        self.index, exam = find_index(index), paper.exam
        self.people = paper.people
        self.comparisons = Comparisons(exam.n_people, exempt=paper.comparisons.exempt)
        inputs = Inputs(exam, model, threads=scheduler.threads)
        self._prepared = prepare_from(inputs, self.index)
        self._planned = plan_exams(exam, index, alpha)
        self._found = self._reaching(np.inf)
        strongest = -self._found.strength.max(initial=0.0)
        allowed, minima = _tail_size(alpha, self._planned), []
        simulate = HonestExams.like(exam, agreement.baseline.model)
        model = inputs.model if "model" in self.index.needs else None
        for minimum in honest_minima(index, simulate, self._planned, model, scheduler, 0):
            minima.append(minimum)
            hopeless = np.count_nonzero(np.array(minima) <= strongest) >= allowed
            if hopeless and len(minima) * _work(self.index, exam) > _QUICK_WORK:
                break
        self.honest_minima = np.sort(minima)
        self.log_threshold = min(float(self.honest_minima[allowed - 1]), math.log(alpha))

    def search(self, sets: Sets, expected: float) -> Links:
        if np.count_nonzero(-self._found.strength < self.log_threshold) < _KEPT_A_BLOCK // 2:
            return self._found
        return self._reaching(-self.log_threshold)

    def weigh(self, a: Rows, b: Rows) -> Weighed:
        own, honest = self._own_log_p(a, b), self.honest_minima
        exams = (1 + np.searchsorted(honest, own, side="right")) / (len(honest) + 1)
        log_p = np.maximum(np.log(exams), own) - math.log(self.comparisons.pairs)
        return Weighed(log_p, log_p, np.full(len(a), self.index.name))

    def describe(self, a: Rows, b: Rows) -> pl.DataFrame:
        own = self._own_log_p(a, b) / math.log(10)
        return self._agreement.describe(a, b).with_columns(log10_p=own)

    def notes(self) -> Iterator[Note]:
        exams, paper = len(self.honest_minima), self._agreement.baseline.paper
        code = "index_decided" if exams == self._planned else "index_stopped"
        title, threshold = self.index.title, math.exp(self.log_threshold)
        yield paper.note(Note(f"screening.{code}", index=title, exams=exams, threshold=threshold))

    def _reaching(self, level: float) -> Links:
        find = _Strongest(self._prepared, self.comparisons, level, _KEPT_A_BLOCK)
        everybody = Sets.one(np.arange(len(self.people)))
        return search_pairs(find, everybody, self._scheduler, BLOCK_SIZE, MOST_LINKS)

    def _own_log_p(self, a: Rows, b: Rows) -> Floats:
        """In the stronger direction."""
        both_ways = [self._prepared.on_pairs(*way).log_p for way in ((a, b), (b, a))]
        return np.fmin.reduce(both_ways, initial=0.0)


def plan_exams(exam: Exam, name: str, alpha: float) -> int:
    """How many honest exams to simulate. Refuses at once if the index cannot decide this exam."""
    index = find_index(name)
    obstacle = obstacle_to_deciding(index, exam)
    if obstacle:
        raise SidelongError("screening.index_cannot", index=index.title, obstacle=obstacle)
    work, fewest = _work(index, exam), math.ceil((1 - _ROUNDING) / alpha) - 1
    if fewest * work > MOST_WORK:
        raise SidelongError(
            "screening.index_too_slow",
            index=index.title,
            sheets=exam.n_people,
            alpha=alpha,
            exams=fewest,
            limit=int(MOST_WORK / work),
        )
    wanted = max(_EXAMS_IN_TAIL / alpha - 1, _USUAL_EXAMS)
    tail = max(_tail_size(alpha, min(wanted, _USUAL_WORK / work)), 1)
    return max(math.ceil(tail * (1 - _ROUNDING) / alpha) - 1, 1)


def honest_minima(
    name: str, simulate: Simulate, exams: int, model: Model | None, scheduler: Scheduler, seed: int
) -> Iterator[float]:
    """The least log p-value of each honest exam, times the margin."""
    shared = name, simulate, model, seed
    return scheduler.map(_honest_minimum, shared, range(exams), "Simulating honest exams")


def least_log_p(prepared: PreparedIndex) -> float:
    everybody = Sets.one(np.arange(prepared.n_people))
    find = _Strongest(prepared, Comparisons(prepared.n_people), np.inf, 1)
    return -search_pairs(find, everybody, Scheduler(1), BLOCK_SIZE).strength.max(initial=0.0)


def _honest_minimum(shared: tuple[str, Simulate, Model | None, int], number: int) -> float:
    name, simulate, model, seed = shared
    prepared = prepare(simulate(np.random.default_rng([seed, number])), name, model)
    return COPYING.index_margin * least_log_p(prepared)


def _tail_size(alpha: float, exams: float) -> int:
    """A pair is flagged if fewer honest exams than this hold one as strong."""
    return int(alpha * (exams + 1) * (1 + _ROUNDING))


def _work(index: Index, exam: Exam) -> float:
    a_pair = index.cost * max(exam.n_items / 50, 0.7) ** index.growth
    an_exam, a_person = _WORK_TO_PREPARE
    return index.tests_among(exam.n_people) * a_pair + an_exam + a_person * exam.n_people


@dataclass(frozen=True)
class _Strongest:
    """A block's pairs beyond a level of minus log p, and the next few."""

    prepared: PreparedIndex
    comparisons: Comparisons
    level: float
    extra: int

    def __call__(self, block: Block) -> Links:
        a, b, _, log_p = self.prepared.on_block(block)
        strength = np.where(self.comparisons.compared(a, b) & (log_p < 0), -log_p, 0.0)
        kept = np.count_nonzero(strength >= self.level) + self.extra
        least = np.partition(strength, -kept)[-kept] if kept < len(strength) else 0.0
        return Links(a, b, strength).take((strength >= least) & (strength > 0))
