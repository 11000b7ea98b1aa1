"""Exports with a row a sheet and a group of columns for each question."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.readers import headers
from sidelong.readers.layouts.exports import CHOICE_KINDS, SlotExport
from sidelong.readers.layouts.points import number_in, points_in
from sidelong.readers.layouts.questions import by_question, respelled
from sidelong.readers.sheets import UNSEEN, Item, Request, Sheets
from sidelong.readers.spelling import without_html
from sidelong.readers.tables import Table
from sidelong.readers.words import counted, distinct_names, listing, plain, tidy, whole


class Slot(NamedTuple):
    tag: str
    columns: dict[str, int]  # by role
    taken: list[int]


def find_slots(table: Table, export: SlotExport) -> list[Slot]:
    places = defaultdict(list)
    for place, name in enumerate(table.plain_header):
        places[name].append(place)
    slots = []
    for anchor, name in enumerate(table.header if export.anchor_as_written else table.plain_header):
        if not (found := re.fullmatch(export.anchor, name)):
            continue
        after = [*table.plain_header[anchor + 1 : anchor + 4], "", "", ""]
        if not all(map(re.fullmatch, export.followed_by, after)):
            raise SidelongError(
                f"{table.name} looks like {export.dialect.name}, but the columns after "
                f"{listing([table.header[anchor]])} are not the usual ones. Use the file as it was "
                "exported, with its columns in their order."
            )
        tag = plain(found[1])
        slot = Slot(found[1], {}, [])
        for role, where in export.roles.items():
            if isinstance(where, int):
                columns = [anchor + where] if anchor + where < len(table.header) else []
            else:
                # A form may ask for a name that it also records, so take the nearest header.
                alike = (places[each.format(tag)] for each in where.split("|"))
                columns = [_nearest(each, anchor, role) for each in alike if each]
            slot.taken.extend(columns)
            if columns:
                slot.columns[role] = columns[0]
        if "answer" in slot.columns:
            slots.append(slot)
    if all(slot.tag.isdecimal() for slot in slots) and not export.named_by_header:
        slots.sort(key=lambda slot: int(slot.tag))
    return slots


def read_slots(table: Table, slots: list[Slot], export: SlotExport, request: Request) -> Sheets:
    items = [_item(table, slot, export) for slot in slots]
    about = []
    if export.unscored == "about":
        scored = [
            i.points is not None and i.possible != 0 and not np.isnan(i.points).all() for i in items
        ]
        about = [
            number
            for number, item in enumerate(items)
            if not scored[number] and (any(scored) or headers.identifies(item.name))
        ]
    if about:
        asked = listing(items[number].name for number in about)
        request.notes.append(
            f"Left out {counted(len(about), 'question')} without points, as describing the "
            f"person: {asked}."
        )
    describing = {slots[number].columns["answer"] for number in about}
    people = table.without({place for slot in slots for place in slot.taken} - describing)
    kept = [number for number in range(len(slots)) if number not in about]
    slots, items = [slots[n] for n in kept], [items[n] for n in kept]
    questions = [_questions(table, slot, export) for slot in slots]
    if all(
        each is None or each.replace("", None).drop_nulls().n_unique() <= 1 for each in questions
    ):
        names = distinct_names(item.name for item in items)
        items = [replace(item, name=name) for item, name in zip(items, names, strict=True)]
        return Sheets(export.dialect, people, items)
    entries = [
        _entries(table, slot, item, question, export).with_columns(position=number)
        for number, (slot, item, question) in enumerate(zip(slots, items, questions, strict=True))
    ]
    return by_question(pl.concat(entries, how="diagonal"), people, export.dialect, request)


def _nearest(places: list[int], anchor: int, role: str) -> int:
    before = [place for place in places if place < anchor]
    if role == "answer" and before:
        return before[-1]
    return min(places, key=lambda place: (abs(place - anchor), -place))


def _item(table: Table, slot: Slot, export: SlotExport) -> Item:
    columns = slot.columns
    answers = table.coded(columns["answer"])
    key = table.coded(columns["key"]) if "key" in columns else None
    if export.bits and not (
        all(re.fullmatch(f"([01]{{{export.bits}}})?", answer.strip()) for answer in answers.used)
        and all(re.fullmatch("[01]*", right.strip()) for right in (key.used if key else ()))
    ):
        raise SidelongError(
            f"In {table.name} the answers have lost their leading zeros or become numbers, as "
            "happens when a spreadsheet saves the file. Use the file as it was exported."
        )
    if decode := export.decode:
        answers, key = (
            answers.map(lambda a: decode(a.strip())),
            key and key.map(lambda k: decode(k.strip())),
        )
    points, possible = (
        points_in(table.coded(columns["points"])) if "points" in columns else (None, None)
    )
    if "possible" in columns:
        stated = points_in(table.coded(columns["possible"]))[0]
        possible = None if np.isnan(stated).all() else float(np.nanmedian(stated))
    if export.possible_in_header:
        # After a round trip through pandas, a repeated 1.0 reads 1.0.1.
        possible = number_in(re.sub(r"^(\d+\.\d+)\.\d+$", r"\1", table.header[columns["points"]]))
    if export.unseen_without_points and points is not None:
        empty = answers.each(lambda label: not label.strip(), np.bool_)
        answers = answers.put(empty & np.isnan(points), UNSEEN)
    essay = export.unscored == "essay" and points is not None and bool(np.isnan(points).all())
    if "kind" in columns:
        kinds = table.text(columns["kind"]).drop_nulls()
        essay = len(kinds) > 0 and not kinds.str.contains(CHOICE_KINDS).any()
    name = f"Q{slot.tag}" if slot.tag.isdecimal() else slot.tag
    if export.named_by_header:
        name = table.header[columns["answer"]]
    return Item(name or f"column {columns['answer'] + 1}", answers, key, points, possible, essay)


def _questions(table: Table, slot: Slot, export: SlotExport) -> pl.Series | None:
    """What tells the question in a slot from any other, for each sheet. Empty if none was shown."""

    def unordered(text: str) -> str:
        parts = sorted(filter(None, map(tidy, re.split("[:;]", text))))
        return "" if parts == ["-"] else ";".join(parts)

    if "question" in slot.columns:
        same = unordered if export.lists_options else lambda text: whole(without_html(text))
        return table.coded(slot.columns["question"]).map(same).text()
    if export.lists_options and "key" in slot.columns:
        # Without the text, a random question still shows in its different right answer.
        keys = table.coded(slot.columns["key"])
        return keys.map(lambda key: unordered(key) and f"{slot.tag} {unordered(key)}").text()
    return None


def _entries(
    table: Table, slot: Slot, item: Item, question: pl.Series | None, export: SlotExport
) -> pl.DataFrame:
    columns = slot.columns
    entries = pl.DataFrame({"sheet": np.arange(len(table)), "answer": item.answers.text()})
    entries = entries.with_columns(
        question=pl.lit(slot.tag) if question is None else question, name=pl.lit(item.name)
    )
    if "question" in columns and not export.named_by_header:

        def stem(text: str) -> str:
            return (
                tidy(re.sub(r"(?s):[^:]*$", "", text))
                if export.lists_options
                else without_html(text)
            )

        entries = entries.with_columns(name=respelled(table.raw(columns["question"]), stem))
    if item.key:
        entries = entries.with_columns(key=item.key.text())
    if item.points is not None:
        entries = entries.with_columns(points=pl.Series(item.points))
    if "possible" in columns:
        entries = entries.with_columns(
            possible=pl.Series(points_in(table.coded(columns["possible"]))[0])
        )
    if "kind" in columns:
        entries = entries.with_columns(
            essay=~table.text(columns["kind"]).str.contains(CHOICE_KINDS)
        )
    elif export.unscored == "essay" and item.points is not None:
        entries = entries.with_columns(essay=pl.col("points").is_nan())
    return entries.filter(pl.col("question") != "")
