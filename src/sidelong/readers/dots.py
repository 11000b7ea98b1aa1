"""A full stop that stands for the right answer, as SCheck and Lertap write it."""

from dataclasses import replace

import numpy as np

from sidelong.data.notes import Note
from sidelong.readers.coded import Coded
from sidelong.readers.keys import ANY_VERSION, Key
from sidelong.readers.sheets import Item, RawSheets, Request
from sidelong.readers.versions import Versions, stated_versions

_RIGHT = "\u2713"


def with_dots_as_right(
    sheets: RawSheets, key: Key | None, request: Request
) -> tuple[RawSheets, Key | None]:
    """A full stop is a blank, unless many have one and nobody gave the right answer itself."""
    dots = sum(item.given.get(".", 0) for item in sheets.items)
    if dots <= 0.2 * len(sheets.items) * len(sheets.people) or sheets.dialect.verbatim:
        return sheets, key
    if request.blanks is not None and "." in str(request.blanks):
        return sheets, key
    known = [version for version in (key.cells if key else ()) if version != ANY_VERSION]
    sat = stated_versions(sheets, known, replace(request, notes=[])) if len(known) > 1 else None
    rights = [_right(n, item, sheets, key, sat) for n, item in enumerate(sheets.items)]
    pairs = list(zip(sheets.items, rights, strict=True))
    if key is None and not any(item.key for item in sheets.items):
        # Without a key, the sign is that each item lacks one of the exam's options.
        options = {label for item in sheets.items for label in item.given if label.isalnum()}
        lacking = [item for item in sheets.items if not options <= item.given.keys()]
        if len(lacking) < len(sheets.items) or len(sheets.people) < 15 or len(options) > 9:
            return sheets, key
        key = Key("The key", {ANY_VERSION: [(_RIGHT,)] * len(sheets.items)})
    elif sum((i.answers.text() == r.text()).sum() for i, r in pairs) > 0.01 * dots:
        return sheets, key
    request.notes.append(Note("reading.dots"))

    def filled(answers: Coded, right: Coded) -> Coded:
        return answers.where(answers.each(".".__eq__, np.bool_), right)

    items = [
        replace(i, answers=filled(i.answers, right), first=i.first and filled(i.first, right))
        for i, right in pairs
    ]
    return replace(sheets, items=items), key


def _right(
    place: int, item: Item, sheets: RawSheets, key: Key | None, sat: Versions | None
) -> Coded:
    """For each sheet, the item's right answer, or a full stop where its version is unknown."""
    everybody = np.zeros(len(sheets.people), dtype=np.uint8)
    if key is None:
        return item.key or Coded([_RIGHT], everybody)
    written = {version: (row[place] or (".",))[0] for version, row in key.cells.items()}
    if sat is None:
        return Coded([*written.values()][:1], everybody)
    return Coded(
        [*(written[name] for name in sat.names), "."], sat.of_person % (len(sat.names) + 1)
    )
