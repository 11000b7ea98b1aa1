"""Recognising how a table lays out its answers."""

import re
from collections.abc import Callable
from dataclasses import replace

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.readers import headers, limits
from sidelong.readers.blanks import telling
from sidelong.readers.keys import Key
from sidelong.readers.layouts import fixed, graded, long, slots, strings, wide
from sidelong.readers.layouts.exports import EXPORTS, LONG, Export, LongExport, ScoresOnly
from sidelong.readers.layouts.groups import ColumnGroups, find_groups
from sidelong.readers.layouts.roles import find_roles
from sidelong.readers.marks import are_marks
from sidelong.readers.sheets import RawSheets, Request
from sidelong.readers.tables import File, Row, Table
from sidelong.readers.tables.grid import hits, is_marks
from sidelong.readers.words import match_names, plain

_USUAL_HEADERS = (*headers.IDENTITY, *headers.ITEM, *headers.ANSWER, "timestamp", "fileid")


def table_of_answers(file: File, sheet: str | None) -> Table:
    def vet(header: tuple[str, ...], count_rows: Callable[[], int]) -> None:
        names = [plain(name) for name in header]
        if not any(e.fits(names) for e in (*EXPORTS, LONG) if isinstance(e, LongExport)):
            limits.check_limit(str(file.path), count_rows(), limits.PEOPLE, "rows of people")

    table = file.table(_USUAL_HEADERS, _is_header, sheet=sheet, of_answers=vet)
    return fixed.spaced_table(table) if len(table.header) == 1 and len(table) else table


def recognise(table: Table, key: Key | None, request: Request) -> RawSheets:
    if not len(table) or not table.header:
        raise SidelongError("exports.no_people", file=table.file)
    export = next((each for each in EXPORTS if each.fits(table.plain_header)), None)
    if isinstance(export, LongExport) or (export is None and _is_long(table)):
        return chosen_items(long.read_long(table, export or LONG, key, request), request)
    scores_only = export if isinstance(export, ScoresOnly) else None
    product = None if scores_only else export
    groups = find_groups(table.header, expected=bool(product and product.grouped))
    if (
        groups
        and not request.marks
        and (sheets := _read_groups(table, groups, product, key, request))
    ):
        return sheets
    advice = [Note(f"exports.{scores_only.advice}")] if scores_only else []
    unkeyed = key is None and request.key_row is None and request.key_column is None
    may_be_marks = unkeyed and request.marks is None and getattr(export, "by_question", not export)
    if (request.marks or may_be_marks) and (
        sheets := graded.read_marks(table, request, expected=bool(scores_only))
    ):
        request.notes.extend(advice)
        return sheets
    if scores_only and request.items is None and not (key and key.names):
        name = scores_only.dialect.name
        raise SidelongError("exports.scores_only", file=table.file, product=name, advice=advice[0])
    long.check_not_long(table, request)
    if places := strings.string_columns(table, key, request):
        return strings.read_strings(table, places, key, request)
    sheets = _read_wide(table, key, request, product.dialect if product else wide.WIDE)
    if groups and groups.interleaved and request.items is None and not (key and key.names):
        _vet_plain_groups(table, groups, sheets, request)
    return sheets


def _read_groups(
    table: Table, groups: ColumnGroups, product: Export | None, key: Key | None, request: Request
) -> RawSheets | None:
    """None where the groups are no questions, or the user has named other columns."""
    roles = find_roles(table, groups) if request.key_column is None else None
    if roles is None or (len(roles) == 1 and not (product and product.grouped)):
        return None
    answers = {group.get(roles["answer"]) for group in groups.columns}
    if not product and key and key.names:
        named = match_names(key.names, table.header)
        if None not in named and not set(named) <= answers:
            return None
    trial = replace(request, notes=[])
    sheets = slots.read_slots(table, groups, roles, product.dialect if product else None, trial)
    try:
        sheets = chosen_items(sheets, request)
    except SidelongError:
        places = table.all_named(request.items or ())
        if not set(places) <= answers:
            return None
        chosen = {table.file_columns[place] for place in places}
        sheets = sheets.select([n for n, item in enumerate(sheets.items) if item.column in chosen])
    request.notes.extend(trial.notes)
    return sheets if sheets.items else None


def _vet_plain_groups(
    table: Table, groups: ColumnGroups, sheets: RawSheets, request: Request
) -> None:
    """Columns that repeat in groups pass for items only if all are bubbles, and never unsaid."""
    taken = {item.column for item in sheets.items}
    first = [place for place in groups.columns[0].values() if table.file_columns[place] in taken]
    if len(first) < 2:
        return
    if sum(are_marks(telling(item)) for item in sheets.items) < 0.9 * len(sheets.items):
        raise SidelongError("exports.unclear_groups", file=table.file, count=len(groups.families))
    request.notes.append(Note("exports.plain_groups", items=[table.header[n] for n in first]))


def _read_wide(table: Table, key: Key | None, request: Request, dialect: wide.Dialect) -> RawSheets:
    """A wide table, whose key may also stand as one string on every row."""
    named = request.key_column
    places = [table.find(*headers.KEY)] if named is None else table.all_named(named)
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


def chosen_items(sheets: RawSheets, request: Request) -> RawSheets:
    """The items that the user names, as marks if they say so."""
    if request.items is not None:
        sheets = sheets.select(sheets.named(request.items))
    unmarked = request.marks and sheets.dialect.name != graded.MARKS.name
    return graded.as_graded(sheets, request) if unmarked else sheets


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
