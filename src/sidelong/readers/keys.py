"""The key as it is written, and matching it to the items."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Source
from sidelong.data.notes import Note
from sidelong.readers.sheets import RawSheets, Request
from sidelong.readers.words import match_names, tidy, whole

ANY_VERSION = ""

# For each item the cells that were written for it. None where a version lacks the item.
Cells = list[tuple[str, ...] | None]


@dataclass(frozen=True)
class Key:
    origin: str
    cells: dict[str, Cells]  # by version
    names: list[str] | None = None  # None where the key goes by position
    excluded: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()
    pretest: tuple[str, ...] = ()  # named items that are compared but not scored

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


def fit_key(key: Key, sheets: RawSheets, request: Request) -> tuple[Key, RawSheets]:
    """The items that the key covers, and the key with one entry for each of them."""
    count, where = len(sheets.items), sheets.people.file
    if key.names is None:
        if key.length != count:
            raise SidelongError(
                "key.length", key=key.origin, count=key.length, file=where, items=sheets.names
            )
        return key.select(range(count)), sheets
    places = find_items(key.names, sheets)
    unknown = [name for name, place in zip(key.names, places, strict=True) if place is None]
    if unknown and (request.items is None or len(unknown) == len(places)):
        raise SidelongError(
            "key.unknown_items", key=key.origin, unknown=unknown, file=where, items=sheets.names
        )
    entry = {place: number for number, place in enumerate(places) if place is not None}
    if sheets.dialect.numbered and len(entry) == count:
        items = [replace(item, name=key.names[entry[n]]) for n, item in enumerate(sheets.items)]
        sheets = replace(sheets, items=items)
    kept = list(range(count)) if request.items is not None else sorted(entry)
    kept = [n for n in kept if n not in entry or key.names[entry[n]] not in key.excluded]
    if left := [sheets.items[n].name for n in sorted(set(range(count)) - set(kept))]:
        request.notes.append(Note("left_out.not_in_key", items=left))
    pretest = [n for n in kept if n in entry and key.names[entry[n]] in key.pretest]
    if pretest:
        request.notes.append(Note("key.pretest", items=[sheets.items[n].name for n in pretest]))
    key = key.select([entry.get(place) for place in kept])
    cells: dict[str, Cells] = {
        version: [e and ("",) if n in pretest else e for n, e in zip(kept, row, strict=True)]
        for version, row in key.cells.items()
    }
    return replace(key, cells=cells), sheets.select(kept)


def find_items(names: Sequence[str], sheets: RawSheets) -> list[int | None]:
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
        raise SidelongError("key.empty", key=origin)
    place = {name: n for n, name in enumerate(dict.fromkeys(name for _, name, _ in entries))}
    cells: dict[str, Cells] = {}
    for version, name, cell in entries:
        row = cells.setdefault(version, [None] * len(place))
        row[place[name]] = (*(row[place[name]] or ()), cell)
    return Key(origin, cells, list(place))
