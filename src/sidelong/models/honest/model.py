"""The model of honest answering: ability, habits, and the person left out of the fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.blocks import Scheduler
from sidelong.data.exam import BLANK
from sidelong.models.honest.ability import predict_answers
from sidelong.models.honest.curves import (
    FITTED_PEOPLE,
    Curves,
    batches,
    fit_curves,
    state_posterior,
)
from sidelong.models.honest.favourites import TILT_SHARES, tilt_to_favourites
from sidelong.models.honest.links import NO_LINKS, ItemLinks, find_links, questions_of
from sidelong.models.honest.patterns import find_patterns
from sidelong.models.honest.sheets import (
    Floats,
    Mask,
    Options,
    Rows,
    Sheets,
    chance_of,
    option_counts,
    places_of,
)
from sidelong.tuning import HABITS

_TILT_SAMPLE, _LINK_SAMPLE = 1_000, 2_000


@dataclass(frozen=True, eq=False)
class HonestModel:
    curves: Curves
    popularity: Floats  # (items, options), against which patterns are judged
    tilt_shares: Floats  # how common each kind of letter preference is
    in_fit: Mask  # (people,) of the sheets that it was fitted to
    links: ItemLinks = NO_LINKS
    in_links: Mask | None = None  # (people,) of the sheets that the links were counted in

    def predict(self, sheets: Sheets, in_fit: Mask | None = None) -> tuple[Floats, Floats]:
        """Chances (people, items, options), and how far each answer only follows a pattern.

        They suit any sheets, simulated ones too, and so leave out the links between items.
        """
        earnest, patterned = _without_patterns(sheets, self.popularity)
        chances = self._by_ability(earnest, in_fit)
        self._tilt(earnest, chances)
        chances *= 1 - patterned[..., None]
        chances.ravel()[places_of(sheets.answers, chances.shape[2])] += patterned
        return chances, patterned

    def chances(self, sheets: Sheets, rows: Rows) -> Floats:
        """Chances (rows, items, options) for some of the sheets that the model was made for."""
        return self._predict_own(sheets, rows)[0]

    def with_links(self, sheets: Sheets, rows: Rows, items: Sequence[str] = ()) -> HonestModel:
        """The model in which items depend on each other as they do among these people."""
        rows = rows[:_LINK_SAMPLE]
        chances, patterned = self.predict(sheets.take(rows), self.in_fit[rows])
        earnest = np.where(patterned > 0.5, np.int8(BLANK), sheets.answers[rows])
        counted = np.zeros_like(self.in_fit)
        counted[rows] = True
        questions = questions_of(items) if items else np.arange(chances.shape[1])
        return replace(self, links=find_links(earnest, chances, questions), in_links=counted)

    def rarity(self, sheets: Sheets, scheduler: Scheduler) -> tuple[NDArray[np.float32], Rows]:
        """One over the chance of every answer given, and each person's patterned answers."""

        def work(everybody: Sheets, batch: slice) -> None:
            chances, in_pattern = self._predict_own(everybody, batch)
            rarity[batch] = rarity_of(everybody.answers[batch], chances)
            patterned[batch] = (in_pattern > 0.5).sum(axis=1)

        rarity = np.empty(sheets.answers.shape, dtype=np.float32)
        patterned = np.empty(len(rarity), dtype=np.int64)
        tasks = batches(len(rarity), sheets.answers.shape[1])
        list(replace(scheduler, client=None).map(work, sheets, tasks, "Modelling habits"))
        return rarity, patterned

    def _predict_own(self, sheets: Sheets, rows: Rows | slice) -> tuple[Floats, Floats]:
        chances, patterned = self.predict(sheets.take(rows), self.in_fit[rows])
        if self.in_links is not None and len(self.links.child):
            earnest = np.where(patterned > 0.5, np.int8(BLANK), sheets.answers[rows])
            self.links.adjust(earnest, chances, self.in_links[rows])
        return chances, patterned

    def _by_ability(self, sheets: Sheets, in_fit: Mask | None) -> Floats:
        table, left_out, chain, key = self.curves
        chances = np.empty((len(sheets.answers), *table.shape[:2]), dtype=np.float32)
        inside = np.zeros(len(chances), dtype=np.bool_) if in_fit is None else in_fit
        for chosen, own_table in ((inside, left_out), (~inside, table)):
            some = sheets.take(np.flatnonzero(chosen))
            theirs = np.empty((len(some.answers), *table.shape[:2]), dtype=np.float32)
            posterior = state_posterior(some, own_table, chain)[0]
            predict_answers(some, posterior, table, own_table, theirs)
            chances[chosen] = theirs
        _match_scores(sheets.answers, key, chances)
        return chances

    def _tilt(self, sheets: Sheets, chances: Floats) -> Floats:
        weights = np.empty((len(chances), len(self.tilt_shares)))
        tilt_to_favourites(sheets, self.tilt_shares, chances, weights)
        return weights


def fit_honest_model(
    sheets: Sheets, options: Options, rows: Rows, scheduler: Scheduler
) -> HonestModel:
    """Fit to the sheets in `rows`, of which the first must be a fair sample."""
    rows = rows[:FITTED_PEOPLE]
    in_fit = np.zeros(len(sheets.answers), dtype=np.bool_)
    in_fit[rows] = True
    sample = sheets.take(rows)
    counts = option_counts(sample.answers, options.key.shape[1]) + 0.5
    popularity = counts / counts.sum(axis=1, keepdims=True)
    popularity[options.key] = np.maximum(popularity[options.key], HABITS.key_popularity)
    earnest = _without_patterns(sample, popularity)[0]
    model = HonestModel(fit_curves(earnest, options, scheduler), popularity, TILT_SHARES, in_fit)
    some = earnest.take(slice(_TILT_SAMPLE))
    chances = model._by_ability(some, in_fit[rows[:_TILT_SAMPLE]])
    for _ in range(3):
        people = (
            model._tilt(some, chances.copy()).sum(axis=0) + HABITS.taste_pseudo_people * TILT_SHARES
        )
        model = replace(model, tilt_shares=people / people.sum())
    return model


def rarity_of(answers: NDArray[np.int8], chances: Floats) -> NDArray[np.float32]:
    return (1 / np.clip(chance_of(answers, chances), 1e-4, 1)).astype(np.float32)


def draw_sheets(like: Sheets, chances: Floats, rng: np.random.Generator) -> Sheets:
    """New honest sheets with these chances, and the blanks and booklets of `like`."""
    left = rng.random(chances.shape[:2], dtype=np.float32)
    answers = np.zeros(left.shape, dtype=np.int8)
    for option in range(chances.shape[2]):
        answers[(left >= 0) & (chances[..., option] > 0)] = option
        left -= chances[..., option]
    return like._replace(answers=np.where(like.answers >= 0, answers, like.answers))


def _match_scores(answers: NDArray[np.int8], key: Mask, chances: Floats) -> None:
    """Shift each person's odds of a right answer until the chances about give their own score.

    Curves from a small class are too flat to do so. A gap of one standard deviation is left alone.
    """
    answered = answers >= 0
    right = np.einsum("piv,iv->pi", chances, key.astype(np.float32)) * answered
    score = (key[np.arange(len(key)), np.maximum(answers, 0)] & answered).sum(axis=1)
    gap, variance = score - right.sum(axis=1), (right * (1 - right)).sum(axis=1) + 1
    rows = np.flatnonzero(gap**2 > variance)
    target, right = score[rows] - variance[rows] / gap[rows], right[rows]
    odds = np.ones((len(rows), 1), np.float32)
    for _ in range(3):
        shifted = right * odds / (1 + right * (odds - 1))
        step = (target - shifted.sum(axis=1)) / ((shifted * (1 - shifted)).sum(axis=1) + 1)
        odds *= np.exp(step)[:, None]
    shifted = chances[rows] * np.where(key, odds[..., None], 1)
    chances[rows] = shifted / shifted.sum(axis=2, keepdims=True)


def _without_patterns(sheets: Sheets, popularity: Floats) -> tuple[Sheets, Floats]:
    """Blank the patterned answers, which say nothing about ability or the items."""
    patterned = np.zeros(sheets.answers.shape, dtype=np.float32)
    find_patterns(sheets, popularity, patterned)
    answers = np.where(patterned > 0.5, np.int8(BLANK), sheets.answers)
    return sheets._replace(answers=answers), np.minimum(patterned, 1)
