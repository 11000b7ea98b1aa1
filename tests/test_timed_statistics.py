"""The published statistics of times, erasures and change points."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import optimize, stats

import sidelong
from sidelong import Model, SidelongError
from sidelong.data.exam import BLANK, Booklets
from sidelong.models.lognormal import Lognormal, log_times
from sidelong.statistics.change_points import ability_change, speed_change
from sidelong.statistics.erasures import Erasures
from sidelong.statistics.gain.percentiles import percentile_gap
from sidelong.statistics.pairs import INDICES
from sidelong.statistics.pairs.inputs import Inputs
from sidelong.statistics.pairs.prepared import prepare, prepare_from
from sidelong.statistics.times import joint_gain, time_gain, time_misfit

KINDS = [("2pl", "twopl"), ("nominal", "nominal")]


@pytest.fixture(scope="module")
def timed(reference):
    """60 people with times and first answers, the items' true timing, and aberrance's values."""
    exam = sidelong.read(reference / "responses.csv", key=reference / "key.csv")
    times, first = (
        pl.read_csv(reference / f"{n}.csv").drop("id") for n in ("times", "first_answers")
    )
    first = np.searchsorted(list("ABCD"), first.to_numpy().astype(str)).astype(np.int8)
    exam = replace(exam.take_people(range(60)), times=times.to_numpy(), first_answers=first)
    items = pl.read_csv(reference / "time_items.csv")
    timing = Lognormal(items["beta"].to_numpy(), items["alpha"].to_numpy() ** 2)
    return exam, timing, pl.read_csv(reference / "timed_people.csv")


@pytest.fixture(scope="module")
def two_pl(reference):
    return sidelong.read_model(reference / "twopl_items.csv")


@pytest.fixture(scope="module")
def gappy(timed):
    """The same exam with blanks and unknown times."""
    exam, rng = timed[0], np.random.default_rng(1)
    answers = np.where(rng.random(exam.answers.shape) < 0.1, np.int8(BLANK), exam.answers)
    times = np.where(rng.random(answers.shape) < 0.1, np.nan, exam.times)
    return replace(exam, answers=answers, times=times)


def close(ours, theirs, tolerance=1e-8):
    np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


# aberrance's search for an ability stops within about 1e-4 of it, hence the wider tolerances.
@pytest.mark.parametrize(("kind", "file"), KINDS)
def test_omega_and_gbt_with_times_equal_aberrance(timed, reference, kind, file):
    exam, timing, theirs = timed
    inputs = Inputs(exam, sidelong.read_model(reference / f"{file}_items.csv"), given_timing=timing)
    pairs = np.arange(60), np.roll(np.arange(60), -1)
    omega, gbt = (
        prepare_from(inputs, INDICES[n]).on_pairs(*pairs) for n in ("omega_times", "gbt_times")
    )
    close(omega.statistic, theirs[f"omega_times_{kind}"], 1e-4)
    close(np.exp(gbt.log_p), theirs[f"gbt_times_p_{kind}"], 1e-4)


def test_gain_and_misfit_in_times_equal_aberrance(timed, two_pl):
    exam, timing, theirs = timed
    logs, suspect = log_times(exam), np.arange(40) < 16
    sides = [
        each for side in (suspect, ~suspect) for each in (timing.take_items(side), logs[:, side])
    ]
    close(time_gain(*sides), theirs["signed_lr_times"])
    in_answers = sidelong.gain(exam, suspect, model=two_pl)["signed_lr"].to_numpy()
    joint = joint_gain(in_answers, time_gain(*sides))
    close(joint["joint_lr"], theirs["joint_lr"], 1e-4)
    close(10 ** joint["joint_lr_log10_p"], theirs["joint_lr_p"], 1e-4)
    misfit = time_misfit(timing, logs)
    close(misfit["time_misfit"], theirs["time_misfit"])
    close(10 ** misfit["time_misfit_log10_p"], theirs["time_misfit_p"])


def test_change_points_equal_aberrance(timed, two_pl):
    exam, timing, theirs = timed
    found = {
        "ability": ability_change(two_pl, two_pl.answers_of(exam)),
        "speed": speed_change(timing, log_times(exam)),
    }
    for name, change in found.items():
        close(change.statistic, theirs[f"{name}_change"], 1e-4)
        close(change.after, theirs[f"{name}_change_after"])
    assert (found["speed"].direction[6:12] == 1).all()  # they rushed the last ten items


@pytest.mark.parametrize(("kind", "file"), KINDS)
def test_erasures_and_rapid_guesses_equal_aberrance(timed, reference, kind, file):
    exam, _, theirs = timed
    model, rooms = reference / f"{file}_items.csv", np.arange(60) // 10
    table = sidelong.people(exam, model=model, group=rooms)
    close(table["edi"], theirs[f"edi_{kind}"], 1e-4)
    close(table["time_effort"], theirs["time_effort"])
    if kind == "2pl":
        close(table["group_edi"], theirs["group_edi_2pl"], 1e-4)
        found = Erasures.of(exam, sidelong.read_model(model))
        close(found.group_index(rooms)[rooms], table["group_edi"])
        close(sidelong.people(exam, rapid_seconds=10)["time_effort"], theirs["time_effort_10s"])


def best_fit(log_likelihood):
    found = optimize.minimize_scalar(
        lambda x: -log_likelihood(x), bounds=(-4, 4), options={"xatol": 1e-9}
    )
    return -found.fun


def test_change_points_equal_a_plain_search_with_blanks_and_booklets(gappy, timed, two_pl):
    exam, timing = gappy.take_people(range(4)), timed[1]
    order = np.random.default_rng(2).permuted(np.tile(np.arange(40), (4, 1)), axis=1)
    logs = np.log(exam.times)

    def of_answers(person, items):
        signs = np.where(exam.right[person, items], 1, -1) * two_pl.a[items]
        return best_fit(lambda x: -np.log1p(np.exp(-signs * (x - two_pl.b[items]))).sum())

    def of_times(person, items):
        gaps = logs[person, items] - timing.intensities[items]
        return best_fit(lambda x: -(timing.precisions[items] * (gaps + x) ** 2).sum() / 2)

    answered = exam.answers >= 0
    for change, fit, known in (
        (ability_change(two_pl, two_pl.answers_of(exam), order), of_answers, answered),
        (speed_change(timing, log_times(exam), order), of_times, answered & ~np.isnan(logs)),
    ):
        for person in range(4):
            items = [item for item in order[person] if known[person, item]]
            cuts = [n for n in range(len(items)) if min(n, len(items) - n) >= 0.15 * len(items)]
            height, cut = max((fit(person, items[:n]) + fit(person, items[n:]), n) for n in cuts)
            close(change.statistic[person], 2 * (height - fit(person, items)), 1e-5)
            assert order[person, int(change.after[person]) - 1] == items[cut - 1]


def test_a_timed_match_needs_both_answers_and_both_times(gappy, two_pl):
    logs = log_times(gappy)
    timing, abilities = Lognormal.fit(logs), np.linspace(-1, 1, 60)
    right = 1 / (1 + np.exp(-two_pl.a * (abilities[:2, None] - two_pl.b)))
    fast = logs[:2] < timing.intensities - timing.speeds(logs)[:2, None]
    both = [item for item in range(40) if not np.isnan(logs[:2, item]).any()]
    chances = ((right.prod(axis=0) + (1 - right).prod(axis=0)) / 4)[both]
    matches = sum(gappy.right[0, i] == gappy.right[1, i] and fast[:, i].all() for i in both)
    z = (matches - chances.sum()) / np.sqrt((chances * (1 - chances)).sum())
    close(prepare(gappy, "omega_times", two_pl, abilities).on_pairs([0], [1]).statistic, z)


def test_the_fit_recovers_the_timing_and_its_tests_hold_their_level():
    rng = np.random.default_rng(3)
    intensities, sds = rng.normal(3.5, 0.5, 30), rng.uniform(0.3, 0.7, 30)
    speeds = rng.normal(0, 0.4, (4000, 1))
    logs = rng.normal(intensities - speeds, sds)
    logs[:, 20:][speeds[:, 0] < -0.2] = np.nan  # the slow never reach the end
    timing = Lognormal.fit(logs)
    np.testing.assert_allclose(timing.intensities, intensities, atol=0.05)
    np.testing.assert_allclose(timing.precisions**-0.5, sds, rtol=0.05)
    assert (
        stats.kstest(10 ** time_misfit(timing, logs)["time_misfit_log10_p"], "uniform").pvalue
        > 0.01
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seconds", [np.nan, 0.0, 30.0])
def test_times_that_say_nothing_give_no_finding(timed, seconds):
    exam = replace(timed[0], times=np.full((60, 40), seconds, np.float32))
    table = sidelong.people(exam, change_points=True)
    assert table["rapid_guesses"].sum() == 0
    assert (table["time_misfit"].fill_null(0) < 1e-6).all()
    assert (sidelong.gain(exam, "q1:q16")["signed_lr_times"].fill_null(0).abs() < 1e-6).all()


def test_people_follows_the_booklets_order(timed):
    exam, shuffle = timed[0], np.random.default_rng(0).permutation(40)
    in_order = Booklets(np.zeros(60, np.int32), np.arange(40, dtype=np.int16)[None])
    shuffled = replace(exam, booklets=in_order).take_items(shuffle)
    tables = [sidelong.people(each, change_points=True) for each in (exam, shuffled)]
    close(*(table.select("^.*_(change|after|edi)$").to_numpy() for table in tables), 1e-3)


def test_gain_shows_speed_on_suspect_items(timed):
    table = sidelong.gain(timed[0], "q1:q16").sort("signed_lr_times", descending=True)
    assert set(table["id"][:6]) == set(timed[0].ids[:6])


def test_the_percentile_gap_is_none_for_equal_ranks_and_about_standard():
    right, five, ten = np.arange(6), np.full(6, 5), np.full(6, 10)
    close(percentile_gap((right, five), (right + 3, ten)), 0)
    gaps = percentile_gap((right, five), (right[::-1], five))
    assert gaps[-1] == pytest.approx(1 / np.sqrt(2 * (5.5 / 6) * (0.5 / 6) / 5)) == -gaps[0]
    exam = sidelong.simulate(people=3000, items=50, model="3pl", seed=1).exam
    assert 0.75 < sidelong.gain(exam, exam.items[:12])["percentile_gap"].std() < 1.05


def test_what_needs_times_says_so(timed):
    plain = replace(timed[0], times=None, first_answers=None)
    assert "time spent" in prepare(plain, "gbt_times").why_undefined
    with pytest.raises(SidelongError, match="needs times"):
        sidelong.screen(timed[0], decide_by="gbt_times")
    with pytest.raises(SidelongError, match="--times"):
        sidelong.people(plain, rapid_seconds=3)
    with pytest.raises(SidelongError, match="--first-answers"):
        sidelong.people(plain, group=range(60))


def test_a_change_from_one_right_option_to_another_is_no_erasure():
    exam = sidelong.from_array([list("ABA"), list("BBB")], [["A", "B"], "B", "A"])
    exam = replace(exam, first_answers=exam.answers[::-1].copy())
    found = Erasures.of(exam, Model.rasch([0.0, 0.0, 0.0], items=exam.items))
    assert (found.changed.tolist(), found.wrong_to_right.tolist()) == ([1, 1], [1, 0])
