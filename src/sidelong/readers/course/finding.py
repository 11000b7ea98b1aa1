"""The naming rule: which files hold answers, and which belong beside them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.output import other_files
from sidelong.readers.words import natural

# The word before or after an exam's name, and the option that it stands for.
_SIDE_WORDS = {
    "key": "key",
    "version map": "version_map",
    "map": "version_map",
    "seats": "seats",
    "teams": "teams",
    "times": "times",
    "first answers": "first_answers",
    "posted": "posted",
    "suspect items": "suspect_items",
    "roster": "roster",
}
_OF_ALL = ("roster", "seats", "teams", "key", "version_map")
_ANSWERS = ("responses", "answers")
_TABLES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
_PROSE = ("readme", "notes")


def find_files(paths: Sequence[Path]) -> tuple[dict[str, Any], list[Note]]:
    """The recipe for these files and folders, and notes on files that were passed over."""
    found = [file for path in paths if path.is_dir() for file in _files_in(path)]
    named = [file for path in paths for file in (_files_in(path) if path.is_dir() else [path])]
    passed_over = {file for file in found if not may_hold_answers(file)}
    answers = [file for file in named if file not in passed_over and not side_of(file)]
    if not answers:
        raise SidelongError("course.no_answers", places=list(paths))
    recipe: dict[str, Any] = {}
    exams: list[dict[str, Any]] = [{"file": file} for file in answers]
    beside = {each.parent for each in answers if each.parent.is_dir()}
    around = (file for folder in sorted(beside) for file in _listed(folder))
    for file in dict.fromkeys([*named, *around]):
        if not (side := side_of(file)):
            continue
        name, option = side
        here = [each for each in exams if each["file"].parent == file.parent]
        owners = [each for each in here if name in ("", exam_stem(each["file"]))]
        if option == "roster":
            owners = [recipe]
        elif not name and (len(here) != 1 or len(exams) == 1) and option in _OF_ALL:
            # A key that merely lies near the files that were named may be any exam's.
            if file not in named:
                continue
            owners = [recipe] if len(here) in (0, len(exams)) else here
            owners = [each for each in owners if option not in each]
        elif not name and len(here) != 1:
            owners = []
        if not owners and file in named and (name or option not in _OF_ALL):
            raise SidelongError("course.side_file_alone", place=file)
        if option == "roster" and file not in named:
            continue
        for owner in owners:
            _attach(owner, option, file, own=bool(name))
        passed_over.discard(file)
    notes = [Note("course.passed_over", places=sorted(passed_over))] if passed_over else []
    return recipe | {"exam": exams}, notes


def exam_stem(file: Path) -> str:
    """
    >>> exam_stem(Path("Week 1 - responses.csv")), exam_stem(Path("responses.csv"))
    ('week 1', '')
    """
    return re.sub(rf"(^| )({'|'.join(_ANSWERS)})$", "", _words(file))


def _attach(owner: dict[str, Any], option: str, file: Path, *, own: bool) -> None:
    """A file that is named after the exam goes before one for its whole folder."""
    earlier = owner.get(option)
    if earlier is None or (own and side_of(earlier) == ("", option)):
        owner[option] = file
    elif own == (side_of(earlier) != ("", option)) and not earlier.samefile(file):
        raise SidelongError("course.two_side_files", places=[earlier, file])


def side_of(file: Path) -> tuple[str, str] | None:
    """The name of the exam that a side file belongs to, which may be empty, and its option."""
    if file.suffix.lower() in (*_TABLES, ".json"):
        words = re.sub(r"\banswer key\b", "key", _words(file))
        for word, option in _SIDE_WORDS.items():
            if found := re.fullmatch(f"{word}(?: (.+))?|(.+) {word}", words):
                return exam_stem(Path(f"{found[1] or found[2] or ''} .csv")), option
    return None


def _words(file: Path) -> str:
    return re.sub(r"[\s_.-]+", " ", file.stem.casefold()).strip()


def may_hold_answers(file: Path) -> bool:
    return file.suffix.lower() in _TABLES and _words(file) not in _PROSE


def _files_in(folder: Path) -> Iterator[Path]:
    """With those of its subfolders, one deep, but without the results of a screening."""
    for place in (folder, *_listed(folder, folders=True)):
        files = _listed(place)
        ours = {file.name for file in files} - {*other_files(place, "screening")}
        if place == folder or not (ours or place.name.endswith("-private")):
            yield from (file for file in files if file.name not in ours)


def _listed(folder: Path, *, folders: bool = False) -> list[Path]:
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__"))]
    except OSError as error:
        raise SidelongError("course.cannot_list", place=folder, reason=error.strerror) from None
    return sorted(
        (p for p in paths if p.is_dir() == folders),
        key=lambda p: natural(_words(p).replace(" ", "")),
    )
