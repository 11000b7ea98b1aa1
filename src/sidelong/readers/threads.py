"""Spreading column and block work over the threads that Polars may use."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import polars as pl


def in_threads[Task, Result](work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, tasks))


def in_background[Result](work: Callable[[], Result]) -> Future[Result]:
    pool = ThreadPoolExecutor(1)
    result = pool.submit(work)
    pool.shutdown(wait=False)
    return result
