"""Kappa from two answer vectors or from their agreement table, with nobody else's answers."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import BLANK
from sidelong.data.notes import Note
from sidelong.statistics.kappa.pair import KappaTest, kappa_of_sheets
from sidelong.statistics.kappa.recoding import Recoding, rank_options

_NO_ANSWER = {"", "-", ".", "_", "*", "?", "NA", "N/A", "<NA>", "NAN", "NONE"}
_MOST_OPTIONS = 127
_LARGEST_TABLE = 100_000


def kappa_test(
    copier_answers: Iterable[Any],
    source_answers: Iterable[Any],
    *,
    key: Iterable[Any] | None = None,
    popularity: Iterable[Any] | None = None,
    variance: str = "published",
) -> KappaTest:
    """Test whether two people agree more than their own use of the options explains.

    The null hypothesis is kappa = 0 and the test is one-sided (Sotaridona, van der Linden &
    Meijer 2006, equations 11 to 13). Items that either person left blank are left out.

    Parameters
    ----------
    copier_answers, source_answers : one answer an item, as a sequence or as a string such as
        "ABD-C" or "A,B,D,,C". Letter case is ignored. None, NaN, a negative number, an empty
        string and each of - . _ * ? are no answer.
    key : the right answers. If given, the key gets the first code on every item.
    popularity : for each item the share of people who chose each option (the paper's a-values),
        as a mapping from option to share, or as a row of shares in the options' sorted order. If
        given, options are recoded by falling popularity.
    variance : "published", the paper's, or "fleiss" (Fleiss, Cohen & Everitt 1969), which is
        never larger.

    Examples
    --------
    >>> test = kappa_test("ABCDABCDAB", "ABCDABDCAA")
    >>> round(test.p_o, 2), round(test.p_e, 2), round(test.kappa, 3), round(test.z, 2)
    (0.7, 0.26, 0.595, 3.08)
    """
    vectors = {"copier": _labels(copier_answers), "source": _labels(source_answers)}
    if key is not None:
        vectors["key"] = _labels(key)
    items = len(vectors["copier"])
    if not items or any(len(vector) != items for vector in vectors.values()):
        lengths = [Note("kappa.length", whose=name, count=len(v)) for name, v in vectors.items()]
        raise SidelongError("kappa.unequal_lengths", lengths=lengths)
    seen = {label for vector in vectors.values() for label in vector if label is not None}
    letters, shares = _options(seen, popularity, items)
    index = {None: BLANK} | {letter: number for number, letter in enumerate(letters)}
    sheets = np.array([[index[label] for label in vector] for vector in vectors.values()], np.int8)

    is_key = None if key is None else sheets[2][:, None] == np.arange(len(letters))
    steps = ["key first"] * (key is not None) + ["by the popularity given"] * bool(shares.any())
    codes = rank_options(shares, is_key)
    recoding = Recoding.for_everybody(codes, 2, ", then ".join(steps) or "none")
    return kappa_of_sheets(sheets[:2], recoding, variance, letters)


def kappa_from_table(table: ArrayLike, *, variance: str = "published") -> KappaTest:
    """The kappa test from a square table of counts, the copier in rows.

    >>> test = kappa_from_table([[7, 9, 8, 6], [2, 3, 2, 2], [1, 5, 0, 2], [0, 4, 4, 0]])
    >>> round(test.kappa, 4), round(test.se, 4)
    (-0.0559, 0.1066)
    """
    counts = _numbers(table, "The agreement table")
    size = len(counts)
    if size != counts.shape[1] or size > _MOST_OPTIONS or np.any(counts % 1):
        raise SidelongError("kappa.table_shape")
    if not 0 < counts.sum() <= _LARGEST_TABLE:
        raise SidelongError("kappa.table_size", most=_LARGEST_TABLE)
    sheets = np.repeat(np.indices(counts.shape, np.int8).reshape(2, -1), counts.astype(int).flat, 1)
    test = kappa_of_sheets(sheets, Recoding.none(2, sheets.shape[1], size), variance, None)
    return replace(test, recoding="as in the table given", warning=None)


def _labels(answers: Iterable[Any]) -> list[str | None]:
    if isinstance(answers, str):
        if re.search(r"[,;\t]", answers):
            answers = re.split(r"[,;\t]", answers)
        elif re.fullmatch(r"\S( \S){2,}", answers):
            answers = answers.split()
    if not isinstance(answers, Iterable):
        raise SidelongError("kappa.not_a_sequence", given=answers)
    return [_label(answer) for answer in answers]


def _label(answer: Any) -> str | None:
    if isinstance(answer, Real | np.bool_):
        return f"{float(answer):.12g}" if float(answer) >= 0 else None
    if isinstance(answer, Iterable) and not isinstance(answer, str):
        raise SidelongError("kappa.not_flat")
    text = str(answer).strip().upper()
    return None if text in _NO_ANSWER else text


def _options(
    seen: set[str], popularity: Iterable[Any] | None, items: int
) -> tuple[tuple[str, ...], NDArray[np.float64]]:
    """The options in order, and their (items, options) shares, which are 0 if none were given."""
    rows = [] if popularity is None else list(popularity)
    if popularity is not None and len(rows) != items:
        raise SidelongError("kappa.popularity_rows", rows=len(rows), count=items)
    named = bool(rows) and all(isinstance(row, Mapping) for row in rows)
    if named:
        rows = [{_label(option): share for option, share in row.items()} for row in rows]
        seen = seen | {option for row in rows for option in row if option is not None}
    letters = tuple(sorted(seen, key=lambda label: (len(label), label))) or ("A",)
    if len(letters) > _MOST_OPTIONS:
        raise SidelongError("kappa.too_many_options", count=len(letters), most=_MOST_OPTIONS)
    if not rows:
        return letters, np.zeros((items, len(letters)))
    if named:
        rows = [[row.get(letter, 0) for letter in letters] for row in rows]
    shares = _numbers(rows, "popularity")
    width = shares.shape[1]
    alphabet = tuple(chr(ord("A") + number) for number in range(width))
    if len(letters) != width and not seen <= set(alphabet):
        raise SidelongError("kappa.popularity_columns", count=width, answers=list(letters))
    return letters if len(letters) == width else alphabet, shares


def _numbers(values: Any, name: str) -> NDArray[np.float64]:
    complaint = SidelongError("kappa.not_counts", what=name)
    try:
        numbers = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise complaint from error
    if numbers.ndim != 2 or not np.all(np.isfinite(numbers) & (numbers >= 0)):
        raise complaint
    return numbers
