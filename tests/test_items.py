"""Item statistics and likely miskeys."""

from dataclasses import replace

import numpy as np
import pytest

import sidelong
from sidelong.data.exam import BLANK, NOT_SHOWN
from sidelong.statistics.items import item_table


@pytest.fixture(scope="module")
def exam(reference):
    return sidelong.read(reference / "responses.csv", key=reference / "key.csv")


def test_figures_equal_direct_ones(exam):
    answers, keys, luck = exam.answers.copy(), exam.keys.copy(), np.random.default_rng(0).random
    answers[luck(answers.shape) < 0.1] = BLANK
    answers[luck(answers.shape) < 0.1] = NOT_SHOWN
    keys[0, 0, :2] = True
    exam = replace(exam, answers=answers, keys=keys)
    for item, row in enumerate(item_table(exam)[0].iter_rows(named=True)):
        shown = answers[:, item] != NOT_SHOWN
        right = exam.right[shown, item]
        rest = exam.scores[shown] - right
        rival = answers[shown, item] == exam.options[item].index(row["rival"])
        assert row["people"] == shown.sum()
        assert row["share_right"] == pytest.approx(right.mean())
        assert row["share_blank"] == pytest.approx((answers[shown, item] == BLANK).mean())
        assert row["discrimination"] == pytest.approx(np.corrcoef(right, rest)[0, 1])
        assert row["rival_discrimination"] == pytest.approx(np.corrcoef(rival, rest)[0, 1])


def test_a_miskey_is_found_in_its_own_version(exam):
    keys = np.concatenate([exam.keys, exam.keys])
    keys[1, 4] = np.roll(keys[1, 4], 1)
    version = (np.arange(exam.n_people) % 2).astype(np.int32)
    table, notes = item_table(replace(exam, keys=keys, version=version, version_names=("A", "B")))
    true_key = exam.options[4][exam.key[4].argmax()]
    found = table.filter("likely_miskey").select("version", "item", "rival").rows()
    assert found == [("B", "q5", true_key)]
    assert "q5 of version B" in notes[0]


def test_small_classes_raise_few_false_alarms(exam):
    rng = np.random.default_rng(0)
    classes = (exam.take_people(rng.permutation(300)[:20]) for _ in range(60))
    assert sum(item_table(each)[0]["likely_miskey"].any() for each in classes) <= 4


def test_without_a_key_nothing_is_judged(exam):
    table, notes = item_table(replace(exam, keys=None))
    assert table["share_right"].null_count() == exam.n_items
    assert not table["likely_miskey"].any()
    assert not notes


def test_the_known_miskey_of_sat12(real_exams):
    exam = sidelong.read(real_exams / "sat12/responses.csv", key=real_exams / "sat12/key.csv")
    found = item_table(exam)[0].filter("likely_miskey").select("item", "rival").rows()
    assert found == [("Item.32", "3")]
