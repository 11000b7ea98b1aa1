"""g2, its exact tail, Wesolowsky's Z and the shifted binomial test: no model is fitted.

Only scored items that both people answered count, and a person's score is held against the
items that they answered.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sidelong.statistics.pairs.inputs import Flags, Floats, Inputs, Pairs, Rows, Scorer, Values
from sidelong.statistics.pairs.matches import MatchLaw

_HALVINGS = 48
_LOG_EXPONENT_BOUND = 12.0
_PEOPLE_AT_ONCE = 2048


def g2(inputs: Inputs) -> Scorer:
    return _g2_law(inputs).normal


def g2_exact(inputs: Inputs) -> Scorer:
    return partial(_unless_flawless, _g2_law(inputs).exact, inputs.errors == 0)


def wesolowsky(inputs: Inputs) -> Scorer:
    items = _Items.of(inputs)
    exponents = inputs.per_person(partial(_contour_exponents, items))
    chances = partial(items.chances, partial(_contour_chances, items.ease, exponents))
    return partial(MatchLaw(items.answers, chances, conditional=False).normal, correction=0.5)


def shifted_binomial(inputs: Inputs) -> Scorer:
    """Taking the copier to know none of the items that the source missed is conservative."""
    guesses = inputs.distractors / inputs.exam.option_counts[:, None]
    chances = partial(_same_for_all, guesses)
    wrong = inputs.wrong_answers(np.arange(inputs.exam.n_people))
    return MatchLaw(wrong, chances, conditional=True, answered=inputs.exam.answers >= 0).exact


def _g2_law(inputs: Inputs) -> MatchLaw:
    items = _Items.of(inputs)
    chances = partial(items.chances, partial(_broken_line, items))
    return MatchLaw(items.answers, chances, conditional=True)


def _unless_flawless(scorer: Scorer, flawless: Flags, pairs: Pairs) -> Values:
    """The broken line leaves nothing to chance for a copier without a wrong answer."""
    return Values(*np.where(flawless[pairs.people][pairs.copiers], np.nan, scorer(pairs)))


@dataclass(frozen=True, eq=False)
class _Items:
    answers: NDArray[np.int8]  # (people, items), with unscored items blank
    scores: Rows  # (people,)
    ease: Floats  # (items,) the share right of those who answered
    if_right: Floats  # (items, options) each option's share of the right answers
    if_wrong: Floats  # (items, options) and of the wrong ones

    @classmethod
    def of(cls, inputs: Inputs) -> _Items:
        choices, key = inputs.choices, inputs.key
        return cls(
            answers=np.where(key.any(axis=1), inputs.exam.answers, np.int8(-1)),
            scores=inputs.exam.scores,
            ease=(choices * key).sum(axis=1) / choices.sum(axis=1).clip(1),
            if_right=_shares(choices, key),
            if_wrong=_shares(choices, inputs.distractors),
        )

    def chances(self, of_right: Callable[[Rows], Floats], rows: Rows) -> Floats:
        right = of_right(rows)[:, :, None]
        return right * self.if_right + (1 - right) * self.if_wrong


def _shares(choices: Rows, among: NDArray[np.bool_]) -> Floats:
    """Each option's share within a set of options; equal shares if nobody chose any of them."""
    counts = choices * among
    counts = np.where(counts.any(axis=1, keepdims=True), counts, among)
    return counts / counts.sum(axis=1, keepdims=True).clip(1)


def _broken_line(items: _Items, rows: Rows) -> Floats:
    """The line through (0, 0), (mean score, ease) and (full score, 1), at each person's score."""
    answered = items.answers[rows] >= 0
    score, full = items.scores[rows, None], answered.sum(axis=1, keepdims=True)
    mean = (answered * items.ease).sum(axis=1, keepdims=True)
    below = items.ease * score / mean.clip(1e-300)
    above = 1 - (1 - items.ease) * (full - score) / (full - mean).clip(1e-300)
    return np.where(score <= mean, below, above).clip(0, 1)


def _contour(ease: Floats, exponents: Floats) -> Floats:
    """(people, items): P such that P^A + (1 - ease)^A = 1, for each person's exponent A."""
    exponents = exponents[:, None]
    with np.errstate(divide="ignore"):
        return np.exp(np.log(-np.expm1(exponents * np.log1p(-ease))) / exponents)


def _contour_chances(ease: Floats, exponents: Floats, rows: Rows) -> Floats:
    return _contour(ease, exponents[rows])


def _contour_exponents(items: _Items, rows: Rows) -> Floats:
    """The exponent at which each person's expected score is their score."""
    answered = items.answers[rows] >= 0
    # People with the same blanks and score share an exponent.
    traits = np.column_stack([np.packbits(answered, axis=1), *np.divmod(items.scores[rows], 256)])
    traits = np.ascontiguousarray(traits, dtype=np.uint8).view(f"V{traits.shape[1]}").ravel()
    _, examples, kind = np.unique(traits, return_index=True, return_inverse=True)
    logs = np.zeros(len(examples))
    for first in range(0, len(examples), _PEOPLE_AT_ONCE):
        some, log = examples[first : first + _PEOPLE_AT_ONCE], logs[first : first + _PEOPLE_AT_ONCE]
        for halving in range(1, _HALVINGS + 1):
            expected = (_contour(items.ease, np.exp(log)) * answered[some]).sum(axis=1)
            score = items.scores[rows[some]]
            rise = (expected < score) | (score == answered[some].sum(axis=1))
            log += np.where(rise, 1, -1) * _LOG_EXPONENT_BOUND / 2**halving
    return np.exp(logs)[kind]


def _same_for_all(chances: Floats, rows: Rows) -> Floats:
    return np.broadcast_to(chances, (len(rows), *chances.shape))
