"""Times on items, and start and submit times."""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import sidelong
from sidelong.compute.blocks import Scheduler
from sidelong.data.course import Course
from sidelong.decide.findings import Settings
from sidelong.decide.run import run_decision
from sidelong.decide.same_time import at_the_same_time
from sidelong.engine.search import Engine
from sidelong.evidence.haste import haste
from sidelong.evidence.keeping_time import KeepingTime
from sidelong.models.timing import Screens, Timing
from sidelong.simulation import plant_copying, plant_leak
from sidelong.simulation.times import hurried, plant_in_step, with_times

NINE = datetime(2026, 3, 2, 9)


@pytest.fixture(scope="module")
def honest():
    return with_times(
        sidelong.simulate(people=200, items=50, seed=2).exam, np.random.default_rng(2)
    )


@pytest.fixture(scope="module")
def in_step(honest):
    pairs = np.arange(40).reshape(2, -1)
    return plant_in_step(honest, *pairs, share=0.4, lag=0.25, rng=np.random.default_rng(0)).exam


def baseline_of(exam):
    engine = Engine(Scheduler(1))
    return run_decision(Course.of_one(exam), Settings(), engine).context.baselines[0]


def flagged(exam, **options):
    return sidelong.screen(exam, 0.05, threads=1, **options).pairs.filter("flagged")


def sittings(starts, lengths):
    started = [NINE + timedelta(seconds=int(each)) for each in starts]
    submitted = [
        at + timedelta(seconds=int(each)) for at, each in zip(started, lengths, strict=True)
    ]
    return pl.DataFrame({"started": started, "submitted": submitted})


def test_times_catch_far_more_of_those_who_copy_in_step(in_step):
    with_them, without = flagged(in_step), flagged(replace(in_step, times=None))
    planted = {(in_step.ids[a], in_step.ids[a + 20]) for a in range(20)}
    assert set(with_them.select("id_a", "id_b").rows()) <= planted
    assert len(with_them) >= max(2 * len(without), 10)
    assert "times" in with_them["kind"]


def test_neither_blocks_nor_the_order_of_rows_change_the_result(in_step):
    shuffled = in_step.take_people(np.random.default_rng(0).permutation(200))
    one, other = sidelong.screen(in_step), sidelong.screen(shuffled, block_size=37, prune=False)
    assert_frame_equal(one.pairs, other.pairs, rel_tol=1e-4)
    assert_frame_equal(one.people, other.people, rel_tol=1e-4)


def test_compare_and_the_case_file_agree_with_the_screening(in_step):
    result = sidelong.screen(in_step)
    pair = result.pairs.filter("flagged", kind="times").row(0, named=True)
    verdict = sidelong.compare(in_step, pair["id_a"], pair["id_b"]).verdict
    assert verdict.p_adjusted == pytest.approx(pair["p_adjusted"], rel=1e-4)

    a, b = (in_step.row_of(pair[end]) for end in ("id_a", "id_b"))
    same = in_step.answers[a] == in_step.answers[b]
    close = np.abs(np.log(in_step.times[a] / in_step.times[b])) <= np.log(1.3)
    sentence = f"Of {same.sum()} timed questions that the two answered alike"
    assert sentence in (page := result.case_file(pair["id_a"]))
    assert f"within 30% of each other on {(same & close).sum()}." in page


def test_speed_or_identical_times_alone_flag_nobody(honest):
    times = honest.times.copy()
    times[:80] = times[80:160]
    times[160:170] = 4
    assert flagged(replace(honest, times=times)).is_empty()


@pytest.mark.parametrize("habit", ["heavy tails", "styles", "limit", "paced", "by answer"])
def test_the_ratio_of_honest_pairs_is_as_rare_as_a_likelihood_ratio(honest, habit):
    rng, logs = np.random.default_rng(1), np.log(honest.times)
    logs = {
        "heavy tails": 4 + 0.4 * rng.standard_t(3, logs.shape),
        "styles": logs + rng.normal(0, 0.3, (200, 3)) @ rng.normal(0, 1, (3, 50)),
        "limit": np.minimum(logs, np.log(45)),
        "paced": logs[rng.integers(4, size=200)] + rng.normal(0, 0.05, logs.shape),
        "by answer": logs + rng.normal(0, 0.5, (50, 4))[np.arange(50), honest.answers],
    }[habit]
    baseline = baseline_of(replace(honest, times=np.exp(logs).astype(np.float32)))
    keeping = KeepingTime(baseline, Timing.fit(baseline.paper.exam, baseline.ordinary))
    ratios = keeping.log_ratio(*np.triu_indices(200, 1))
    for level in (2, 4, 6):
        assert (ratios > level).mean() <= np.exp(-level)


def test_parts_that_share_a_time_are_one_screen(honest):
    times = honest.times[:, [0, 1, 1, 2, 1, 3]] / np.float32([1, 1, 1, 1, 2, 1])
    times[::7, 2] = np.nan
    assert Screens.of(times).of_item.tolist() == [0, 1, 1, 2, 1, 3]


def test_a_time_is_not_used_to_predict_itself(honest):
    timing = Timing.fit(honest, np.arange(1, 200))
    times = honest.times.copy()
    times[0, 7] *= 3
    both = (replace(timing, exam=replace(honest, times=each)) for each in (honest.times, times))
    before, after = (each.timed(np.array([0])) for each in both)
    expected = [(each.logs - each.residuals * each.widths)[0, 7] for each in (before, after)]
    assert expected[0] == pytest.approx(expected[1], abs=1e-5)


@pytest.mark.parametrize("damage", ["none known", "constant", "one person", "one total", "zeros"])
def test_times_that_show_nothing_take_no_alpha_or_flag_nobody(honest, damage):
    exam = honest.take_people(np.arange(30))
    times = {
        "none known": np.full_like(exam.times, np.nan),
        "constant": np.full_like(exam.times, 30),
        "one person": np.where(np.arange(30)[:, None] == 4, exam.times, np.float32("nan")),
        "one total": np.repeat(exam.times[:, :1], 50, axis=1),
        "zeros": np.zeros_like(exam.times),
    }[damage]
    result = sidelong.screen(replace(exam, times=times))
    assert not result.people["flagged"].any()
    assert "times" not in result.evidence_shares
    assert "review.times_unused" in [note.code for note in result.notes]


def test_haste_on_a_leak_strengthens_its_holders(honest):
    rng = np.random.default_rng(3)
    planted = plant_leak(honest, people=0.1, items=0.4, wrong=0.3, rng=rng)
    times = hurried(planted, 0.3).times
    hasty, calm = (
        sidelong.screen(replace(planted.exam, times=each), 0.05).people.filter("flagged")
        for each in (times, honest.times)
    )
    assert set(calm["id"]) <= set(hasty["id"]) <= set(honest.ids[planted.copiers])
    assert hasty["group_p_adjusted"].median() < calm["group_p_adjusted"].median() / 3


def test_haste_has_a_mean_of_one_among_honest_people(honest):
    baseline, rng = baseline_of(honest), np.random.default_rng(0)
    ratios = [haste(baseline, rng.random(50) < 0.4, np.arange(190)) for _ in range(100)]
    assert np.exp(ratios).mean() == pytest.approx(1, abs=0.2)


def test_who_sat_at_the_same_time_equals_a_plain_count():
    rng = np.random.default_rng(0)
    starts, lengths = rng.integers(0, 86_400, 120), rng.integers(900, 2_400, 120)
    expected = {
        (a, b)
        for a, b in combinations(range(120), 2)
        if max(abs(starts[a] - starts[b]), abs(starts[a] + lengths[a] - starts[b] - lengths[b]))
        <= 600
    }
    assert len(expected) > 30
    assert set(zip(*at_the_same_time(sittings(starts, lengths)), strict=True)) == expected


def test_a_crowd_is_no_company():
    rng = np.random.default_rng(0)
    together = sittings(rng.integers(0, 120, 500), rng.integers(1_800, 3_600, 500))
    assert not len(at_the_same_time(together)[0])
    starts = np.append(np.zeros(3_000), rng.integers(7_200, 200_000, 7_000))
    a, b = at_the_same_time(sittings(starts, np.full(10_000, 1_800)))
    assert len(a)
    assert a.min() >= 3_000
    assert np.bincount(np.append(a, b)).max() <= 12


def test_sitting_together_strengthens_agreement_and_is_shown(honest):
    rng = np.random.default_rng(0)
    exam = plant_copying(replace(honest, times=None), [1], [0], share=0.6, rng=rng).exam
    starts = np.repeat(np.arange(100) * 3_600, 2) + np.tile([0, 40], 100)
    result = sidelong.screen(replace(exam, sittings=sittings(starts, np.full(200, 1_500))))
    pair = result.pairs.filter("flagged").row(named=True)
    assert pair["placement"] == "same time"
    assert pair["p_adjusted"] < sidelong.screen(exam).pairs["p_adjusted"][0] / 20
    assert "2026-03-02 09:00:40" in result.case_file(exam.ids[0])
    theirs = result.case_file(exam.ids[0], for_student=True)
    assert "40 s later" in theirs
    assert "09:00:40" not in theirs


def test_a_course_counts_the_pairs_who_keep_sitting_together():
    rng, exams = np.random.default_rng(0), []
    for seed in range(5):
        starts = rng.integers(0, 3 * 86_400, 60)
        starts[1] = starts[0] + 30
        exam = sidelong.simulate(people=60, items=12, seed=seed).exam
        exams.append(replace(exam, sittings=sittings(starts, np.full(60, 900))))
    result = sidelong.screen(exams)
    assert result.details["same_time"].row(0)[:4] == (*exams[0].ids[:2], 5, 5)
    assert "Sat 5 of 5 exams" in result.people.filter(id=exams[0].ids[0])["reasons"].item()
    assert not result.people["flagged"].any()
