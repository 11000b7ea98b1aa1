"""A row for each person and item, or for each person and option."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from sidelong.readers import headers
from sidelong.readers.clock import are_durations, seconds_in
from sidelong.readers.layouts.exports import CHOICE_KINDS, LONG, LongExport
from sidelong.readers.layouts.points import points_in
from sidelong.readers.layouts.questions import by_question, respelled
from sidelong.readers.layouts.wide import no_items, with_key_column
from sidelong.readers.people import identify
from sidelong.readers.sheets import Item, Request, Sheets
from sidelong.readers.spelling import without_html
from sidelong.readers.tables import Table
from sidelong.readers.words import select_names, tidy, whole


def read_long(table: Table, export: LongExport, request: Request) -> Sheets:
    found = {role: table.find(*names) for role, names in export.roles.items() if role != "other"}
    columns = {role: place for role, place in found.items() if place is not None}
    if request.key_column is not None:
        columns["key"] = select_names(request.key_column, table.header, table.name)[0]
    if "answer" not in columns:
        columns = {"question": columns["question"], "answer": columns["points"]}
        if not set(map(whole, table.text(columns["answer"]).drop_nulls().unique())) <= {"0", "1"}:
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
        raise table.error(
            ids.is_null().arg_true()[0],
            "nothing says whose answer this is. Fill in the id, or name its column with "
            "--id-column.",
        )
    attempt = about.find(*headers.ATTEMPT)
    entries = _entries(table, columns, export).with_columns(
        person=ids, attempt=pl.lit("") if attempt is None else about.text(attempt).fill_null("")
    )
    if (entries["name"] == "").any() and export is LONG:
        index = (entries["name"] == "").arg_true()[0]
        raise table.error(index, "the item is not named. Name it, or remove the row.")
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
            f"'{again['person'][0]}' already has an answer to the item {again['name'][0]}. Put "
            "all the choices of a select-all item in one cell. If these are repeat attempts, "
            "number them in a column named attempt.",
        )
    first = pl.col("index").min().over("person", "attempt", "again")
    entries = entries.with_columns(first=first).with_columns(
        sheet=pl.col("first").rank("dense") - 1
    )
    if "position" not in columns:
        entries = entries.with_columns(position=pl.col("index").rank("ordinal").over("sheet"))
    people = about.take(entries["first"].unique().sort().to_numpy())
    return by_question(entries, people, export.dialect, request, ordered="position" in columns)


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
