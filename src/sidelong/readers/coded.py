"""A column held as its few distinct texts, so that cleaning it costs nothing per row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

# One ASCII character is its own code, which spares nearly every answer a hash look-up.
_ASCII = ["", *map(chr, range(1, 128))]


def as_text(cells: pl.Series) -> pl.Series:
    """Cells of any type as they would be typed: 3 for 3.0, 1 for true, null for NaN."""
    if cells.dtype == pl.String:
        return cells
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.Boolean:
        return cells.cast(pl.UInt8).cast(pl.String)
    if isinstance(cells.dtype, pl.List):
        return cells.cast(pl.List(pl.String)).list.join(";")
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Duration, pl.Binary):
        return pl.Series([None if c is None else str(c) for c in cells], dtype=pl.String)
    return cells.cast(pl.String)


@dataclass(frozen=True, eq=False)
class Coded:
    """Row n holds `labels[codes[n]]`. Labels may repeat or go unused; "" is an empty cell."""

    labels: list[str]
    codes: NDArray[Any]

    @classmethod
    def of(cls, cells: pl.Series) -> Coded:
        return cls.of_each([cells])[0]

    @classmethod
    def of_each(cls, columns: Sequence[pl.Series]) -> list[Coded]:
        """Code columns of one length together, which is far quicker than one by one."""
        texts = {str(n): as_text(c) for n, c in enumerate(columns) if not c.dtype.is_numeric()}
        one_byte = pl.all().cast(pl.Binary).bin.reinterpret(dtype=pl.UInt8)
        bytes_ = pl.DataFrame(texts).select(one_byte)
        filled = bytes_.fill_null(0)
        return [
            cls._of_text(texts[name], bytes_[name], filled[name].to_numpy())
            if (name := str(n)) in texts
            else cls._of_numbers(cells)
            for n, cells in enumerate(columns)
        ]

    @classmethod
    def _of_numbers(cls, cells: pl.Series) -> Coded:
        distinct = cells.unique().sort()
        places = distinct.search_sorted(cells, side="left").to_numpy()
        labels = as_text(distinct).fill_null("").to_list()
        return cls(labels, places.astype(np.min_scalar_type(len(labels))))

    @classmethod
    def _of_text(cls, cells: pl.Series, byte: pl.Series, codes: NDArray[Any]) -> Coded:
        if byte.null_count() == cells.null_count():
            return cls(_ASCII, codes)
        longer = (codes == 0) & cells.is_not_null().to_numpy()
        rest = cells.filter(longer)
        # The first cells nearly always hold every label, and trying them is half the work.
        for distinct in (each.unique() for each in (rest.head(2000), rest)):
            places = rest.cast(pl.Enum(distinct), strict=False)
            if not places.null_count():
                break
        codes = codes.astype(np.min_scalar_type(len(_ASCII) + len(distinct)))
        codes[longer] = places.to_physical().to_numpy().astype(codes.dtype) + len(_ASCII)
        return cls(_ASCII + distinct.to_list(), codes)

    @classmethod
    def joined(cls, parts: Sequence[Coded]) -> Coded:
        """The parts, one below another."""
        if all(part.labels is parts[0].labels for part in parts):
            return cls(parts[0].labels, np.concatenate([part.codes for part in parts]))
        labels = list(dict.fromkeys(label for part in parts for label in part.labels))
        place = {label: number for number, label in enumerate(labels)}
        dtype = np.min_scalar_type(len(labels))
        return cls(labels, np.concatenate([part.each(place.get, dtype) for part in parts]))

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=len(self.labels))

    @cached_property
    def used(self) -> dict[str, int]:
        """How often each label occurs."""
        used: dict[str, int] = {}
        for code in np.flatnonzero(self.counts).tolist():
            used[self.labels[code]] = used.get(self.labels[code], 0) + int(self.counts[code])
        return used

    def map(self, change: Callable[[str], str]) -> Coded:
        changed = {label: new for label in self.used if (new := change(label)) != label}
        if not changed:
            return self
        mapped = Coded([changed.get(label, label) for label in self.labels], self.codes)
        mapped.__dict__["counts"] = self.counts
        return mapped

    def each(self, value: Callable[[str], Any], dtype: DTypeLike) -> NDArray[Any]:
        """A value for every row, worked out once a label."""
        return np.array([value(label) for label in self.labels], dtype=dtype).take(self.codes)

    def take(self, rows: NDArray[Any] | slice) -> Coded:
        return Coded(self.labels, self.codes[rows])

    def put(self, rows: NDArray[np.bool_], label: str) -> Coded:
        """A copy with this label in these rows."""
        codes = self.codes.astype(np.min_scalar_type(len(self.labels)))
        codes[rows] = len(self.labels)
        return Coded([*self.labels, label], codes)

    def where(self, rows: NDArray[np.bool_], other: Coded) -> Coded:
        """A copy with the other's labels in these rows."""
        both = Coded.joined([self, other])
        return Coded(both.labels, np.where(rows, *both.codes.reshape(2, -1)[::-1]))

    def text(self) -> pl.Series:
        return pl.Series(self.labels, dtype=pl.String).gather(self.codes)
