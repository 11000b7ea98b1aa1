"""A row a person and a column an item."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.readers import headers, limits
from sidelong.readers.blanks import telling
from sidelong.readers.clock import are_stamps
from sidelong.readers.keys import Key
from sidelong.readers.layouts.points import NUMBER, with_key_column
from sidelong.readers.marks import are_marks, as_marks
from sidelong.readers.options import is_essay
from sidelong.readers.sheets import Dialect, Item, RawSheets, Request, roles_of
from sidelong.readers.tables import Table
from sidelong.readers.threads import in_threads
from sidelong.readers.words import (
    item_number,
    match_names,
    tidy,
    whole,
    words_of,
)

WIDE = Dialect("a table with a column an item")


def read_wide(
    table: Table, key: Key | None, request: Request, dialect: Dialect = WIDE
) -> RawSheets:
    reserved = named_columns(table, request)
    places = None
    if request.items is not None:
        places = [p for p in table.all_named(request.items) if p not in reserved]
    elif key and key.names and any(table.header):
        places = _named_by(key, table)
        if places and (others := _named_alike(table, places)):
            request.notes.append(Note("left_out.unlisted_columns", items=others))
    if places is None:
        places = _find_items(table, reserved, key)
        if not key or key.length != len(places):
            _check_no_rhythm(table, places)
    if not places:
        raise no_items(table)
    sheets = read_columns(table, places, dialect)
    if request.key_column is None:
        return sheets
    keys = table.all_named(request.key_column)
    if len(keys) != len(places):
        raise SidelongError("key.columns", count=len(keys), file=table.file, wanted=len(places))
    items = [with_key_column(i, table, key) for i, key in zip(sheets.items, keys, strict=True)]
    roles = roles_of(table, answers=places, key=keys)
    return replace(sheets, people=table.without([*places, *keys]), items=items, roles=roles)


def read_columns(table: Table, places: list[int], dialect: Dialect) -> RawSheets:
    """These columns as the items, and the others as describing the people."""
    limits.check_limit(table.file, len(places), limits.ITEMS, "items")
    names = [table.header[place] for place in places]
    if not any(names):
        names, dialect = [str(n + 1) for n in range(len(places))], replace(dialect, numbered=True)
    elif (repeated := Counter(names).most_common(1)[0])[1] > 1:
        raise SidelongError(
            "exports.same_name", file=table.file, name=repeated[0], count=repeated[1]
        )
    answers = in_threads(table.coded, places)
    in_threads(lambda coded: coded.counts, answers)
    numbers = [table.file_columns[place] for place in places]
    items = [Item(n, a, column=c) for n, a, c in zip(names, answers, numbers, strict=True)]
    return RawSheets(dialect, table.without(places), items, roles=roles_of(table, answers=places))


def named_columns(table: Table, request: Request) -> set[int]:
    """The columns that the user gave another job than holding answers."""
    names = [request.id_column, request.version_column]
    places = {table.named(name) for name in names if name and str(name).casefold() != "none"}
    return places.union(() if request.key_column is None else table.all_named(request.key_column))


def no_items(table: Table) -> SidelongError:
    if len(table.header) == 2 or table.find("item") is not None:
        cells = table.text(len(table.header) - 1).drop_nulls().head(200)
        if sum(as_marks(cell) is not None for cell in cells) > 0.8 * len(cells):
            return SidelongError("exports.a_key", file=table.file)
    return SidelongError(
        "exports.no_items", file=table.file, columns=[name for name in table.header if name]
    )


def _named_by(key: Key, table: Table) -> list[int] | None:
    assert key.names is not None
    places = match_names(key.names, table.header)
    if None in places:
        return None
    return sorted({place for place in places if place is not None})


def _named_alike(table: Table, places: list[int]) -> list[str]:
    """The other columns whose names differ from an item's only by a number."""
    stems = [re.sub(r"\d+", "0", name) for name in table.header]
    of_items, taken = {stems[place] for place in places}, set(places)
    return [
        name
        for place, name in enumerate(table.header)
        if place not in taken and stems[place] in of_items
    ]


def _find_items(table: Table, reserved: set[int], key: Key | None) -> list[int]:
    """The columns of answers, told by their headers and by what they hold."""
    free = [place for place in range(len(table.header)) if place not in reserved]
    named = any(table.header)
    candidates = [
        place
        for place in free
        if bool(table.header[place]) == named and not headers.describes_people(table.header[place])
    ]
    # In an export, the dates and whatever stands before them describe the sitting.
    dated = [place for place in free[:20] if are_stamps(table.peek(place, slice(30)))]
    opening = max((place for place in dated if 2 * place < len(free) + 8), default=-1)
    if sum(_is_bubbles(table, place) for place in candidates if place < opening) > 2:
        opening = -1
    candidates = [
        place
        for place in candidates
        if place > opening and place not in dated and not _is_total(table, place)
    ]
    limits.check_limit(table.name, len(candidates), 3 * limits.ITEMS, "columns of answers")
    families = numbered_families(table, candidates)
    numbered = sorted(place for family in families for place in family)
    top = table.take(np.arange(min(len(table), 1000)))

    def profile(place: int) -> Item:
        # A column of ids has too many labels to count in full.
        varied = len(table) > len(top) and len(top.coded(place).used) > 2 * limits.OPTIONS
        item = Item("", (top if varied else table).coded(place).map(tidy))
        return replace(item, marks=are_marks(telling(item)))

    items = dict(zip(candidates, in_threads(profile, candidates), strict=True))
    if numbered and len(numbered) >= 0.6 * (len(candidates) - 2 * bool(dated)):
        found = _of_numbered(families, items)
        if found:
            between = [p for p in candidates if found[0] < p < found[-1] and p not in numbered]
            found = sorted(found + [p for p in between if items[p].marks == items[found[0]].marks])
    else:
        found = _by_content(items, first=free[0] if free else -1)
    if key and key.names is None and len(found) != key.length:
        identity = {p for p in free if table.plain_header[p] in headers.IDENTITY}
        wider = (candidates, [place for place in free if place not in identity])
        found = next((places for places in wider if len(places) == key.length), found)
    elif key is None and (len(found) == 1 or _are_scores([items[place] for place in found])):
        return []
    return found


def numbered_families(table: Table, candidates: Sequence[int]) -> list[list[int]]:
    """Columns whose headers differ only in a number, such as Q1, Q2 and Q3."""
    families = defaultdict(list)
    for place in candidates:
        words = words_of(table.header[place])
        if any(word.isdecimal() for word in words) and len(words) <= 5:
            stem = re.sub(r"(?<=#)[a-h]$", "", re.sub(r"\d+", "#", "".join(words)))
            families["#" if item_number(table.header[place]) else stem].append(place)
    return [places for stem, places in families.items() if len(places) >= 2 or stem == "#"]


def _of_numbered(families: list[list[int]], items: dict[int, Item]) -> list[int]:
    """Beside a family of answers may stand one of scores or of seconds."""

    def kind(family: list[int]) -> int:
        labels = {label for place in family for label in telling(items[place])}
        if sum(is_essay(items[place], WIDE) for place in family) > len(family) / 2:
            return 0
        if {as_marks(label) for label in labels} <= {"0", "1"}:
            return 2
        return 1 if _are_scores([items[place] for place in family]) else 3

    kinds = [kind(family) for family in families]
    best = max(kinds)
    sizes = {len(family) for family, each in zip(families, kinds, strict=True) if each == best}
    return sorted(
        place
        for family, each in zip(families, kinds, strict=True)
        if best and (each == best or (each == 2 and len(family) not in sizes))
        for place in family
    )


def _by_content(items: dict[int, Item], first: int) -> list[int]:
    """Columns that share the exam's few bubbles or, where options are text, repeat themselves."""
    marked = {p: {as_marks(label) for label in telling(i)} for p, i in items.items() if i.marks}
    if len(marked) >= 0.6 * len(items):
        spread = Counter(mark for marks in marked.values() for mark in marks)
        common = {mark for mark, count in spread.items() if count > min(1, len(marked) - 1)}
        return [
            place
            for place, marks in marked.items()
            if 2 * len(marks & common) >= len(marks)
            and not (place == first and _all_differ(items[place]))
        ]
    return [
        place
        for place, item in items.items()
        if not is_essay(item, WIDE) and not (place == first and _all_differ(item))
    ]


def _all_differ(item: Item) -> bool:
    return len(item.given) == len(item.answers.codes)


def _are_scores(items: list[Item]) -> bool:
    """Whether these columns hold amounts: numbers, with fractions or of wide range."""
    labels = {label for item in items for label in telling(item)}
    if not labels or not all(re.fullmatch(r"-?\d+([.,]\d+)?%?", label) for label in labels):
        return False
    fractions = any(re.search(r"\.\d*[1-9]|%", label) for label in labels)
    high = any(len(whole(label)) > 1 and whole(label) not in ("10", "11", "12") for label in labels)
    spread = sum(len(i.given) / max(sum(i.given.values()), 1) for i in items) / len(items)
    if fractions and len(labels) < 2 * len(items):
        return True
    return max(len(i.given) for i in items) > 15 or (high and (len(items) < 5 or spread > 0.7))


def _is_total(table: Table, place: int) -> bool:
    """Such as 7 / 12, out of the same number for everybody."""
    cells = [cell.partition(" / ") for cell in table.peek(place, slice(30))]
    return len({most for _, _, most in cells}) == 1 and cells[0][2].isdecimal()


def _is_bubbles(table: Table, place: int) -> bool:
    return all(len(cell) <= 1 for cell in table.peek(place, slice(30)))


def _check_no_rhythm(table: Table, places: list[int]) -> None:
    """Refuse columns whose contents repeat in groups, where their headers did not show how."""

    def kind(place: int) -> str:
        cells = {cell for cell in table.peek(place, slice(30)) if cell.strip("-")}
        numbers = all(NUMBER.fullmatch(cell.partition("/")[0].strip()) for cell in cells)
        beside = zip(table.peek(place, slice(30)), table.peek(place - 1, slice(30)), strict=True)
        if (
            len(cells) > 1
            and sum(len(a) > 2 and a == b for a, b in beside) > min(len(table), 30) / 5
        ):
            return "echo"
        return "fixed" if len(cells) < 2 else "numbers" if numbers else "text"

    if len(places) < 6 or len(table) < 8:
        return
    kinds = [kind(place) for place in range(places[0], min(places[-1] + 1, places[0] + 300))]
    for step in range(2, min(7, len(kinds) // 3 + 1)):
        usual = [Counter(kinds[start::step]).most_common(1)[0] for start in range(step)]
        if len({name for name, _ in usual}) > 1 and sum(n for _, n in usual) > 0.85 * len(kinds):
            raise SidelongError("exports.unclear_groups", file=table.file, count=step)
