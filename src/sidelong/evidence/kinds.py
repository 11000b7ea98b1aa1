"""The interface of a kind of evidence.

A kind is a function from a `Context` to any number of `Evidence`, such as one for each version,
or none if the inputs that it needs are missing. It is registered in `decide/registry.py`. It
gives p-values for whomever it is asked about; it knows nothing of alpha and flags nobody.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.compute.pairs import Links, Rows, Sets
from sidelong.data.notes import Note
from sidelong.engine.comparisons import ANYWHERE, Comparisons
from sidelong.models.honest.sheets import Floats

# How many honest pairs a search of everybody is expected to keep. Far fewer could be flagged at
# any alpha; the rest are the nearest misses and the seeds of rings.
EXPECTED_LINKS = 100
_MOST_GROUP_LINKS = 20_000

# What `describe` gives for each pair. `log10_p` is for a pair named beforehand.
DESCRIPTION = pl.Schema(
    {
        "log10_p": pl.Float64,
        "matches": pl.Int64,
        "shared_wrong": pl.Int64,
        "both_answered": pl.Int64,
        "expected_matches": pl.Float64,
        "longest_run": pl.Int64,
        "score_a": pl.Int64,
        "score_b": pl.Int64,
    }
)


class Evidence(ABC):
    """What one kind can say of some people, whom it numbers from 0 as its rows.

    Attributes
    ----------
    name : the kind. All evidence of one name shares one part of alpha.
    weight : the size of that part, against the weights of the other kinds present.
    people : each row's place in the course's ids.
    """

    name: str
    weight: float
    people: Rows

    def notes(self) -> Iterable[Note]:
        return ()

    def details(self, a: Rows, b: Rows) -> dict[str, pl.DataFrame]:
        """More tables for the report, by name, given the listed pairs among its people.

        People are named in the columns `id`, `id_a` and `id_b` alone.
        """
        return {}


class Weighed(NamedTuple):
    """How often an honest pair, drawn at random, shows as much as each of some pairs."""

    log_p: Floats
    log_p_near: Floats  # the same for an honest pair who share a group or sit close
    kind: NDArray[np.str_]  # what the evidence mostly rests on
    identical: NDArray[np.bool_] | bool = False  # the sheets are the same throughout


class PairEvidence(Evidence):
    """Evidence on the pairs that `comparisons` allows."""

    comparisons: Comparisons

    @abstractmethod
    def search(self, sets: Sets, expected: float) -> Links:
        """The strongest pairs within these sets, down to where chance gives `expected` of them."""

    @abstractmethod
    def weigh(self, a: Rows, b: Rows) -> Weighed:
        """Any compared pairs, whether or not a search finds them."""

    @abstractmethod
    def describe(self, a: Rows, b: Rows) -> pl.DataFrame:
        """The columns of DESCRIPTION for any compared pairs. Here `a` may be above `b`."""

    @property
    def counts(self) -> dict[str, int]:
        """The pairs that its p-values are averages over, in each placement."""
        return self.comparisons.counts

    @property
    def searched_rows(self) -> Rows:
        return np.arange(len(self.people))

    @cached_property
    def strongest(self) -> dict[str, Links]:
        """What a search finds among everybody and within groups, by placement."""
        return {
            placement: self.search(sets, expected_links(placement, sets))
            for placement, sets in self.comparisons.sets(self.searched_rows).items()
        }

    def candidates(self) -> list[tuple[Rows, Rows]]:
        """Every pair that could be flagged."""
        found = [(links.a, links.b) for links in self.strongest.values()]
        return [*found, *self.comparisons.neighbours.values()]


@dataclass(frozen=True, eq=False)
class Group:
    """Several people who stand out together.

    Attributes
    ----------
    members : the first is the centre, to whom the others are linked.
    log_p : how often a search of honest people finds any group as strong.
    member_log_p : for each member, how often anybody honest fits the group as well.
    sheet : what they share, with the columns `exam`, `version`, `item` and `answer`.
    """

    kind: str
    members: Rows
    log_p: float
    member_log_p: Floats
    sheet: pl.DataFrame


class GroupEvidence(Evidence):
    comparisons: Comparisons

    @abstractmethod
    def groups(self) -> Iterable[Group]: ...


class PersonEvidence(Evidence):
    """Evidence on people one by one. Those whom it flags are listed as one group of its name."""

    @abstractmethod
    def weigh(self, rows: Rows) -> Floats:
        """The log of how often an honest person shows as much."""


def expected_links(placement: str, sets: Sets) -> float:
    """Within groups, about one for a room of people, so that a room with many stands out."""
    if placement == ANYWHERE:
        return EXPECTED_LINKS
    return max(min(len(sets.rows) / 40, 0.01 * sets.pairs, _MOST_GROUP_LINKS), 2)
