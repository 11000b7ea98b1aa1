"""The options of the pages that are handed to students."""

from typing import Annotated

import typer

_PANEL = "Pages that are handed over"

HideKey = Annotated[
    bool,
    typer.Option("--hide-key", help="Leave out the key and the answers.", rich_help_panel=_PANEL),
]
HideQuestions = Annotated[
    bool,
    typer.Option(
        "--hide-questions",
        help="Leave out the text of questions and options.",
        rich_help_panel=_PANEL,
    ),
]
Cases = Annotated[
    list[str] | None,
    typer.Option(
        "--case",
        metavar="ID",
        help="Write this flagged person's case file even if there are too many to write all.",
        rich_help_panel=_PANEL,
    ),
]
