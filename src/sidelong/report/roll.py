"""Everybody whom a screening knows of, and what it says of each."""

import gzip
import json
from base64 import b64encode
from typing import Literal, NamedTuple

import polars as pl

from sidelong.data.course import Course
from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
lazy from sidelong.decide.findings import Findings

_MOST_QUOTED_NOTES = 3
_NO_ANSWERS = "The sheet could not be compared with anybody's."


class Entry(NamedTuple):
    """What a screening says of one person. `why` holds the notes that name them."""

    id: str
    name: str | None
    centre: str | None
    status: Literal["flagged", "not flagged", "left out"]
    why: str | None


def names_of(course: Course) -> pl.Series:
    """Each person's name in the first exam that gives one."""
    names = pl.repeat(None, len(course.ids), dtype=pl.String, eager=True).alias("name")
    for exam, people in zip(course.exams, course.people, strict=True):
        if exam.attributes is not None and "name" in exam.attributes.columns:
            order = people.argsort()
            theirs = exam.attributes["name"].gather(order)
            names = names.fill_null(names.clone().scatter(people[order], theirs))
    return names


def roll(found: Findings) -> pl.DataFrame:
    """The columns of `Entry`, for the people screened and those whom only a note names."""
    noted = [note for note in found.notes if isinstance(note, Note) and note.people]
    mentions = pl.DataFrame(
        {"id": [note.people for note in noted], "why": [str(note) for note in noted]},
        {"id": pl.List(pl.String), "why": pl.String},
    )
    reasons = (
        mentions.with_columns(pl.col("why").cast(pl.Categorical))
        .explode("id")
        .unique(maintain_order=True)
        .group_by("id", maintain_order=True)
        .agg(pl.col("why").head(_MOST_QUOTED_NOTES).cast(pl.String).str.join(" "))
    )
    compared = pl.col("compared").fill_null(False)
    status = pl.when("flagged").then(pl.lit("flagged")).when(compared).then(pl.lit("not flagged"))
    return (
        found.people.join(reasons, on="id", how="full", coalesce=True, maintain_order="left_right")
        .filter(pl.col("id") != "…")
        .with_columns(status=status.otherwise(pl.lit("left out")))
        .with_columns(pl.col("why").fill_null(pl.when(~compared).then(pl.lit(_NO_ANSWERS))))
        .select(Entry._fields)
    )


def matching(people: pl.DataFrame, text: str) -> pl.DataFrame:
    """Those with this whole id, or with all these whole words in their name.

    Case, accents and an id's leading zeros do not count. report.js does the same.
    """
    typed = pl.select(_folded(pl.lit(text.strip()))).item()
    parts = pl.select(pl.lit(typed).str.extract_all(r"\w+")).item().to_list()
    by_id = _folded(pl.col("id")).str.strip_chars_start("0") == typed.lstrip("0")
    name = _folded(pl.col("name"))
    by_name = pl.all_horizontal(bool(parts), *(name.str.contains(rf"\b{part}\b") for part in parts))
    found = people.with_columns(by_id=by_id).filter(pl.col("by_id") | by_name, bool(typed))
    return found.sort(pl.col("id") != text.strip(), ~pl.col("by_id"), maintain_order=True)


def row_of(people: pl.DataFrame, text: str) -> int:
    """The one who is meant. An id counts before a name, and a whole name before a part."""
    found = matching(people.with_row_index("row"), text)
    for same in (pl.col("id") == text.strip(), pl.col("by_id"), _same_words(text), pl.lit(True)):
        best = found.filter(same)
        if best.height == 1:
            return int(best["row"].item())
        if best.height:
            raise SidelongError("cases.namesakes", typed=text, people=best["id"])
    raise SidelongError("cases.no_such_person", typed=text, people=people["id"].head(3))


def _same_words(text: str) -> pl.Expr:
    name, typed = (
        _folded(each).str.count_matches(r"\w+") for each in (pl.col("name"), pl.lit(text))
    )
    return name == typed


def packed(people: pl.DataFrame, files: dict[str, str]) -> str:
    """The roll for report.js: compressed JSON, in which a repeated text stands once."""
    columns: dict[str, object] = {"files": files}
    for name in ("id", "name"):
        lines = people[name].fill_null("").str.replace_all("\n", " ", literal=True)
        columns[name] = lines.str.join("\n").item()
    for name in ("centre", "status", "why"):
        texts = people[name].fill_null("")
        distinct = texts.unique(maintain_order=True)
        numbers = texts.cast(pl.Enum(distinct)).to_physical().cast(pl.String)
        columns[name] = {"texts": distinct.to_list(), "numbers": numbers.str.join(",").item()}
    text = json.dumps(columns, ensure_ascii=False).encode(errors="replace")
    return b64encode(gzip.compress(text, compresslevel=3, mtime=0)).decode()


def _folded(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFKD").str.replace_all(r"\p{M}", "").str.to_lowercase()
