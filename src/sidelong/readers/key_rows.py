"""A key that stands in the table of answers: as one of its rows, or above its header."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.readers.keys import ANY_VERSION, Key, key_of, version_label
from sidelong.readers.sheets import NO_ANSWER, RawSheets, Request
from sidelong.readers.tables import Row
from sidelong.readers.words import tidy

_KEY_ROW = (
    r"(?i)^(?:(?:answer|scoring)[ _]?key|key|correct(?: answers?)?|solution)"
    r"(?:[ _:(-]+(?:version |form )?(\w{1,2})\)?|(\d{1,2}))?:?$"
)
_SECOND_ANSWERS = 0.25  # the most of the items on which two rows of one key differ
_DUMMY_ID = "^(0+|9{3,})$"


class KeyRows(NamedTuple):
    people: NDArray[np.bool_]  # the rows that are not the key
    key: Key | None
    numbers: tuple[int, ...]  # the key's rows in the file


def take_key_rows(
    sheets: RawSheets, ids: pl.Series, version_column: int | None, request: Request
) -> KeyRows:
    """The key in the rows that the user names or, failing that, that are called KEY."""
    people = sheets.people
    names = _names(sheets, ids)
    if request.key_row is None:
        rows = _called_key(names)
        above = [row for row in people.above if not rows.any() and _holds_answers(row, sheets)]
        above = above if len(above) == 1 else [r for r in above if _suffix(r.filled[0])]
        if above:
            request.notes.append(Note("key.above", rows=[row.number for row in above]))
    else:
        rows, above = _named_rows(sheets, ids, request)
    written = []
    for row in np.flatnonzero(rows).tolist():
        stated = "" if version_column is None else people.text(version_column)[row]
        labels = (tidy(item.answers.labels[item.answers.codes[row]]) for item in sheets.items)
        cells = ["" if label in NO_ANSWER else label for label in labels]
        written.append((version_label(stated or _suffix(names[row])), int(people.rows[row]), cells))
    for line in above:
        version = version_label(_suffix(line.filled[0])) if len(above) > 1 else ANY_VERSION
        written.append((version, line.number, _cells(line, sheets)))
    for version in dict.fromkeys(version for version, _, _ in written):
        _check_one_key({row: cells for v, row, cells in written if v == version}, sheets, request)
    entries = [
        (version, name, cell)
        for version, _, cells in written
        for name, cell in zip(sheets.names, cells, strict=True)
    ]
    numbers = (*(row.number for row in above), *people.rows[rows].tolist())
    return KeyRows(~rows, key_of("The KEY row", entries) if entries else None, numbers)


def rows_of_keys(sheets: RawSheets, ids: pl.Series, request: Request) -> NDArray[np.bool_]:
    """The rows of the table that `take_key_rows` will take."""
    if request.key_row is None:
        return _called_key(_names(sheets, ids))
    return _named_rows(sheets, ids, request)[0]


def _called_key(names: pl.Series) -> NDArray[np.bool_]:
    return names.str.contains(_KEY_ROW).fill_null(False).to_numpy()


def _check_one_key(rows: dict[int, list[str]], sheets: RawSheets, request: Request) -> None:
    """A second row may accept a second answer here and there, but not be another key."""
    columns = zip(sheets.names, *rows.values(), strict=True)
    items = [name for name, *cells in columns if len({c.casefold() for c in cells if c}) > 1]
    if len(items) > max(2, _SECOND_ANSWERS * len(sheets.items)):
        raise SidelongError(
            "versions.different_key_rows", rows=[*rows], file=sheets.people.file, items=items
        )
    if items:
        request.notes.append(Note("versions.key_rows_joined", rows=[*rows], items=items))


def point_out_key_row(sheets: RawSheets, ids: pl.Series, request: Request) -> None:
    """A row with no real id and mostly the commonest answers may be the key. Only say so."""
    for row in ids.str.contains(_DUMMY_ID).fill_null(True).arg_true()[:3]:
        usual = [
            item.answers.labels[item.answers.codes[row]]
            == max(item.given, key=item.given.__getitem__)
            for item in sheets.items
            if item.given
        ]
        if row in (0, len(ids) - 1) and ids.count() > 2 and sum(usual) > 0.7 * len(usual):
            request.notes.append(Note("key.likely_row", row=int(sheets.people.rows[row])))


def _suffix(name: str | None) -> str:
    found = re.fullmatch(_KEY_ROW, name or "")
    return (found[1] or found[2] or "") if found else ""


def _names(sheets: RawSheets, ids: pl.Series) -> pl.Series:
    """A scanner's key sheet has a dummy number, and KEY where the name would be."""
    unnamed = ids.str.contains("^(0+|9+)$").fill_null(True)
    if unnamed.any():
        theirs = sheets.people.take(unnamed.to_numpy())
        for place in range(len(theirs.header)):
            text = theirs.text(place)
            is_key = text.str.contains(_KEY_ROW).fill_null(False)
            if is_key.any():
                ids = ids.clone().scatter(unnamed.arg_true().filter(is_key), text.filter(is_key))
    return ids


def _named_rows(
    sheets: RawSheets, ids: pl.Series, request: Request
) -> tuple[NDArray[np.bool_], list[Row]]:
    """Each is a row's number in the file or, if no row has that number, an id."""
    named = request.key_row
    named = str(named).split(",") if isinstance(named, str | int) else named or ()
    rows, above = np.zeros(len(ids), dtype=np.bool_), list[Row]()
    for name in (str(each).strip() for each in named):
        number = int(name.lstrip("#")) if re.fullmatch(r"#?[1-9][0-9]{0,8}", name) else 0
        found = sheets.people.rows == number
        lines = [row for row in sheets.people.above if row.number == number]
        if not found.any() and not lines:
            found = ids.eq_missing(name).to_numpy()
        if not found.any() and not any(any(_cells(line, sheets)) for line in lines):
            first, last = sheets.people.rows[[0, -1]].tolist()
            raise SidelongError(
                "key.no_such_row", file=sheets.people.file, row=name, first=first, last=last
            )
        rows, above = rows | found, above + lines
    return rows, above


def _cells(row: Row, sheets: RawSheets) -> list[str]:
    cells = dict(enumerate(row.cells, 1))
    return [tidy(cells.get(item.column or 0, "")) for item in sheets.items]


def _holds_answers(row: Row, sheets: RawSheets) -> bool:
    """Whether a row has, over nearly every item, an answer that somebody gave to it."""
    cells = _cells(row, sheets)
    given = [
        cell.casefold() in map(str.casefold, item.given)
        for cell, item in zip(cells, sheets.items, strict=True)
    ]
    return len(set(cells)) > 1 and sum(given) >= 0.8 * len(given) and not sheets.dialect.graded
