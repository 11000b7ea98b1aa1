"""A row for each person and item, or for each person and option."""

from dataclasses import replace

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.clock import are_durations, seconds_in
from sidelong.readers.keys import Key
from sidelong.readers.layouts.exports import LONG, LongExport
from sidelong.readers.layouts.graded import as_graded
from sidelong.readers.layouts.points import points_in, with_key_column
from sidelong.readers.layouts.questions import by_question, respelled
from sidelong.readers.layouts.roles import CHOICE_KINDS
from sidelong.readers.layouts.wide import no_items
from sidelong.readers.marks import as_marks
from sidelong.readers.people import id_columns, identify
from sidelong.readers.sheets import Item, RawSheets, Request, roles_of
from sidelong.readers.spelling import without_html
from sidelong.readers.tables import Table
from sidelong.readers.words import tidy, whole

_SHOWN = {"answers", "question", "key", "points", "times"}


def read_long(table: Table, export: LongExport, key: Key | None, request: Request) -> RawSheets:
    found = {role: table.find(*names) for role, names in export.roles.items() if role != "other"}
    columns = {role: place for role, place in found.items() if place is not None}
    if request.key_column is not None:
        columns["key"] = table.all_named(request.key_column)[0]
    if graded := "answer" not in columns:
        columns = {"question": columns["question"], "answer": columns["points"]}
        if request.marks is False:
            raise no_items(table)
    if "key" in columns:
        item = with_key_column(Item("", table.coded(columns["answer"])), table, columns["key"])
        if item.key is None:
            columns["points"] = columns.pop("key")
        elif columns.get("points") == columns["key"]:
            del columns["points"]
    if (place := table.find(*headers.SECONDS)) is not None and are_durations(table, place):
        columns["times"] = place
    others = [table.find(name) for name in export.roles.get("other", ())]
    about = table.without([*columns.values(), *others])

    ids = identify(about, export.dialect, request).ids
    if ids.null_count() == len(ids) and about.header:
        ids = about.text(0)
        about = replace(about, header=("id", *about.header[1:]))
    if ids.null_count():
        raise table.error(ids.is_null().arg_true()[0], "exports.no_id")
    attempt = about.find(*headers.ATTEMPT)
    entries = _entries(table, columns, export).with_columns(
        person=ids, attempt=pl.lit("") if attempt is None else about.text(attempt).fill_null("")
    )
    if (entries["name"] == "").any() and export is LONG:
        index = (entries["name"] == "").arg_true()[0]
        raise table.error(index, "reading.unnamed_item")
    entries = entries.filter(~pl.col("name").is_in(["", "Additional Content"]))
    if entries.is_empty():
        raise no_items(table)
    if "chosen" in columns:
        entries = _one_row_a_question(entries)
    # Where attempts are not numbered, a question that comes up again opens the next one.
    same = ["person", "attempt", "question"]
    if export is not LONG and "position" in columns:
        same.append("position")
    entries = entries.with_columns(again=0)
    if entries.select(pl.struct(same).hash().n_unique()).item() < len(entries):
        entries = entries.with_columns(again=pl.int_range(pl.len()).over(same))
    again = entries.filter(pl.col("again") > 0)
    if len(again) and export is LONG and request.attempts is None:
        raise table.error(
            again["index"][0],
            "exports.answered_twice",
            people=again["person"][:1],
            items=again["name"][:1],
        )
    first = pl.col("index").min().over("person", "attempt", "again")
    entries = entries.with_columns(first=first).with_columns(
        sheet=pl.col("first").rank("dense") - 1
    )
    if "position" not in columns:
        entries = entries.with_columns(position=pl.col("index").rank("ordinal").over("sheet"))
    people = about.take(entries["first"].unique().sort().to_numpy())
    sheets = by_question(entries, people, export.dialect, request, ordered="position" in columns)
    shown = {"answers" if role == "answer" else role: [place] for role, place in columns.items()}
    roles = roles_of(table, **{role: shown[role] for role in shown.keys() & _SHOWN})
    aligned = _forms_share_items(sheets, key)
    if aligned:
        request.notes.append(Note("exports.forms_aligned"))
    sheets = replace(sheets, roles=roles, aligned=aligned)
    return as_graded(sheets, request) if graded and key is None else sheets


def _forms_share_items(sheets: RawSheets, key: Key | None) -> bool:
    """Whether an item's name means one question on every form, and not its place on each."""
    place = sheets.people.find(*headers.VERSION)
    if place is None or (key and len(key.cells) > 1):
        return False
    forms = sheets.people.coded(place)
    rows = [forms.each(form.__eq__, np.bool_) for form in forms.used if form]
    if not 1 < len(rows) <= 200:
        return False
    keyed = any(item.key for item in sheets.items)
    agreements = []
    for item in sheets.items:
        theirs = [Item("", (item.key or item.answers).take(each)).given for each in rows]
        commonest = [
            max(given, key=given.__getitem__).strip().casefold() for given in theirs if given
        ]
        agreements += [answer == commonest[0] for answer in commonest[1:]]
    # Without keys on the rows, each form's commonest answer stands in for one.
    return sum(agreements) >= (0.95 if keyed else 0.7) * len(agreements)


def check_not_long(table: Table, request: Request) -> None:
    """Refuse a table whose rows cross people with items, under headers that are not known."""
    width = len(table.header)
    if len(table) < 12 or not 3 <= width <= 25 or request.items is not None:
        return
    named = id_columns(table, LONG.dialect, request)
    if any(2 * table.text(place).n_unique() > len(table) for place in named):
        return
    frame = pl.DataFrame({str(place): table.raw(place) for place in range(width)})
    sizes = frame.select(pl.all().n_unique()).row(0)
    varied = [str(n) for n, size in enumerate(sizes) if 2 < size <= len(table) / 2]
    for person in [n for n in varied[:3] if not all(map(as_marks, table.peek(int(n), slice(99))))]:
        for item in set(varied) - {person}:
            pairs = frame.group_by(person, item).len()
            even = pairs.select((pl.col("len") == pl.col("len").median().over(item)).mean()).item()
            crossed = len(pairs) >= max(0.4 * sizes[int(person)], 2.5) * sizes[int(item)]
            if even > 0.85 and crossed and len(pairs) >= 3 * sizes[int(person)]:
                raise SidelongError("exports.unknown_long", file=table.file)


def _entries(table: Table, columns: dict[str, int], export: LongExport) -> pl.DataFrame:
    clean = without_html if export.dialect.html else lambda text: whole(tidy(text))
    name = table.coded(columns["question"]).map(clean).text()
    entries = pl.DataFrame(
        {"index": np.arange(len(table)), "name": name, "answer": table.raw(columns["answer"])}
    )
    entries = entries.with_columns(
        question=respelled(name, str.casefold) if export is LONG else name
    )
    if "title" in columns:
        title = table.coded(columns["title"]).map(clean).text()
        entries = entries.with_columns(
            question=pl.col("question") + " " + title,
            name=pl.when(pl.col("name") == "").then(title).otherwise("name"),
        )
    if "position" in columns:
        number = table.text(columns["position"]).str.extract(r"(\d+)").cast(pl.Int32, strict=False)
        entries = entries.with_columns(position=number.fill_null(0))
    for role in ("points", "possible"):
        if role in columns:
            entries = entries.with_columns(
                pl.Series(role, points_in(table.coded(columns[role]))[0])
            )
    if "times" in columns:
        entries = entries.with_columns(times=pl.Series(seconds_in(table, columns["times"])))
    if "key" in columns:
        entries = entries.with_columns(key=table.raw(columns["key"]))
    if "chosen" in columns:
        entries = entries.with_columns(chosen=table.text(columns["chosen"]).str.to_lowercase())
    if "kind" in columns:
        entries = entries.with_columns(
            essay=~table.text(columns["kind"]).str.contains(CHOICE_KINDS)
        )
    elif export.unscored == "essay" and "points" in columns:
        entries = entries.with_columns(essay=pl.col("points").is_nan())
    return entries


def _one_row_a_question(entries: pl.DataFrame) -> pl.DataFrame:
    """Join the checked options. All the options together tell questions of one text apart."""
    same = [
        name for name in ("person", "attempt", "question", "position") if name in entries.columns
    ]
    option = pl.col("answer").str.strip_chars()
    listed = pl.col("chosen").is_in(["checked", "unchecked"])
    rest = [name for name in ("name", "index", "possible", "essay") if name in entries.columns]
    totals = [pl.col("points").fill_nan(None).max()] if "points" in entries.columns else []
    joined = entries.group_by(same, maintain_order=True).agg(
        pl.col(rest).first(),
        *totals,
        answer=option.filter(pl.col("chosen") == "checked").sort().str.join("; "),
        options=option.filter(listed).sort().str.join("; "),
    )
    shared = pl.struct("person", "attempt", "question").is_duplicated().any().over("question")
    told_apart = pl.when(shared).then(pl.col("question") + pl.col("options")).otherwise("question")
    return joined.with_columns(question=told_apart)
