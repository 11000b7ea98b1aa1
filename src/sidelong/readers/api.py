"""The ways in: a file, a data frame or an array."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam, Source
from sidelong.readers import attempts as repeats
from sidelong.readers import headers, layouts, limits
from sidelong.readers.build import build
from sidelong.readers.coded import Coded
from sidelong.readers.key_input import read_key
from sidelong.readers.keys import Key
from sidelong.readers.layouts import fixed
from sidelong.readers.layouts.strings import STRINGS, split
from sidelong.readers.seats import with_seats
from sidelong.readers.sheets import Dialect, Item, Request, Sheets
from sidelong.readers.tables import File, Table, read_table
from sidelong.readers.tables.frames import cell_text, is_frame, series_of, table_of
from sidelong.readers.teams import with_teams
from sidelong.readers.version_map import read_version_map
from sidelong.readers.words import listing, plain


def read(
    path: Any,
    key: Any = None,
    *,
    id_column: str | None = None,
    items: str | Sequence[str] | None = None,
    key_column: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None = None,
    blanks: str | Sequence[Any] | None = None,
    attempts: str | None = None,
    version_column: str | None = None,
    version_map: Any = None,
    teams: Any = None,
    seats: Any = None,
    fixed_width: Any = None,
    sheet: str | None = None,
) -> Exam:
    """Read an exam. The layout is recognised; `exam.layout` and `exam.notes` say how it was read.

    Parameters
    ----------
    path : a CSV, text, Excel, OpenDocument or Parquet file, a data frame, an array, a list
        of records, or a mapping of id to a string of answers.
    key : a file or frame (item, key, and perhaps version), a string such as "BDACA", a mapping
        of item to answer, or a sequence. A list in place of an answer accepts each of them. A key
        that names its items also selects them. Not needed where the file holds a key or points.
    id_column : the column that identifies a person.
    items : the columns of answers: names, ranges ("Q1:Q40") or patterns ("CH*").
    key_column : the column or columns that hold the key on every row.
    drop : items to leave out, written like `items`.
    blanks : more codes for "no answer". An empty list turns off the usual ones.
    attempts : which of a person's sheets counts: "first", "last" or "best".
    version_column : the column that says who sat which version, or "none".
    version_map : a file or frame (version, item, position, options) that aligns the versions.
    teams : who was allowed to work together: a column, a file or frame (id, team), a mapping of
        id to team, or lists of ids.
    seats : a file or frame (id, room, row, seat).
    fixed_width : each field's characters, counting from 1, such as "id=1-9,answers=11-70".
    sheet : the sheet of a workbook.

    Raises
    ------
    SidelongError : with the file, the row and the remedy, for input that cannot be used.

    Examples
    --------
    >>> exam = read({"id": ["007", "008"], "Q1": ["A", "b"], "Q2": ["C", None]}, key="AC")
    >>> exam.ids.to_list(), exam.scores.tolist()
    (['007', '008'], [2, 0])
    """
    if attempts is not None and (attempts := attempts.casefold()) not in repeats.RULES:
        raise SidelongError(f"--attempts must be first, last or best, not {attempts!r}.")
    if isinstance(blanks, int | float):
        blanks = [blanks]
    path = _by_person(path)
    request = Request(id_column, items, key_column, drop, blanks, attempts, version_column)
    written = None if key is None else read_key(key, request)
    order = None if version_map is None else read_version_map(version_map)
    # With a map, the key names the original items and not the file's columns.
    guide = None if order else written
    if isinstance(path, Sheets):
        sheets, request = path, replace(request, keep_empty_sheets=True)
    elif isinstance(path, str | os.PathLike):
        sheets, own = _read_file(File.open(path), guide, fixed_width, sheet, request)
        written = written or own
    elif is_frame(path):
        sheets = layouts.recognise(read_table(path), guide, request)
    else:
        sheets, request = _array_sheets(path, None, None), replace(request, keep_empty_sheets=True)
        sheets = layouts.chosen_items(sheets, request)
    table = sheets.people
    exam = build(sheets, written, order, request)
    sources = table.sources("responses") + (written.sources if written else ())
    notes = (*table.notes, *(order.table.notes if order else ()), *request.notes)
    exam = replace(
        exam,
        notes=tuple(dict.fromkeys(notes)),
        sources=sources + (order.table.sources("version map") if order else ()),
    )
    if teams is not None:
        exam = with_teams(exam, teams)
    typed = _as_typed(
        exam.sources,
        key=key if isinstance(key, str) else None,
        id_column=id_column,
        items=items,
        key_column=key_column,
        drop=drop,
        blanks=blanks,
        attempts=attempts,
        version_column=version_column,
        teams=teams if isinstance(teams, str) else None,
        fixed_width=fixed_width,
        sheet=sheet,
    )
    exam = replace(exam, read_with=typed)
    return exam if seats is None else with_seats(exam, seats)


def from_frame(frame: Any, key: Any = None, **options: Any) -> Exam:
    """An exam from a pandas or Polars frame, in any layout and with any option of `read`.

    None, NaN and "" are blanks. A pandas index holds the ids, unless a column does.
    """
    return read(frame if is_frame(frame) else table_of(frame), key, **options)


def _by_person(data: Any) -> Any:
    """Records, or a mapping of id to a string of answers, as columns. Anything else as it is."""
    if isinstance(data, Mapping) and data and all(isinstance(row, str) for row in data.values()):
        return {"id": list(data), "answers": list(data.values())}
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return {name: [row.get(name) for row in data] for name in names}
    return data


def _as_typed(files: Sequence[Source], **options: Any) -> tuple[tuple[str, str], ...]:
    """The options that name no file, as they would be typed on the command line."""
    roles = {file.role for file in files}
    return tuple(
        (name, value if isinstance(value, str) else ",".join(map(str, value)))
        for name, value in options.items()
        if isinstance(value, str | list | tuple) and name not in roles
    )


def from_array(
    answers: Any,
    key: Any = None,
    *,
    ids: Sequence[Any] | None = None,
    items: Sequence[Any] | None = None,
    versions: Sequence[Any] | None = None,
    **options: Any,
) -> Exam:
    """An exam from an array with a row a person and a column an item, or from a string a person.

    None, NaN and "" are blanks, and so is -1 among options numbered from 0 or 1. People and items
    are numbered from 1 unless `ids` and `items` name them. Every row is kept, even an empty one.
    The key and the other options are those of `read`.

    >>> from_array([[1, 3, 2], [1, 4, None]], key=[1, 3, 4]).scores.tolist()
    [2, 1]
    """
    return read(_array_sheets(answers, ids, items, versions), key, **options)


def _read_file(
    file: File, key: Key | None, fixed_width: Any, sheet: str | None, request: Request
) -> tuple[Sheets, Key | None]:
    """The file's sheets, and the key that it holds apart from them."""
    if fixed_width is not None:
        return layouts.chosen_items(
            fixed.read_fixed(file, fixed_width, key, request), request
        ), None
    if fixed.is_iteman(file):
        sheets, own = fixed.read_iteman(file, request)
        return layouts.chosen_items(sheets, request), own
    table = layouts.table_of_answers(file, sheet)
    titles = [title for title in table.other_sheets if plain(title) in headers.KEY]
    if key is not None or not titles:
        return layouts.recognise(table, key, request), None
    own = read_key(file.path, request, titles[0])
    request.notes.append(f"The key comes from the sheet {titles[0]}.")
    return layouts.recognise(table, own, request), own


def _array_sheets(answers: Any, ids: Any, items: Any, versions: Any = None) -> Sheets:
    name = "The array"
    array = answers if isinstance(answers, np.ndarray) else np.array(answers, dtype=object)
    if array.ndim == 1 and len(array) and all(isinstance(row, str) for row in array):
        lines = table_of({"answers": array}, name)
        columns = split(lines, 0, Request(), 0, STRINGS)
    elif array.ndim == 0:
        raise SidelongError(
            f"A {type(answers).__name__} cannot be read. Give a path, a data frame or an array."
        )
    elif array.ndim == 2 and array.size:
        limits.check_limit(name, array.shape[0], limits.PEOPLE, "people")
        limits.check_limit(name, array.shape[1], limits.ITEMS, "items")
        columns = [Coded.of(series_of(column)) for column in array.T]
    else:
        raise SidelongError(
            "The answers must have a row a person and a column an item, with rows of equal "
            f"length. These have the shape {array.shape}."
        )
    count = len(array)
    about = {"id": np.arange(1, count + 1) if ids is None else ids}
    if versions is not None:
        about["version"] = versions
    names = [cell_text(item) for item in (range(1, len(columns) + 1) if items is None else items)]
    if len(set(names)) != len(columns) or len(names) != len(columns):
        raise SidelongError(
            f"The answers have {len(columns)} items, so give as many different names, not "
            f"{listing(names)}."
        )
    for title, values in about.items():
        if len(values) != count:
            raise SidelongError(
                f"There are {count} people but {len(values)} {title}s. Give one each."
            )
    people: Table = table_of(about, name)
    dialect = Dialect("an array", numbered=items is None)
    return Sheets(dialect, people, [Item(*pair) for pair in zip(names, columns, strict=True)])
