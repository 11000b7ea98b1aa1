"""Saving results that may be anonymised, with the mapping outside the folder that gets shared."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryFile

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Source
from sidelong.output import Content, check_writable, write_files
from sidelong.report.anonymity import Aliases


def mapping_file(folder: Path | str, kind: str) -> Path:
    """Beside the folder `results`, it is results-private/KIND-codes.csv."""
    folder = Path(folder)
    if folder.name in ("", ".."):
        folder = folder.resolve()
    return folder.parent / f"{folder.name}-private" / f"{kind}-codes.csv"


def check_folder(
    folder: Path | str, names: Iterable[str], inputs: list[Path], *, kind: str, anonymize: bool
) -> None:
    """Refuse before the work what saving would refuse after it."""
    places = {Path(folder): names}
    if anonymize:
        mapping = mapping_file(folder, kind)
        places[mapping.parent] = [mapping.name]
    for place, files in places.items():
        try:
            check_writable(place, files, inputs)
            nearest = next(each for each in (place, *place.parents) if each.exists())
            TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise SidelongError(
                f"Cannot write to {place}: {error.strerror}. Choose another place with --out."
            ) from error


def save_results(
    folder: Path | str,
    files: Mapping[str, Content],
    *,
    kind: str,
    sources: Iterable[Source],
    aliases: Aliases | None,
) -> Path:
    inputs = [source.path for source in (sources if aliases is None else aliases.real_sources)]
    if aliases is not None:
        check_writable(folder, files, inputs)
        mapping = mapping_file(folder, kind)
        write_files(mapping.parent, {mapping.name: aliases.mapping}, kind=kind, inputs=inputs)
    return write_files(folder, files, kind=kind, inputs=inputs)
