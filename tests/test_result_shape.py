"""`gain`, `people`, `groups` and `cut-point` save and anonymise as `screen` does."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import sidelong
from sidelong.simulation import plant_copying

GAIN = "--suspect-items secret0:secret39"
VERSION_1_KEYS = {
    "gain.json": "settings inputs people_tested people_flagged notes",
    "clusters.json": "method settings inputs notes",
    "cut-point.json": "method cut sensitivity specificity false_positive_rate auc positives "
    "negatives tied_cuts prevalence cost_ratio notes",
}


@pytest.fixture
def exam_files(tmp_path):
    """Everything that was typed holds the word "secret". The weakest copied 40 items."""
    exam = sidelong.simulate(people=90, items=80, seed=4).exam
    order, suspect = np.argsort(exam.scores), exam.take_items(range(40))
    rng = np.random.default_rng(0)
    copied = plant_copying(suspect, [order[0]], [order[-5]], share=1, rng=rng).exam.answers
    letters, items = np.array(list("ABCD")), [f"secret{n}" for n in range(80)]
    answers = letters[np.hstack([copied, exam.answers[:, 40:]])]
    answers[order[40], :40] = ""
    rooms = np.arange(90) % 3
    rooms[order[0]] = rooms[order[-5]]
    about = {
        "id": "secret-" + exam.ids,
        "name": "Secret " + exam.ids,
        "room": [f"Secret hall {n}" for n in rooms],
    }
    pl.DataFrame(about).hstack(pl.DataFrame(answers, items)).write_csv(tmp_path / "secret.csv")
    key = pl.DataFrame({"item": items, "key": letters[exam.key.argmax(axis=1)]})
    key.write_csv(tmp_path / "secret-key.csv")


@pytest.mark.parametrize(
    "command",
    [
        f"gain {GAIN} --group room",
        "people --change-points",
        "groups --method clusters --bound each --alpha 0.3",
        "groups --method centres --group room",
        f"groups --method sources --group room --index gbt --bound each {GAIN}",
        f"cut-point {GAIN} --replications 2",
    ],
)
def test_an_anonymised_result_holds_nothing_that_was_typed(run, exam_files, tmp_path, command):
    name, *options = command.split()
    code, printed = run(
        name, "secret.csv", "--key", "secret-key.csv", *options, "--anonymize", "--out", "out"
    )
    assert code == 0, printed
    files = {path.name: path.read_text() for path in (tmp_path / "out").glob("[!.]*")}
    assert not [
        name for name, text in {**files, "printed": printed}.items() if "secret" in text.lower()
    ]
    [codes] = (tmp_path / "out-private").glob("*-codes.csv")
    known = set(pl.read_csv(codes)["code"])
    for table in map(pl.read_csv, (tmp_path / "out").glob("*.csv")):
        for column in table.select(pl.col("^(ids?|id_a|id_b|copier|source)$")):
            assert len(column) and set(";".join(column).split(";")) <= known
    for file in files.keys() & VERSION_1_KEYS.keys():
        summary = json.loads(files[file])
        assert summary["format_version"] == 1 and set(VERSION_1_KEYS[file].split()) <= set(summary)


def test_a_cut_from_scores_hides_its_files_name(run, tmp_path):
    (tmp_path / "secret.csv").write_text("secret,label\n1,0\n2,1\n")
    code, printed = run(
        "cut-point", "secret.csv", "--score-column", "secret", "--anonymize", "--out", "out"
    )
    assert code == 0 and "secret" not in printed + (tmp_path / "out/cut-point.json").read_text()


def test_gain_shows_names_and_centres(exam_files, tmp_path):
    exam = sidelong.read(tmp_path / "secret.csv", tmp_path / "secret-key.csv")
    found = sidelong.analyse_gain(exam, "secret0:secret39", group="room")
    first = found.tables["gain"].row(0, named=True)
    assert first["name"] == first["id"].replace("secret-", "Secret ") and "hall" in first["centre"]
    [untested] = (note for note in found.notes if note.code == "gain.untested")
    assert untested.people == tuple(found.table.filter(suspect_answered=0)["id"])


def test_double_marks_are_counted_alike_by_people_and_screen():
    sheets = [list(row) for row in ("ABCD", "ABCA", "BBCD", "ACCD", "ABDD", "DBCD")]
    sheets[0][:2] = "BD", None
    exam = sidelong.from_array(sheets, "ABCD")
    assert sidelong.people(exam)["blanks"][0] == sidelong.screen(exam).people["blanks"].max() == 1


def test_a_kind_of_model_is_fitted_to_each_version():
    exam = sidelong.simulate(people=60, items=30, copiers=0.02, copied=1, seed=1).exam
    versions = replace(
        exam, version=np.arange(60) // 59, keys=exam.keys.repeat(2, 0), version_names=("X", "Y")
    )
    found = sidelong.screen(versions, model="nominal", indices="gbt")
    assert found.pairs.filter("flagged")["gbt"].to_list() == [30]
