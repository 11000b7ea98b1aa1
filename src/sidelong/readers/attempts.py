"""One sheet a person: without absentees, repeat attempts and rescans, and with every namesake."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.sheets import UNSEEN, RawSheets, Request

RULES = ("first", "last", "best", "separate")

_ABSENT = ("missing", "absent", "abs", "no show")
_UNFINISHED = ["in progress", "never submitted", "overdue"]


class Counted(NamedTuple):
    ids: pl.Series  # with the row after an id that several people share
    kept: NDArray[np.bool_]
    later: NDArray[np.bool_]  # attempts after the one that counts
    namesakes: NDArray[np.int32] | None = None  # a number for each shared name; -1 for the rest


def present(sheets: RawSheets, ids: pl.Series, request: Request) -> NDArray[np.bool_]:
    """Which sheets have an answer and are not marked absent."""
    people = sheets.people
    empty = np.arange(0 if request.keep_empty_sheets else len(people))
    for item in sheets.items:
        if len(empty):
            empty = empty[item.answers.take(empty).each(("", UNSEEN).__contains__, np.bool_)]
    here = np.ones(len(people), dtype=np.bool_)
    here[empty] = False
    for place, name in enumerate(people.plain_header):
        if name in headers.STATUS and name != "state":
            codes = ("n", "no") if name == "inclusion" else _ABSENT
            status = people.text(place).str.to_lowercase()
            here &= ~status.is_in(codes).fill_null(False).to_numpy()
    if not here.any():
        raise SidelongError("reading.no_answers", file=people.file)
    if not here.all():
        rows = people.rows[~here].tolist()
        request.notes.append(Note("left_out.absent", people=ids.filter(~here), rows=rows))
    return here


def one_each(
    sheets: RawSheets,
    ids: pl.Series,
    by_name: pl.Series,
    scores: Callable[[], NDArray[np.int64]],
    request: Request,
) -> Counted:
    """Which sheets count. A finished attempt always goes before an unfinished one."""
    people = sheets.people
    everyone = Counted(ids, np.ones(len(ids), dtype=np.bool_), np.zeros(len(ids), dtype=np.bool_))
    # People type their own login or name into a form, in either case.
    typed = sheets.dialect.attempts is not None or ids.head(100).str.contains("[@ ]").any()
    person = ids.str.to_lowercase() if typed else ids
    if person.hash().n_unique() == len(ids):
        return everyone
    numbered = people.find(*headers.ATTEMPT) is not None
    online = numbered or sheets.sittings is not None or people.find("timestamp") is not None
    rule = request.attempts or sheets.dialect.attempts or ("first" if online else None)
    apart = person.is_duplicated() & (rule == "separate")
    if request.attempts is None and rule == "first":
        apart = person.is_duplicated() & by_name
    if apart.any():
        everyone = _told_apart(everyone, person, apart, people.rows, online, request)
        person = everyone.ids.zip_with(apart, person)
    repeated = person.is_duplicated().arg_true().to_numpy()
    if not len(repeated):
        return everyone
    theirs = sheets.take(repeated)
    order = pl.DataFrame({"person": person.gather(repeated), "row": repeated})
    if request.attempts is None and rule != "first":
        _check_rescans(theirs, ids.gather(repeated), order["person"], scanned=rule == "last")
    when, basis = _sequence(theirs)
    order = order.with_columns(
        when=when,
        unfinished=_unfinished(theirs),
        score=pl.Series(scores()[repeated]) if rule == "best" else 0,
    )
    order = order.sort("when", "row").with_row_index("turn")
    order = order.sort("unfinished", "score", "turn", descending=[False, True, rule == "last"])
    counting = pl.col("turn").first().over("person")
    kept = order.filter(pl.col("turn") == counting)["row"].to_numpy()
    everyone.kept[np.setdiff1d(repeated, kept)] = False
    everyone.later[order.filter(pl.col("turn") > counting)["row"].to_numpy()] = True
    request.notes.append(
        Note(
            "left_out.attempts",
            people=ids.gather(kept).sort(),
            kept=Note(f"reading.kept_{rule}", by=Note(f"reading.by_{basis}")),
            count=len(repeated) - len(kept),
        )
    )
    return everyone


def _told_apart(
    counted: Counted,
    person: pl.Series,
    apart: pl.Series,
    rows: NDArray[np.int64],
    online: bool,
    request: Request,
) -> Counted:
    ids = (counted.ids + " (row " + pl.Series(rows).cast(pl.String) + ")").zip_with(
        apart, counted.ids
    )
    code = "reading.separate" if request.attempts == "separate" else "reading.namesakes"
    request.notes.append(Note(code, people=ids.filter(apart)))
    if request.attempts == "separate" and not online:
        return counted._replace(ids=ids)
    # They may yet be one person, whose attempts must not be held against each other.
    teams = np.full(len(ids), -1, dtype=np.int32)
    teams[apart.to_numpy()] = person.filter(apart).rank("dense").to_numpy() - 1
    return counted._replace(ids=ids, namesakes=teams)


def _check_rescans(sheets: RawSheets, ids: pl.Series, person: pl.Series, *, scanned: bool) -> None:
    """Unasked, a repeated id is settled only where a scanner read the very same marks again."""
    marks = pl.DataFrame({str(n): item.answers.text() for n, item in enumerate(sheets.items)})
    fresh = marks.with_columns(person=person).to_struct().is_first_distinct() | (not scanned)
    for row in (fresh & ~person.is_first_distinct()).arg_true():
        first = (person == person[row]).arg_true()[0]
        raise sheets.people.error(
            row,
            "reading.repeated_id",
            people=[ids[row]],
            row=int(sheets.people.rows[first]),
            alike=sum(a == b for a, b in zip(marks.row(row), marks.row(first), strict=True)),
            count=marks.width,
        )


def _unfinished(sheets: RawSheets) -> pl.Series:
    people = sheets.people
    unfinished = pl.repeat(False, len(people), eager=True)
    if (status := people.find(*headers.STATUS)) is not None:
        unfinished = people.text(status).str.to_lowercase().is_in(_UNFINISHED).fill_null(False)
    if sheets.sittings is not None and sheets.sittings["submitted"].count():
        unfinished |= sheets.sittings["submitted"].is_null()
    return unfinished


def _sequence(sheets: RawSheets) -> tuple[pl.Series, str]:
    """Something that rises from a person's first sheet to their last, and what it is."""
    people = sheets.people
    if (place := people.find(*headers.ATTEMPT)) is not None:
        numbers = people.text(place).str.extract(r"(\d+)").cast(pl.Int64, strict=False)
        if not numbers.null_count():
            return numbers, "number"
    if sheets.sittings is not None:
        times = sheets.sittings["started"].fill_null(sheets.sittings["submitted"])
        if not times.null_count():
            return times, "time"
    return pl.Series(people.rows), "order"
