"""Reading a course."""

import inspect
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sidelong.data.course import Course
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam, check_exam
from sidelong.data.notes import Note
from sidelong.output import other_files
from sidelong.readers.api import read, read_exams
from sidelong.readers.course.finding import exam_stem, find_files
from sidelong.readers.course.joining import read_roster, with_common_ids
from sidelong.readers.course.recipes import (
    COURSE_FILE,
    OF_COURSE,
    OF_SCREENED_EXAM,
    entry_of,
    read_recipe,
    with_paths,
)
from sidelong.readers.course.repeating import repeating_entry
from sidelong.readers.course.same_exam import each_once
from sidelong.readers.seats import with_seats
from sidelong.readers.teams import with_teams
from sidelong.readers.words import distinct_names

MOST_EXAMS = 200
_READING = tuple(name for name in inspect.signature(read).parameters if name not in ("path", "ids"))


def read_course(exams: Any, *, roster: Any = None, **options: Any) -> Course:
    """Read several exams and join their people by id. `course.notes` says what was assumed.

    Parameters
    ----------
    exams : files, folders, a course file (TOML), a long table with a column for the exam, or
        exams that were read already, in a list or by name. Side files are found by their names,
        such as week1_key.csv beside week1.csv; docs/course.md has the rule.
    roster : a file or frame with a row a person and a column for each kind of id.
    options : those of `read`, for every exam that has none of its own.

    Examples
    --------
    >>> first = read({"ann": "ABC", "bo": "ABD"}, key="ABC")
    >>> second = read({"bo": "DDB", "cy": "DAB"}, key="DAB")
    >>> read_course({"quiz 1": first, "quiz 2": second}).ids.to_list()
    ['ann', 'bo', 'cy']
    """
    if isinstance(exams, Mapping) and exams and all(isinstance(e, Exam) for e in exams.values()):
        exams = [replace(exam, name=str(name)) for name, exam in exams.items()]
    given = list(exams) if isinstance(exams, list | tuple | Iterator) else [exams]
    if not given:
        raise SidelongError("course.empty")
    recipe, notes, file = _recipe(given)
    typed = with_paths(options | {"roster": roster})
    recipe |= typed
    if len(recipe["exam"]) > MOST_EXAMS:
        raise SidelongError("course.too_many", count=len(recipe["exam"]), most=MOST_EXAMS)
    not_reading = (*OF_COURSE, *OF_SCREENED_EXAM, "exam")
    common = {name: each for name, each in recipe.items() if name not in not_reading}
    # In a course these are read after the join, so that they can use the roster's ids.
    is_course = len(recipe["exam"]) > 1 or "roster" in recipe
    later = {name: common.pop(name) for name in ("seats", "teams") if is_course and name in common}
    if len(recipe["exam"]) == 1:  # what is typed goes before what was found
        recipe["exam"] = [{k: v for k, v in recipe["exam"][0].items() if k not in typed}]
    for name in typed:
        if name in common and all(name in each or "read" in each for each in recipe["exam"]):
            raise SidelongError("course.option_unused", option=name)
    read_each = [_read(entry, common) for entry in recipe["exam"]]
    found = _named([exam for each in read_each for exam in each])
    if len(found) > MOST_EXAMS:
        raise SidelongError("course.too_many", count=len(found), most=MOST_EXAMS)
    recipe["exam"] = [repeating_entry(e["read"]) if "read" in e else e for e in recipe["exam"]]
    course = _joined(found, recipe.get("roster"))
    if "teams" in later:
        course = _with_each(course, "teams", lambda exam: with_teams(exam, later["teams"]))
    if "seats" in later:
        course = seated(course, later["seats"])
    notes += _on_keys(course)
    return replace(course, notes=(*notes, *course.notes), recipe=recipe, file=file)


def seated(course: Course, seats: Any) -> Course:
    """The course with this seating plan for a single exam, or for each that has none."""
    if len(course.exams) == 1:
        course = replace(course, exams=(with_seats(course.exams[0], seats),))
    else:
        course = _with_each(course, "seats", lambda exam: with_seats(exam, seats))
    return replace(course, recipe={**course.recipe, **with_paths({"seats": seats})})


def _recipe(given: list[Any]) -> tuple[dict[str, Any], list[Note], Path | None]:
    if not all(isinstance(each, str | os.PathLike) for each in given):
        if len(given) == 1 and not isinstance(given[0], Exam):
            return {"exam": [{"file": given[0]}]}, [], None
        entries = [{"file": Path(e)} if isinstance(e, str | Path) else {"read": e} for e in given]
        return {"exam": entries}, [], None
    paths = [Path(each) for each in given]
    own = paths[0] / COURSE_FILE
    if len(paths) == 1 and own.is_file() and COURSE_FILE in other_files(paths[0], "screening"):
        paths = [own]
    if listed := [path for path in paths if path.suffix.lower() == ".toml"]:
        if len(paths) > 1:
            raise SidelongError("course.file_and_more", place=listed[0])
        return read_recipe(paths[0], _READING), [], paths[0]
    if len(paths) == 1 and not paths[0].is_dir():
        return {"exam": [{"file": paths[0]}]}, [], None
    return *find_files(paths), None


def _read(entry: dict[str, Any], common: dict[str, Any]) -> list[Exam]:
    if "read" in entry:
        check_exam(entry["read"])
        return [entry["read"]]
    own = {name: each for name, each in entry.items() if name not in ("file", *OF_SCREENED_EXAM)}
    return read_exams(entry["file"], **common | own)


def _named(exams: list[Exam]) -> list[Exam]:
    """Each of several exams gets a name of its own: its file's, or else that of its folder."""
    if len(exams) == 1:
        return exams
    names = [exam.name or f"exam {number}" for number, exam in enumerate(exams, 1)]
    uses = Counter(names)
    for number, exam in enumerate(exams):
        file = entry_of(exam).get("file")
        if file and file.stem == exam.name and not exam_stem(file):
            names[number] = file.resolve().parent.name
        elif file and uses[names[number]] > 1 and len({*_folders(exams, exam.name)}) > 1:
            names[number] = f"{file.resolve().parent.name} {exam.name}"
    return [replace(e, name=name) for e, name in zip(exams, distinct_names(names), strict=True)]


def _folders(exams: list[Exam], name: str | None) -> Iterator[Path]:
    files = (entry_of(exam).get("file") for exam in exams if exam.name == name)
    return (file.resolve().parent for file in files if file)


def _joined(exams: list[Exam], roster: Any) -> Course:
    if len(exams) == 1 and roster is None:
        return Course.of_one(exams[0])
    aliases, sources = (None, ()) if roster is None else read_roster(roster)
    exams, notes = with_common_ids(exams, aliases)
    exams, repeated = each_once(exams)
    course = Course.of(exams)
    return replace(course, notes=(*repeated, *notes, *_on_attendance(course)), roster=sources)


def _with_each(course: Course, what: str, add: Callable[[Exam], Exam]) -> Course:
    """A file for the whole course need not fit every exam, such as a make-up of three people."""
    exams, refusals = [], {}
    for exam in course.exams:
        try:
            exams.append(exam if getattr(exam, what) is not None else add(exam))
        except SidelongError as refusal:
            exams.append(exam)
            refusals[exam.name] = refusal
    if len(refusals) == len(exams):
        raise next(iter(refusals.values()))
    notes = (Note(f"course.no_{what}", exam=name, note=e.note) for name, e in refusals.items())
    return replace(course, exams=tuple(exams), notes=(*course.notes, *notes))


def _on_attendance(course: Course) -> Iterator[Note]:
    if len(course.exams) == 1:
        return
    sat = np.bincount(np.concatenate(course.people))
    joined = [(sat[people] > 1).any() for people in course.people]
    if apart := [e.name for e, any_ in zip(course.exams, joined, strict=True) if not any_]:
        yield Note("course.shares_nobody", exams=apart)
    for people, any_ in zip(course.people, joined, strict=True):
        sat[people] *= any_
    if (once := sat == 1).any():
        yield Note("course.sat_one", people=course.ids.filter(once))
    if (some := (sat > 1) & (sat < sum(joined))).any():
        yield Note("course.sat_some", people=course.ids.filter(some))


def _on_keys(course: Course) -> Sequence[Note]:
    users: dict[Path, list[str | None]] = {}
    for exam in course.exams:
        entry = entry_of(exam)
        if isinstance(entry.get("key"), Path):
            users.setdefault(entry["key"], []).append(exam.name)
    return [Note("course.one_key", place=k, exams=v) for k, v in users.items() if len(v) > 1]
