"""All that one server holds, and the two long jobs that it does."""

import shutil
from collections.abc import Callable
from pathlib import Path
from threading import Event, RLock
from typing import Any

from flask import current_app

from sidelong.api.compare import compare
from sidelong.api.comparison import Comparison
from sidelong.api.screen import screen
from sidelong.app.jobs import Job
from sidelong.app.plan import Planner, Setup
from sidelong.app.runs import Attempt, History, Run, copy_inputs, for_page
from sidelong.app.uploads import UNUSED
from sidelong.app.workspace import Workspace
from sidelong.compute.blocks import Progress
from sidelong.data.course import Course
from sidelong.data.errors import SidelongError

_GETTING_READY = "Getting ready. This is slow only the first time after installing"


class State:
    """Requests take turns under `lock`. A job takes it only to keep its result."""

    def __init__(self, folder: Path, compiled: Event) -> None:
        self.files = folder / "files"
        self.files.mkdir()
        self.lock, self.stopping = RLock(), Event()
        self.workspace, self.history = Workspace(), History()
        self.job: Job | None = None
        self.run: Run | None = None
        self.comparison: Comparison | None = None
        self.compared: Attempt | None = None  # the files and settings of the comparison
        self.suspects = ("", "")
        self._compiled, self._planner = compiled, Planner(self.workspace)

    @property
    def busy(self) -> bool:
        return self.job is not None and self.job.running

    def plan(self) -> Setup:
        return self._planner.plan()

    def attempt(self) -> Attempt | None:
        """The screening that the files and settings now stand for."""
        if (course := self.plan().course) is None:
            return None
        return Attempt.of(course, {each.file: each.sha256 for each in self.workspace.files})

    def start_screening(self) -> None:
        course, attempt = self._course(), self.attempt()
        assert attempt
        used = [each.file for each in self.workspace.files if each.role != UNUSED]
        inputs = copy_inputs(used, self.plan().text)
        caution = self.history.caution("app.screened_again", attempt)

        def work(progress: Progress) -> Run:
            try:
                result = screen(course, progress=progress)
                progress("Writing the report", 0, 0)
                return Run.of(attempt, result, inputs, caution)
            except BaseException:
                shutil.rmtree(inputs, ignore_errors=True)
                raise

        def keep(run: Run) -> None:
            with self.lock:
                self._forget_run()
                self.run = run
                self.history.attempts.add(attempt)

        self._start(Job("Screening", "setup.page", "results.report"), work, keep)

    def start_comparison(self, copier: str, source: str) -> None:
        course, self.suspects = self._course(), (copier, source)
        attempt = self.attempt()

        def keep(comparison: Comparison) -> None:
            self.comparison, self.compared = comparison, attempt

        self._start(
            Job("Comparing", "results.compare", "results.pair"),
            lambda progress: for_page(compare(course, copier, source, progress=progress)),
            keep,
        )

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def clear(self) -> None:
        for upload in self.workspace.files:
            self.workspace.remove(upload)
        self._forget_run()
        self.comparison, self.suspects = None, ("", "")

    def _forget_run(self) -> None:
        if self.run:
            shutil.rmtree(self.run.inputs, ignore_errors=True)
        self.run = None

    def _course(self) -> Course:
        if (course := self.plan().course) is None:
            raise SidelongError("app.not_ready")
        return course

    def _start(self, job: Job, work: Callable[[Progress], Any], keep: Callable[..., None]) -> None:
        def when_compiled(progress: Progress) -> Any:
            while not self._compiled.wait(0.1):
                progress(_GETTING_READY, 0, 0)
            progress("Learning which answers are common", 0, 0)
            return work(progress)

        self.job = job
        job.start(when_compiled, keep)


def current() -> State:
    return current_app.extensions["sidelong"]
