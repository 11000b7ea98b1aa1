"""Items whose answers go together beyond ability: parts of one question, near-duplicates, lessons.

An item may depend on earlier ones. Its chances are then those among the other people who gave
the same earlier answer, shrunk toward what ability predicts. Whoever shares a whole set of
answers with somebody is among those people, so the set counts about once.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, gammaln

from sidelong.models.honest.sheets import Floats, Mask, Rows
from sidelong.tuning import LINKS

_MOST_CELLS = 1_000_000  # of the tables of two items' options; it limits how far back to look
_ITEMS_AT_ONCE = 64
_NEGLIGIBLE, _MOST_PARENTS = 0.1, 4
_PART = re.compile(r"(.*\d[^\W\d]?)[\W_]*[^\W\d_]\)?")


class ItemLinks(NamedTuple):
    """One entry a link. The tables are (links, the parent's options, the child's options)."""

    child: Rows
    parent: Rows
    weight: Floats  # the chance that the link is real
    strength: Floats  # how many people ability's prediction is worth
    observed: Floats
    expected: Floats

    def adjust(self, answers: NDArray[np.int8], chances: Floats, counted: Mask) -> None:
        """Condition `chances` on the parents' answers. `counted` people are in the tables.

        A person may slip on any one item of a set, so the parent that best foretells them is used,
        and none if they slipped on this one.
        """
        options = np.arange(chances.shape[2])
        for child in np.unique(self.child):
            plain, own = chances[:, child].copy(), answers[:, child, None] == options
            best = (plain * own).sum(axis=1)
            for link in np.flatnonzero(self.child == child):
                context, weight = answers[:, self.parent[link]], self.weight[link]
                rows = np.flatnonzero((context >= 0) & (answers[:, child] >= 0))
                seen = self.observed[link, context[rows]] - own[rows] * counted[rows, None]
                usual = _shares(self.expected[link])[context[rows]]
                linked = plain[rows] * (seen / usual + self.strength[link])
                linked *= weight / linked.sum(axis=1, keepdims=True)
                linked += (1 - weight) * plain[rows]
                better = linked[own[rows]] > best[rows]
                chances[rows[better], child] = linked[better]
                best[rows[better]] = linked[own[rows]][better]

    def dependence(self, items: Sequence[str]) -> Floats:
        """The chance that each item follows an earlier one, by its answers or by its name."""
        dependent = np.ones(len(items))
        firsts = np.unique(questions_of(items), return_index=True)[1]
        dependent[firsts] = 0
        np.maximum.at(dependent, self.child, self.weight)
        return dependent

    def sets(self) -> list[Rows]:
        """The items joined by links that are more likely real than not."""
        root: dict[int, int] = {}
        likely = self.weight > 0.5
        for child, parent in zip(self.child[likely], self.parent[likely], strict=True):
            root.setdefault(child, root.setdefault(parent, parent))
        return [np.sort([i for i in root if root[i] == r]) for r in sorted(set(root.values()))]


NO_LINKS = ItemLinks(*np.empty((6, 0), np.int64))


def questions_of(items: Sequence[str]) -> Rows:
    """A number an item, shared by those named like parts of one question: 7a, 7b."""
    stems = [found[1] if (found := _PART.fullmatch(name)) else name for name in items]
    return np.unique(stems, return_inverse=True)[1]


def find_links(answers: NDArray[np.int8], chances: Floats, questions: Rows) -> ItemLinks:
    """Weigh each item's possible parents, under odds of a link that are learnt from all items."""
    _, items, options = chances.shape
    chosen = (answers[..., None] == np.arange(options)).astype(np.float32)
    chances = chances * (answers >= 0)[..., None]
    reach = int(
        np.clip(_MOST_CELLS // (items * options**2), LINKS.near, max(items - 1, LINKS.near))
    )
    log_factors = np.full((items, reach, len(LINKS.strengths)), -np.inf)  # by distance, from 1
    for first in range(1, items, _ITEMS_AT_ONCE):
        children = np.arange(first, min(first + _ITEMS_AT_ONCE, items))
        parents = np.arange(max(first - reach, 0), children[-1])
        distance = children - parents[:, None]
        p, c = np.nonzero((distance > 0) & (distance <= reach))
        observed, expected = (
            np.tensordot(chosen[:, parents], each[:, children], (0, 0))[p, :, c]
            for each in (chosen, chances)
        )
        named = (questions[parents[p]] == questions[children[c]])[:, None] * np.log(LINKS.named)
        log_factors[children[c], distance[p, c] - 1] = _log_factors(observed, expected) + named
    log_odds = _log_odds(log_factors)
    of_parent = np.logaddexp.reduce(log_odds, axis=2)
    least = np.sort(of_parent, axis=1)[:, -min(_MOST_PARENTS, reach), None]
    child, back = np.nonzero((expit(of_parent) > _NEGLIGIBLE) & (of_parent >= least))
    parent, of_link = child - back - 1, of_parent[child, back]
    tables = (np.einsum("plu,plv->luv", chosen[:, parent], x[:, child]) for x in (chosen, chances))
    strength = np.exp(np.exp(log_odds[child, back] - of_link[:, None]) @ np.log(LINKS.strengths))
    return ItemLinks(child, parent, expit(of_link), strength, *tables)


def _shares(expected: Floats) -> Floats:
    return (expected + 1e-4) / (expected + 1e-4).sum(axis=-1, keepdims=True)


def _log_factors(observed: Floats, expected: Floats) -> Floats:
    """(pairs, strengths): Dirichlet around the expected shares, against those shares."""
    cells = np.nonzero(observed)
    counts, shares, people = observed[cells], _shares(expected)[cells], observed.sum(axis=2)
    factors = []
    for strength in LINKS.strengths:
        prior = strength * shares.astype(np.float64)
        terms = gammaln(counts + prior) - gammaln(prior) - counts * np.log(shares)
        totals = gammaln(people.astype(np.float64) + strength) - gammaln(strength)
        factors.append(np.bincount(cells[0], terms, len(observed)) - totals.sum(axis=1))
    return np.column_stack(factors)


def _log_odds(log_factors: Floats) -> Floats:
    """Of each parent and strength against none. A parent is the item before, a near one or any."""
    distance = np.arange(1, log_factors.shape[1] + 1)
    possible = np.isfinite(log_factors)
    ranges = [possible & (distance <= most)[:, None] for most in (1, LINKS.near, np.inf)]
    priors = [each / np.maximum(each.sum(axis=(1, 2), keepdims=True), 1) for each in ranges]
    top = np.maximum(log_factors.max(axis=(1, 2), keepdims=True), 0)
    by_range = np.array(priors) * np.exp(log_factors - top)
    fits = np.vstack([np.exp(-top).ravel(), by_range.sum(axis=(2, 3))])
    usual = np.array([1 - 3 * LINKS.share, *[LINKS.share] * 3])
    shares = usual
    for _ in range(30):
        total = shares @ fits
        counts = (shares[:, None] * fits / total).sum(axis=1) + LINKS.pseudo_items * usual
        shares = counts / counts.sum()
    prior = np.tensordot(shares[1:] / shares[0], np.array(priors), 1)
    return np.log(np.maximum(prior, 1e-300)) + log_factors
