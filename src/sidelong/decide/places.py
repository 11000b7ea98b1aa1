"""Who sat near whom."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.engine.search import Spans

Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]

# From nearest to farthest. A pair belongs to its own placement and to each wider one.
BESIDE, AROUND, TOGETHER, ANYWHERE = "side by side", "next row", "same group", "anywhere"
_STEPS = {BESIDE: [(0, 1)], AROUND: [(1, -1), (1, 0), (1, 1)]}


def group_labels(exam: Exam, column: str | None) -> pl.Series | None:
    """Each person's group: the named column, or else the room of their seat."""
    if column is None:
        rooms = None if exam.seats is None else exam.seats["room"]
        return rooms if rooms is not None and rooms.drop_nulls().n_unique() > 1 else None
    known = [] if exam.attributes is None else exam.attributes.columns
    matching = [name for name in known if name.strip().casefold() == column.strip().casefold()]
    if exam.attributes is None or not matching:
        have = f"Its columns about people are: {', '.join(known)}." if known else "Add that column."
        raise SidelongError(f"The exam has no column {column!r} to group people by. {have}")
    labels = exam.attributes[matching[0]].cast(pl.String).str.strip_chars().replace("", None)
    # "Room A" and "room a" are one room, under its first spelling in alphabetical order.
    spelling = pl.col("label").min().over(pl.col("label").str.to_lowercase())
    return labels.to_frame("label").select(spelling)["label"]


@dataclass(frozen=True, eq=False)
class Places:
    """The places of the people of one version."""

    people: int
    groups: Rows | None  # a number a person; -1 where unknown
    neighbours: dict[str, tuple[Rows, Rows]]  # the pairs (a < b) at each distance
    teams: NDArray[np.int32] | None
    within: bool  # only people of one group are compared

    @classmethod
    def of(cls, exam: Exam, labels: pl.Series | None, within: bool) -> Places:
        groups = None
        if labels is not None:
            groups = labels.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
        places = cls(exam.n_people, groups, {}, exam.teams, within)
        if exam.seats is not None:
            for placement, steps in _STEPS.items():
                a, b = _seated_apart_by(exam.seats, steps)
                compared = places.compared(a, b)
                places.neighbours[placement] = a[compared], b[compared]
        return places

    def compared(self, a: Rows, b: Rows) -> Mask:
        return ~_same(self.teams, a, b) & (_same(self.groups, a, b) | (not self.within))

    def holds(self, placement: str, a: Rows, b: Rows) -> Mask:
        """Which of these pairs (a < b) are so placed."""
        if placement == ANYWHERE:
            return np.ones(len(a), dtype=np.bool_)
        if placement == TOGETHER:
            return _same(self.groups, a, b)
        first, second = self.neighbours[placement]
        return np.isin(a * self.people + b, first * self.people + second)

    def counts(self) -> dict[str, int]:
        """The number of pairs compared in each placement, nearest first."""
        counts = {placement: len(a) for placement, (a, _) in self.neighbours.items()}
        if self.groups is not None:
            counts[TOGETHER] = self._pairs_among(self.groups)
        if not self.within:
            counts[ANYWHERE] = self._pairs_among(np.zeros(self.people, dtype=np.int64))
        return counts

    def _pairs_among(self, labels: Rows) -> int:
        rows = np.arange(self.people)
        pairs = Spans.by_label(rows, labels).pairs
        if self.teams is None:
            return pairs
        teamed = rows[(self.teams >= 0) & (labels >= 0)]
        return (
            pairs - Spans.by_label(teamed, labels * (int(self.teams.max()) + 1) + self.teams).pairs
        )


def _same(labels: NDArray[np.integer] | None, a: Rows, b: Rows) -> Mask:
    if labels is None:
        return np.zeros(len(a), dtype=np.bool_)
    return (labels[a] >= 0) & (labels[a] == labels[b])


def _seated_apart_by(seats: pl.DataFrame, steps: list[tuple[int, int]]) -> tuple[Rows, Rows]:
    """Neighbouring pairs. Rows or seats that a whole room leaves empty are not a distance."""
    place = pl.col("row", "seat")
    seated = (
        seats.select(pl.col("room").fill_null(""), place)
        .with_row_index("person")
        .drop_nulls()
        .with_columns(place.rank("dense").over("room").cast(pl.Int64))
    )
    pairs = pl.concat(
        seated.with_columns(pl.col("row") + rows, pl.col("seat") + across)
        .join(seated, on=["room", "row", "seat"])
        .select(a=pl.min_horizontal("^person.*$"), b=pl.max_horizontal("^person.*$"))
        for rows, across in steps
    ).sort("a", "b")
    return pairs["a"].to_numpy().astype(np.int64), pairs["b"].to_numpy().astype(np.int64)
