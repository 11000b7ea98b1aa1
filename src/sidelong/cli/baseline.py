"""The option --baseline, and a --baseline-NAME for each reading option."""

import functools
import inspect
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args

import typer

from sidelong.cli.reading import Command, Reader, one_list
from sidelong.data.errors import SidelongError
lazy from sidelong.data.exam import Exam

PANEL = "Two sittings"

# What these say is true of one sitting alone, so the baseline never takes the exam's.
_OF_ONE_SITTING = ("times", "first_answers", "name")
_HELP = {
    "key": "Its key, if not --key.",
    "version_map": "Its version map. Any reading option has such a twin; 'none' turns one off.",
}


class SecureSitting(NamedTuple):
    """The file, if one was given, and the reading options that are its own."""

    path: Path | None
    options: dict[str, Any]

    def read(self, like: Reader) -> Exam | None:
        """With the exam's options, where it has none of its own."""
        return None if self.path is None else _read(like, self.path, self.options)


def reads_baseline(command: Command) -> Command:
    """Put above `reads_exams`, this gives the command's `baseline` a SecureSitting."""
    parameters = dict(inspect.signature(command).parameters)
    about = "A secure sitting of the same people, in place of --suspect-items."
    parameters["baseline"] = _option("baseline", Path | None, "FILE", about)
    names = [name.removeprefix("read_") for name in parameters if name.startswith("read_")]
    for name in names:
        kind, option = get_args(parameters[f"read_{name}"].annotation)
        twin = _option(f"baseline_{name}", kind, option.metavar, _HELP.get(name))
        parameters[twin.name] = twin

    @functools.wraps(command)
    def with_baseline(baseline: Path | None, **given: Any) -> None:
        typed = {name: given.pop(f"baseline_{name}") for name in names}
        typed = {name: value for name, value in typed.items() if value not in (None, False)}
        if typed and baseline is None:
            raise SidelongError("gain.needs_baseline", option=_flag(f"baseline_{min(typed)}"))
        typed |= {name: one_list(value) for name, value in typed.items() if isinstance(value, list)}
        command(baseline=SecureSitting(baseline, typed), **given)

    with_baseline.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    with_baseline.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    return with_baseline


def _read(read: Reader, path: Path, typed: dict[str, Any]) -> Exam:
    # "none" is already what --version-column takes for no versions.
    own = {
        name: None if str(value).lower() == "none" and name != "version_column" else value
        for name, value in typed.items()
    }
    own = dict.fromkeys(name for name in _OF_ONE_SITTING if name in read.options) | own
    try:
        return read(path, **own)
    except SidelongError as error:
        taken = [name for name, value in read.options.items() if value and name not in own]
        if not taken:
            raise SidelongError("gain.of_baseline", note=error.note) from error
        raise SidelongError(
            "gain.baseline_unreadable",
            problem=error.note,
            options=[_flag(name) for name in taken],
            example=_flag(f"baseline_{taken[-1]}"),
        ) from error


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _option(name: str, kind: Any, metavar: str, text: str | None) -> inspect.Parameter:
    option = typer.Option(metavar=metavar, help=text, hidden=not text, rich_help_panel=PANEL)
    annotation = Annotated[kind, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=None
    )
