"""Rows of cells before anything is known about them, and finding the header among them."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.readers.table import Column, Row
from sidelong.readers.words import plain

TOP_ROWS = 100


class Body(NamedTuple):
    columns: list[Column]
    rows: NDArray[np.int64]


class Grid(Protocol):
    top: list[Row]  # the first rows that are not empty

    @property
    def height(self) -> int:
        """About how many rows there are in all."""

    def body(self, first: int, width: int, shortest: int) -> Body:
        """The rows from the number `first` on, each of `shortest` to `width` cells."""


def top_of(rows: Iterable[Row]) -> list[Row]:
    return list(islice((row for row in rows if any(map(str.strip, row.cells))), TOP_ROWS))


def body_of(rows: Sequence[Row], width: int) -> Body:
    padded = (c if len(c) == width else (c + [""] * width)[:width] for _, c in rows)
    cells = zip(*padded, strict=True) if rows else [()] * width
    return Body(
        [pl.Series([cell or None for cell in column], dtype=pl.String) for column in cells],
        np.array([row.number for row in rows], dtype=np.int64),
    )


def hits(row: Row, wanted: Sequence[str]) -> int:
    """How many of the wanted headers a row has."""
    return len({plain(cell) for cell in row.filled[:50]}.intersection(map(plain, wanted)))


def is_marks(row: Row) -> bool:
    """Whether a row is mostly single characters, some of which repeat, as answers are."""
    short = [cell for cell in row.filled if len(cell) == 1]
    return 2 * len(short) >= len(row.filled) and len(set(short)) < len(short)


def find_start(top: list[Row], wanted: Sequence[str]) -> int:
    """The place in `top` of the table's first row, below any titles."""
    sizes = [len(row.filled) for row in top]
    usual = max(sizes[len(top) // 2 :])
    first = next(n for n, size in enumerate(sizes) if size >= 0.75 * usual)
    best, most = None, 0
    for place, row in enumerate(top[: first + 12]):
        if sizes[place] < max(min(2, usual), usual / 2):
            continue
        # A wanted word far down a wide table is somebody's answer, unless titles precede it.
        varied = len(set(row.filled)) > len(set(top[first].filled))
        possible = place <= first or (
            (usual <= 4 or varied) and not _recurs(row, top[first + 1 : place] + top[place + 1 :])
        )
        if possible and (found := hits(row, wanted)) > most:
            best, most = place, found
    if best is not None:
        return best
    if usual > 2 and first + 1 < len(top) and is_marks(top[first]) > is_marks(top[first + 1]):
        return first + is_marks(top[-1])  # a key above the header
    return _below_titles(top, first) if usual <= 2 else first


def _recurs(row: Row, others: list[Row]) -> bool:
    """Whether many of a row's cells stand again in their columns, as no header's do."""
    later = {cell for other in others[:10] for cell in enumerate(other.cells) if cell[1].strip()}
    return len(later.intersection(enumerate(row.cells))) > 0.2 * len(row.filled)


def _below_titles(top: list[Row], first: int) -> int:
    """In a narrow list a title is as wide as the data; an empty row or a # sets it off."""
    while first + 1 < len(top) and top[first].filled[0].startswith("# "):
        first += 1
    stems = [re.sub(r"\d+", "", row.filled[0]) for row in top]
    for place in range(first + 1, min(first + 7, len(top))):
        if top[place].number > top[place - 1].number + 1:
            wordy = any(" " in stem or stem.endswith(":") for stem in stems[first:place])
            if wordy and set(stems[first:place]).isdisjoint(stems[place:]):
                return place
            break
    return first
