"""Text with a separator between cells."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.readers.coded import Coded
from sidelong.readers.table import Column
from sidelong.readers.tables.grid import Body, Row, body_of, top_of
from sidelong.readers.threads import in_threads

NO_SEPARATOR = "\x1f"
BLOCK_BYTES = 16 * 2**20
POLARS_FROM_BYTES = 2**16
_SNIFF_BYTES = 2**18


@dataclass
class _Block:
    """Part of a file. Its rows are numbered from 0."""

    body: Body
    height: int
    fault: tuple[int, str] | None = None


class Delimited:
    """UTF-8 text as a grid.

    Polars loads the blocks in which every line is one full row. It would pad a short row in
    silence and cannot name a bad one, so any other block goes through the csv module.
    """

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.data = name, data
        stated = re.match(rb'"?sep=([,;\t|])"?[,;]*\r?\n', data, re.IGNORECASE)
        self.separator = stated[1].decode() if stated else self._likeliest_separator()
        # A space that opens a string of answers is a blank, unless every cell opens with one.
        self.spaced = False
        self.top = self._top()[bool(stated) :]
        later = [cell for row in self.top for cell in row.cells[1:] if cell]
        opening = sum(cell.startswith(" ") for cell in later)
        if opening > 0.9 * len(later) or any(cell.startswith(' "') for cell in later):
            self.spaced = True
            self.top = self._top()[bool(stated) :]

    @cached_property
    def height(self) -> int:
        return self.data.count(b"\n")

    def body(self, first: int, width: int, shortest: int) -> Body:
        sample = [row.cells for row in self.top if row.number >= first and len(row.cells) == width]
        columns = enumerate(zip(*sample, strict=True))
        repetitive = [place for place, cells in columns if 3 * len(set(cells)) <= len(cells)]

        def load(span: tuple[int, int]) -> _Block:
            data = self.data[span[0] : span[1]]
            block = self._regular(data, width) or self._irregular(data, width, shortest)
            columns = block.body.columns
            coded = Coded.of_each([cast(pl.Series, columns[place]) for place in repetitive])
            for place, cells in zip(repetitive, coded, strict=True):
                columns[place] = cells
            return block

        blocks = in_threads(load, self._spans(self._offset_of(first), width))
        numbers = []
        for block in blocks:
            if block.fault:
                raise SidelongError(f"{self.name}, row {first + block.fault[0]}: {block.fault[1]}")
            numbers.append(block.body.rows + first)
            first += block.height
        stacks = zip(*(block.body.columns for block in blocks), strict=True)
        return Body([_stacked(parts) for parts in stacks], np.concatenate(numbers))

    def _reader(self, lines: Any, **dialect: Any) -> Any:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.spaced, **dialect)

    def _top(self) -> list[Row]:
        reader = self._reader(_lines(self.data))
        try:
            return top_of(Row(number, cells) for number, cells in enumerate(reader, 1))
        except csv.Error:
            raise SidelongError(
                f"{self.name}, near line {reader.line_num}: {_OPEN_QUOTE}"
            ) from None

    def _likeliest_separator(self) -> str:
        """The one that cuts the most rows into the same, large number of cells."""
        head = self.data[:_SNIFF_BYTES].decode(errors="ignore")
        lines = re.split(r"[\r\n]+", re.sub(r'"[^"]*"', "x", head))
        lines = [line for line in lines if line.strip()][:200]

        def merit(separator: str) -> float:
            counts = Counter(line.count(separator) for line in lines)
            if counts[0] > 2 * len(lines) / 3 and separator not in "".join(lines[-1:]):
                return 0
            return max((rows * cuts**0.5 for cuts, rows in counts.items()), default=0)

        return max(NO_SEPARATOR + ",;\t|", key=merit)

    def _offset_of(self, number: int) -> int:
        """Where the row with this number starts."""
        offset = 0

        def measured() -> Iterator[str]:
            nonlocal offset
            for line in _lines(self.data):
                offset += len(line.encode())
                yield line

        reader = self._reader(measured())
        for _ in range(number - 1):
            next(reader, None)
        return offset

    def _spans(self, start: int, width: int) -> list[tuple[int, int]]:
        """Blocks that end at a line break outside quotes."""
        data = self.data
        spans: list[tuple[int, int]] = []
        size = max(BLOCK_BYTES, BLOCK_BYTES * width // 256)
        while start < len(data) or not spans:
            end = data.find(b"\n", start + size) + 1 or len(data)
            quotes = data.count(b'"', start, end) if data.find(b'"', start, end) >= 0 else 0
            while quotes % 2 and end < len(data):
                further = data.find(b"\n", data.find(b'"', end) + 1 or len(data)) + 1 or len(data)
                quotes, end = quotes + data.count(b'"', end, further), further
            spans.append((start, end))
            start = end
        return spans

    def _regular(self, data: bytes, width: int) -> _Block | None:
        if len(data) < POLARS_FROM_BYTES or (self.spaced and b'"' in data):
            return None
        if data.endswith((b"\n\n", b"\n\r\n")) and len(data) < BLOCK_BYTES:
            data = data.rstrip(b"\r\n")
        characters = np.frombuffer(data, np.uint8)
        height = int(np.count_nonzero(characters == ord("\n"))) + (not data.endswith(b"\n"))
        cuts = characters == ord(self.separator)
        if b'"' in data:
            cuts &= ~np.logical_xor.accumulate(characters == ord('"'))
        if np.count_nonzero(cuts) != height * (width - 1):
            return None
        if self.spaced:
            data = data.replace(f"{self.separator} ".encode(), self.separator.encode())
        schema = {f"column_{place}": pl.String for place in range(width)}
        try:
            frame = pl.read_csv(data, has_header=False, separator=self.separator, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        if frame.height != height:
            return None
        return _Block(Body(list(frame.get_columns()), np.arange(height)), height)

    def _irregular(self, data: bytes, width: int, shortest: int) -> _Block:
        reader = self._reader(_lines(data))
        rows: list[Row] = []
        fault = None
        try:
            rows.extend(Row(number, cells) for number, cells in enumerate(reader))
        except csv.Error:
            fault = len(rows), _OPEN_QUOTE
        if reader.line_num > len(rows):
            fault = fault or self._open_quote(data)
        fault = fault or _ragged(rows, width, shortest)
        return _Block(body_of([row for row in rows if row.cells], width), len(rows), fault)

    def _open_quote(self, data: bytes) -> tuple[int, str] | None:
        """A cell may span lines, but a stray quote must not swallow the rows after it."""
        closed = re.sub(rb'" +(?=[,;\t|\r\n]|$)', b'"', data)
        number = 0
        try:
            for _ in self._reader(_lines(closed), strict=True):
                number += 1
        except csv.Error:
            return number, _OPEN_QUOTE
        return None


_OPEN_QUOTE = 'a quotation mark (") opens a cell that never ends. Close or remove it.'


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _ragged(rows: list[Row], width: int, shortest: int) -> tuple[int, str] | None:
    for row in rows:
        size = len(row.cells)
        if size > width and row.extent > width:
            remedy = "Remove the extra cell, or put quotes around text that holds the separator."
        elif size < shortest and len(row.filled) > 1:
            remedy = "Give it a cell for every column, with an empty one for each blank."
        else:
            continue
        return row.number, f"it has {size} cells where the header has {width}. {remedy}"
    return None


def _stacked(parts: Any) -> Column:
    return Coded.joined(parts) if isinstance(parts[0], Coded) else pl.concat(parts)
