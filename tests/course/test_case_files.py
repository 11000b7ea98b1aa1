import html
import re
import shlex
import tomllib
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import sidelong
from sidelong import SidelongError
from sidelong.data.exam import Booklets
from sidelong.report import overview
from sidelong.report.sheets import VersionSheets
from sidelong.simulation import plant_copying
from sidelong.simulation.versions import Printed


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", page.partition("<body")[2])).split())


def copying(exam, copier, source, share):
    rng = np.random.default_rng(0)
    return plant_copying(exam, [copier], [source], share=share, rng=rng).exam


@pytest.fixture(scope="module")
def term(quizzes):
    """One pair is a team in week 1; another copies letters across week 3's mapped versions."""
    exams = quizzes(people=60, count=4, items=30)
    weak = np.argsort(sum(exam.scores for exam in exams), kind="stable")[6:]
    even, odd = weak[weak % 2 == 0], weak[weak % 2 == 1]
    team, letters = even[:2], [even[2], odd[0]]
    exams = [copying(exam, *team, 0.9) for exam in exams]
    exams[0] = replace(exams[0], teams=np.where(np.isin(np.arange(60), team), 0, -1))
    exams[1], exams[3] = (copying(exams[n], *letters, 0.9) for n in (1, 3))
    paper = Printed.of(exams[2], np.arange(60) % 2, np.random.default_rng(0))
    paper = paper.copied(np.array(letters[:1]), np.array(letters[1:]), np.arange(30)[None] < 18, 0)
    exams[2] = replace(paper.read(mapped=True), name="week3")
    ids = exams[0].ids
    return exams, sidelong.screen(exams), ids[team].to_list(), ids[letters].to_list()


def test_a_case_files_counts_are_those_of_the_pairs(term):
    exams, result, *_ = term
    flagged = result.pairs.filter("flagged")
    assert flagged.height == 2
    for pair in flagged.rows(named=True):
        counts = f"{pair['matches']} of the {pair['both_answered']} items"
        assert counts in text_of(result.case_file(pair["id_a"], for_student=True))
        assert counts in text_of(sidelong.compare(exams, pair["id_a"], pair["id_b"]).page())


def test_a_verdict_on_one_exam_shows_that_exam(term):
    exams, _, team, _ = term
    result = sidelong.compare(exams, *team)
    week = result.verdict.details["pair_exams"].filter(exam="week2").row(0, named=True)
    counts = {name: week[name] for name in ("matches", "both_answered")}
    verdict = replace(result.verdict, kind="scattered", rests_on="scattered", **counts)
    page = text_of(replace(result, verdict=verdict).page())
    assert f"{week['matches']} of the 30 items" in page and re.search(r"rest on week\d alone", page)


def test_permitted_teamwork_is_not_shown_as_evidence(term):
    _, result, team, _ = term
    page = result.case_file(team[0], for_student=True)
    assert "of the 90 items" in page and "week2</h3>" in page and "week1</h3>" not in page


def test_each_exam_is_shown_as_it_was_weighed(term):
    _, result, _, letters = term
    page = text_of(result.case_file(letters[0]))
    assert re.search(r"week3 their papers differed[^.]* on (18|19|2\d) of 30 lines", page)


def test_printed_letters_stay_true_where_nobody_chose_an_option():
    exam = sidelong.from_array([list("AA"), list("BD"), list("CA"), list("DA")])
    exam = replace(exam, options=(tuple("ABCD"), tuple("AD")), answers=exam.answers.clip(0, [3, 1]))
    positions = np.array([[[0, 1, 2, 3], [0, 3, -1, -1]]], np.int8)
    booklets = Booklets(np.zeros(4, np.int32), np.array([[0, 1]], np.int16), positions)
    paper = VersionSheets(replace(exam, booklets=booklets)).printed(1)
    assert [letter for letter, _ in paper.values()] == ["B", "D"]


def test_compare_repeats_a_course_and_names_each_notes_exam(run, quizzes, written, tmp_path):
    exams = quizzes(count=2)
    blank = pl.DataFrame({"id": ["gone"]})
    for exam in exams:
        path = written(exam, change=lambda table: pl.concat([table, blank], how="diagonal"))
    path.with_stem("week2_posted").write_bytes(path.with_stem("week2_key").read_bytes())
    code, first = run("compare", "term", *exams[0].ids[:2], "--drop", "q3")
    assert code == 0 and "In week1: Left out" in first and "In week2: Left out" in first
    page = (tmp_path / "sidelong-compare" / "pair.html").read_text()
    _, name, file, *rest = shlex.split(re.search("<code>(sidelong .*?)</code>", page)[1])
    assert run(name, f"sidelong-compare/{file}", *rest) == (0, first)
    code, printed = run("compare", "term", "gone", exams[0].ids[0])
    assert code == 2 and "without any answer" in " ".join(printed.split())
    anonymous = sidelong.screen(sidelong.read_course("term")).anonymized()
    assert "To repeat" not in anonymous.report()


def test_a_key_that_no_exam_would_use_is_refused(quizzes, written):
    folder = max(map(written, quizzes(count=2))).parent
    with pytest.raises(SidelongError, match="Every exam has its own 'key'"):
        sidelong.read_course(folder, key="ABCDABCDABCD")


def test_a_key_from_memory_is_written_to_the_course_file(quizzes, written, tmp_path):
    paths, keys = [*map(written, quizzes(count=2))], [list("ABCD" * 3), list("DDCB" * 3)]
    exams = [sidelong.read(path, key=key) for path, key in zip(paths, keys, strict=True)]
    file = sidelong.screen(exams).save(tmp_path / "out") / "course.toml"
    assert [each["key"] for each in tomllib.loads(file.read_text())["exam"]] == keys
    teams = pl.DataFrame({"id": exams[0].ids[:2], "team": ["x", "x"]})
    result = sidelong.screen([sidelong.read(paths[0], key=keys[0], teams=teams), exams[1]])
    assert not (result.save(tmp_path / "teams") / "course.toml").exists()
    assert "To repeat" not in result.report()


def test_exams_that_share_nobody_each_say_what_they_could_miss(quizzes):
    first, second = quizzes(count=2, items=30)
    said = overview.reach(sidelong.screen([first, replace(second, ids="x" + second.ids)]))
    assert [each[:17] for each in said] == ["In week1: Copying", "In week2: Copying"]
