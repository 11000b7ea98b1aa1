"""Printing to the terminal, where users' text is never markup or a control code."""

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, TextIO

from rich.console import Console
lazy from rich import box, progress
lazy from rich.table import Column, Table

from sidelong.data.errors import SidelongError
lazy from sidelong.compute.blocks import Progress

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SECONDS_BEFORE_BAR = 1.0


def _console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str = "", *, style: str | None = None) -> None:
    _console().print(_printable(text), style=style, soft_wrap=True)


def complain(text: str) -> None:
    with suppress(OSError):  # there is nowhere left to say so
        _console(stderr=True).print(f"Error: {_printable(text)}", style="red", soft_wrap=True)


class _Watched:
    """Standard output that remembers a failure, so that the work and its saving go on."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        try:
            self._stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
            self._stream.flush()
        except OSError as failure:
            self.failure = failure
            # Python would otherwise try what is left in the buffer again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
        return len(text)


@contextmanager
def watched_output() -> Iterator[None]:
    """A reader that has gone, as `head` does, is no error. A full disk is one."""
    if sys.stdout is None:
        yield
        return
    output: Any = _Watched(sys.stdout)
    try:
        with redirect_stdout(output):
            yield
    finally:
        if output.failure and not isinstance(output.failure, BrokenPipeError):
            raise SidelongError("terminal.cannot_print", reason=output.failure.strerror)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    columns = (Column(_printable(name), overflow="fold") for name in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*("" if cell is None else _printable(str(cell)) for cell in row))
    _console().print(table)


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"Note: {note}")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress callback that shows a bar, with the time left, once work takes a while."""
    console = _console(stderr=True)
    bar = progress.Progress(console=console, transient=True, disable=not console.is_terminal)
    stages: dict[str, progress.TaskID] = {}
    began = time.monotonic()

    def report(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            stages[stage] = bar.add_task(stage, total=total)
        bar.update(stages[stage], completed=done, total=total, visible=done < total)
        if time.monotonic() - began > _SECONDS_BEFORE_BAR:
            bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
