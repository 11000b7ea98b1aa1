"""Filling Numba's cache while the user picks files.

It has a process of its own, because a thread that compiles would hold up the page.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

lazy from sidelong.api.compare import compare
lazy from sidelong.api.screen import screen
lazy from sidelong.simulation import simulate


@contextmanager
def compiling() -> Iterator[Event]:
    """The event is set once the kernels that every screening needs are in the cache.

    It is set too if the process fails: a screening then compiles for itself.
    """
    command, quiet, compiled = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL, Event()
    with subprocess.Popen(command, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet) as process:

        def listen() -> None:
            assert process.stdout
            process.stdout.readline()
            compiled.set()

        Thread(target=listen, daemon=True).start()
        try:
            yield compiled
        finally:
            process.kill()


def _use_every_kernel() -> None:
    exam = simulate(people=40, items=40, copiers=0.05, copied=1.0, seed=1).exam
    screen(exam, threads=1).report()
    print(flush=True)
    screen([exam.take_items(range(20)), exam.take_items(range(20, 40))], threads=1)
    compare(exam, exam.ids[0], exam.ids[1], threads=1)
    screen(simulate(people=1_000, items=40, seed=1).exam, threads=1)  # large enough for pruning


if __name__ == "__main__":
    _use_every_kernel()
