"""Work that goes on between requests, with progress and a way to cancel."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sidelong.app.failures import note_on
from sidelong.compute.blocks import Progress
from sidelong.data.notes import Note


class _Cancelled(BaseException):
    pass


def wait_for_jobs() -> None:
    """Python aborts if it exits while a thread is in a kernel."""
    for thread in threading.enumerate():
        if thread.name == __name__:
            thread.join()


@dataclass(eq=False)
class Job:
    """`origin` and `destination` are the pages to show if it fails and if it succeeds."""

    title: str
    origin: str
    destination: str
    stage: str = "Starting"
    share: float | None = None
    running: bool = True
    failure: Note | None = None

    def start(self, work: Callable[[Progress], Any], keep: Callable[[Any], None]) -> None:
        threading.Thread(target=self._run, name=__name__, args=(work, keep), daemon=True).start()

    def cancel(self) -> None:
        """The page is free at once; the work ends when it next reports progress."""
        if self.running:
            self.failure, self.running = Note("app.cancelled"), False

    def _run(self, work: Callable[[Progress], Any], keep: Callable[[Any], None]) -> None:
        try:
            outcome = work(self._progress)
            self._progress("Finishing", 0, 0)
            keep(outcome)
        except _Cancelled:
            pass
        except Exception as error:
            self.failure = note_on(error)
        finally:
            self.running = False

    def _progress(self, stage: str, done: int, total: int) -> None:
        if not self.running:
            raise _Cancelled
        self.stage, self.share = stage, done / total if done < total else None
