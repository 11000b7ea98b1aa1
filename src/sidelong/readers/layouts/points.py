"""The points that an answer earned, as exports write them."""

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sidelong.readers.coded import Coded
from sidelong.readers.sheets import Item
from sidelong.readers.tables import Table
from sidelong.readers.words import whole, words_of

NUMBER = re.compile(r"-?\d+([.,]\d+)?(e[+-]?\d\d?)?")

# ZipGrade marks an answer C (correct), P (partly) or X.
_VERDICTS = {"c": 1, "true": 1, "yes": 1, "correct": 1, "p": 0.5} | dict.fromkeys(
    ("x", "false", "no", "incorrect", "wrong"), 0
)


@lru_cache(maxsize=4096)
def number_in(text: str) -> float:
    text = unicodedata.normalize("NFKC", text).strip().casefold()
    if NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    return _VERDICTS.get(text, np.nan)


def points_in(cells: Coded) -> tuple[NDArray[np.float64], float | None]:
    """Each row's points, NaN for none, and the points possible if cells read like `1 / 2`."""
    earned = cells.each(lambda label: number_in(label.partition("/")[0]), np.float64)
    stated = [number_in(label.partition("/")[2]) for label in cells.used if "/" in label]
    if any(label.strip().casefold() in _VERDICTS for label in cells.used):
        stated = [1.0]
    return earned, max((each for each in stated if not np.isnan(each)), default=None)


def with_key_column(item: Item, table: Table, place: int) -> Item:
    """A column named `correct` holds either the right answer or whether this one was right."""
    cells = table.coded(place)
    said = {whole(label.strip()).casefold() for label in cells.used} - {""}
    if "correct" in words_of(table.header[place]) and said <= {
        "0",
        "1",
        "true",
        "false",
        "yes",
        "no",
    }:
        answers = {whole(label.strip()).casefold() for label in item.given}
        if len(said) > 1 or not said <= answers:
            return replace(item, points=points_in(cells)[0])
    return replace(item, key=cells)
