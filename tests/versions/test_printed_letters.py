"""Copying from a neighbour who has another version."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from versions.printed_classes import FILES, at_rank, copy, flagged, note, pair_of, printed

import sidelong
from sidelong.compute.blocks import Scheduler
from sidelong.data.course import Course
from sidelong.decide.findings import Settings
from sidelong.decide.run import run_decision
from sidelong.engine.ratio import RUN_WEIGHT
from sidelong.engine.search import Engine
from sidelong.evidence.printed.letters import PrintedLetters
from sidelong.simulation.hazards import favourite_letters, marking_patterns
from sidelong.tuning import PRINTED

EVERY_OTHER, MOST = slice(0, None, 2), np.arange(60) % 4 > 0


@pytest.fixture(scope="module")
def two():
    paper = printed()
    return paper, at_rank(paper, 0, 0.7), at_rank(paper, 1, 0.5)


def letters_of(exam):
    engine = Engine(Scheduler(threads=1))
    evidence = run_decision(Course.of_one(exam), Settings(0.01), engine).evidence
    return next(each for each in evidence if isinstance(each, PrintedLetters))


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("lines", [EVERY_OTHER, slice(20, 45)])
def test_scattered_letters_and_runs_are_caught(two, lines, mapped):
    paper, copier, source = two
    exam = copy(paper, copier, source, lines).read(mapped=mapped)
    result = sidelong.screen(exam)
    assert flagged(result) == {pair_of(exam, copier, source)}
    first, second = copy(paper, copier, source, lines).bubbles[[copier, source]]
    pair = result.pairs.row(0, named=True)
    assert pair["kind"] == "printed letters"
    assert pair["matches"] == ((first == second) & (first >= 0)).sum()


@pytest.mark.parametrize(("out", "start"), [(1, 0), (-1, 0), (1, 30)])
def test_a_copier_who_is_a_line_out(two, out, start):
    paper, copier, source = two
    later = np.arange(60) >= start
    paper = copy(copy(paper, copier, source, MOST & ~later), copier, source, MOST & later, out)
    exam = paper.read()
    result = sidelong.screen(exam)
    assert flagged(result) == {pair_of(exam, copier, source)}
    row = result.details["printed_letters"].sort("log10_p").row(0, named=True)
    lower = "a" if row["id_a"] == exam.ids[source if out > 0 else copier] else "b"
    assert (row[f"lines_down_{lower}"], row["out_from_line"]) == (1, start + 1)


def test_a_line_out_in_a_weak_class_is_no_undeclared_version():
    paper, rng = printed(), np.random.default_rng(0)
    guesses = rng.integers(4, size=paper.bubbles.shape)
    guessed = (rng.random(guesses.shape) < 0.6) | (np.arange(120) < 2)[:, None]
    paper = replace(paper, bubbles=np.where(guessed, guesses, paper.bubbles))
    exam = copy(paper, 0, 1, MOST, out=1).read()
    assert flagged(sidelong.screen(exam)) == {pair_of(exam, 0, 1)}


def test_direction_is_given_as_counts_of_the_sheets(two):
    paper, copier, source = two
    paper = copy(paper, copier, source, MOST)
    exam = paper.read()
    comparison = sidelong.compare(exam, exam.ids[copier], exam.ids[source])
    row = sidelong.screen(exam).details["printed_letters"].sort("log10_p").row(0, named=True)
    letters = [["ABCDE"[n] if n >= 0 else "" for n in paper.bubbles[p]] for p in (copier, source)]
    shared = [
        (mine == on_a, mine == on_b)
        for mine, theirs, on_a, on_b in zip(*letters, *paper.keys.values(), strict=True)
        if mine and mine == theirs
    ]
    only = {row[f"version_{end}"]: row[f"right_only_{end}"] for end in "ab"}
    assert only == {"A": shared.count((True, False)), "B": shared.count((False, True))}
    assert row["other_source"] < 0.01
    assert row["right_on_neither"] == shared.count((False, False))
    assert f"follow the version of {exam.ids[source]}" in comparison.page()


@pytest.mark.parametrize("mapped", [False, True])
def test_a_whole_sheet_is_caught_and_both_scores_are_shown(mapped):
    order = FILES / "copied_across_map.csv" if mapped else None
    exam = sidelong.read(FILES / "copied_across.csv", version_map=order)
    assert flagged(sidelong.screen(exam)) == {frozenset(("S011", "S012"))}
    page = " ".join(sidelong.compare(exam, "S011", "S012").page().split())
    assert "version A, on which it scores 10" in page
    assert "version B, on which it scores 26" in page


def test_a_dropped_question_keeps_the_other_lines_in_place(two):
    paper, copier, source = two
    exam = copy(paper, copier, source, EVERY_OTHER).read(mapped=True)
    exam = exam.take_items(np.delete(np.arange(60), paper.items[0, :3]))
    assert flagged(sidelong.screen(exam)) == {pair_of(exam, copier, source)}


def test_a_copy_is_flagged_under_whichever_version_it_is_filed(two):
    paper, copier, source = two
    exam = copy(paper, copier, source, MOST).read()
    chances = []
    for version in (0, 1):
        filed = paper.sat.astype(np.int32)
        filed[copier] = version
        names = pl.Series(exam.version_names)[filed]
        either = replace(exam, version=filed, filing=exam.filing.with_columns(version=names))
        chances.append(sidelong.screen(either).pairs["p_adjusted"][0])
    assert max(chances) < 1e-6


def test_others_who_know_the_sources_key_are_not_flagged():
    paper = printed(seed=1)
    copier, masters = at_rank(paper, 0, 0.9), [1, 3, 5]
    paper.bubbles[masters] = ["ABCDE".index(letter) for letter in paper.keys["B"]]
    exam = copy(paper, copier, masters[0], EVERY_OTHER).read()
    result = sidelong.screen(exam)
    assert not flagged(result)
    asked = sidelong.compare(exam, exam.ids[copier], exam.ids[masters[0]])
    assert asked.verdict.details["printed_letters"]["other_source"][0] >= 0.5
    assert note(result, "versions.no_one_source").people == (exam.ids[copier],)

    rows = np.arange(exam.n_people) * 3
    rows[masters[0]] = rows[copier]
    seat = (np.arange(exam.n_people) == masters[0]).astype(int)
    seated = replace(exam, seats=pl.DataFrame({"room": "", "row": rows, "seat": seat}))
    assert flagged(sidelong.screen(seated)) == {pair_of(exam, copier, masters[0])}


def test_a_cut_list_keeps_the_true_source_and_names_no_other(monkeypatch):
    paper = printed(seed=1)
    masters, source = [1, 3, 5], at_rank(paper, 1, 0.3)
    copiers = at_rank(paper, 0, 0.9), at_rank(paper, 0, 0.8)
    paper.bubbles[masters] = ["ABCDE".index(letter) for letter in paper.keys["B"]]
    exam = copy(copy(paper, copiers[0], masters[0], EVERY_OTHER), copiers[1], source, MOST).read()
    monkeypatch.setattr("sidelong.engine.search.MOST_LINKS", 1)
    assert flagged(sidelong.screen(exam)) == {pair_of(exam, copiers[1], source)}


@pytest.mark.parametrize("hazard", [favourite_letters, marking_patterns])
def test_habits_that_show_on_every_version_flag_nobody(hazard):
    exam = hazard(printed(seed=2).read(), np.random.default_rng(0))
    assert not flagged(sidelong.screen(exam, alpha=0.05))


def test_versions_that_differ_in_few_places_flag_nobody():
    exam = sidelong.simulate(people=150, items=50, seed=3).exam
    answers, keys = exam.answers.copy(), np.repeat(exam.keys, 2, axis=0)
    answers[1::2, :6], keys[1, :6] = answers[1::2, 5::-1], keys[0, 5::-1]
    version = (np.arange(150) % 2).astype(np.int32)
    exam = replace(exam, answers=answers, keys=keys, version=version, version_names=("A", "B"))
    assert not flagged(sidelong.screen(exam, alpha=0.05))


def test_neither_row_order_nor_blocks_change_anything(two):
    paper, copier, source = two
    exam = copy(paper, copier, source, EVERY_OTHER).read()
    shuffled = exam.take_people(np.random.default_rng(0).permutation(exam.n_people))
    one, other = sidelong.screen(exam), sidelong.screen(shuffled, block_size=37)
    assert_frame_equal(one.pairs, other.pairs, check_exact=True)


def test_the_ratio_is_that_of_a_plain_sum_over_ways_to_copy(two):
    paper, copier, source = two
    paper = copy(paper, copier, source, EVERY_OTHER)
    evidence = letters_of(paper.read())
    sheets, ratio = evidence.sheets, evidence._ratio
    a, b = np.argsort(sheets.rows)[[copier, source], None]
    assert sheets.filed[a] == sheets.recorded[a] == 0
    own, theirs, honest = (
        sheets.letters[a[0]],
        sheets.letters[b[0]],
        1 / sheets.readings.rarity[a[0]],
    )
    key = np.array(["ABCDE".index(letter) for letter in paper.keys["A"]])
    of_right = (sheets.chances(own[None], sheets.filed[a])[0] * sheets.forms[0].key).sum(axis=1)
    total = 0.0
    for odds in (1, *PRINTED.abler):
        earnest = honest * np.where(paper.bubbles[copier] == key, odds, 1)
        earnest = (earnest / (1 + of_right * (odds - 1))).astype(float)
        match = (own == theirs) / earnest
        scattered = np.prod(1 - ratio.rate + ratio.rate * match)
        runs = sum(np.prod(match[i:j]) for i in range(60) for j in range(i + 1, 61)) / (60 * 61)
        both = (1 - RUN_WEIGHT) * scattered / 2 + RUN_WEIGHT * runs
        total += both * np.prod(earnest / honest) / (1 + len(PRINTED.abler))
    expected = np.log(total * PRINTED.in_line) + sheets.readings.log_weight[a[0]]
    assert ratio.ways(a, b)[0, 0, 0] == pytest.approx(expected, abs=1e-3)


def test_honest_pairs_reach_a_chance_no_more_often_than_it_says():
    evidence = letters_of(printed(people=300, items=40, seed=4).read())
    a, b = np.triu_indices(300, 1)
    a, b = (end[evidence.comparisons.compared(a, b)] for end in (a, b))
    strength = np.logaddexp(evidence._ratio.copying(a, b), evidence._ratio.copying(b, a))
    assert 0.15 < (evidence._baseline.log_p(strength) < np.log(0.003)).mean() / 0.003 < 1.5
