"""What honest agreement looks like on one version of an exam, checked against its own pairs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import count
from math import log

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.pairs import Links, Sets
from sidelong.engine.ratio import PairRatio
from sidelong.engine.search import Engine
from sidelong.evidence.calibration import Tail, Templates, calibrate, telling_rate
from sidelong.evidence.context import Paper
from sidelong.evidence.excuses import Excuse
from sidelong.evidence.ring_search import Lesson, Ring, RingSearch
from sidelong.models.honest.model import HonestModel, fit_honest_model
from sidelong.models.honest.sheets import Floats, Rows, sheets_of

_BULK_SAMPLE = 2_000
_LINKS_A_PERSON = 0.5  # expected, at the level where the bulk is judged
_MOST_LINKS_COUNTED = 5  # for one person, so that a ring is not taken for the bulk
_FEWEST_EXPECTED, _TOLERATED_EXCESS = 10, 1.25
_MOST_LINKED = 0.015  # the share of pairs at that level; a shallower one says little of the tail
_MOST_GROWTH, _MOST_INFLATION = 2.5, 3
# Only a ring this certain changes the fit, so an honest exam is next to never refitted.
_REFIT_EVIDENCE = log(1e5)
_MOST_FITS = 5


def safety_margin(people: int, *, keyed: bool) -> float:
    """The factor on every p-value for what the model misses, set on real honest classes.

    It is larger for a class, whose pairs are too few to reveal that the model is liberal.
    """
    return (1.25 + 0.75 / (1 + (people / 100) ** 3)) * (1 if keyed else 1.5)


@dataclass(frozen=True, eq=False)
class Baseline:
    """Rows are those of `paper`."""

    paper: Paper
    ratio: PairRatio
    tail: Tail
    templates: Templates
    rings: RingSearch
    ordinary: Rows  # the eligible people, less any ring large enough to shift the model
    lessons: list[Lesson]  # their answers are blanks in `ratio`
    inflation: float = 1.0  # log p-values are divided by it
    group_inflation: float = 1.0  # and by this, where sitting together is to count

    @property
    def model(self) -> HonestModel:
        return self.rings.model

    @property
    def eligible(self) -> Rows:
        """Everybody, but only one of each team."""
        return self.rings.eligible

    @property
    def sample_size(self) -> int:
        """How many people's pairs are cheap to weigh exactly: fewer on a very long exam."""
        return round(_BULK_SAMPLE * min(1, 150 / self.paper.exam.n_items) ** 0.5)

    def log_p(self, evidence: Floats, *, together: bool = False) -> Floats:
        margin = safety_margin(len(self.eligible), keyed=self.paper.exam.keys is not None)
        inflation = max(self.inflation, self.group_inflation * together)
        return np.minimum(self.tail.log_p(evidence) / inflation + log(margin), 0)

    def least_log_p(self, a: Rows, b: Rows) -> Floats:
        """The floor for pairs whose agreement is no better than guessing."""
        seen = Excuse.GUESSING in self.rings.excused
        return self.rings.chance_level.floor(self.ratio, self.tail, a, b, seen=seen)

    def search(self, engine: Engine, sets: Sets, expected: float) -> Links:
        """The links of which the model, before any margin, expects this many."""
        level = self.tail.level(log(expected / max(sets.pairs, 1)))
        return engine.search(self.ratio, sets, level, self.paper.comparisons)

    def inflation_among(self, engine: Engine, sets: Sets) -> float:
        """Above 1 if ordinary pairs within these sets agree more than the model allows."""
        all_pairs, sets = sets.pairs, sets.head(self.sample_size)
        expected = min(_LINKS_A_PERSON * len(sets.rows) / 2, _MOST_LINKED * sets.pairs)
        if expected < _FEWEST_EXPECTED:
            return 1.0
        links = self.search(engine.for_samples, sets, expected)
        outlying = self.tail.log_p(links.strength) < log(0.1 / sets.pairs)
        links = links.take(~outlying)
        counts = np.bincount(np.concatenate([links.a, links.b]), minlength=1)
        observed = np.minimum(counts, _MOST_LINKS_COUNTED).sum() / 2
        excess = (observed - 2 * observed**0.5) / expected
        if excess <= _TOLERATED_EXCESS:
            return 1.0
        # Unmodelled likeness widens the distribution, so its excess grows faster than the depth.
        depth, deciding = log(sets.pairs / expected), log(all_pairs / 0.01)
        lost = log(observed / expected) / depth * min(deciding / depth, _MOST_GROWTH)
        return 1 / max(1 - lost, 1 / _MOST_INFLATION)


def baseline_of(paper: Paper, engine: Engine) -> Baseline:
    exam, comparisons = paper.exam, paper.comparisons
    sheets, options = sheets_of(exam)
    eligible = _one_of_each_team(exam.n_people, exam.teams)

    ordinary, lessons, rings = eligible, list[Lesson](), list[Ring]()
    for fits in count(1):
        model = fit_honest_model(sheets, options, ordinary, engine.scheduler)
        rarity, patterned = model.rarity(sheets, engine.scheduler)
        search = RingSearch(
            sheets, options, model, rarity, patterned, eligible, engine.scheduler, rings
        )
        search.in_sample()
        rest = eligible[~np.isin(eligible, search.crowd(_REFIT_EVIDENCE))]
        if fits == _MOST_FITS or (not search.lesson and len(rest) == len(ordinary)):
            break
        ordinary = rest
        if search.lesson:
            lessons.append(search.lesson)
            sheets = search.lesson.struck_from(sheets)
    templates = Templates.of(search.model, sheets, ordinary)
    rate = telling_rate(templates, Sets.one(eligible).pairs)
    baseline = Baseline(
        paper,
        PairRatio(sheets, search.rarity, rate),
        calibrate(search.model, templates, rate),
        templates,
        search,
        ordinary,
        lessons,
    )
    found = baseline.inflation_among(engine, Sets.one(ordinary))
    in_groups = 1.0
    if comparisons.groups is not None:
        in_groups = baseline.inflation_among(engine, Sets.by_label(ordinary, comparisons.groups))
    if comparisons.within:
        return replace(baseline, inflation=max(found, in_groups))
    return replace(baseline, inflation=found, group_inflation=in_groups)


def _one_of_each_team(people: int, teams: NDArray[np.int32] | None) -> Rows:
    if teams is None:
        return np.arange(people)
    rows = np.union1d(np.flatnonzero(teams < 0), np.unique(teams, return_index=True)[1])
    return rows if len(rows) >= 3 else np.arange(people)
