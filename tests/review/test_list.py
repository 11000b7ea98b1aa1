"""The review list, and the signs that order it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

import sidelong
from sidelong.evidence.signs.answers import in_answers, rough_model
from sidelong.evidence.signs.blocks import shared_blocks
from sidelong.evidence.signs.common import log_common
from sidelong.simulation import plant_copying
from sidelong.simulation.times import with_times

ROOMS = pl.DataFrame({"room": [f"Hall {row // 25}" for row in range(300)]})


@pytest.fixture(scope="module")
def honest():
    exam = sidelong.simulate(people=300, items=60, seed=8).exam
    return with_times(replace(exam, attributes=ROOMS), np.random.default_rng(8))


def right_and_wrong(exam):
    return exam.key.argmax(axis=1).astype(np.int8), exam.key.argmin(axis=1).astype(np.int8)


def reasons_of(result, id_):
    return set(result.details["review"].filter(id=id_)["reason"])


def test_each_oddity_is_listed_with_its_reason_and_flags_nobody(honest):
    answers, times, rng = honest.answers.copy(), honest.times.copy(), np.random.default_rng(0)
    right, wrong = right_and_wrong(honest)
    hard = honest.right.mean(axis=0) < np.median(honest.right.mean(axis=0))
    times[0] /= 4
    answers[1] = np.where(hard, right, wrong)
    answers[2] = np.where(np.arange(60) < 30, rng.integers(4, size=60), right)
    times[3, 40:], answers[3, 40:] = 2, rng.integers(4, size=20)
    result = sidelong.screen(replace(honest, answers=answers, times=times))
    for row, reason in enumerate(["fast", "misfit", "accuracy_rose", "rapid_guessing"]):
        assert reason in reasons_of(result, honest.ids[row])
    assert "fast" not in reasons_of(result, honest.ids[3])
    words = result.people.filter(id=honest.ids[3])["reasons"].item()
    assert "Pace quickened after 40 questions (" in words
    assert "Rapid guessing: 20 answers" in words
    assert not result.people["flagged"].any()
    assert result.people["review_rank"].count() < 30


def test_flagged_people_lead_and_reasons_survive_anonymising(honest):
    exam = plant_copying(honest, [5], [9], share=0.95, rng=np.random.default_rng(0)).exam
    times = exam.times.copy()
    times[0] /= 10
    result = sidelong.screen(replace(exam, times=times))
    listed = result.people.drop_nulls("review_rank").sort("review_rank")
    assert listed["review_rank"].to_list() == list(range(1, len(listed) + 1))
    assert listed["id"][:3].to_list() == exam.ids[[5, 9, 0]].to_list()
    assert result.people["reasons"].count() == len(listed)
    hidden = result.anonymized()
    assert hidden.people.sort("review_rank")["reasons"].drop_nulls().equals(listed["reasons"])
    assert set(hidden.details["review"]["reason"]) == set(result.details["review"]["reason"])


def test_suspect_items_bring_gain_in_answers_and_in_times(honest):
    answers, times = honest.answers.copy(), honest.times.copy()
    weak = np.argsort(honest.scores)[20:22]
    answers[weak[0], ::3] = right_and_wrong(honest)[0][::3]
    times[weak[1], ::3] /= 4
    exam = replace(honest, answers=answers, times=times)
    result = sidelong.screen(exam, suspect_items=honest.items[::3])
    assert "gain" in reasons_of(result, exam.ids[int(weak[0])])
    assert "gain_in_time" in reasons_of(result, exam.ids[int(weak[1])])
    assert set(result.people.filter(pl.col("review_rank") <= 2)["id"]) == set(exam.ids[weak])
    assert not result.people["flagged"].any()
    alone = sidelong.gain(exam, suspect_items=honest.items[::3])
    assert result.details["gain"].sort("id")["kl"].to_numpy() == pytest.approx(
        alone.sort("id")["kl"].to_numpy(), abs=0.01
    )


def test_erasures_rank_a_person_and_a_room(honest):
    rng, (right, wrong) = np.random.default_rng(1), right_and_wrong(honest)
    changed = rng.random(honest.answers.shape) < 0.03
    first = np.where(changed, rng.integers(4, size=changed.shape), honest.answers).astype(np.int8)
    mended = ~honest.right & (rng.random(changed.shape) < 0.1) & (np.arange(300) < 25)[:, None]
    weak = 100 + int(honest.scores[100:].argmin())
    mended[weak] = ~honest.right[weak] & (np.arange(60) % 3 == 0)
    answers, first = np.where(mended, right, honest.answers), np.where(mended, wrong, first)
    result = sidelong.screen(replace(honest, answers=answers, first_answers=first), group="room")
    assert result.details["erasures"]["id"][0] == honest.ids[weak]
    assert "erasures" in reasons_of(result, honest.ids[weak])
    rooms = result.details["room_erasures"]
    assert rooms.filter(pl.col("how_common") < 0.01)["centre"].to_list() == ["Hall 0"]
    assert rooms["changed"].sum() == (answers != first).sum()
    assert not result.people["flagged"].any()
    assert "1 had far more changes" in result.report()
    assert "Hall 0" not in result.anonymized().report()


def test_a_block_is_pointed_out_where_the_class_is_the_only_room():
    result = sidelong.screen(sidelong.read(Path(__file__).with_name("teacher_block.csv")))
    (note,) = (note for note in result.notes if note.code == "review.block")
    assert note.items == tuple(f"Q{number}" for number in range(28, 36))
    assert set(note.people) == set(result.people.filter(pl.col("review_rank") <= 15)["id"])
    assert not result.people["flagged"].any()
    assert "Q28 to Q35" in result.report()


def test_a_block_that_a_whole_room_shares_shows_against_the_others(honest):
    answers = honest.answers.copy()
    answers[50:75, 20:36] = right_and_wrong(honest)[0][20:36]
    result = sidelong.screen(replace(honest, answers=answers), group="room")
    blocks = result.details["blocks"]
    assert set(blocks["centre"]) == {"Hall 2"}
    assert blocks["item"].to_list() == list(honest.items[20:36])
    assert "Hall 2" not in " ".join(result.anonymized().notes)


def test_honest_classes_have_no_block(honest):
    rng = np.random.default_rng(0)
    classes = [honest.take_people(rng.permutation(300)[:25]) for _ in range(20)]
    found = [block.log_common for each in classes for block in shared_blocks(each, None)]
    assert min(found, default=0) > np.log(0.02)


def test_a_large_exam_still_finds_who_stands_out_beyond_its_sample():
    exam = sidelong.simulate(people=12_000, items=40, seed=1).exam
    right, wrong = right_and_wrong(exam)
    easy = exam.right.mean(axis=0) > np.median(exam.right.mean(axis=0))
    exam.answers[-2:] = np.where([~easy, np.arange(40) < 20], right, wrong)
    exam = replace(exam)
    signs = in_answers(exam, rough_model(exam))
    rarest = {sign.reason: sign.rows[sign.log_common.argmin()] for sign in signs}
    assert (rarest["misfit"], rarest["accuracy_fell"]) == (11_998, 11_999)


@pytest.mark.parametrize("law", ["standard_normal", "standard_exponential", "logistic"])
def test_how_common_errs_on_the_common_side(law):
    rarity = log_common(getattr(np.random.default_rng(0), law)(size=100_000))
    for share in (0.01, 0.001):
        assert (rarity <= np.log(share)).mean() <= 1.3 * share
    assert rarity.min() < np.log(0.001)


def test_many_who_stand_out_do_not_hide_each_other():
    deviates = np.append(norm.ppf(np.linspace(0.01, 0.99, 70)), np.linspace(5, 9, 30))
    assert np.median(log_common(deviates, standard=True)[70:]) < np.log(0.01)


@pytest.mark.parametrize("people", [3, 8])
@pytest.mark.parametrize("keyed", [True, False])
def test_a_tiny_class_with_everything(honest, people, keyed):
    exam = replace(honest, first_answers=honest.answers[::-1], keys=honest.keys if keyed else None)
    result = sidelong.screen(
        exam.take_people(np.arange(people) * 10),
        group="room",
        posted="A" * 5 + "BCDB" * 5,
        suspect_items="q1:q20",
    )
    assert not result.people["flagged"].any()
    assert ("erasures" in result.details) == keyed
    assert ("review.erasures_need_key" in [note.code for note in result.notes]) != keyed
