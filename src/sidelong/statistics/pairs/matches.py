"""Indices that hold the number of matches against each item's chance of one.

The null hypothesis is that the two people answered independently. An item counts only if both
answered it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sidelong.models import Model
from sidelong.statistics.pairs import match_kernels
from sidelong.statistics.pairs.counting import count_both, count_matches, one_hot
from sidelong.statistics.pairs.inputs import (
    Flags,
    Floats,
    Inputs,
    Pairs,
    Rows,
    Scorer,
    Values,
    normal_values,
)


@dataclass(frozen=True, eq=False)
class MatchLaw:
    """Everybody's answers, and for any rows the (people, items, options) chances of them.

    If `conditional`, the source's answers are taken as given; otherwise both sheets are random.
    """

    answers: NDArray[np.int8]
    chances: Callable[[Rows], Floats]
    conditional: bool
    answered: Flags | None = None  # given if `answers` hides answers that can never be a match

    def normal(self, pairs: Pairs, correction: float = 0.0) -> Values:
        matches = count_matches(self.answers[pairs.people], pairs) - correction
        return normal_values(match_kernels.standard_scores(*self._arguments(pairs), matches))

    def weighted(self, pairs: Pairs) -> Values:
        answers = self.answers[pairs.people].T
        given = np.ascontiguousarray(np.where(answers < 0, np.nan, answers))
        return normal_values(match_kernels.weighted_scores(*self._arguments(pairs), given))

    def exact(self, pairs: Pairs) -> Values:
        matches = count_matches(self.answers[pairs.people], pairs)
        tails = match_kernels.exact_tails(*self._arguments(pairs), matches)
        return Values(matches, match_kernels.log_tails(tails))

    def joint(self, pairs: Pairs, key: Flags) -> Values:
        copier, source, copiers, sources = self._arguments(pairs)
        chosen = one_hot(self.answers[pairs.people], key.shape[1])
        same_right, same_wrong = count_both(chosen & key, pairs), count_both(chosen & ~key, pairs)
        right, wrong = source * key[:, :, None], source * ~key[:, :, None]
        tails = match_kernels.joint_tails(
            copier, right, wrong, copiers, sources, same_right, same_wrong
        )
        return Values(same_right + same_wrong, match_kernels.log_tails(tails))

    def _arguments(self, pairs: Pairs) -> tuple[Floats, Floats, Rows, Rows]:
        answers = self.answers[pairs.people]
        answered = answers >= 0 if self.answered is None else self.answered[pairs.people]
        copier = source = _people_last(self.chances(pairs.people) * answered[:, :, None])
        if self.conditional:
            source = _people_last(one_hot(answers, copier.shape[1]))
        return copier, source, pairs.copiers, pairs.sources


def omega(inputs: Inputs) -> Scorer:
    return _model_law(inputs, conditional=True).normal


def omega_symmetric(inputs: Inputs) -> Scorer:
    return _model_law(inputs, conditional=False).normal


def omega_weighted(inputs: Inputs) -> Scorer:
    return _model_law(inputs, conditional=False).weighted


def gbt(inputs: Inputs) -> Scorer:
    return _model_law(inputs, conditional=True).exact


def gbt_symmetric(inputs: Inputs) -> Scorer:
    return _model_law(inputs, conditional=False).exact


def m4(inputs: Inputs) -> Scorer:
    key = inputs.model.accepted(inputs.exam)
    return partial(_model_law(inputs, conditional=False).joint, key=key)


def omega_times(inputs: Inputs) -> Scorer:
    return _timed_law(inputs).normal


def gbt_times(inputs: Inputs) -> Scorer:
    return _timed_law(inputs).exact


def _timed_law(inputs: Inputs) -> MatchLaw:
    """A match is the same answer, given by both faster than their own speeds predict."""
    logs, timing = inputs.log_times, inputs.timing
    fast = timing.intensities - logs > timing.speeds(logs)[:, None]
    chances = partial(_chances_if_fast, inputs.model, inputs.abilities)
    counted = (inputs.model_answers >= 0) & ~np.isnan(logs)
    return MatchLaw(np.where(fast, inputs.model_answers, np.int8(-1)), chances, False, counted)


def _chances_if_fast(model: Model, abilities: Floats, rows: Rows) -> Floats:
    return _model_chances(model, abilities, rows) / 2


def _model_law(inputs: Inputs, *, conditional: bool) -> MatchLaw:
    chances = partial(_model_chances, inputs.model, inputs.abilities)
    return MatchLaw(inputs.model_answers, chances, conditional)


def _model_chances(model: Model, abilities: Floats, rows: Rows) -> Floats:
    return model.probabilities(abilities[rows])


def _people_last(table: Floats | Flags) -> Floats:
    return np.ascontiguousarray(table.transpose(1, 2, 0), dtype=np.float64)
