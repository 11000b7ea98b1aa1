"""The command line: it parses arguments and calls the public API."""

import logging
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from sidelong.cli import commands
from sidelong.cli.terminal import complain, say
from sidelong.data.errors import SidelongError
from sidelong.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"sidelong {__version__}")
        raise typer.Exit


@app.callback()
def _sidelong(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Detect answer copying on multiple-choice exams. Start with `sidelong demo`."""


for _module in pkgutil.iter_modules(commands.__path__):
    _command = import_module(f"{commands.__name__}.{_module.name}").command
    app.command(_module.name.replace("_", "-"))(_command)


def main(arguments: list[str] | None = None) -> None:
    logger, handler = logging.getLogger("sidelong"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        app(arguments, prog_name="sidelong")
    except SidelongError as error:
        complain(str(error))
        sys.exit(2)
    except MemoryError:
        complain("This machine ran out of memory. Use a larger one, or divide the exam.")
        sys.exit(2)
    finally:
        logger.removeHandler(handler)
