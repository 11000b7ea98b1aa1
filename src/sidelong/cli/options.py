"""Options that several commands share."""

from typing import Annotated

import typer

Threads = Annotated[int | None, typer.Option(min=1, help="By default, all cores.")]
