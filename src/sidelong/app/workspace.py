"""The files and settings on the page. They live in the server, so every tab sees the same."""

import hashlib
import os
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from sidelong.app.guessing import guess_role
from sidelong.app.uploads import ANSWERS, EVERY_EXAM, FOR_EVERY_EXAM, Upload, plain_name
from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.decide.findings import Settings
from sidelong.readers.course import COURSE_FILE
from sidelong.readers.course.finding import exam_stem, side_of
from sidelong.readers.words import natural

MOST_FILES = 1_000


@dataclass(eq=False)
class Workspace:
    """Its files are in the current folder."""

    uploads: dict[int, Upload] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=lambda: {"alpha": Settings().alpha})
    _numbers: count[int] = field(default_factory=lambda: count(1))

    @property
    def files(self) -> list[Upload]:
        return sorted(self.uploads.values(), key=lambda each: natural(each.file.name))

    @property
    def exams(self) -> list[Upload]:
        return [each for each in self.files if each.role == ANSWERS]

    def add(self, sent: str, content: bytes, *, demo: bool = False) -> None:
        """A simulated class makes way for the first real file."""
        for each in self.files:
            if each.demo and not demo:
                self.remove(each)
        if len(self.uploads) >= MOST_FILES:
            raise SidelongError("app.too_many_files", most=MOST_FILES)
        sha256 = hashlib.sha256(content).hexdigest()
        wanted = plain_name(sent, [COURSE_FILE])
        if any((each.file, each.sha256) == (wanted, sha256) for each in self.files):
            return
        file = plain_name(sent, [COURSE_FILE, *os.listdir()])  # noqa: PTH208
        file.write_bytes(content)
        upload = Upload(next(self._numbers), file, sha256, demo=demo)
        self.uploads[upload.number] = upload
        upload.role, upload.remark = guess_role(file, wanted)
        if file != wanted:
            upload.remark = Note("app.same_name", place=wanted)

    def remove(self, upload: Upload) -> None:
        del self.uploads[upload.number]
        upload.file.unlink()
        if not self.uploads:
            self.settings = Workspace().settings

    def target_of(self, side: Upload) -> str | None:
        """EVERY_EXAM, or an exam's number with perhaps ":" and a quiz in it. None if unknown."""
        exams = self.exams
        shared = EVERY_EXAM if side.role in FOR_EVERY_EXAM else None
        numbers = [str(each.number) for each in exams]
        if side.exam and side.exam.partition(":")[0] in (*numbers, shared):
            return side.exam
        name, _ = side_of(side.file) or ("", "")
        named = [str(each.number) for each in exams if name and exam_stem(each.file) == name]
        if side.role == "roster":
            return EVERY_EXAM
        if len(named or numbers) == 1:
            return (named or numbers)[0]
        # A seating chart may well serve a whole term. That a key does, only its name can say.
        return shared if not name and (side_of(side.file) or side.role != "key") else None
