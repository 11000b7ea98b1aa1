"""Connecting to the Dask scheduler that the user names."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sidelong.data.errors import SidelongError

_SECONDS_TO_ANSWER = 5


@contextmanager
def dask_client(address: str | None) -> Iterator[Any]:
    """A client of the scheduler at this address, or None without an address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise SidelongError("compute.no_dask") from error
    try:
        client = Client(address, timeout=_SECONDS_TO_ANSWER, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SidelongError("compute.no_scheduler", address=address) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_ANSWER)
        except TimeoutError as error:
            raise SidelongError("compute.no_workers", address=address) from error
        yield client
