"""Verdicts at the edges: odd shapes, dominant sheets, and which chance belongs to whom."""

from dataclasses import replace
from math import log

import numpy as np
import polars as pl
import pytest

import sidelong
from sidelong.data.exam import NOT_SHOWN
from sidelong.evidence.calibration import Tail
from sidelong.simulation import plant_copying
from sidelong.studies.validation.generators import GENERATORS, generated


def made(people, items, seed=0, model="3PL", options=4):
    return generated(model, people, items, options, np.random.default_rng(seed))


def flagged_rows(result):
    return {result.exam.row_of(person) for person in result.people.filter("flagged")["id"]}


def held(exam, holders, fidelity=1.0, rank=0.3):
    """The first rows hold the sheet of the person at this rank of the scores."""
    source, answers = np.argsort(exam.scores)[int(rank * exam.n_people)], exam.answers.copy()
    answers[source] = answers[0]
    taken = np.random.default_rng(0).random((holders, exam.n_items)) < fidelity
    taken[0] = True
    answers[:holders] = np.where(taken, exam.answers[source], answers[:holders])
    return replace(exam, answers=answers)


def honest_classes_flagged():
    """At alpha 0.3, which allows 12 of these 40."""
    models = list(GENERATORS)[:3]
    exams = (made(60, 40, seed, models[seed % 3]) for seed in range(40))
    return sum(sidelong.screen(exam, 0.3, threads=1).pairs["flagged"].any() for exam in exams)


def test_honest_classes_are_flagged_no_more_often_than_alpha():
    assert 3 <= honest_classes_flagged() <= 15


def test_that_check_notices_p_values_that_are_five_times_too_small(monkeypatch):
    log_p = Tail.log_p
    monkeypatch.setattr(Tail, "log_p", lambda tail, evidence: log_p(tail, evidence) - log(5))
    assert honest_classes_flagged() > 15


@pytest.mark.parametrize(("people", "items"), [(5, 400), (8, 500), (12, 200), (12, 300), (20, 500)])
def test_a_small_class_with_many_items_is_not_flagged(people, items):
    assert not any(flagged_rows(sidelong.screen(made(people, items, seed))) for seed in range(3))


@pytest.mark.parametrize("people", [30, 300])
def test_near_duplicate_items_count_about_once(people):
    for seed in range(4):
        exam, sets = made(people, 60, seed), np.arange(60) // 5 * 5
        repeated = np.random.default_rng(seed).random(exam.answers.shape) < 0.85
        answers = np.where(repeated, exam.answers[:, sets], exam.answers[:, sets + 1])
        turn = np.random.default_rng(0).integers(4, size=60)  # or they would pass for AAAAA
        key = exam.key.argmax(axis=1)[sets]
        result = sidelong.screen(sidelong.from_array((answers + turn) % 4, (key + turn) % 4))
        assert not flagged_rows(result)
        [note] = [note for note in result.notes if note.code == "screening.linked_items"]
        assert len(note.items) > people / 10


@pytest.mark.parametrize(("people", "holders"), [(40, 4), (40, 39), (200, 194), (2_000, 1_000)])
def test_the_holders_of_one_sheet_are_flagged_and_nobody_else(people, holders):
    result = sidelong.screen(held(made(people, 50), holders))
    assert flagged_rows(result) == set(range(holders))
    assert not result.items["likely_miskey"].any()
    honest = result.people.filter(~pl.col("flagged"))
    assert honest["review_rank"].count() <= max(2, len(honest) / 10)


def test_a_retake_is_not_held_against_its_own_person():
    exam = made(40, 50)
    weak = int(np.argsort(exam.scores)[10])
    sheets = pl.DataFrame(np.array(list("ABCD"))[exam.answers], list(exam.items), orient="row")
    first = sheets.select(exam.ids.alias("id"), pl.lit(1).alias("attempt"), pl.all())
    table = pl.concat([first, first[weak].with_columns(attempt=2)])
    key = "".join("ABCD"[option] for option in exam.key.argmax(axis=1))
    assert not flagged_rows(sidelong.screen(sidelong.read(table, key, attempts="separate")))
    by_index = sidelong.screen(sidelong.read(table, key), 0.2, decide_by="omega")
    assert (exam.ids[weak],) in [n.people for n in by_index.notes if "later attempts" in n]


def test_a_rings_wrong_answers_are_not_offered_as_miskeys():
    exam = held(made(100, 40), 70, fidelity=0.9, rank=0.6)
    assert sidelong.item_table(exam)[0]["likely_miskey"].any()
    result = sidelong.screen(exam)
    assert len(flagged_rows(result) & set(range(70))) >= 66
    assert not result.items["likely_miskey"].any()
    assert result.shared_sheets["group"].unique().to_list() == [1]


@pytest.mark.parametrize("wrong", [0.3, 1.0])
@pytest.mark.parametrize("people", [15, 80])
def test_a_wrong_key_on_an_easy_exam_makes_no_ring(people, wrong):
    rng = np.random.default_rng(people)
    truth = rng.integers(4, size=50)
    knows = rng.random((people, 50)) < rng.beta(9, 1.5, (people, 1))
    answers = np.where(knows, truth, rng.integers(4, size=knows.shape))
    key = np.where(rng.random(50) < wrong, rng.integers(4, size=50), truth)
    assert not flagged_rows(sidelong.screen(sidelong.from_array(answers, key)))


def test_an_identical_pair_outranks_the_others_of_its_ring():
    exam = held(made(30, 40), 3)
    exam.answers[2, 0] = (exam.answers[2, 0] + 1) % 4
    pairs = sidelong.screen(exam).pairs.filter("flagged")
    assert pairs.select("id_a", "id_b", "kind").row(0) == ("p0", "p1", "identical")
    assert pairs["p_adjusted"][0] < pairs["p_adjusted"][1:].min()


def test_flagged_people_who_beat_guessing_are_not_called_guessers():
    exam = made(30, 25, seed=3)
    source = np.abs(exam.scores - 14).argmin()
    exam.answers[(source + 1) % 30] = exam.answers[source]
    result = sidelong.screen(exam)
    assert len(flagged_rows(result)) == 2
    assert not any("guessing" in note for note in result.notes)


@pytest.fixture(scope="module")
def many_rings():
    exam = made(3_000, 70, model="nominal")
    sources = np.flatnonzero(exam.scores < np.median(exam.scores))[-40:]
    rng = np.random.default_rng(0)
    return plant_copying(exam, np.arange(280), sources.repeat(7), share=0.55, rng=rng).exam


def test_every_one_of_many_rings_is_searched_and_compare_agrees(many_rings):
    result = sidelong.screen(many_rings)
    assert result.shared_sheets["group"].n_unique() >= 35
    through_ring = result.pairs.filter("flagged", pl.col("p_adjusted") > 0.01)
    assert through_ring["kind"].is_in(["ring", "leak"]).all()
    pair = through_ring.row(-1, named=True)
    verdict = sidelong.compare(many_rings, pair["id_a"], pair["id_b"]).verdict
    assert verdict.p_adjusted == pytest.approx(pair["p_adjusted"])
    assert verdict.group_p_adjusted == pytest.approx(pair["group_p_adjusted"])
    assert verdict.group_p_adjusted <= 0.01


def test_pairs_who_share_no_item_take_no_alpha():
    exam = made(200, 160)
    drawn = np.arange(200)[:, None] % 4 == np.arange(160) // 40
    answers = np.where(drawn, exam.answers, np.int8(NOT_SHOWN))
    source = 4 * np.argsort(exam.scores[::4])[15]
    answers[(source + 4) % 200] = answers[source]
    result = sidelong.screen(replace(exam, answers=answers))
    assert result.pairs_compared == pytest.approx(4 * 50 * 49 // 2, abs=1)
    assert flagged_rows(result) == {source, (source + 4) % 200}
    assert not result.blind


def test_sharing_a_group_never_makes_a_flag_harder():
    rng, school = np.random.default_rng(0), np.arange(600) % 30
    exam = made(600, 60)
    taught = rng.random(exam.answers.shape) < 0.25
    answers = np.where(taught, made(30, 60, seed=1).answers[school], exam.answers)
    schools = pl.DataFrame({"school": school.astype(str)})
    result = sidelong.screen(replace(exam, answers=answers, attributes=schools), group="school")
    assert any(note.code == "screening.stricter_in_groups" for note in result.notes)
    together, anywhere = result.sensitivity["scattered_share"]
    assert together <= anywhere


def test_the_longest_exam_is_weighed():
    exam = held(made(12, 5_000), 2, fidelity=0.7)
    assert flagged_rows(sidelong.screen(exam)) == {0, 1}


def test_a_named_pair_of_the_ablest_keeps_its_level():
    tables = sidelong.validate(tables=["named_pairs"], effort=0.5)["named_pairs"]
    assert 0.01 < tables["at_0.05"].sum() / tables["pairs"].sum() <= 0.05
    assert (tables["at_0.05"] <= 0.075 * tables["pairs"]).all()
