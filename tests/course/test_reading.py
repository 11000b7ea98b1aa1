import tomllib
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import sidelong
from sidelong import SidelongError
from sidelong.data.stacking import stacked
from sidelong.readers.course import read_course
from sidelong.simulation.files import key_table, response_table


def said(course, code):
    return [note for note in course.notes if note.code == f"course.{code}"]


def labels(exam):
    rows = exam.answers.tolist()
    return [[exam.options[i][a] if a >= 0 else None for i, a in enumerate(row)] for row in rows]


def addresses(table):
    return table.with_columns(pl.col("id") + "@example.edu")


def test_a_folder_gives_its_exams_in_order_with_their_side_files(quizzes, written):
    first, second = quizzes(count=2)
    folder = written(first, "week10").parent
    written(second, "Week 2 responses")
    (folder / "Week 2 responses_key.csv").rename(folder / "key-week_2.csv")
    (folder / "syllabus.pdf").write_bytes(b"%PDF")
    seats = {"id": first.ids, "row": np.arange(30) // 6, "seat": np.arange(30) % 6}
    pl.DataFrame(seats).write_csv(folder / "week10.seats.csv")
    course = read_course(folder)
    assert [exam.name for exam in course.exams] == ["Week 2 responses", "week10"]
    assert [e.scores.tolist() for e in course.exams] == [q.scores.tolist() for q in (second, first)]
    assert [exam.seats is None for exam in course.exams] == [True, False]
    assert said(course, "passed_over")[0].values["places"] == [folder / "syllabus.pdf"]
    named = read_course(sorted(folder.glob("*.csv")))  # as a shell expands *.csv
    assert {*named.sources} == {*course.sources}


def test_exams_in_subfolders_are_named_after_them(quizzes, tmp_path):
    for quiz in (both := quizzes(count=2)):
        (tmp_path / quiz.name).mkdir()
        response_table(quiz).write_csv(tmp_path / quiz.name / "responses.csv")
        key_table(quiz).write_csv(tmp_path / quiz.name / "key.csv")
    for given in (tmp_path, sorted(tmp_path.glob("*/responses.csv"))):
        found = {exam.name: exam.scores.tolist() for exam in read_course(given).exams}
        assert found == {quiz.name: quiz.scores.tolist() for quiz in both}


def test_a_side_file_without_its_exam_is_refused(quizzes, written):
    folder = max(map(written, quizzes(count=2))).parent
    (folder / "week2_key.csv").rename(folder / "weak2_key.csv")
    with pytest.raises(SidelongError, match=r"weak2_key\.csv is named like a side file"):
        read_course(folder)


def test_a_roster_joins_addresses_to_numbers_and_nothing_else_does(quizzes, written):
    first, second = quizzes(count=2)
    folder = written(first).parent
    written(second, change=addresses)
    apart = read_course(folder)
    assert len(apart.ids) == 60 and said(apart, "shares_nobody")
    roster = pl.DataFrame({"Student number": first.ids, "Email": first.ids + "@Example.edu"})
    roster.slice(1).write_csv(folder / "roster.csv")
    course = read_course(folder)
    assert set(course.ids) == {*first.ids, "p0@example.edu"}
    assert course.exams[1].ids[1:].equals(first.ids[1:])
    assert set(said(course, "sat_one")[0].people) == {"p0", "p0@example.edu"}
    assert set(said(course, "not_in_roster")[0].people) == {"p0", "p0@example.edu"}


def test_a_file_with_both_ids_serves_as_a_roster(quizzes, written):
    first, second = quizzes(count=2)
    both = written(first, change=lambda table: table.with_columns(email=addresses(table)["id"]))
    assert set(read_course([both, written(second, change=addresses)]).ids) == set(first.ids)


def test_ids_are_joined_across_case_and_zeros_unless_a_file_has_both():
    def exam(*ids):
        return sidelong.from_array([["A", "B"]] * len(ids), ids=ids)

    one, other = exam("007", "Ann", "01", "1"), exam("7", "ann", "1", "x")
    course = read_course([one, replace(other, items=("a", "b"))])
    assert course.ids.to_list() == ["007", "01", "1", "ann", "x"]
    assert set(said(course, "respelt")[0].people) == {"007", "ann"}


def test_people_without_ids_or_with_other_names_are_not_joined(quizzes, written):
    first, second, third = quizzes(count=3)
    names = pl.Series([f"Ana {chr(97 + n % 26) * 3}{chr(97 + n // 26)}" for n in range(30)])
    files = [
        written(first, change=lambda table: table.with_columns(name=names)),
        written(second, change=lambda t: t.with_columns(name=names.clone().scatter(4, "Bo Li"))),
        written(third, change=lambda table: table.drop("id")),
    ]
    course = read_course(files)
    assert said(course, "stranger")[0].people == ("p4 (week2)",)
    assert len(said(course, "made_up")[0].people) == 30 and len(course.ids) == 61


@pytest.mark.parametrize(
    "again",
    [
        lambda quiz: quiz,
        lambda quiz: quiz.take_people(np.arange(25)[::-1]),
        lambda quiz: replace(
            quiz.take_items(np.arange(12)[::-1]),
            items=tuple(f"What is {n}?" for n in range(12)),
            options=(("w", "x", "y", "z"),) * 12,
        ),
        lambda quiz: replace(quiz, ids=quiz.ids + "@example.edu"),
    ],
    ids=["same", "earlier export", "other words", "other ids"],
)
def test_a_second_export_counts_once(quizzes, again):
    first, second = quizzes(count=2)
    course = read_course([first, second, replace(again(first), name="again")])
    assert [(exam.name, exam.n_people) for exam in course.exams] == [("week1", 30), ("week2", 30)]
    assert course.notes[0].code.startswith("course.twice")


def test_different_quizzes_of_a_tiny_class_all_count(quizzes):
    assert len(read_course(quizzes(people=6, count=30, items=5)).exams) == 30


def test_a_make_up_joins_its_exam(quizzes, written):
    first, second = quizzes(count=2)
    written(first.take_people(np.arange(2, 30)))
    written(first.take_people([0, 1]), "week1 make-up")
    course = read_course(written(second).parent)
    whole = course.exams[0]
    assert len(course.exams) == 2 and said(course, "one_exam")[0].people == ("p0", "p1")
    order = [whole.row_of(id_) for id_ in first.ids]
    assert labels(whole.take_people(order)) == labels(first)
    assert whole.scores[order].tolist() == first.scores.tolist()


def test_stacking_keeps_answers_whose_options_differ():
    one = sidelong.from_array([list("AC"), list("BC")], key="AC")
    other = sidelong.from_array([list("DA"), list("AC")], key="AC")
    both = stacked([one, other])
    assert labels(both) == labels(one) + labels(other) and both.scores.tolist() == [2, 1, 0, 2]


def test_the_course_file_that_a_run_writes_repeats_it(run, quizzes, written, tmp_path):
    folder = max(map(written, quizzes(count=2))).parent
    (folder / "week2_posted.csv").write_bytes((folder / "week2_key.csv").read_bytes())
    assert run("screen", "term", "--alpha", "0.05", "--drop", "q3")[0] == 0
    results = tmp_path / "sidelong-results"
    recipe, summary = (results / "course.toml").read_text(), (results / "summary.json").read_text()
    assert tomllib.loads(recipe)["exam"][1] == {
        "file": "../term/week2.csv",
        "key": "../term/week2_key.csv",
        "posted": "../term/week2_posted.csv",
    }
    assert "week2_posted.csv" in summary
    assert run("screen", "sidelong-results/course.toml")[0] == 0
    assert (results / "summary.json").read_text() == summary
    assert tomllib.loads((results / "course.toml").read_text()) == tomllib.loads(recipe)
    (results / "course.toml").write_text(edited := recipe.replace("0.05", "0.02"))
    assert "at most 2%" in run("screen", "sidelong-results/course.toml")[1]
    assert "at most 1%" in run("screen", "sidelong-results/course.toml", "--alpha", "0.01")[1]
    assert (results / "course.toml").read_text() == edited


def test_results_inside_the_folder_are_no_exams(run, quizzes, written):
    folder = max(map(written, quizzes(count=2))).parent
    for out in (folder, folder / "results"):
        assert run("screen", folder, "--out", out)[0] == 0
    assert len(read_course(folder).exams) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("alpha = 0.05", "must list each exam"),
        ('[[exam]]\nfile = week1.csv"', "not valid TOML"),
        ('[[exam]]\nfile = "week1.csv"\nkye = "k.csv"', "unknown option 'kye'. Choose from key"),
        ('[[exam]]\nfile = "week1.csv"\nalpha = 0.05', "Move it above"),
        ('alpha = "low"\n[[exam]]\nfile = "week1.csv"', "alpha cannot be 'low'"),
        ('[[exam]]\nfile = "week9.csv"', "week9.csv"),
    ],
)
def test_a_faulty_course_file_is_explained(run, tmp_path, text, message):
    (tmp_path / "course.toml").write_text(text)
    code, printed = run("screen", "course.toml")
    assert code == 2 and message in " ".join(printed.split())


def test_a_folder_with_its_own_course_file_is_read_by_it(quizzes, written):
    folder = max(map(written, quizzes(count=3))).parent
    entries = (f'[[exam]]\nfile = "week{n}.csv"\nname = "Quiz {n}"\n' for n in (3, 1))
    (folder / "course.toml").write_text("".join(entries))
    assert [exam.name for exam in read_course(folder).exams] == ["Quiz 3", "Quiz 1"]
