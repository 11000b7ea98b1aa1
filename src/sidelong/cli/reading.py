"""The FILE argument and the reading options of every command that reads an exam."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from sidelong.data.errors import SidelongError
lazy from sidelong.data.exam import Exam
lazy from sidelong.readers import read

Command = Callable[..., None]

# The arguments of `sidelong.read`, each with what stands for its value and its help.
_OPTIONS = {
    "key": ("FILE", "The right answers: a file (item,key), or a string such as BDACA."),
    "id_column": ("COLUMN", "The column that identifies a person: its header or number."),
    "items": ("COLUMNS", "The columns of answers, such as Q1:Q40 or 'CH*,MT*'."),
    "key_column": ("COLUMNS", "The column or columns that hold the key on every row."),
    "key_row": ("ROW", "The row that holds the key: its number in the file, or its id."),
    "drop": ("ITEMS", "Items to leave out altogether."),
    "blanks": ("CODES", "More codes for no answer, such as 7,Z. '' turns off the usual ones."),
    "attempts": ("RULE", "Which of a person's sheets counts: first, last, best or separate."),
    "version_column": ("COLUMN", "The column that says which version a person sat, or none."),
    "version_map": ("FILE", "Item and option order by version, to screen across versions."),
    "teams": ("FILE", "Who was allowed to work together: a file (id,team) or a column."),
    "fixed_width": ("LAYOUT", "Character positions, such as id=1-9,answers=11-70."),
    "sheet": ("NAME", "The sheet of a workbook."),
    "encoding": ("NAME", "The encoding of files that are not UTF-8, such as cp1254."),
    "marks": ("yes|no", "Whether the cells are marks earned on each question."),
    "times": ("FILE", "The seconds spent on each item, laid out like the answers."),
    "first_answers": ("FILE", "The answers before erasing, laid out like the answers."),
    "date_order": ("dmy|mdy", "Whether 3/4/2026 has the day or the month first."),
    "exam_column": ("COLUMN", "In a table with a row an answer, the column that names the quiz."),
}
_LISTS = ("items", "key_column", "key_row", "drop", "blanks")


def one_list(repeats: list[str] | None) -> str | None:
    """An option that was given several times, as if commas stood between its values."""
    return ",".join(repeats) if repeats else None


@dataclass(frozen=True)
class Reader:
    """Reads FILE, or another file, with the options of the command line."""

    path: Path
    options: dict[str, str | None]

    def __call__(self, path: Path | None = None, **overrides: Any) -> Exam:
        return read(path or self.path, **(self.options | overrides))

    def given(self) -> list[str]:
        """The reading options that were typed, spelled as on the command line."""
        return [name.replace("_", "-") for name, value in self.options.items() if value is not None]


def reads_exam(command: Command) -> Command:
    """Give `command(exam, ...)` the FILE argument and the reading options, and pass the Exam."""
    return _reading(command, _file_argument(), lambda reader: reader())


def reads_exams(command: Command) -> Command:
    """As `reads_exam`, but pass a Reader, for a command that reads no exam or several."""
    return _reading(command, _file_argument(), lambda reader: reader)


def reads_files(command: Command) -> Command:
    """As `reads_exams`, but FILE may be given several times, so the Reader has a list of paths."""
    text = (
        "The answers: a table, workbook or export. Several, a folder or a TOML file are a course."
    )
    files = Annotated[list[Path], typer.Argument(metavar="FILE...", help=text)]
    return _reading(command, _parameter("exam_file", files), lambda reader: reader)


def reads_base_exam(command: Command) -> Command:
    """As `reads_exam`, but the file is the option --base, and the exam is None without it."""
    base = typer.Option("--base", metavar="FILE", help="A real exam to start from.")
    file = _parameter("exam_file", Annotated[Path | None, base], default=None)
    return _reading(command, file, _base_exam, renamed={"items": "base_items"})


def _reading(
    command: Command,
    file: inspect.Parameter,
    first: Callable[[Reader], object],
    renamed: dict[str, str] | None = None,
) -> Command:
    _, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def reading_command(**given: Any) -> None:
        options = {name: given.pop(f"read_{name}") for name in _OPTIONS}
        options |= {name: one_list(options[name]) for name in _LISTS}
        command(first(Reader(given.pop(file.name), options)), **given)

    parameters = [file, *(each.replace(kind=each.KEYWORD_ONLY) for each in own)]
    for name, (metavar, text) in _OPTIONS.items():
        flag = "--" + (renamed or {}).get(name, name).replace("_", "-")
        option = typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Reading the file")
        kind: Any = list[str] | None if name in _LISTS else str | None
        parameters.append(_parameter(f"read_{name}", Annotated[kind, option], default=None))
    reading_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    reading_command.__annotations__ = {each.name: each.annotation for each in parameters}
    return reading_command


def _base_exam(reader: Reader) -> Exam | None:
    if reader.path:
        return reader()
    if given := reader.given():
        flag = {"items": "base-items"}.get(given[0], given[0])
        raise SidelongError("reading.needs_base", option=f"--{flag}")
    return None


def _file_argument() -> inspect.Parameter:
    argument = typer.Argument(metavar="FILE", help="The answers: a table, workbook or export.")
    return _parameter("exam_file", Annotated[Path, argument])


def _parameter(name: str, annotation: Any, **default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, **default)
