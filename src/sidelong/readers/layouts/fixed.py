"""Lines of text in which each field has its place: scanner files and Iteman 3."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.readers import limits
from sidelong.readers.keys import ANY_VERSION, Key
from sidelong.readers.layouts.strings import STRINGS, read_strings
from sidelong.readers.sheets import RawSheets, Request
from sidelong.readers.tables import File, Row, Table
from sidelong.readers.tables.grid import is_marks

FIXED = replace(STRINGS, name="fixed-width text", attempts=None)
PRESETS = {
    "illinois": "name=41-50,initial=51,id=52-60,section=61-63,login=64-71,version=72,answers=73-168"
}

_ITEMAN = re.compile(rb"\s*(\d{1,4}) +(\S) +(\S) +(\d{1,2})[ \t]*[\r\n]")


def read_fixed(file: File, layout: Any, key: Key | None, request: Request) -> RawSheets:
    """`layout` gives each field's first and last character, counting from 1."""
    fields = _fields(layout)
    table = _cut(file, _records(_lines(file), fields["answers"], request), fields)
    sheets = read_strings(table, [table.require("answers")], key, request, FIXED)
    # The field may be wider than the exam was long.
    if (
        key
        and key.names is None
        and not any(any(map(str.strip, i.given)) for i in sheets.items[key.length :])
    ):
        sheets = sheets.select(range(min(key.length, len(sheets.items))))
    return sheets


def is_iteman(file: File) -> bool:
    return file.is_text and bool(_ITEMAN.match(file.utf8[:100]))


def read_iteman(file: File, request: Request) -> tuple[RawSheets, Key]:
    """Four lines (sizes and codes, key, option counts, inclusion), then ids and answers."""
    control = _ITEMAN.match(file.utf8[:100])
    assert control is not None
    count, id_width = int(control[1]), int(control[4])
    lines = _lines(file)
    if len(lines) < 5 or len(lines.text(0)[1]) != count:
        raise lines.error(min(1, len(lines) - 1), "reading.iteman", count=count)
    answers, included = lines.text(0)[1], lines.text(0)[3].upper().ljust(count, "Y")
    fields = {"id": (1, id_width), "answers": (id_width + 1, id_width + count)}
    table = _cut(file, lines.take(np.arange(4, len(lines))), fields)
    names = [str(number + 1) for number in range(count)]
    key = Key("The Iteman key", {ANY_VERSION: [(answer,) for answer in answers]})
    codes = (control[2].decode(errors="replace"), control[3].decode(errors="replace"))
    dialect = replace(FIXED, name="an Iteman 3 file", blanks=codes)
    sheets = read_strings(table, [1], key, request, dialect)
    excluded = tuple(name for name, flag in zip(names, included, strict=False) if flag == "N")
    pretest = tuple(name for name, flag in zip(names, included, strict=False) if flag == "P")
    return sheets, replace(key, names=names, excluded=excluded, pretest=pretest)


def spaced_table(table: Table) -> Table:
    """One column of whole lines as an id and its answers, where spaces stand between them."""
    lines = table.raw(0).str.strip_chars_end()
    if table.header[0] and len(table.header[0].split()) == 1:
        return table
    if (spaced := _cells_between_spaces(table)) is not None:
        return spaced
    if not lines.str.contains(r"\S\s+\S").any():
        return table
    # Spaces after the usual gap are blank first answers.
    starts = lines.str.extract(r"^(\s*\S+\s+)").str.len_chars().fill_null(10**6).to_numpy()
    id_ends = lines.str.extract(r"^(\s*\S+)").str.len_chars().fill_null(0).to_numpy()
    answers = lines.str.slice(int(starts.min()))
    if (starts == starts.min()).mean() < 0.7 or id_ends.max() > starts.min():
        answers = lines.str.extract(r"^\s*\S+\s(.*)$")
    if answers.str.contains(r"^[A-Ha-h .*_-]*$|^[0-9 .*_-]*$").sum() < 0.9 * answers.count():
        raise SidelongError("reading.no_separators", file=table.file)
    return replace(table, header=("id", "answers"), columns=(lines.str.extract(r"(\S+)"), answers))


def _cells_between_spaces(table: Table) -> Table | None:
    """Lines of as many words each. R's header lacks a word for the column of ids."""
    word = r'"[^"]*"|\S+'
    cells, names = table.raw(0).str.extract_all(word), re.findall(word, table.header[0])
    if not names and len(table) > 1:
        first, last = (Row(0, [c.strip('"') for c in cells[n]]) for n in (0, -1))
        if not is_marks(last):
            return None
        if not is_marks(first):
            names, cells, table = first.cells, cells[1:], table.take(np.arange(1, len(table)))
    width = len(cells[0])
    if width < 3 or (cells.list.len() != width).any() or len(names) not in (0, width - 1, width):
        return None
    header = ("",) * (width - len(names)) + tuple(name.strip('"') for name in names)
    columns = tuple(cells.list.get(n).str.strip_chars('"') for n in range(width))
    return replace(table, header=header, columns=columns)


def _lines(file: File) -> Table:
    if not file.is_text:
        raise SidelongError("reading.not_text", file=file.path)
    lines = pl.Series(file.utf8.splitlines(), dtype=pl.Binary).cast(pl.String)
    limits.check_limit(str(file.path), len(lines) - 4, limits.PEOPLE, "people")
    table = Table(str(file.path), ("",), (lines,), np.arange(1, len(lines) + 1), file.path)
    return table.take(table.text(0).is_not_null().to_numpy())


def _records(lines: Table, answers: tuple[int, int], request: Request) -> Table:
    """The lines below any title. Where records are of one length, an odd one has slipped."""
    text = lines.raw(0)
    if not len(lines):
        return lines
    worded = text.str.slice(answers[0] - 1, answers[1] - answers[0] + 1).str.contains("[i-wI-W]{2}")
    lengths = text.str.len_chars().to_numpy()
    usual = int(np.bincount(lengths).argmax())
    even = (lengths == usual).mean() >= 0.75
    title = (
        worded.to_numpy()
        | (lengths < answers[0])
        | (even & (lengths < usual) & text.str.contains("[a-z]{3}").to_numpy())
    )
    start = int(title[:10].argmin())
    if start:
        request.notes.append(Note("tables.titles", file=lines.file, rows=start))
    longer = text.str.strip_chars_end().str.len_chars().to_numpy() > usual
    padded = usual > answers[1] and lengths[start:].min() >= answers[0]
    odd = even & (longer | (padded & (lengths < usual)))
    odd[:start] = False
    if odd.any():
        index = int(odd.argmax())
        raise lines.error(index, "reading.slipped_line", length=lengths[index], usual=usual)
    return lines.take(np.arange(start, len(lines)))


def _cut(file: File, lines: Table, fields: Mapping[str, tuple[int, int]]) -> Table:
    text = lines.raw(0)
    if not (text.str.len_chars() >= fields["answers"][0]).any():
        raise SidelongError("reading.short_lines", file=file.path, start=fields["answers"][0])
    columns = tuple(text.str.slice(first - 1, last - first + 1) for first, last in fields.values())
    return file.stamp(replace(lines, header=tuple(fields), columns=columns))


def _fields(layout: Any) -> dict[str, tuple[int, int]]:
    if isinstance(layout, Mapping):
        spans = {n: s if isinstance(s, str | int) else f"{s[0]}-{s[1]}" for n, s in layout.items()}
        layout = ",".join(f"{name}={span}" for name, span in spans.items())
    fields = {}
    parts = PRESETS.get(str(layout).casefold(), str(layout)).split(",")
    for part in parts:
        found = re.fullmatch(r"\s*(\w+)\s*[=:]\s*([1-9]\d{0,5})(-(\d{1,6})?)?\s*", part)
        if found:
            last = found[4] or (10**6 if found[3] else found[2])
            fields[found[1].casefold()] = int(found[2]), int(last)
    if (
        len(fields) < len(parts)
        or "answers" not in fields
        or any(a > b for a, b in fields.values())
    ):
        raise SidelongError("reading.bad_fixed_width", layout=layout)
    return fields
