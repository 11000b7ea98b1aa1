"""Cleaned sheets, their versions and the key, put together as an Exam."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import DOUBLE_MARK, NOT_SHOWN, Booklets, Exam
from sidelong.data.notes import Note
from sidelong.readers import accepted as right
from sidelong.readers import versions
from sidelong.readers.keys import ANY_VERSION, Cells, Key
from sidelong.readers.option_matching import completed
from sidelong.readers.options import Accepted, encode, in_options
from sidelong.readers.sheets import RawSheets, Request
from sidelong.readers.version_fit import check_alignment, check_keys_fit, file_sheets
from sidelong.readers.version_map import VersionMap
from sidelong.readers.version_twins import papers_among
from sidelong.readers.versions import UNKNOWN, Versions
from sidelong.readers.words import select_names


class Assembled(NamedTuple):
    exam: Exam
    sheets: RawSheets  # those that are in it
    order: VersionMap | None  # with whatever the keys and the answers added


def assemble(
    sheets: RawSheets, ids: pl.Series, key: Key | None, order: VersionMap | None, request: Request
) -> Assembled:
    sat, filing = _versions(sheets, key, order, request), None
    if order is None:
        versions.check_comparable(sat, sheets.people)
    if len(sat.names) > 1:
        plain, _ = _unaligned(sheets, ids, sat, _accepted(sheets, sat, key))
        if order is None:
            check_keys_fit(plain, sat, Note("versions.give_keys"))
            plain, sat, key = _as_papers(plain, sat, key, request)
        if len(sat.names) > 1:
            sheets, ids, sat, filing = _filed(plain, sheets, sat, key, request)
    if order is None:
        exam, double_marks = _within_versions(sheets, ids, sat, key, request)
    else:
        sat = sat if sat.names[0] in order.placings else replace(sat, names=tuple(order.placings))
        accepted = _accepted(sheets, sat, key)
        order = completed(order, sheets, sat, accepted, request)
        exam, double_marks = _across_versions(sheets, ids, sat, accepted, order, request)
    if double_marks:
        request.notes.append(
            Note(
                "reading.double_marks",
                count=double_marks,
                people=exam.ids.filter((exam.answers == DOUBLE_MARK).any(axis=1)),
            )
        )
    return Assembled(replace(exam, filing=filing), sheets, order)


def dropped_items(sheets: RawSheets, request: Request) -> list[int]:
    if not request.drop:
        return []
    places = sheets.named(request.drop)
    request.notes.append(Note("left_out.dropped", items=[sheets.items[n].name for n in places]))
    return places


def _versions(
    sheets: RawSheets, key: Key | None, order: VersionMap | None, request: Request
) -> Versions:
    known = [version for version in (key.cells if key else ()) if version != ANY_VERSION]
    if order is not None:
        return versions.stated_versions(sheets, list(order.placings), request)
    sat = versions.stated_versions(sheets, known, request)
    return sat if key else versions.split_by_keys(sheets, sat, request)


def _accepted(sheets: RawSheets, sat: Versions, key: Key | None) -> Accepted | None:
    accepted: Accepted = []
    for name, part in zip(sat.names, sat.parts(sheets), strict=True):
        if key is None:
            accepted.append([right.from_sheets(item) for item in part.items])
            continue
        pairs = zip(_cells(key, name), part.items, strict=True)
        accepted.append([None if e is None else right.from_cells(e, item) for e, item in pairs])
        right.check_fit([labels or frozenset() for labels in accepted[-1]], sheets, key.origin)
    return accepted if any(any(row) for row in accepted) else None


def _cells(key: Key, version: str) -> Cells:
    only = next(iter(key.cells.values())) if len(key.cells) == 1 else None
    cells = key.cells.get(version) or key.cells.get(ANY_VERSION) or only
    if cells is None:
        raise SidelongError("key.version_missing", key=key.origin, version=version)
    return cells


def _unaligned(
    sheets: RawSheets, ids: pl.Series, sat: Versions, accepted: Accepted | None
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
    sheets: RawSheets, ids: pl.Series, key: Key | None, order: VersionMap | None, request: Request
) -> NDArray[np.int64]:
    sat = _versions(sheets, key, order, replace(request, notes=[]))
    exam, _ = _unaligned(sheets, ids, sat, _accepted(sheets, sat, key))
    if exam.keys is None:
        raise SidelongError("reading.best_needs_key")
    return exam.scores


def further_sheets(
    exam: Exam, sheets: RawSheets, ids: pl.Series, order: VersionMap | None, request: Request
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


def _as_papers(
    exam: Exam, sat: Versions, key: Key | None, request: Request
) -> tuple[Exam, Versions, Key | None]:
    """With the labels of one paper as one version."""
    papers = papers_among(exam, sat)
    if len(papers) == len(sat.names):
        return exam, sat, key
    for paper in papers:
        if len(paper) > 1:
            request.notes.append(Note("versions.one_paper", versions=[sat.names[n] for n in paper]))
    joined, firsts = sat.joined(papers), [paper[0] for paper in papers]
    if key:
        cells = (_cells(key, sat.names[version]) for version in firsts)
        key = replace(key, cells=dict(zip(joined.names, cells, strict=True)))
    if len(papers) == 1:
        joined = replace(joined, of_person=np.zeros_like(sat.of_person))
    return replace(exam, keys=np.asarray(exam.keys)[firsts]), joined, key


def _filed(
    exam: Exam, sheets: RawSheets, sat: Versions, key: Key | None, request: Request
) -> tuple[RawSheets, pl.Series, Versions, pl.DataFrame]:
    """Give everybody the version that their marks fit, and leave out those who have none."""
    filing = file_sheets(exam, sat)
    request.notes.extend(filing.notes(exam.ids))
    filed = filing.filed.of_person
    if key is None and (moved := filed != sat.of_person).any():
        # Their rows hold the key and points of the version that they did not sit.
        sheets = replace(sheets, items=[item.unmarked(moved) for item in sheets.items])
    known = filed != UNKNOWN
    if not known.any():
        raise SidelongError("versions.nobody", file=sheets.people.file)
    if not known.all():
        rows = sheets.people.rows[~known].tolist()
        request.notes.append(Note("left_out.no_version", people=exam.ids.filter(~known), rows=rows))
    sat = replace(sat, of_person=filed[known])
    return sheets.take(known), exam.ids.filter(known), sat, filing.table()


def _within_versions(
    sheets: RawSheets, ids: pl.Series, sat: Versions, key: Key | None, request: Request
) -> tuple[Exam, int]:
    exam, double_marks = _unaligned(sheets, ids, sat, _accepted(sheets, sat, key))
    if len(names := [sat.names[version] for version in np.flatnonzero(sat.sizes)]) > 1:
        notes = [note for note in request.notes if isinstance(note, Note)]
        request.notes.append(Note("versions.apart", versions=names))
        request.notes.extend(
            Note("versions.dropped_apart", items=note.items, versions=names)
            for note in notes
            if note.code == "left_out.dropped"
        )
    return replace(exam, booklets=_booklets(sheets)), double_marks


def _across_versions(
    sheets: RawSheets,
    ids: pl.Series,
    sat: Versions,
    accepted: Accepted | None,
    order: VersionMap,
    request: Request,
) -> tuple[Exam, int]:
    sheets, accepted = order.align(sheets, sat, accepted, request)
    kept = _kept_questions(order, request)
    if not kept:
        raise SidelongError("reading.all_dropped")
    sheets, accepted = sheets.select(kept), accepted and [[accepted[0][n] for n in kept]]
    one = Versions(("",), np.zeros(len(ids), dtype=np.int32))
    exam, double_marks = _unaligned(sheets, ids, one, accepted)
    check_keys_fit(exam, sat, Note("versions.check_the_map"))
    check_alignment(exam, sat)
    request.notes.append(Note("versions.aligned", versions=sat.names, file=order.table.file))
    return replace(exam, booklets=order.booklets(exam, sheets, sat)), double_marks


def _kept_questions(order: VersionMap, request: Request) -> list[int]:
    """The places of the map's items, less the questions to drop, wherever those were printed."""
    questions = [order.questions.get(name, name) for name in order.items]
    dropped = []
    if request.drop:
        names, among = [*dict.fromkeys(questions)], Note("reading.items_of", file=order.table.file)
        dropped = [names[place] for place in select_names(request.drop, names, among)]
        request.notes.append(Note("left_out.dropped", items=dropped))
    for question in dropped:
        places = [
            Note("versions.place", number=placing.position, version=version)
            for version, placings in order.placings.items()
            for name, placing in placings.items()
            if order.questions.get(name, name) == question
        ]
        request.notes.append(Note("versions.dropped_question", items=[question], places=places))
    return [place for place, question in enumerate(questions) if question not in dropped]


def _booklets(sheets: RawSheets) -> Booklets | None:
    if sheets.seen_at is None:
        return None
    order = np.argsort(sheets.seen_at, axis=1, kind="stable").astype(np.int16)
    orders, of_person = np.unique(order, axis=0, return_inverse=True)
    return Booklets(of_person.astype(np.int32).ravel(), orders)
