"""Telling codes for "no answer" from options.

Read as an option, such a code would make two people who ran out of time agree on every item
that they skipped.
"""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

from sidelong.data.notes import Note
from sidelong.readers.marks import are_marks, as_marks
from sidelong.readers.sheets import SPOILED, Item, RawSheets, Request
from sidelong.readers.tables.frames import cell_text
from sidelong.readers.words import tidy, whole

_SYMBOLS = frozenset(("-", "--", "---", "\u2013", "\u2014", ".", "*", "**", "?", "_", "#"))
_WORDS = re.compile(
    r"[(<\[]?(blank|omit(ted)?|skipped|unanswered|no (answer|response)|not answered)[)>\]]?"
    r"|error #\d+|#(ref!|value!|name\?|div/0!|null!)"
)
_SPOILED = frozenset(("mult", "multi", "multiple"))
_MISSING = frozenset(("na", "n/a", "#n/a", "nan", "null", "<na>", "abs", "absent"))
_FAR_DIGITS = frozenset(("8", "9", "88", "98", "99", "999", "-1", "-2", "-3", "-8", "-9", "-99"))
_FAR_LETTERS = frozenset("xoz")


def _code(label: str) -> str:
    return whole(label).casefold()


def is_blank_code(label: str) -> bool:
    return label in _SYMBOLS or bool(_WORDS.fullmatch(label.casefold()))


def telling(item: Item) -> dict[str, int]:
    """The answers that show what kind of item this is: all but those that may mean none."""
    return {label: count for label, count in item.given.items() if not _is_doubtful(label)}


@lru_cache(maxsize=4096)
def _is_doubtful(label: str) -> bool:
    others = {"none", "99", "-9", "-99", "-1"}
    return is_blank_code(label) or _code(label) in _MISSING | _SPOILED | others


def without_blank_codes(sheets: RawSheets, keyed: Collection[str], request: Request) -> RawSheets:
    """Sheets on which a blank is "", and items that know whether they hold bubbles.

    `keyed` is every answer that the key accepts on some item: no such answer is guessed to be
    a code.
    """
    chosen = request.blanks.split(",") if isinstance(request.blanks, str) else request.blanks
    stated = {_code(tidy(cell_text(code))) for code in (*(chosen or ()), *sheets.dialect.blanks)}
    recognise = not sheets.dialect.verbatim and request.blanks not in ("", [], ())
    items = [
        replace(item, marks=not sheets.dialect.verbatim and are_marks(telling(item)))
        for item in sheets.items
    ]
    words, marks = _guessed(items if recognise else [], {_code(label) for label in keyed}, stated)
    found: set[str] = set()

    def cleared(item: Item) -> Item:
        # Beside options such as + and /, a dash or a star is an option too.
        signs = any(not re.search(r"\w", label) for label in telling(item))

        def meaning(label: str) -> str:
            code = _code(label)
            if code in stated:
                return ""
            if recognise and item.marks and code in _SPOILED:
                return SPOILED
            is_option = not item.marks and (signs if label in _SYMBOLS else label in keyed)
            if (
                code in words
                or (item.marks and code in marks)
                or (recognise and is_blank_code(label) and not is_option)
            ):
                found.add(label)
                return ""
            return label

        item = item.relabelled(meaning)
        return replace(item, marks=not sheets.dialect.verbatim and are_marks(telling(item)))

    items = [cleared(item) for item in items]
    if found:
        request.notes.append(Note("reading.blank_codes", codes=sorted(found)))
    return replace(sheets, items=items)


def _guessed(items: list[Item], keyed: set[str], stated: set[str]) -> tuple[set[str], set[str]]:
    """Codes that only the whole exam can tell from options: words, and marks such as 9 and X."""
    uses: Counter[str] = Counter()
    among_marks: Counter[str] = Counter()
    among_text: Counter[str] = Counter()
    for item in items:
        for label, count in item.given.items():
            uses[_code(label)] += count
        (among_marks if item.marks else among_text).update({_code(label) for label in item.given})
    words = {
        code
        for code, spread in among_marks.items()
        if spread >= 3 and as_marks(code) is None and not re.fullmatch(r"[\d.,-]+", code)
    }
    rare = 0.1 * uses.total()
    words |= {c for c in _MISSING if among_text[c] >= max(3, len(items) / 2) and uses[c] < rare}
    seen = {code for code in among_marks.keys() - stated if not is_blank_code(code)}
    near = {code for code in seen - _FAR_DIGITS - _FAR_LETTERS if len(code) == 1}
    marks: set[str] = set()
    if len(near) > 1 and near <= set("0123456"):
        marks = seen & (_FAR_DIGITS | _FAR_LETTERS)
        if len(items) >= 10 and 0 < 2 * uses["0"] < min(uses[digit] for digit in "123"):
            marks.add("0")
    elif len(near - {"0"}) > 1 and near <= set("abcdefgh0"):
        marks = seen & (_FAR_DIGITS | _FAR_LETTERS | {"0"})
    return {code for code in words - keyed - _SPOILED if not is_blank_code(code)}, marks - keyed
