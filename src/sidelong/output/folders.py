"""A folder of results, the list of Sidelong's own files in it, and its private neighbour."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

lazy from filelock import FileLock, Timeout

from sidelong.data.errors import SidelongError
from sidelong.output.contents import Content, checksum, json_text, write_content
from sidelong.output.switch import Switch

# Lists, for each set of results in a folder, the files written and their checksums.
MANIFEST = ".sidelong-files.json"
_LOCK, _WORK, _PRIVATE_WORK = ".sidelong-lock", ".sidelong-saving", ".sidelong-saving-beside"
_EARLIER_WORK = ".writing-*/"  # what a killed run of the first release left
_SECONDS_TO_WAIT = 10


def private_folder(folder: Path | str) -> Path:
    """Beside the folder `results`, it is results-private."""
    folder = Path(folder)
    if folder.name in ("", ".."):
        folder = folder.resolve()
    return folder.parent / f"{folder.name}-private"


def check_writable(folder: Path | str, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse if any of these names in the folder is an input or somebody else's file."""
    folder, inputs = Path(folder), tuple(inputs)
    if folder.exists() and not folder.is_dir():
        raise SidelongError("saving.not_a_folder", place=folder)
    written = _read_manifest(folder).values()
    for name in names:
        path = folder / name
        if _is_input(path, inputs):
            raise SidelongError("saving.is_an_input", place=path)
        if path.exists() and not any(_is_unchanged(path, files.get(name)) for files in written):
            raise SidelongError("saving.not_ours", place=path)


def other_files(folder: Path, kind: str) -> list[str]:
    """What the folder holds beside its set of results of this kind."""
    ours = {MANIFEST, _LOCK, *_read_manifest(folder).get(kind, {})}
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return sorted(name for name in names if name not in ours)


def write_files(
    folder: Path | str,
    files: Mapping[str, Content],
    *,
    kind: str,
    inputs: Iterable[Path] = (),
    private: Mapping[str, Content] | None = None,
) -> Path:
    """Write a set of results, replacing the folder's earlier set of the same `kind`.

    A table is written as CSV; a callable is given the path to write. Names may hold a subfolder.
    The `private` files go to the private folder, at the same instant.
    """
    folder, inputs = Path(folder), tuple(inputs)
    sets = {folder: files} | ({private_folder(folder): private} if private else {})
    try:
        for place, contents in sets.items():
            check_writable(place, contents, inputs)
        with _locked(folder):
            _replace(folder, sets, kind, inputs)
    except OSError as error:
        reason = error.strerror or type(error).__name__
        raise SidelongError("saving.failed", place=folder, reason=reason) from error
    return folder


def write_file(path: Path | str, content: Content, *, inputs: Iterable[Path] = ()) -> Path:
    path = Path(path)
    write_files(path.parent, {path.name: content}, kind=f"file {path.name}", inputs=inputs)
    return path


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / _LOCK).acquire(timeout=_SECONDS_TO_WAIT)
    except Timeout:
        raise SidelongError("saving.busy", place=folder) from None
    with held:
        yield


def _replace(
    folder: Path, sets: Mapping[Path, Mapping[str, Content]], kind: str, inputs: Sequence[Path]
) -> None:
    places = shared, private = folder.resolve(), private_folder(folder).resolve()
    inside, beside = Switch(shared / _WORK), Switch(private / _PRIVATE_WORK)
    for unfinished in (inside, beside):
        unfinished.settle(places)
    for left in shared.glob(_EARLIER_WORK):
        shutil.rmtree(left)
    # Either side may hold real ids, which must not lie in a folder that looks anonymised.
    switch = beside if len(sets) > 1 or kind in _read_manifest(private) else inside
    targets: list[Path] = []
    try:
        for place, files in sets.items():
            check_writable(place, files, inputs)  # another run may have come first
            targets += _stage(switch, len(targets), place.resolve(), files, kind, inputs)
        switch.throw(targets)
    finally:
        try:
            switch.settle(places)
        except KeyboardInterrupt, OSError:
            switch.settle(places)
            raise


def _stage(
    switch: Switch,
    first: int,
    folder: Path,
    files: Mapping[str, Content],
    kind: str,
    inputs: Sequence[Path],
) -> list[Path]:
    """Write one folder's new side, and list its targets: the manifest, new files, stale files."""
    manifest = _read_manifest(folder)
    stale = [
        folder / name
        for name, digest in manifest.get(kind, {}).items()
        if name not in files
        and (folder / name).parent.resolve().is_relative_to(folder)
        and _is_unchanged(folder / name, digest)
        and not _is_input(folder / name, inputs)
    ]
    manifest[kind] = {}
    for number, (name, content) in enumerate(files.items(), first + 1):
        write_content(switch.new_file(number), content)
        manifest[kind][name] = checksum(switch.new_file(number))
    write_content(switch.new_file(first), json_text(manifest))
    return [folder / MANIFEST, *(folder / name for name in files), *stale]


def _read_manifest(folder: Path) -> dict[str, dict[str, str]]:
    try:
        sets = dict(json.loads((folder / MANIFEST).read_bytes()))
        return {kind: dict(files) for kind, files in sets.items()}
    except OSError, ValueError, TypeError:
        return {}


def _is_unchanged(path: Path, digest: str | None) -> bool:
    return digest is not None and path.is_file() and checksum(path) == digest


def _is_input(path: Path, inputs: Iterable[Path]) -> bool:
    return path.exists() and any(source.exists() and path.samefile(source) for source in inputs)
