"""Screening by a published index, with a threshold found on simulated honest exams.

An index's own p-values can be far too small, so they only rank the pairs. A pair is flagged if
it beats the strongest pair of nearly every honest exam of the same size. Were the real exam one
more of those, the chance of any flag would be at most alpha, however few are simulated.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.blocks import Block, Scheduler
from sidelong.data.errors import SidelongError, check_alpha
from sidelong.data.exam import Exam
from sidelong.statistics.pairs import Index, find_index
from sidelong.statistics.pairs.inputs import Flags, Floats, Inputs
from sidelong.statistics.pairs.prepared import (
    PreparedIndex,
    Scored,
    obstacle_to,
    prepare,
    prepare_from,
)

if TYPE_CHECKING:
    from sidelong.models import Model

Simulate = Callable[[np.random.Generator], Exam]

# Real honest people agree more than simulated ones, the more so the further into the tail.
# Without this factor on the simulated log p-values, real classes got up to 3 times alpha.
MARGIN = 1.2

# Work is counted in evaluations of omega on 50 items, of which a core does 8 million a second.
MOST_WORK = 3e9
_USUAL_WORK = 2e8
_QUICK_WORK = 2e7
_WORK_TO_PREPARE = 20_000, 200  # for an exam, and for each of its people
_EXAMS_IN_TAIL = 5
_USUAL_EXAMS = 199
_KEPT_AT_FIRST = 1_000
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Decision:
    """The flagged pairs and the nearest misses, strongest first.

    Attributes
    ----------
    pairs : rows of the exam, with the index's own statistic and p-value, in the stronger direction.
    p_adjusted : the share of exams, this one included, that hold a pair as strong.
    log_threshold : a pair is flagged if the natural log of its own p-value is below this. None
        if the simulation stopped early, as soon as it was certain that nobody would be flagged.
    simulated : the number of honest exams.
    """

    index: Index
    pairs: Scored
    p_adjusted: Floats
    flagged: Flags
    log_threshold: float | None
    simulated: int

    @property
    def note(self) -> str:
        """How the index decided, in words."""
        if self.log_threshold is None:
            rule = (
                "simulated honest exams had pairs as strong as the strongest here, so the "
                f"simulation stopped after {self.simulated:,}"
            )
        else:
            power = self.log_threshold / math.log(10)
            rule = (
                f"its own p-value had to be under {10 ** (power % 1):.1f}e{math.floor(power)}, a "
                f"threshold set on {self.simulated:,} simulated honest exams"
            )
        return (
            f"{self.index.title} decided in place of the default test: {rule}. A published index "
            "can miss copying that the default test would catch, even identical sheets."
        )


def decide_by(
    exam: Exam,
    name: str,
    alpha: float,
    simulate: Simulate,
    *,
    model: Model | None = None,
    scheduler: Scheduler | None = None,
    seed: int = 0,
    nearest: int = 20,
) -> Decision:
    """Screen an exam with one version by an index. Pairs within a team are left out.

    `simulate` gives a new honest exam like this one. Simulated exams are scored under the real
    exam's model, with abilities, score groups and recodings worked out afresh.
    """
    index, scheduler = find_index(name), scheduler or Scheduler()
    planned = plan_exams(exam, name, alpha)
    allowed = _tail_size(alpha, planned)

    by_id = exam.ids.arg_sort().to_numpy().astype(np.int64)  # so that ties ignore the row order
    inputs = Inputs(exam.take_people(by_id), model, threads=scheduler.threads)
    search = _Search(prepare_from(inputs, index), inputs.exam.teams, -np.inf, _KEPT_AT_FIRST)
    pairs = search._replace(extra=search.extra + nearest).run(scheduler)
    strongest = pairs.log_p.min(initial=0.0)

    model = inputs.model if "model" in index.needs else None
    minima, as_strong = [], 0
    for minimum in honest_minima(name, simulate, planned, model, scheduler, seed):
        minima.append(minimum)
        as_strong += minimum <= strongest
        if as_strong >= allowed and len(minima) * _work(index, exam) > _QUICK_WORK:
            break
    honest = np.sort(minima)
    threshold = min(float(honest[allowed - 1]), math.log(alpha))

    if np.count_nonzero(pairs.log_p < threshold) > _KEPT_AT_FIRST:
        pairs = search._replace(threshold=threshold, extra=nearest).run(scheduler)
    pairs = pairs.take(slice(np.count_nonzero(pairs.log_p < threshold) + nearest))
    share = (1 + np.searchsorted(honest, pairs.log_p, side="right")) / (len(honest) + 1)
    return Decision(
        index=index,
        pairs=pairs._replace(copiers=by_id[pairs.copiers], sources=by_id[pairs.sources]),
        p_adjusted=np.maximum(share, np.exp(pairs.log_p)),
        flagged=pairs.log_p < threshold,
        log_threshold=threshold if len(honest) == planned else None,
        simulated=len(honest),
    )


def plan_exams(exam: Exam, name: str, alpha: float) -> int:
    """How many honest exams to simulate. Refuses at once if the index cannot decide this exam."""
    check_alpha(alpha)
    index = find_index(name)
    remedy = "Leave out --decide-by (decide_by= in Python) to use the default test"
    obstacle = obstacle_to(index, exam) if index.has_tail else "it has no p-value"
    if obstacle:
        raise SidelongError(f"{index.title} cannot decide this screening: {obstacle}. {remedy}.")
    work, fewest = _work(index, exam), math.ceil((1 - _ROUNDING) / alpha) - 1
    if fewest * work > MOST_WORK:
        raise SidelongError(
            f"{index.title} cannot decide for {exam.n_people:,} people at alpha {alpha:g}. Its "
            f"threshold takes {fewest:,} simulated honest exams of this size, and the limit is "
            f"{int(MOST_WORK / work):,}. {remedy}, which has no such limit; it can still report "
            f"{index.name} for the pairs that it lists."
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
    blocks = map(prepared.on_block, prepared.blocks())
    return float(min(np.fmin.reduce(scored.log_p, initial=0.0) for scored in blocks))


def _honest_minimum(shared: tuple[str, Simulate, Model | None, int], number: int) -> float:
    name, simulate, model, seed = shared
    prepared = prepare(simulate(np.random.default_rng([seed, number])), name, model)
    return MARGIN * least_log_p(prepared)


def _tail_size(alpha: float, exams: float) -> int:
    """A pair is flagged if fewer honest exams than this hold one as strong."""
    return int(alpha * (exams + 1) * (1 + _ROUNDING))


def _work(index: Index, exam: Exam) -> float:
    a_pair = index.cost * max(exam.n_items / 50, 0.7) ** index.growth
    an_exam, a_person = _WORK_TO_PREPARE
    return index.tests_among(exam.n_people) * a_pair + an_exam + a_person * exam.n_people


class _Search(NamedTuple):
    """A pass over all pairs that keeps those under a threshold and a few more."""

    prepared: PreparedIndex
    teams: NDArray[np.int32] | None
    threshold: float
    extra: int

    def run(self, scheduler: Scheduler) -> Scored:
        under: list[Scored] = []
        over: list[Scored] = []
        for scored in scheduler.map(_Search.block, self, self.prepared.blocks(), "Comparing pairs"):
            under.append(scored.take(scored.log_p < self.threshold))
            over.append(scored.take(scored.log_p >= self.threshold))
            over = [Scored.joined(over).strongest_first().take(slice(self.extra))]
        return Scored.joined(under + over).strongest_first()

    def block(self, block: Block) -> Scored:
        scored = self.prepared.on_block(block)
        log_p = np.where(scored.log_p < 0, scored.log_p, np.inf)
        if self.teams is not None:
            team = self.teams[scored.copiers]
            log_p[(team >= 0) & (team == self.teams[scored.sources])] = np.inf
        # A pair can take two places, one for each direction.
        places = 2 * (np.count_nonzero(log_p < self.threshold) + self.extra)
        cut = np.partition(log_p, places)[places] if places < len(log_p) else 0.0
        return scored.take(np.flatnonzero(log_p <= min(cut, 0.0))).strongest_first()
