"""Completing a map that gives positions only, where the options were shuffled too.

The keys pair the right options, and how often each was chosen may pair the wrong ones. A question
that this leaves in doubt becomes an item for each version, so that no match is ever a guess.
"""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import gammaln

from sidelong.data.notes import Note
from sidelong.readers.options import Accepted
from sidelong.readers.sheets import Item, RawSheets, Request
from sidelong.readers.version_map import VersionMap, bubble_of
from sidelong.readers.versions import Versions

_SURE = 0.9
_SHUFFLED = 1 / 3  # where more of the keys disagree, those that agree do so by luck
_MOST_OPTIONS, _MOST_VERSIONS = 7, 12
_EVENNESS = 1.0  # of the options' popularity, as a Dirichlet prior
_OTHER_QUESTION = np.log(0.02)  # the chance that the map pairs different questions

Order = tuple[int, ...]


class Tally(NamedTuple):
    """One question on one version, by bubble."""

    counts: dict[int, int]
    key: frozenset[int]

    @classmethod
    def of(cls, item: Item, accepted: frozenset[str] | None) -> Tally:
        counts = {bubble_of(label): count for label, count in item.given.items()}
        counts.pop(-1, None)
        return cls(counts, frozenset(map(bubble_of, accepted or ())))

    @property
    def usual(self) -> frozenset[int]:
        return self.key or frozenset(sorted(self.counts, key=lambda n: (self.counts[n], n))[-1:])


def completed(
    order: VersionMap,
    sheets: RawSheets,
    versions: Versions,
    accepted: Accepted | None,
    request: Request,
) -> VersionMap:
    placings = (placing for theirs in order.placings.values() for placing in theirs.values())
    if any(placing.order for placing in placings) or len(versions.names) > _MOST_VERSIONS:
        return order
    tallies = _tallies(order, sheets, versions, accepted)
    differing = _differing(tallies)
    inverse = order.inverse() if accepted and differing else None
    if inverse and not _differing(_tallies(inverse, sheets, versions, accepted)):
        request.notes.append(Note("versions.map_inverted", file=order.table.file))
        return inverse
    # Without a key, the commonest answers differ on hard questions by chance.
    if len(differing) <= len(tallies) * (_SHUFFLED if accepted else 0.5):
        tallies = {name: tallies[name] for name in differing if accepted}
    found = {name: _orders(theirs) for name, theirs in tallies.items()}
    if matched := [name for name, orders in found.items() if orders]:
        request.notes.append(Note("versions.options_matched", items=matched))
    apart = [name for name, orders in found.items() if not orders]
    order = order.with_options({name: found[name] for name in matched}).apart(apart)
    if apart:
        names = [name for name in order.items if name in order.questions]
        count, file = len(apart), order.table.file
        request.notes.append(
            Note("versions.options_not_aligned", items=names, count=count, file=file)
        )
    return order


def _tallies(
    order: VersionMap, sheets: RawSheets, versions: Versions, accepted: Accepted | None
) -> dict[str, dict[str, Tally]]:
    """By question and version, for questions that are answered in bubbles."""
    tallies: dict[str, dict[str, Tally]] = {}
    for number, (version, part) in enumerate(
        zip(versions.names, versions.parts(sheets), strict=True)
    ):
        for name, column in order.columns(version, sheets).items():
            if (item := part.items[column]).marks:
                tally = Tally.of(item, accepted[number][column] if accepted else None)
                tallies.setdefault(name, {})[version] = tally
    return {name: tallies[name] for name in order.items if name in tallies}


def _differing(tallies: dict[str, dict[str, Tally]]) -> list[str]:
    usual = {
        name: [t.usual for t in theirs.values() if t.usual] for name, theirs in tallies.items()
    }
    return [name for name, keys in usual.items() if keys and not frozenset.intersection(*keys)]


def _orders(tallies: dict[str, Tally]) -> dict[str, Order]:
    """Each version's order of the first one's options; none unless all are established."""
    first, *_ = tallies.values()
    bubbles = [bubble for tally in tallies.values() for bubble in (*tally.counts, *tally.key)]
    if not bubbles or min(bubbles) < 0 or (width := max(bubbles) + 1) > _MOST_OPTIONS:
        return {}
    every = np.array(list(permutations(range(width))))
    pooled, orders = np.zeros(width), dict[str, Order]()
    for version, tally in tallies.items():
        counts = np.array([tally.counts.get(bubble, 0) for bubble in range(width)])
        best = every[0]
        if orders:
            keyed = np.isin(every[:, sorted(tally.key)], sorted(first.key)).all(axis=1)
            possible = every[keyed] if first.key else every
            if (best := _established(possible, pooled, counts)) is None:
                return {}
        pooled[best] += counts
        orders[version] = tuple(best.tolist())
    return orders


def _established(
    orders: NDArray[np.int64], pooled: NDArray[np.float64], counts: NDArray[np.int64]
) -> NDArray[np.int64] | None:
    """The order under which these counts come from the same popularities as those pooled."""

    def log_chance(tally: NDArray[np.float64]) -> NDArray[np.float64]:
        prior = np.full(len(counts), _EVENNESS)
        one, other = (gammaln(a).sum(-1) - gammaln(a.sum(-1)) for a in (tally + prior, prior))
        return np.asarray(one - other)

    if not len(orders):
        return None
    fits = log_chance(pooled[orders] + counts) - np.log(len(orders))
    unrelated = _OTHER_QUESTION + log_chance(pooled) + log_chance(counts.astype(np.float64))
    best = orders[fits.argmax()]
    same = (orders == best)[:, counts > 0].all(axis=1)
    share = np.logaddexp.reduce(fits[same]) - np.logaddexp.reduce([*fits, unrelated])
    return best if share >= np.log(_SURE) else None
