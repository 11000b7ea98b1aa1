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

    def without_key(self) -> Provenance:
        """A key that was typed out stands among the options."""
        typed = {name: "…" for name in ("key", "posted") if name in self.options}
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
        files = {each["role"].replace(" ", "_"): each["file"] for each in reversed(self.inputs)}
        if self.subcommand is None or "responses" not in files:
            return None
        line = ["sidelong", self.subcommand, files.pop("responses"), *self.arguments]
        options = {**dict(reversed(files.items())), **self.options, "anonymize": self.anonymized}
        for name, value in options.items():
            if value is not None and value is not False and value != ():
                line += [f"--{name.replace('_', '-')}", *_argument(value)]
        return shlex.join(line)


def read_options(course: Course) -> dict[str, Any]:
    """The reading options that every exam was given."""
    first, *others = (dict(exam.read_with) for exam in course.exams)
    return {name: at for name, at in first.items() if all(o.get(name) == at for o in others)}


def inputs_of(sources: Iterable[Source]) -> list[dict[str, str]]:
    return [
        {"role": source.role, "file": source.path.name, "sha256": source.sha256}
        for source in dict.fromkeys(sources)
    ]


def _argument(value: object) -> Iterable[str]:
    if value is True:
        return []
    return [",".join(value) if isinstance(value, tuple) else str(value)]
