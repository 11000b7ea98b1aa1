"""Who each sheet belongs to."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.clock import are_stamps
from sidelong.readers.sheets import Dialect, Request
from sidelong.readers.tables import Table
from sidelong.readers.words import distinct_names, plain

_NOBODY = ["anonymous", "NA", "N/A"]
_SAMPLE = slice(500)
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")
_NUMBER = re.compile(r"[^\W\d]{0,4}[-_]?\d{3,}[^\W\d]?")
_NAME = re.compile(r"(?:[^\W\d_]|[\u0300-\u0eff ,.'\u2019()-])+")


class Identities(NamedTuple):
    ids: pl.Series  # null where a row has none
    column: int | None  # where most of them came from
    by_name: pl.Series  # true where the id is only a name, which two people may share


def id_columns(people: Table, dialect: Dialect, request: Request) -> list[int]:
    """The columns that may identify a person, best first: student number, login, others."""
    if request.id_column is not None:
        return [people.named(request.id_column)]
    names = people.plain_header
    places = [n for p in dialect.ids for n, h in enumerate(people.header) if re.match(p, h, re.I)]
    numbers = [names.index(word) for word in headers.STUDENT_NUMBER if word in names]
    asked = [n for n, header in enumerate(people.header) if headers.asks_for_number(header)]
    logins = [names.index(word) for word in headers.LOGIN if word in names]
    persons = [names.index(word) for word in headers.PERSON if word in names]
    named = places + numbers + asked + logins
    shaped = _by_shape(people)
    # A form's column ID counts its responses, so a person's second attempt has another.
    counters = [n for n in named if names[n] == "id" and _counts_responses(people, n)]
    found = dict.fromkeys([n for n in named if n not in counters] + shaped + persons)
    return list(found)


def _by_shape(people: Table) -> list[int]:
    """Columns of student numbers and of e-mail addresses, whatever their headers."""
    numbers, addresses = {}, {}
    for place, header in enumerate(people.header[:200]):
        cells = people.peek(place, _SAMPLE)
        filled = [cell for cell in cells if cell]
        distinct = set(filled)
        if 2 * len(filled) <= len(cells) or (len(distinct) == 1 < len(cells)):
            continue
        if sum(bool(_ADDRESS.fullmatch(cell)) for cell in distinct) > 0.8 * len(distinct):
            addresses[place] = cells
        elif not headers.describes_people(header) and not _counts_responses(people, place):
            lengths = [len(cell) for cell in distinct if _NUMBER.fullmatch(cell)]
            # Scores have three digits too, but repeat.
            enough = 0.5 if lengths and min(lengths) > 4 else 0.95
            if len(lengths) > 0.7 * len(distinct) and len(distinct) > enough * len(filled):
                numbers[place] = cells

    def one_a_person(cells: list[str]) -> bool:
        """A number that differs under one address counts submissions, not people."""
        pairs = [{p for p in zip(a, cells, strict=True) if all(p)} for a in addresses.values()]
        return all(len(p) == len({a for a, _ in p}) == len({n for _, n in p}) for p in pairs[:1])

    personal = [place for place, cells in numbers.items() if one_a_person(cells)]
    return [*personal[:1], *addresses]


def _counts_responses(people: Table, place: int) -> bool:
    """Whether a column of small numbers opens the table, followed by when each row began."""
    if place or len(people.header) < 3 or not are_stamps(people.peek(1, _SAMPLE)):
        return False
    return all(cell.isdecimal() and len(cell) < 5 for cell in people.peek(0, _SAMPLE))


def names_of(people: Table) -> pl.Series | None:
    first, last = people.find(*headers.FIRST_NAME), people.find(*headers.LAST_NAME)
    full = people.find(*headers.FULL_NAME)
    asked = [n for n, header in enumerate(people.header) if headers.asks_for_name(header)]
    if first is not None and last is None:
        last = full
    elif first is None and last is not None:
        first = full
    choices: list[Sequence[int | None]] = [
        [first, last] if first is not None else [],
        [full],
        asked[:1],
        [last],
    ]
    for choice in choices:
        parts = [people.text(place) for place in choice if place is not None]
        if any(part.count() for part in parts):
            name = pl.concat_str([pl.lit(part) for part in parts], separator=" ", ignore_nulls=True)
            return pl.select(name=name).to_series().replace("", None)
    return None


def identify(people: Table, dialect: Dialect, request: Request) -> Identities:
    ids = pl.repeat(None, len(people), dtype=pl.String, eager=True)
    source = None
    for place in id_columns(people, dialect, request):
        if ids.null_count():
            found = clean_ids(people, place)
            ids = ids.fill_null(found) if ids.count() else found
            source = place if source is None and ids.count() else source
    by_name = ids.is_null()
    if ids.null_count() and request.id_column is None:
        if (names := names_of(people)) is not None:
            ids = ids.fill_null(names.replace(_NOBODY, None))
        elif source is None and (names := _two_part_names(people)) is not None:
            ids = names
        elif source is None and (source := _varied_column(people)) is not None:
            ids = clean_ids(people, source)
    if (
        source is not None
        and request.id_column is None
        and ids.str.contains(" ", literal=True).any()
    ):
        # Under a header such as Student, words with a space between them are a name.
        by_name |= ids.str.contains(r"^\D+ \D+$").fill_null(False)
    return Identities(ids.alias("id"), source, by_name)


def numbered_where_missing(ids: pl.Series, people: Table, request: Request) -> pl.Series:
    missing = ids.is_null().to_numpy()
    if missing.all():
        ids = pl.int_range(1, len(ids) + 1, eager=True).cast(pl.String).alias("id")
        request.notes.append(Note("reading.no_ids", people=ids))
        return ids
    if missing.any():
        ids = ids.fill_null("row " + pl.Series(people.rows).cast(pl.String))
        request.notes.append(Note("reading.by_row", people=ids.filter(missing)))
    return ids


def clean_ids(table: Table, place: int) -> pl.Series:
    """Ids as they were before a spreadsheet took them for numbers."""
    ids = table.text(place)
    if not ids.str.contains(r"[^0-9]|^0+$").any():
        return ids
    # A scanner writes the same filler for every number that it could not read.
    if (doubtful := ids.str.contains(r"[*?]|^0+$|^[\W_]+$")).any():
        unread = doubtful & (ids.is_duplicated() | ids.str.contains(r"^[\W_]+$"))
        ids = ids.set(unread.fill_null(False), None) if _is_listed_once(ids) else ids
    rounded = ids.str.contains(r"^\d([.,]\d+)?[eE]\+\d+$")
    if rounded.any():
        index = rounded.arg_true()[0]
        raise table.error(index, "reading.rounded_id", text=ids[index])
    ids = ids.str.replace(r'^(?:(\d+)\.0+|="(.+)")$', "${1}${2}").str.normalize("NFC")
    return ids.replace(_NOBODY, None)


def _is_listed_once(ids: pl.Series) -> bool:
    """Whether most ids have one row, as they do not in a table with a row an answer."""
    real = ids.filter(ids.str.contains(r"[^\W0_]"))
    return 2 * real.n_unique() >= len(real)


def attributes_of(people: Table, id_column: int | None) -> pl.DataFrame | None:
    """The describing columns under their headers, and the person's name under `name`."""
    names = names_of(people)
    columns = {} if names is None else {"name": names}
    titles = distinct_names(name or f"column {n + 1}" for n, name in enumerate(people.header))
    for place, title in enumerate(titles):
        if place != id_column and not (names is not None and plain(title) == "name"):
            columns[title] = people.text(place)
    return pl.DataFrame(columns) if columns else None


def _varied_column(people: Table) -> int | None:
    """A column of an unknown name in which nearly everybody differs; a named one first."""
    places = sorted(range(len(people.header)), key=lambda place: not people.header[place])
    for place in places:
        name = people.plain_header[place]
        counter = name in ("no", "nr", "number", "index", "filename", "unnamed0")
        if headers.describes_people(people.header[place]) and not counter:
            continue
        if are_stamps(people.peek(place, slice(30))) or _counts_responses(people, place):
            continue
        cells = people.text(place).drop_nulls()
        if cells.n_unique() > 0.6 * len(people) and not cells.str.contains(r"^\d+[.,: ]|^-$").all():
            return place
    return None


def _two_part_names(people: Table) -> pl.Series | None:
    """Names in two opening columns whose headers are not known, if no later column is a login."""
    pair = people.header[:2]
    if len(pair) < 2 or not all(name and not headers.describes_people(name) for name in pair):
        return None
    if not all(_NAME.fullmatch(cell) for n in (0, 1) for cell in people.peek(n, _SAMPLE)):
        return None
    names = pl.select(pl.concat_str(people.text(0), people.text(1), separator=" ")).to_series()
    login = _varied_column(people.without([0, 1]))
    return names if names.n_unique() > 0.6 * len(people) and login is None else None
