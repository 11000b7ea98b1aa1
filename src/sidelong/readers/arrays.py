"""Answers that are held in memory and have no header."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.readers import limits
from sidelong.readers.coded import Coded
from sidelong.readers.layouts.strings import STRINGS, split
from sidelong.readers.sheets import Dialect, Item, RawSheets, Request
from sidelong.readers.tables.frames import cell_text, series_of, table_of

NAME = "The array"


def as_columns(data: Any) -> Any:
    """Records, or a mapping of id to a string of answers, as columns. Anything else as it is."""
    if isinstance(data, Mapping) and data and all(isinstance(row, str) for row in data.values()):
        return {"id": list(data), "answers": list(data.values())}
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return {name: [row.get(name) for row in data] for name in names}
    return data


def as_array(data: Any) -> NDArray[Any]:
    """A row a person: a column an item, or one string."""
    array = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
    if array.ndim == 0:
        raise SidelongError("reading.wrong_type", given=type(data).__name__)
    strings = array.ndim == 1 and all(isinstance(row, str) for row in array)
    if not array.size or not (strings or array.ndim == 2):
        raise SidelongError("reading.array_shape", shape=str(array.shape))
    limits.check_limit(NAME, len(array), limits.PEOPLE, "people")
    limits.check_limit(NAME, array.size // len(array), limits.ITEMS, "items")
    return array


def array_sheets(
    answers: Any, ids: Any = None, items: Any = None, versions: Any = None
) -> RawSheets:
    array = as_array(answers)
    if array.ndim == 1:
        columns = split(table_of({"answers": array}, NAME), 0, Request(), 0, STRINGS)
    else:
        columns = [Coded.of(series_of(column)) for column in array.T]
    about = {"id": np.arange(1, len(array) + 1) if ids is None else ids}
    if versions is not None:
        about["version"] = versions
    names = [cell_text(item) for item in (range(1, len(columns) + 1) if items is None else items)]
    if len(set(names)) != len(columns) or len(names) != len(columns):
        raise SidelongError("reading.array_names", count=len(columns), items=names)
    for title, values in about.items():
        given = len(values) if hasattr(values, "__len__") and not isinstance(values, str) else 1
        if given != len(array) or isinstance(values, str | int):
            raise SidelongError("reading.array_rows", count=len(array), given=given, what=title)
    dialect = Dialect("an array", numbered=items is None)
    sheets = [Item(*pair) for pair in zip(names, columns, strict=True)]
    return RawSheets(dialect, table_of(about, NAME), sheets)
