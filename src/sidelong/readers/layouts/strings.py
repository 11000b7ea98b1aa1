"""One string of answers a person, such as `BDA.CA`."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from sidelong.data.notes import Note
from sidelong.readers import headers, limits
from sidelong.readers.coded import Coded
from sidelong.readers.keys import Key
from sidelong.readers.layouts.wide import named_columns
from sidelong.readers.sheets import Dialect, Item, RawSheets, Request, roles_of
from sidelong.readers.tables import Table

STRINGS = Dialect("a string of answers a person", numbered=True)

_ANSWERS = re.compile(r"[A-HTXa-htx0-9 .,;|*?_-]{8,}")
_ROUNDED = r"^\d([.,]\d+)?[eE]\+\d+$"


def string_columns(table: Table, key: Key | None, request: Request) -> list[int]:
    """The columns that hold many answers in a cell. Empty where the table has none."""
    if len(table.header) > 200:
        return []
    cells = [list(filter(None, table.peek(n, slice(200)))) for n in range(len(table.header))]
    reserved = named_columns(table, request)
    if request.items is not None:
        places = [p for p in table.all_named(request.items) if p not in reserved]
        return places if all(_look_like_answers(cells[place], 3) for place in places) else []
    short = sum(bool(column) and max(map(len, column)) <= 2 for column in cells)
    found = []
    for place, column in enumerate(cells):
        header, name = table.header[place], table.plain_header[place]
        if place in reserved or (key and key.names and header in key.names):
            continue
        if name in headers.ANSWER and column and max(map(len, column)) > 2:
            found.append(place)
        elif not headers.describes_people(header) and _look_like_answers(
            column, _shortest(table, column)
        ):
            length, digits = max(map(len, column)), "".join(column).isdecimal()
            if short < min(length, 8) and not (digits and (place == 0 or length < 13)):
                found.append(place)
    return found


def read_strings(
    table: Table, places: list[int], key: Key | None, request: Request, dialect: Dialect = STRINGS
) -> RawSheets:
    if request.key_column is not None:
        keys = table.all_named(request.key_column)
    else:
        keys = [place for place in [table.find(*headers.KEY)] if place is not None]
        # Whatever its header, a string that is the same on most rows is the key.
        fixed = [
            n for n in places if 3 * len(set(table.peek(n, slice(200)))) <= min(len(table), 200)
        ]
        if not keys and len(fixed) == 1 and len(places) == 2:
            keys, places = fixed, [place for place in places if place not in fixed]
    length = key.length if key and key.names is None and len(places) == 1 else 0
    answers = [c for place in places for c in split(table, place, request, length, dialect)]
    limits.check_limit(table.name, len(answers), limits.ITEMS, "items")
    items = [Item(str(number), coded) for number, coded in enumerate(answers, 1)]
    sheets = RawSheets(dialect, table.without(places), items, roles=roles_of(table, answers=places))
    return with_key_strings(sheets, [table.label(place) for place in keys], request)


def with_key_strings(sheets: RawSheets, names: list[str], request: Request) -> RawSheets:
    """Take the key from columns that hold all of it, as a string, on every row."""
    if not names:
        return sheets
    people = sheets.people
    places = [people.named(name) for name in names]
    keys = [c for place in places for c in split(people, place, request, 0, STRINGS)]
    count = len(sheets.items)
    if len(keys) < count and sheets.dialect.numbered:
        empty = Coded([""], np.zeros(len(people), dtype=np.uint8))
        keys += [empty for item in sheets.items[len(keys) :] if not any(map(str.strip, item.given))]
    if len(keys) > count and sheets.dialect.numbered:
        empty = Coded([""], np.zeros(len(people), dtype=np.uint8))
        more = [Item(str(number + 1), empty) for number in range(count, len(keys))]
        sheets = replace(sheets, items=sheets.items + more)
    if len(keys) != len(sheets.items):
        raise people.error(0, "key.string_length", columns=names, count=len(keys), wanted=count)
    items = [replace(item, key=key) for item, key in zip(sheets.items, keys, strict=True)]
    roles = {**sheets.roles, **roles_of(people, key=places)}
    return replace(sheets, people=people.without(places), items=items, roles=roles)


def split(table: Table, place: int, request: Request, length: int, dialect: Dialect) -> list[Coded]:
    """A column an item. `length` is the key's, to which strings that end in blanks are padded."""
    cells = table.raw(place).fill_null("").str.strip_chars_end()
    if (rounded := cells.str.contains(_ROUNDED)).any():
        raise table.error(rounded.arg_true()[0], "reading.rounded_answers")
    filled = cells.filter(cells != "").head(200)
    for separator in ",;|":
        if len(filled) and filled.str.contains(separator, literal=True).all():
            return _split_at(table, cells, separator)
    if len(filled) and filled.str.contains(r"^\S( \S){3,}$").all():
        return _split_at(table, cells, " ")
    if dialect is STRINGS:
        cells = _of_even_length(table, place, request)
    lengths = cells.str.len_chars().to_numpy()
    width = max(int(lengths.max(initial=0)), 1)
    limits.check_limit(table.name, width, limits.ITEMS, "items")
    if 0 < length - width <= length / 4 and (dialect is not STRINGS or len(set(lengths)) > 1):
        width = length
    text = cells.str.pad_end(width).str.join("").item()
    characters = np.frombuffer(text.encode("utf-32-le"), dtype="<u4").reshape(-1, width)
    top = int(characters.max(initial=0))
    if top > 255:
        distinct, codes = np.unique(characters, return_inverse=True)
        labels, characters = list(map(chr, distinct)), codes.reshape(-1, width)
    else:
        labels = list(map(chr, range(top + 1)))
    by_item = characters.astype(np.min_scalar_type(len(labels) - 1)).T.copy()
    return [Coded(labels, codes) for codes in by_item]


def _shortest(table: Table, cells: list[str]) -> int:
    """Short strings pass only in a narrow table, and if all are letters of one length."""
    even = len(set(map(len, cells))) == 1 and not any(re.search(r"[^A-E.]", cell) for cell in cells)
    return 3 if even and len(table.header) < 4 else 8


def _look_like_answers(cells: list[str], shortest: int) -> bool:
    long = [cell for cell in cells if len(cell) >= shortest]
    fitting = [c for c in long if _ANSWERS.fullmatch(c.ljust(8)) or re.match(_ROUNDED, c)]
    if len(fitting) <= 0.7 * len(cells):
        return False
    text = "".join(fitting)
    shares = [sum(map(kind, text)) / len(text) for kind in (str.isalpha, str.isdecimal)]
    date_or_amount = re.match(r"\d{4}-\d\d-\d\d|\d\d\.\d\d\.\d{4}|\d+[.,]\d+$", fitting[0])
    return min(shares) < 0.1 and max(shares) > 0.3 and not date_or_amount


def _of_even_length(table: Table, place: int, request: Request) -> pl.Series:
    """A string of another length has gained or lost a character, unless blanks are spaces."""
    cells = table.raw(place).fill_null("")
    bare = cells.str.strip_chars()
    lengths = cells.str.len_chars().to_numpy() * (bare != "").to_numpy()
    usual = int(np.bincount(lengths[lengths > 0], minlength=1).argmax())
    padded = pl.Series(lengths > usual) & (bare.str.len_chars() == usual)
    cells = bare.zip_with(padded, cells).str.strip_chars_end()
    odd = (lengths != usual) & (lengths > 0) & ~padded.to_numpy()
    if not odd.any() or table.find(*headers.VERSION) is not None:
        return cells
    if cells.filter(~odd).str.contains(" ", literal=True).any():
        short = odd & (lengths < usual)
        odd &= cells.str.len_chars().to_numpy() > usual
        if short.any():
            request.notes.append(Note("reading.short_strings", rows=table.rows[short].tolist()))
    if odd.any():
        index = int(odd.argmax())
        raise table.error(index, "reading.string_length", length=lengths[index], usual=usual)
    return cells


def _split_at(table: Table, cells: pl.Series, separator: str) -> list[Coded]:
    parts = cells.str.split(separator)
    lengths = parts.list.len().to_numpy()
    width = int(np.bincount(lengths[lengths > 1]).argmax())
    limits.check_limit(table.name, width, limits.ITEMS, "items")
    odd = (lengths != width) & (cells != "").to_numpy()
    if odd.any():
        index = int(odd.argmax())
        raise table.error(index, "reading.list_length", length=lengths[index], usual=width)
    return [Coded.of(parts.list.get(place, null_on_oob=True)) for place in range(width)]
