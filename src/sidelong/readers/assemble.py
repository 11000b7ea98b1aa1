"""Cleaned sheets, their versions and the key, put together as an Exam."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import DOUBLE_MARK, NOT_SHOWN, Booklets, Exam
from sidelong.data.notes import Note
from sidelong.readers import accepted as right
from sidelong.readers import versions
from sidelong.readers.keys import ANY_VERSION, Key
from sidelong.readers.options import Accepted, encode, in_options
from sidelong.readers.sheets import Request, Sheets
from sidelong.readers.version_fit import best_fitting, check_alignment, check_keys_fit
from sidelong.readers.version_map import CHECK_THE_MAP, VersionMap
from sidelong.readers.versions import UNKNOWN, Versions
from sidelong.readers.words import counted, listing


def assemble(
    sheets: Sheets, ids: pl.Series, key: Key | None, order: VersionMap | None, request: Request
) -> tuple[Exam, Sheets]:
    """The exam, and the sheets that are in it."""
    sat = _versions(sheets, key, order, request)
    if order is None:
        versions.check_comparable(sat, sheets.people.name)
    if len(sat.names) > 1:
        sheets, ids, sat = _settle_versions(sheets, ids, sat, key, request)
    if order is None:
        exam, double_marks = _within_versions(sheets, ids, sat, key, request)
    else:
        exam, double_marks = _across_versions(sheets, ids, sat, key, order, request)
    if double_marks:
        request.notes.append(
            Note(
                "reading.double_marks",
                count=double_marks,
                people=exam.ids.filter((exam.answers == DOUBLE_MARK).any(axis=1)),
            )
        )
    return exam, sheets


def dropped_items(sheets: Sheets, request: Request) -> list[int]:
    if not request.drop:
        return []
    places = sheets.named(request.drop)
    request.notes.append(Note("left_out.dropped", items=[sheets.items[n].name for n in places]))
    return places


def _versions(
    sheets: Sheets, key: Key | None, order: VersionMap | None, request: Request
) -> Versions:
    known = [version for version in (key.cells if key else ()) if version != ANY_VERSION]
    if order is not None:
        return versions.stated_versions(sheets, list(order.placings), request)
    sat = versions.stated_versions(sheets, known, request)
    return sat if key else versions.split_by_keys(sheets, sat, request)


def _accepted(sheets: Sheets, sat: Versions, key: Key | None) -> Accepted | None:
    accepted: Accepted = []
    for name, part in zip(sat.names, sat.parts(sheets), strict=True):
        if key is None:
            accepted.append([right.from_sheets(item) for item in part.items])
            continue
        only = next(iter(key.cells.values())) if len(key.cells) == 1 else None
        cells = key.cells.get(name) or key.cells.get(ANY_VERSION) or only
        if cells is None:
            raise SidelongError("key.version_missing", key=key.origin, version=name)
        pairs = zip(cells, part.items, strict=True)
        accepted.append([None if e is None else right.from_cells(e, item) for e, item in pairs])
        right.check_fit([labels or frozenset() for labels in accepted[-1]], sheets, key.origin)
    return accepted if any(any(row) for row in accepted) else None


def _unaligned(
    sheets: Sheets, ids: pl.Series, sat: Versions, accepted: Accepted | None
) -> tuple[Exam, int]:
    """The exam with the file's own columns, and how many double marks it has."""
    sat = replace(sat, of_person=np.maximum(sat.of_person, 0))
    options, answers, keys, double_marks = encode(sheets, sat.parts(sheets), accepted)
    exam = Exam(ids, tuple(sheets.names), options, answers, keys)
    if any(item.times is not None for item in sheets.items):
        times = np.column_stack([item.seconds for item in sheets.items])
        exam = replace(exam, times=np.where(answers == NOT_SHOWN, np.float32("nan"), times))
    if any(item.first for item in sheets.items):
        first = in_options([item.first or item.answers for item in sheets.items], exam)
        exam = replace(exam, first_answers=np.where(answers == NOT_SHOWN, answers, first))
    if len(sat.names) > 1:
        exam = replace(exam, version=sat.of_person, version_names=sat.names)
    return exam, double_marks


def scores_of(
    sheets: Sheets, ids: pl.Series, key: Key | None, order: VersionMap | None, request: Request
) -> NDArray[np.int64]:
    sat = _versions(sheets, key, order, replace(request, notes=[]))
    exam, _ = _unaligned(sheets, ids, sat, _accepted(sheets, sat, key))
    if exam.keys is None:
        raise SidelongError("reading.best_needs_key")
    return exam.scores


def further_sheets(
    exam: Exam, sheets: Sheets, ids: pl.Series, order: VersionMap | None, request: Request
) -> Exam:
    """Sheets that are not the exam's own, with its items, options and keys."""
    quiet = replace(request, notes=[])
    if order is not None:
        sat = versions.stated_versions(sheets, list(order.placings), quiet)
        known = sat.of_person != UNKNOWN
        sheets, ids = sheets.take(known), ids.filter(known)
        names = sat.names if sat.names[0] in order.placings else tuple(order.placings)
        sheets, _ = order.align(sheets, Versions(names, sat.of_person[known]), None, quiet)
    by_name = {item.name: item for item in sheets.items}
    items = [by_name[name] for name in exam.items]
    answers = in_options([item.answers for item in items], exam)
    further = Exam(ids, exam.items, exam.options, answers, exam.keys)
    if exam.times is not None:
        further = replace(further, times=np.column_stack([item.seconds for item in items]))
    if exam.version is None:
        return further
    if exam.keys is None:
        version = versions.stated_versions(sheets, list(exam.version_names), quiet).of_person
    else:
        scores = [replace(further, keys=key[None]).scores for key in exam.keys]
        version = np.argmax(scores, axis=0).astype(np.int32)
    further = replace(further, version=version, version_names=exam.version_names)
    return further.take_people(np.flatnonzero(version != UNKNOWN))


def _settle_versions(
    sheets: Sheets, ids: pl.Series, sat: Versions, key: Key | None, request: Request
) -> tuple[Sheets, pl.Series, Versions]:
    """Give everybody the version that their marks fit, and leave out those who have none."""
    accepted = _accepted(sheets, sat, key)
    if accepted and len(sat.names) <= 50:
        exam, _ = _unaligned(sheets, ids, sat, accepted)
        fitting = best_fitting(exam, sat, request)
        if key is None and (moved := fitting != sat.of_person).any():
            # Their rows hold the key and points of the version that they did not sit.
            sheets = replace(sheets, items=[item.unmarked(moved) for item in sheets.items])
        sat = replace(sat, of_person=fitting)
    known = sat.of_person != UNKNOWN
    if not known.any():
        raise SidelongError(f"Nobody in {sheets.people.name} has a version. Fill in their column.")
    if not known.all():
        request.notes.append(
            f"Left out {counted(int((~known).sum()), 'sheet')} without a known version: row "
            f"{listing(sheets.people.rows[~known])}. Fill in the version to screen them."
        )
    return sheets.take(known), ids.filter(known), replace(sat, of_person=sat.of_person[known])


def _within_versions(
    sheets: Sheets, ids: pl.Series, sat: Versions, key: Key | None, request: Request
) -> tuple[Exam, int]:
    exam, double_marks = _unaligned(sheets, ids, sat, _accepted(sheets, sat, key))
    if len(sat.names) > 1:
        remedy = "Give each version its own key (version,item,key), or give --version-map."
        check_keys_fit(exam, sat, remedy)
        shared = " One key was used for all." if key and len(key.cells) == 1 else ""
        request.notes.append(
            f"People are compared only within their version ({listing(sat.names)}).{shared} "
            "To compare across versions, give --version-map, or --version-column none if "
            "the columns are already aligned."
        )
    return replace(exam, booklets=_booklets(sheets)), double_marks


def _across_versions(
    sheets: Sheets,
    ids: pl.Series,
    sat: Versions,
    key: Key | None,
    order: VersionMap,
    request: Request,
) -> tuple[Exam, int]:
    if sat.names[0] not in order.placings:
        sat = replace(sat, names=tuple(order.placings))
    sheets, accepted = order.align(sheets, sat, _accepted(sheets, sat, key), request)
    kept = sorted(set(range(len(sheets.items))) - set(dropped_items(sheets, request)))
    if not kept:
        raise SidelongError("reading.all_dropped")
    sheets, accepted = sheets.select(kept), accepted and [[accepted[0][n] for n in kept]]
    one = Versions(("",), np.zeros(len(ids), dtype=np.int32))
    exam, double_marks = _unaligned(sheets, ids, one, accepted)
    check_keys_fit(exam, sat, CHECK_THE_MAP)
    check_alignment(exam, sat)
    request.notes.append(
        f"The versions {listing(sat.names)} were aligned by {order.table.name}. Items and "
        "options go by their original names."
    )
    return replace(exam, booklets=order.booklets(exam, sheets, sat)), double_marks


def _booklets(sheets: Sheets) -> Booklets | None:
    if sheets.seen_at is None:
        return None
    order = np.argsort(sheets.seen_at, axis=1, kind="stable").astype(np.int16)
    orders, of_person = np.unique(order, axis=0, return_inverse=True)
    return Booklets(of_person.astype(np.int32).ravel(), orders)
