"""The --anonymize option of every command that writes a report."""

from pathlib import Path
from typing import Annotated

import typer

from sidelong.cli.terminal import say
from sidelong.data.notes import Note
lazy from sidelong.api.saving import mapping_file
lazy from sidelong.output import other_files
lazy from sidelong.report.anonymity import without_people

_ON_OPTIONS = ("argument.", "terminal.")  # these errors quote nothing from a file

Anonymize = Annotated[
    bool,
    typer.Option(
        "--anonymize",
        help="Replace ids and names by codes in every output. The mapping goes to DIR-private.",
    ),
]


def safe_error(error: Note) -> Note:
    """The terminal of an anonymised run may be shared too."""
    safe = error if error.code.startswith(_ON_OPTIONS) else without_people(error)
    return error if safe == error else Note("saving.error_hidden", error=safe)


def show_mapping(folder: Path, kind: str) -> None:
    if others := other_files(folder, kind):
        say(Note("saving.others_in_folder", place=folder, files=others), style="yellow")
    say(f"Who has which code (do not share it): {mapping_file(folder, kind)}")
