"""From sheets to the checked Exam. Every layout goes through these same steps."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sidelong.data.errors import SidelongError
from sidelong.data.exam import DOUBLE_MARK, Exam
from sidelong.data.notes import Note
from sidelong.readers import accepted as right
from sidelong.readers import attempts, companions, limits, people, spelling, versions
from sidelong.readers.assemble import assemble, dropped_items, further_sheets, scores_of
from sidelong.readers.blanks import without_blank_codes
from sidelong.readers.dots import with_dots_as_right
from sidelong.readers.key_rows import point_out_key_row, take_key_rows
from sidelong.readers.keys import ANY_VERSION, Key, fit_key
from sidelong.readers.options import is_essay
from sidelong.readers.sheets import RawSheets, Request
from sidelong.readers.sittings import read_sittings
from sidelong.readers.tables import Table
from sidelong.readers.version_finding import with_version_column
from sidelong.readers.version_map import VersionMap


class Built(NamedTuple):
    exam: Exam
    roles: dict[int, str]  # what the columns that describe people turned out to be
    key_rows: tuple[int, ...]


def build(
    sheets: RawSheets,
    key: Key | None,
    order: VersionMap | None,
    request: Request,
    times: Table | None = None,
    first_answers: RawSheets | None = None,
) -> Built:
    where = sheets.people.file
    limits.check_limit(where, len(sheets.items), limits.ITEMS, "items")
    if sheets.aligned and request.version_column is None and order is None:
        request = replace(request, version_column="none")
    ids, id_column, by_name = people.identify(sheets.people, sheets.dialect, request)
    request = with_version_column(sheets, ids, key, order, request)
    version_column = versions.version_column(sheets.people, request)
    sittings, roles = read_sittings(sheets, request)
    sheets = replace(sheets, sittings=sittings)
    for role, place in (("id", id_column), ("version", version_column)):
        roles |= {} if place is None else {sheets.people.file_columns[place]: role}

    keep, own_key, key_rows = take_key_rows(sheets, ids, version_column, request)
    if key and own_key:
        request.notes.append(Note("left_out.key_row", rows=key_rows))
    sheets, ids, by_name = sheets.take(keep), ids.filter(keep), by_name.filter(keep)
    if not len(ids):
        raise SidelongError("reading.only_a_key", file=where)
    if not own_key:
        point_out_key_row(sheets, ids, request)
    key = key or own_key
    ids = people.numbered_where_missing(ids, sheets.people, request)
    if times is not None:
        sheets = companions.with_times(sheets, ids, times, request)
    if first_answers is not None:
        sheets = companions.with_first_answers(sheets, ids, first_answers, request)
    sheets, key, right_wrong = _cleaned(sheets, key, order, request)

    keep = attempts.present(sheets, ids, request)
    every, ids, by_name = sheets.take(keep), ids.filter(keep), by_name.filter(keep)
    counted = attempts.one_each(
        every, ids, by_name, lambda: scores_of(every, ids, key, order, request), request
    )
    limits.check_limit(where, int(counted.kept.sum()), limits.PEOPLE, "people")
    kept_ids = counted.ids.filter(counted.kept)
    exam, sheets, order = assemble(every.take(counted.kept), kept_ids, key, order, request)
    if right_wrong:
        exam = _as_right_wrong(exam)
    if counted.later.any():
        later = every.take(counted.later)
        further = further_sheets(exam, later, counted.ids.filter(counted.later), order, request)
        exam = replace(exam, later_attempts=further if further.n_people else None)
    if counted.namesakes is not None:
        exam = replace(
            exam,
            teams=counted.namesakes[
                counted.ids.is_in(exam.ids.implode()).to_numpy() & counted.kept
            ],
        )
    _note_scoring(exam, sheets, key, request)
    if id_column is not None and sheets.people.header[id_column].casefold() not in ("id", ""):
        request.notes.append(Note("reading.id_column", column=sheets.people.header[id_column]))
    exam = replace(
        exam,
        attributes=people.attributes_of(sheets.people, id_column),
        layout=sheets.dialect.name,
        sittings=sheets.sittings,
        marks=sheets.dialect.graded,
    )
    return Built(exam, roles, key_rows)


def _cleaned(
    sheets: RawSheets, key: Key | None, order: VersionMap | None, request: Request
) -> tuple[RawSheets, Key | None, bool]:
    """The multiple-choice items in one spelling, their key, and whether they are 0/1 scores."""
    sheets = spelling.tidied(sheets)
    if key and order:
        key = order.printed_key(key)
    if key:
        key, sheets = fit_key(key, sheets, request)
    sheets, key = with_dots_as_right(sheets, key, request)
    sheets = without_blank_codes(sheets, right.written_labels(key, sheets), request)
    sheets = spelling.spelled_alike(sheets)
    if order is None:
        sheets, key = _multiple_choice(sheets, key, request)
    if _holds_scores(sheets, key):
        request.notes.append(Note("reading.right_wrong"))
        return sheets, Key("The key", {ANY_VERSION: [("1",)] * len(sheets.items)}), True
    return sheets, key and right.in_the_alphabet_of(key, sheets, request), False


def _multiple_choice(
    sheets: RawSheets, key: Key | None, request: Request
) -> tuple[RawSheets, Key | None]:
    """Without dropped items, essays, and items that have neither an answer nor a key."""
    dropped = set(dropped_items(sheets, request))
    essays, unused = [], []
    for place, item in enumerate(sheets.items):
        entries = [row[place] for row in key.cells.values()] if key else []
        keyed = any(any(entry or ()) for entry in entries)
        if place in dropped:
            continue
        if (sheets.dialect.verbatim or not keyed) and is_essay(item, sheets.dialect):
            essays.append(place)
        elif not item.given and not keyed and not (item.key and any(item.key.used)):
            unused.append(place)
    for places, code in ((essays, "left_out.essays"), (unused, "left_out.unanswered")):
        if places:
            request.notes.append(Note(code, items=[sheets.items[place].name for place in places]))
    kept = sorted(set(range(len(sheets.items))) - dropped - {*essays, *unused})
    if not kept:
        raise SidelongError("reading.nothing_left", file=sheets.people.file)
    return sheets.select(kept), key and key.select(kept)


def _holds_scores(sheets: RawSheets, key: Key | None) -> bool:
    given = {label for item in sheets.items for label in item.given}
    if sheets.dialect.verbatim or given != {"0", "1"}:
        return False
    return "0" not in right.written_labels(key, sheets) and sheets.items[0].points is None


def _as_right_wrong(exam: Exam) -> Exam:
    """With both options on every item, even one that everybody got right."""
    answers = np.where(exam.answers >= 0, exam.right, exam.answers).astype(np.int8)
    keys = np.zeros((1 if exam.keys is None else len(exam.keys), exam.n_items, 2), dtype=np.bool_)
    keys[..., 1] = True
    options = (("0", "1"),) * exam.n_items
    first = exam.first_answers
    if first is not None:
        # Where everybody ended with one score, the other is no option yet.
        other = np.array([labels == ("0",) for labels in exam.options])
        was_right = np.where(first >= 0, replace(exam, answers=first).right, other)
        first = np.where((first >= 0) | (first == DOUBLE_MARK), was_right, first).astype(np.int8)
    exam = replace(exam, answers=answers, first_answers=first)
    return replace(exam, options=options, keys=keys, right_wrong=True)


def _note_scoring(exam: Exam, sheets: RawSheets, key: Key | None, request: Request) -> None:
    if exam.keys is None:
        if sheets.dialect.key_advice:
            request.notes.append(Note("key.none", advice=sheets.dialect.key_advice))
        return
    if key is None and all(item.key is None for item in sheets.items):
        request.notes.append(Note("key.from_points"))
    counts = exam.keys.sum(axis=2).max(axis=0)
    names = np.array(exam.items, dtype=object)
    if len(unscored := names[counts == 0]):
        request.notes.append(Note("key.unscored", items=unscored))
    if len(several := names[counts > 1]):
        request.notes.append(Note("key.several", items=several))
