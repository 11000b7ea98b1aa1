"""A finished screening, and what screening the same answers again does to the promise."""

import shutil
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sidelong.api.results import Screening
from sidelong.data.course import Course
from sidelong.data.notes import Note
from sidelong.readers.course import COURSE_FILE


@dataclass(frozen=True)
class Attempt:
    """What was screened and how, whatever the files were called."""

    answers: frozenset[str]
    how: str
    alpha: float

    @classmethod
    def of(cls, course: Course, checksums: dict[Path, str]) -> Attempt:
        def by_content(value: Any) -> Any:
            if isinstance(value, dict):
                return sorted((name, by_content(each)) for name, each in value.items())
            if isinstance(value, list):
                return sorted(repr(by_content(each)) for each in value)
            return checksums.get(value, value)

        answers = frozenset(each.sha256 for each in course.sources if each.role == "responses")
        return cls(answers, repr(by_content(dict(course.recipe))), course.recipe["alpha"])


@dataclass
class History:
    """Every screening whose result could be seen. It outlasts the files."""

    attempts: set[Attempt] = field(default_factory=set)

    def caution(self, code: str, attempt: Attempt) -> Note | None:
        tried = [each for each in self.attempts | {attempt} if each.answers & attempt.answers]
        if len(tried) == 1:
            return None
        together = min(1, sum(each.alpha for each in tried))
        return Note(code, count=len(tried), own=100 * attempt.alpha, together=100 * together)


@dataclass(frozen=True, eq=False)
class Run:
    """`inputs` is a copy of the files, which the user may meanwhile remove from the page."""

    attempt: Attempt
    result: Screening
    worded: Screening
    report: str
    inputs: Path

    @classmethod
    def of(cls, attempt: Attempt, result: Screening, inputs: Path, caution: Note | None) -> Run:
        result = replace(result, notes=(caution, *result.notes)) if caution else result
        worded = for_page(result)
        return cls(attempt, result, worded, worded.report(), inputs)


class _PageNote(Note):
    """A note whose sentence names the page's controls."""

    @classmethod
    def of(cls, note: Note) -> Note:
        worded = str.__new__(cls, note.worded("page"))
        vars(worded).update(vars(note))
        return worded


def for_page(result: Any) -> Any:
    notes = (_PageNote.of(note) if isinstance(note, Note) else note for note in result.notes)
    return replace(result, notes=tuple(notes))


def copy_inputs(files: list[Path], course_text: str) -> Path:
    folder = Path(tempfile.mkdtemp())
    for file in files:
        shutil.copy(file, folder)
    (folder / COURSE_FILE).write_text(course_text, encoding="utf-8")
    return folder
