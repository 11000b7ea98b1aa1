"""Replacing many files, in more than one folder, at a single instant.

A work folder holds both sides, `old` and `new`, and the link `shown` to one of them. Each target
first becomes a link through `shown`, which changes nothing that a reader sees. One rename then
turns `shown` to the new side, and the links become plain files again. So a process that dies at
any point leaves all the old files or all the new ones, and `settle` finishes its work.

Where there are no symbolic links, as on Windows and memory sticks, a target is absent while it
would be a link. Some files may then be missing until `settle`, but the two sides never mix.
"""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_OLD, _NEW, _SHOWN, _TARGETS, _NEXT = "old", "new", "shown", "targets.json", ".sidelong-next"


class Switch:
    """The replacement that is worked out in the folder `work`. Its caller holds a lock."""

    def __init__(self, work: Path) -> None:
        self.work = work

    def new_file(self, number: int) -> Path:
        """Where to write the new content of a target. A target without any is removed."""
        (self.work / _NEW).mkdir(parents=True, exist_ok=True)
        return self.work / _NEW / str(number)

    def throw(self, targets: Sequence[Path]) -> None:
        """Show the new side. The first target is the last to go and the first to come back."""
        (self.work / _OLD).mkdir()
        for number, target in enumerate(targets):
            if target.exists():
                _duplicate(target.resolve(), self.work / _OLD / str(number))
        linked = self._show(_OLD)
        names = [os.path.relpath(target, self.work) for target in targets]
        (self.work / _NEXT).write_text(json.dumps(names))
        (self.work / _NEXT).replace(self.work / _TARGETS)
        for number, target in reversed(list(enumerate(targets))):
            target.parent.mkdir(parents=True, exist_ok=True)
            if linked:
                through = self.work / _SHOWN / str(number)
                _link(target, os.path.relpath(through, target.parent.resolve()))
            else:
                target.unlink(missing_ok=True)
        self._show(_NEW)

    def settle(self, folders: Sequence[Path]) -> None:
        """Make plain files of the side that is shown, within `folders`, and remove the work."""
        if (self.work / _TARGETS).exists():
            shown = self.work / _SHOWN
            side = self.work / (shown.readlink() if shown.is_symlink() else shown.read_text())
            names = json.loads((self.work / _TARGETS).read_text())
            targets = [Path(os.path.normpath(self.work / name)) for name in names]
            for number, target in enumerate(targets):
                if any(map(target.is_relative_to, folders)):
                    _restore(side / str(number), target, folders)
            (self.work / _TARGETS).unlink()
        if self.work.exists():
            shutil.rmtree(self.work)

    def _show(self, side: str) -> bool:
        """Turn `shown` to a side, and say whether it is a link."""
        shown = self.work / _SHOWN
        if shown.is_symlink() or (not shown.exists() and _has_links(self.work)):
            _link(shown, side)
            return True
        (self.work / _NEXT).write_text(side)
        (self.work / _NEXT).replace(shown)
        return False


def _has_links(folder: Path) -> bool:
    try:
        (folder / "trial").symlink_to(_OLD)
    except OSError:
        return False
    return os.name == "posix"  # Windows cannot rename over a link to a folder


def _link(path: Path, to: str) -> None:
    path.with_name(_NEXT).symlink_to(to)
    path.with_name(_NEXT).replace(path)


def _duplicate(file: Path, copy: Path) -> None:
    try:
        copy.hardlink_to(file)
    except OSError:
        shutil.copy2(file, copy)


def _restore(file: Path, target: Path, folders: Sequence[Path]) -> None:
    coming = target.with_name(_NEXT)
    if os.path.lexists(coming):
        coming.unlink()
    if target.exists() and not target.is_symlink():
        return
    if file.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        _duplicate(file, coming)
        coming.replace(target)
        return
    if target.is_symlink():
        target.unlink()
    for parent in target.parents:
        if parent in folders:
            break
        with suppress(OSError):  # it still holds something
            parent.rmdir()
