"""Results as zip files."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from sidelong.app.runs import Run
from sidelong.output import private_folder

# Beside the files, so that the course file which a result holds finds them in the zip too.
_RESULTS = Path("../results")


def zipped(run: Run, part: str, **hidden: Any) -> IO[bytes]:
    """`part` is "everything", "anonymised", or "codes" for who has which code in that."""
    private = private_folder(_RESULTS)
    parts = {
        "everything": {"results": _RESULTS, "files": run.inputs},
        "anonymised": {"anonymised": _RESULTS},
        "codes": {"private": private},
    }
    try:
        run.result.save(_RESULTS, anonymize=part != "everything", **hidden)
        return _archive(parts[part])
    finally:
        for folder in (_RESULTS, private):
            shutil.rmtree(folder, ignore_errors=True)


def _archive(folders: Mapping[str, Path]) -> IO[bytes]:
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, folder in folders.items():
            for path in sorted(folder.rglob("*")):
                archive.write(path, name / path.relative_to(folder))
    file.seek(0)
    return file
