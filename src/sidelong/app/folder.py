"""The private temporary folder that holds students' data while the server runs."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX, _LOCK = "sidelong-app-", "in-use.lock"


@contextmanager
def private_folder() -> Iterator[Path]:
    """A folder that only this user can open. Those that a killed server left go first."""
    _remove_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    try:
        with FileLock(folder / _LOCK):
            try:
                yield folder
            finally:
                _empty(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned() -> None:
    """The system frees a lock when its process ends, however it ends."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError):  # which a lock that is held raises too
            if _is_own(lock.parent):
                with FileLock(lock, blocking=False):
                    _empty(lock.parent)
                shutil.rmtree(lock.parent)


def _empty(folder: Path) -> None:
    """The data goes before the lock's file, by which the next start would know the folder."""
    for part in folder.glob("*/"):
        shutil.rmtree(part, ignore_errors=True)


def _is_own(folder: Path) -> bool:
    return not folder.is_symlink() and (os.name == "nt" or folder.stat().st_uid == os.getuid())
