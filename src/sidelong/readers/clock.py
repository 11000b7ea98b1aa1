"""Dates, times of day and durations, as any locale writes them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
lazy from babel import Locale
lazy from babel.localedata import locale_identifiers

from sidelong.readers.coded import Coded
from sidelong.readers.tables import Table

ORDERS = ("dmy", "mdy")

_CLOCK = r"(\d{1,2})(?::|\s?[h時时시]\s?)(\d\d)(?::(\d\d)(?:[.,]\d+)?)?"
_DOTTED_CLOCK = r"(\d{4}\D+)(\d{1,2})\.(\d\d)(?:\.(\d\d))?(\D*)$"
_OFFSET = r"(?:GMT|UTC|[ @])([+-])(\d{1,2}):?(\d\d)?$"
_DURATION = r"^(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)$"
_STAMP = re.compile(r"(?=.*\d[:.h時时시] ?\d\d)(?=.*(\d{4}|\d([/.-])\d+\2\d))(\D*\d+){4,9}\D*")


def are_stamps(cells: Sequence[str]) -> bool:
    """Whether these cells hold a date with a time of day. A dash stands for none."""
    filled = [cell for cell in cells if cell.strip("- ")]
    stamps = sum(len(cell) < 70 and bool(_is_stamp(cell)) for cell in filled)
    return stamps > 0.8 * len(filled)


def _is_stamp(cell: str) -> bool:
    return 4 <= len(re.findall(r"\d+", cell)) <= 9 and bool(_STAMP.match(cell))


def are_durations(table: Table, place: int) -> bool:
    cells = [cell for cell in table.peek(place, slice(200)) if cell and cell not in ("NA", "-")]
    return bool(cells) and all(re.fullmatch(r"\d+([.,:]\d+){0,3}", cell) for cell in cells)


def seconds_in(table: Table, place: int) -> NDArray[np.float32]:
    """Numbers of seconds, or durations such as 1:05. NaN for an empty cell or 0."""
    if any(":" in cell for cell in table.peek(place, slice(200))):
        text = table.text(place)
        parts = text.str.extract_groups(_DURATION).struct.unnest().cast(pl.Float64)
        clocked = parts["1"].fill_null(0) * 3600 + parts["2"] * 60 + parts["3"]
        rest = replace(table.select([place]), columns=(text.set(clocked.is_not_null(), None),))
        values = np.fmax(clocked.to_numpy(), rest.numbers(0, blanks=True))
    else:
        values = table.numbers(place, blanks=True)
    for index in np.flatnonzero(values < 0):
        raise table.error(int(index), "sittings.negative", column=table.label(place))
    return np.where(values > 0, values, np.nan).astype(np.float32)


def read_stamps(columns: Sequence[pl.Series], order: str | None) -> tuple[list[pl.Series], str]:
    """Each column as datetimes on one clock, null where unreadable.

    Also the order of day and month that was assumed, or "" where nothing had to be.
    """
    text = pl.concat([column.rename("") for column in columns]).fill_null("")
    if text.str.contains(r"[\d--[0-9]]").any():
        text = Coded.of(text).map(_ascii_digits).text()
    dotted = ~text.str.contains(":", literal=True)
    text = text.str.replace(_DOTTED_CLOCK, "${1}${2}:${3}:${4}${5}").zip_with(dotted, text)
    clock = text.str.extract_groups(_CLOCK).struct.unnest().cast(pl.Int64, strict=False)
    rest = Coded.of(text.str.replace(_CLOCK, "@").str.normalize("NFKC"))
    offsets = rest.each(_offset, np.int64)
    days = {label: re.sub(_OFFSET, "", label).casefold() for label in rest.used if "@" in label}
    months, afternoon, morning = _calendar(tuple(days.values()))
    hours = clock["1"].to_numpy()
    late, early = (
        rest.each(lambda label: bool(_last_word(days.get(label, ""), words)), np.bool_)  # noqa: B023
        for words in (afternoon, morning)
    )
    hours = hours + 12 * (late & (hours < 12)) - 12 * (early & ~late & (hours == 12))
    seconds = hours * 3600 + clock["2"].to_numpy() * 60 + clock["3"].fill_null(0).to_numpy()
    usual = offsets[~np.isnan(seconds)][:1].sum()

    readings = {
        each: {label: _date(day, months, each) for label, day in days.items()} for each in ORDERS
    }
    assumed = ""
    if order is None:
        order = min(ORDERS, key=lambda each: _doubt(readings[each], each, days))
        failures = {sum(day is None for day in each.values()) for each in readings.values()}
        assumed = order if len(failures) == 1 and readings["dmy"] != readings["mdy"] else ""
    dates = pl.Series([readings[order].get(label) for label in rest.labels], dtype=pl.Date)
    since = pl.Series(seconds - offsets + usual).fill_nan(None).cast(pl.Int64) * 10**6
    stamps = dates.gather(rest.codes).cast(pl.Datetime("us")) + since.cast(pl.Duration("us"))
    size = len(columns[0])
    return [stamps.slice(n * size, size) for n in range(len(columns))], assumed


def _ascii_digits(text: str) -> str:
    return re.sub(r"\d", lambda digit: str(int(digit[0])), text)


def _offset(text: str) -> int:
    found = re.search(_OFFSET, text)
    return int(found[1] + "1") * (int(found[2]) * 3600 + int(found[3] or 0) * 60) if found else 0


def _doubt(reading: dict[str, date | None], order: str, days: dict[str, str]) -> tuple[Any, ...]:
    """Prefer the order that reads every date, then the one that keeps the sittings together."""
    known = [day for day in reading.values() if day]
    span = (max(known) - min(known)).days if known else 0
    twelve_hours = any(re.search(r"\d/\d.*[ap]m", day) for day in days.values())
    return -len(known), span, (order == "mdy") != twelve_hours


def _date(text: str, months: dict[str, int], order: str) -> date | None:
    name = "" if _is_numeric(text) else _last_word(text, months)
    numbers = re.findall(r"\d+", text.replace(name, " ") if name else text)
    try:
        if name:
            year, day = sorted(map(int, numbers[:2]), reverse=True)
            month = months[name]
        elif len(numbers[0]) == 4:
            year, month, day = map(int, numbers[:3])
        else:
            day, month, year = map(int, numbers[:3])
            # No locale that writes the month first puts full stops between the numbers.
            if order == "mdy" and not re.search(r"\d\. ?\d+\.", text):
                day, month = month, day
        buddhist_era = 543 * (year > 2400)
        found = date(year + 2000 * (year < 100) - buddhist_era, month, day)
    except ValueError, IndexError, OverflowError:
        return None
    return found if found.year >= 1900 else None


def _is_numeric(text: str) -> bool:
    return bool(re.search(r"\d+([/.-]) ?\d+\1 ?\d+|\d{4}\D{1,2}\d+\D{1,2}\d+", text))


def _last_word(text: str, words: Any) -> str:
    """Which of the words stands last, since a weekday, which may look like a month, is first."""
    found = [
        (match.end(), len(word), word)
        for word in words
        if word in text
        for match in re.finditer(rf"(?<![^\W\d]){re.escape(word)}(?![^\W\d])", text)
    ]
    return max(found)[2] if found else ""


def _calendar(days: tuple[str, ...]) -> tuple[dict[str, int], set[str], set[str]]:
    """Month names, and the words for p.m. and a.m., of a language that these dates are in."""
    named = [day for day in days if not _is_numeric(day)][:20]
    # Beside a date in numbers, a word is a time zone or a half of the day.
    plain = r"\b(am|pm|utc|gmt|[a-z]{1,3}[sd]?t|z)\b|t@|[年月日년월일]"
    halves = [
        day for day in days if _is_numeric(day) and re.search(r"[^\W\d]", re.sub(plain, "", day))
    ]
    afternoon, morning = {"pm"}, {"am"}
    if named or halves:
        for months, late, early in _languages():
            worded = any(_last_word(day, late | early) for day in halves[:20])
            if all(_last_word(day, months) for day in named) if named else worded:
                return months, afternoon | late, morning | early
    return {}, afternoon, morning


def _languages() -> Iterator[tuple[dict[str, int], set[str], set[str]]]:
    yield _language("en")
    codes = [code for code in locale_identifiers() if re.fullmatch("[a-z]{2}|fil|sr_Latn", code)]
    yield from map(_language, sorted(codes))


@cache
def _language(code: str) -> tuple[dict[str, int], set[str], set[str]]:
    def bare(word: str) -> str:
        return unicodedata.normalize("NFKC", word).casefold().removeprefix("de ").rstrip(".")

    locale = Locale.parse(code)
    forms = [(use, width) for use in ("format", "stand-alone") for width in ("wide", "abbreviated")]
    months = {
        bare(name): n for use, width in forms for n, name in locale.months[use][width].items()
    }
    periods = [locale.day_periods[use][width] for use, width in forms]
    late, early = ({bare(each[half]) for each in periods if half in each} for half in ("pm", "am"))
    return {name: n for name, n in months.items() if not name.isdecimal()}, late, early
