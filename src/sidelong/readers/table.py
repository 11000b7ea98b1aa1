"""Cells under a header, with the row numbers that their user sees."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Source
from sidelong.readers.coded import Coded, as_text
from sidelong.readers.words import listing, plain

Column = pl.Series | Coded

_NO_NUMBER = ["na", "n/a", "#n/a", "nan", "null", "none", "-", "."]
_GROUPED = r"^[+-]?[1-9]\d{0,2}(M\d{3})+(D\d*)?$"


@dataclass(frozen=True, eq=False)
class Table:
    """A table from a file or a data frame. A column is given by its place or its header."""

    name: str
    header: tuple[str, ...]
    columns: tuple[Column, ...]
    rows: NDArray[np.int64]
    path: Path | None = None
    sha256: str = ""
    notes: tuple[str, ...] = ()
    separator: str = ""
    other_sheets: tuple[str, ...] = ()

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
            has = listing(filter(None, self.header), 12) or "no header"
            raise SidelongError(
                f"{self.name} has no column {names[0]!r}. It has: {has}. "
                "Add the column, or correct the name."
            )
        return column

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
            found = "is empty" if text[index] is None else f"holds {text[index]!r}"
            where = f"the column {text.name!r}" if text.name else "the cell"
            raise self.error(index, f"{where} {found}. Write a plain number there, such as 1.5.")
        return values

    def error(self, index: int, problem: str) -> SidelongError:
        """An error to raise about the row at this index."""
        return SidelongError(f"{self.name}, row {self.rows[index]}: {problem}")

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
        raise self.error(
            index,
            f"the comma in {digits[index]!r} may mark decimals or thousands. Write the numbers "
            "with a decimal point and no thousands mark.",
        )


def _grouped(thousands: str, decimal: str) -> str:
    return _GROUPED.replace("M", thousands).replace("D", decimal)


def _ungrouped(digits: pl.Series, thousands: str, decimal: str) -> pl.Series:
    """Without thousands marks. A column that mixes both decimal marks keeps its points."""
    grouped = digits.str.contains(_grouped(thousands, decimal)).fill_null(False)
    if (digits.str.contains(thousands) & ~grouped).any():
        grouped &= digits.str.contains(decimal).fill_null(False)
    return digits.str.replace_all(thousands, "").zip_with(grouped, digits)
