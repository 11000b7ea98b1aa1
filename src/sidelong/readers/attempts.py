"""One sheet a person: without absentees, repeat attempts and rescans."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.readers import headers
from sidelong.readers.sheets import UNSEEN, Request, Sheets
from sidelong.readers.tables import Table
from sidelong.readers.words import counted, listing

RULES = ("first", "last", "best")

_ABSENT = ("missing", "absent", "abs", "no show")
_UNFINISHED = ["in progress", "never submitted", "overdue"]
_TIME_FORMATS = (
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S",
    "%Y/%m/%d %I:%M:%S %p",
    "%d %B %Y %I:%M %p",
    "%B %d %Y %I:%M %p",
    "%d %B %Y %H:%M",
)


def present(sheets: Sheets, request: Request) -> NDArray[np.bool_]:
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
        raise SidelongError(
            f"Nobody in {people.name} gave an answer. Check that it is the right file."
        )
    if not here.all():
        request.notes.append(
            f"Left out {counted(int((~here).sum()), 'sheet')} marked absent or without any "
            f"answer: row {listing(people.rows[~here])}."
        )
    return here


def one_each(
    sheets: Sheets, ids: pl.Series, scores: Callable[[], NDArray[np.int64]], request: Request
) -> NDArray[np.bool_]:
    """Which sheets count. A finished attempt always goes before an unfinished one."""
    people = sheets.people
    keep = np.ones(len(ids), dtype=np.bool_)
    # People type their own login or name into a form, in either case.
    typed = sheets.dialect.attempts is not None or ids.head(100).str.contains("[@ ]").any()
    person = ids.str.to_lowercase() if typed else ids
    if person.hash().n_unique() == len(ids):
        return keep
    repeated = person.is_duplicated().arg_true().to_numpy()
    if not len(repeated):
        return keep
    theirs = people.take(repeated)
    has_attempts = people.find(*headers.ATTEMPT, "timestamp") is not None
    rule = request.attempts or sheets.dialect.attempts or ("first" if has_attempts else None)
    if rule is None:
        twice = (person == person[int(repeated[0])]).arg_true()
        raise people.error(
            twice[1],
            f"the id '{ids[twice[1]]}' is repeated from row {people.rows[twice[0]]}. If these are "
            "two people, correct the id. If they are attempts or rescans, choose with --attempts "
            "first, last or best. If another column holds the ids, name it with --id-column.",
        )
    when, basis = _sequence(theirs)
    status = theirs.find(*headers.STATUS)
    order = pl.DataFrame({"person": person.gather(repeated), "when": when, "row": repeated})
    order = order.with_columns(
        unfinished=False
        if status is None
        else theirs.text(status).str.to_lowercase().is_in(_UNFINISHED).fill_null(False),
        score=pl.Series(scores()[repeated]) if rule == "best" else 0,
    )
    late = rule == "last"
    order = order.sort("unfinished", "score", "when", "row", descending=[False, True, late, late])
    kept = order.unique("person", keep="first", maintain_order=True)["row"].to_numpy()
    keep[repeated] = False
    keep[kept] = True
    who = listing(f"'{each}'" for each in ids.gather(kept).sort())
    request.notes.append(
        f"{counted(len(kept), 'person', 'people')} had more than one attempt or scan ({who}). "
        f"Kept the {rule} by {'score' if rule == 'best' else basis}, and left out "
        f"{counted(len(repeated) - len(kept), 'sheet')}. Choose another rule with --attempts."
    )
    return keep


def _sequence(people: Table) -> tuple[pl.Series, str]:
    """Something that rises from a person's first sheet to their last, and what it is."""
    if (place := people.find(*headers.ATTEMPT)) is not None:
        numbers = people.text(place).str.extract(r"(\d+)").cast(pl.Int64, strict=False)
        if not numbers.null_count():
            return numbers, "attempt number"
    if (place := people.find(*headers.TIME)) is not None:
        text = people.text(place).str.replace_all(r"[\s,]+", " ")
        for layout in _TIME_FORMATS:
            times = text.str.to_datetime(layout, strict=False, exact=False)
            if not times.null_count():
                return times, "time"
    return pl.Series(people.rows), "order in the file"
