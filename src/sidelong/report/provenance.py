"""What it takes to repeat a run: its inputs and its command."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sidelong.data.course import Course
from sidelong.data.exam import Source


@dataclass(frozen=True)
class Provenance:
    """`options` are named as in Python; those that are None, false or empty were not given."""

    subcommand: str | None  # None where the options are not those of a command line
    sources: tuple[Source, ...]
    options: Mapping[str, object]
    anonymized: bool
    arguments: tuple[str, ...] = ()  # after the files
    course_file: str | None = None  # it stands for all the files and options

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
        """The command line, without folders. None if the answers did not come from a file."""
        by_role: dict[str, list[str]] = {}
        for each in self.inputs:
            by_role.setdefault(each["role"].replace(" ", "_"), []).append(each["file"])
        if self.subcommand is None or not (answers := by_role.pop("responses", None)):
            return None
        if self.course_file:
            return shlex.join(["sidelong", self.subcommand, self.course_file, *self.arguments])
        line = ["sidelong", self.subcommand, *answers, *self.arguments]
        for role, names in by_role.items():
            # In a course, the files that belong to one exam each are found by their names.
            for name in names if len(answers) == 1 or len(names) == 1 else ():
                line += [f"--{role.replace('_', '-')}", name]
        options = {**self.options, "anonymize": self.anonymized}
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
