"""Reading what `screen` is given besides the exams: posted sheets and suspect items."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from sidelong.data.course import Course
from sidelong.data.errors import SidelongError
from sidelong.evidence.context import Extras
from sidelong.readers.posted import read_posted
from sidelong.readers.suspect_items import find_suspect_items
lazy from sidelong.models import Model

_LONGEST_ANSWER = 4  # in a list, longer text is a file's name or a whole sheet


def with_extras(
    course: Course, model: Model | str | None, posted: Any, suspect_items: Any
) -> tuple[Course, Extras]:
    """The course, whose exams now hold the notes and sources of these too, and the extras.

    For several exams, each is a dict by the exam's name, or text such as "quiz2=posted.csv".
    """
    exams, sheets = list(course.exams), []
    suspects: dict[int, np.ndarray] = {}
    for number, given in _by_exam(course, posted, "posted"):
        for source in _each_sheet(given):
            exam = exams[number]
            answers, notes, sources = read_posted(exam, source)
            sheets.append((number, answers))
            exams[number] = replace(exam, notes=exam.notes + notes, sources=exam.sources + sources)
    for number, given in _by_exam(course, suspect_items, "suspect_items"):
        mask, sources = find_suspect_items(exams[number], given)
        suspects[number] = mask | suspects.get(number, False)
        if np.all(suspects[number]):
            raise SidelongError("gain.all_suspect")
        exams[number] = replace(exams[number], sources=exams[number].sources + sources)
    return replace(course, exams=tuple(exams)), Extras(model, tuple(sheets), suspects)


def _by_exam(course: Course, given: Any, what: str) -> Iterator[tuple[int, Any]]:
    if given is None or (isinstance(given, list | tuple) and not given):
        return
    names = [exam.name for exam in course.exams]
    if isinstance(given, Mapping) and given and set(given) <= set(names):
        yield from ((names.index(name), each) for name, each in given.items())
    elif len(names) == 1:
        yield 0, given
    else:
        for each in given if isinstance(given, list | tuple) else [given]:
            name, _, rest = str(each).partition("=")
            if name not in names or not rest:
                raise SidelongError(f"review.{what}_which_exam", exams=names)
            yield names.index(name), rest


def _each_sheet(given: Any) -> list[Any]:
    """A list holds either several sheets or the answers of one."""
    if isinstance(given, list | tuple) and all(map(_is_sheet, given)):
        return list(given)
    return [given]


def _is_sheet(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) > _LONGEST_ANSWER and (" " not in value or "." in value[-6:-2])
    return isinstance(value, PathLike) or hasattr(value, "__len__")
