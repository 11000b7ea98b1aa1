"""Nobody is flagged for the version on their sheet, declared or not."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom
from versions.printed_classes import FILES, at_rank, copy, flagged, pair_of, printed

import sidelong
from sidelong.evidence.unknown_version import MatchRates
from sidelong.readers.key_model import KeyModel
from sidelong.simulation import plant_copying
from sidelong.simulation.hazards import favourite_letters
from sidelong.simulation.versions import Printed


def test_two_who_bubble_the_wrong_version_are_read_as_the_right_one():
    exam = sidelong.read(FILES / "wrong_version_bubbled.csv")
    assert exam.filing[[1, 3]].rows() == [("B", "A", 11), ("B", "A", 10)]
    assert exam.scores[[1, 3]].tolist() == [25, 24]
    assert not flagged(sidelong.screen(exam))


@pytest.mark.parametrize(("versions", "mapped"), [(2, False), (2, True), (5, False)])
def test_the_ablest_tenth_recorded_wrongly(versions, mapped):
    paper = printed(100, 40, versions, seed=5)
    ablest = np.argsort(-paper.original.scores)[:10]
    exam = paper.misrecorded(ablest, np.random.default_rng(0)).read(mapped=mapped)
    assert exam.scores[ablest].tolist() == paper.original.scores[ablest].tolist()
    assert not flagged(sidelong.screen(exam))


def test_the_key_of_a_version_that_nobody_sat_changes_nothing():
    two = copy(printed(90, 40, seed=6), 0, 1, slice(0, None, 2))
    items, options = (np.concatenate([each, each[:1, ::-1]]) for each in (two.items, two.options))
    two = replace(two, items=items, options=options)
    with_key, without = (sidelong.screen(replace(two, declared=n).read()) for n in (3, 2))
    assert with_key.pairs["p_adjusted"].to_list() == without.pairs["p_adjusted"].to_list()
    assert with_key.pairs["p_adjusted"][0] < 0.01


@pytest.mark.parametrize("declared", [1, 2])
@pytest.mark.parametrize("hidden", [2, 10, 50])
def test_an_undeclared_version_flags_nobody(hidden, declared):
    exam, rng = sidelong.simulate(people=100, items=50, seed=hidden).exam, np.random.default_rng(0)
    sat = np.arange(100) % declared
    sat[np.argsort(-exam.scores[: 5 * hidden])[:hidden] if hidden < 50 else slice(50)] = declared
    exam = Printed.of(exam, sat, rng).with_last_undeclared(rng).read()
    assert not flagged(sidelong.screen(exam, alpha=0.05))


def test_the_key_of_another_version_for_everybody_flags_nobody():
    exam = sidelong.simulate(people=80, items=40, seed=7).exam
    rng = np.random.default_rng(0)
    easy = np.where(rng.random(exam.answers.shape) < 0.7, exam.key.argmax(axis=1), exam.answers)
    exam = replace(exam, answers=easy.astype(np.int8), keys=exam.keys[:, rng.permutation(40)])
    assert not flagged(sidelong.screen(exam, alpha=0.05))


def test_a_copy_of_a_guessed_sheet_is_flagged():
    paper = printed(60, 40, 1, seed=8)
    source = at_rank(paper, 0, 0)
    paper.bubbles[[source, source - 1]] = np.random.default_rng(0).integers(4, size=40)
    exam = paper.read()
    assert flagged(sidelong.screen(exam)) == {pair_of(exam, source, source - 1)}


def test_a_run_among_guessers_is_no_undeclared_version():
    exam, rng = sidelong.simulate(people=150, items=45, seed=3).exam, np.random.default_rng(0)
    guessed = (rng.random(exam.answers.shape) < 0.85) | (np.arange(150) < 2)[:, None]
    answers = np.where(guessed, rng.integers(4, size=guessed.shape), exam.answers).astype(np.int8)
    answers[0] = (answers[1] + rng.integers(1, 4, size=45)) % 4
    answers[0, 10:32] = answers[1, 10:32]
    exam = replace(exam, answers=answers)
    assert flagged(sidelong.screen(exam)) == {pair_of(exam, 0, 1)}


def test_a_weak_pair_is_flagged_without_talk_of_guessing():
    result = sidelong.screen(sidelong.read(FILES / "weak_pair.csv"))
    assert flagged(result) == {frozenset(("S004", "S009"))}
    assert "better than guessing" not in result.case_file("S004")


def test_a_habit_behind_option_text_is_told_from_copying():
    def as_text(exam):
        labels = [[f"w{item}x{n * 7919 % 101}y{item * n}" for n in range(4)] for item in range(60)]
        return replace(exam, options=tuple(map(tuple, labels)))

    accused = caught = 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        exam = sidelong.simulate(people=80, items=60, seed=seed).exam
        accused += bool(flagged(sidelong.screen(as_text(favourite_letters(exam, rng)))))
        pair = np.argsort(exam.scores, kind="stable")[[30, 35]]
        copied = plant_copying(exam, pair[:1], pair[1:], share=0.8, rng=rng).exam
        caught += flagged(sidelong.screen(as_text(copied))) == {pair_of(exam, *pair)}
    assert (accused, caught) == (0, 5)


def test_likeness_is_a_mixture_of_binomials():
    likeness = MatchRates.at(np.array([0.25, 0.71]), np.array([3.0, 1.0]))
    matches, answered = np.array([0, 9, 30, 9]), np.array([0, 20, 30, 41])
    for ours, theirs in ((likeness.exactly, binom.pmf), (likeness.at_least, binom.sf)):
        count = matches - (theirs == binom.sf)
        expected = 0.75 * theirs(count, answered, 0.25) + 0.25 * theirs(count, answered, 0.71)
        assert ours(matches, answered) == pytest.approx(expected)


def test_the_chances_of_all_sheets_under_a_key_add_up_to_one():
    key, offered = np.eye(3, dtype=bool), np.ones((3, 3), dtype=bool)
    model = KeyModel.of(
        np.random.default_rng(0).integers(3, size=(20, 3), dtype=np.int8), key, offered
    )
    sheets = np.indices((3, 3, 3), dtype=np.int8).reshape(3, -1).T
    assert np.exp(model.log_likelihood(sheets, np.zeros(27, dtype=bool))).sum() == pytest.approx(1)
