from dataclasses import replace
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest

import sidelong
from sidelong.data.course import Course
from sidelong.decide.findings import Settings
from sidelong.decide.run import run_decision
from sidelong.evidence.course import ratio
from sidelong.simulation import plant_copying
from sidelong.simulation.files import response_table
from sidelong.studies.validation.courses import asked_again, cut
from sidelong.studies.validation.generators import generated
from sidelong.studies.validation.methods import ONE_THREAD
from sidelong.tuning import COURSES


def evidence_of(exams):
    decision = run_decision(Course.of(exams), Settings(), ONE_THREAD)
    return next(each for each in decision.evidence if each.name == "course")


def copied(exams, share, on, pair=(0, 1)):
    rng = np.random.default_rng(0)
    return [
        plant_copying(exam, pair[:1], pair[1:], share=share, rng=rng).exam if n in on else exam
        for n, exam in enumerate(exams)
    ]


def weak_pair(exams):
    """Two people with enough wrong answers for copying to show."""
    return np.argsort(sum(exam.scores for exam in exams), kind="stable")[[8, 9]].tolist()


def flagged(result):
    return {frozenset(pair) for pair in result.pairs.filter("flagged")["id_a", "id_b"].rows()}


@pytest.fixture(scope="module")
def term(quizzes):
    exams = quizzes(people=60, count=6)
    pair = weak_pair(exams)
    exams = copied(exams, 1.0, (1, 3, 4), pair)
    exams[0] = exams[0].take_people(np.delete(np.arange(60), pair[0]))
    return exams, exams[1].ids[pair].to_list(), sidelong.screen(exams)


def test_a_pair_is_flagged_once_and_the_copied_exams_carry_the_evidence(term):
    _, pair, result = term
    assert flagged(result) == {frozenset(pair)} and result.pairs["kind"][0] == "course"
    assert not result.pairs.select("id_a", "id_b").is_duplicated().any()
    theirs = result.details["pair_exams"].filter(id_a=min(pair), id_b=max(pair))
    assert theirs["exam"].to_list() == ["week2", "week3", "week4", "week5", "week6"]
    assert theirs.filter(pl.col("share") > 0.1)["exam"].to_list() == ["week2", "week4", "week5"]
    assert result.pairs["matches"][0] == theirs["matches"].sum()
    assert result.pairs_compared == 60 * 59 // 2 and not result.blind
    assert "Most of the evidence is in week2, week4 and week5" in result.case_file(pair[0])
    assert "week" not in result.anonymized().report()


def test_compare_and_other_searches_agree_with_the_screening(term):
    exams, pair, result = term
    assert sidelong.compare(exams, *pair).verdict.p_adjusted == result.pairs["p_adjusted"][0]
    shuffled = [exam.take_people(np.arange(exam.n_people)[::-1]) for exam in exams]
    assert sidelong.screen(shuffled, block_size=7, prune=False, threads=2).pairs.equals(
        result.pairs
    )


def test_a_folder_and_a_long_table_give_one_result(term, written, run, tmp_path):
    exams, _, result = term
    for exam in exams:
        written(exam)
    long = [
        response_table(exam)
        .unpivot(index="id", variable_name="item", value_name="answer")
        .with_columns(
            quiz=pl.lit(exam.name),
            key=pl.col("item").replace(exam.items, ["ABCD"[n] for n in exam.key.argmax(axis=1)]),
        )
        for exam in exams
    ]
    pl.concat(long).write_csv(tmp_path / "long.csv")
    for given in ("term", "long.csv"):
        assert run("screen", given, "--out", f"out-{given}")[0] == 0
        pairs = pl.read_csv(tmp_path / f"out-{given}" / "pairs.csv").filter("flagged")
        assert pairs["id_a", "id_b", "matches"].rows() == result.pairs[:1, :3].rows()


def test_the_ratio_is_the_average_over_which_exams_were_copied(quizzes):
    strands = evidence_of(quizzes(count=3, items=5)).strands
    a, b = np.array([0, 2, 5]), np.array([1, 7, 6])
    found = ratio.by_exam(strands, a, b, runs=False)

    def in_exam(strand, pair, rate):
        rows = strand.row_of[list(pair)]
        same = np.equal(*strand.sheets.answers[rows])
        return np.mean([np.prod(1 - rate + rate * same * strand.rarity[row]) for row in rows])

    for place, pair in enumerate(zip(a, b, strict=True)):
        total = 0
        for (rate, share, weight), chosen in product(COURSES.copying, product((0, 1), repeat=3)):
            factors = zip(strands, chosen, strict=True)
            terms = [share * in_exam(s, pair, rate) if on else 1 - share for s, on in factors]
            total += weight * np.prod(terms)
        assert found.log_copying()[place] == pytest.approx(np.log(total), abs=1e-4)


def test_honest_pairs_reach_each_p_value_no_more_often_than_it_says(quizzes):
    log_p = evidence_of(quizzes(people=200, count=8)).weigh(*np.triu_indices(200, 1)).log_p
    for chance in (0.01, 0.001):
        assert 0.15 < (log_p <= np.log(chance)).mean() / chance < 1.2


def test_the_search_finds_the_pairs_that_weighing_them_all_does(quizzes):
    evidence = evidence_of(quizzes(people=200, count=8, seed=1))
    a, b = np.triu_indices(200, 1)
    best = np.argsort(evidence.weigh(a, b).log_p)[:10]
    links = evidence.strongest["anywhere"]
    assert set(zip(a[best], b[best], strict=True)) <= set(zip(links.a, links.b, strict=True))


def test_a_small_likeness_and_perfect_sheets_do_not_add_up(quizzes):
    exams = quizzes(people=20, count=24, items=20)
    pair = weak_pair(exams)
    exams = copied(exams, 0.1, range(24), pair)
    ablest = np.argsort(-sum(exam.scores for exam in exams))[:2]
    for exam in exams:
        exam.answers[ablest] = exam.key.argmax(axis=1)
    assert not flagged(sidelong.screen([replace(exam) for exam in exams], alpha=0.05))


@pytest.mark.parametrize("seed", [0, 1])
def test_a_repeated_question_counts_once(seed):
    rng = np.random.default_rng(seed)
    term = generated("3PL", 80, 36, 4, rng)
    exams = [*cut(term, 3), asked_again(term, rng)]
    repeats = evidence_of([replace(exam, name=str(n)) for n, exam in enumerate(exams)]).repeats
    assert {each.paper for each in repeats} == {3}
    assert len({each.item for each in repeats}) >= 0.9 * exams[3].n_items


def test_team_mates_are_compared_only_in_the_other_exams(quizzes):
    exams = quizzes(people=40)
    pair = weak_pair(exams)
    teams = np.where(np.isin(np.arange(40), pair), 0, -1).astype(np.int32)
    exams = copied(exams, 1.0, range(3), pair)
    assert flagged(sidelong.screen(exams))
    exams[:3] = [replace(exam, teams=teams) for exam in exams[:3]]
    result = sidelong.screen(exams)
    assert not flagged(result) and result.pairs_compared == 780
    assert sidelong.screen(exams[:3]).pairs_compared == 779


def test_only_people_who_share_an_exam_count_as_compared(quizzes):
    rng = np.random.default_rng(0)
    exams = [exam.take_people(rng.permutation(30)[:12]) for exam in quizzes(count=3)]
    pairs = {pair for exam in exams for pair in combinations(sorted(exam.ids), 2)}
    assert sidelong.screen(exams).pairs_compared == len(pairs)


def test_neighbours_throughout_need_less_evidence(term):
    exams, pair, result = term
    ids = pl.Series([*pair, *sorted(set(exams[1].ids) - set(pair))])
    seats = pl.DataFrame({"id": ids, "row": np.arange(60) // 10, "seat": np.arange(60) % 10})
    seated = sidelong.screen(exams, seats=seats).pairs.row(0, named=True)
    assert seated["placement"] == "side by side"
    assert seated["p_adjusted"] < result.pairs["p_adjusted"][0] / 5


def test_printed_letters_add_up_and_point_to_one_source(quizzes):
    rng, exams = np.random.default_rng(0), []
    honest = quizzes(people=80, count=8)
    copier, source = weak_pair(honest)
    version = np.arange(80) % 2
    version[[copier, source]] = 0, 1
    for quiz in honest:
        order = rng.permutation(12)
        letters = np.array(list("ABCD"))[quiz.answers]
        letters[version == 1] = letters[version == 1][:, order]
        taken = rng.permutation(12)[:7]
        letters[copier, taken] = letters[source, taken]
        key = np.array(list("ABCD"))[quiz.key.argmax(axis=1)]
        keys = f"A={''.join(key)},B={''.join(key[order])}"
        names = np.array(["A", "B"])[version]
        exams.append(sidelong.from_array(letters, keys, ids=quiz.ids, versions=names))
    result = sidelong.screen(exams)
    assert flagged(result) == {frozenset(honest[0].ids[[copier, source]])}
    assert result.pairs["kind"][0] == "course" and result.pairs_compared == 80 * 79 // 2


def test_a_course_too_short_to_show_anything_says_so(quizzes):
    result = sidelong.screen(quizzes(people=100, count=2, items=4))
    assert result.blind and result.notes[0].code == "course.blind"


def test_a_later_attempt_is_held_against_others_but_not_against_its_owner():
    exam = generated("3PL", 40, 50, 4, np.random.default_rng(0))
    first, key = response_table(exam), ["ABCD"[n] for n in exam.key.argmax(axis=1)]
    source, honest, copier = weak_pair([exam])[0], *np.argsort(exam.scores)[[0, -5]].tolist()
    again = first[[source, honest]].with_columns(id=exam.ids[[copier, honest]], attempt=2)
    table = pl.concat([first.with_columns(attempt=1), again])
    result = sidelong.screen(sidelong.read(table, key=key))
    assert flagged(result) == {frozenset(exam.ids[[copier, source]])}
    assert result.pairs["kind", "matches"].row(0) == ("later attempt", 50)
    assert result.people.height == 40 and result.pairs_compared == 780
    assert "agree on 50 of 50" in result.case_file(exam.ids[copier], for_student=True)
    assert "agree on 50 of 50" in result.anonymized().report()


def test_a_large_course_whose_exams_have_different_people_is_screened():
    term = generated("3PL", 1_300, 180, 4, np.random.default_rng(0))
    exams = cut(replace(term, ids=term.ids.str.slice(1).str.zfill(4)), 3)
    exams = copied(exams, 0.8, range(3), (0, 1))
    result = sidelong.screen([*exams[:2], exams[2].take_people(np.arange(20))])
    assert flagged(result) == {frozenset(["0000", "0001"])}


def test_a_crowd_that_no_quiz_shows_is_one_ring_over_the_course(quizzes):
    exams, rng = quizzes(people=50, count=6, items=8), np.random.default_rng(0)
    source = weak_pair(exams)[0]
    copiers = np.setdiff1d(np.arange(20), [source])
    sources = np.full(len(copiers), source)
    exams = [plant_copying(e, copiers, sources, share=0.85, rng=rng).exam for e in exams]
    result = sidelong.screen(exams)
    assert set(result.groups["id"]) == set(exams[0].ids[[*copiers, source]])
    assert result.groups["group"].n_unique() == 1
    assert set(result.shared_sheets["exam"]) == {exam.name for exam in exams}
    assert set(result.shared_sheets["item"]) <= set(exams[0].items)
    assert "week1" in result.group_file(1)


def test_people_who_mark_patterns_in_every_quiz_are_not_flagged(quizzes):
    exams = quizzes(people=40, count=10, items=8)
    for exam in exams:
        exam.answers[:2], exam.answers[2:4] = 2, np.arange(8) % 4
    assert not flagged(sidelong.screen(exams, alpha=0.05))
