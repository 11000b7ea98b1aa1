"""When each sheet was started and submitted."""

import re

import polars as pl

from sidelong.data.notes import Note
from sidelong.readers.clock import are_stamps, read_stamps, seconds_in
from sidelong.readers.sheets import RawSheets, Request
from sidelong.readers.tables import Table


def read_sittings(
    sheets: RawSheets, request: Request
) -> tuple[pl.DataFrame | None, dict[int, str]]:
    """The columns `started` and `submitted`, and the roles of the file's columns that gave them.

    Of two columns of dates and times, the earlier is the start. One alone is the submission, from
    which a column of durations leads back to the start.
    """
    people = sheets.people
    tops = [people.peek(place, slice(30)) for place in range(len(people.header))]
    places = [place for place, cells in enumerate(tops) if are_stamps(cells)]
    # A scanner's dates say when the paper was made or read.
    if not places or sheets.dialect.attempts == "last":
        return sheets.sittings, {}
    places = places[:2]
    stamps, assumed = read_stamps([people.text(place) for place in places], request.date_order)
    columns = [people.label(place) for place in places]
    if not all(each.count() for each in stamps):
        request.notes.append(Note("sittings.unreadable", columns=columns))
        return sheets.sittings, {}
    if assumed:
        request.notes.append(Note(f"sittings.assumed_{assumed}", columns=columns))
    if len(places) == 2 and (stamps[0] > stamps[1]).sum() > (stamps[0] < stamps[1]).sum():
        places, stamps = places[::-1], stamps[::-1]
    roles = ["started", "submitted"][-len(places) :]
    if len(places) == 1 and "start" in people.plain_header[places[0]]:
        roles = ["started"]
    found = dict(zip(roles, stamps, strict=True))
    missing = stamps[0].clear(len(people))
    started, submitted = found.get("started", missing), found.get("submitted", missing)
    if (elapsed := _elapsed(people, tops)) is not None:
        started = started.fill_null(submitted - elapsed)
        submitted = submitted if "submitted" in found else started + elapsed
    numbers = [people.file_columns[place] for place in places]
    frame = pl.DataFrame({"started": started, "submitted": submitted})
    return frame, dict(zip(numbers, roles, strict=True))


def _elapsed(people: Table, tops: list[list[str]]) -> pl.Series | None:
    for place, cells in enumerate(tops):
        if any(cells) and all(re.fullmatch(r"(\d+:\d\d:\d\d)?", cell) for cell in cells):
            seconds = pl.Series(seconds_in(people, place)).fill_nan(None).cast(pl.Int64)
            return (seconds * 10**6).cast(pl.Duration("us"))
    return None
