"""From evidence to a p-value: how often two honest people of this exam show as much.

Honest pairs almost never reach the tail that matters, so pairs are simulated with copying and
weighed back to honesty by their exact likelihood ratio (importance sampling). Each simulated
sheet then has its ability and habits estimated afresh, as a real one does.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sidelong.data.exam import NOT_SHOWN
from sidelong.engine.ratio import PairRatio, match_gain
from sidelong.models.honest.curves import batches
from sidelong.models.honest.model import HonestModel, draw_sheets, rarity_of
from sidelong.models.honest.sheets import Floats, Mask, Rows, Sheets
from sidelong.tuning import COPYING

_PAIRS, _FEWEST_PAIRS = 3_000, 1_000
# More papers than this share its simulations. Their errors are independent, and so average out.
_PAPERS_IN_FULL = 4
_TEMPLATES = 1_000
_HONEST, _SCATTERED, _RUN = 0.15, 0.7, 0.15  # shares of the simulated pairs
_BEYOND = 1 / 75  # of the simulated pairs must lie beyond a point of the tail to trust it
_RATES = np.linspace(*COPYING.rates, 23)


class Tail(NamedTuple):
    """The log chance that an honest pair's evidence reaches each level."""

    levels: Floats
    log_chances: Floats

    def log_p(self, evidence: Floats) -> Floats:
        # Beyond the simulation, the tail of a likelihood ratio falls as its reciprocal.
        beyond = np.maximum(evidence - self.levels[-1], 0)
        return np.interp(evidence, self.levels, self.log_chances, left=0.0) - beyond

    def level(self, log_p: float) -> float:
        """The evidence at which the p-value falls to this."""
        beyond = max(self.log_chances[-1] - log_p, 0)
        return float(np.interp(-log_p, -self.log_chances, self.levels, left=-np.inf) + beyond)


class Templates(NamedTuple):
    """Real people who lend their chances, blanks and booklets to simulated ones."""

    sheets: Sheets
    chances: Floats
    overlap: Floats | None = None  # (people, people) the items shown to both, if that varies
    share: float = 1.0  # of the screening's sheets that their paper holds

    @classmethod
    def of(cls, model: HonestModel, sheets: Sheets, rows: Rows, share: float = 1.0) -> Templates:
        # Predicted as strangers to the fit, so that the chances do not shun their own answers.
        some = sheets.take(rows[:_TEMPLATES])
        shown, overlap = (some.answers != NOT_SHOWN).astype(np.float32), None
        if not shown.all():
            overlap = shown @ shown.T
            np.fill_diagonal(overlap, 0)
        return cls(some, model.predict(some)[0], overlap, share)

    def trials(self, most: int, fewest: int) -> int:
        """How many to simulate for this paper, where `most` suit an exam with one."""
        return int(np.clip(most * _PAPERS_IN_FULL * self.share, fewest, most))

    @property
    def sharing(self) -> float:
        """The share of pairs who were shown a common item. Only those can be compared."""
        people = len(self.chances)
        if self.overlap is None or not self.overlap.any():
            return 1.0
        return np.count_nonzero(self.overlap) / (people * (people - 1))

    def pairs(self, count: int, rng: np.random.Generator) -> Rows:
        """The rows of `count` copiers, then those of their sources, who share an item."""
        people = len(self.chances)
        if self.overlap is not None and self.sharing < 1:
            return np.ravel(np.divmod(rng.choice(np.flatnonzero(self.overlap), count), people))
        copiers = np.arange(count) % people
        return np.concatenate([copiers, (copiers + rng.integers(1, people, count)) % people])


def telling_rate(templates: Templates, pairs: int) -> float:
    """About the least share of copied items that stands out among so many pairs.

    A likelihood ratio is the most powerful test of the copying that it supposes, so it should
    suppose the copying that is barely visible: heavier copying is caught anyway.
    """
    chances = np.clip(templates.chances[:100], 1e-4, 1)
    answered = templates.sheets.answers[:100, :, None] >= 0
    weights = answered * (chances * answered).mean(axis=0) / len(chances) / templates.sharing
    needed = max(np.log(pairs) - COPYING.visible, COPYING.least_visible)
    for rate in _RATES:
        matching = rate + (1 - rate) * chances
        gains = matching * match_gain(1 / chances, rate) + (1 - matching) * np.log1p(-rate)
        if (weights * gains).sum() >= needed:
            break
    return float(rate)


def calibrate(
    model: HonestModel | Callable[[Sheets, Rows], Floats], templates: Templates, rate: float
) -> Tail:
    """In place of a model, a function may weigh simulated sheets, given their templates' rows."""
    rng, pairs = np.random.default_rng(0), templates.trials(_PAIRS, _FEWEST_PAIRS)
    chosen = templates.pairs(pairs, rng).reshape(2, -1)
    items = templates.chances.shape[1]
    evidence, log_weights = np.empty(pairs), np.empty(pairs)
    for batch in batches(pairs, items):
        rows = chosen[:, batch].ravel()
        copiers, sources = np.arange(len(rows)).reshape(2, -1)
        like = templates.sheets.take(rows)
        # Runs count only within a booklet; giving every pair that chance errs on the safe side.
        like.booklet[sources] = like.booklet[copiers]
        sheets = draw_sheets(like, templates.chances[rows], rng)
        copy_answers(sheets, _copied_places(sheets, rate, rng))
        known = PairRatio(sheets, rarity_of(sheets.answers, templates.chances[rows]), rate)
        scattered, run = known.parts(copiers, sources)
        mixed = np.logaddexp(scattered + np.log(_SCATTERED), run + np.log(_RUN))
        log_weights[batch] = -np.logaddexp(mixed, np.log(_HONEST))
        evidence[batch] = (
            model(sheets, rows) if callable(model) else estimated_evidence(model, sheets, rate)
        )
    order = np.argsort(evidence, kind="stable")
    sums, squares = (np.logaddexp.accumulate(n * log_weights[order][::-1]) for n in (1, 2))
    # A noisy tail flags too often on average, by about its relative variance.
    tail = np.maximum.accumulate(sums + np.log1p(np.exp(squares - 2 * sums)))[::-1]
    levels, first = np.unique(evidence[order][: -round(_BEYOND * pairs)], return_index=True)
    return Tail(levels, np.minimum(tail[first] - np.log(pairs), 0) * (first > 0))


def copy_answers(sheets: Sheets, places: Mask) -> None:
    """Let the first half of the sheets copy the second half, at these places in seen order."""
    copiers, sources = sheets.answers.reshape(2, *places.shape)
    copied = np.empty_like(places)
    np.put_along_axis(copied, sheets.order[sheets.booklet[: len(places)]], places, axis=1)
    copied &= (copiers >= 0) & (sources >= 0)
    copiers[copied] = sources[copied]


def estimated_evidence(model: HonestModel, sheets: Sheets, rate: float) -> Floats:
    """The evidence between the two halves of some simulated sheets."""
    rarity = rarity_of(sheets.answers, model.predict(sheets)[0])
    return PairRatio(sheets, rarity, rate).weigh(*np.arange(len(rarity)).reshape(2, -1))


def _copied_places(sheets: Sheets, rate: float, rng: np.random.Generator) -> Mask:
    """Nothing, scattered items or one run, as likely as the likelihood ratio supposes."""
    copiers, sources = np.split(sheets.answers, 2)
    answered = (copiers >= 0) & (sources >= 0)
    pairs = len(answered)
    place = np.take_along_axis(answered, sheets.order[sheets.booklet[:pairs]], axis=1).cumsum(1)
    shared = place[:, -1:]
    one_end = rng.integers(shared + 1)
    other_end = (one_end + 1 + rng.integers(np.maximum(shared, 1))) % (shared + 1)
    run = (place > np.minimum(one_end, other_end)) & (place <= np.maximum(one_end, other_end))
    kind = ((np.arange(pairs) + rng.random()) / pairs)[rng.permutation(pairs), None]
    scattered = rng.random(answered.shape) < rate
    return np.where(kind < _RUN, run, scattered & (kind < _RUN + _SCATTERED))
