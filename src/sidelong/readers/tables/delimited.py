"""Text with a separator between cells, parsed by Polars."""

import re
from collections import Counter
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.readers import limits
from sidelong.readers.coded import Coded
from sidelong.readers.table import Column, Row, row_error
from sidelong.readers.tables.grid import Body, top_of
from sidelong.readers.threads import in_threads

BLOCK_BYTES = 16 * 2**20
_HEAD_BYTES = 2**16
_ONE_COLUMN = "\x1f"
# Polars pads a short row in silence, so each line is given this last cell to show where it ended.
_END = "\x1e"

Sizes = NDArray[np.int64]


class Delimited:
    """UTF-8 text whose lines end in a line feed, as a grid."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        stated = re.match(rb'"?sep=([,;\t|])"?[,;]*(?=\n)', data, re.IGNORECASE)
        self.data = data[stated.end() :] if stated else data
        # Some programs write a space after each separator, also before a quoted cell.
        if b' "' in self.data[:_HEAD_BYTES] and (
            spaced := re.search(rb'([,;\t|]) +"[^"\n]*" *(?:\1|\n)', self.data[:_HEAD_BYTES])
        ):
            cell = rb'(?m)(^|%b) *("[^"]*(?:""[^"]*)*") *' % re.escape(spaced[1])
            self.data = re.sub(cell, rb"\1\2", self.data)
        line = self.data.find(b"\n", _HEAD_BYTES // 8) + 1
        head = self.data[: self._block_end(0, max(_HEAD_BYTES, 8 * line))]
        self._head_size = len(head) - 1
        tried = stated[1].decode() if stated else [s for s in ",;\t|" if s.encode() in head]
        tops = {}
        for separator in tried:
            with suppress(pl.exceptions.ComputeError):
                tops[separator] = self._top(head, separator)
        cutting = {separator: merit for separator, top in tops.items() if (merit := _merit(top))}
        self.separator = max(cutting, key=cutting.__getitem__, default=_ONE_COLUMN)
        if not cutting and len(tops) == len(tried):
            with suppress(pl.exceptions.ComputeError):
                tops[_ONE_COLUMN] = self._top(head, _ONE_COLUMN)
        if self.separator not in tops:
            raise self._stray_quote()
        self.top = tops[self.separator]
        # A space that opens a string of answers is a blank, unless every cell opens with one.
        later = [cell for row in self.top for cell in row.cells[1:] if cell]
        self._spaced = sum(cell.startswith(" ") for cell in later) > 0.9 * len(later)

    @cached_property
    def height(self) -> int:
        return self.data.count(b"\n")

    def body(self, first: int, width: int, shortest: int) -> Body:
        sample = [row.cells for row in self.top if row.number >= first and len(row.cells) == width]
        columns = enumerate(zip(*sample, strict=True))
        repetitive = [place for place, cells in columns if 3 * len(set(cells)) <= len(cells)]
        size = max(BLOCK_BYTES, BLOCK_BYTES * width // 256)
        ends = [self._block_end(0, max(size, self._head_size))]
        while ends[-1] < len(self.data):
            ends.append(self._block_end(ends[-1], size))

        def load(number: int) -> tuple[list[Column], Sizes, Sizes]:
            data = self.data[ends[number - 1] if number else 0 : ends[number]]
            frame, sizes = self._parse(data, self.separator, width, skip=0 if number else first - 1)
            if self._spaced:
                frame = frame.with_columns(pl.exclude("column_0").str.strip_prefix(" "))
            cells = frame.get_columns()
            loaded: list[Column] = list(cells[:width])
            coded = Coded.of_each([cells[place] for place in repetitive])
            for place, column in zip(repetitive, coded, strict=True):
                loaded[place] = column
            return loaded, sizes, _ragged(frame, sizes, width, shortest)

        try:
            blocks = in_threads(load, range(len(ends)))
        except pl.exceptions.ComputeError:
            raise self._stray_quote() from None
        row = first
        for _, sizes, ragged in blocks:
            for index in ragged:
                code = "tables.long_row" if sizes[index] > width else "tables.short_row"
                raise row_error(self.path, row + index, code, cells=sizes[index], width=width)
            row += len(sizes)
        stacks = zip(*(block[0] for block in blocks), strict=True)
        return Body([_stacked(parts) for parts in stacks], np.arange(first, row))

    def _top(self, head: bytes, separator: str) -> list[Row]:
        width = 1 + max(line.count(separator.encode()) for line in head.split(b"\n", 200)[:200])
        frame, sizes = self._parse(head, separator, min(width, limits.COLUMNS))
        rows = enumerate(zip(frame.iter_rows(), sizes, strict=True), 1)
        return top_of(Row(n, [cell or "" for cell in row[:size]]) for n, (row, size) in rows)

    def _parse(
        self, data: bytes, separator: str, width: int, skip: int = 0
    ) -> tuple[pl.DataFrame, Sizes]:
        """At least `width` columns, and how many cells each row had."""
        ending = f"{separator}{_END}\n"
        quoted = b'"' in data and re.search(rb'(?m)(^|[,;\t|])"', data)
        marked = (data if data.endswith(b"\n") else data + b"\n").replace(b"\n", ending.encode())
        while True:
            frame = pl.read_csv(
                marked,
                has_header=False,
                separator=separator,
                quote_char='"' if quoted else None,
                schema={f"column_{n}": pl.String for n in range(width + 1)},
                truncate_ragged_lines=True,
                missing_columns="insert",
                extra_columns="ignore",
            )
            broken_cells = len(frame) * (len(ending) - 1) < len(marked) - len(data) - len(ending)
            frame = frame[skip:]
            sizes = np.full(len(frame), width)
            odd = frame[:, width].ne_missing(_END)
            if not odd.any():
                break
            ended = frame.filter(odd).select(pl.all().eq_missing(_END)).to_numpy()
            if ended.any(axis=1).all():
                sizes[odd.to_numpy()] = ended.argmax(axis=1)
                ends = [name for name, n in zip(frame.columns, ended.T, strict=True) if n.any()]
                frame = frame.with_columns(pl.col(ends).replace(_END, None))
                break
            limits.check_limit(self.path, width + 1, limits.COLUMNS, "columns")
            width = min(2 * width, limits.COLUMNS)
        if broken_cells:
            frame = frame.select(pl.all().str.replace_all(ending, "\n", literal=True))
        return frame[:, :width], sizes

    def _block_end(self, start: int, size: int) -> int:
        """The first line's end after `size` bytes that is not inside quotes."""
        data = self.data
        end = data.find(b"\n", start + size) + 1 or len(data)
        quotes = data.count(b'"', start, end) if data.find(b'"', start, end) >= 0 else 0
        while quotes % 2 and (closing := data.find(b'"', end)) >= 0:
            further = data.find(b"\n", closing) + 1 or len(data)
            quotes, end = quotes + data.count(b'"', end, further), further
        return end

    def _stray_quote(self) -> SidelongError:
        closed = rb'(?m)(?:^|(?<=[,;\t|]))"[^"]*(?:""[^"]*)*"(?=[,;\t|]|$)'
        before = re.sub(closed, b"", self.data).partition(b'"')[0]
        return row_error(self.path, before.count(b"\n") + 1, "tables.stray_quote")


def _merit(top: list[Row]) -> float:
    """The right separator cuts the most rows into the same, large number of cells."""
    sizes = Counter(len(row.cells) - 1 for row in top)
    if 3 * sizes[0] > 2 * len(top) and len(top[-1].cells) == 1:
        return 0
    return max((rows * cuts**0.5 for cuts, rows in sizes.items()), default=0)


def _ragged(frame: pl.DataFrame, sizes: Sizes, width: int, shortest: int) -> Sizes:
    """The rows that have text past the last column, or too few cells. One cell is a footer."""
    odd = np.flatnonzero((sizes > width) | (sizes < shortest))
    if not len(odd):
        return odd
    filled = frame[odd].select(pl.all().str.contains(r"\S").fill_null(False)).to_numpy()
    short = (sizes[odd] < shortest) & (filled.sum(axis=1) > 1)
    return odd[short | filled[:, width:].any(axis=1)]


def _stacked(parts: Any) -> Column:
    return Coded.joined(parts) if isinstance(parts[0], Coded) else pl.concat(parts)
