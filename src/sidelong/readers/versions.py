"""Which version of the exam each person sat."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.keys import version_label
from sidelong.readers.options import Part
from sidelong.readers.sheets import RawSheets, Request
from sidelong.readers.tables import Table
from sidelong.readers.words import natural

UNKNOWN = -1

# What scanners write for a bubble that is empty, doubled or smudged.
_UNREADABLE = re.compile(r"-\d+|\W*|.*[*?].*|N/?A|BLANK|MULTI?|ERROR|UNKNOWN")


@dataclass(frozen=True, eq=False)
class Versions:
    names: tuple[str, ...]
    of_person: NDArray[np.int32]  # an index into `names`, or UNKNOWN

    @property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.of_person[self.of_person != UNKNOWN], minlength=len(self.names))

    def joined(self, papers: list[list[int]]) -> Versions:
        """With each of these lists of versions as one."""
        number = np.full(len(self.names) + 1, UNKNOWN, dtype=np.int32)
        for place, paper in enumerate(papers):
            number[paper] = place
        names = tuple("+".join(self.names[version] for version in paper) for paper in papers)
        return Versions(names, number[self.of_person])

    def parts(self, sheets: RawSheets) -> list[Part]:
        if len(self.names) == 1:
            return [Part(slice(None), sheets.items)]
        rows = (np.flatnonzero(self.of_person == number) for number in range(len(self.names)))
        return [Part(theirs, [item.take(theirs) for item in sheets.items]) for theirs in rows]


def version_column(people: Table, request: Request) -> int | None:
    if request.version_column is None:
        return people.find(*headers.VERSION)
    if request.version_column.casefold() in ("", "none"):
        return None
    return people.named(request.version_column)


def names_versions(cells: list[str], known: Collection[str]) -> bool:
    """Whether these cells of a column say which of the known versions nearly everybody sat."""
    sample = [_label(text) for text in cells]
    spelling = _spelling(known, set(sample))
    named = [label for label in sample if label in spelling.values()]
    return len(set(named)) > 1 and len(named) >= 0.8 * len(sample)


def stated_versions(sheets: RawSheets, known: list[str], request: Request) -> Versions:
    """The versions that the version column names. `known` are those with a key or a map."""
    people = sheets.people
    place = version_column(people, request)
    if place is None:
        if len(known) > 1:
            raise SidelongError("versions.no_column", versions=known, file=people.file)
        return Versions(("",), np.zeros(len(people), dtype=np.int32))
    labels = people.coded(place).map(_label)
    used = {label: count for label, count in labels.used.items() if label}
    names = sorted(known or used, key=natural)
    spelling = _spelling(names, used)
    if [*spelling.values()] != names:
        request.notes.append(
            Note("versions.renamed", known_versions=names, versions=[*spelling.values()])
        )
    number = {label: place for place, label in enumerate(spelling.values())}
    unknown = sorted(used.keys() - number.keys())
    if sum(used[label] for label in unknown) > max(2, 0.1 * len(people)):
        raise SidelongError(
            "versions.uncovered", file=people.file, versions=unknown, known_versions=known
        )
    if len(names) < 2:
        return Versions((names[0] if names else "",), np.zeros(len(people), dtype=np.int32))
    return Versions(tuple(names), labels.each(lambda label: number.get(label, UNKNOWN), np.int32))


def _label(text: str) -> str:
    label = version_label(text)
    return "" if _UNREADABLE.fullmatch(label) else version_label(label.strip("-."))


def _spelling(known: Collection[str], used: Collection[str]) -> dict[str, str]:
    """How the sheets write each known version: one side may number what the other letters."""
    first = 0 if "0" in known or ("0" in used and str(len(known)) not in used) else 1
    letters = {str(number): letter for number, letter in enumerate(ascii_uppercase, first)}
    numbers = {letter: number for number, letter in letters.items()}
    spellings = [{name: way.get(name, name) for name in known} for way in ({}, letters, numbers)]
    return max(spellings, key=lambda spelling: len(set(spelling.values()) & set(used)))


def split_by_keys(sheets: RawSheets, versions: Versions, request: Request) -> Versions:
    """People whose rows hold different keys sat different versions, whatever their column says."""
    columns = []
    for item in sheets.items:
        if item.key and len(keys := sorted({item.spell(key) for key in item.key.used} - {""})) > 1:
            number = {key: place for place, key in enumerate(keys)}
            columns.append(item.key.map(item.spell).each(lambda k: number.get(k, -1), np.int32))  # noqa: B023
    if not columns:
        return versions
    kinds, kind = np.unique(
        np.column_stack([versions.of_person, *columns]), axis=0, return_inverse=True
    )
    stated = kinds[:, 0] != UNKNOWN
    if len(set(kinds[stated, 0])) == stated.sum() and len(versions.names) > 1:
        return versions
    request.notes.append(Note("versions.by_keys", count=len(kinds)))
    names = tuple(f"key {number + 1}" for number in range(len(kinds)))
    return Versions(names, kind.astype(np.int32).ravel())


def check_comparable(versions: Versions, people: Table) -> None:
    sizes = versions.sizes
    if np.count_nonzero(sizes) > 2 and sizes.max() < 3 and sizes.sum() > 5:
        raise SidelongError("versions.one_each", file=people.file)
