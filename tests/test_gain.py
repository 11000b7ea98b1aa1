"""KL and its relatives, and the p-value that decides a flag."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest

import sidelong
from sidelong import Model, SidelongError
from sidelong.api.gain import analyse_gain
from sidelong.compute.blocks import Scheduler
from sidelong.data.exam import BLANK
from sidelong.readers.suspect_items import find_suspect_items
from sidelong.simulation import draw_answers, honest_exam, random_model
from sidelong.statistics.gain.measures import likelihood_tests, posterior_kl
from sidelong.statistics.gain.parts import Subtest
from sidelong.statistics.gain.tail import gain_deviates

GRID = np.linspace(-4, 4, 81)


@pytest.fixture(scope="module")
def exam(reference):
    return sidelong.read(reference / "responses.csv", key=reference / "key.csv")


@pytest.fixture(scope="module")
def model(reference):
    return sidelong.read_model(reference / "twopl_items.csv")


@pytest.fixture(scope="module")
def table(exam, model):
    return sidelong.gain(exam, "q1:q16", model=model)


def chances(model, items, ability):
    return 1 / (1 + np.exp(-model.a[items] * (ability - model.b[items])))


def likelihood(model, right, items):
    return np.array(
        [np.abs(1 - right[items] - chances(model, items, theta)).prod() for theta in GRID]
    )


def test_signed_tests_match_aberrance_given_its_abilities(exam, model, reference):
    theirs = pl.read_csv(reference / "people.csv").join(
        pl.read_csv(reference / "abilities.csv"), on="id", maintain_order="left"
    )
    answers = model.answers_of(exam)
    parts = [Subtest(model.take_items(r), answers[:, r]) for r in (range(16), range(16, 40))]
    abilities = [theirs[name].to_numpy() for name in ("theta_suspect", "theta_rest", "theta_2pl")]
    ours = likelihood_tests(*parts, *abilities)
    for name in ("signed_lr", "signed_score", "signed_wald"):
        assert ours[name] == pytest.approx(theirs[name].to_numpy(), abs=1e-10)


def test_the_table_matches_aberrance(table, reference):
    theirs = pl.read_csv(reference / "people.csv")
    names = {"ability_suspect": "theta_suspect", "ability_secure": "theta_rest"}
    for name in ("ability_suspect", "ability_secure", "signed_lr", "signed_score", "signed_wald"):
        expected = theirs[names.get(name, name)].to_numpy()
        assert table[name].to_numpy() == pytest.approx(expected, abs=5e-4)


def test_kl_z_and_the_gate_equal_slow_sums(exam, model, table):
    prior, sides = np.exp(-(GRID**2) / 2), (np.arange(16), np.arange(16, 40))
    for right, row in zip(exam.right[:6], table.iter_rows(named=True), strict=False):
        first, second = (likelihood(model, right, items) for items in sides)
        p, q = (curve * prior / (curve @ prior) for curve in (first, second))
        assert row["kl"] == pytest.approx(p @ np.log(p / q))
        assert row["signed_kl"] == pytest.approx(row["kl"] * np.sign((p - q) @ GRID))
        opened = closed = 0.0
        for true, cheating in product(range(81), repeat=2):
            gate = (1 + np.sign(cheating - true)) / 2
            weight = prior[true] * prior[cheating] * second[true]
            opened += weight * gate * first[cheating]
            closed += weight * (1 - gate) * first[true]
        assert row["gated_probability"] == pytest.approx(opened / (opened + closed))
        abilities, variance = (row["ability_suspect"], row["ability_secure"]), 0.0
        for items, ability in zip(sides, abilities, strict=True):
            p = chances(model, items, ability)
            variance += 1 / (model.a[items] ** 2 @ (p * (1 - p)))
        assert row["guo_drasgow_z"] == pytest.approx((abilities[0] - abilities[1]) / variance**0.5)


def test_kl_of_two_normal_posteriors():
    first, second = -((GRID - 0.4) ** 2) / (2 * 0.09), -((GRID + 0.3) ** 2) / (2 * 0.25)
    expected = (0.36 - 1 - np.log(0.36)) / 2 + 0.7**2 / (2 * 0.25)
    assert posterior_kl(first[None], second[None], prior_sd=np.inf)[1] == pytest.approx(expected)


def test_the_saddlepoint_follows_the_exact_far_tail():
    from scipy.stats import hypergeom, norm

    # With equal Rasch items, the suspect score given the total is hypergeometric.
    scores = np.array([20, 23, 26, 29, 30])
    suspect = (np.arange(30) < scores[:, None]).astype(np.int8)
    secure = (np.arange(40) < 35 - scores[:, None]).astype(np.int8)
    parts = [Subtest(Model.rasch(np.zeros(x.shape[1])), x) for x in (suspect, secure)]
    ours = norm.logsf(gain_deviates(*parts, Scheduler(1), ""))
    assert ours == pytest.approx(hypergeom.logsf(scores - 1, 70, 35, 30), rel=0.04)


@pytest.mark.parametrize("kind", ["rasch", "2pl"])
def test_p_values_are_calibrated_on_honest_people(kind):
    exam = sidelong.simulate(people=40_000, items=40, model=kind, seed=5).exam
    result = sidelong.gain(exam, exam.items[:16], model=kind)
    for alpha in (0.05, 0.01):
        assert (10 ** result["log10_p"] <= alpha).mean() == pytest.approx(alpha, rel=0.2)
    assert not result["flagged"].any()


def test_a_cheat_is_flagged_but_not_somebody_who_ran_out_of_time():
    exam = sidelong.simulate(people=200, items=80, model="2pl", seed=1).exam
    weak, answers = np.argsort(exam.scores)[10:13], exam.answers.copy()
    answers[weak[0], :40] = exam.key.argmax(axis=1)[:40]
    answers[weak[1], 45:], answers[weak[2], 40:] = BLANK, BLANK
    result = analyse_gain(replace(exam, answers=answers), exam.items[:40])
    assert result.flagged["id"].to_list() == [exam.ids[int(weak[0])]]
    assert result.table["kl"][int(weak[2])] is None
    assert "one of the parts: 1 person" in " ".join(result.notes)


def test_row_order_and_threads_change_nothing(exam, model, table):
    backwards = exam.take_people(np.arange(exam.n_people)[::-1])
    assert sidelong.gain(backwards, "q1:q16", model=model, threads=3).reverse().equals(table)


@pytest.mark.parametrize("banked", [True, False])
def test_two_sittings_allow_for_learning(banked):
    rng = np.random.default_rng(4)
    model, before = random_model("2pl", 70, 2, rng), rng.normal(size=600)
    after = before + rng.normal(0.8, 0.4, 600)
    before[0], after[0] = -2.0, 3.5
    exam, baseline = (honest_exam(model, abilities, rng) for abilities in (after, before))
    baseline = baseline.take_people(np.arange(590)[::-1])
    result = analyse_gain(exam, baseline=baseline, model=model if banked else None)
    assert result.flagged["id"].to_list() == [exam.ids[0]]
    assert result.people_tested == 590
    assert result.settings["cohort_spread"] > 1


def test_parts_that_are_too_short_say_so(exam):
    assert "too short" in " ".join(analyse_gain(exam.take_items(range(8)), "q1:q2").notes)


def test_a_model_wider_than_the_exam(exam):
    rng = np.random.default_rng(0)
    wide = random_model("nominal", 40, 5, rng)
    answers = np.minimum(draw_answers(wide, rng.normal(size=300), rng), 3)
    result = sidelong.gain(replace(exam, answers=answers), "q1:q16", model=wide, kl_from="secure")
    assert result.null_count().sum_horizontal().item() == 0
    assert np.corrcoef(result["signed_kl"], result["signed_lr"])[0, 1] > 0.7


@pytest.mark.parametrize(
    "text", ["q2\nq3\n", "Item\nQ2\nq3\n", "item,compromised\nq1,0\nq2,1\nq3,1\n", "q2,q3\n"]
)
def test_suspect_items_from_a_file(exam, tmp_path, text):
    (tmp_path / "items.csv").write_text(text)
    mask, _ = find_suspect_items(exam, str(tmp_path / "items.csv"))
    assert np.flatnonzero(mask).tolist() == [1, 2]


@pytest.mark.parametrize(
    "items, options, message",
    [
        ("q1:q40", {}, "none is left"),
        ([], {}, "No suspect item"),
        (["q99"], {}, "q99"),
        (None, {}, "Give either"),
        ("q1", {"alpha": 2}, "alpha"),
        ("q1", {"model": "4pl"}, "neither a model file"),
    ],
)
def test_bad_requests_are_explained(exam, items, options, message):
    with pytest.raises(SidelongError, match=message):
        sidelong.gain(exam, items, **options)


def test_the_leak_of_credential1(real_exams):
    folder = real_exams / "credential1"
    exam = sidelong.read(folder / "responses.csv", key=folder / "key.csv")
    result = sidelong.gain(exam, folder / "compromised_items.csv")
    labels = pl.read_csv(folder / "labels.csv")["flagged"]
    assert sidelong.cut_point(result["signed_kl"], labels).auc >= 0.64


def test_the_command(run, reference, tmp_path):
    files = (reference / "responses.csv", "--key", reference / "key.csv")
    code, printed = run("gain", *files, "--suspect-items", "q1:q16", "--out", "out")
    assert code == 0
    assert "300 people on 16 suspect and 24 secure items" in printed
    assert pl.read_csv(tmp_path / "out/gain.csv")["log10_p"].is_sorted()
    assert json.loads((tmp_path / "out/gain.json").read_text())["people_tested"] == 300
    code, printed = run("gain", *files, "--baseline", files[0])
    assert code == 0
    assert "Nobody is flagged" in printed
