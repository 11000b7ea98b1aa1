"""Dividing pairs into blocks, and running the blocks on threads or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.data.arguments import check_count
from sidelong.data.errors import SidelongError
lazy from sidelong.compute.cluster import Cluster

# Called with a stage's name, the work done and the work in all.
Progress = Callable[[str, int, int], None]

_MOST_THREADS = 4_096


class Block(NamedTuple):
    """The unordered pairs (a, b) with a in [first, last), b in [start, stop) and a < b."""

    first: int
    last: int
    start: int
    stop: int

    @property
    def area(self) -> int:
        return (self.last - self.first) * (self.stop - self.start)

    def pairs(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        a, b = np.mgrid[self.first : self.last, self.start : self.stop]
        return a[a < b], b[a < b]

    def quarters(self) -> list[Block]:
        """Smaller blocks that cover the same pairs."""
        middle, centre = (self.first + self.last) // 2, (self.start + self.stop) // 2
        halves = product(
            ((self.first, middle), (middle, self.last)), ((self.start, centre), (centre, self.stop))
        )
        return [Block(*one, *other) for one, other in halves if one <= other]


def pair_blocks(start: int, stop: int, size: int) -> Iterator[Block]:
    """Blocks that cover each pair of the rows from `start` to `stop` once."""
    for first in range(start, stop, size):
        for other in range(first, stop, size):
            yield Block(first, min(first + size, stop), other, min(other + size, stop))


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True)
class Scheduler:
    """Where work runs: on `threads` threads (all cores if None), or on a Dask `client`."""

    threads: int | None = None
    client: Any = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        check_count("threads", self.threads, 1, _MOST_THREADS)
        if not (self.progress is None or callable(self.progress)):
            raise SidelongError("compute.progress", given=self.progress)
        if not (self.client is None or hasattr(self.client, "submit")):
            raise SidelongError("compute.client", given=self.client)

    def map[Shared, Task, Outcome](
        self,
        work: Callable[[Shared, Task], Outcome],
        shared: Shared,
        tasks: Iterable[Task],
        stage: str,
    ) -> Iterator[Outcome]:
        """Yield `work(shared, task)` in task order, holding only a few outcomes at a time."""
        tasks = list(tasks)
        run = self._on_threads if self.client is None else self._on_cluster
        for done, outcome in enumerate(run(work, shared, tasks), start=1):
            if self.progress:
                self.progress(stage, done, len(tasks))
            yield outcome

    def _on_threads(self, work: Callable[..., Any], shared: Any, tasks: list[Any]) -> Iterator[Any]:
        threads = self.threads or available_cores()
        if threads == 1 or len(tasks) == 1:
            yield from (work(shared, task) for task in tasks)
            return
        with ThreadPoolExecutor(threads) as pool:
            yield from _in_order(lambda task: pool.submit(work, shared, task), tasks, 4 * threads)

    def _on_cluster(self, work: Callable[..., Any], shared: Any, tasks: list[Any]) -> Iterator[Any]:
        yield from _in_order(self._cluster.submitter(work, shared), tasks, 8 * self._cluster.slots)

    @cached_property
    def _cluster(self) -> Cluster:
        return Cluster(self.client)


def _in_order(submit: Callable[[Any], Future[Any]], tasks: list[Any], ahead: int) -> Iterator[Any]:
    waiting: deque[Future[Any]] = deque()
    try:
        for task in tasks:
            waiting.append(submit(task))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
