"""Cells under a header, with the row numbers that their user sees."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Source
from sidelong.data.notes import Note
from sidelong.readers.coded import Coded, as_text
from sidelong.readers.words import plain, select_names

Column = pl.Series | Coded

_NO_NUMBER = ["na", "n/a", "#n/a", "nan", "null", "none", "-", "."]
_GROUPED = r"^[+-]?[1-9]\d{0,2}(M\d{3})+(D\d*)?$"


class Row(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def extent(self) -> int:
        """How many cells there are up to the last filled one."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1].strip()), 0)


def row_error(file: Path | str, row: int, code: str, /, **facts: Any) -> SidelongError:
    problem = code if isinstance(code, Note) else Note(code, **facts)
    return SidelongError("tables.row", file=file, row=int(row), problem=problem)


@dataclass(frozen=True, eq=False)
class Table:
    """A table from a file or a data frame. A column is given by its place or its header."""

    name: str
    header: tuple[str, ...]
    columns: tuple[Column, ...]
    rows: NDArray[np.int64]
    path: Path | None = None
    sha256: str = ""
    notes: tuple[Note, ...] = ()
    separator: str = ""
    encoding: str | None = None
    sheet: str | None = None
    other_sheets: tuple[str, ...] = ()
    above: tuple[Row, ...] = ()  # titles and the like
    file_columns: tuple[int, ...] = ()  # each column's number in the file, from 1

    def __post_init__(self) -> None:
        if len(self.file_columns) != len(self.header):
            object.__setattr__(self, "file_columns", tuple(range(1, len(self.header) + 1)))

    @property
    def file(self) -> Path | str:
        """What a note calls this table."""
        return self.path or self.name

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def plain_header(self) -> list[str]:
        return [plain(name) for name in self.header]

    def find(self, *names: str) -> int | None:
        """The column of the first of these names that the header has, in any case or spacing."""
        for name in names:
            if name in self.header:
                return self.header.index(name)
            if (bare := plain(name)) and bare in self.plain_header:
                return self.plain_header.index(bare)
        return None

    def require(self, *names: str) -> int:
        column = self.find(*names)
        if column is None:
            has = [name for name in self.header if name] or "no header"
            raise SidelongError("tables.no_column", file=self.file, column=names[0], has=has)
        return column

    def named(self, name: str | int) -> int:
        """The column that a user means: by its header, or by its number, as `3` or `#3`."""
        number = re.fullmatch(r"(#?)([0-9]{1,6})", str(name).strip())
        by_number = number and (number[1] or isinstance(name, int) or self.find(name) is None)
        if number and by_number and int(number[2]) in self.file_columns:
            return self.file_columns.index(int(number[2]))
        return self.require(str(name))

    def all_named(self, chosen: str | Sequence[str]) -> list[int]:
        """As `named`, for lists, ranges and patterns. A column without a header is its number."""
        text = chosen if isinstance(chosen, str) else ",".join(map(str, chosen))
        by_number = re.fullmatch(r"(#\d+([-:]#?\d+)?[, ]*)+", text) and text not in self.header
        names = zip(self.header, self.file_columns, strict=True)
        among = [f"#{number}" if by_number or not name else name for name, number in names]
        return select_names(chosen, among, Note("tables.columns_of", file=self.file))

    def label(self, place: int) -> str:
        """The name under which `named` finds this column."""
        name = self.header[place]
        return name if name and self.header.count(name) == 1 else f"#{self.file_columns[place]}"

    def raw(self, column: int | str) -> pl.Series:
        """The cells with the spaces around them."""
        cells = self.columns[self._place(column)]
        return cells.text() if isinstance(cells, Coded) else as_text(cells)

    def text(self, column: int | str) -> pl.Series:
        """The cells without the spaces around them, and null where empty."""
        place = self._place(column)
        cells = self.raw(place).str.strip_chars().alias(self.header[place])
        return cells.replace("", None) if cells.str.len_bytes().min() == 0 else cells

    def peek(self, place: int, rows: NDArray[Any] | slice) -> list[str]:
        """A few cells, without the spaces around them."""
        cells = self.columns[place]
        if isinstance(cells, Coded):
            return [cells.labels[code].strip() for code in cells.codes[rows].tolist()]
        return [(cell or "").strip() for cell in as_text(cells[rows]).to_list()]

    def coded(self, column: int | str) -> Coded:
        cells = self.columns[self._place(column)]
        return cells if isinstance(cells, Coded) else Coded.of(cells)

    def numbers(self, column: int | str, *, blanks: bool = False) -> NDArray[np.float64]:
        """Finite numbers, with a decimal point or comma. With `blanks`, NaN for none."""
        text = self.text(column)
        if (quick := text.cast(pl.Float64, strict=False)).is_finite().sum() == (
            text.count() if blanks else len(text)
        ):
            return quick.to_numpy(writable=True)
        digits = text.str.normalize("NFKC").str.replace("\u2212", "-")
        digits = digits.str.replace_all(r"(\d)[ '](\d{3})", "${1}${2}")
        if self._has_decimal_comma(digits):
            digits = _ungrouped(digits, r"\.", ",").str.replace(",", ".")
        else:
            digits = _ungrouped(digits, ",", r"\.")
        values = digits.cast(pl.Float64, strict=False).to_numpy(writable=True)
        bad = ~np.isfinite(values)
        if blanks:
            bad &= ~text.str.to_lowercase().is_in(_NO_NUMBER).fill_null(True).to_numpy()
        if bad.any():
            index = int(bad.argmax())
            code = "tables.no_number" if text[index] is None else "tables.not_a_number"
            name = text.name or self.label(self._place(column))
            raise self.error(index, code, column=name, text=text[index])
        return values

    def error(self, index: int, code: str, /, **facts: Any) -> SidelongError:
        """An error to raise about the row at this index. The rest makes a Note, or is one."""
        return row_error(self.file, self.rows[index], code, **facts)

    def sources(self, role: str) -> tuple[Source, ...]:
        return () if self.path is None else (Source(role, self.path, self.sha256),)

    def take(self, rows: NDArray[Any]) -> Table:
        """The rows at these indices, or under this mask."""
        places = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        columns = (c.take(rows) if isinstance(c, Coded) else c.gather(places) for c in self.columns)
        return replace(self, columns=tuple(columns), rows=self.rows[rows])

    def select(self, places: Iterable[int]) -> Table:
        places = list(places)
        return replace(
            self,
            header=tuple(self.header[place] for place in places),
            columns=tuple(self.columns[place] for place in places),
            file_columns=tuple(self.file_columns[place] for place in places),
        )

    def without(self, places: Iterable[int | None]) -> Table:
        gone = set(places)
        return self.select(place for place in range(len(self.header)) if place not in gone)

    def _place(self, column: int | str) -> int:
        return self.require(column) if isinstance(column, str) else column

    def _has_decimal_comma(self, digits: pl.Series) -> bool:
        with_comma = digits.str.contains(",", literal=True)
        if not with_comma.any():
            return False
        if not digits.filter(with_comma).str.contains(_grouped(",", r"\.")).all():
            return True
        if digits.str.contains(r"\.|,.*,").any():
            return False
        if self.separator == ";":
            return True
        index = with_comma.arg_true()[0]
        raise self.error(index, "tables.doubtful_comma", text=digits[index])


def _grouped(thousands: str, decimal: str) -> str:
    return _GROUPED.replace("M", thousands).replace("D", decimal)


def _ungrouped(digits: pl.Series, thousands: str, decimal: str) -> pl.Series:
    """Without thousands marks. A column that mixes both decimal marks keeps its points."""
    grouped = digits.str.contains(_grouped(thousands, decimal)).fill_null(False)
    if (digits.str.contains(thousands) & ~grouped).any():
        grouped &= digits.str.contains(decimal).fill_null(False)
    return digits.str.replace_all(thousands, "").zip_with(grouped, digits)
