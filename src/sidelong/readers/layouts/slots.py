"""Tables with a row a sheet and a group of columns for each question."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.clock import are_stamps, read_stamps, seconds_in
from sidelong.readers.layouts import odd
from sidelong.readers.layouts.groups import AMOUNT, BASE, ColumnGroups, masked
from sidelong.readers.layouts.points import number_in, points_in, with_key_column
from sidelong.readers.layouts.questions import by_question, respelled
from sidelong.readers.layouts.roles import CHOICE_KINDS, UNANSWERED, Roles, are_bits, unordered
from sidelong.readers.layouts.wide import WIDE
from sidelong.readers.marks import are_marks, from_bits
from sidelong.readers.sheets import UNSEEN, Dialect, Item, RawSheets, Request
from sidelong.readers.spelling import without_html
from sidelong.readers.tables import Table
from sidelong.readers.words import distinct_names, tidy, whole

_SHOWN_AS = {"answer": "answers", "stamp": "times", "possible": "points", "kind": "question"}


class Slot(NamedTuple):
    """One group of columns: on a shuffled quiz, it holds another question on each sheet."""

    columns: dict[str, int]  # by role
    item: Item


def read_slots(
    table: Table, groups: ColumnGroups, roles: Roles, product: Dialect | None, request: Request
) -> RawSheets:
    by_role = [{role: g[f] for role, f in roles.items() if f in g} for g in groups.columns]
    # A group without the column of answers is no question.
    asked = [n for n, columns in enumerate(by_role) if "answer" in columns]
    dialect = product or _dialect(table, groups, [by_role[n] for n in asked])
    names = _names(table, groups, roles, asked, dialect)
    bits = _hold_bits(table, [by_role[n] for n in asked])
    slots = [
        Slot(by_role[n], _item(table, name, by_role[n], bits, groups, dialect))
        for n, name in zip(asked, names, strict=True)
    ]
    slots, about = _questions_only(slots, groups, dialect, request)
    people = table.without({place for n in asked for place in groups.columns[n].values()} - about)
    sittings = None
    if "stamp" in roles and slots and all("stamp" in slot.columns for slot in slots):
        slots, sittings = _timed(table, slots, request)
    sheets = _aligned(table, slots, people, dialect, request)
    shown = {
        table.file_columns[n]: _SHOWN_AS.get(r, r) for s in slots for r, n in s.columns.items()
    }
    return odd.with_settled_keys(replace(sheets, roles=shown, sittings=sittings), request)


def _dialect(table: Table, groups: ColumnGroups, slots: list[dict[str, int]]) -> Dialect:
    """For an export whose headers name no product that is known."""
    roles = sorted(slots[0], key=slots[0].__getitem__)
    answers = [table.coded(slot["answer"]).used for slot in slots]
    others = set(range(len(table.header))) - set(groups.places)
    dated = "stamp" in roles or any(are_stamps(table.peek(n, slice(30))) for n in others)
    name = f"an export with a group of columns for each question ({', '.join(roles)})"
    worded = sum(not are_marks(each) and not are_bits(each) for each in answers) > len(answers) / 2
    on_paper = not worded and "key" in roles and "question" not in roles
    if not groups.interleaved or not (dated or "question" in roles):
        return WIDE
    if on_paper:
        return Dialect(name, attempts="last")
    labels = {label.strip() for each in answers for label in each}
    blanks = tuple(label for label in labels if label and UNANSWERED.fullmatch(label))
    # Only Moodle writes a key beside answers in words, and it writes them as plain text.
    if roles in (["question", "answer", "key"], ["answer", "key"], ["question", "answer"]):
        name, advice = "an export laid out like a Moodle responses report", "exports.moodle_key"
        return Dialect(name, True, False, ";", ("-",), "first", key_advice=Note(advice))
    joiner = ";" if groups.by == "name" else r"(?<!\\),"
    return Dialect(name, True, groups.by != "name", joiner, blanks, "first")


def _names(
    table: Table, groups: ColumnGroups, roles: Roles, asked: list[int], dialect: Dialect
) -> list[str]:
    """An item goes by its header, unless an export has only numbered it, as in `Response 7`."""
    family = BASE if groups.by == "name" else roles["answer"]
    names = [table.header[groups.columns[n][family]] for n in asked]
    short = all(len(name.split()) <= 5 and not name.endswith("?") for name in names)
    numbered = groups.by == "number" or (
        groups.by == "position" and short and names[0][:1].isalpha()
    )
    if dialect is not WIDE and numbered and len(set(map(masked, names))) == 1:
        return [f"Q{groups.tags[n]}" for n in asked]
    return distinct_names(name or f"column {n + 1}" for n, name in zip(asked, names, strict=True))


def _hold_bits(table: Table, slots: list[dict[str, int]]) -> bool:
    answers = {cell for slot in slots for cell in table.peek(slot["answer"], slice(200))}
    keys = {c for slot in slots if "key" in slot for c in table.peek(slot["key"], slice(200))}
    spoiled = all(re.fullmatch("0?|1[01]*", cell) for cell in answers) and "1000" in answers
    if keys and spoiled and all(re.fullmatch("[01]*", cell) for cell in keys):
        raise SidelongError("exports.lost_zeros", file=table.file)
    return are_bits(answers | keys)


def _item(
    table: Table,
    name: str,
    columns: dict[str, int],
    bits: bool,
    groups: ColumnGroups,
    dialect: Dialect,
) -> Item:
    place = columns["answer"]
    item = Item(name, table.coded(place), column=table.file_columns[place])
    if "points" in columns:
        points, possible = points_in(table.coded(columns["points"]))
        if "possible" in columns:
            stated = points_in(table.coded(columns["possible"]))[0]
            possible = None if np.isnan(stated).all() else float(np.nanmedian(stated))
        elif groups.by == "position" and AMOUNT in groups.families:
            # After a round trip through pandas, a repeated 1.0 reads 1.0.1.
            header = re.sub(
                r"^(\d+\.\d+)\.\d+$|_duplicated_\d+", r"\1", table.header[columns["points"]]
            )
            possible = None if np.isnan(number_in(header)) else number_in(header)
        item = replace(item, points=points, possible=possible)
    if "key" in columns:
        item = with_key_column(item, table, columns["key"])
    if bits:
        item = item.relabelled(lambda label: from_bits(label.strip()))
        item = replace(item, key=item.key and item.key.map(lambda label: from_bits(label.strip())))
    if "times" in columns:
        item = replace(item, times=seconds_in(table, columns["times"]))
    if item.points is not None and item.key is None and groups.interleaved:
        # A blank earns 0 points. A question that was not drawn has no points at all.
        empty = table.coded(place).each(_is_empty, np.bool_)
        unscored = table.coded(columns.get("points", place)).each(_is_empty, np.bool_)
        if not np.isnan(item.points).all():
            item = replace(item, answers=item.answers.put(empty & unscored, UNSEEN))
        elif "possible" in columns and dialect.verbatim:
            item = replace(item, essay=True)
    if "kind" in columns:
        kinds = table.text(columns["kind"]).drop_nulls()
        item = replace(item, essay=len(kinds) > 0 and not kinds.str.contains(CHOICE_KINDS).any())
    return item


def _is_empty(label: str) -> bool:
    return not label.strip()


def _questions_only(
    slots: list[Slot], groups: ColumnGroups, dialect: Dialect, request: Request
) -> tuple[list[Slot], set[int]]:
    """Without what a form asks about the person, whose columns are returned, or bubbled digits."""
    if groups.by != "name" or not any("points" in slot.columns for slot in slots):
        return slots, set()

    def scored(item: Item) -> bool:
        return item.points is not None and item.possible != 0 and not np.isnan(item.points).all()

    def is_digit(item: Item) -> bool:
        earned = item.points is not None and np.nan_to_num(item.points).any()
        return not earned and bool(re.fullmatch(r"\w+(\[\d+\]|\.\d+)", item.name))

    graded = any(scored(slot.item) for slot in slots)
    about = [
        slot
        for slot in slots
        if dialect.verbatim
        and not scored(slot.item)
        and (graded or headers.identifies(slot.item.name))
    ]
    digits = [slot for slot in slots if not dialect.verbatim and is_digit(slot.item)]
    digits = digits if 1 < len(digits) < len(slots) else []
    for code, left in (("left_out.about", about), ("left_out.number_grid", digits)):
        if left:
            request.notes.append(Note(code, items=[slot.item.name for slot in left]))
    kept = [slot for slot in slots if slot not in about and slot not in digits]
    return kept, {slot.columns["answer"] for slot in about}


def _timed(
    table: Table, slots: list[Slot], request: Request
) -> tuple[list[Slot], pl.DataFrame | None]:
    """From the moment at which each answer was saved: times on the items, and the sittings."""
    stamps, assumed = read_stamps(
        [table.text(s.columns["stamp"]) for s in slots], request.date_order
    )
    if assumed:
        columns = [table.label(slots[0].columns["stamp"])]
        request.notes.append(Note(f"sittings.assumed_{assumed}", columns=columns))
    moments = pl.DataFrame({str(n): each for n, each in enumerate(stamps)})
    seconds = moments.select(pl.all().dt.epoch("s").cast(pl.Float64)).to_numpy()
    order = np.argsort(seconds, axis=1)
    gaps = np.diff(np.take_along_axis(seconds, order, axis=1), axis=1, prepend=np.nan)
    np.put_along_axis(seconds := np.empty_like(gaps), order, np.where(gaps > 0, gaps, np.nan), 1)
    if np.isfinite(seconds).any():
        request.notes.append(Note("sittings.from_stamps"))
        times = seconds.T.astype(np.float32)
        slots = [
            s._replace(item=replace(s.item, times=t)) for s, t in zip(slots, times, strict=True)
        ]
    ends = moments.select(
        started=pl.min_horizontal(pl.all()), submitted=pl.max_horizontal(pl.all())
    )
    return slots, ends if ends["started"].count() else None


def _aligned(
    table: Table, slots: list[Slot], people: Table, dialect: Dialect, request: Request
) -> RawSheets:
    """An item for each question, wherever it stood on each sheet."""
    worded = any("question" in slot.columns for slot in slots)
    if not worded and not (dialect.verbatim and any(slot.item.key for slot in slots)):
        return _in_place([slot.item for slot in slots], people, dialect, request)
    entries = pl.concat(
        [_entries(table, slot, dialect).with_columns(position=n) for n, slot in enumerate(slots)],
        how="diagonal",
    ).filter(pl.col("question") != "")
    if not worded and entries["question"].n_unique() * len(table) != len(entries):
        # Unless everybody has the same right answers, one tells only a column's questions apart.
        slot = pl.col("position").cast(pl.String).str.replace_many([*"0123456789"], [*"abcdefghij"])
        entries = entries.with_columns(question=slot + " " + pl.col("question"))
    shown = set(entries["position"].unique())
    entries = odd.comparable(entries, worded, request)
    if entries.select((pl.col("question").n_unique().over("position") == 1).all()).item():
        gone = shown - set(entries["position"].unique())
        items = [slot.item for n, slot in enumerate(slots) if n not in gone]
        return _in_place(items, people, dialect, request)
    return by_question(entries, people, dialect, request)


def _in_place(items: list[Item], people: Table, dialect: Dialect, request: Request) -> RawSheets:
    # An absentee's row is empty throughout, which says nothing about any item.
    unseen = np.array([item.answers.each(UNSEEN.__eq__, np.bool_) for item in items], ndmin=2)
    if (partial := unseen[:, ~unseen.all(axis=0)].any(axis=1)).any():
        names = [items[place].name for place in np.flatnonzero(partial)]
        request.notes.append(Note("exports.not_shown", items=names))
    return RawSheets(dialect, people, items)


def _entries(table: Table, slot: Slot, dialect: Dialect) -> pl.DataFrame:
    """A row a sheet, as `by_question` takes them."""

    def same(text: str) -> str:
        return unordered(whole(without_html(text)) if dialect.html else text)

    def stem(text: str) -> str:
        """Moodle lists the options after the question."""
        return (
            without_html(text) if dialect.html else tidy(re.sub(r"(?s)(\n:|:[^:]*;).*", "", text))
        )

    columns, item = slot
    told_by = table.coded(columns["question"]) if "question" in columns else item.key
    text = told_by.text() if told_by else pl.repeat(item.name, len(table), eager=True)
    entries = pl.DataFrame({"sheet": np.arange(len(table)), "answer": item.answers.text()})
    worded = "question" in columns and not text.str.contains(r"^\s*[\d.]*\s*$").all()
    entries = entries.with_columns(
        text=text,
        question=respelled(text, same),
        name=respelled(text, stem) if worded else pl.lit(item.name),
    )
    if item.key:
        entries = entries.with_columns(key=item.key.text())
    if item.times is not None:
        entries = entries.with_columns(times=pl.Series(item.times))
    if item.points is not None:
        entries = entries.with_columns(points=pl.Series(item.points))
    if "possible" in columns:
        possible = pl.Series(points_in(table.coded(columns["possible"]))[0])
        entries = entries.with_columns(possible=possible)
    if "kind" in columns:
        return entries.with_columns(essay=~table.text(columns["kind"]).str.contains(CHOICE_KINDS))
    scored_by_hand = "possible" in columns and item.points is not None
    return entries.with_columns(essay=pl.col("points").is_nan()) if scored_by_hand else entries
