"""Which sheets of different exams are one person's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam, Source
from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.people import clean_ids, id_columns, names_of
from sidelong.readers.sheets import Dialect, Request
from sidelong.readers.tables import read_table

_MADE_UP_IDS = ("reading.no_ids", "reading.by_row", "reading.namesakes", "reading.separate")
_ADDRESS = r"^[^@\s]+@[^@\s]+$"
# Exports differ in case, and spreadsheets drop a number's leading zeros.
_FOLDED = pl.col("id").str.to_lowercase().str.replace(r"^0+(\d+)$", "$1")


def read_roster(roster: Any) -> tuple[pl.DataFrame, tuple[Source, ...]]:
    """Each way to write a person (`alias`), with the best id in their row (`person`)."""
    table = read_table(roster, wanted=headers.IDENTITY)
    places = id_columns(table, Dialect("roster"), Request())
    if not places:
        places = list(range(len(table.header)))
    places += [
        place
        for place in range(len(table.header))
        if place not in places and _tells_apart(table.header[place], table.text(place))
    ]
    columns = [clean_ids(table, place) for place in places]
    if (names := names_of(table)) is not None:
        columns.append(names)
    if len(columns) < 2:
        raise SidelongError("course.roster_one_column", columns=list(table.header))
    person = pl.select(pl.coalesce(map(pl.lit, columns))).to_series()
    aliases = (pl.DataFrame({"alias": each, "person": person}) for each in columns)
    return pl.concat(aliases), table.sources("roster")


def with_common_ids(
    exams: Sequence[Exam], roster: pl.DataFrame | None
) -> tuple[list[Exam], list[Note]]:
    """The exams, with one id for each person in all of them."""
    sheets = pl.concat(_sheets(exam, number) for number, exam in enumerate(exams))
    sheets = sheets.with_columns(person="id")
    # A file that gives both a number and an address is a roster of its own people.
    addresses = [found for exam in exams for found in _addresses(exam)]
    for aliases in (pl.concat(addresses) if addresses else None, roster):
        if aliases is not None:
            sheets = _through(sheets, aliases)
    sheets = _one_spelling(sheets)
    notes = list(_joined_notes(sheets, roster))
    sheets = sheets.with_columns(stranger=_strangers(sheets))
    exam_name = pl.col("exam").replace_strict(dict(enumerate(exam.name for exam in exams)))
    apart = pl.format("{} ({})", "id", exam_name)
    sheets = sheets.with_columns(
        person=pl.when(pl.col("made_up") | pl.col("stranger")).then(apart).otherwise("person")
    )
    for column in ("made_up", "stranger"):
        if len(people := sheets.filter(column)["person"]):
            notes.append(Note(f"course.{column}", people=people))
    theirs = sheets.partition_by("exam", maintain_order=True)
    return [_renamed(*each) for each in zip(exams, theirs, strict=True)], notes


def _tells_apart(header: str, cells: pl.Series) -> bool:
    """Whether a further column of a roster holds ids: addresses, or what its header calls so."""
    named = {"id", "login", "username"} & {*header.casefold().replace("_", " ").split()}
    return bool(named) or bool(cells.str.contains(_ADDRESS).any())


def _sheets(exam: Exam, number: int) -> pl.DataFrame:
    notes = (note for note in exam.notes if isinstance(note, Note) and note.code in _MADE_UP_IDS)
    made_up = pl.Series([person for note in notes for person in note.people], dtype=pl.String)
    names = None if exam.attributes is None else exam.attributes.get_column("name", default=None)
    return exam.ids.to_frame("id").with_columns(
        exam=pl.lit(number),
        name=pl.lit(None, pl.String) if names is None else names,
        made_up=pl.col("id").is_in(made_up.implode()),
    )


def _addresses(exam: Exam) -> Iterator[pl.DataFrame]:
    for column in () if exam.attributes is None else exam.attributes:
        if column.dtype == pl.String and "@" in "".join(column.head(100).drop_nulls()):
            known = column.str.contains(_ADDRESS) & ~exam.ids.str.contains(_ADDRESS)
            yield pl.DataFrame({"alias": column, "person": exam.ids}).filter(known)


def _through(sheets: pl.DataFrame, aliases: pl.DataFrame) -> pl.DataFrame:
    """Replace each known alias. One that could be two people's stays as it is."""
    for form in (pl.col("id"), _FOLDED):
        known = aliases.drop_nulls().select(id="alias", known="person").select(form, "known")
        known = known.unique().filter(pl.col("id").is_unique())
        asked = sheets.select(id="person").select(form)
        found = asked.join(known, on="id", how="left", maintain_order="left")["known"]
        earlier = sheets.get_column("listed", default=None) if form is _FOLDED else None
        sheets = sheets.with_columns(listed=found if earlier is None else earlier.fill_null(found))
    listed = pl.when(~pl.col("made_up")).then("listed")
    return sheets.with_columns(person=pl.coalesce(listed, "person"), listed=listed)


def _one_spelling(sheets: pl.DataFrame) -> pl.DataFrame:
    """Ids that fold to the same are joined, unless some file has both, as two people."""
    folded = sheets.select(id="person").select(_FOLDED)["id"]
    sheets = sheets.with_columns(folded=pl.when(~pl.col("made_up")).then(folded))
    two_people = pl.struct("folded", "exam").is_duplicated().any().over("folded")
    fullest = pl.col("person").sort_by(pl.col("person").str.len_chars(), "person").last()
    alone = two_people | pl.col("made_up")
    spelt = pl.when(alone).then("person").otherwise(fullest.over("folded"))
    return sheets.with_columns(person=spelt, respelt=spelt != pl.col("person"))


def _joined_notes(sheets: pl.DataFrame, roster: pl.DataFrame | None) -> Iterator[Note]:
    if len(respelt := sheets.filter("respelt")["person"].unique().sort()):
        yield Note("course.respelt", people=respelt)
    if roster is not None:
        unlisted = sheets.filter(pl.col("listed").is_null() & ~pl.col("made_up"))
        if len(unlisted) == len(sheets):
            raise SidelongError("course.roster_of_others", people=sheets["id"].head(3))
        if len(unlisted):
            yield Note("course.not_in_roster", people=unlisted["person"].unique().sort())


def _strangers(sheets: pl.DataFrame) -> pl.Series:
    """True where an id's name has no word in common with the name that it first came with."""
    if sheets["name"].null_count() == len(sheets):
        return pl.repeat(False, len(sheets), eager=True)
    plain = pl.col("name").str.normalize("NFKD").str.replace_all(r"\p{M}", "").str.to_lowercase()
    first = pl.col("name").drop_nulls().first().over("person")
    words = sheets.select(name=plain, person="person").select(
        pl.col("name").str.extract_all(r"\p{L}{2,}"), first=first.str.extract_all(r"\p{L}{2,}")
    )
    in_both = pl.col("name").list.set_intersection("first").list.len()
    has_words = pl.min_horizontal(pl.all().list.len().fill_null(0)) > 0
    return words.select((has_words & (in_both == 0)).fill_null(False)).to_series()


def _renamed(exam: Exam, sheets: pl.DataFrame) -> Exam:
    ids = sheets["person"].alias("id")
    if ids.equals(exam.ids):
        return exam
    if len(twice := sheets.filter(pl.col("person").is_duplicated()).sort("person")):
        raise SidelongError("course.two_sheets", people=twice["id"].head(2), exam=exam.name)
    later, new = exam.later_attempts, dict(zip(exam.ids, ids, strict=True))
    notes = tuple(
        Note(note.code, **note.facts | {"people": [new.get(each, each) for each in note.people]})
        if isinstance(note, Note) and note.people
        else note
        for note in exam.notes
    )
    later = later and replace(later, ids=later.ids.replace(exam.ids, ids))
    return replace(exam, ids=ids, notes=notes, later_attempts=later)
