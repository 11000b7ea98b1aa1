"""Ids, attempts, absentees, teams and seats."""

import polars as pl
import pytest
from readers.one_exam import marks_of, scores_of

from sidelong import SidelongError, read
from sidelong.readers import with_seats

CLASS = "id,lab,Q1,Q2\n007,x,A,B\n008,X,A,C\nAnn,y,B,B\nBo,,C,B\n"
ATTEMPTS = "id,attempt,Q1,Q2\na,10,B,C\na,2,A,B\nb,1,A,C\na,1,A,C\n"


def test_number_before_login_before_name(save):
    rows = (
        "First name,Last name,Email,Student ID,Q1,Q2\nA,Li,a@x,01,A,B\nB,Wu,b@x,,A,C\nC,Ng,,,B,B\n"
    )
    exam = read(save(rows))
    assert exam.ids.to_list() == ["01", "b@x", "C Ng"]
    assert exam.attributes["name"].to_list() == ["A Li", "B Wu", "C Ng"]


def test_ids_that_were_numbers(save):
    exam = read(save('id,Q1,Q2\n12.0,A,B\n"=""0034""",A,C\n,B,B\n'))
    assert exam.ids.to_list() == ["12", "0034", "row 4"]


@pytest.mark.parametrize(("rule", "marks"), [(None, "AC"), ("last", "BC"), ("best", "AB")])
def test_attempts(rule, marks, save):
    exam = read(save(ATTEMPTS), "AB", attempts=rule)
    assert sorted(exam.ids) == ["a", "b"]
    assert marks_of(exam, "a") == list(marks)
    assert any("'a'" in note and (rule or "first") in note for note in exam.notes)


def test_bad_rules(save):
    with pytest.raises(SidelongError, match="first, last or best"):
        read(save(ATTEMPTS), attempts="all")
    with pytest.raises(SidelongError, match="without a key"):
        read(save(ATTEMPTS), attempts="best")


def test_first_finished_attempt_by_time(save):
    rows = [["Email address", "State", "Started on", "Response 1", "Right answer 1"]]
    rows += [
        ["a@x", "Finished", "2 March 2021  1:03 PM", "late", "early"],
        ["A@x", "Finished", "12 February 2021  9:00 AM", "early", "early"],
        ["a@x", "In progress", "1 February 2021  9:00 AM", "gave up", "early"],
    ]
    assert read(save(rows)).scores.tolist() == [1]


def test_last_scan_counts_and_absentees_do_not(save):
    rows = "StudentID,Stu1,PriKey1\n1,B,A\n2,,A\n1,A,A\n3,C,A\n"
    exam = read(save(rows), attempts="last")
    assert scores_of(exam) == {"1": 1, "3": 0}
    assert any("absent" in note and "row 3" in note for note in exam.notes)


@pytest.mark.parametrize(
    "teams",
    ["LAB", [["7", "008"]], {"007": 1, "008": 1, "Ann": 2}, "id,team\n7,red\n8,Red\n", "007,008\n"],
)
def test_teams(teams, save):
    teams = save(teams, "teams.csv") if "\n" in teams else teams
    assert read(save(CLASS), teams=teams).teams.tolist() == [0, 0, -1, -1]


@pytest.mark.parametrize(
    ("teams", "message"),
    [
        ([["Ann", "Bo"], ["Ann", "007"]], "two teams"),
        ([["x", "y"]], "None of the ids"),
        ([["Bo"]], "No team"),
    ],
)
def test_bad_teams(teams, message, save):
    with pytest.raises(SidelongError, match=message):
        read(save(CLASS), teams=teams)


def test_seats(save):
    plan = "Plan\nStudent ID;Room;Row;Seat\n7;Hall;a;1\nann;hall;B;12.0\nBo;Lab;;\nZed;Lab;A;1\n"
    exam = with_seats(read(save(CLASS)), save(plan, "seats.csv"))
    assert exam.seats.rows() == [("Hall", 1, 1), (None,) * 3, ("Hall", 2, 12), (None,) * 3]
    assert exam.sources[-1].role == "seats"
    assert "row 6" in exam.notes[-2]
    assert "2 people" in exam.notes[-1]


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"id": ["Ann", "Bo"], "row": [1, 1], "seat": [2, 2]}, "row 2: somebody else"),
        ({"id": ["Ann", "Ann"], "row": [1, 1], "seat": [2, 3]}, "row 2: this person already"),
        ({"id": ["Ann"], "row": ["front"], "seat": [2]}, "row 1: the row 'front'"),
        ({"id": ["Ann"], "seat": [2]}, "no column 'row'"),
        ({"id": ["Zed"], "row": [1], "seat": [2]}, "None of the ids"),
    ],
)
def test_bad_seats(plan, message, save):
    with pytest.raises(SidelongError, match=message):
        read(save(CLASS), seats=pl.DataFrame(plan))


def test_check_command(run, save):
    code, printed = run("check", save(CLASS), "--key", "AB", "--teams", "lab")
    assert code == 0
    for part in ("a column an item", "People: 4", "Items: 2", "A, B, C", "work together"):
        assert part in printed
    code, printed = run("check", save(CLASS), "--key", "ABCD")
    assert code == 2
    assert "has 4 answers" in printed


def test_reading_option_without_a_base_exam_is_refused(run):
    code, printed = run("simulate", "--key", "ABC")
    assert code == 2
    assert "needs --base" in printed
