"""Where a result and its codes go, and whether they can."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

from sidelong.data.errors import SidelongError
from sidelong.output import Content, check_writable, private_folder
from sidelong.report.anonymity import Aliases


def mapping_file(folder: Path | str, kind: str) -> Path:
    """Beside the folder `results`, it is results-private/KIND-codes.csv."""
    return private_folder(folder) / _file(kind, "codes")


def private_files(aliases: Aliases, kind: str) -> dict[str, Content]:
    tables = {"codes": aliases.mapping, "labels": aliases.labels}
    return {_file(kind, name): table for name, table in tables.items() if table.height}


def check_folder(
    folder: Path | str,
    names: Iterable[str],
    inputs: Iterable[Path],
    *,
    kind: str,
    anonymize: bool = False,
) -> None:
    """Refuse before the work what saving would refuse after it."""
    places, inputs = {Path(folder): names}, tuple(inputs)
    if anonymize:
        places[private_folder(folder)] = [_file(kind, "codes")]
    for place, files in places.items():
        try:
            check_writable(place, files, inputs)
            nearest = next(each for each in (place, *place.parents) if each.exists())
            TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise SidelongError(
                "saving.cannot_write", place=place, reason=error.strerror
            ) from error


def _file(kind: str, table: str) -> str:
    return f"{kind.replace(' ', '-')}-{table}.csv"
