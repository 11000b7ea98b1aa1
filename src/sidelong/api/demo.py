"""A simulated class with planted copying, as files to copy and as a screening."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from sidelong.api.results import FILES, Screening
from sidelong.api.screen import screen
from sidelong.compute.blocks import Progress
from sidelong.output import check_writable, write_files
from sidelong.readers import read
from sidelong.simulation import plant_copying, simulate
from sidelong.simulation.files import key_table, response_table

_ROOMS, _ROWS, _SEATS, _ITEMS = ("North", "South"), 6, 10, 60
_SEED = 1
# Copiers, sources, the share copied and the pattern. People are numbered along the rows of seats.
_PLANTED = (
    ([13], [14], 0.6, "scattered"),
    ([47], [37], 0.45, "run"),
    ([83, 85, 94], [84, 84, 84], 0.7, "scattered"),
)


def demo(folder: Path | str = "sidelong-demo", *, progress: Progress | None = None) -> Screening:
    """Screen a simulated class in which two pairs and a ring of four share answers.

    The folder gets the results, the inputs (responses.csv, key.csv, seats.csv) and truth.csv.
    """
    folder = Path(folder)
    check_writable(folder, FILES)
    write_files(folder, _class_files(), kind="demo class")
    exam = read(folder / "responses.csv", key=folder / "key.csv")
    result = screen(exam, seats=folder / "seats.csv", progress=progress)
    result.save(folder)
    return result


def _class_files() -> dict[str, pl.DataFrame]:
    room, row, seat = np.indices((len(_ROOMS), _ROWS, _SEATS)).reshape(3, -1)
    rng = np.random.default_rng(_SEED)
    ids = pl.Series("id", [f"S{number + 101}" for number in rng.permutation(len(room))])
    exam = replace(simulate(people=len(ids), items=_ITEMS, seed=_SEED).exam, ids=ids)
    truth = []
    for copiers, sources, share, pattern in _PLANTED:
        planted = plant_copying(exam, copiers, sources, share=share, pattern=pattern, rng=rng)
        exam = planted.exam
        truth.append(planted.truth)
    seats = {"id": ids, "room": np.array(_ROOMS)[room], "row": row + 1, "seat": seat + 1}
    return {
        "responses.csv": response_table(exam).sort("id"),
        "key.csv": key_table(exam),
        "seats.csv": pl.DataFrame(seats),
        "truth.csv": pl.concat(truth),
    }
