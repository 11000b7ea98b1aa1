"""Sending work to a Dask cluster, each large array only once.

Data travels as the result of a task and is never scattered. Dask's memory manager drops the spare
copies of scattered data, which is then lost with its last worker; a task is simply run again.
"""

import pickle
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

import cloudpickle
import numpy as np

_LARGE_ARRAY = 1 << 16  # bytes


@dataclass(frozen=True, eq=False)
class Cluster:
    client: Any
    # By id, with the array, so that the id stays its own. Workers forget it when this is dropped.
    sent: dict[int, tuple[Any, Future[Any]]] = field(default_factory=dict)

    @property
    def slots(self) -> int:
        return max(sum(self.client.nthreads().values()), 1)

    def submitter(self, work: Callable[[Any, Any], Any], shared: Any) -> Callable[[Any], Any]:
        """A function that starts `work(shared, task)` for a task, and returns its future."""
        arrays: list[Future[Any]] = []

        def set_aside(part: Any) -> int | None:
            if not (isinstance(part, np.ndarray) and part.nbytes >= _LARGE_ARRAY):
                return None
            if id(part) not in self.sent:
                self.sent[id(part)] = part, self._send(part)
            arrays.append(self.sent[id(part)][1])
            return len(arrays) - 1

        packed = BytesIO()
        _Packer(packed, set_aside).dump((work, shared))
        job = self._send(_Shipment(packed.getvalue()))
        return lambda task: self.client.submit(
            _Shipment.run, job, _Parcel(task), *arrays, pure=False
        )

    def _send(self, content: Any) -> Future[Any]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(_opened, _Parcel(content), pure=False)


@dataclass(frozen=True)
class _Parcel:
    """Keeps Dask from taking a tuple apart."""

    content: Any


def _opened(parcel: _Parcel) -> Any:
    return parcel.content


class _Shipment:
    """Pickled work without its large arrays, which each worker puts together once."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed
        self.whole: tuple[Callable[[Any, Any], Any], Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Shipment, (self.packed,)

    def run(self, task: _Parcel, *arrays: Any) -> Any:
        if self.whole is None:
            self.whole = _Unpacker(BytesIO(self.packed), arrays).load()
        work, shared = self.whole
        return work(shared, task.content)


class _Packer(cloudpickle.Pickler):
    def __init__(self, file: BytesIO, set_aside: Callable[[Any], int | None]) -> None:
        super().__init__(file)
        self.set_aside = set_aside

    def persistent_id(self, part: Any) -> int | None:
        return self.set_aside(part)


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: BytesIO, arrays: tuple[Any, ...]) -> None:
        super().__init__(file)
        self.arrays = arrays

    def persistent_load(self, number: int) -> Any:
        return self.arrays[number]
