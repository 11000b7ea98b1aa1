"""Whole screenings of simulated exams."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import sidelong
from sidelong.engine import search as links
from sidelong.simulation import plant_copying, plant_leak, plant_pairs, plant_ring
from sidelong.simulation.hazards import HAZARDS, taught_wrongly

TABLES = ("pairs", "people", "groups", "centres", "strengths", "sensitivity")


def honest(people=120, items=60, seed=0, **more):
    return sidelong.simulate(people=people, items=items, seed=seed, **more).exam


def with_answers(exam, rows, answers):
    changed = exam.answers.copy()
    changed[rows] = answers
    return replace(exam, answers=changed)


def flagged_rows(result):
    return {result.exam.row_of(person) for person in result.people.filter("flagged")["id"]}


def middling(exam):
    return int(np.argsort(exam.scores)[exam.n_people // 3])


def assert_same_tables(one, other, names=TABLES):
    for name in names:
        assert_frame_equal(getattr(one, name), getattr(other, name), check_exact=True)


@pytest.fixture(scope="module")
def copied():
    return plant_pairs(honest(300), 6, share=0.8, rng=np.random.default_rng(1))


@pytest.fixture(scope="module")
def screened(copied):
    return sidelong.screen(copied.exam)


def test_planted_pairs_are_flagged_and_described(copied, screened):
    planted = {*copied.copiers, *copied.sources}
    assert flagged_rows(screened) <= planted
    assert len(flagged_rows(screened)) >= 10
    assert screened.pairs_compared == 300 * 299 // 2
    assert screened.pairs["p_adjusted"].is_sorted()
    exam = copied.exam
    for pair in screened.pairs.iter_rows(named=True):
        a, b = exam.row_of(pair["id_a"]), exam.row_of(pair["id_b"])
        same = exam.answers[a] == exam.answers[b]
        assert (pair["matches"], pair["shared_wrong"]) == (
            same.sum(),
            (same & ~exam.right[a]).sum(),
        )
        assert pair["longest_run"] == max(map(len, "".join(np.where(same, "x", " ")).split()))
        assert pair["flagged"] == (pair["p_adjusted"] <= 0.01)
        assert pair["p_adjusted"] >= 10 ** pair["log10_p"]


@pytest.mark.parametrize(
    "how", [{"threads": 1}, {"threads": 3, "block_size": 37}, {"prune": False, "block_size": 100}]
)
def test_the_way_of_searching_changes_nothing(copied, screened, how):
    assert_same_tables(sidelong.screen(copied.exam, **how), screened)


def test_row_order_changes_nothing(copied, screened):
    shuffled = copied.exam.take_people(np.random.default_rng(0).permutation(300))
    assert_same_tables(sidelong.screen(shuffled), screened)


def test_p_adjusted_is_the_smallest_alpha_that_flags(copied, screened):
    threshold = screened.pairs["p_adjusted"][2]
    for factor, count in ((1.001, 3), (0.999, 2)):
        assert sidelong.screen(copied.exam, threshold * factor).pairs["flagged"].sum() == count


def test_a_run_is_called_a_run():
    exam = honest()
    planted = plant_copying(
        exam, [0], [middling(exam)], share=0.5, pattern="run", rng=np.random.default_rng(0)
    )
    assert sidelong.screen(planted.exam).pairs.filter("flagged")["kind"].to_list() == ["run"]


@pytest.mark.parametrize("hazard", HAZARDS)
def test_innocent_reasons_to_agree_flag_nobody(hazard):
    for seed, people in enumerate((25, 150)):
        exam = HAZARDS[hazard](honest(people, seed=seed), np.random.default_rng(seed))
        assert not flagged_rows(sidelong.screen(exam))


def test_a_lesson_is_named():
    exam = taught_wrongly(honest(400), np.random.default_rng(3))
    assert any("taught together" in note for note in sidelong.screen(exam).notes)


@pytest.mark.parametrize("marks", [[2], [0, 1, 2, 3], [0, 1, 2, 3, 2, 1]])
@pytest.mark.parametrize("count", [2, 10])
def test_sheets_with_the_same_pattern_are_not_flagged(marks, count):
    result = sidelong.screen(with_answers(honest(30), slice(count), np.resize(marks, 60)))
    assert not flagged_rows(result)
    assert (result.people["patterned"] > 50).sum() == count


@pytest.mark.parametrize("count", [2, 5, 30])
def test_perfect_sheets_are_not_flagged_even_on_a_hard_exam(count):
    rng = np.random.default_rng(0)
    answers = rng.integers(4, size=(45, 80))
    answers[:count] = key = rng.integers(4, size=80)
    assert not flagged_rows(sidelong.screen(sidelong.from_array(answers, key)))


def test_blanks_are_never_a_match():
    exam = with_answers(with_answers(honest(30), np.s_[:5, 6:], -1), 5, -1)
    result = sidelong.screen(exam)
    assert not flagged_rows(result)
    assert result.pairs_compared == 29 * 28 // 2
    assert result.people.height == 30


@pytest.mark.parametrize(("people", "items"), [(3, 1), (3, 40), (4, 2), (15, 5)])
@pytest.mark.parametrize("keyed", [True, False])
def test_tiny_exams_run(people, items, keyed):
    exam = honest(people, items)
    result = sidelong.screen(exam if keyed else replace(exam, keys=None))
    assert not flagged_rows(result)
    assert result.pairs["log10_p"].is_finite().all()


def test_an_exam_that_can_show_nothing_says_so():
    result = sidelong.screen(honest(200, 6))
    assert result.blind
    assert "does not mean that nobody copied" in result.notes[0]


def test_sensitivity_predicts_the_catch(screened):
    share = screened.sensitivity["scattered_share"][0]
    planted = plant_pairs(honest(300), 40, share=share, rng=np.random.default_rng(2))
    assert 10 <= sidelong.screen(planted.exam).pairs["flagged"].sum() <= 30


@pytest.mark.parametrize(("copiers", "share"), [(10, 0.5), (35, 0.6), (60, 0.95)])
def test_a_ring_comes_out_as_one_group(copiers, share):
    exam, rng = honest(100), np.random.default_rng(4)
    source = middling(exam)
    members = np.delete(np.arange(100), source)[:copiers]
    planted = plant_copying(exam, members, np.full(copiers, source), share=share, rng=rng)
    result = sidelong.screen(planted.exam)
    assert result.groups["group"].unique().to_list() == [1]
    assert flagged_rows(result) <= {*members, source}
    assert len(flagged_rows(result)) >= 0.7 * copiers


def test_a_small_ring_in_a_large_exam_is_found():
    planted = plant_ring(honest(4_000, 90), 8, share=0.55, rng=np.random.default_rng(1))
    assert len(flagged_rows(sidelong.screen(planted.exam)) & set(planted.copiers)) >= 5


def test_holders_of_a_leak_are_flagged():
    rng = np.random.default_rng(0)
    planted = plant_leak(honest(600), people=0.05, items=0.4, wrong=0.2, rng=rng)
    result = sidelong.screen(planted.exam)
    assert flagged_rows(result) <= set(planted.copiers)
    assert len(flagged_rows(result)) >= 24
    assert result.groups["kind"].unique().to_list() == ["leak"]


def test_a_huge_identical_set_is_linked_to_one_sheet():
    exam = honest(400)
    result = sidelong.screen(with_answers(exam, slice(50), exam.answers[middling(exam)]))
    assert result.pairs["flagged"].sum() == 50
    assert flagged_rows(result) == {*range(50), middling(exam)}
    assert result.groups["kind"].unique().to_list() == ["identical"]
    assert any("scanned" in note for note in result.notes)


def test_everybody_stays_flagged_when_the_list_is_cut(copied, screened, monkeypatch):
    monkeypatch.setattr(links, "MOST_LINKS", 2)
    for size in (50, 300):
        assert flagged_rows(sidelong.screen(copied.exam, block_size=size)) == flagged_rows(screened)


def test_the_test_corrects_itself_when_ordinary_pairs_are_too_alike():
    rng = np.random.default_rng(0)
    tastes = rng.dirichlet(np.full(4, 2.0), (40, 60))[np.arange(600) % 40]
    answers = (rng.random((600, 60, 1)) > tastes.cumsum(axis=2)).sum(axis=2)
    result = sidelong.screen(sidelong.from_array(answers, rng.integers(4, size=60)))
    assert result.inflation > 1.05
    assert not flagged_rows(result)


def test_team_mates_are_not_compared():
    exam = honest(40)
    exam = with_answers(exam, slice(4), exam.answers[np.argmin(exam.scores[:4])])
    assert flagged_rows(sidelong.screen(exam)) == {0, 1, 2, 3}
    teams = np.where(np.arange(40) < 4, 0, -1).astype(np.int32)
    result = sidelong.screen(replace(exam, teams=teams))
    assert not flagged_rows(result)
    assert result.pairs_compared == 40 * 39 // 2 - 6


def test_versions_share_one_alpha():
    exam = honest(101)
    exam = with_answers(exam, [0, 1], exam.answers[np.argmin(exam.scores[:2])])
    version = (np.arange(101) // 50).astype(np.int32)
    keys = np.repeat(exam.keys, 3, axis=0)
    result = sidelong.screen(
        replace(exam, version=version, version_names=("A", "B", "C"), keys=keys)
    )
    assert flagged_rows(result) == {0, 1}
    assert sum(result.evidence_shares.values()) == pytest.approx(1)
    assert any("Version C: Fewer than 3" in note for note in result.notes)


@pytest.fixture(scope="module")
def seated():
    exam, rows = honest(200), pl.int_range(200, eager=True)
    left = np.arange(0, 40, 2)
    exam = plant_copying(exam, left, left + 1, share=0.55, rng=np.random.default_rng(0)).exam
    room = (rows // 40).cast(pl.String)
    seats = pl.DataFrame({"id": exam.ids, "room": room, "row": rows // 8, "seat": rows % 8 * 2})
    return replace(exam, attributes=room.to_frame("Room")), seats


def test_neighbours_are_easier_to_flag_within_the_same_alpha(seated):
    exam, seats = seated
    plain, placed = sidelong.screen(exam), sidelong.screen(exam, seats=seats)
    assert placed.pairs["flagged"].sum() > plain.pairs["flagged"].sum()
    assert placed.pairs.filter("flagged")["placement"].unique().to_list() == ["side by side"]
    assert sum(placed.alpha_shares.values()) < 1
    assert placed.closeness.p < 1e-9
    assert placed.centres.filter("unusual")["centre"].to_list() == ["0"]


def test_within_groups_compares_nobody_else(seated):
    exam = with_answers(seated[0], [100, 199], seated[0].answers[middling(seated[0])])
    result = sidelong.screen(exam, group="room", within_groups=True)
    assert result.pairs_compared == 5 * 40 * 39 // 2
    assert result.pairs["placement"].unique().to_list() == ["same group"]
    assert {100, 199} <= flagged_rows(sidelong.screen(exam, group="room"))


@pytest.mark.parametrize(
    ("people", "options", "message"),
    [
        (2, {}, "at least 3 people"),
        (9, {"alpha": 1}, "between 0 and 1"),
        (9, {"alpha": float("nan")}, "between 0 and 1"),
        (9, {"group": "room"}, "no column 'room'"),
        (9, {"within_groups": True}, "--group"),
        (9, {"threads": 0}, "from 1"),
    ],
)
def test_bad_requests_are_refused(people, options, message):
    with pytest.raises(sidelong.SidelongError, match=message):
        sidelong.screen(honest(9).take_people(range(people)), **options)


def as_text(exam, wording):
    options = tuple(
        tuple(wording(item, label) for label in labels) for item, labels in enumerate(exam.options)
    )
    return replace(exam, options=options)


@pytest.mark.parametrize("wording", ["{1}) text {0}{1}", "Option {1} of {0}", "{1}{1} number {0}"])
def test_letters_inside_option_text_change_nothing(copied, screened, wording):
    assert_same_tables(sidelong.screen(as_text(copied.exam, wording.format)), screened)


@pytest.mark.parametrize("start", [0, 35])
def test_always_picking_the_first_option_is_not_flagged_when_its_place_is_unknown(start):
    exam = with_answers(honest(40), np.s_[:3, start:], 0)
    source = 3 + np.argsort(exam.scores[3:39])[18]
    exam = with_answers(exam, 39, exam.answers[source])
    result = sidelong.screen(as_text(exam, lambda item, label: f"{(item + 9) * ord(label) ** 3}"))
    assert flagged_rows(result) == {39, source}


def test_an_undeclared_version_is_no_ring():
    exam = honest(60, 40)
    other_form = exam.answers[:20, np.random.default_rng(0).permutation(40)]
    result = sidelong.screen(with_answers(exam, slice(20), other_form))
    assert not flagged_rows(result)


def test_masters_who_share_two_wrong_answers_are_no_ring():
    exam = honest(400, 20)
    sheet = exam.key.argmax(axis=1)
    sheet[[3, 11]] = (sheet[[3, 11]] + 1) % 4
    assert not flagged_rows(sidelong.screen(with_answers(exam, slice(32), sheet)))


def test_without_a_key_the_ablest_of_a_weak_class_are_no_ring():
    rng = np.random.default_rng(0)
    answers = rng.integers(4, size=(40, 100))
    answers[:4] = np.where(rng.random((4, 100)) < 0.9, rng.integers(4, size=100), answers[:4])
    assert not flagged_rows(sidelong.screen(sidelong.from_array(answers)))


def test_without_a_key_copying_is_still_caught(copied):
    result = sidelong.screen(replace(copied.exam, keys=None))
    assert len(flagged_rows(result) & {*copied.copiers}) >= 5
    assert result.people["score"].is_null().all()


def test_half_of_a_small_class_with_one_sheet_is_flagged():
    exam = honest(15, 50)
    result = sidelong.screen(with_answers(exam, slice(8), exam.answers[np.argmin(exam.scores[:8])]))
    assert flagged_rows(result) == set(range(8))


def test_a_tiny_version_can_have_groups():
    rooms = pl.DataFrame({"room": ["x"] * 30 + ["y", "y", "z", "w"]})
    exam, version = honest(34), (np.arange(34) // 30).astype(np.int32)
    keys = np.repeat(exam.keys, 2, axis=0)
    exam = replace(exam, version=version, version_names=("A", "B"), keys=keys, attributes=rooms)
    assert sidelong.screen(exam, group="room").centres["people"].sum() == 34


def test_weak_copiers_are_still_caught_in_a_large_exam():
    exam = honest(20_000)
    weak = np.flatnonzero(exam.scores == 31)[:40]
    planted = plant_copying(exam, weak[:20], weak[20:], share=0.7, rng=np.random.default_rng(0))
    assert sidelong.screen(planted.exam).pairs["flagged"].sum() >= 12


def test_the_ablest_of_an_undeclared_version_need_nearly_identical_sheets():
    exam = honest(3_000, 50)
    other_form = exam.answers[:60, np.random.default_rng(0).permutation(50)]
    result = sidelong.screen(with_answers(exam, slice(60), other_form))
    assert (result.pairs.filter("flagged")["matches"] >= 43).all()


def test_ticking_every_box_is_a_habit():
    def boxes(item, label):
        one, two, three = (str(item * 1_000 + n) for n in (17, 283, 519))
        return {"A": one, "B": two, "C": f"{one}; {three}", "D": f"{one}; {two}; {three}"}[label]

    exam = as_text(with_answers(honest(40), slice(3), 3), boxes)
    result = sidelong.screen(exam)
    assert (result.people["patterned"] > 50).sum() == 3
    assert not flagged_rows(result)
