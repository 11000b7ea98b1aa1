"""The marks that each person earned on each question, where the answers are not to be had."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.coded import Coded
from sidelong.readers.layouts.points import NUMBER, number_in
from sidelong.readers.layouts.wide import named_columns, numbered_families, read_columns
from sidelong.readers.sheets import Dialect, Item, RawSheets, Request
from sidelong.readers.tables import Table
from sidelong.readers.words import plain

MARKS = Dialect("marks on each question", verbatim=True, joiner=";", graded=True)

# Fewer columns than this are a gradebook's totals more often than an exam's questions.
_FEWEST_QUESTIONS = 5
_SAMPLE = slice(1000)
# As in Moodle's `Q. 1 /2.00` and Gradescope's `1: Limits (2.0 pts)`.
_FULL_MARKS = re.compile(r"(.*\d.*?) ?(?:/ ?(\d+(?:[.,]\d+)?)|\((\d+(?:[.,]\d+)?) ?[^\W\d]+\.?\))")


def read_marks(table: Table, request: Request, *, expected: bool) -> RawSheets | None:
    """None unless the user or a product says that these are marks, or the table shows it."""
    reserved = named_columns(table, request)
    free = [n for n in range(len(table.header)) if n not in reserved and _are_numbers(table, n)]
    stated = [place for place in free if _FULL_MARKS.fullmatch(table.header[place])]
    free = [place for place in free if not headers.describes_people(table.header[place])]
    families = [family for family in numbered_families(table, free) if len(family) > 2]
    places = stated if len(stated) > 1 else sorted(n for family in families for n in family)
    if request.items is not None:
        places = table.all_named(request.items)
    elif not places and (expected or request.marks):
        places = [n for n in free if n or not _identifies(table, n)]
    if not places or (len(places) < _FEWEST_QUESTIONS and not request.marks):
        return None
    sure = request.marks or expected or set(places) <= set(stated)
    if not sure and not _show_marks(table, places):
        return None
    means = _numbers(table, places, slice(-1, None))[0]
    if 3 < len(table) <= _SAMPLE.stop and not table.peek(0, slice(-1, None))[0].isdecimal():
        rest = np.nan_to_num(_numbers(table, places, slice(-1))).mean(axis=0)
        if np.abs(means - rest).mean() < 0.05 and (means % 0.25 > 0).mean() > 0.3:
            request.notes.append(Note("left_out.averages", row=int(table.rows[-1])))
            table = table.take(np.arange(len(table) - 1))
    return as_graded(read_columns(table, places, MARKS), request)


def as_graded(sheets: RawSheets, request: Request) -> RawSheets:
    """Each mark is an option, and full marks are right: as stated, or the most that was earned."""
    items = [_item(item, sheets) for item in sheets.items]
    dialect = replace(MARKS, numbered=sheets.dialect.numbered)
    if all(item.key and set(item.given) <= {"0", *item.key.used} for item in items):
        items = [item.relabelled(lambda mark: mark and str(int(mark != "0"))) for item in items]
        items = [replace(item, key=None) for item in items]
        dialect = replace(dialect, verbatim=False, graded=False)
    else:
        request.notes.append(Note("exports.marks"))
    return replace(sheets, dialect=dialect, items=items)


def _item(item: Item, sheets: RawSheets) -> Item:
    def mark(label: str) -> str:
        return f"{number_in(label) + 0:g}" if NUMBER.fullmatch(label.strip()) else ""

    words = {label: n for label, n in item.given.items() if not mark(label) and label.strip("- ")}
    if 2 * sum(words.values()) > len(sheets.people):
        raise SidelongError(
            "exports.not_marks", file=sheets.people.file, items=[item.name], given=list(words)
        )
    item = item.relabelled(mark)
    stated = _FULL_MARKS.fullmatch(item.name)
    full = number_in(stated[2] or stated[3]) if stated else max(map(float, item.given), default=0)
    right = " | ".join(sorted({f"{full:g}", *(m for m in item.given if float(m) > full)}))
    key = Coded([right if full > 0 else ""], np.zeros(len(sheets.people), dtype=np.uint8))
    return replace(item, key=key, points=None)


def _are_numbers(table: Table, place: int) -> bool:
    cells = [cell for cell in table.peek(place, slice(30)) if cell.strip("-")]
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > 0.7 * len(cells)


def _identifies(table: Table, place: int) -> bool:
    cells = table.peek(place, _SAMPLE)
    return len(set(cells)) == len(cells)


def _numbers(table: Table, places: list[int], rows: slice) -> NDArray[np.float64]:
    columns = (table.coded(place).take(rows) for place in places)
    return np.column_stack([column.each(_number, np.float64) for column in columns])


def _number(label: str) -> float:
    return number_in(label) if NUMBER.fullmatch(label.strip()) else np.nan


def _show_marks(table: Table, places: list[int]) -> bool:
    """Marks add up to a total, or rise and fall together. The numbers of options do neither."""
    values = _numbers(table, places, _SAMPLE)
    levels = set(np.unique(values[np.isfinite(values)]).tolist())
    keyed = any(plain(cell) in headers.KEY for cell in table.peek(0, _SAMPLE))
    if levels <= {0, 1} or keyed or len(values) < 5:
        return False
    others = [n for n in range(len(table.header)) if n not in places and _are_numbers(table, n)]
    totals = _numbers(table, others, _SAMPLE) if others else np.empty((len(values), 0))
    if (np.abs(totals - np.nansum(values, axis=1)[:, None]) < 0.02).mean(axis=0).max(
        initial=0
    ) > 0.8:
        return True
    whole = all(level % 1 == 0 for level in levels)
    if (whole and 0 not in levels) or (levels & {-1, 9, 99} and not levels & {6, 7} and whole):
        return False
    # Where 0 is a blank or always the key, only the zeros go together.
    two_levels = all(len(set(column[column > 0].tolist())) < 2 for column in values.T)
    return _go_together(values) and (two_levels or _go_together(np.where(values, values, np.nan)))


def _go_together(values: NDArray[np.float64]) -> bool:
    """Whether totals vary far more than they would if the columns were unrelated."""
    centred = np.ma.masked_invalid(values).anom(axis=0).filled(0)
    spread = centred.std(axis=0)
    standard = centred[:, spread > 0] / spread[spread > 0]
    people, count = standard.shape
    excess = standard.sum(axis=1).var() / max(count, 1) - 1
    return bool(excess > max(3.5 * np.sqrt(2 / (people - 1)), 0.04 * count))
