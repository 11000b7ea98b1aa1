"""`gain` between two sittings that were saved in different ways."""

import numpy as np
import polars as pl
import pytest

import sidelong

LETTERS = np.array(list("ABCD"))


@pytest.fixture
def sittings(tmp_path):
    """Two sittings as plain files, and each again in two versions with a map of its own."""
    exam = sidelong.simulate(people=80, items=40, seed=2).exam
    for name, columns, shift in (("online", range(20), 3), ("hall", range(20, 40), 7)):
        part, items = exam.take_items(columns), [f"q{n + 1}" for n in range(20)]
        key = pl.DataFrame({"item": items, "key": LETTERS[part.key.argmax(axis=1)]})
        key.write_csv(tmp_path / f"{name}_key.csv")
        letters, second = LETTERS[part.answers], np.arange(80) % 2 == 1
        ids = pl.DataFrame({"id": exam.ids})
        ids.hstack(pl.DataFrame(letters, items)).write_csv(tmp_path / f"{name}.csv")
        letters[second] = np.roll(letters[second], shift, axis=1)
        mixed = ids.with_columns(version=np.where(second, "Y", "X")).hstack(
            pl.DataFrame(letters, items)
        )
        mixed.write_csv(tmp_path / f"{name}_mixed.csv")
        places = [
            (v, q, (n + s) % 20 + 1)
            for v, s in (("X", 0), ("Y", shift))
            for n, q in enumerate(items)
        ]
        version_map = pl.DataFrame(places, ["version", "item", "position"], orient="row")
        version_map.write_csv(tmp_path / f"{name}_map.csv")
    hall = pl.read_csv(tmp_path / "hall.csv").rename({"id": "who"})
    long = hall.with_columns(pl.col("who").str.to_uppercase()).unpivot(
        index="who", variable_name="item", value_name="answer"
    )
    long.write_csv(tmp_path / "hall_long.csv")


def gains(run, *arguments):
    keys = ["--key", "online_key.csv", "--baseline-key", "hall_key.csv"]
    code, printed = run("gain", *arguments, *keys, "--out", "out")
    assert code == 0, printed
    return pl.read_csv("out/gain.csv").sort("id")["signed_lr"]


@pytest.mark.parametrize(
    "baseline",
    [
        "hall_mixed.csv --baseline-version-map hall_map.csv",
        "hall_long.csv --baseline-version-map none --baseline-id-column who",
    ],
)
def test_each_sitting_has_its_own_layout_and_map(run, sittings, baseline):
    plain = gains(run, "online.csv", "--baseline", "hall.csv")
    mapped = ["online_mixed.csv", "--version-map", "online_map.csv", "--baseline"]
    np.testing.assert_allclose(gains(run, *mapped, *baseline.split()), plain, atol=1e-6)


def test_an_option_that_does_not_fit_the_baseline_names_the_remedy(run, sittings):
    code, printed = run("gain", "online.csv", "--id-column", "id", "--baseline", "hall_long.csv")
    assert code == 2 and "Baseline:" in printed and "--baseline-id-column" in printed
    code, printed = run("gain", "online.csv", "--baseline-items", "q1:q3")
    assert code == 2 and "--baseline-items needs" in printed


def test_versions_without_a_map_count_as_other_items():
    exam = sidelong.simulate(people=400, items=60, seed=3).exam
    first, versions = exam.take_items(range(20)), np.arange(400) % 2
    answers = np.where(versions[:, None], exam.answers[:, 40:], exam.answers[:, 20:40])
    answers[0] = exam.key[20:40].argmax(axis=1)
    keys = exam.keys[0, 20:].reshape(2, 20, -1)
    later = sidelong.Exam(exam.ids, first.items, first.options, answers, keys, versions, ("X", "Y"))
    table = sidelong.gain(later, baseline=first)
    assert table["suspect_right"].to_list() == later.scores.tolist()
    assert table["suspect_right"][0] == 20 == table["suspect_answered"].max()
    assert table["signed_lr"].std() == pytest.approx(1, abs=0.15)


def test_a_roster_joins_sittings_whose_ids_differ(run, sittings, tmp_path):
    hall = pl.read_csv(tmp_path / "hall.csv")
    roster = hall.select("id", email=pl.col("id") + "@example.org")
    hall.with_columns(id=roster["email"]).reverse().write_csv(tmp_path / "by_mail.csv")
    roster.write_csv(tmp_path / "roster.csv")
    plain = gains(run, "online.csv", "--baseline", "hall.csv")
    joined = gains(run, "online.csv", "--baseline", "by_mail.csv", "--roster", "roster.csv")
    np.testing.assert_allclose(joined, plain, atol=1e-6)
    code, printed = run("gain", "online.csv", "--baseline", "by_mail.csv")
    assert code == 2 and "--roster" in printed
