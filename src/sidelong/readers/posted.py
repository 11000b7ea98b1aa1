"""An answer sheet in circulation, written like a key."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import BLANK, Exam, Source
from sidelong.data.notes import Note
from sidelong.readers.key_input import read_key
from sidelong.readers.keys import ANY_VERSION
from sidelong.readers.marks import DIGITS, LETTERS, as_marks
from sidelong.readers.sheets import Request
from sidelong.readers.words import match_names, whole


class Posted(NamedTuple):
    answers: NDArray[np.int8]  # (versions, items): an option, or BLANK where it says nothing
    notes: tuple[Note, ...]
    sources: tuple[Source, ...]


def read_posted(exam: Exam, source: Any) -> Posted:
    """Read anything that `read` takes for a key. It may name only some items, or write - for one.

    A sheet that names no version stands for each of them. After a version map, it is in the
    original items and options.

    >>> from sidelong.readers import from_array
    >>> read_posted(from_array([list("ABC"), list("BCA")]), {3: "c", 1: "B"}).answers.tolist()
    [[1, -1, 1]]
    """
    request = Request(encoding=dict(exam.read_with).get("encoding"))
    key = read_key(source, request)
    file = key.sources[0].path if key.sources else "The posted sheet"
    places = _places(key.names, key.length, exam)
    if not set(places) - {None}:
        code = "key.posted_items" if key.names else "key.posted_length"
        raise SidelongError(code, file=file, count=key.length, items=exam.items)
    notes = [note for note in request.notes if isinstance(note, Note)]
    if key.names and None in places:
        others = [name for name, place in zip(key.names, places, strict=True) if place is None]
        notes.append(Note("key.posted_others", file=file, items=others))
    elif len(places) < exam.n_items and not key.names:
        notes.append(Note("key.posted_short", file=file, items=exam.items[: len(places)]))
    versions = exam.version_names if exam.version is not None else (ANY_VERSION,)
    answers = np.full((len(versions), exam.n_items), BLANK, dtype=np.int8)
    unchosen: dict[str, None] = {}
    for row, version in zip(answers, versions, strict=True):
        # Labels that share a paper are one version, such as 1+3.
        labels = (version, *version.split("+"), ANY_VERSION)
        cells = next((key.cells[label] for label in labels if label in key.cells), [])
        for place, entry in zip(places, cells, strict=False):
            if place is not None and entry and entry[0].strip("-.?*_"):
                row[place] = _option(entry[0], exam.options[place])
                unchosen |= {exam.items[place]: None} if row[place] == BLANK else {}
    if (answers == BLANK).all():
        raise SidelongError("key.posted_alien", file=file, options=exam.options[0])
    if unchosen:
        notes.append(Note("key.posted_unchosen", file=file, items=unchosen))
    return Posted(answers, tuple(notes), tuple(replace(s, role="posted") for s in key.sources))


def _places(names: list[str] | None, length: int, exam: Exam) -> list[int | None]:
    if names is None:
        return list(range(length)) if length <= exam.n_items else []
    places = match_names(names, exam.items)
    numbers = [str(number + 1) for number in range(exam.n_items)]
    return places if set(places) - {None} else match_names(names, numbers)


def _option(cell: str, options: tuple[str, ...]) -> int:
    """As it is written, else as bubbles, where A is also 1."""
    marks = as_marks(cell) or whole(cell)
    other_alphabet = marks.translate(str.maketrans(LETTERS[:9] + DIGITS, DIGITS + LETTERS[:9]))
    for label in (cell, marks, other_alphabet):
        if label in options:
            return options.index(label)
    caseless = [option.casefold() for option in options]
    return caseless.index(cell.casefold()) if cell.casefold() in caseless else BLANK
