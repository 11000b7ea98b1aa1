"""The key as it is written, and matching it to the items."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Source
from sidelong.readers.sheets import NO_ANSWER, Request, Sheets
from sidelong.readers.words import counted, listing, match_names, tidy, whole

ANY_VERSION = ""
_KEY_ROW = (
    r"(?i)^(?:(?:answer|scoring)[ _]?key|key|correct(?: answers?)?|solution)"
    r"(?:[ _:(-]+(?:version |form )?(\w{1,2})\)?|(\d{1,2}))?:?$"
)

# For each item the cells that were written for it. None where a version lacks the item.
Cells = list[tuple[str, ...] | None]


@dataclass(frozen=True)
class Key:
    origin: str
    cells: dict[str, Cells]  # by version
    names: list[str] | None = None  # None where the key goes by position
    excluded: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()

    def select(self, places: Sequence[int | None]) -> Key:
        cells = {
            version: [None if n is None or n >= len(row) else row[n] for n in places]
            for version, row in self.cells.items()
        }
        return replace(self, cells=cells, names=None)

    @property
    def length(self) -> int:
        return max(map(len, self.cells.values()))


def version_label(text: str | None) -> str:
    """`Version a` and `A` are one version, as are `01` and `1.0`."""
    label = re.sub(r"(?i)^(key|version|form|variant)+[ _:-]*(?=\w{1,2}$)", "", tidy(text or ""))
    label = whole(label).upper()
    return label.lstrip("0") or "0" if label.isdecimal() else label


def take_key_rows(
    sheets: Sheets, ids: pl.Series, version_column: int | None
) -> tuple[np.ndarray, Key | None]:
    """Which rows are people, and the key that the rows named KEY hold."""
    people = sheets.people
    names = ids
    unnamed = ids.str.contains("^(0+|9+)$").fill_null(True)
    if unnamed.any():
        # A scanner's key sheet has a dummy number, and KEY where the name would be.
        theirs = people.take(unnamed.to_numpy())
        for place in range(len(people.header)):
            text = theirs.text(place)
            is_key = text.str.contains(_KEY_ROW).fill_null(False)
            if is_key.any():
                names = names.clone().scatter(
                    unnamed.arg_true().filter(is_key), text.filter(is_key)
                )
    rows = names.str.contains(_KEY_ROW).fill_null(False).to_numpy()
    entries = []
    for row in np.flatnonzero(rows).tolist():
        stated = "" if version_column is None else people.text(version_column)[row]
        suffix = re.fullmatch(_KEY_ROW, names[row])
        version = version_label(stated or (suffix and (suffix[1] or suffix[2])))
        for item in sheets.items:
            label = item.answers.labels[item.answers.codes[row]]
            entries.append((version, item.name, "" if label in NO_ANSWER else label))
    return ~rows, key_of("The KEY row", entries) if entries else None


def fit_key(key: Key, sheets: Sheets, request: Request) -> tuple[Key, Sheets]:
    """The items that the key covers, and the key with one entry for each of them."""
    count, where = len(sheets.items), sheets.people.name
    if key.names is None:
        if key.length != count:
            raise SidelongError(
                f"{key.origin} has {counted(key.length, 'answer')}, but {where} has "
                f"{counted(count, 'item')} ({listing(sheets.names)}). Give one answer an item, "
                "name the items in a key file (item,key), or name their columns with --items."
            )
        return key.select(range(count)), sheets
    places = find_items(key.names, sheets)
    unknown = [name for name, place in zip(key.names, places, strict=True) if place is None]
    if unknown and (request.items is None or len(unknown) == len(places)):
        raise SidelongError(
            f"{key.origin} names {counted(len(unknown), 'item')} that {where} does not have, or "
            f"has twice: {listing(unknown)}. Its items are {listing(sheets.names)}. Make the "
            "names agree, or check that the key belongs to this exam."
        )
    entry = {place: number for number, place in enumerate(places) if place is not None}
    if sheets.dialect.numbered and len(entry) == count:
        items = [replace(item, name=key.names[entry[n]]) for n, item in enumerate(sheets.items)]
        sheets = replace(sheets, items=items)
    kept = list(range(count)) if request.items is not None else sorted(entry)
    kept = [n for n in kept if n not in entry or key.names[entry[n]] not in key.excluded]
    if left := [sheets.items[n].name for n in sorted(set(range(count)) - set(kept))]:
        request.notes.append(
            f"Left out {counted(len(left), 'item')} that the key does not include: {listing(left)}."
        )
    return key.select([entry.get(place) for place in kept]), sheets.select(kept)


def find_items(names: Sequence[str], sheets: Sheets) -> list[int | None]:
    """Where each named item stands: by its name, its number or its question's id or text."""
    places = match_names(names, sheets.names)
    if None in places and sheets.dialect.verbatim:
        forms = [[name.partition(": ")[part] for name in sheets.names] for part in (0, 2)]
        if sheets.seen_at is None:
            forms.append([str(number + 1) for number in range(len(sheets.items))])
        others = (match_names(names, form) for form in forms)
        places = next((found for found in others if None not in found), places)
    if None in places and sheets.dialect.numbered and len(names) == len(sheets.items):
        return list(range(len(names)))
    return places


def key_of(origin: str, entries: Sequence[tuple[str, str, str]]) -> Key:
    """From (version, item, cell). An item that is listed twice has two accepted answers."""
    if not entries:
        raise SidelongError(f"{origin} has no answers. Give it a row an item: item,key.")
    place = {name: n for n, name in enumerate(dict.fromkeys(name for _, name, _ in entries))}
    cells: dict[str, Cells] = {}
    for version, name, cell in entries:
        row = cells.setdefault(version, [None] * len(place))
        row[place[name]] = (*(row[place[name]] or ()), cell)
    return Key(origin, cells, list(place))
