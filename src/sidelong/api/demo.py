"""A simulated class and a course with planted copying, as files to copy and as a screening."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from sidelong.api.results import FILES, Screening
from sidelong.api.screen import screen
from sidelong.compute.blocks import Progress
from sidelong.output import check_writable, write_files
from sidelong.readers import read
from sidelong.readers.course import read_course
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

COURSE, COURSE_RESULTS, COURSE_TRUTH = "course", "course-results", "course-truth.csv"
_STUDENTS, _QUIZZES, _QUIZ_ITEMS, _ABSENT = 40, 6, 12, 0.04
# A copier, a source, the share copied and on which quizzes.
_PLANTED_IN_COURSE = ((3, 4, 0.75, range(_QUIZZES)), (20, 31, 1.0, (1, 2, 4)))


def demo(folder: Path | str = "sidelong-demo", *, progress: Progress | None = None) -> Screening:
    """Screen a simulated class in which two pairs and a ring of four share answers.

    The folder gets the results, the inputs (responses.csv, key.csv, seats.csv) and truth.csv.
    It also gets six short quizzes in `course`, and their screening in `course-results`.
    """
    folder = Path(folder)
    check_writable(folder, FILES)
    check_writable(folder / COURSE_RESULTS, FILES)
    write_files(folder, class_files() | course_files(), kind="demo class")
    exam = read(folder / "responses.csv", key=folder / "key.csv")
    result = screen(exam, seats=folder / "seats.csv", progress=progress)
    result.save(folder)
    screen(read_course(folder / COURSE), progress=progress).save(folder / COURSE_RESULTS)
    return result


def class_files() -> dict[str, pl.DataFrame]:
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


def course_files() -> dict[str, pl.DataFrame]:
    rng, files, truth = np.random.default_rng(_SEED), {}, []
    term = simulate(people=_STUDENTS, items=_QUIZZES * _QUIZ_ITEMS, seed=_SEED).exam
    term = replace(term, ids=pl.Series("id", [f"C{n + 101}" for n in range(_STUDENTS)]))
    items = tuple(f"q{number + 1}" for number in range(_QUIZ_ITEMS))
    for number, columns in enumerate(np.split(np.arange(term.n_items), _QUIZZES)):
        quiz, name = replace(term.take_items(columns), items=items), f"week{number + 1}"
        present = rng.random(_STUDENTS) >= _ABSENT
        for copier, source, share, quizzes in _PLANTED_IN_COURSE:
            if number in quizzes:
                planted = plant_copying(quiz, [copier], [source], share=share, rng=rng)
                quiz, present[[copier, source]] = planted.exam, True
                truth.append(planted.truth.select(pl.lit(name).alias("exam"), pl.all()))
        files[f"{COURSE}/{name}.csv"] = response_table(quiz).filter(present)
        files[f"{COURSE}/{name}_key.csv"] = key_table(quiz)
    return files | {COURSE_TRUTH: pl.concat(truth)}
