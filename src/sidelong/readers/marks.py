"""Answers that are bubbles: one letter or digit, or several of them."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from functools import lru_cache

from sidelong.readers.words import whole

LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
DIGITS = "123456789"

_ONE = re.compile(r"\(?([^\W_])[.)]?")
_DECIMAL = re.compile(r"(-?\d+),(\d+(?: ?[^\d,;|]+)?)")
_SEVERAL = re.compile(r"[\[(]?([A-J](?:[ ,;|/+&]*[A-J])+|\d(?:[ ,;|+&]+\d)+);?[\])]?")


@lru_cache(maxsize=4096)
def as_marks(label: str) -> str | None:
    """The marks in order, or None for other text.

    >>> [as_marks(label) for label in ("b)", "3.0", "D; a", "Paris")]
    ['B', '3', 'AD', None]
    """
    text = whole(unicodedata.normalize("NFKC", label).upper())
    if one := _ONE.fullmatch(text):
        return one[1]
    if len(text) > 40 or not _SEVERAL.fullmatch(text):
        return None
    marks = re.findall(r"\w", text)
    return "".join(sorted(marks)) if len(set(marks)) == len(marks) else None


def are_marks(given: Mapping[str, int]) -> bool:
    """Whether an item's answers are bubbles. Among A, B, AB and O, AB is a blood group."""
    marked = {label: marks for label in given if (marks := as_marks(label))}
    if set(marked.values()) == {"A", "B", "AB", "O"}:
        return False
    if are_decimals(given):
        return False
    return sum(given[label] for label in marked) >= 0.8 * sum(given.values())


def are_decimals(labels: Collection[str]) -> bool:
    """Whether 1,5 is one and a half. Bubbles come in order, and not always two at a time."""
    pairs = [m.groups() for m in map(_DECIMAL.fullmatch, labels) if m]
    if not pairs or any(label.count(",") > 1 for label in labels):
        return False
    unlike_bubbles = any(a >= b or a == "0" or len(a + b) > 2 for a, b in pairs)
    return unlike_bubbles or len(pairs) == len(labels) > 1


def is_several(label: str) -> bool:
    """Whether the label of an item with bubbles stands for more than one of them."""
    return len(label) > 1 and (label.isdecimal() or as_marks(label) == label)


def from_bits(label: str) -> str:
    """`01010` or `0;1;0;1;0` as BD. Other text is left as it is."""
    if not re.fullmatch(r"[01](;?[01]){1,25}", label):
        return label
    return "".join(LETTERS[n] for n, bit in enumerate(label.replace(";", "")) if bit == "1")
