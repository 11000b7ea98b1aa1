"""One exam gives the same result in every layout."""

import numpy as np
import pytest
from readers import one_exam
from readers.one_exam import LAYOUTS, Written, make_class, marks_of, scores_of

import sidelong
from sidelong import SidelongError, read
from sidelong.data.exam import BLANK, NOT_SHOWN


def agreement(exam, ids):
    answers = exam.answers[[exam.row_of(person) for person in ids]]
    return ((answers[:, None] == answers) & (answers >= 0)).sum(axis=2)


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.__name__)
def test_same_scores_and_flags(layout, students, tmp_path):
    written = layout(students)
    exam = read(written.save(tmp_path / "answers.csv"), **written.options)
    assert LAYOUTS[layout] in exam.layout
    assert scores_of(exam) == students.scores
    assert exam.n_items == len(students.key)
    letters = np.array(students.answers)
    assert (exam.answers == BLANK).sum() == (letters == "").sum()
    expected = ((letters[:, None] == letters) & (letters != "")).sum(axis=2)
    assert (agreement(exam, students.ids) == expected).all()
    flagged = sidelong.screen(exam).pairs.filter("flagged")
    assert [sorted(pair) for pair in flagged.select("id_a", "id_b").rows()] == [students.ids[:2]]


@pytest.mark.parametrize(
    "layout",
    [one_exam.wide, one_exam.long, one_exam.moodle, one_exam.d2l, one_exam.canvas_classic],
)
def test_row_order_changes_nothing(layout, save):
    written = layout(make_class(12, 11))
    header, *rows = written.rows
    mixed = [rows[n] for n in np.random.default_rng(0).permutation(len(rows))]
    first = read(save(written.rows), **written.options)
    second = read(save([header, *mixed]), **written.options)
    assert (first.items, first.options) == (second.items, second.options)
    assert all(marks_of(first, person) == marks_of(second, person) for person in first.ids)


@pytest.mark.parametrize("layout", [one_exam.moodle, one_exam.blackboard_by_user, one_exam.d2l])
def test_shuffled_quiz_keeps_the_order_that_each_saw(layout, save):
    students = make_class(10, 8)
    exam = read(save(layout(students).rows))
    for person in students.ids:
        order = exam.booklets.item_order[exam.booklets.of_person[exam.row_of(person)]]
        assert [exam.items[n] for n in order] == [one_exam.stem(i) for i in students.order(person)]


def test_canvas_tells_not_shown_from_blank(save):
    exam = read(
        save(
            "name,id,section_id,submitted,7: One,1.0,8: Two,1.0\n"
            "A,1,4,x,yes,1.0,,\nB,2,4,x,,0.0,no,0.0\nC,3,4,x,no,0.0,yes,1.0\n"
        )
    )
    assert marks_of(exam, "1") == ["yes", NOT_SHOWN]
    assert marks_of(exam, "2") == [BLANK, "no"]


def test_moodle_random_questions_are_told_apart_by_their_right_answers(save):
    rows = [["Email address", "Grade/1.00", "Response 1", "Right answer 1"]]
    rows += [["a", 1, "4", "4"], ["b", 0, "4", "9"], ["c", 0, "5", "4"]]
    exam = read(save(rows))
    assert marks_of(exam, "a") == ["4", NOT_SHOWN]
    assert marks_of(exam, "b") == [NOT_SHOWN, "4"]
    assert scores_of(exam) == {"a": 1, "b": 0, "c": 0}


def test_shuffled_questions_of_one_text_are_left_out(save):
    students = make_class(10, 6)
    content = Written(one_exam.blackboard_by_user(students).rows).data().decode()
    exam = read(save(content.replace("number 2?", "number 1?")))
    assert exam.n_items == 4
    assert any("cannot be told apart" in note for note in exam.notes)


@pytest.mark.parametrize(
    "layout", [one_exam.canvas_classic, one_exam.canvas_new_quizzes, one_exam.d2l]
)
def test_essays_are_left_out_and_named(layout, save):
    exam = read(save(layout(make_class(10, 6)).rows))
    assert any("essay" in note and "Explain" in note for note in exam.notes)


def test_no_key_is_guessed_for_an_item_that_nobody_got_right(save):
    rows = [["Timestamp", *one_exam.flat((q, f"{q} [Score]", f"{q} [Feedback]") for q in "XY")]]
    rows += [["t", "up", "0.00 / 1", "", "in", "1.00 / 1", ""]] * 3
    exam = read(save(rows))
    assert exam.key.sum(axis=1).tolist() == [0, 1]


def test_one_regraded_sheet_does_not_change_the_key(save):
    rows = [["id", "Q1", "Q2", "Q1 points", "Q2 points"]]
    rows += [[n, a, "A", p, 1] for n, (a, p) in enumerate(zip("ABBB", (1, 1, 0, 0), strict=True))]
    assert read(save(rows)).scores.tolist() == [2, 1, 1, 1]


def test_zipgrade_alternative_key_counts(save):
    rows = [["StudentID", "Stu1", "PriKey1", "Points1", "Mark1"]]
    rows += [[1, "A", "A", 1, "C"], [2, "B", "A", 1, "C"], [3, "C", "A", 0.5, "P"]]
    assert read(save([*rows, [4, "AB", "A", 1, "C"]])).scores.tolist() == [1, 1, 0, 1]


def test_html_keeps_pictures_and_powers_apart(save):
    answers = [
        '<img src="a.png">',
        '<img src="b.png">',
        "x<sup>2</sup>",
        "x<sub>2</sub>",
        "List<Int>",
    ]
    rows = [["Username", "Question 1", "Answer 1", "Possible Points 1", "Auto Score 1"]]
    exam = read(save(rows + [[n, "Q", a, 1, 0] for n, a in enumerate(answers)]))
    assert set(exam.options[0]) == {"[a.png]", "[b.png]", "x^2", "x_2", "List<Int>"}


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("Surname,State,Grade/9.00,Q. 1 /1.00,Q. 2 /1.00\nA,Finished,1,1.00,0.00\n", "Responses"),
        ("StudentID,Last Name,Pts,Letter,%,Raw\n1,A,75,A,100,38\n", "each item"),
        ("Exam;A:id;Name;Mark;q1;q2\n1;7;A;9;1;0\n", "ticked boxes"),
        ("QuizName,StudentID,PercentCorrect\nQ,1,50\n", "Full Format"),
        ("id,name,total,percent\n1,A,30,75\n2,B,20,50\n3,C,10,25\n", "Export the answers"),
        ("id,Quiz 1,Quiz 2,Final\n1,7,8,9\n2,5,8,4\n3,7,7,9\n", "Export the answers"),
        ("id,algebra,geometry\n1,71,80\n2,55,83\n3,92,64\n4,71,68\n", "Export the answers"),
        (
            "7210001Y 5380 N DOE X900000001 434\n7210002Y 5380 N ROE X900000002 252\n",
            "--fixed-width",
        ),
        ("registration;answer.1;solution.1;check.1\n1;1000;10;1\n", "leading zeros"),
        ("q1,C\nq2,B\nq3,A\nq4,A\n", "--key"),
        ("item,key\nq1,C\nq2,B\nq3,A\n", "--key"),
    ],
)
def test_files_without_answers_are_refused_with_advice(content, advice, save):
    with pytest.raises(SidelongError, match=advice):
        read(save(content))


def test_describing_columns_are_not_items(save, students):
    header = ["Matricule", "gender", "house", "booklet_day1", *(f"CH{i}" for i in students.items)]
    rows = [[p, "FM"[n % 2], "AB"[n % 2], 1, *row] for n, (p, row) in enumerate(students.sheets)]
    exam = read(save([header, *rows]))
    assert exam.items == tuple(header[4:])
    assert exam.attributes.columns == header[1:4]
    assert exam.ids.to_list() == students.ids


def test_times_beside_answers_are_not_items(save, students):
    header = ["id", *(f"{stem}{i}" for stem in "qt" for i in students.items)]
    rows = [
        [p, *row, *(n * 7 + i for i in students.items)]
        for n, (p, row) in enumerate(students.sheets)
    ]
    assert read(save([header, *rows])).n_items == len(students.key)


def test_user_names_the_columns(save):
    path = save("a,who,x,y,z,kx,ky\n1,p,A,B,C,A,C\n2,q,A,C,C,A,C\n")
    exam = read(path, id_column="WHO", items="x:y", key_column="k*")
    assert scores_of(exam) == {"p": 1, "q": 2}
    with pytest.raises(SidelongError, match="Cannot find 'w'"):
        read(path, items="w")


def test_string_that_lost_a_character_is_refused(save):
    with pytest.raises(SidelongError, match="row 3: it has 9 answers"):
        read(save("id,answers\n1,ABCDABCDAB\n2,ABCDABCDA\n3,ABCDABCDAC\n"))


def test_space_before_a_string_does_not_shift_it(save):
    exam = read(save("id,answers\n1,ABCDABCDAB\n2, ABCDABCDAB \n3, BCDABCDAB\n"), "ABCDABCDAB")
    assert exam.scores.tolist() == [10, 10, 9]


def test_fixed_width_skips_a_title_and_refuses_a_slipped_line(save, students):
    written = one_exam.fixed_width(students)
    lines = ["Biology midterm, scanned on Monday", *written.rows]
    assert scores_of(read(save("\n".join(lines)), **written.options)) == students.scores
    lines[5] = lines[5][1:]
    with pytest.raises(SidelongError, match="row 6: the line has"):
        read(save("\n".join(lines)), **written.options)


def test_long_form_refuses_two_answers_to_one_item(save):
    with pytest.raises(SidelongError, match="row 4: 'a' already has"):
        read(save("id,item,answer\na,1,A\na,2,B\na,1,C\n"))


def test_real_exams_read_the_same_items_with_and_without_their_key(real_exams):
    for path in sorted(real_exams.glob("*/responses.csv")):
        key = path.with_name("key.csv")
        names = tuple(line.split(",")[0] for line in key.read_text().splitlines()[1:])
        assert read(path, key).items == read(path).items == names
