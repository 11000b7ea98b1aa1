from dataclasses import replace

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import sidelong
from sidelong import SidelongError
from sidelong.evidence import published
from sidelong.evidence.published import plan_exams
from sidelong.simulation import honest_exam, random_model
from sidelong.statistics.pairs.prepared import prepare

MODEL = random_model("nominal", 50, 4, np.random.default_rng(0))


def honest(people, rng):
    return honest_exam(MODEL, rng.normal(size=people), rng)


def with_clones(people, clones):
    """An honest exam in which the first rows all hold the sheet of a weak person."""
    exam = honest(people, np.random.default_rng(1))
    answers = exam.answers[np.roll(np.argsort(exam.scores, kind="stable"), -4)]
    answers[:clones] = answers[0]
    return replace(exam, answers=answers)


def decide(exam, name, alpha=0.05, threads=1):
    return sidelong.screen(exam, alpha, decide_by=name, model=MODEL, threads=threads)


def listed(pairs):
    return [set(pair) for pair in pairs.select("id_a", "id_b").rows()]


def note_of(result):
    [note] = [note for note in result.notes if "decided in place" in note]
    return note


@pytest.mark.parametrize("name", ["kappa", "gbt", "m4", "s2"])
def test_a_copied_sheet_is_flagged_and_the_raw_p_value_is_kept(name):
    result = decide(with_clones(25, 2), name)
    pairs = result.pairs
    assert listed(pairs.filter("flagged")) == [{"p01", "p02"}]
    assert pairs["flagged"].equals(pairs["p_adjusted"] <= 0.05)
    np.testing.assert_allclose(pairs["log10_p"], pairs[f"{name}_log10_p"], rtol=1e-6)
    assert (
        pairs["log10_p"][0] < np.log10(note_of(result).values["threshold"]) <= pairs["log10_p"][1]
    )
    assert "199 simulated honest exams" in note_of(result)


def test_calibration_keeps_the_promise_where_a_bonferroni_bound_breaks_it(monkeypatch):
    monkeypatch.setattr(published, "_QUICK_WORK", 0)
    monkeypatch.setattr(published, "_USUAL_WORK", 0)
    calibrated = bonferroni = 0
    for seed in range(30):
        pairs = decide(honest(30, np.random.default_rng([seed, 10**6])), "angoff_h", 0.1).pairs
        calibrated += pairs["flagged"].any()
        bonferroni += pairs["log10_p"].min() <= np.log10(0.1 / 435)
    assert calibrated <= 6 < bonferroni


def test_threads_and_row_order_change_nothing():
    exam = with_clones(30, 3)
    shuffled = exam.take_people(np.random.default_rng(0).permutation(30))
    one = decide(exam, "error_similarity")
    assert_frame_equal(one.pairs, decide(shuffled, "error_similarity", threads=3).pairs)


def test_team_mates_are_not_compared():
    exam = with_clones(25, 3)
    pairs = decide(replace(exam, teams=np.array([0, 0] + [-1] * 23, dtype=np.int32)), "omega").pairs
    assert sorted(map(sorted, listed(pairs.filter("flagged")))) == [["p01", "p03"], ["p02", "p03"]]
    assert {"p01", "p02"} not in listed(pairs)


def test_every_flagged_pair_is_listed_over_many_blocks(monkeypatch):
    monkeypatch.setattr(published, "_USUAL_WORK", 0)
    exam = with_clones(560, 50).take_people(np.random.default_rng(0).permutation(560))
    result = decide(exam, "omega", alpha=0.2)
    everything = prepare(exam, "omega", MODEL).pairs_below(note_of(result).values["threshold"])
    assert result.pairs["flagged"].sum() == len(everything.log_p) >= 50 * 49 // 2


def test_a_long_simulation_stops_once_nobody_can_be_flagged(monkeypatch):
    exam = honest(25, np.random.default_rng(5))
    in_full = decide(exam, "omega")
    monkeypatch.setattr(published, "_QUICK_WORK", 0)
    stopped = decide(exam, "omega")
    assert note_of(stopped).values["exams"] < note_of(in_full).values["exams"]
    assert min(stopped.pairs["p_adjusted"].min(), in_full.pairs["p_adjusted"].min()) > 0.05
    assert "the simulation stopped" in note_of(stopped)


@pytest.mark.parametrize("alpha", [0.9, 0.3, 0.05, 0.01, 0.01 / 3, 0.001])
@pytest.mark.parametrize("people", [20, 1000])
def test_enough_exams_are_planned_to_flag_at_alpha(alpha, people):
    exams = plan_exams(honest(people, np.random.default_rng(0)), "omega", alpha)
    assert 1 / (exams + 1) <= alpha * (1 + 1e-9)


@pytest.mark.parametrize(
    ("people", "name", "alpha", "cause"),
    [
        (20_000, "kappa", 0.01, "99 simulated honest exams"),
        (20, "gbt", 1e-9, "the limit is"),
        (20, "harpp_hogan", 0.01, "no p-value"),
        (20, "k", 0.01, "needs a key"),
    ],
)
def test_a_refusal_names_the_default_test(people, name, alpha, cause):
    exam = replace(honest(people, np.random.default_rng(0)), keys=None)
    with pytest.raises(SidelongError, match=f"{cause}.*default test"):
        sidelong.screen(exam, alpha, decide_by=name)


def test_a_screening_shares_alpha_among_versions_and_reports_the_raw_p_value():
    exam = with_clones(50, 2)
    version = (np.arange(50) % 4 > 1).astype(np.int32)
    exam = replace(exam, keys=exam.keys[[0, 0]], version=version, version_names=("x", "y"))
    result = sidelong.screen(exam, 0.05, decide_by="GBT", threads=1)
    [pair] = result.pairs.filter("flagged").rows(named=True)
    assert (pair["id_a"], pair["id_b"]) == ("p01", "p02")
    assert pair["gbt_log10_p"] < -8 < np.log10(pair["p_adjusted"]) < np.log10(0.05)
    assert sum("threshold set on" in note for note in result.notes) == 2
