"""Aligning versions that hold the same items and options in different orders."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Booklets, Exam
from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.coded import Coded
from sidelong.readers.keys import ANY_VERSION, Cells, Key, find_items, version_label
from sidelong.readers.marks import DIGITS, LETTERS, as_marks
from sidelong.readers.options import Accepted
from sidelong.readers.sheets import UNSEEN, Item, RawSheets, Request
from sidelong.readers.tables import Table, read_table
from sidelong.readers.versions import Versions
from sidelong.readers.words import match_names, natural, tidy, whole

_MASTER = ("master", "masteritem", "masterquestion", "original", "originalitem", "canonical")
_OPTIONS = ("options", "optionorder", "choices", "choiceorder", "answerorder")


class Placing(NamedTuple):
    """Where one version printed an item."""

    position: str
    order: tuple[int, ...]  # the original option at the first bubble, the second, ...
    row: int  # its index in the map

    def to_original(self, label: str) -> str:
        return _permuted(label, dict(enumerate(self.order)))

    def to_printed(self, label: str) -> str:
        return _permuted(label, {option: bubble for bubble, option in enumerate(self.order)})


@dataclass(frozen=True, eq=False)
class VersionMap:
    table: Table
    items: list[str]
    placings: dict[str, dict[str, Placing]]  # by version and item
    questions: dict[str, str] = field(default_factory=dict)  # of the items that `apart` made

    def inverse(self) -> VersionMap | None:
        """The map as if each row were a position, and its cells the questions that stand there."""
        numbers = [str(number + 1) for number in range(len(self.items))]
        placings = {}
        for version, theirs in self.placings.items():
            if {placing.position for placing in theirs.values()} != set(numbers):
                return None
            placings[version] = {
                self.items[int(theirs[name].position) - 1]: theirs[name]._replace(position=number)
                for name, number in zip(self.items, numbers, strict=True)
            }
        return replace(self, placings=placings)

    def with_options(self, orders: dict[str, dict[str, tuple[int, ...]]]) -> VersionMap:
        """`orders` are by item and version."""
        placings = {
            version: {
                name: placing._replace(order=orders.get(name, {}).get(version, placing.order))
                for name, placing in theirs.items()
            }
            for version, theirs in self.placings.items()
        }
        return replace(self, placings=placings)

    def apart(self, names: list[str]) -> VersionMap:
        """With each of these items as a separate one in each version."""

        def called(name: str, version: str) -> str:
            return f"{name} ({version})" if name in names else name

        placings = {
            version: {called(name, version): placing for name, placing in theirs.items()}
            for version, theirs in self.placings.items()
        }
        items = {
            called(name, version): name
            for name in self.items
            for version in self.placings
            if name in self.placings[version]
        }
        questions = {item: name for item, name in items.items() if item != name}
        return VersionMap(self.table, list(items), placings, questions)

    def printed_key(self, key: Key) -> Key:
        """A key for the original items as one key a version. Any other is returned as it is."""
        if list(key.cells) != [ANY_VERSION]:
            return key
        entries = match_names(self.items, key.names) if key.names else list(range(key.length))
        if None in entries or len(entries) != len(self.items):
            raise SidelongError(
                "versions.key_for_map", key=key.origin, file=self.table.file, items=self.items
            )
        original = dict(zip(self.items, key.select(entries).cells[ANY_VERSION], strict=True))
        positions = list(
            dict.fromkeys(p.position for v in self.placings.values() for p in v.values())
        )
        cells: dict[str, Cells] = {}
        for version, placings in self.placings.items():
            printed = {
                placing.position: tuple(
                    re.sub(r"\w+", lambda m: placing.to_printed(m[0]), cell)  # noqa: B023
                    for cell in original[item] or ()
                )
                for item, placing in placings.items()
            }
            cells[version] = [printed.get(position) for position in positions]
        return replace(key, cells=cells, names=positions)

    def align(
        self, sheets: RawSheets, versions: Versions, accepted: Accepted | None, request: Request
    ) -> tuple[RawSheets, Accepted | None]:
        """Sheets and a key in the original items and options."""
        parts = versions.parts(sheets)
        back = np.argsort(np.argsort(versions.of_person, kind="stable"))
        columns = [self.columns(name, sheets) for name in versions.names]
        mapped = {column for theirs in columns for column in theirs.values()}
        if left := [name for place, name in enumerate(sheets.names) if place not in mapped]:
            request.notes.append(Note("left_out.not_in_map", items=left))
        seen_at = np.full((len(parts), len(self.items)), np.nan, dtype=np.float32)
        items, key = [], []
        for place, name in enumerate(self.items):
            pieces, keys = [], {}
            for number, (version, part) in enumerate(zip(versions.names, parts, strict=True)):
                if name not in self.placings[version]:
                    unseen = Coded([UNSEEN], np.zeros_like(part.items[0].answers.codes))
                    pieces.append(Item(name, unseen))
                    continue
                placing, column = self.placings[version][name], columns[number][name]
                seen_at[number, place] = column
                pieces.append(part.items[column].relabelled(placing.to_original))
                if accepted and (labels := accepted[number][column]):
                    keys[version] = frozenset(map(placing.to_original, labels))
            if keys and not frozenset.intersection(*keys.values()):
                raise SidelongError(
                    "versions.keys_disagree",
                    file=self.table.file,
                    items=[name],
                    keys=[
                        Note("versions.key_in", options=sorted(labels), version=version)
                        for version, labels in keys.items()
                    ],
                    remedy=Note("versions.check_the_map"),
                )
            items.append(Item.stacked(name, pieces).take(back))
            key.append(frozenset[str]().union(*keys.values()))
        aligned = replace(sheets, items=items, seen_at=seen_at[versions.of_person])
        return aligned, accepted and [list(key)]

    def booklets(self, exam: Exam, sheets: RawSheets, versions: Versions) -> Booklets:
        assert sheets.seen_at is not None
        shape = len(versions.names), exam.n_items
        lines = np.full(shape, np.nan)
        bubbles = np.full((*shape, exam.option_counts.max()), -1, dtype=np.int8)
        for number, row in zip(*np.unique(versions.of_person, return_index=True), strict=True):
            lines[number] = sheets.seen_at[row]
        for number, version in enumerate(versions.names):
            for place, (name, labels) in enumerate(zip(exam.items, exam.options, strict=True)):
                if placing := self.placings[version].get(name):
                    printed = [bubble_of(placing.to_printed(label)) for label in labels]
                    bubbles[number, place, : len(labels)] = printed
        return Booklets(
            versions.of_person,
            np.argsort(lines, axis=1, kind="stable").astype(np.int16),
            bubbles if (bubbles >= 0).any() else None,
            np.nan_to_num(lines, nan=-1).astype(np.int16),
        )

    def columns(self, version: str, sheets: RawSheets) -> dict[str, int]:
        placings = self.placings[version]
        positions = [placing.position for placing in placings.values()]
        places = find_items(positions, sheets)
        if None in places:
            places = match_names(positions, [str(n + 1) for n in range(len(sheets.items))])
        columns = {}
        for (name, placing), place in zip(placings.items(), places, strict=True):
            if place is None:
                raise self.table.error(
                    placing.row,
                    "versions.no_such_position",
                    file=sheets.people.file,
                    position=placing.position,
                )
            columns[name] = place
        return columns


def read_version_map(path: Any) -> VersionMap:
    """A row a version and item (version, item, position, options), or a column a version."""
    table = read_table(path, wanted=(*headers.VERSION, *headers.ITEM, *headers.POSITION, *_MASTER))
    item, version = table.find(*_MASTER), table.find(*headers.VERSION)
    if item is None:
        item = (
            table.find(*headers.ITEM) if version is None else table.require("item", *headers.ITEM)
        )

    def cells(place: int | None) -> list[str]:
        return (
            [""] * len(table)
            if place is None
            else [whole(tidy(c or "")) for c in table.text(place)]
        )

    names = cells(item)
    if item is None:  # a question goes by its number in the first version
        names = [f"Q{n}" if n.isdecimal() else n for n in cells(0)]
        names = names if all(names) else [f"Q{row + 1}" for row in range(len(table))]
    if version is None:
        rows = [
            (index, table.header[place], name, position, "")
            for place in range(len(table.header))
            if place != item
            for index, (name, position) in enumerate(zip(names, cells(place), strict=True))
            if position
        ]
    else:
        rest = table.without([item])
        position = rest.header[rest.require(*headers.POSITION, "column", "number", *headers.ITEM)]
        columns = cells(version), names, cells(table.find(position)), cells(table.find(*_OPTIONS))
        rows = list(zip(range(len(table)), *columns, strict=True))
    placings: dict[str, dict[str, Placing]] = {}
    taken = set()
    for index, label, name, position, options in rows:
        label = version_label(label)
        if not (label and name and position):
            raise table.error(index, "versions.incomplete_row")
        theirs = placings.setdefault(label, {})
        if name in theirs or (label, position) in taken:
            raise table.error(index, "versions.placed_twice", version=label)
        order = tuple(bubble_of(mark) for mark in re.findall(r"\w", options.upper()))
        if sorted(order) != list(range(len(order))):
            raise table.error(index, "versions.bad_options", written=options)
        theirs[name] = Placing(position, order, index)
        taken.add((label, position))
    if not placings:
        raise SidelongError("versions.empty_map", file=table.file)
    return VersionMap(
        table, sorted({n for p in placings.values() for n in p}, key=natural), placings
    )


def bubble_of(mark: str) -> int:
    return max(LETTERS.find(mark), DIGITS.find(mark)) if len(mark) == 1 else -1


def _permuted(label: str, move: dict[int, int]) -> str:
    marks = label if label.isdecimal() and len(label) <= len(move) else as_marks(label)
    if not marks or not move:
        return label
    alphabet = DIGITS if marks.isdecimal() else LETTERS
    places = [move.get(bubble_of(mark), -1) for mark in marks]
    moved = (
        alphabet[n] if 0 <= n < len(alphabet) else m for m, n in zip(marks, places, strict=True)
    )
    return "".join(sorted(moved))
