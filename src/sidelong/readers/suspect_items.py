"""Which items are suspect, as users name them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam, Source
from sidelong.readers.tables import Table, read_table
from sidelong.readers.words import select_names, words_of
from sidelong.readers.yes_no import YES_NO, yes_no

SuspectItems = str | Path | Iterable[Any]

_ITEM = ("item", "items", "item_id", "question", "suspect_items")
_VERDICT = ("suspect", "compromised", "leaked", "exposed", "flagged", "status")


def find_suspect_items(
    exam: Exam, suspect_items: SuspectItems
) -> tuple[NDArray[np.bool_], tuple[Source, ...]]:
    """A mask of the items given by names, by a string such as "q1:q16", by a file or by a mask."""
    sources: tuple[Source, ...] = ()
    names: str | list[Any]
    if isinstance(suspect_items, Path) or _names_a_file(suspect_items):
        names, sources = _read_items(suspect_items)
    elif isinstance(suspect_items, str):
        names = suspect_items
    elif hasattr(suspect_items, "columns"):
        names, sources = _read_items(suspect_items)
    elif not isinstance(suspect_items, Iterable):
        raise SidelongError("gain.not_items", given=type(suspect_items).__name__)
    else:
        names = list(suspect_items)
        if names and all(isinstance(name, bool | np.bool_) for name in names):
            if len(names) != exam.n_items:
                raise SidelongError("gain.mask_length", count=exam.n_items)
            names = [item for item, chosen in zip(exam.items, names, strict=True) if chosen]
        names = [str(name) for name in names]
    if not names:
        raise SidelongError("gain.none_named")
    chosen = select_names(names, exam.items, "suspect items")
    return np.isin(np.arange(exam.n_items), chosen), sources


def _names_a_file(value: object) -> bool:
    if not isinstance(value, str):
        return False
    try:
        return value.lower().endswith((".csv", ".tsv", ".txt", ".xlsx")) or Path(value).is_file()
    except OSError:  # too long for a file's name
        return False


def _read_items(file: Any) -> tuple[list[str], tuple[Source, ...]]:
    """A bare list, or a column `item` with perhaps a yes/no column that picks among them."""
    table = read_table(file, wanted=_ITEM + _VERDICT, headerless=True)
    column = table.find(*_ITEM)
    if column is not None:
        names = table.text(column).filter(_marked(table, column)).to_list()
    elif len(table.header) == 1 or len(table) == 1:
        names = [name for column in range(len(table.header)) for name in table.text(column)]
        if names and _is_heading(names[0] or ""):
            names = names[1:]
    else:
        raise SidelongError("gain.no_item_column", file=table.file)
    return [name for name in names if name is not None], table.sources("suspect items")


def _is_heading(text: str) -> bool:
    """Such as "Leaked questions", above a bare list."""
    words = words_of(text)
    return not any(map(str.isdigit, words)) and not {"items", "questions", *_VERDICT}.isdisjoint(
        words
    )


def _marked(table: Table, item_column: int) -> NDArray[np.bool_]:
    verdict = table.find(*_VERDICT)
    if verdict is not None:
        return yes_no(table, verdict) == 1
    for column, name in enumerate(table.header):
        words = set(table.text(column).fill_null("no").str.to_lowercase())
        if column != item_column and words <= YES_NO.keys() and len({YES_NO[w] for w in words}) > 1:
            raise SidelongError("gain.unnamed_yes_no", file=table.file, column=name)
    return np.ones(len(table), dtype=np.bool_)
