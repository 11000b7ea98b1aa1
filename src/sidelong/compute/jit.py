"""The Numba settings of every kernel.

Numba's cache does not notice a change to a compiled function in another file, so a kernel
lives in the same file as the compiled functions that it calls.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core import event


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a serial function that releases the GIL and is cached on disk."""
    return _compiled(function, fastmath=False)


def summing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like `kernel`, but sums may be reordered, so that they use vector instructions."""
    return _compiled(function, fastmath={"reassoc", "contract"})


def _compiled(function: Callable[..., Any], fastmath: bool | set[str]) -> Callable[..., Any]:
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return numba.njit(function, cache=True, no_cfunc_wrapper=True, **options)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return numba.njit(function, **options)


@cache
def _announce() -> None:
    logging.getLogger("sidelong").info("Compiling for this machine. Later runs start faster.")


class _Announcer(event.Listener):
    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"].py_func.__module__.startswith("sidelong."):
            _announce()

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
