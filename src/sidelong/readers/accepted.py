"""Which answers are right: from a written key, the key on every row, or points.

Never from the most popular option.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.readers.keys import Key
from sidelong.readers.marks import DIGITS, LETTERS, as_marks, is_several
from sidelong.readers.sheets import NO_ANSWER, Item, RawSheets, Request

# Below this share of answers with several marks, an item is not select-all.
SELECT_ALL_SHARE = 0.1

_NOT_SCORED = re.compile(r"(?i)[-*?.x]?|--|na|n/a|all|any|drop(ped)?|omit(ted)?|void|bonus")
_OR = re.compile(r"(?i)\s*\|\s*| or ")


def share_of_several(item: Item) -> float:
    given = item.given
    return sum(n for label, n in given.items() if is_several(label)) / max(sum(given.values()), 1)


def written_labels(key: Key | None, sheets: RawSheets) -> set[str]:
    """Everything that the key may accept on any item, before the answers are cleaned."""
    cells = {label for item in sheets.items if item.key for label in item.key.used}
    if key is not None:
        cells = {cell for row in key.cells.values() for entry in row for cell in entry or ()}
    labels = cells | {piece for cell in cells for piece in _OR.split(cell)}
    return labels - {"X", "x"} if len(cells) > 3 else labels


def from_cells(cells: Iterable[str], item: Item) -> frozenset[str]:
    """The answers that a key's cells accept. The item holds one version's answers."""
    read = _accepted_marks if item.marks else _accepted_text
    return frozenset(
        label
        for cell in cells
        if item.spell(cell) in item.given or not _NOT_SCORED.fullmatch(cell)
        for label in read(cell, item)
    )


def from_sheets(item: Item) -> frozenset[str]:
    """The answers that the file itself marks right."""
    stated = frozenset(label for label in item.key.used if label) if item.key else frozenset()
    accepted = from_cells(stated, item)
    if item.points is None:
        return accepted
    points, full = np.nan_to_num(item.points), item.possible
    if full is None:
        given = item.given.keys() & accepted if stated else item.given.keys()
        full = points[item.answers.each(given.__contains__, np.bool_)].max(initial=0)
    if full <= 0:
        return accepted
    earners = item.answers.take(points >= full * (1 - 1e-3)).used
    # A majority, so that one regraded sheet does not change the key.
    graded = item.answers.take(~np.isnan(item.points)).used
    earned = {label for label in item.given if 2 * earners.get(label, 0) > graded.get(label, 0)}
    if stated and item.possible is not None:
        accepted = frozenset(map(item.spell, stated)) - NO_ANSWER
    return accepted | earned


def in_the_alphabet_of(key: Key, sheets: RawSheets, request: Request) -> Key:
    """The key in digits if it has letters and the answers have digits, and the reverse."""
    given = {label for item in sheets.items for label in item.given}
    written = {cell for row in key.cells.values() for entry in row for cell in entry or ()}
    marks = {as_marks(cell) for cell in written if not _NOT_SCORED.fullmatch(cell)}
    singles = {label for label in given if len(label) == 1}
    if None in marks or not marks or not singles or not all(item.marks for item in sheets.items):
        return key
    for theirs, ours in ((LETTERS[:9], DIGITS), (DIGITS, LETTERS[:9])):
        if set("".join(filter(None, marks))) <= set(theirs) and singles <= set(ours):
            request.notes.append(
                Note("key.digits_for_letters" if ours == DIGITS else "key.letters_for_digits")
            )
            swap = str.maketrans(theirs, ours)
            cells = {
                version: [
                    e and tuple(",".join(as_marks(c) or "").translate(swap) for c in e) for e in row
                ]
                for version, row in key.cells.items()
            }
            return replace(key, cells=cells)
    return key


def check_fit(accepted: list[frozenset[str]], sheets: RawSheets, origin: str) -> None:
    """Refuse a key whose answers are mostly no option of this exam."""
    given = {label for item in sheets.items for label in item.given}
    keyed = [(item, labels) for item, labels in zip(sheets.items, accepted, strict=True) if labels]
    alien = [(item, labels) for item, labels in keyed if item.given and labels.isdisjoint(given)]
    if len(alien) > max(len(keyed) / 2, 1):
        item, labels = alien[0]
        raise SidelongError(
            "key.alien",
            key=origin,
            file=sheets.people.file,
            items=[item.name],
            written=sorted(labels),
            given=sorted(item.given),
        )


def _accepted_marks(cell: str, item: Item) -> list[str]:
    if cell.startswith("["):
        # OMRChecker lists alternatives, perhaps each with its weight.
        listed = re.findall(r"([A-Za-z]+)['\"]?(?:, *['\"]?(-?[\d.]*\d))?", cell)
        return [item.spell(mark) for mark, weight in listed if not re.match(r"-|[0.]+$", weight)]
    share = share_of_several(item)
    marks = as_marks(cell)
    pieces = re.split(r"(?i)\s*[|/,;]\s*| or ", cell)
    if marks is None or any(len(piece) > 1 for piece in pieces[len(pieces) == 1 :]):
        if not all(map(as_marks, pieces)) and not all(map(str.isdecimal, pieces)):
            return _accepted_text(cell, item)
        return [item.spell(piece) for piece in pieces]
    either = share < (0.5 if re.search(r"[|/]", cell) else SELECT_ALL_SHARE)
    return list(marks) if either else [marks]


def _accepted_text(cell: str, item: Item) -> list[str]:
    given = item.given
    if item.spell(cell) not in given:
        for separator, enough in ((_OR, any), (re.compile(r"\s*[;,/]\s*"), all)):
            pieces = [item.spell(piece) for piece in separator.split(cell) if piece]
            if pieces and enough(piece in given for piece in pieces):
                return pieces
    return [item.spell(cell)]
