"""From sheets to the checked Exam. Every layout goes through these same steps."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.readers import accepted as right
from sidelong.readers import attempts, limits, people, spelling, versions
from sidelong.readers.assemble import assemble, dropped_items, scores_of
from sidelong.readers.blanks import without_blank_codes
from sidelong.readers.keys import ANY_VERSION, Key, fit_key, take_key_rows
from sidelong.readers.options import is_essay
from sidelong.readers.sheets import Request, Sheets
from sidelong.readers.version_map import VersionMap
from sidelong.readers.words import counted, listing


def build(sheets: Sheets, key: Key | None, order: VersionMap | None, request: Request) -> Exam:
    where = sheets.people.name
    limits.check_limit(where, len(sheets.items), limits.ITEMS, "items")
    sheets = spelling.tidied(sheets)
    ids, id_column = people.identify(sheets.people, sheets.dialect, request)

    keep, key_rows = take_key_rows(sheets, ids, versions.version_column(sheets.people, request))
    if key and key_rows:
        request.notes.append("The KEY row was left out, and the key that was given was used.")
    sheets, ids, key = sheets.take(keep), ids.filter(keep), key or key_rows
    if not len(ids):
        raise SidelongError(f"{where} has no people, only a key. Check that it is the right file.")
    if key and order:
        key = order.printed_key(key)
    if key:
        key, sheets = fit_key(key, sheets, request)
    sheets = without_blank_codes(sheets, right.written_labels(key, sheets), request)
    sheets = spelling.spelled_alike(sheets)
    if order is None:
        sheets, key = _multiple_choice(sheets, key, request)
    right_wrong = _holds_scores(sheets, key)
    if right_wrong:
        key = Key("The key", {ANY_VERSION: [("1",)] * len(sheets.items)})
        request.notes.append(
            "The answers are all 0 or 1, and were read as wrong and right. Without the options "
            "that people chose, copying is much harder to detect: export those if you can. If "
            "0 and 1 are options, give the key."
        )
    elif key:
        key = right.in_the_alphabet_of(key, sheets, request)

    ids = people.numbered_where_missing(ids, sheets.people, request)
    keep = attempts.present(sheets, request)
    sheets, ids = sheets.take(keep), ids.filter(keep)
    keep = attempts.one_each(
        sheets, ids, lambda: scores_of(sheets, ids, key, order, request), request
    )
    sheets, ids = sheets.take(keep), ids.filter(keep)
    limits.check_limit(where, len(ids), limits.PEOPLE, "people")

    exam, sheets = assemble(sheets, ids, key, order, request)
    if right_wrong:
        exam = _as_right_wrong(exam)
    _note_scoring(exam, sheets, key, request)
    if id_column is not None and sheets.people.header[id_column].casefold() not in ("id", ""):
        request.notes.append(f"Ids come from the column {sheets.people.header[id_column]}.")
    attributes = people.attributes_of(sheets.people, id_column)
    return replace(exam, attributes=attributes, layout=sheets.dialect.name)


def _multiple_choice(
    sheets: Sheets, key: Key | None, request: Request
) -> tuple[Sheets, Key | None]:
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
    for places, kind in ((essays, "essay or free-text question"), (unused, "unanswered item")):
        if places:
            names = listing(sheets.items[place].name for place in places)
            request.notes.append(f"Left out {counted(len(places), kind)}: {names}.")
    kept = sorted(set(range(len(sheets.items))) - dropped - {*essays, *unused})
    if not kept:
        raise SidelongError(
            f"{sheets.people.name} has no multiple-choice items left: they are all essays, "
            "unanswered or dropped. Check the file, or name the columns of answers with --items."
        )
    return sheets.select(kept), key and key.select(kept)


def _holds_scores(sheets: Sheets, key: Key | None) -> bool:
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
    return replace(exam, answers=answers, options=options, keys=keys, right_wrong=True)


def _note_scoring(exam: Exam, sheets: Sheets, key: Key | None, request: Request) -> None:
    if exam.keys is None:
        if sheets.dialect.key_advice:
            request.notes.append(f"The file holds no key. {sheets.dialect.key_advice}")
        return
    if key is None and all(item.key is None for item in sheets.items):
        request.notes.append("The key was worked out from the points that each answer earned.")
    counts = exam.keys.sum(axis=2).max(axis=0)
    names = np.array(exam.items, dtype=object)
    if len(unscored := names[counts == 0]):
        request.notes.append(
            f"Compared but not scored, for want of a right answer: {listing(unscored)}."
        )
    if len(several := names[counts > 1]):
        request.notes.append(f"More than one answer counts as right on: {listing(several)}.")
