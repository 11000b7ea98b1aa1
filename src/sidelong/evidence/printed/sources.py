"""Telling a copier's source from the others who resemble it.

Whoever copies an able person on another version resembles every able person on that version.
Only the source's own wrong letters, or a seat, single the source out.
"""

from typing import NamedTuple

import numpy as np

from sidelong.compute.pairs import Links
from sidelong.engine.comparisons import Comparisons
from sidelong.evidence.printed.ratio import NOTHING
from sidelong.models.honest.sheets import Floats, Rows
from sidelong.tuning import PRINTED


class Claims(NamedTuple):
    """Pairs in one direction, with the log likelihood ratio of each."""

    copiers: Rows
    sources: Rows
    evidence: Floats

    def log_odds(self, comparisons: Comparisons) -> Floats:
        """A source is as likely to be in each placement as in any other."""
        shares = [
            comparisons.holds(name, self.copiers, self.sources) / count
            for name, count in comparisons.counts.items()
            if count
        ]
        return self.evidence + np.log(np.sum(shares, axis=0))


class Sources(NamedTuple):
    """For each person the likeliest source, its log odds, and those of all others together."""

    comparisons: Comparisons
    likeliest: Rows
    top: Floats
    rest: Floats
    unlisted: Floats  # the log odds of sources that no claim names

    @classmethod
    def among(cls, claims: Claims, comparisons: Comparisons) -> Sources:
        copiers, odds = claims.copiers, claims.log_odds(comparisons)
        order = np.argsort(-odds, kind="stable")
        best = order[np.unique(copiers[order], return_index=True)[1]]
        likeliest = np.full(comparisons.people, -1)
        top, rest, unlisted = np.full((3, comparisons.people), NOTHING)
        likeliest[copiers[best]], top[copiers[best]] = claims.sources[best], odds[best]
        np.logaddexp.at(rest, np.delete(copiers, best), np.delete(odds, best))
        return cls(comparisons, likeliest, top, rest, unlisted)

    def lead(self, claims: Claims) -> Floats:
        """The log odds on each claim's source against its rivals."""
        copiers, sources, _ = claims
        rivals = np.where(self.likeliest[copiers] == sources, self.rest[copiers], self.top[copiers])
        return claims.log_odds(self.comparisons) - np.logaddexp(rivals, self.unlisted[copiers])

    def evidence(self, claims: Claims) -> Floats:
        """That of the claims, so far as no other source would explain the letters as well."""
        kept = np.interp(self.lead(claims), PRINTED.source_odds, (0, 1))
        return np.minimum(claims.evidence, claims.evidence * kept)


def thinned(links: Links, most: int) -> Links:
    """The strongest links and, past those, the best of each person whom many resemble."""
    places, ends = np.arange(len(links.a)), np.array([links.a, links.b])
    count, best = np.bincount(ends.ravel()), np.full(ends.max() + 1, len(places))
    np.minimum.at(best, ends.ravel(), np.tile(places, 2))
    hub = ends[count[ends].argmax(axis=0), places]
    return links.take((places < most) | (best[hub] == places))
