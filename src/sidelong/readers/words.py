"""Comparing, ordering and listing the text that people type."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from sidelong.data.errors import SidelongError

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff"))
_NUMBERED = re.compile(r"(?:q|question|item)?0*(\d+)")
_RANGE_MARK = re.compile(r":|\.{2,}|[-\u2013\u2014\u2026]| to ")


def tidy(text: str) -> str:
    """The text with single spaces and composed accents."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


@lru_cache(maxsize=2**16)
def words_of(name: str) -> tuple[str, ...]:
    """The words and numbers of a header, in lower case and without accents.

    >>> words_of("StudentNúmero_2")
    ('student', 'numero', '2')
    """
    letters = unicodedata.normalize("NFKD", name)
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare)
    return tuple(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


def plain(name: str) -> str:
    """A header without case, accents, spaces or punctuation."""
    return "".join(words_of(name))


def natural(text: str) -> tuple[list[tuple[int, str]], str]:
    """A sort key under which Q2 comes before Q10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [
        (len(p.lstrip("0")), p.lstrip("0")) if n % 2 else (0, p) for n, p in enumerate(parts)
    ], text


def whole(text: str) -> str:
    """A whole number without the decimals that a spreadsheet gave it."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text) if "." in text else text


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with a number after each repeat."""
    taken: dict[str, None] = {}
    for name in names:
        candidate, copy = name, 1
        while candidate in taken:
            copy += 1
            candidate = f"{name} ({copy})"
        taken[candidate] = None
    return list(taken)


def _loose(name: str) -> str:
    """As `plain`, but numbers stay apart, so that 1-5 and 1.5 are not 15."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words_of(name)))


def item_number(name: str) -> str:
    """The 7 of `7`, `Q07` or `Item 7`. Empty for any other name."""
    found = _NUMBERED.fullmatch(_loose(whole(name)))
    return found[1] if found else ""


def match_names(names: Sequence[str], among: Sequence[str]) -> list[int | None]:
    """Where each name stands, by the strictest comparison that finds it exactly once."""
    found: list[int | None] = [None] * len(names)
    for form in (tidy, lambda name: tidy(name).casefold(), _loose, item_number):
        if None not in found:
            break
        places: dict[str, int | None] = {"": None}
        for place, name in enumerate(map(form, among)):
            places[name] = None if name in places else place
        found = [
            places.get(form(n)) if at is None else at for n, at in zip(names, found, strict=True)
        ]
    return found


def select_names(chosen: str | Sequence[str], among: Sequence[str], what: str) -> list[int]:
    """The places of names, ranges (`Q1:Q40`) and patterns (`CH*`), in the order of `among`."""
    if isinstance(chosen, str):
        chosen = [chosen] if chosen in among else [c for c in chosen.split(",") if c.strip()]
    names = [str(name).strip() for name in chosen]
    places: set[int] = set()
    for name, place in zip(names, match_names(names, among), strict=True):
        if place is not None and ("*" not in name or name in among):
            places.add(place)
        elif len(parts := re.split("[,;\n]", name)) > 1:
            places.update(select_names([part for part in parts if part.strip()], among, what))
        elif found := _range(name, among) or _pattern(name, among) or _spaced(name, among):
            places.update(found)
        else:
            raise SidelongError("tables.cannot_find", name=name, what=what, among=list(among))
    return sorted(places)


def _range(text: str, among: Sequence[str]) -> list[int]:
    """The names at its ends may hold dashes too."""
    for mark in _RANGE_MARK.finditer(text):
        first, last = match_names([text[: mark.start()], text[mark.end() :]], among)
        if first is not None and last is not None:
            return list(range(min(first, last), max(first, last) + 1))
    return []


def _pattern(text: str, among: Sequence[str]) -> list[int]:
    return [place for place, name in enumerate(among) if fnmatchcase(name.lower(), text.lower())]


def _spaced(text: str, among: Sequence[str]) -> list[int]:
    """Names and ranges with only spaces between them. Empty unless each is found."""
    parts = text.split()
    found = [
        _range(part, among) if place is None else [place]
        for part, place in zip(parts, match_names(parts, among), strict=True)
    ]
    exact = all(found) and not {"*", "?"}.intersection(text)
    return [place for places in found for place in places] if exact else []
