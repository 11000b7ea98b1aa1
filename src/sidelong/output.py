"""Writing results: whole or not at all, and never over a file that Sidelong did not write."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

import polars as pl

from sidelong.data.errors import SidelongError

Content = str | bytes | pl.DataFrame | Callable[[Path], object]

# Lists, for each set of results in a folder, the files written and their checksums.
MANIFEST = ".sidelong-files.json"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def spreadsheet_safe(table: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = pl.col(pl.String)
    formula = text.str.contains(r"^\s*[=+\-@]") & ~text.str.contains(r"^[+-]?[\d.]*$")
    return table.with_columns(pl.when(formula).then("'" + text).otherwise(text).name.keep())


def check_writable(folder: Path | str, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse if any of these names in the folder is an input or somebody else's file."""
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise SidelongError(f"{folder} is a file, not a folder. Choose another place for results.")
    written = _read_manifest(folder).values()
    for name in names:
        path = folder / name
        if _is_input(path, inputs):
            raise SidelongError(f"{path} is an input. Choose another place for results.")
        if path.exists() and not any(_is_unchanged(path, files.get(name)) for files in written):
            raise SidelongError(
                f"{path} is already there, and Sidelong did not write it or it has been edited. "
                "Move it, or choose another place for results."
            )


def write_files(
    folder: Path | str, files: Mapping[str, Content], *, kind: str, inputs: Iterable[Path] = ()
) -> Path:
    """Write a set of results, replacing the folder's earlier set of the same `kind`.

    A table is written as CSV; a callable is given the path to write. Names may hold a subfolder.
    """
    folder, inputs = Path(folder), tuple(inputs)
    try:
        check_writable(folder, files, inputs)
        folder.mkdir(parents=True, exist_ok=True)
        manifest = _read_manifest(folder)
        stale = [
            folder / name
            for name, digest in manifest.get(kind, {}).items()
            if name not in files
            and (folder / name).resolve().is_relative_to(folder.resolve())
            and _is_unchanged(folder / name, digest)
            and not _is_input(folder / name, inputs)
        ]
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as temporary:
            staging = Path(temporary)
            for name, content in files.items():
                _write(staging / name, content)
            manifest[kind] = {name: checksum(staging / name) for name in files}
            _write(staging / MANIFEST, json.dumps(manifest, indent=1))
            publish = partial(_publish, staging, folder, [*files, MANIFEST], stale)
            try:
                publish()
            except KeyboardInterrupt:
                publish()  # only renames remain, and stopping now would mix two sets
                raise
    except OSError as error:
        raise SidelongError(
            f"Could not write to {folder}: {error.strerror or error}. Choose another place."
        ) from error
    return folder


def write_file(path: Path | str, content: Content, *, inputs: Iterable[Path] = ()) -> Path:
    path = Path(path)
    write_files(path.parent, {path.name: content}, kind=f"file {path.name}", inputs=inputs)
    return path


def _write(path: Path, content: Content) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, pl.DataFrame):
        spreadsheet_safe(content).write_csv(path)
    elif callable(content):
        content(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def _publish(staging: Path, folder: Path, names: list[str], stale: list[Path]) -> None:
    for name in names:
        if (staging / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(folder / name)
    for path in stale:
        path.unlink(missing_ok=True)


def _read_manifest(folder: Path) -> dict[str, dict[str, str]]:
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _is_unchanged(path: Path, digest: str | None) -> bool:
    return digest is not None and path.is_file() and checksum(path) == digest


def _is_input(path: Path, inputs: Iterable[Path]) -> bool:
    return path.exists() and any(source.exists() and path.samefile(source) for source in inputs)
