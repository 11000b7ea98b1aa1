"""A damaged file gives a sound Exam or a SidelongError, and nothing else."""

import contextlib
import os
import random

import pytest
from readers import one_exam
from readers.one_exam import LAYOUTS, as_csv, make_class

from sidelong import SidelongError, read
from sidelong.data.exam import DOUBLE_MARK
from sidelong.readers import description

ROUNDS = int(os.environ.get("SIDELONG_DAMAGE_ROUNDS", "12"))
STUDENTS = make_class(8, 9)
JUNK = ['"', ",", ";", "\t", "\n", "\r", "\0", " ", "", "KEY", "id", "NA", "-", "AB", "²", "1e999"]
JUNK += ["é", "<p>", "[", "version", "item", "key", "A|B", "9" * 30, "0", "*", "Total", "\ufeff"]


def damaged_rows(rows, rng):
    rows = [list(row) for row in rows]
    for _ in range(rng.randint(1, 3)):
        row = rng.choice([rows[0], rng.choice(rows)])
        place = rng.randrange(len(row) or 1)
        kind = rng.randrange(7)
        if kind < 2:
            row[place : place + 1] = [rng.choice(JUNK)]
        elif kind == 2:
            rows = [each[:place] + each[place + 1 :] for each in rows]
        elif kind == 3:
            rows.insert(rng.randrange(len(rows)), list(row))
        elif kind == 4:
            junk = rng.choice(JUNK)
            for each in rows[1:]:
                each[place : place + 1] = [junk]
        elif kind == 5:
            rows = rows[: rng.randint(1, len(rows))]
        else:
            rows = rows[1:] or rows
    return as_csv(rows, escapechar="\\").encode()


def damaged_bytes(data, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 1, 1, 5, 40, len(data)])
        filling = rng.choice([b"", rng.choice(JUNK).encode(), rng.randbytes(2)])
        data = data[:start] + filling + data[end:]
    return data


def read_soundly(path, **options):
    with contextlib.suppress(SidelongError):
        exam = read(path, **options)
        assert exam.ids.n_unique() == exam.n_people == exam.ids.count() > 0
        assert len(set(exam.items)) == exam.n_items == len(exam.options) > 0
        assert ((exam.answers >= DOUBLE_MARK) & (exam.answers < exam.option_counts)).all()
        assert exam.version is None or exam.version.min() >= 0
        assert description.overview(exam)
        assert len(list(description.item_rows(exam))) == exam.n_items


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.__name__)
def test_damaged_answers(layout, save):
    written = layout(STUDENTS)
    for seed in range(ROUNDS):
        rng = random.Random(f"{layout.__name__} {seed}")
        if seed % 2 and not written.lines:
            data = damaged_rows(written.rows, rng)
        else:
            data = damaged_bytes(written.data(), rng)
        options = {k: v for k, v in written.options.items() if k != "key" or seed % 3}
        read_soundly(save(data), **options)


NAMES = [f"Q{i + 1}" for i in STUDENTS.items]
SIDE_FILES = {
    "key": [["version", "item", "key"], *([v, n, "A"] for v in "AB" for n in NAMES)],
    "version_map": [
        ["version", "item", "position", "options"],
        *([v, n, n[1:], "BADC"] for v in "AB" for n in NAMES),
    ],
    "seats": [
        ["id", "room", "row", "seat"],
        *([p, "x", "B", n] for n, p in enumerate(STUDENTS.ids)),
    ],
    "teams": [["id", "team"], *([p, n // 2] for n, p in enumerate(STUDENTS.ids))],
}


@pytest.mark.parametrize("role", SIDE_FILES)
def test_damaged_side_files(role, save):
    people = [[p, "AB"[n % 2], *row] for n, (p, row) in enumerate(STUDENTS.sheets)]
    path = save([["id", "version", *NAMES], *people])
    for seed in range(2 * ROUNDS):
        rng = random.Random(f"{role} {seed}")
        rows = SIDE_FILES[role]
        data = damaged_rows(rows, rng) if seed % 2 else damaged_bytes(as_csv(rows).encode(), rng)
        read_soundly(
            path, **{"key": STUDENTS.key if seed % 3 else None, role: save(data, "side.csv")}
        )


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_damaged_binary_files(suffix, tmp_path, save):
    import polars as pl

    frame = pl.read_csv(one_exam.key_row(STUDENTS).data(), infer_schema=False)
    path = tmp_path / f"whole.{suffix}"
    (frame.write_excel if suffix == "xlsx" else frame.write_parquet)(path)
    for seed in range(ROUNDS):
        read_soundly(save(damaged_bytes(path.read_bytes(), random.Random(seed))))
