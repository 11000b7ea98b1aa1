from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import sidelong
from sidelong import SidelongError
from sidelong.compute.blocks import Scheduler
from sidelong.decide import decide_by as deciding
from sidelong.decide.decide_by import decide_by, plan_exams
from sidelong.simulation import honest_exam, random_model
from sidelong.statistics.pairs.prepared import prepare

MODEL = random_model("nominal", 50, 4, np.random.default_rng(0))
ONE_THREAD = Scheduler(threads=1)


def honest(people, rng):
    return honest_exam(MODEL, rng.normal(size=people), rng)


def with_clones(people, clones):
    """An honest exam in which the first rows all hold the sheet of a weak person."""
    exam = honest(people, np.random.default_rng(1))
    answers = exam.answers[np.roll(np.argsort(exam.scores, kind="stable"), -4)]
    answers[:clones] = answers[0]
    return replace(exam, answers=answers)


def decide(exam, name, alpha=0.05, scheduler=ONE_THREAD, **options):
    simulate = partial(honest, exam.n_people)
    return decide_by(exam, name, alpha, simulate, model=MODEL, scheduler=scheduler, **options)


def listed(decision, exam, only_flagged=False):
    pairs = decision.pairs.take(decision.flagged if only_flagged else slice(None))
    return [{exam.ids[int(a)], exam.ids[int(b)]} for a, b in zip(*pairs[:2], strict=True)]


@pytest.mark.parametrize("name", ["kappa", "gbt", "m4", "s2"])
def test_a_copied_sheet_is_flagged_and_the_raw_p_value_is_kept(name):
    exam = with_clones(25, 2)
    decision = decide(exam, name, nearest=3)
    assert listed(decision, exam, only_flagged=True) == [{"p01", "p02"}]
    assert decision.flagged.tolist() == (decision.p_adjusted <= 0.05).tolist() == [1, 0, 0, 0]
    raw = prepare(exam, name, MODEL).on_pairs(*decision.pairs[:2]).log_p
    np.testing.assert_array_equal(decision.pairs.log_p, raw)
    assert raw[0] < decision.log_threshold <= raw[1]
    assert "199 simulated honest exams" in decision.note


def test_calibration_keeps_the_promise_where_a_bonferroni_bound_breaks_it(monkeypatch):
    monkeypatch.setattr(deciding, "_QUICK_WORK", 0)
    monkeypatch.setattr(deciding, "_USUAL_WORK", 0)
    monkeypatch.setattr(deciding, "MARGIN", 1)
    calibrated = bonferroni = 0
    for seed in range(150):
        exam = honest(30, np.random.default_rng([seed, 10**6]))
        decision = decide(exam, "angoff_h", alpha=0.1, seed=seed)
        calibrated += decision.flagged.any()
        bonferroni += decision.pairs.log_p[0] <= np.log(0.1 / 435)
    assert 5 <= calibrated <= 25  # 15 are expected
    assert bonferroni > 50


def test_threads_and_row_order_change_nothing():
    exam = with_clones(30, 3)
    shuffled = exam.take_people(np.random.default_rng(0).permutation(30))
    one = decide(exam, "error_similarity")
    other = decide(shuffled, "error_similarity", scheduler=Scheduler(threads=3))
    assert listed(one, exam) == listed(other, shuffled)
    np.testing.assert_array_equal(one.p_adjusted, other.p_adjusted)


def test_team_mates_are_not_compared():
    exam = with_clones(25, 3)
    exam = replace(exam, teams=np.array([0, 0] + [-1] * 23, dtype=np.int32))
    decision = decide(exam, "omega")
    assert listed(decision, exam, only_flagged=True) == [{"p01", "p03"}, {"p02", "p03"}]
    assert {"p01", "p02"} not in listed(decision, exam)


def test_every_flagged_pair_is_listed_over_many_blocks(monkeypatch):
    monkeypatch.setattr(deciding, "_USUAL_WORK", 0)
    exam = with_clones(560, 50).take_people(np.random.default_rng(0).permutation(560))
    decision = decide(exam, "omega", alpha=0.2, nearest=5)
    everything = prepare(exam, "omega", MODEL).pairs_below(1e-3)
    flagged = np.count_nonzero(everything.log_p < decision.log_threshold)
    assert decision.flagged.sum() == flagged >= 50 * 49 // 2
    np.testing.assert_array_equal(decision.pairs.log_p, everything.log_p[: flagged + 5])


def test_a_long_simulation_stops_once_nobody_can_be_flagged(monkeypatch):
    exam = honest(25, np.random.default_rng(5))
    in_full = decide(exam, "omega")
    monkeypatch.setattr(deciding, "_QUICK_WORK", 0)
    stopped = decide(exam, "omega")
    assert stopped.simulated < in_full.simulated
    assert stopped.log_threshold is None
    assert not stopped.flagged.any() and not in_full.flagged.any()
    assert stopped.p_adjusted.min() > 0.05
    assert "the simulation stopped" in stopped.note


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
        decide_by(exam, name, alpha, simulate=None)


def test_a_screening_shares_alpha_among_versions_and_reports_the_raw_p_value():
    exam = with_clones(50, 2)
    version = (np.arange(50) % 4 > 1).astype(np.int32)
    exam = replace(exam, keys=exam.keys[[0, 0]], version=version, version_names=("x", "y"))
    result = sidelong.screen(exam, 0.05, decide_by="GBT", threads=1)
    [pair] = result.pairs.filter("flagged").rows(named=True)
    assert (pair["id_a"], pair["id_b"]) == ("p01", "p02")
    assert pair["gbt_log10_p"] < -8 < np.log10(pair["p_adjusted"]) < np.log10(0.05)
    assert sum("threshold set on" in note for note in result.notes) == 2
