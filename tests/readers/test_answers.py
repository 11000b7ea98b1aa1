"""Keys, options and blanks."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from readers.one_exam import make_class, marks_of, scores_of, wide

from sidelong import SidelongError, from_array, from_frame, read
from sidelong.data.exam import BLANK, DOUBLE_MARK

SMALL = "id,Q1,Q2,Q3\na,A,B,C\nb,A,C,D\nc,B,B,D\n"


@pytest.mark.parametrize(
    "content",
    [
        "item,key\nQ1,A\nQ2,B\nQ3,C\n",
        "Answer key\n\nQuestion;Correct answer;Points\n3;c;1\n1;a;1\n2;b;2\n",
        "q1,A\nq2,B\nq3,C\n",
        "Aufgabe,Antwortoption\nQ1,A\nQ2,B\nQ3,C\n",
        "Q1,Q2,Q3\nA,B,C\n",
        "id,Q1,Q2,Q3\nKEY,A,B,C\n",
        "A\nB\nC\n",
        "key\nA\nB\nC\n",
        "1. A\n2. B\n3. C\n",
        "ABC\n",
        "A,B,C\n",
        "KEY,A,B,C\n",
        "item,key\nQ1,1\nQ2,2\nQ3,3\n",
        "Q1,A,4,Algebra,Y,M\nQ2,B,4,Algebra,Y,M\nQ3,C,4,Algebra,Y,M\n",
    ],
)
def test_key_files(content, save):
    assert read(save(SMALL), save(content, "key.csv")).scores.tolist() == [3, 1, 1]


@pytest.mark.parametrize(
    "key",
    [
        "abc",
        "A B C",
        "A, B, C",
        ["A", "B", "C"],
        np.array(list("ABC")),
        {"Q3": "C", "q1": "A", 2: "B"},
        pl.Series(list("ABC")),
        pd.Series({"Q3": "C", "Q1": "A", "Q2": "B"}),
        pl.DataFrame({"item": ["Q1", "Q2", "Q3"], "key": list("ABC")}),
    ],
)
def test_keys_in_memory(key, save):
    assert read(save(SMALL), key).scores.tolist() == [3, 1, 1]


@pytest.mark.parametrize("cell", ["C|D", "C or D", "c/d", "C,D", "CD", "['C', 'D']", ["C", "D"]])
def test_several_accepted_answers(cell, save):
    assert read(save(SMALL), ["A", "B", cell]).scores.tolist() == [3, 2, 2]


def test_weighted_key_accepts_only_what_earns_points(save):
    key = ["A", "B", "[['C', '2'], ['D', '-1']]"]
    assert read(save(SMALL), key).scores.tolist() == [3, 1, 1]


@pytest.mark.parametrize("cell", ["", None, "-", "*", "X", "drop"])
def test_unscored_item_is_still_compared(cell, save):
    exam = read(save(SMALL), ["A", "B", cell])
    assert (exam.n_items, exam.scores.tolist(), exam.options[2]) == (3, [2, 1, 1], ("C", "D"))


def test_key_selects_items_and_drop_removes_them(save):
    assert read(save(SMALL), {"Q3": "C", "Q1": "A"}).items == ("Q1", "Q3")
    assert read(save(SMALL), "ABC", drop="q2").scores.tolist() == [2, 1, 0]


def test_key_that_nobody_chose_is_an_option(save):
    assert read(save(SMALL), "ABA").options[2] == ("A", "C", "D")


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("AB", "has 2 answers, but"),
        ({"Q1": "A", "Q9": "B"}, "does not have, or has twice: Q9"),
        ({"x1": "A", "x2": "B", "x3": "C"}, "3 items that"),
        (["Paris", "Rome", "Oslo"], "does not match the answers"),
        (7, "must be a path"),
    ],
)
def test_key_that_does_not_fit(key, message, save):
    with pytest.raises(SidelongError, match=message):
        read(save(SMALL), key)


def test_a_student_named_key_is_a_student(save):
    assert read(save("id,name,Q1,Q2\n1,Key,A,B\nkeyes,Ann,A,C\n")).keys is None


@pytest.mark.parametrize("code", ["-", ".", "*", "BLANK", "omit", "NA", "None", "9", "X", "#N/A"])
def test_blank_codes(code, save):
    students = make_class(20, 12)
    rows = [[cell or code for cell in row] for row in wide(students).rows]
    exam = read(save(rows), students.key)
    assert (exam.answers == BLANK).sum() == sum(row.count("") for row in students.answers)
    assert any(code in note for note in exam.notes)
    assert (read(save(rows), students.key, blanks="").answers >= 0).all()


def test_blank_codes_can_be_added(save):
    assert marks_of(read(save(SMALL), blanks="d,z"), "b") == ["A", "C", BLANK]


def test_na_none_and_signs_are_options(save):
    path = save("id,Q1,Q2,Q3\na,NA,None,-\nb,EU,Some,+\nc,None,All,*\n")
    exam = read(path, ["NA", "None", "-"])
    assert exam.scores.tolist() == [3, 0, 0]
    assert (exam.answers >= 0).all()
    assert (read(path).answers >= 0).all()


def test_double_mark_is_no_option_but_select_all_is_a_set(save):
    rows = 'id,Q1,Q2\na,AB,BD\nb,b;a,"d, b"\nc,A,B\nd,MULT,ABD\n'
    exam = read(save(rows), ["A", "DB"])
    assert exam.answers[:, 0].tolist() == [DOUBLE_MARK, DOUBLE_MARK, 0, DOUBLE_MARK]
    assert exam.options[1] == ("B", "ABD", "BD")
    assert exam.scores.tolist() == [1, 1, 1, 0]


def test_double_mark_in_digits_differs_from_option_twelve():
    assert from_array([[1], [3], [13], *[[2]] * 8], [1]).answers[2, 0] == DOUBLE_MARK
    assert from_array([[1], [2], [12], [10]], [1]).options == (("1", "2", "10", "12"),)


def test_text_sets_merge_but_orderings_do_not():
    chosen = ["oak; elm", "elm; oak", "oak", "ash; oak"]
    orders = ["one, two", "two, one", "one, two", "two, one"]
    exam = from_array(list(zip(chosen, orders, strict=True)), ["elm;oak", "one, two"])
    assert exam.right.T.tolist() == [[True, True, False, False], [True, False, True, False]]


def test_case_tells_genotypes_apart_but_not_words():
    exam = from_array([["AA", "Paris"], ["Aa", "PARIS"], ["aa", "rome"]])
    assert exam.option_counts.tolist() == [3, 2]


def test_right_wrong_scores(save):
    exam = read(save("id,Q1,Q2,Q3\na,1,1,0\nb,1,0,0\nc,1,,0\n"))
    assert exam.right_wrong
    assert exam.options == (("0", "1"),) * 3
    assert exam.answers.tolist() == [[1, 1, 0], [1, 0, 0], [1, BLANK, 0]]
    assert exam.scores.tolist() == [2, 1, 1]
    assert not read(save("id,Q1,Q2\na,1,0\nb,0,0\n"), [1, 0]).right_wrong


def test_arrays_frames_and_strings_agree(students):
    letters = np.array(students.answers)
    numbers = np.searchsorted(list("ABCD"), letters).astype(float)
    numbers[letters == ""] = np.nan
    key = ["ABCD".index(k) for k in students.key]
    names = [f"Q{i}" for i in students.items]
    indexed = pd.DataFrame(numbers, index=students.ids, columns=names)
    exams = [
        from_array(letters, students.key, ids=students.ids),
        from_array(numbers, key, ids=students.ids, items=names),
        from_array(np.nan_to_num(numbers, nan=-1).astype(np.int8), key, ids=students.ids),
        from_array(np.ma.masked_invalid(numbers), key, ids=students.ids),
        from_array(
            ["".join(a or "." for a in row) for row in letters], students.key, ids=students.ids
        ),
        from_frame(indexed, key),
        from_frame(indexed.astype("Int64").rename_axis("student"), key),
        read(
            pl.DataFrame({"id": students.ids} | dict(zip(names, numbers.T, strict=True))).lazy(),
            key,
        ),
    ]
    for exam in exams:
        assert scores_of(exam) == students.scores
        assert exam.answers.dtype == np.int8
        assert (exam.answers == exams[0].answers).all()


def test_array_keeps_empty_rows_and_refuses_bad_shapes():
    assert read([["A", "B"], [None, ""], ["A", "C"]]).ids.to_list() == ["1", "2", "3"]
    for answers, options in (([1, 2], {}), ([[1, 2], [1]], {}), ([[1, 2]], {"ids": [1, 2]})):
        with pytest.raises(SidelongError):
            from_array(answers, **options)
    with pytest.raises(SidelongError, match="pandas or Polars"):
        from_frame([[1, 2]])
