import numpy as np
import polars as pl
import pytest

from sidelong import SidelongError, study
from sidelong.studies.kl import banded_abilities, terms_across_people


def grid(table, number, recoding):
    rates = table.filter(study=number, recoding=recoding)["rate"].to_numpy()
    return rates.reshape(round(len(rates) ** 0.5), -1)


@pytest.fixture(scope="module")
def kappa():
    return study("kappa", items=30, replications=1000, draws=4, threads=1).tables


@pytest.fixture(scope="module")
def kl():
    return study("kl", people=(1000, 3000), replications=4, threads=1).tables["kl_cut_points"]


def test_study_1_holds_its_level(kappa):
    rates = grid(kappa["kappa_error_rates"], 1, "none")
    assert 0.03 < rates.max() <= 0.06
    assert max(rates[0, -1], rates[-1, 0]) <= 0.01


def test_study_2_has_the_papers_pattern(kappa):
    table = kappa["kappa_error_rates"].filter(study=2)
    assert table["paper"].gather([0, 1, 9, 80]).to_list() == [0.90, 0.83, 0.81, 0.92]
    assert np.corrcoef(table["rate"], table["paper"])[0, 1] > 0.97
    assert (table["rate"] - table["paper"]).abs().mean() < 0.06


def test_each_recoding_lowers_the_worst_error(kappa):
    table = kappa["kappa_error_rates"]
    steps = [(2, "none"), (3, "unconditional"), (4, "ability"), (4, "ability, by popularity alone")]
    assert np.all(np.diff([grid(table, *step).max() for step in steps]) < 0)
    assert grid(table, 5, "score groups").max() < grid(table, 3, "unconditional").max()


def test_power_rises_from_the_error_rate_to_one(kappa):
    power = kappa["kappa_power"]
    honest = power.filter(copied=0)["power"].to_numpy().reshape(4, 4)
    study_4 = grid(kappa["kappa_error_rates"], 4, "ability")[1::2, 1::2]
    assert honest == pytest.approx(study_4, abs=0.05)
    assert power.filter(copied=30)["power"].min() == 1
    assert (power["power"] - power["asymptotic_power"]).abs().mean() < 0.02
    assert kappa["kappa_items_needed"]["needed"].max() <= 12


def test_terms_across_people_sum_to_the_symmetric_divergence():
    before, after = np.array([-1, 0, 2.0]), np.array([1, 0, 2.0])
    p, q = (np.exp(x) / np.exp(x).sum() for x in (before, after))
    both_ways = (p * np.log(p / q)).sum() + (q * np.log(q / p)).sum()
    assert terms_across_people(before, after).sum() == pytest.approx(both_ways / 2)


def test_ability_bands_hold_a_fifth_three_fifths_and_a_fifth():
    abilities, _ = banded_abilities(1000, np.random.default_rng(0))
    assert np.histogram(abilities, [-3, 0, 1.5, 3])[0].tolist() == [200, 600, 200]


def test_only_the_kl_across_people_shrinks_with_the_sample(kl):
    assert kl.height == 12 * 3 * 4
    cuts = kl.filter(method="alpha", copiers=0.15, copied=0.6)
    across, own = (cuts.filter(statistic=name)["cut"] for name in ("across_people", "before_after"))
    assert 2 < across[0] / across[1] < 4.5
    assert 0.6 < own[0] / own[1] < 1.6


def test_false_positive_rates_stand_beside_every_cut(kl):
    assert kl.filter(method="alpha")["false_positive_rate"].is_between(0.03, 0.05).all()
    assert kl.filter(method="min_score")["false_positive_rate"].median() > 0.5
    first = kl.filter(people=1000, copiers=0.05, copied=0.1, method="youden").row(0, named=True)
    assert (first["paper_cut"], first["paper_power"]) == (0.00002678292, 0.8084)


@pytest.mark.parametrize("model", ["nominal", "rasch", "2pl", "3pl"])
def test_other_settings_drop_the_papers_numbers_and_ignore_threads(model):
    settings = {"items": 12, "people": 60, "replications": 2, "draws": 2, "alpha": 0.01}
    one, two = (study(model=model, threads=n, **settings).tables for n in (1, 2))
    assert all(one[name].equals(two[name]) for name in one)
    assert (
        one["kappa_error_rates"]["paper"].count() + one["kl_cut_points"]["paper_cut"].count() == 0
    )


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("kappa-7", {}, "no study"),
        ("kl", {"draws": 3}, "Only the kappa"),
        ("kappa", {"people": [100, 200]}, "one number"),
        ("kl", {"people": 10**6}, "limit"),
        ("kl", {"items": 3}, "number of items"),
        ("kappa", {"alpha": 5}, "alpha"),
    ],
)
def test_bad_settings_name_the_cause(name, settings, cause):
    with pytest.raises(SidelongError, match=cause):
        study(name, **settings)


def test_command_prints_beside_the_paper_and_saves(run, tmp_path):
    code, printed = run("study", "--items", 30, "--replications", 2, "--draws", 1, "--out", "out")
    assert code == 0
    assert all(text in printed for text in ("Table 6", "/.90", "at most 12", "Cut by youden"))
    assert pl.read_csv(tmp_path / "out/kl_cut_points.csv").height == 144
    figures = [path.read_bytes()[:4] for path in (tmp_path / "out").glob("*.svg")]
    assert figures == [b"<svg"] * 2
