"""Lines of text in which each field has its place: scanner files and Iteman 3."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.readers import limits
from sidelong.readers.keys import ANY_VERSION, Key
from sidelong.readers.layouts.strings import STRINGS, read_strings
from sidelong.readers.sheets import Request, Sheets
from sidelong.readers.tables import File, Table
from sidelong.readers.words import counted

FIXED = replace(STRINGS, name="fixed-width text", attempts=None)
PRESETS = {
    "illinois": "name=41-50,initial=51,id=52-60,section=61-63,login=64-71,version=72,answers=73-168"
}

_ITEMAN = re.compile(rb"\s*(\d{1,4}) +(\S) +(\S) +(\d{1,2})[ \t]*[\r\n]")


def read_fixed(file: File, layout: Any, key: Key | None, request: Request) -> Sheets:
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


def read_iteman(file: File, request: Request) -> tuple[Sheets, Key]:
    """Four lines (sizes and codes, key, option counts, inclusion), then ids and answers."""
    control = _ITEMAN.match(file.utf8[:100])
    assert control is not None
    count, id_width = int(control[1]), int(control[4])
    lines = _lines(file)
    if len(lines) < 5 or len(lines.text(0)[1]) != count:
        raise lines.error(
            min(1, len(lines) - 1),
            f"an Iteman file needs its key of {count} answers here, then the lines of option "
            "counts and of Y or N, then the people.",
        )
    answers, included = lines.text(0)[1], lines.text(0)[3].upper().ljust(count, "Y")
    fields = {"id": (1, id_width), "answers": (id_width + 1, id_width + count)}
    table = _cut(file, lines.take(np.arange(4, len(lines))), fields)
    names = [str(number + 1) for number in range(count)]
    key = Key("The Iteman key", {ANY_VERSION: [(answer,) for answer in answers]})
    codes = (control[2].decode(errors="replace"), control[3].decode(errors="replace"))
    dialect = replace(FIXED, name="an Iteman 3 file", blanks=codes)
    sheets = read_strings(table, [1], key, request, dialect)
    excluded = tuple(name for name, flag in zip(names, included, strict=False) if flag == "N")
    return sheets, replace(key, names=names, excluded=excluded)


def spaced_table(table: Table) -> Table:
    """One column of whole lines as an id and its answers, where spaces stand between them."""
    lines = table.raw(0).str.strip_chars_end()
    if table.header[0]:
        if len(table.header[0].split()) == 1:
            return table
        names = tuple(table.header[0].split())
        cells = lines.str.strip_chars().str.replace_all(r"\s+", " ").str.split(" ")
        if len(names) > 2 and (cells.list.len() == len(names)).all():
            columns = (cells.list.get(place).str.strip_chars('"') for place in range(len(names)))
            return replace(table, header=tuple(n.strip('"') for n in names), columns=tuple(columns))
    if not lines.str.contains(r"\S\s+\S").any():
        return table
    # Spaces after the usual gap are blank first answers.
    starts = lines.str.extract(r"^(\s*\S+\s+)").str.len_chars().fill_null(10**6).to_numpy()
    id_ends = lines.str.extract(r"^(\s*\S+)").str.len_chars().fill_null(0).to_numpy()
    answers = lines.str.slice(int(starts.min()))
    if (starts == starts.min()).mean() < 0.7 or id_ends.max() > starts.min():
        answers = lines.str.extract(r"^\s*\S+\s(.*)$")
    if answers.str.contains(r"^[A-Ha-h .*_-]*$|^[0-9 .*_-]*$").sum() < 0.9 * answers.count():
        raise SidelongError(
            f"{table.name} has no separators between its columns. If it is a fixed-width scanner "
            "file, say where the fields are, counting characters from 1, such as --fixed-width "
            "id=52-60,answers=73-168. The scanning office knows the layout; for the University "
            "of Illinois layout give --fixed-width illinois."
        )
    return replace(table, header=("id", "answers"), columns=(lines.str.extract(r"(\S+)"), answers))


def _lines(file: File) -> Table:
    if not file.is_text:
        raise SidelongError(f"{file.path} is not a text file, so leave out --fixed-width.")
    lines = pl.Series(file.utf8.splitlines(), dtype=pl.Binary).cast(pl.String)
    limits.check_limit(str(file.path), len(lines) - 4, limits.PEOPLE, "people")
    table = Table(str(file.path), ("",), (lines,), np.arange(1, len(lines) + 1))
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
        request.notes.append(f"Skipped {counted(start, 'line')} above the records in {lines.name}.")
    longer = text.str.strip_chars_end().str.len_chars().to_numpy() > usual
    padded = usual > answers[1] and lengths[start:].min() >= answers[0]
    odd = even & (longer | (padded & (lengths < usual)))
    odd[:start] = False
    if odd.any():
        index = int(odd.argmax())
        raise lines.error(
            index,
            f"the line has {lengths[index]} characters where most have {usual}, so its fields may "
            "have moved. Restore it to the same length.",
        )
    return lines.take(np.arange(start, len(lines)))


def _cut(file: File, lines: Table, fields: Mapping[str, tuple[int, int]]) -> Table:
    text = lines.raw(0)
    if not (text.str.len_chars() >= fields["answers"][0]).any():
        raise SidelongError(
            f"No line of {file.path} reaches character {fields['answers'][0]}, where the answers "
            "should start. Check the layout."
        )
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
        raise SidelongError(
            f"The fixed-width layout {layout!r} is not understood. Give each field's first and "
            "last character, counting from 1, such as id=1-9,answers=11-70."
        )
    return fields
