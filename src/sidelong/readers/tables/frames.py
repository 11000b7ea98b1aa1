"""Data frames and arrays as tables, without importing pandas."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.readers.table import Table
from sidelong.readers.words import tidy, whole


def is_frame(data: Any) -> bool:
    return isinstance(data, pl.LazyFrame | Mapping) or hasattr(data, "columns")


def cell_text(cell: Any) -> str:
    """A Python value as it would be typed. Empty for None, NaN and pandas' NA."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell is np.ma.masked or str(cell) in ("nan", "<NA>", "NaT"):
        return ""
    if isinstance(cell, bool | np.bool_):
        return str(int(cell))
    if isinstance(cell, list | tuple | set | frozenset):
        return ";".join(sorted(map(cell_text, cell)))
    return cell.decode(errors="replace") if isinstance(cell, bytes) else whole(str(cell))


def series_of(values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if hasattr(values, "dtype") and not np.ma.is_masked(values):
        array = np.asarray(values)
        if array.dtype.kind in "biuU" or array.dtype in (np.float32, np.float64):
            return pl.Series(np.ascontiguousarray(array))
    cells = values.tolist() if hasattr(values, "tolist") else values
    return pl.Series([cell_text(cell) for cell in cells], dtype=pl.String)


def table_of(frame: Any, name: str = "The data frame") -> Table:
    """A Polars or pandas frame, or a mapping of columns. A pandas index of ids is a column."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        named = [(column.name, column) for column in frame.get_columns()]
    elif hasattr(frame, "items"):
        named = list(frame.items())
    else:
        raise SidelongError("tables.not_a_frame", given=type(frame).__name__)
    index = getattr(frame, "index", None)
    for level, title in reversed(list(enumerate(getattr(index, "names", ())))):
        values = frame.index.get_level_values(level)
        if title is not None or not values.equals(type(values)(range(len(values)))):
            named.insert(0, ("" if title is None else title, values))
    columns = tuple(series_of(values) for _, values in named)
    if len({len(column) for column in columns}) != 1:
        raise SidelongError("tables.uneven_frame", file=name)
    header = tuple(tidy(str(title)) for title, _ in named)
    return Table(name, header, columns, np.arange(1, len(columns[0]) + 1))
