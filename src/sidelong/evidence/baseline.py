"""What honest agreement looks like on one paper, checked against its own pairs."""

from dataclasses import dataclass, replace
from math import log

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.blocks import Scheduler
from sidelong.compute.pairs import Links, Sets
from sidelong.engine.comparisons import ANYWHERE
from sidelong.engine.ratio import PairRatio
from sidelong.engine.search import Engine
from sidelong.evidence import likeness
from sidelong.evidence.calibration import Tail, Templates, calibrate, telling_rate
from sidelong.evidence.context import Paper
from sidelong.evidence.ring_search import Fit, FoundRings, search_sample
from sidelong.models.honest.model import HonestModel, fit_honest_model
from sidelong.models.honest.sheets import Floats, Rows, sheets_of
from sidelong.tuning import LIKENESS, RINGS

_BULK_SAMPLE = 2_000
_MOST_FITS = 5


@dataclass(frozen=True, eq=False)
class Baseline:
    """An immutable model of one paper, whose rows it shares."""

    paper: Paper
    fit: Fit  # with items independent, as the ring search needs it
    found: FoundRings  # the rings that could shift the model
    ordinary: Rows  # the eligible people, with each such ring counted once
    model: HonestModel
    ratio: PairRatio
    templates: Templates
    tail: Tail
    usual_inflation: float
    inflation: float  # log p-values are divided by it
    group_inflation: float  # or by this, where sitting together is to count

    @property
    def sample_size(self) -> int:
        """How many people's pairs are cheap to weigh exactly: fewer on a very long exam."""
        return round(_BULK_SAMPLE * min(1, 150 / self.paper.exam.n_items) ** 0.5)

    @property
    def log_margin(self) -> float:
        keyless = self.paper.exam.keys is None
        return log(LIKENESS.margin * (LIKENESS.margin_without_key if keyless else 1))

    def log_p(self, evidence: Floats, *, together: bool = False) -> Floats:
        return self.guarded(self.tail.log_p(evidence), together=together)

    def guarded(self, log_p: Floats, *, together: bool = False) -> Floats:
        """Log p-values under the model, with what the model misses allowed for."""
        inflation = self.group_inflation if together else self.inflation
        return np.minimum(log_p / inflation + self.log_margin, 0)

    def level(self, log_p: float, placement: str) -> float:
        """The evidence at which a pair so placed has this log p-value."""
        inflation = self.inflation if placement == ANYWHERE else self.group_inflation
        return self.tail.level((log_p - self.log_margin) * inflation)

    def least_log_p(self, a: Rows, b: Rows) -> Floats:
        """The floor for pairs whose agreement is no better than guessing."""
        return self.fit.chance_level.floor(self.ratio, self.tail, a, b)

    def search(self, engine: Engine, sets: Sets, expected: float) -> Links:
        """The links of which the model, before any margin, expects this many."""
        level = self.level_of_search(sets, expected)
        return engine.search(self.ratio, sets, level, self.paper.comparisons)

    def level_of_search(self, sets: Sets, expected: float) -> float:
        return self.tail.level(log(expected / max(sets.pairs * self.templates.sharing, 1)))


def baseline_of(paper: Paper, engine: Engine, share: float = 1.0) -> Baseline:
    """For a paper that holds this share of the screening's sheets."""
    fit, found, ordinary = _fit_around_rings(paper, engine.scheduler)
    model, rarity = fit.model.with_links(fit.sheets, ordinary, paper.exam.items), fit.rarity
    if len(model.links.child):
        rarity = model.rarity(fit.sheets, engine.scheduler)[0]
    templates = Templates.of(model, fit.sheets, ordinary, share)
    rate = telling_rate(templates, Sets.one(fit.eligible).pairs)
    variance = likeness.match_variance(templates.sheets.answers, templates.chances)
    usual = likeness.usual_inflation(variance / templates.sharing, len(ordinary))
    usual += LIKENESS.within_sets * float(model.links.dependence(paper.exam.items).mean())
    ratio, tail = PairRatio(fit.sheets, rarity, rate), calibrate(model, templates, rate)
    baseline = Baseline(paper, fit, found, ordinary, model, ratio, templates, tail, *[usual] * 3)
    anywhere = in_groups = max(usual, _inflation_among(baseline, Sets.one(ordinary), engine))
    if (groups := paper.comparisons.groups) is not None:
        sets = Sets.by_label(ordinary, groups)
        in_groups = max(anywhere, _inflation_among(baseline, sets, engine))
    anywhere = in_groups if paper.comparisons.within else anywhere
    return replace(baseline, inflation=anywhere, group_inflation=in_groups)


def _fit_around_rings(paper: Paper, scheduler: Scheduler) -> tuple[Fit, FoundRings, Rows]:
    """Fit and search in turn, until the people whom the fit leaves out stay the same."""
    sheets, options = sheets_of(paper.exam)
    rest = eligible = _one_of_each_team(paper.exam.n_people, paper.exam.teams)
    found = FoundRings()
    for _ in range(_MOST_FITS):
        ordinary = rest
        model = fit_honest_model(sheets, options, ordinary, scheduler)
        fit = Fit(sheets, options, eligible, model, *model.rarity(sheets, scheduler), scheduler)
        found = search_sample(fit, found)
        copies = [
            ring.members[1:]
            for ring in found.rings
            if ring.judgement.evidence(ring.inflation * LIKENESS.margin) >= log(RINGS.refit_ratio)
        ]
        rest = eligible[~np.isin(eligible, np.concatenate([eligible[:0], *copies]))]
        if len(rest) == len(ordinary) or len(rest) < 2:
            break
    return fit, found, ordinary


def _inflation_among(baseline: Baseline, sets: Sets, engine: Engine) -> float:
    """Above 1 if ordinary pairs within these sets agree more than the model allows."""
    sample, sharing = sets.head(baseline.sample_size), baseline.templates.sharing
    pairs = round(sample.pairs * sharing)
    if not pairs:
        return 1.0
    expected = likeness.expected_in_bulk(len(sample.rows), pairs)
    links = baseline.search(engine.for_samples, sample, expected)
    return likeness.observed_inflation(links, baseline.tail, expected, pairs, sets.pairs)


def _one_of_each_team(people: int, teams: NDArray[np.int32] | None) -> Rows:
    if teams is None:
        return np.arange(people)
    rows = np.union1d(np.flatnonzero(teams < 0), np.unique(teams, return_index=True)[1])
    return rows if len(rows) >= 3 else np.arange(people)
