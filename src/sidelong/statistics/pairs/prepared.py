"""Preparing an index for an exam once, and evaluating it on listed pairs or on all of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from sidelong.compute.blocks import Block, Scheduler, pair_blocks
from sidelong.compute.pairs import Links, Sets, search_pairs
from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.statistics.pairs.declarations import Index, find_index, find_indices
from sidelong.statistics.pairs.inputs import Flags, Floats, Inputs, Pairs, Rows, Scorer, Values
lazy from sidelong.models import Model

BLOCK_SIZE = 512
_LISTED_AT_ONCE = 2048


class Scored(NamedTuple):
    """Pairs of rows with their values. A symmetric index lists a pair once, in either order."""

    copiers: Rows
    sources: Rows
    statistic: Floats
    log_p: Floats

    def take(self, places: Rows | Flags | slice) -> Scored:
        copiers, sources, statistic, log_p = self
        return Scored(copiers[places], sources[places], statistic[places], log_p[places])

    @classmethod
    def joined(cls, parts: Iterable[Scored]) -> Scored:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def strongest_first(self) -> Scored:
        """Each unordered pair once, in its stronger direction, by rising p-value."""
        low, high = np.minimum(self.copiers, self.sources), np.maximum(self.copiers, self.sources)
        order = np.lexsort((self.copiers, high, low, self.log_p))
        _, firsts = np.unique((low << 32 | high)[order], return_index=True)
        return self.take(order[np.sort(firsts)])


@dataclass(frozen=True, eq=False)
class PreparedIndex:
    """An index ready for one exam. It may be shared between threads or sent to a cluster.

    `obstacle` says why the index is undefined for the whole exam; its values are then all NaN.
    """

    index: Index
    n_people: int
    scorer: Scorer
    obstacle: str | None = None

    @property
    def why_undefined(self) -> str:
        """The reason for a NaN statistic."""
        return self.obstacle or self.index.undefined

    @property
    def n_tests(self) -> int:
        """The pairs of the exam, ordered if the index is directional."""
        return self.index.tests_among(self.n_people)

    def on_pairs(self, copiers: ArrayLike, sources: ArrayLike) -> Values:
        """The values of the ordered pairs of these rows."""
        rows = np.array([copiers, sources], dtype=np.int64).reshape(2, -1)
        statistic, log_p = np.empty((2, rows.shape[1]))
        for first in range(0, rows.shape[1], _LISTED_AT_ONCE):
            some = slice(first, first + _LISTED_AT_ONCE)
            people, places = np.unique(rows[:, some].ravel(), return_inverse=True)
            ours, theirs = places.reshape(2, -1)
            statistic[some], log_p[some] = self.scorer(Pairs(people, ours, theirs))
        return Values(statistic, log_p)

    def on_block(self, block: Block) -> Scored:
        """Every pair of the block, in both directions if the index is directional."""
        pairs = _pairs_of(block, self.index.directional)
        return Scored(pairs.people[pairs.copiers], pairs.people[pairs.sources], *self.scorer(pairs))

    def blocks(self, size: int = BLOCK_SIZE) -> Iterator[Block]:
        return pair_blocks(0, self.n_people, size)

    def pairs_below(self, p: float, scheduler: Scheduler | None = None) -> Scored:
        """The pairs whose p-value is at most `p` in either direction, strongest first.

        `prepared.pairs_below(alpha / prepared.n_tests)` screens with a Bonferroni bound.
        """
        find, everybody = partial(_links_below, np.log(p), self), Sets.one(np.arange(self.n_people))
        a, b, _ = search_pairs(find, everybody, scheduler or Scheduler(), BLOCK_SIZE)
        copiers, sources = (np.append(a, b), np.append(b, a)) if self.index.directional else (a, b)
        return Scored(copiers, sources, *self.on_pairs(copiers, sources)).strongest_first()


def prepare(
    exam: Exam, name: str, model: Model | str | None = None, abilities: ArrayLike | None = None
) -> PreparedIndex:
    """Prepare an index for an exam with one version.

    An index that needs a model gets a nominal fit with priors unless `model` is given, and
    maximum-likelihood abilities on [-4, 4] unless `abilities` are. Under a right/wrong model
    any two wrong answers match.
    """
    return prepare_from(Inputs(exam, model, abilities), find_index(name))


def prepare_from(inputs: Inputs, index: Index) -> PreparedIndex:
    """Prepare an index from inputs that several indices can share."""
    obstacle = obstacle_to(index, inputs.exam)
    scorer = _undefined if obstacle else resolve_name(f"{__package__}.{index.maker}")(inputs)
    return PreparedIndex(index, inputs.exam.n_people, scorer, obstacle)


def obstacle_to(index: Index, exam: Exam) -> Note | None:
    """What the index needs and the exam lacks, if anything."""
    if "key" in index.needs and (exam.keys is None or not exam.keys.any()):
        return Note("index.needs_key")
    if "options" in index.needs and exam.right_wrong:
        return Note("index.needs_options")
    if "times" in index.needs and exam.times is None:
        return Note("index.needs_times")
    return None


def obstacle_to_testing(index: Index, exam: Exam) -> Note | None:
    """Why the index gives no p-values on this exam, if it does not."""
    return obstacle_to(index, exam) if index.has_tail else Note("index.no_tail")


def obstacle_to_deciding(index: Index, exam: Exam) -> Note | None:
    """Why simulated honest exams cannot set a threshold for the index, if they cannot."""
    simulated = Note("index.times_not_simulated") if "times" in index.needs else None
    return simulated or obstacle_to_testing(index, exam)


def index_columns(
    exam: Exam,
    rows_a: ArrayLike,
    rows_b: ArrayLike,
    names: str | Iterable[str],
    model: Model | str | None = None,
) -> pl.DataFrame:
    """The columns `NAME` and `NAME_log10_p` of each index, for these unordered pairs of rows.

    A directional index is given in its stronger direction. An undefined value is null, as are
    those of two people who sat different versions. An index without a tail has one column.
    """
    indices = find_indices(names)
    pairs = np.array([rows_a, rows_b], dtype=np.int64).reshape(2, -1)
    values = np.full((len(indices), 2, pairs.shape[1]), np.nan)
    for rows, part in exam.by_version():
        within = np.isin(pairs, rows).all(axis=0)
        if within.any():
            a, b = np.searchsorted(rows, pairs[:, within])
            inputs = Inputs(part, model, rows=np.union1d(a, b))
            for index, table in zip(indices, values, strict=True):
                table[:, within] = _stronger_direction(prepare_from(inputs, index), a, b)
    columns = {}
    for index, (statistic, log_p) in zip(indices, values, strict=True):
        columns[index.name] = statistic
        if index.has_tail:
            columns[f"{index.name}_log10_p"] = log_p / np.log(10)
    return pl.DataFrame(columns, nan_to_null=True)


def _stronger_direction(prepared: PreparedIndex, a: Rows, b: Rows) -> Floats:
    forth = np.array(prepared.on_pairs(a, b))
    if not prepared.index.directional:
        return forth
    back = np.array(prepared.on_pairs(b, a))
    tie = (back[1] == forth[1]) & (back[0] > forth[0])
    return np.where(np.isnan(forth[1]) | (back[1] < forth[1]) | tie, back, forth)


def _undefined(pairs: Pairs) -> Values:
    return Values(*np.full((2, len(pairs.copiers)), np.nan))


def _links_below(log_p: float, prepared: PreparedIndex, block: Block) -> Links:
    scored = prepared.on_block(block)
    scored = scored.take(np.flatnonzero(scored.log_p <= log_p)).strongest_first()
    return Links(scored.copiers, scored.sources, -scored.log_p)


def _pairs_of(block: Block, ordered: bool) -> Pairs:
    """The block's pairs, source by source."""
    a, b = np.arange(block.first, block.last), np.arange(block.start, block.stop)
    people = np.union1d(a, b)
    ours, theirs = np.searchsorted(people, a), np.searchsorted(people, b)
    both = np.empty((2, 1 + ordered, len(a) * len(b)), dtype=np.int64)
    for way, (copiers, sources) in enumerate([(theirs, ours), (ours, theirs)][: 1 + ordered]):
        grid = both[:, way].reshape(2, len(sources), len(copiers))
        grid[0], grid[1] = copiers, sources[:, None]
    if block.last <= block.start:
        return Pairs(people, *both.reshape(2, -1))
    inside = both[0] > both[1]
    inside[1:] = both[0, 1:] < both[1, 1:]
    return Pairs(people, both[0][inside], both[1][inside])
