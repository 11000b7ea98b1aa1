"""Recognising how a table lays out its answers."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from sidelong.data.errors import SidelongError
from sidelong.readers import headers, limits
from sidelong.readers.keys import Key
from sidelong.readers.layouts import fixed, slots, strings, wide
from sidelong.readers.layouts.exports import EXPORTS, LONG, LongExport, ScoresOnly, SlotExport
from sidelong.readers.layouts.long import read_long
from sidelong.readers.sheets import Request, Sheets
from sidelong.readers.tables import File, Row, Table
from sidelong.readers.tables.grid import hits, is_marks
from sidelong.readers.words import plain, select_names

_USUAL_HEADERS = (*headers.IDENTITY, *headers.ITEM, *headers.ANSWER, "timestamp", "fileid")


def table_of_answers(file: File, sheet: str | None) -> Table:
    def vet(header: tuple[str, ...], count_rows: Callable[[], int]) -> None:
        names = [plain(name) for name in header]
        if not any(e.fits(names) for e in (*EXPORTS, LONG) if isinstance(e, LongExport)):
            limits.check_limit(str(file.path), count_rows(), limits.PEOPLE, "rows of people")

    table = file.table(_USUAL_HEADERS, _is_header, sheet=sheet, of_answers=vet)
    return fixed.spaced_table(table) if len(table.header) == 1 and len(table) else table


def recognise(table: Table, key: Key | None, request: Request) -> Sheets:
    if not len(table) or not table.header:
        raise SidelongError(f"{table.name} has a header but no people. Check the export.")
    dialect = wide.WIDE
    for export in EXPORTS:
        if not export.fits(table.plain_header):
            continue
        if isinstance(export, ScoresOnly):
            if request.items is None and not (key and key.names):
                raise SidelongError(
                    f"{table.name} is {export.dialect.name} with scores only, not the answers "
                    f"that people chose. {export.advice}"
                )
        elif isinstance(export, LongExport):
            return chosen_items(read_long(table, export, request), request)
        elif not isinstance(export, SlotExport):
            dialect = export.dialect
            break
        elif found := slots.find_slots(table, export):
            return chosen_items(slots.read_slots(table, found, export, request), request)
    if _is_long(table):
        return chosen_items(read_long(table, LONG, request), request)
    if places := strings.string_columns(table, key, request):
        return strings.read_strings(table, places, key, request)
    return _read_wide(table, key, request, dialect)


def _read_wide(table: Table, key: Key | None, request: Request, dialect: wide.Dialect) -> Sheets:
    """A wide table, whose key may also stand as one string on every row."""
    named = request.key_column
    places = (
        [table.find(*headers.KEY)]
        if named is None
        else select_names(named, table.header, table.name)
    )
    whole_key = len(places) == 1 and places[0] is not None
    sheets = wide.read_wide(
        table, key, replace(request, key_column=None) if whole_key else request, dialect
    )
    if len(places) != 1 or places[0] is None or table.header[places[0]] not in sheets.people.header:
        return sheets
    name = table.header[places[0]]
    if named is None and (table.text(name).str.len_chars() < len(sheets.items)).all():
        return sheets
    return strings.with_key_strings(sheets, [name], request)


def _is_long(table: Table) -> bool:
    item = table.find(*headers.ITEM)
    if item is None or not LONG.fits(table.plain_header):
        return False
    numbered = sum(bool(re.search(r"\d", name)) for name in table.header)
    return numbered < 3


def by_exam(table: Table, request: Request) -> dict[str | None, Table]:
    """The rows of each quiz, in a table with a row an answer and a column that names the quiz."""
    named = request.exam_column
    if named is None:
        place = table.find(*headers.EXAM) if _is_long(table) else None
    else:
        place = None if str(named).casefold() == "none" else table.named(named)
    if place is None:
        return {None: table}
    labels = table.text(place)
    for index in labels.is_null().arg_true():
        raise table.error(index, "reading.unnamed_exam")
    rest = table.without([place])
    return {n: rest.take((labels == n).to_numpy()) for n in labels.unique(maintain_order=True)}


def chosen_items(sheets: Sheets, request: Request) -> Sheets:
    if request.items is None:
        return sheets
    return sheets.select(sheets.named(request.items))


def _is_header(row: Row) -> bool:
    """Whether a table's first row names its columns, or is already somebody's answers."""
    cells = row.filled
    if hits(row, _USUAL_HEADERS):
        return True
    if len(row.cells) == 1:
        return bool(re.match(r'(?i)"?(id|name|student)\b', cells[0]))
    if any(re.fullmatch(r"[A-Ea-e .*-]{8,}|[1-5 .*-]{13,}", cell) for cell in cells):
        return False
    return not is_marks(row)
