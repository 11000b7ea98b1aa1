"""The ways to give a key: a file, a string, a mapping or a sequence."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Source
from sidelong.readers import headers
from sidelong.readers.keys import ANY_VERSION, Cells, Key, key_of, version_label
from sidelong.readers.sheets import Request
from sidelong.readers.tables import File, Row, Table, read_table
from sidelong.readers.tables.frames import cell_text, is_frame
from sidelong.readers.tables.grid import hits
from sidelong.readers.words import item_number, plain, tidy, whole

_PRETEST = re.compile(r"(is)?(pretest|pilot|fieldtest|trial|unscored|experimental|tryout)(item)?")
_NO = ("n", "no", "0", "false", "f", "na", "operational", "scored")


def read_key(key: Any, request: Request, sheet: str | None = None) -> Key:
    if isinstance(key, os.PathLike) or (isinstance(key, str) and _is_path(key)):
        return _from_file(File.open(key, request.encoding), request, sheet)
    if isinstance(key, str):
        versions = re.findall(r"(\w+)=([^=]+?)(?:[,; ]+(?=\w+=)|$)", key) or [(ANY_VERSION, key)]
        return Key("The key", {version_label(name): _split(text) for name, text in versions})
    if hasattr(key, "to_dict") and hasattr(key, "index") and not is_frame(key):
        key = list(key) if list(key.index) == list(range(len(key))) else key.to_dict()
    if isinstance(key, Mapping):
        return _from_mapping(key)
    if is_frame(key):
        return _from_table(read_table(key))
    if not isinstance(key, Iterable):
        raise SidelongError("key.wrong_type", given=key)
    return Key("The key", {ANY_VERSION: [_alternatives(cell) for cell in key]})


def _from_file(file: File, request: Request, sheet: str | None) -> Key:
    if file.is_text and file.utf8.lstrip().startswith(b"{"):
        source = Source("key", file.path, file.sha256.result())
        key = _from_json(file, request)
        return replace(key, origin=str(file.path), sources=(source, *key.sources))
    return _from_table_file(file, request, sheet)


def _from_table_file(file: File, request: Request, sheet: str | None) -> Key:
    wanted = (*headers.ITEM, *headers.KEY, *headers.ANSWER, *headers.VERSION)
    table = file.table(wanted, lambda row: hits(row, wanted) > 0 or _names_items(row), sheet=sheet)
    if table.plain_header[:1] == ["key"] and len(table.header) > 2 and not len(table):
        # The word opens a row of answers, and is no header.
        table = file.table((), lambda row: False, sheet=sheet)
    request.notes.extend(table.notes)
    return replace(_from_table(table), sources=table.sources("key"))


def _names_items(row: Row) -> bool:
    numbered = [cell for cell in row.filled if item_number(cell) and not cell.isdecimal()]
    return len(numbered) > 3 and len(numbered) >= len(row.filled) - 1


def _from_json(file: File, request: Request) -> Key:
    """OMRChecker's evaluation.json, in which q1..12 stands for twelve names, or item to answer."""
    try:
        content = json.loads(file.utf8)
        if "options" not in content:
            return _from_mapping(content)
        options = content["options"]
        if "answer_key_csv_path" in options:
            folder = file.path.parent.resolve()
            path = (folder / options["answer_key_csv_path"]).resolve()
            # A file that somebody sent must not open whatever it likes.
            if not path.is_relative_to(folder) or path.suffix.casefold() != ".csv":
                raise SidelongError("key.outside_folder", file=file.path)
            return _from_table_file(File.open(path, request.encoding), request, None)
        names = []
        for name in options["questions_in_order"]:
            run = re.fullmatch(r"(.*?)(\d{1,4})\.{2,3}(\d{1,4})", name)
            numbers = range(int(run[2]), int(run[3]) + 1) if run else ()
            names += [f"{run[1]}{n}" for n in numbers] if run else [name]
        return _from_mapping(dict(zip(names, map(str, options["answers_in_order"]), strict=True)))
    except SidelongError:
        raise
    except ValueError, KeyError, TypeError:
        raise SidelongError("key.bad_json", file=file.path) from None


def _is_path(text: str) -> bool:
    return os.path.exists(text) or bool(re.search(r"\.[a-z]{3,7}$|\w\w[/\\]\w{3}", text))  # noqa: PTH110


def _split(text: str) -> Cells:
    """`BDAC`, `BDACA BBDCA`, `B D AC` or `B,D,A|C` as one entry an item."""
    text = text.strip()
    if re.search("[,;]", text):
        return [(tidy(cell),) for cell in re.split("[,;]", text)]
    groups = text.split()
    if len(groups) > 1 and (len(groups[0]) < 4 or len(groups[1]) < min(4, len(groups) - 1)):
        return [(group,) for group in groups]
    return [(cell,) for cell in re.findall(r"\S(?:[|/]\S)*", text)]


def _alternatives(cell: Any) -> tuple[str, ...]:
    several = isinstance(cell, list | tuple | set | frozenset | np.ndarray | pl.Series)
    return tuple(sorted(tidy(cell_text(each)) for each in (cell if several else [cell])))


def _from_mapping(key: Mapping[Any, Any]) -> Key:
    values = list(key.values())
    if values and all(isinstance(value, Mapping) for value in values):
        parts = {version_label(cell_text(version)): part for version, part in key.items()}
    elif 0 < len(values) <= 26 and all(_is_whole_key(value) for value in values):
        cells: dict[str, Cells] = {
            version_label(cell_text(version)): (
                _split(value) if isinstance(value, str) else [_alternatives(c) for c in value]
            )
            for version, value in key.items()
        }
        return Key("The key", cells)
    else:
        parts = {ANY_VERSION: key}
    entries = [
        (version, tidy(cell_text(name)), cell)
        for version, part in parts.items()
        for name, value in part.items()
        for cell in _alternatives(value) or ("",)
    ]
    return key_of("The key", entries)


def _is_whole_key(value: Any) -> bool:
    if isinstance(value, str):
        return bool(re.fullmatch(r"[A-H]{6,}|[a-h]{6,}|\d{8,}", value.replace(" ", "")))
    return hasattr(value, "__len__") and len(value) >= 6


def _from_table(table: Table) -> Key:
    columns = [[tidy(cell or "") for cell in table.text(n)] for n in range(len(table.header))]
    if not columns or not len(table):
        return key_of(table.name, [])
    if not any(table.header):
        return _from_bare_columns(table.name, _with_gaps(table, columns))
    item, version = table.find(*headers.ITEM), table.find(*headers.VERSION)
    answer = table.find(*headers.KEY, *headers.ANSWER)
    versions = [ANY_VERSION if version is None else version_label(c) for c in columns[version or 0]]
    others = [n for n in range(len(columns)) if n not in (item, answer, version)]
    if item is None and answer is not None and others:
        named = [n for n in others if table.plain_header[n] in ("id", "name", "number", "no", "")]
        item = (named or others)[0]
    if item is not None:
        if "" in columns[item]:
            index = columns[item].index("")
            raise table.error(index, "reading.unnamed_item")
        excluded, pretest, flags = _set_apart(table.header, columns, item, answer)
        others = [n for n in others if n not in flags]
        keys = [(versions, answer)] if answer is not None else _key_columns(table, others, versions)
        entries = [
            (label, whole(name), cell)
            for labels, place in keys
            for label, name, cell in zip(labels, columns[item], columns[place], strict=True)
        ]
        return replace(key_of(table.name, entries), excluded=excluded, pretest=pretest)
    if answer is not None:
        cells: dict[str, Cells] = {}
        for label, cell in zip(versions, columns[answer], strict=True):
            whole_key = versions.count(label) == 1
            cells.setdefault(label, []).extend(_split(cell) if whole_key else [(cell,)])
        return Key(table.name, cells)
    entries = [
        (label, table.header[place], cell)
        for place in others
        if table.header[place]
        and not headers.describes_people(table.header[place])
        and not all(plain(cell) in headers.KEY for cell in columns[place])
        for label, cell in zip(versions, columns[place], strict=True)
    ]
    key = key_of(table.name, entries)
    for row in key.cells.values():
        # A second row may accept a second answer here and there, but not be another key.
        differing = sum(len({cell.casefold() for cell in entry or () if cell}) > 1 for entry in row)
        if differing > max(2, len(row) / 4):
            raise SidelongError("key.several_keys", file=table.file, count=differing)
    return key


def _with_gaps(table: Table, columns: list[list[str]]) -> list[list[str]]:
    """In a bare row or list of answers, an empty cell or line keeps an item's place."""
    if len(table) == 1:
        cells = dict(zip(table.file_columns, columns, strict=True))
        return [cells.get(n, [""]) for n in range(min(cells), max(cells) + 1)]
    steps = np.diff(table.rows)
    # Not where the list is double-spaced, set out in fives, or numbered.
    runs = np.diff(np.flatnonzero(np.r_[True, steps > 1]))
    spaced = len(runs) > 1 and len(set(runs)) == 1
    if len(columns) > 1 or spaced or max(map(len, columns[0])) > 1:
        return columns
    lines = dict(zip(table.rows.tolist(), columns[0], strict=True))
    return [[lines.get(n, "") for n in range(min(lines), max(lines) + 1)]]


def _set_apart(
    header: Sequence[str], columns: list[list[str]], item: int, answer: int | None
) -> tuple[tuple[str, ...], tuple[str, ...], set[int]]:
    """The items that are excluded, those that are pretested, and the columns that say so."""
    excluded, pretest, places = set(), set(), set()
    for place, (title, cells) in enumerate(zip(map(plain, header), columns, strict=True)):
        if place in (item, answer):
            continue
        for name, cell in zip(map(whole, columns[item]), map(whole, cells), strict=True):
            said = plain(cell)
            if title in ("inclusion", "include") and said in _NO:
                excluded.add(name)
            elif (
                _PRETEST.fullmatch(said)
                or (_PRETEST.fullmatch(title) and said and said not in _NO)
                or (title in ("scored", "operational") and said in _NO[:5])
                or (title in ("inclusion", "include", "status") and said == "p")
            ):
                pretest.add(name)
            else:
                continue
            places.add(place)
    return tuple(excluded), tuple(pretest), places


def _key_columns(
    table: Table, others: list[int], versions: list[str]
) -> list[tuple[list[str], int]]:
    """Where no column is named key: the one other column, or a column a version."""
    places = [
        n for n in others if re.fullmatch(r"(key|version|form)+\w{1,2}", table.plain_header[n])
    ]
    places = places or [n for n in others if not headers.describes_people(table.header[n])]
    if len(places) <= 1:
        return [(versions, places[0] if places else table.require("key"))]
    return [([version_label(table.header[place])] * len(table), place) for place in places]


def _from_bare_columns(origin: str, columns: list[list[str]]) -> Key:
    """A key file without a header that is known: a list, one line, or items across the top."""
    rows = [list(row) for row in zip(*columns, strict=True)]
    if len(columns) == 1 and all(re.fullmatch(r"\w*\d[.):]? \S+", row[0]) for row in rows):
        rows = [row[0].split() for row in rows]
    if len(rows) == 1:
        cells = rows[0][1:] if len(rows[0]) > 1 and plain(rows[0][0]) in headers.KEY else rows[0]
        return Key(
            origin, {ANY_VERSION: _split(cells[0]) if len(cells) == 1 else [(c,) for c in cells]}
        )
    if len(rows[0]) == 1:
        return Key(origin, {ANY_VERSION: [(row[0],) for row in rows]})
    if len(rows) == 2 and len(columns) > 2:
        rows = [cells for cells in columns if cells[0] and not headers.describes_people(cells[0])]
    numbered = [bool(re.search(r"\d", row[0])) for row in rows]
    if len(rows) > 2 and not numbered[0] and all(numbered[1:]) and not item_number(rows[0][0]):
        rows = rows[1:]
    # An Iteman control file: item, key, options, domain, inclusion, type.
    titles = ["inclusion" if n == 4 else "" for n in range(len(rows[0]))]
    excluded, pretest, _ = _set_apart(titles, list(map(list, zip(*rows, strict=True))), 0, 1)
    entries = [(ANY_VERSION, whole(row[0]), row[1]) for row in rows]
    return replace(key_of(origin, entries), excluded=excluded, pretest=pretest)
