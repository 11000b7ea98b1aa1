"""The command line: it parses arguments and calls the public API."""

import atexit
import gc
import logging
import pkgutil
import sys
from collections import Counter
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from sidelong.cli import commands
from sidelong.cli.anonymizing import safe_error
from sidelong.cli.terminal import complain, say, watched_output
from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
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


class _OnceEach(TyperCommand):
    """An option that takes one value is refused if given twice; the last would win unseen."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = Counter(self.make_parser(ctx).parse_args(args=list(args))[2])
        for option, times in given.items():
            if times > 1 and not option.multiple:
                raise SidelongError("terminal.option_twice", option=option.opts[0])
        return super().parse_args(ctx, args)


for _module in pkgutil.iter_modules(commands.__path__):
    _command = import_module(f"{commands.__name__}.{_module.name}").command
    app.command(_module.name.replace("_", "-"), cls=_OnceEach)(_command)


def main(arguments: list[str] | None = None) -> None:
    # Imports make many objects and little garbage: collecting it was a quarter of a small run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    arguments = sys.argv[1:] if arguments is None else arguments
    logger, handler = logging.getLogger("sidelong"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with watched_output():
            app(arguments, prog_name="sidelong")
    except SidelongError as error:
        complain(safe_error(error.note) if "--anonymize" in arguments else error.note)
        sys.exit(2)
    except MemoryError:
        complain(Note("terminal.out_of_memory"))
        sys.exit(2)
    finally:
        logger.removeHandler(handler)
