"""Person fit."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import sidelong
from sidelong.data.exam import BLANK


@pytest.fixture(scope="module")
def exam(reference):
    return sidelong.read(reference / "responses.csv", key=reference / "key.csv")


@pytest.mark.parametrize("file, suffix", [("nominal", "nominal"), ("twopl", "2pl")])
def test_every_index_matches_aberrance(exam, reference, file, suffix):
    abilities = pl.read_csv(reference / "abilities.csv")[f"theta_{suffix}"]
    ours = sidelong.people(exam, model=reference / f"{file}_items.csv", abilities=abilities)
    theirs = pl.read_csv(reference / "people.csv")
    for name in ("score", "lz", "lz_star", "u3", "ht", "guttman_errors"):
        expected = theirs[f"{name}_{suffix}" if name.startswith("lz") else name].to_numpy()
        assert ours[name].to_numpy() == pytest.approx(expected, abs=1e-10), name


def test_blanks_are_skipped_as_in_the_slow_formulas(exam):
    answers = exam.answers.copy()
    answers[np.random.default_rng(0).random(answers.shape) < 0.2] = BLANK
    exam = replace(exam, answers=answers)
    model = sidelong.fit(exam, "3pl")
    table = sidelong.people(exam, model=model)
    easiness = exam.right.sum(axis=0) / (answers >= 0).sum(axis=0)
    for person, row in enumerate(table.head(15).iter_rows(named=True)):
        items = sorted(np.flatnonzero(answers[person] >= 0), key=lambda item: -easiness[item])
        x, a, b, c = (each[items] for each in (exam.right[person], model.a, model.b, model.c))
        known = 1 / (1 + np.exp(-a * (row["ability"] - b)))
        p, rise = c + (1 - c) * known, (1 - c) * a * known * (1 - known)
        weight, spread = np.log(p / (1 - p)), p * (1 - p)
        corrected = weight - rise / spread * (rise @ weight) / (rise @ (rise / spread))
        assert row["lz"] == pytest.approx((x - p) @ weight / np.sqrt(spread @ weight**2))
        assert row["lz_star"] == pytest.approx((x - p) @ weight / np.sqrt(spread @ corrected**2))
        errors = sum(hard and not easy for easy, hard in combinations(x, 2))
        assert row["guttman_errors"] == errors
        logits = np.log(easiness[items] / (1 - easiness[items]))
        best, worst = logits[: x.sum()].sum(), logits[::-1][: x.sum()].sum()
        assert row["u3"] == pytest.approx((best - logits @ x) / (best - worst))
    assert table["ht"].null_count() == 0


def test_lz_star_is_near_standard_normal_for_honest_people():
    table = sidelong.people(sidelong.simulate(people=4000, items=60, model="2pl", seed=2).exam)
    assert table["lz_star"].mean() == pytest.approx(0, abs=0.15)
    assert table["lz_star"].std() == pytest.approx(1, abs=0.06)


def test_an_undefined_index_says_why(exam):
    answers, key = exam.answers.copy(), exam.key.argmax(axis=1)
    answers[0], answers[1], answers[2] = key, BLANK, (key + 1) % 4
    table = sidelong.people(replace(exam, answers=answers))
    reasons = ["every answer is right", "no answers", "every answer is wrong", None]
    assert table["undefined"].head(4).to_list() == reasons
    assert table.head(3).select("lz", "lz_star", "u3", "ht").null_count().row(0) == (3, 3, 3, 3)


def test_without_a_key_the_columns_stay(exam):
    table = sidelong.people(replace(exam, keys=None))
    assert table.schema == sidelong.people(exam).schema
    assert (table["lz_star"].null_count(), table["u3"].count()) == (0, 0)


def test_versions_are_analysed_apart(exam):
    version = (np.arange(exam.n_people) % 2).astype(np.int32)
    keys = np.concatenate([exam.keys, exam.keys])
    table = sidelong.people(replace(exam, keys=keys, version=version, version_names=("A", "B")))
    assert table[1::2].equals(sidelong.people(exam.take_people(np.flatnonzero(version))))


def test_the_command(run, reference, tmp_path):
    code, printed = run("people", reference / "responses.csv", "--key", reference / "key.csv")
    assert code == 0
    table = pl.read_csv(tmp_path / "sidelong-people/person-fit.csv", infer_schema=False)
    assert table["id"][table["lz_star"].cast(float).arg_min()] in printed


def test_somebody_alone_in_their_version_does_not_stop_the_rest(exam):
    version, keys = (np.arange(exam.n_people) > 0).astype(np.int32), np.concatenate([exam.keys] * 2)
    table = sidelong.people(replace(exam, keys=keys, version=version, version_names=("A", "B")))
    assert table["undefined"].head(2).to_list() == ["nobody else sat this version", None]
