"""Files laid out like the answers: the seconds on each item, and the answers before erasing."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.clock import seconds_in
from sidelong.readers.keys import find_items
from sidelong.readers.rosters import best_ids, unmatched
from sidelong.readers.sheets import NO_ANSWER, RawSheets, Request
from sidelong.readers.tables import Table
from sidelong.readers.threads import in_threads
from sidelong.readers.words import match_names, whole

# The header of a column that says that a table's rows are in the order of the answers.
BY_ROW = "\ue000row"


def with_times(sheets: RawSheets, ids: pl.Series, table: Table, request: Request) -> RawSheets:
    """`table` has a column an item, or a row for each person and item."""
    item, seconds = table.find(*headers.ITEM), table.find(*headers.SECONDS)
    times = np.full((len(sheets.items), len(ids)), np.nan, dtype=np.float32)
    if item is not None and seconds is not None:
        names = table.coded(item).map(lambda name: whole(name.strip()))
        column = dict(zip(names.used, _items(list(names.used), sheets, table), strict=True))
        of_row = names.each(lambda name: -1 if column.get(name) is None else column[name], np.int64)
        values, about = seconds_in(table, seconds), table.without([item, seconds])
        _, whose = _whose(about, ids, request)
        for place in set(of_row.tolist()) - {-1}:
            times[place] = np.r_[values[of_row == place], np.nan][
                _rows(whose[of_row == place], ids)
            ]
    else:
        id_column, whose = _whose(table, ids, request)
        table, rows = table.without([id_column]), _rows(whose, ids)
        places = _items(list(table.header), sheets, table)
        found = [(place, n) for n, place in enumerate(places) if place is not None]
        columns = in_threads(lambda pair: seconds_in(table, pair[1]), found)
        for (place, _), values in zip(found, columns, strict=True):
            times[place] = np.r_[values, np.nan][rows]
    unknown = np.isnan(times)
    if unknown.all():
        raise SidelongError("sittings.no_times", file=table.file)
    _note_gaps(sheets, ids, unknown.all(axis=0), unknown.all(axis=1), table, request)
    items = [replace(item, times=row) for item, row in zip(sheets.items, times, strict=True)]
    return replace(sheets, items=items)


def with_first_answers(
    sheets: RawSheets, ids: pl.Series, first: RawSheets, request: Request
) -> RawSheets:
    """Whoever or whatever `first` lacks is unchanged."""
    table = first.people
    rows = _rows(_whose(table, ids, request)[1], ids)
    places = _items(first.names, sheets, table)
    earlier = {p: item for p, item in zip(places, first.items, strict=True) if p is not None}
    filled = sum(sum(item.given.values()) for item in earlier.values())
    only_erased = 2 * filled < len(earlier) * len(table)
    if only_erased:
        request.notes.append(Note("sittings.only_erased", file=table.file))
    items = list(sheets.items)
    for place, item in earlier.items():
        theirs = item.answers.take(np.maximum(rows, 0))
        listed = (rows >= 0) & theirs.each(
            lambda label: label.strip() not in NO_ANSWER or not (only_erased or label.strip()),
            np.bool_,
        )
        items[place] = replace(items[place], first=items[place].answers.where(listed, theirs))
    lacking = np.array([place not in earlier for place in range(len(items))])
    _note_gaps(sheets, ids, (rows < 0) & (not only_erased), lacking, table, request)
    return replace(sheets, items=items)


def _whose(table: Table, ids: pl.Series, request: Request) -> tuple[int | None, NDArray[np.int64]]:
    """The table's column of ids, and for each row the first sheet of that person, or -1."""
    request.notes.extend(table.notes)
    if table.header[:1] == (BY_ROW,):
        if len(table) != len(ids):
            raise SidelongError("sittings.array_rows", count=len(table), wanted=len(ids))
        return 0, _first_sheets(ids)
    firsts = ids.is_first_distinct().arg_true().to_numpy().astype(np.int64)
    column, places = best_ids(table, ids.gather(firsts))
    request.notes.extend(unmatched(places, table.rows, ids, table.file))
    return column, np.where(places >= 0, firsts[places], -1)


def _first_sheets(ids: pl.Series) -> NDArray[np.int64]:
    frame = ids.to_frame("id").with_row_index()
    return frame.select(pl.col("index").first().over("id")).to_series().to_numpy().astype(np.int64)


def _rows(whose: NDArray[np.int64], ids: pl.Series) -> NDArray[np.int64]:
    """For each sheet its row, or -1. A person's second sheet has that person's second row."""
    rows = np.full(len(ids), -1)
    listed = np.flatnonzero(whose >= 0)[::-1]
    rows[whose[listed]] = listed
    if ids.n_unique() < len(ids):
        turn = pl.int_range(pl.len()).over("whose")
        sheets = pl.DataFrame({"whose": _first_sheets(ids)}).with_columns(turn=turn)
        given = pl.DataFrame({"whose": whose}).with_columns(turn=turn).with_row_index()
        joined = sheets.join(given, on=["whose", "turn"], how="left", maintain_order="left")
        rows = joined["index"].cast(pl.Int64).fill_null(-1).to_numpy()
    return rows


def _items(names: list[str], sheets: RawSheets, table: Table) -> list[int | None]:
    """The item that each name means: as a key would, or by its number, as t7 means Q7."""

    def numbers(among: list[str]) -> list[str]:
        return [" ".join(re.findall(r"\d+", name)) for name in among]

    if not any(names) and len(names) == len(sheets.items):
        return list(range(len(names)))
    bare = [
        re.sub(r"(?i)^(time|rt|t|secs?)[ _.]|[ _.](time|rt|t|sec(ond)?s?)$", "", n) for n in names
    ]
    ways = find_items(names, sheets), match_names(bare, sheets.names)
    places = max(ways, key=lambda found: len(set(found) - {None}))
    if not set(places) - {None}:
        places = match_names(numbers(names), numbers(sheets.names))
    found = [place for place in places if place is not None]
    if not found or len(set(found)) < len(found):
        raise SidelongError("sittings.other_items", file=table.file, has=names, items=sheets.names)
    return places


def _note_gaps(
    sheets: RawSheets, ids: pl.Series, people: Any, items: Any, table: Table, request: Request
) -> None:
    if people.any():
        request.notes.append(
            Note("sittings.lacks_people", file=table.file, people=ids.filter(people))
        )
    if items.any():
        names = [sheets.names[place] for place in np.flatnonzero(items)]
        request.notes.append(Note("sittings.lacks_items", file=table.file, items=names))
