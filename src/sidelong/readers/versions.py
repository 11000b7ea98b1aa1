"""Which version of the exam each person sat."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.readers import headers
from sidelong.readers.keys import version_label
from sidelong.readers.options import Part
from sidelong.readers.sheets import Request, Sheets
from sidelong.readers.tables import Table
from sidelong.readers.words import listing, natural

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Versions:
    names: tuple[str, ...]
    of_person: NDArray[np.int32]  # an index into `names`, or UNKNOWN

    def parts(self, sheets: Sheets) -> list[Part]:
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


def stated_versions(sheets: Sheets, known: list[str], request: Request) -> Versions:
    """The versions that the version column names. `known` are those with a key or a map."""
    people = sheets.people
    place = version_column(people, request)
    if place is None:
        if len(known) > 1:
            raise SidelongError(
                f"There are keys for the versions {listing(known)}, but {people.name} has no "
                "column that says who sat which. Name it with --version-column."
            )
        return Versions(("",), np.zeros(len(people), dtype=np.int32))
    labels = people.coded(place).map(lambda text: version_label(text).strip("-*?."))
    used = {label: count for label, count in labels.used.items() if label}
    unknown = [label for label in used if known and label not in known]
    if sum(used[label] for label in unknown) > max(2, 0.1 * len(people)):
        raise SidelongError(
            f"People in {people.name} sat the version {listing(sorted(unknown))}, but the key or "
            f"map covers only {listing(known)}. Add it, or make the names agree."
        )
    names = sorted(known or used, key=natural)
    if len(names) < 2:
        return Versions((names[0] if names else "",), np.zeros(len(people), dtype=np.int32))
    number = {name: place for place, name in enumerate(names)}
    return Versions(tuple(names), labels.each(lambda label: number.get(label, UNKNOWN), np.int32))


def split_by_keys(sheets: Sheets, versions: Versions, request: Request) -> Versions:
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
    request.notes.append(
        f"The rows hold {len(kinds):,} different keys, so each key was taken for a version."
    )
    names = tuple(f"key {number + 1}" for number in range(len(kinds)))
    return Versions(names, kind.astype(np.int32).ravel())


def check_comparable(versions: Versions, where: str) -> None:
    sizes = np.bincount(versions.of_person[versions.of_person != UNKNOWN], minlength=1)
    if len(sizes) > 2 and sizes.max() < 3 and sizes.sum() > 5:
        raise SidelongError(
            f"Nearly everybody in {where} has a version of their own, so a column holds different "
            "questions for different people. Give the order of items and options in each version "
            "with --version-map. If the columns are already aligned, give --version-column none."
        )
