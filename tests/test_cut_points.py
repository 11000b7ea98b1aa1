"""Cut points and ROC curves."""

import json

import numpy as np
import polars as pl
import pytest

import sidelong
from sidelong import SidelongError, cut_point
from sidelong.api.cut_points import cut_point_from_exam, cut_point_from_file


@pytest.mark.parametrize(
    "method, theirs, ratio",
    [("youden", "Youden", None), *(("cost_benefit", "CB", r) for r in (1, 0.25))],
)
def test_cuts_equal_those_of_optimal_cutpoints(reference, method, theirs, ratio):
    expected = pl.read_csv(reference / "cutpoints_expected.csv").filter(method=theirs)
    expected = (expected.filter(cost_ratio=ratio) if ratio else expected).sort("cut")
    found = cut_point_from_file(reference / "cutpoints.csv", method, cost_ratio=ratio)
    assert list(found.tied_cuts) == expected["cut"].to_list()
    for name in ("cut", "sensitivity", "specificity"):
        assert getattr(found, name) == pytest.approx(expected[name][-1], abs=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_against_trying_every_cut_and_every_pair(seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(60) < 15
    scores = np.round(rng.normal(labels * 1.0), 1)
    copiers, honest = scores[labels], scores[~labels]
    costs = {
        cut: round(3 * 0.9 * np.mean(honest >= cut) + 0.1 * np.mean(copiers < cut), 10)
        for cut in scores
    }
    found = cut_point(scores, labels, "cost_benefit", prevalence=0.1, cost_ratio=3)
    assert found.cut == max(cut for cut in costs if costs[cut] == min(costs.values()))
    wins = [(one > other) + (one == other) / 2 for one in copiers for other in honest]
    assert found.auc == pytest.approx(np.mean(wins))


def test_min_score_takes_the_lower_point_of_the_copiers_minima():
    replications = np.repeat(np.arange(21), 3)
    scores, labels = replications + np.tile([0.0, 50.0, -5.0], 21), np.tile([1, 1, 0], 21)
    found = cut_point(scores, labels, "min_score", replications=replications)
    assert found.cut == pytest.approx(1.0)
    assert found.false_positive_rate == pytest.approx(15 / 21)


def test_missing_values_are_dropped_and_words_are_labels():
    found = cut_point([1, 2, None, 3, 4], ["no", "Honest", "yes", None, "TRUE"])
    assert (found.cut, found.positives, found.negatives) == (4, 1, 2)
    assert "left out: 2" in found.notes[0]


@pytest.mark.parametrize(
    "scores, labels, options, message",
    [
        ([1, 2], [1, 1], {}, "both kinds"),
        ([1, 2], [1, 2], {}, "A label is 2"),
        ([1, 2, 3], [0, 1], {}, "one label"),
        (["a", "b"], [0, 1], {}, "must be numbers"),
        ([1, 2], [0, 1], {"method": "min_score"}, "replication id"),
        ([1, 2], [0, 1], {"method": "best"}, "no method"),
        ([1, 2], [0, 1], {"cost_ratio": 2}, "play no part"),
        ([1, 2], [0, 1], {"method": "cost_benefit", "prevalence": 5}, "between 0 and 1"),
    ],
)
def test_bad_requests_are_explained(scores, labels, options, message):
    with pytest.raises(SidelongError, match=message):
        cut_point(scores, labels, **options)


def test_a_simulated_cut_has_its_false_positive_rate_on_new_honest_people():
    exam = sidelong.simulate(people=3000, items=40, model="2pl", seed=1).exam
    suspect = exam.items[:20]
    little, much = (
        cut_point_from_exam(exam, suspect, copied=share, replications=5) for share in (0.2, 0.9)
    )
    assert 0.5 < little.auc < much.auc - 0.1
    rate = (sidelong.gain(exam, suspect)["signed_kl"] >= much.cut).mean()
    assert rate == pytest.approx(much.false_positive_rate, abs=0.025)


def test_the_command(run, reference, tmp_path):
    code, printed = run("cut-point", reference / "cutpoints.csv", "--out", "out")
    assert code == 0
    assert "False-positive rate" in printed
    assert (tmp_path / "out/roc.svg").read_bytes().startswith(b"<svg")
    assert json.loads((tmp_path / "out/cut-point.json").read_text())["positives"] == 120
    files = (reference / "responses.csv", "--key", reference / "key.csv")
    options = ("--suspect-items", "q1:q16", "--method", "min-score", "--replications", 10)
    code, printed = run("cut-point", *files, *options)
    assert code == 0
    assert "10 simulated copies of 300 people" in printed
    (tmp_path / "bad.csv").write_text("score,label\n1,0\n2,maybe\n")
    code, printed = run("cut-point", "bad.csv")
    assert code == 2
    assert "row 3" in printed
