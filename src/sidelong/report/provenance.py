"""What it takes to repeat a run: its inputs and its command."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sidelong.data.course import Course
from sidelong.data.exam import Source
from sidelong.readers.course import COURSE_FILE, recipe_text

_NOT_IN_COURSE_FILE = ("index", "decide_by", "model")


@dataclass(frozen=True)
class Provenance:
    """`options` are named as in Python; those that are None, false or empty were not given."""

    subcommand: str | None  # None where the options are not those of a command line
    sources: tuple[Source, ...]
    options: Mapping[str, object]
    anonymized: bool
    arguments: tuple[str, ...] = ()  # after the files
    course_file: str | None = None  # it stands for the files and for most options

    def of_course(self, course: Course) -> Provenance:
        """Several exams or files are repeated by the course file that is saved, or not at all."""
        if len(course.exams) == 1 and sum(each.role == "responses" for each in self.sources) < 2:
            return self
        if recipe_text(course.recipe, Path()) is None:
            return replace(self, subcommand=None)
        return replace(self, course_file=COURSE_FILE)

    def without(self, *, key: bool, questions: bool) -> Provenance:
        """A key that was typed out stands among the options, and so may the text of questions."""
        names = ["key", "posted"] * key + ["items", "drop", "suspect_items"] * questions
        typed = {name: "…" for name in names if name in self.options}
        return replace(self, options={**self.options, **typed})

    @property
    def inputs(self) -> list[dict[str, str]]:
        return inputs_of(self.sources)

    @property
    def answer_file(self) -> str | None:
        return next((each.path.name for each in self.sources if each.role == "responses"), None)

    @property
    def command(self) -> str | None:
        """The command line, without folders. None if no command line would repeat the run."""
        by_role: dict[str, list[str]] = {}
        for each in self.inputs:
            by_role.setdefault(each["role"].replace(" ", "_"), []).append(each["file"])
        if self.subcommand is None or not (answers := by_role.pop("responses", None)):
            return None
        options = {**self.options, "anonymize": self.anonymized}
        if self.course_file:
            answers = [self.course_file]
            by_role = {role: by_role[role] for role in _NOT_IN_COURSE_FILE if role in by_role}
            options = {name: options.get(name) for name in _NOT_IN_COURSE_FILE}
        line = ["sidelong", self.subcommand, *answers, *self.arguments]
        for role, names in by_role.items():
            for name in names:
                line += [f"--{role.replace('_', '-')}", name]
        for name, value in options.items():
            if value is not None and value is not False and value != ():
                line += [f"--{name.replace('_', '-')}", *_argument(value)]
        return shlex.join(line)


def read_options(course: Course) -> dict[str, Any]:
    """The reading options that every exam was given, and one exam's typed sheet and items."""
    first, *others = (dict(exam.read_with) for exam in course.exams)
    options = {name: at for name, at in first.items() if all(o.get(name) == at for o in others)}
    roles = {source.role.replace(" ", "_") for source in course.sources}
    for name in sorted({"posted", "suspect_items"} - roles) if not others else ():
        for typed in course.recipe.get(name, {}).values():
            if isinstance(typed, str | list | tuple):
                options[name] = typed if isinstance(typed, str) else ",".join(map(str, typed))
    return options


def inputs_of(sources: Iterable[Source]) -> list[dict[str, str]]:
    return [
        {"role": source.role, "file": source.path.name, "sha256": source.sha256}
        for source in dict.fromkeys(sources)
    ]


def _argument(value: object) -> Iterable[str]:
    if value is True:
        return []
    return [",".join(value) if isinstance(value, tuple) else str(value)]
