"""Fitting, abilities and model files."""

import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize_scalar

import sidelong
from sidelong import Exam, Model, SidelongError, fit, read_model
from sidelong.data.exam import BLANK, NOT_SHOWN
from sidelong.models import KINDS, ml_abilities, posterior_abilities


@pytest.fixture(scope="module")
def exam(reference):
    return sidelong.read(reference / "responses.csv", key=reference / "key.csv")


@pytest.fixture(scope="module")
def gappy(exam):
    answers = exam.answers[:60].copy()
    answers[np.random.default_rng(0).random(answers.shape) < 0.15] = BLANK
    return replace(exam.take_people(range(60)), answers=answers)


def plain_exam(answers, counts, key=None):
    answers = np.array(answers, dtype=np.int8)
    keys = None if key is None else (np.array(key)[:, None] == np.arange(max(counts)))[None]
    return Exam(
        pl.Series([str(n) for n in range(len(answers))]),
        tuple(f"q{n + 1}" for n in range(len(counts))),
        tuple(tuple(f"o{v}" for v in range(count)) for count in counts),
        answers,
        keys,
    )


def slow_log_likelihood(model, sheet, ability):
    total = 0.0
    for item, option in enumerate(sheet):
        if option < 0:
            continue
        if model.right_wrong:
            a, b, c = model.a[item], model.b[item], model.c[item]
            right = c + (1 - c) / (1 + math.exp(-a * (ability - b)))
            total += math.log(right if option else 1 - right)
        else:
            odds = np.exp(model.intercepts[item] + model.slopes[item] * ability)
            total += math.log(odds[option] / odds.sum())
    return total


def check_against_mirt(exam, reference, name):
    for row in pl.read_csv(reference / "fits.csv").filter(exam=name).iter_rows(named=True):
        model = fit(exam, row["model"], priors=False)
        assert model.converged
        assert model.log_likelihood > row["loglik"] - 0.05, row
        if row["model"] in ("Rasch", "2PL"):
            assert model.log_likelihood == pytest.approx(row["loglik"], abs=0.01)


def test_fits_reach_mirts_likelihood(exam, reference):
    check_against_mirt(exam, reference, "simulated")


@pytest.mark.parametrize("name", ["negocios", "sat12", "hci"])
def test_fits_of_real_exams_reach_mirts_likelihood(real_exams, reference, name):
    exam = sidelong.read(real_exams / name / "responses.csv", key=real_exams / name / "key.csv")
    check_against_mirt(exam, reference, name)


def test_parameters_match_mirts(exam, reference):
    ours, theirs = fit(exam, "2PL", priors=False), read_model(reference / "twopl_items.csv")
    assert ours.a == pytest.approx(theirs.a, abs=0.005)
    assert ours.b == pytest.approx(theirs.b, abs=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_reported_likelihood_is_that_of_the_parameters(gappy, kind):
    small = gappy.take_people(range(20)).take_items(range(8))
    model = fit(small, kind, skip_blanks=True)
    nodes = np.linspace(-6, 6, 61)
    weights = np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()
    curves = np.exp(
        [
            [slow_log_likelihood(model, sheet, node * model.ability_sd) for node in nodes]
            for sheet in model.answers_of(small)
        ]
    )
    assert model.log_likelihood == pytest.approx(np.log(curves @ weights).sum(), abs=1e-7)
    means, _ = posterior_abilities(model, model.answers_of(small))
    expected = model.ability_sd * (curves @ (weights * nodes)) / (curves @ weights)
    assert means == pytest.approx(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_abilities_are_the_maximum(gappy, kind):
    model = fit(gappy, kind)
    answers = model.answers_of(gappy)[:8]
    for sheet, ability in zip(answers, ml_abilities(model, answers), strict=True):
        best = minimize_scalar(
            lambda theta, sheet=sheet: -slow_log_likelihood(model, sheet, theta),
            bounds=(-4, 4),
            options={"xatol": 1e-9},
        )
        assert ability == pytest.approx(best.x, abs=1e-5)


@pytest.mark.parametrize("file, column", [("nominal", "theta_nominal"), ("twopl", "theta_2pl")])
def test_abilities_match_aberrance(exam, reference, file, column):
    model = read_model(reference / f"{file}_items.csv").aligned_to(exam)
    expected = pl.read_csv(reference / "abilities.csv")[column].to_numpy()
    assert ml_abilities(model, model.answers_of(exam)) == pytest.approx(expected, abs=2e-4)


def test_a_large_fit_recovers_the_truth_whatever_the_order_and_threads():
    made = sidelong.simulate(people=30_000, items=20, model="nominal", seed=3)
    model = fit(made.exam, threads=1)
    grid = np.linspace(-1.5, 1.5, 7)
    assert model.probabilities(grid) == pytest.approx(made.model.probabilities(grid), abs=0.03)
    shuffled = made.exam.take_people(np.random.default_rng(0).permutation(30_000))
    assert np.array_equal(fit(shuffled, threads=3).slopes, model.slopes)


@pytest.mark.parametrize("priors", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_an_awkward_class_of_fifteen(kind, priors):
    counts = [2, 2, 3, 4, 5, 110, 4, 4, 1, 4]
    answers = np.random.default_rng(1).integers(0, counts, (15, 10))
    answers[:, 0], answers[:, 1], answers[:, 7] = 0, 1, BLANK
    answers[0], answers[1], answers[2, 4] = 0, BLANK, NOT_SHOWN
    exam = plain_exam(answers, counts, key=[0] * 9 + [-1])
    exam.keys[0, 3, 1] = True
    model = fit(exam, kind, priors=priors)
    assert model.converged or not priors
    chances = model.probabilities([-4.0, 0.0, 4.0])
    assert chances.sum(axis=2) == pytest.approx(1.0)
    if kind == "nominal":
        assert (chances[:, 0, 2:] == 0).all()
    abilities = ml_abilities(model, model.answers_of(exam))
    assert np.isfinite(abilities).all()
    assert abilities[1] == 0
    if priors:
        assert abilities[0] == abilities.max()


def test_ability_rises_with_the_score_even_without_a_key(exam):
    for sitting in (exam, exam.take_people(range(20))):
        model = fit(replace(sitting, keys=None))
        means, _ = posterior_abilities(model, sitting.answers)
        assert np.corrcoef(means, sitting.scores)[0, 1] > 0.85


def test_blanks_count_as_wrong_unless_skipped(gappy):
    counted, skipped = fit(gappy, "rasch"), fit(gappy, "rasch", skip_blanks=True)
    assert counted.b.mean() > skipped.b.mean() + 0.2
    assert "counted as wrong" in counted.notes[0]


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_reads_back(exam, tmp_path, kind):
    model = fit(exam, kind)
    again = read_model(model.save(tmp_path / "model.csv"))
    assert again.kind == kind
    assert again.probabilities([-1, 2]) == pytest.approx(model.probabilities([-1, 2]), abs=1e-12)


def test_names_that_look_like_formulas_survive_saving(tmp_path):
    exam = plain_exam([[0, 1], [1, 0], [1, 1]], [2, 2])
    exam = replace(exam, items=("=q", "@r"), options=(("-x", "+y"), ("a", "A")))
    model = fit(exam)
    again = read_model(model.save(tmp_path / "model.csv")).aligned_to(exam)
    assert again.slopes == pytest.approx(model.slopes)


def test_aligning_matches_names_and_keeps_unchosen_options():
    exam = plain_exam([[0, 1], [1, 0]], [2, 2])
    chances = [[0.5, 0.3, 0.2], [0.1, 0.2, 0.7], [0.6, 0.3, 0.1]]
    options = [["o1", "extra", "O0"]] * 3
    model = Model.nominal(
        np.zeros((3, 3)), np.log(chances), items=["Q2", "x", "q1"], options=options
    )
    aligned = model.aligned_to(exam).probabilities([0.0])[0]
    assert aligned == pytest.approx(np.array([[0.1, 0.6, 0.3], [0.2, 0.5, 0.3]]))
    with pytest.raises(SidelongError, match="no parameters for these items of the exam: q2"):
        model.take_items([1, 2]).aligned_to(exam)
    with pytest.raises(SidelongError, match="answered 'o2' to item q1"):
        model.aligned_to(plain_exam([[2, 0]], [3, 2]))


@pytest.mark.parametrize(
    "text, message",
    [
        ("item,a\nq1,1\n", "no column 'b'"),
        ("item,b\nq1,1\nq1,2\n", "row 3.*item q1 is listed twice"),
        ("item,b\nq1,1\nq2,hard\n", "row 3"),
        ("item,b\nq1,1\n,2\n", "row 3.*no name"),
        ("item,a,b,c\nq1,1,0,20\n", "row 2.*c is 20"),
        ("item,option,slope\nq1,A,1\n", "no column 'intercept'"),
    ],
)
def test_a_bad_model_file_is_explained(tmp_path, text, message):
    (tmp_path / "model.csv").write_text(text)
    with pytest.raises(SidelongError, match=message):
        read_model(tmp_path / "model.csv")


def test_what_cannot_be_fitted_is_explained(exam):
    with pytest.raises(SidelongError, match="no model '4pl'"):
        fit(exam, "4pl")
    with pytest.raises(SidelongError, match="needs a key"):
        fit(replace(exam, keys=None), "2pl")
    with pytest.raises(SidelongError, match="fewer than 2 people"):
        fit(plain_exam([[-1, -1]] * 3, [2, 2]))


def test_the_command(run, reference, tmp_path):
    files = (reference / "responses.csv", "--key", reference / "key.csv")
    code, printed = run("fit", *files, "--model", "2PL", "--no-priors")
    assert code == 0
    assert "-6613.25" in printed
    assert pl.read_csv(tmp_path / "model.csv").columns == ["item", "a", "b"]
    (tmp_path / "mine.csv").write_text("precious")
    assert run("fit", *files, "--out", "mine.csv")[0] == 2
    assert (tmp_path / "mine.csv").read_text() == "precious"
