"""Filling Numba's cache while the user picks files.

It has a process of its own, because a thread that compiles would hold up the page.
"""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def compiling() -> Iterator[subprocess.Popen[bytes]]:
    # If it fails, the first screening compiles for itself and reports the cause.
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        try:
            yield process
        finally:
            process.kill()


def _screen_a_class_and_a_course() -> None:
    from sidelong.api.screen import screen
    from sidelong.simulation import simulate

    exam = simulate(people=40, items=40, copiers=0.05, copied=1.0, seed=1).exam
    screen(exam, threads=1).report()
    screen([exam.take_items(range(20)), exam.take_items(range(20, 40))], threads=1)


if __name__ == "__main__":
    _screen_a_class_and_a_course()
