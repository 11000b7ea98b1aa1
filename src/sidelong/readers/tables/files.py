"""Opening a file of any kind that holds a table."""

import codecs
import hashlib
import io
import logging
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
lazy from bs4.dammit import UnicodeDammit

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.readers import limits
from sidelong.readers.table import Row, Table
from sidelong.readers.tables import workbook
from sidelong.readers.tables.delimited import Delimited
from sidelong.readers.tables.frames import table_of
from sidelong.readers.tables.grid import Grid, find_start, hits
from sidelong.readers.threads import in_background
from sidelong.readers.words import plain, tidy

_SUMMARY = re.compile(
    r"(overall|group|class|grand)?(totals?|average|mean|median|sum|summe|moyenne)|pointspossible"
)
_NOT_TEXT = re.compile(rb"%PDF|\x1f\x8b|\x89PNG|\xff\xd8\xff|\{\\rtf")

# Text that cannot be decoded is refused with a message of our own.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@dataclass(frozen=True, eq=False)
class File:
    path: Path
    data: bytes
    sha256: Future[str]
    encoding: str | None = None  # to try where the file is not UTF-8

    @classmethod
    def open(cls, path: str | os.PathLike[str], encoding: str | None = None) -> File:
        path = Path(path)
        try:
            limits.check_limit(path, path.stat().st_size, limits.FILE_BYTES, "bytes")
            data = path.read_bytes()
        except FileNotFoundError:
            raise SidelongError("tables.no_file", file=path) from None
        except IsADirectoryError:
            raise SidelongError("tables.folder", file=path) from None
        except OSError as error:
            raise SidelongError("tables.unreadable", file=path, cause=error.strerror) from None
        return cls(path, data, in_background(lambda: hashlib.sha256(data).hexdigest()), encoding)

    @property
    def is_text(self) -> bool:
        return not self.data.startswith((*workbook.SIGNATURES, b"PAR1"))

    @property
    def utf8(self) -> bytes:
        """The text in UTF-8, with a line feed at each line's end."""
        return self._decoded[0]

    @cached_property
    def _decoded(self) -> tuple[bytes, str]:
        try:
            other = codecs.lookup(self.encoding or "windows-1252").name
        except LookupError:
            raise SidelongError("tables.unknown_encoding", encoding=self.encoding) from None
        tried = [other] if b"\0" in self.data[:4] else ["utf-8", other]
        decoded = UnicodeDammit(self.data, user_encodings=tried)
        text = (decoded.unicode_markup or "").rstrip("\x1a")
        used = decoded.original_encoding or "utf-8"
        if _NOT_TEXT.match(self.data) or text.count("\0", 0, 2000) > 3:
            raise SidelongError("tables.not_a_table", file=self.path)
        expected = used == other or used.startswith("utf")
        if text and (decoded.contains_replacement_characters or not expected):
            raise SidelongError("tables.wrong_encoding", file=self.path, encoding=other)
        # Encoding a large file again would only copy it.
        unchanged = text.isascii() and len(text) == len(self.data)
        data = self.data if unchanged else text.encode(errors="replace")
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return data, (self.encoding or "Windows-1252") if used == other else used.upper()

    def stamp(self, table: Table) -> Table:
        """The table with what is known of its file."""
        encoding, notes = self._decoded[1] if self.is_text else None, table.notes
        if encoding and encoding != "UTF-8":
            sure = self.encoding or encoding.startswith("UTF")
            code = "tables.encoding" if sure else "tables.assumed_encoding"
            notes = (Note(code, file=self.path, encoding=encoding), *notes)
        sha256 = self.sha256.result()
        return replace(table, path=self.path, sha256=sha256, encoding=encoding, notes=notes)

    def pages(self) -> dict[str, list[Row]]:
        """The first rows of each sheet, as they stand. A text file is one sheet with no title."""
        if self.is_text:
            return {"": Delimited(self.path, self.utf8).top}
        sheets = [] if self.data.startswith(b"PAR1") else workbook.worksheets(self.path, self.data)
        return {sheet.title: sheet.top for sheet in sheets}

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
        path = self.path
        if self.data.startswith(b"PAR1"):
            return self.stamp(self._parquet(of_answers))
        grid: Grid
        others: tuple[str, ...] = ()
        notes, separator, title = [], "", None
        if self.is_text:
            if re.match(rb'(?i)\s*(<(!doctype|html|\?xml|table)|\[?\s*\[?\{\s*")', self.utf8):
                raise SidelongError("tables.markup", file=path)
            grid = text = Delimited(path, self.utf8)
            separator = text.separator
        else:
            grid, others = workbook.open_worksheet(
                path, self.data, sheet, () if of_answers else wanted
            )
            title = grid.title
            if others and sheet is None:
                notes.append(Note("tables.one_sheet", file=path, sheet=title, others=others))
        if not grid.top:
            raise SidelongError("tables.empty", file=path)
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
            notes.append(Note("tables.titles", file=path, rows=start))
        limits.check_limit(path, len(header), limits.COLUMNS, "columns")
        if of_answers:
            could_be_too_many = len(self.data) > limits.PEOPLE * len(header)
            of_answers(header, lambda: grid.height - first + 1 if could_be_too_many else 0)
        columns, rows = grid.body(first, len(header), shortest if of_answers else 0)
        table = Table(str(path), header, tuple(columns), rows, path, notes=tuple(notes))
        table = replace(table, separator=separator, sheet=title, other_sheets=others)
        table = replace(table, above=tuple(grid.top[:start]))
        return self.stamp(_without_summaries(without_empties(table)))

    def _parquet(self, vet: Callable[[tuple[str, ...], Callable[[], int]], None] | None) -> Table:
        try:
            frame = pl.scan_parquet(io.BytesIO(self.data))
            if vet:
                vet(tuple(frame.collect_schema()), lambda: frame.select(pl.len()).collect().item())
            table = table_of(frame, str(self.path))
        except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
            raise SidelongError("tables.bad_parquet", file=self.path) from None
        return without_empties(table)


def read_table(
    path: Any,
    *,
    wanted: Sequence[str] = (),
    headerless: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Read a side file, in any encoding, separator or workbook format, or take a data frame.

    `wanted` lists headers that the table may have: they tell its header from titles above it,
    and its sheet from others. With `headerless`, a file that has none of them is all data, and
    its headers are "".
    """
    if not isinstance(path, str | os.PathLike):
        return without_empties(table_of(path))
    return File.open(path, encoding).table(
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
    note = Note("tables.totals", file=table.file, rows=table.rows[gone].tolist())
    kept = table.take(np.isin(np.arange(len(table)), gone, invert=True))
    return replace(kept, notes=(*table.notes, note))
