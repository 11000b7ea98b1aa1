"""One reading from start to end: open every input, build each exam, and record how."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Source
from sidelong.data.notes import Note
from sidelong.readers import arrays, attempts, clock, headers, layouts
from sidelong.readers.build import Built, build
from sidelong.readers.companions import BY_ROW
from sidelong.readers.key_input import read_key
from sidelong.readers.keys import Key
from sidelong.readers.layout import Column, Layout, Preview, Reading
from sidelong.readers.layouts import fixed
from sidelong.readers.layouts.points import NUMBER
from sidelong.readers.seats import with_seats
from sidelong.readers.sheets import RawSheets, Request
from sidelong.readers.tables import File, Table, read_table
from sidelong.readers.tables.frames import is_frame, series_of
from sidelong.readers.teams import with_teams
from sidelong.readers.version_map import read_version_map
from sidelong.readers.words import plain

_FILES = ("path", "version_map", "seats", "times", "first_answers")
_YES_NO = {"yes": True, "true": True, "no": False, "false": False}


class FoundSheets(NamedTuple):
    """The sheets of one exam, with the table and the request that gave them."""

    name: str | None
    table: Table
    sheets: RawSheets
    key: Key | None  # that the file holds apart from its sheets
    request: Request


def readings(**given: Any) -> list[Reading]:
    """`given` is every argument of `read`."""
    request = _request(given)
    written = None if given["key"] is None else read_key(given["key"], request)
    order = None if given["version_map"] is None else read_version_map(given["version_map"])
    times = None if given["times"] is None else _times(given["times"], request)
    found = []
    # With a map, the key names the original items and not the file's columns.
    for each in _find(given["path"], None if order else written, given, request):
        first = None if given["first_answers"] is None else _first_answers(each, given)
        key, own_times = written or each.key, times and _part(times, each)
        built = build(each.sheets, key, order, each.request, own_times, first)
        table = each.table
        sources = table.sources("responses") + (key.sources if key else ())
        sources += order.table.sources("version map") if order else ()
        sources += times.sources("times") if times else ()
        sources += first.people.sources("first answers") if first else ()
        notes = (*table.notes, *(order.table.notes if order else ()), *each.request.notes)
        exam = replace(
            built.exam,
            notes=tuple(dict.fromkeys(notes)),
            sources=sources,
            name=each.name or given["name"] or (table.path.stem if table.path else None),
            read_with=_as_typed(sources, given),
        )
        if given["teams"] is not None:
            exam = with_teams(exam, given["teams"])
            exam = replace(exam, read_with=_as_typed(exam.sources, given))
        if given["seats"] is not None:
            exam = with_seats(exam, given["seats"])
        found.append(Reading(exam, _layout(each, built._replace(exam=exam))))
    return found


def _request(given: dict[str, Any]) -> Request:
    stated = {each.name: given[each.name] for each in fields(Request) if each.name in given}
    choices = {"attempts": attempts.RULES, "date_order": clock.ORDERS, "marks": tuple(_YES_NO)}
    for name, allowed in choices.items():
        if stated[name] is not None:
            stated[name] = str(stated[name]).casefold()
            if stated[name] not in allowed:
                raise SidelongError(f"reading.bad_{name}", given=given[name])
    stated["marks"] = _YES_NO.get(stated["marks"])
    if stated["marks"] and given["key"] is not None:
        raise SidelongError("reading.marks_and_key")
    if isinstance(stated["blanks"], int | float):
        stated["blanks"] = [stated["blanks"]]
    if isinstance(stated["version_column"], int):
        stated["version_column"] = f"#{stated['version_column']}"
    return Request(**stated)


def _find(
    source: Any, key: Key | None, given: dict[str, Any], request: Request
) -> Iterator[FoundSheets]:
    source, own = arrays.as_columns(source), None
    is_file = isinstance(source, str | os.PathLike)
    if not is_file and not is_frame(source):
        request = replace(request, keep_empty_sheets=True)
        sheets = (
            source if isinstance(source, RawSheets) else arrays.array_sheets(source, given["ids"])
        )
        yield FoundSheets(None, sheets.people, layouts.chosen_items(sheets, request), None, request)
        return
    if given["ids"] is not None:
        raise SidelongError("reading.ids_for_arrays")
    if is_file:
        file = File.open(source, request.encoding)
        if given["fixed_width"] is not None or fixed.is_iteman(file):
            if given["fixed_width"] is None:
                sheets, own = fixed.read_iteman(file, request)
            else:
                sheets = fixed.read_fixed(file, given["fixed_width"], key, request)
            yield FoundSheets(
                None, sheets.people, layouts.chosen_items(sheets, request), own, request
            )
            return
        table = layouts.table_of_answers(file, given["sheet"])
        titles = [title for title in table.other_sheets if plain(title) in headers.KEY]
        if key is None and titles:
            key = own = read_key(file.path, request, titles[0])
            request.notes.append(Note("key.from_sheet", sheet=titles[0]))
    else:
        table = read_table(source)
    for name, part in layouts.by_exam(table, request).items():
        theirs = replace(request, notes=list(request.notes))
        yield FoundSheets(name, part, layouts.recognise(part, key, theirs), own, theirs)


def _times(source: Any, request: Request) -> Table:
    source = arrays.as_columns(source)
    if isinstance(source, str | os.PathLike) or is_frame(source):
        wanted = (*headers.IDENTITY, *headers.ITEM)
        table = read_table(source, wanted=wanted, encoding=request.encoding)
        names = table.header[1:]
        counting = [str(number + 1) for number in range(len(names))]
        if (
            all(NUMBER.fullmatch(name or "0") for name in names)
            and set(names) != set(counting)
            and table.find(*wanted) is None
            and table.path
        ):
            # Somebody's times were taken for the header.
            return read_table(source, headerless=True, encoding=request.encoding)
        return table
    array = arrays.as_array(source)
    rows = np.arange(1, len(array) + 1)
    columns = [rows, *array.reshape(len(array), -1).T]
    header = (BY_ROW, *[""] * (len(columns) - 1))
    return Table("The array of times", header, tuple(map(series_of, columns)), rows)


def _part(table: Table, found: FoundSheets) -> Table:
    """The rows of a side table that belong to this quiz, if it names quizzes."""
    place = table.find(*headers.EXAM, str(found.request.exam_column))
    if found.name is None or place is None:
        return table
    return table.take(table.text(place).eq_missing(found.name).to_numpy()).without([place])


def _first_answers(found: FoundSheets, given: dict[str, Any]) -> RawSheets:
    source = arrays.as_columns(given["first_answers"])
    if not isinstance(source, str | os.PathLike) and not is_frame(source):
        sheets = arrays.array_sheets(source)
        return replace(sheets, people=replace(sheets.people, header=(BY_ROW,)))
    request = Request(
        encoding=found.request.encoding, exam_column=found.request.exam_column, marks=False
    )
    # The items' names say which columns are answers, however few of their cells are filled.
    names = None if found.sheets.dialect.numbered else found.sheets.names
    guide = Key("The answers", {"": [("",)] * len(found.sheets.items)}, names)
    parts = list(_find(source, guide, given | {"sheet": None, "ids": None}, request))
    return next((part for part in parts if part.name == found.name), parts[0]).sheets


def _layout(found: FoundSheets, built: Built) -> Layout:
    table, sheets, exam = found.table, found.sheets, built.exam
    roles = dict.fromkeys(sheets.people.file_columns, "about") | {**sheets.roles, **built.roles}
    items = {item.column: item.name for item in sheets.items}
    columns = tuple(
        Column(number, header, roles.get(number, "unused"), items.get(number))
        for number, header in zip(table.file_columns, table.header, strict=True)
    )

    def labels(role: str) -> tuple[str, ...]:
        return tuple(table.label(n) for n, column in enumerate(columns) if column.role == role)

    notes = [note for note in exam.notes if isinstance(note, Note)]
    return Layout(
        kind=exam.layout,
        encoding=table.encoding,
        sheet=table.sheet,
        sheets=(table.sheet, *table.other_sheets) if table.sheet else (),
        id_column=next(iter(labels("id")), None),
        version_column=next(iter(labels("version")), None),
        key_rows=built.key_rows,
        item_columns=labels("answers"),
        items=exam.items,
        dropped=tuple(name for n in notes if n.code == "left_out.dropped" for name in n.items),
        marks=exam.marks,
        left_out=tuple(note for note in notes if note.code.startswith("left_out.")),
        columns=columns,
        preview=Preview.of(table),
    )


def _as_typed(files: Sequence[Source], given: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    """The options that name no file, as they would be typed on the command line."""
    unsaid = {*_FILES, "name", "ids", *(file.role for file in files)}
    unsaid |= {name for name in ("key", "teams") if not isinstance(given[name], str)}
    return tuple(
        (name, ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value))
        for name, value in given.items()
        if isinstance(value, str | int | list | tuple) and name not in unsaid
    )
