"""Opening a file of any kind that holds a table."""

from __future__ import annotations

import hashlib
import io
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.readers import limits
from sidelong.readers.table import Table
from sidelong.readers.tables import workbook
from sidelong.readers.tables.delimited import Delimited
from sidelong.readers.tables.frames import table_of
from sidelong.readers.tables.grid import Grid, Row, find_start, hits
from sidelong.readers.threads import in_background
from sidelong.readers.words import counted, listing, plain, tidy

_SUMMARY = re.compile(
    r"(overall|group|class|grand)?(totals?|average|mean|median|sum|summe|moyenne)|pointspossible"
)
_NOT_TEXT = re.compile(rb"%PDF|\x1f\x8b|\x89PNG|\xff\xd8\xff|\{\\rtf")


@dataclass(frozen=True, eq=False)
class File:
    path: Path
    data: bytes
    sha256: Future[str]

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> File:
        path = Path(path)
        try:
            limits.check_limit(str(path), path.stat().st_size, limits.FILE_BYTES, "bytes")
            data = path.read_bytes()
        except FileNotFoundError:
            raise SidelongError(f"There is no file {path}. Check its name and folder.") from None
        except IsADirectoryError:
            raise SidelongError(f"{path} is a folder. Name a file in it.") from None
        except OSError as error:
            raise SidelongError(
                f"{path} cannot be read: {error.strerror}. Check that you may read it and that "
                "no other program has it open."
            ) from None
        return cls(path, data, in_background(lambda: hashlib.sha256(data).hexdigest()))

    @property
    def is_text(self) -> bool:
        return not self.data.startswith((*workbook.SIGNATURES, b"PAR1"))

    @cached_property
    def utf8(self) -> bytes:
        from bs4.dammit import UnicodeDammit

        decoded = UnicodeDammit(self.data, user_encodings=["utf-8", "windows-1252"])
        text = (decoded.unicode_markup or "").rstrip("\x1a")
        if _NOT_TEXT.match(self.data) or text.count("\0", 0, 2000) > 3:
            raise SidelongError(
                f"{self.path} is not a table that can be read. Save it as CSV (UTF-8), as an "
                "Excel or OpenDocument workbook, or as Parquet; unpack it if it is compressed."
            )
        if text and decoded.contains_replacement_characters:
            raise SidelongError(
                f"{self.path} is not in UTF-8, UTF-16 or Windows-1252. Save it as CSV (UTF-8)."
            )
        if re.match(r"\s*(<(!doctype|html|\?xml|table)|\[?\s*\[?\{\s*\")", text[:200].lower()):
            raise SidelongError(f"{self.path} holds HTML, XML or JSON. Export it as CSV instead.")
        # Encoding a large file again would only copy it.
        unchanged = text.isascii() and len(text) == len(self.data)
        return self.data if unchanged else text.encode(errors="replace")

    def stamp(self, table: Table) -> Table:
        return replace(table, path=self.path, sha256=self.sha256.result())

    def table(
        self,
        wanted: Sequence[str],
        is_header: Callable[[Row], bool],
        *,
        sheet: str | None = None,
        of_answers: Callable[[tuple[str, ...], Callable[[], int]], None] | None = None,
    ) -> Table:
        """The file's table.

        `of_answers` marks the main file, whose rows must be whole. It is shown the header and a
        way to count the rows before they are loaded, so that it can refuse early.
        """
        name = str(self.path)
        if self.data.startswith(b"PAR1"):
            return self.stamp(self._parquet(of_answers))
        grid: Grid
        others: tuple[str, ...] = ()
        notes, separator = [], ""
        if self.is_text:
            grid = text = Delimited(name, self.utf8)
            separator = text.separator
        else:
            grid, others = workbook.open_worksheet(
                name, self.data, sheet, () if of_answers else wanted
            )
            if others and sheet is None:
                notes.append(f"Of {name}, the sheet {grid.title} was read, not {listing(others)}.")
        if not grid.top:
            raise SidelongError(f"{name} is empty. Check that it is the right file.")
        start = find_start(grid.top, wanted)
        row = grid.top[start]
        if is_header(row):
            header, first, shortest = tuple(map(tidy, row.cells)), row.number + 1, row.extent
        else:
            while start and _continues(grid.top[start - 1], grid.top[start]):
                start -= 1
            widths = [len(each.cells) for each in grid.top[start:]]
            header, first = ("",) * max(widths), grid.top[start].number
            shortest = max(each.extent for each in grid.top[start:])
        if start:
            notes.append(f"Skipped {counted(start, 'row')} above the table in {name}.")
        limits.check_limit(name, len(header), limits.COLUMNS, "columns")
        if of_answers:
            could_be_too_many = len(self.data) > limits.PEOPLE * len(header)
            of_answers(header, lambda: grid.height - first + 1 if could_be_too_many else 0)
        columns, rows = grid.body(first, len(header), shortest if of_answers else 0)
        table = Table(name, header, tuple(columns), rows, None, "", tuple(notes), separator, others)
        return self.stamp(_without_summaries(without_empties(table)))

    def _parquet(self, vet: Callable[[tuple[str, ...], Callable[[], int]], None] | None) -> Table:
        try:
            frame = pl.scan_parquet(io.BytesIO(self.data))
            if vet:
                vet(tuple(frame.collect_schema()), lambda: frame.select(pl.len()).collect().item())
            table = table_of(frame, str(self.path))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            raise SidelongError(f"{self.path} is a damaged Parquet file. Write it again.") from None
        return without_empties(table)


def read_table(
    path: Any, *, wanted: Sequence[str] = (), headerless: bool = False, sheet: str | None = None
) -> Table:
    """Read a side file, in any encoding, separator or workbook format, or take a data frame.

    `wanted` lists headers that the table may have: they tell its header from titles above it,
    and its sheet from others. With `headerless`, a file that has none of them is all data, and
    its headers are "".
    """
    if not isinstance(path, str | os.PathLike):
        return without_empties(table_of(path))
    return File.open(path).table(
        wanted, lambda row: not headerless or hits(row, wanted) > 0, sheet=sheet
    )


def without_empties(table: Table) -> Table:
    """Without empty rows, and without empty columns that have no header."""
    table = table.without(
        place
        for place, name in enumerate(table.header)
        if not name and not any(map(str.strip, table.coded(place).used))
    )
    empty = np.arange(len(table))
    for place in range(len(table.header)):
        column = table.select([place])
        cells = (column if len(empty) == len(table) else column.take(empty)).text(0)
        empty = empty[cells.is_null().to_numpy()]
        if not len(empty):
            return table
    return table.take(np.isin(np.arange(len(table)), empty, invert=True))


def _continues(above: Row, row: Row) -> bool:
    """Whether a sparse row above a headerless table is data: a title is wordier."""
    adjacent = above.number + 1 == row.number and len(above.cells) == len(row.cells)
    return adjacent and not any(" " in cell or ":" in cell for cell in above.filled)


def _without_summaries(table: Table) -> Table:
    """Without rows of totals at either end, or a row of units below the header."""
    ends = np.unique(np.r_[0, np.arange(len(table))[-4:]]) if len(table) > 1 else np.arange(0)
    texts = [table.peek(place, ends) for place in range(min(len(table.header), 100))]
    gone = []
    for index, cells in zip(ends, zip(*texts, strict=True), strict=False):
        filled = [cell for cell in cells if cell]
        units = index == 0 and all(re.fullmatch(r"[(\[]\D{2,}[)\]]", cell) for cell in filled)
        if filled and (units or filled == ["```"] or _SUMMARY.fullmatch(plain(filled[0]))):
            gone.append(index)
    if not gone:
        return table
    note = f"Skipped totals and the like in {table.name}: row {listing(table.rows[gone])}."
    kept = table.take(np.isin(np.arange(len(table)), gone, invert=True))
    return replace(kept, notes=(*table.notes, note))
