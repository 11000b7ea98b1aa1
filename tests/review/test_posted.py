"""Testing each person against a sheet in circulation."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

import sidelong
from sidelong.evidence.sheet_tail import log_tail
from sidelong.simulation.posted import SHEETS, hand_in, posted_sheet
from sidelong.tuning import POSTED


@pytest.fixture(scope="module")
def honest():
    return sidelong.simulate(people=200, items=40, seed=5).exam


def written(exam, sheet):
    return {exam.items[i]: exam.options[i][sheet[i]] for i in np.flatnonzero(sheet >= 0)}


def flagged(result):
    return set(result.people.filter("flagged")["id"])


def test_the_tail_equals_a_sum_over_every_sheet():
    rng = np.random.default_rng(0)
    chances, wrong = rng.uniform(0.05, 0.8, (20, 8)), np.arange(8) < 4
    same, answered = rng.random((20, 8)) < 0.75, rng.random((20, 8)) < 0.9
    leanings = np.linspace(-6, 6, 121)
    weights = np.exp(-(leanings**2) / 2) / np.exp(-(leanings**2) / 2).sum()
    found = np.exp(log_tail(chances, same, answered, wrong))
    for person, counted in enumerate(answered):
        chance = chances[person, counted]
        sheets = np.array(list(product([0, 1], repeat=len(chance))))
        worth = np.log(1 + POSTED.rate / (1 - POSTED.rate) / chance)
        leant = expit(logit(chance) + POSTED.leaning * leanings[:, None] * wrong[counted])
        each = np.where(sheets[:, None], leant, 1 - leant).prod(axis=2) @ weights
        beyond = sheets @ worth - same[person, counted] @ worth
        rounding = 0.04 * (~same[person, counted] @ worth) + 1e-9
        assert each[beyond > rounding].sum() <= found[person] * 1.001
        assert found[person] <= each[beyond >= -rounding].sum() * 1.001


@pytest.mark.parametrize("users", [3, 90])
def test_users_are_flagged_however_many_they_are(honest, users):
    rng = np.random.default_rng(1)
    sheet = posted_sheet(honest, "drawn", 20, 6, rng)
    exam = hand_in(honest, np.arange(users), sheet, 0.9, rng)
    result = sidelong.screen(exam, 0.05, posted=written(exam, sheet))
    assert flagged(result) <= set(exam.ids[:users])
    assert len(flagged(result)) >= 0.85 * users
    assert set(result.groups["kind"]) == {"posted"}
    row = result.details["posted"].filter(id=exam.ids[0]).row(named=True)
    assert row["matches"] == (exam.answers[0] == sheet).sum()
    assert "Against the posted sheet" in result.case_file(min(flagged(result)))
    assert "Posted sheets" in result.report()


@pytest.mark.parametrize("kind", SHEETS)
def test_nobody_is_flagged_against_a_sheet_that_nobody_used(honest, kind):
    sheet = posted_sheet(honest, kind, 30, 8, np.random.default_rng(2))
    assert not flagged(sidelong.screen(honest, 0.05, posted=written(honest, sheet)))


@pytest.mark.parametrize("wrong", [0, 1])
def test_a_nearly_right_sheet_says_so_and_flags_nobody(honest, wrong):
    rng = np.random.default_rng(3)
    sheet = posted_sheet(honest, "drawn", 40, wrong, rng)
    exam = hand_in(honest, np.arange(2), sheet, 1, rng)
    result = sidelong.screen(exam, posted=written(exam, sheet))
    assert "posted" not in result.groups["kind"]
    assert "review.posted_blind" in [note.code for note in result.notes]
    assert result.evidence_shares["posted"] < 0.05


def test_the_command_takes_several_sheets(honest, run, tmp_path):
    rng, exam = np.random.default_rng(4), honest
    for number in range(2):
        sheet = posted_sheet(honest, "drawn", 24, 9, rng)
        exam = hand_in(exam, np.array([number]), sheet, 1, rng)
        rows = [f"{item},{answer}" for item, answer in written(exam, sheet).items()]
        (tmp_path / f"chat{number}.csv").write_text("\n".join(["item,key", *rows]))
    letters = np.array(list("ABCD"))
    table = pl.DataFrame(letters[exam.answers], list(exam.items), orient="row")
    table.insert_column(0, exam.ids.alias("id")).write_csv(tmp_path / "exam.csv")
    key = "".join(letters[exam.key.argmax(axis=1)])
    posted = "--posted", "chat0.csv", "--posted", "chat1.csv"
    code, _ = run("screen", "exam.csv", "--key", key, *posted, "--out", "out")
    assert code == 0
    groups = pl.read_csv(tmp_path / "out/groups.csv", infer_schema=False)
    assert sorted(groups["id"]) == exam.ids[:2].to_list()
    assert groups["group"].n_unique() == 2


def test_a_course_must_be_told_whose_sheet_it_is(honest):
    rng = np.random.default_rng(5)
    sheet = posted_sheet(honest, "drawn", 24, 9, rng)
    other = sidelong.simulate(people=200, items=40, seed=6).exam
    course = {"one": other, "two": hand_in(honest, np.array([7]), sheet, 1, rng)}
    result = sidelong.screen(course, posted={"two": written(honest, sheet)})
    assert flagged(result) == {honest.ids[7]}
    with pytest.raises(sidelong.SidelongError, match="which exam"):
        sidelong.screen(course, posted=written(honest, sheet))


def test_a_published_index_refuses_a_posted_sheet(honest):
    with pytest.raises(sidelong.SidelongError, match="cannot test a posted sheet"):
        sidelong.screen(honest, posted={"q1": "A"}, decide_by="omega")
