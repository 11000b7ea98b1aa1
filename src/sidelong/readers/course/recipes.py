"""The course file: a TOML list of the exams, their side files and the options."""

import os
import tomllib
from collections.abc import Collection, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

lazy import tomli_w

from sidelong.data.course import Course
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam

COURSE_FILE = "course.toml"
# Options of the screening, with the type that each must have.
OF_COURSE = {"alpha": float, "group": str, "within_groups": bool, "roster": str}
OF_SCREENED_EXAM = ("posted", "suspect_items")

_FILES = ("file", "roster", "seats", "version_map", "times", "first_answers")
_FILES_OR_TEXT = ("key", "teams", *OF_SCREENED_EXAM)


def read_recipe(file: Path, reading: Collection[str]) -> dict[str, Any]:
    """What the file says, with its paths made to start from its folder.

    `reading` names the options of reading, which may stand at the top or with an exam.
    """
    try:
        recipe = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SidelongError("course.cannot_list", place=file, reason=error.strerror) from None
    except (UnicodeError, tomllib.TOMLDecodeError) as error:
        raise SidelongError("course.not_toml", place=file, reason=str(error)) from None
    exams = recipe.pop("exam", None)
    if not exams or not isinstance(exams, list) or not all(map(_names_a_file, exams)):
        raise SidelongError("course.no_exam_listed", place=file)
    of_exam = ["file", *reading, *OF_SCREENED_EXAM]
    checked = [_checked(each, of_exam, file) for each in exams]
    return _checked(recipe, [*OF_COURSE, *reading, *OF_SCREENED_EXAM], file) | {"exam": checked}


def entry_of(exam: Exam) -> dict[str, Any]:
    """How a course file lists an exam that has been read."""
    files = {source.role.replace(" ", "_"): source.path for source in reversed(exam.sources)}
    if "responses" not in files:
        return {}
    file = files.pop("responses")
    return {"file": file, **{k: v for k, v in files.items() if v != file}, **dict(exam.read_with)}


def listed_by_exam(course: Course, option: str) -> dict[str | None, Any]:
    """What the recipe gives for one of OF_SCREENED_EXAM, by the exam's name."""
    found = dict(course.recipe.get(option, {}))
    for entry in course.recipe.get("exam", ()):
        if option in entry:
            theirs = [e for e in course.exams if entry["file"] in (s.path for s in e.sources)]
            if len(theirs) != 1:
                names = [exam.name for exam in course.exams]
                raise SidelongError("course.which_exam", option=option, exams=names)
            found[theirs[0].name] = entry[option]
    return found


def with_given(course: Course, option: str, given: Any) -> dict[str, Any]:
    """The recipe with one of OF_SCREENED_EXAM as it was given to `screen`, by the exam's name."""
    if len(course.exams) == 1 and not (
        isinstance(given, Mapping) and course.exams[0].name in given
    ):
        given = {course.exams[0].name: given}
    elif not isinstance(given, Mapping):
        typed, given = given if isinstance(given, list | tuple) else [given], {}
        for name, _, rest in (str(each).partition("=") for each in typed):
            given[name] = [*given.get(name, ()), rest]
        if option != "posted":
            given = {name: ",".join(each) for name, each in given.items()}
    entries = [
        {k: v for k, v in each.items() if k != option} for each in course.recipe.get("exam", ())
    ]
    return {**course.recipe, "exam": entries, **with_paths({option: given})}


def recipe_text(recipe: Mapping[str, Any], folder: Path) -> str | None:
    """The course file for this folder. None if something came from memory and not from a file."""

    def written(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: written(each) for name, each in value.items() if each is not None}
        if isinstance(value, list | tuple):
            return [written(each) for each in value]
        if isinstance(value, Path):
            with suppress(ValueError):  # on another drive
                return Path(os.path.relpath(value.resolve(), folder.resolve())).as_posix()
            return value.resolve().as_posix()
        return value

    if not recipe.get("exam") or not all("file" in each for each in recipe["exam"]):
        return None
    options = (option for entry in (recipe, *recipe["exam"]) for option in entry.items())
    if any(isinstance(value, Mapping) and name not in OF_SCREENED_EXAM for name, value in options):
        return None
    try:
        top = written(recipe)
        exams = [f"\n[[exam]]\n{tomli_w.dumps(each)}" for each in top.pop("exam")]
        heading = f"# To repeat this screening: sidelong screen {COURSE_FILE}\n"
        return "".join([heading, tomli_w.dumps(top), *exams])
    except TypeError:
        return None


def with_paths(options: Mapping[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """The options that were given, with a Path for each that names a file."""

    def placed(name: str, value: Any) -> Any:
        if name in OF_SCREENED_EXAM and isinstance(value, Mapping):
            return {exam: placed(name, each) for exam, each in value.items()}
        if name == "posted" and isinstance(value, list):
            return [placed(name, each) for each in value]
        if not isinstance(value, str) or name not in _FILES + _FILES_OR_TEXT:
            return value
        path, tidy = folder / value, Path(os.path.normpath(folder / value))
        if os.path.realpath(path) == os.path.realpath(tidy):  # not so past a link
            path = tidy
        is_file = name in _FILES or path.suffix.lower() in (".csv", ".xlsx")
        with suppress(OSError):  # a key can be too long for a file's name
            is_file = is_file or path.is_file()
        return path if is_file else value

    return {name: placed(name, value) for name, value in options.items() if value is not None}


def _names_a_file(entry: object) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("file"), str)


def _checked(entry: dict[str, Any], known: list[str], file: Path) -> dict[str, Any]:
    entry = {name.replace("-", "_"): value for name, value in entry.items()}
    for name, value in entry.items():
        if name in OF_COURSE and name not in known:
            raise SidelongError("course.option_misplaced", place=file, option=name)
        if name not in known:
            likely = get_close_matches(name, known) or known
            raise SidelongError("course.no_such_option", place=file, option=name, known=likely)
        allowed = OF_COURSE.get(name, str if name in _FILES else str | list | int)
        if name in OF_SCREENED_EXAM and "file" not in known:
            allowed = dict
        if not isinstance(value, allowed):
            raise SidelongError("course.option_type", place=file, option=name, given=str(value))
        if type(value) is int:
            entry[name] = str(value)
    return with_paths(entry, file.parent)
