"""The codes and neutral labels of an anonymised result."""

import re
from hashlib import sha256

import numpy as np
import polars as pl

from sidelong.data.course import Course
from sidelong.data.exam import Exam
from sidelong.report.roll import names_of

# Labels that cannot hold anybody's words. A set of labels is kept only if all of it is neutral.
_NEUTRAL_ITEM = re.compile(r"(?i)(q|question|item|i)?[ _.]?\d{1,4}[a-z]?")
_NEUTRAL_OPTION = re.compile(r"(?i)[a-z0-9]|true|false|yes|no|[a-h]([|,;+] ?[a-h])+")
_NEUTRAL_VERSION = re.compile(r"[A-Za-z0-9]")
_MOST_NEUTRAL_OPTIONS = 16  # more are typed answers, such as initials
_PATTERNS = {"item": "item {}", "version": "V{}", "place": "place {}", "exam": "exam {}"}


class Codes:
    """People's codes are shuffled by a digest of who gave which answers.

    So one exam always gets the same codes, and neither a class list nor the shared results reveal
    whose they are. Nothing else is numbered in an order that the users' text decides.
    """

    def __init__(self, course: Course) -> None:
        self.people = _people(course)
        self._labels: dict[str, dict[str, str]] = {what: {} for what in _PATTERNS}
        self._options: dict[str, dict[str, str]] = {}
        items = list(dict.fromkeys(item for exam in course.exams for item in exam.items))
        versions = [name for exam in course.exams for name in exam.version_names]
        for what, texts, neutral in (
            ("item", items, _NEUTRAL_ITEM),
            ("version", versions, _NEUTRAL_VERSION),
        ):
            if all(map(neutral.fullmatch, texts)):
                self._labels[what] = {text: text for text in texts}
            for text in texts:
                self.label(what, text)
        for number, exam in enumerate(course.exams, 1):
            self.label("exam", exam.name or str(number))
            self._add(exam)

    def label(self, what: str, text: str) -> str:
        labels = self._labels[what]
        return labels.setdefault(text, _PATTERNS[what].format(len(labels) + 1))

    def known(self, text: str) -> str | None:
        """The label of text that is known to name an item, a version, a place or an exam."""
        return next((each[text] for each in self._labels.values() if text in each), None)

    def option(self, item: str, text: str) -> str | None:
        """The label of an option, or of several that a bar joins."""
        labels = self._options.get(item, {})
        parts = [text] if text in labels else text.split("|")
        return "|".join(map(labels.__getitem__, parts)) if {*parts} <= labels.keys() else None

    def labels(self) -> pl.DataFrame:
        options = {f"option of {self.known(item)}": each for item, each in self._options.items()}
        rows = [
            (what, code, text)
            for what, labels in (self._labels | options).items()
            for text, code in labels.items()
            if code != text
        ]
        return pl.DataFrame(rows, dict.fromkeys(("what", "code", "text"), pl.String), orient="row")

    def _add(self, exam: Exam) -> None:
        codes = exam.ids.replace_strict(self.people["id"], self.people["code"], default=None)
        by_code = codes.arg_sort().to_numpy()
        if exam.seats is not None:
            for room in exam.seats["room"].gather(by_code).drop_nulls().unique(maintain_order=True):
                self.label("place", room)
        for column, (item, texts) in enumerate(zip(exam.items, exam.options, strict=True)):
            labels = self._options.setdefault(item, {})
            if len(texts) <= _MOST_NEUTRAL_OPTIONS and all(map(_NEUTRAL_OPTION.fullmatch, texts)):
                labels |= {text: text for text in texts}
                continue
            chosen = pl.Series(exam.answers[by_code, column]).unique(maintain_order=True)
            for option in [*chosen.filter(chosen >= 0), *range(len(texts))]:
                labels.setdefault(texts[option], f"#{len(labels) + 1}")


def _people(course: Course) -> pl.DataFrame:
    digest = sha256()
    for exam in course.exams:
        by_id = exam.ids.arg_sort().to_numpy()
        digest.update(exam.ids.gather(by_id).str.join("\n").item().encode())
        digest.update(exam.answers[by_id].tobytes())
    people = pl.DataFrame({"id": course.ids, "name": names_of(course)}).sort("id")
    numbers = np.random.default_rng(int.from_bytes(digest.digest())).permutation(len(people)) + 1
    codes = "P" + pl.Series(numbers).cast(pl.String).str.zfill(max(len(str(len(people))), 3))
    while codes.is_in(people["id"].implode()).any():  # a code must not be somebody else's id
        codes = codes.str.replace("^P?", "X")
    return people.select(codes.alias("code"), "id", "name").sort("code")
