"""Times, first answers and posted sheets."""

import numpy as np
import pytest
from readers.one_exam import flat, marks_of

from sidelong import SidelongError, read
from sidelong.data.exam import BLANK, DOUBLE_MARK
from sidelong.readers import from_array, read_posted

CLASS = "id,Q1,Q2,Q3\n007,A,B,C\nAnn,A,C,D\nBo,B,B,D\n"
nan = np.nan
TIMES = [[10, 20.5, nan], [nan, 5, 60], [nan, nan, nan]]


@pytest.mark.parametrize(
    "content",
    [
        "id,Q3,Q2,Q1\nann,60,5,0\n7,,20.5,10\n",
        "žák;t1;t2;t3\n007;10;20,5;NA\nAnn;0;5;60\nZed;1;2;3\n",
        "id,Q1_time,Q2_time,Q3_time\n007,0:10,0:20.5,\nAnn,0:00,0:05,0:01:00\n",
        "id,item,seconds\n007,Q1,10\n007,Q2,20.5\nAnn,Q2,5\nAnn,Q3,60\n",
        "007,10,20.5,0\nAnn,0,5,60\n",
    ],
)
def test_times_are_joined_by_id_and_item(content, save):
    exam = read(save(CLASS), "ABC", times=save(content, "times.csv"))
    np.testing.assert_array_equal(exam.times, TIMES)
    assert [source.role for source in exam.sources] == ["responses", "times"]
    assert [n.people for n in exam.notes if n.code == "sittings.lacks_people"] == [("Bo",)]


def test_times_in_an_array_a_long_table_and_beside_the_answers(save):
    answers = [list("ABC"), list("ACD"), list("BBD")]
    pairs = [
        list(zip(a, np.nan_to_num(t), strict=True)) for a, t in zip(answers, TIMES, strict=True)
    ]
    long = [[f"s{n}", i, *pair] for n, row in enumerate(pairs) for i, pair in enumerate(row)]
    wide = [[f"s{n}", *flat(row)] for n, row in enumerate(pairs)]
    for exam in (
        from_array(answers, times=np.array(TIMES)),
        read(save([["id", "item", "answer", "response time"], *long])),
        read(save([["id", *flat((f"Q{i}", f"Q{i} time") for i in range(3))], *wide])),
    ):
        np.testing.assert_array_equal(exam.times, TIMES)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,Q1,Q2\n007,-3,2\n", "row 2: the time"),
        ("id,Q1,Q2\n007,slow,2\n", "row 2: the column 'Q1' holds 'slow'"),
        ("id,Q1,Q2\n007,1:00,2\nAnn,45 s,3\n", "row 3: the column 'Q1' holds '45 s'"),
        ("id,x,y\n007,1,2\n", "not the exam's items"),
        ("id,Q1,Q2\nZed,1,2\n", "None of the ids"),
        ("id,Q1,Q2\n007,0,0\n", "no time above zero"),
    ],
)
def test_bad_times(content, message, save):
    with pytest.raises(SidelongError, match=message):
        read(save(CLASS), times=save(content, "times.csv"))


def test_each_attempt_has_its_own_times(save):
    answers = save("id,attempt,Q1,Q2\na,1,A,B\nb,1,A,C\na,2,A,C\n")
    exam = read(answers, times=save("id,Q1,Q2\nb,3,4\na,1,2\na,5,6\n", "times.csv"))
    assert (exam.times.tolist(), exam.later_attempts.times.tolist()) == ([[1, 2], [3, 4]], [[5, 6]])
    assert marks_of(exam.later_attempts, "a") == ["A", "C"]


def test_first_answers(save):
    first = save("id,Q1,Q2,Q3\nAnn,b,-,D\n007,A,E,C\n", "first.csv")
    exam = read(save(CLASS), "ABC", first_answers=first)
    assert exam.first_answers.tolist() == [[0, DOUBLE_MARK, 0], [1, BLANK, 1], [1, 0, 1]]
    exam = read(save(CLASS), "ABC", first_answers=save("id,Q1,Q2,Q3\nAnn,B,,\n", "first.csv"))
    assert np.argwhere(exam.first_answers != exam.answers).tolist() == [[1, 0]]


def test_a_version_map_aligns_times_and_first_answers(save):
    order = "version,item,position,options\nA,x,1,AB\nA,y,2,AB\nB,x,2,BA\nB,y,1,AB\n"
    exam = read(
        save("id,version,attempt,Q1,Q2\na,A,1,A,B\nb,B,1,A,A\na,B,2,B,A\n"),
        version_map=save(order, "map.csv"),
        times=save("id,Q1,Q2\na,1,2\nb,3,4\n", "times.csv"),
        first_answers=save("id,Q1,Q2\na,A,B\nb,A,B\n", "first.csv"),
    )
    assert exam.times.tolist() == [[1, 2], [4, 3]]
    assert (exam.answers[1].tolist(), exam.first_answers[1].tolist()) == ([1, 0], [0, 0])
    assert marks_of(exam.later_attempts, "a") == ["B", "B"]


@pytest.mark.parametrize(
    "sheet", ["item,answer\nq3,d\n1,B\n", "B-D\n", "1. B\n3. D\n", "2,,4\n", "B\n\nD\n"]
)
def test_posted_sheet_may_be_partial(sheet, save):
    posted = read_posted(read(save(CLASS)), save(sheet, "posted.txt"))
    assert posted.answers.tolist() == [[1, BLANK, 1]]
    assert [source.role for source in posted.sources] == ["posted"]


@pytest.mark.parametrize(
    ("sheet", "message"),
    [("ABCD", "has 4 answers"), ({"x": "A"}, "names none"), ("EEE", "no answer that anybody")],
)
def test_posted_sheet_of_another_exam(sheet, message, save):
    with pytest.raises(SidelongError, match=message):
        read_posted(read(save(CLASS)), sheet)
