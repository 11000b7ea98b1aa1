"""Files as instructors keep them, and the reading as a value."""

import json

import numpy as np
import pytest
from readers import one_exam
from readers.one_exam import as_csv, flat, make_class, scores_of

import sidelong
from sidelong import SidelongError, read
from sidelong.readers import check, from_array, preview, read_exams

STUDENTS = make_class(20, 12)
NAMES = [f"Q{i + 1}" for i in STUDENTS.items]
ROWS = [[person, *row] for person, row in STUDENTS.sheets]


def codes(exam):
    return [note.code for note in exam.notes]


def test_layout_names_each_part_and_options_override_it(save):
    rows = [[f"N {n}", *row[:1], "A", *row[1:]] for n, row in enumerate(ROWS)]
    path = save(
        [["Midterm"], ["who", "id", "form", *NAMES], ["", "KEY", "A", *STUDENTS.key], *rows]
    )
    layout = check(path, drop="Q2").layout
    assert (layout.id_column, layout.version_column, layout.key_rows) == ("id", "form", (3,))
    assert (layout.item_columns, layout.dropped) == (tuple(NAMES), ("Q2",))
    assert [column.role for column in layout.columns[:4]] == ["about", "id", "version", "answers"]
    assert [note.code for note in layout.left_out] == ["left_out.dropped"]
    assert layout.preview == preview(path)
    assert (layout.preview.row_numbers[:2], layout.preview.rows[1][1]) == ((1, 3), "KEY")
    assert check(path, **layout.options()).layout == layout
    changed = check(path, **layout.options() | {"id_column": "#1"})
    assert (changed.exam.ids[0], changed.layout.items) == ("N 0", layout.items)


def test_columns_go_by_number(save):
    path = save([[7, row[0], "12"[n % 2], *row[1:]] for n, row in enumerate(ROWS)])
    exam = read(path, id_column=2, version_column="3", items="4-9")
    assert (exam.ids.to_list(), exam.n_items) == (STUDENTS.ids, 6)
    assert exam.version_names == ("1", "2")
    assert read(save([["id", *NAMES], *ROWS]), items="#2-#4").items == ("Q1", "Q2", "Q3")


@pytest.mark.parametrize("header", [[". ", *NAMES], NAMES, ["id", *NAMES], None])
def test_spaces_between_cells(header, save):
    rows = [header or [], *([cell or "-" for cell in row] for row in ROWS)]
    exam = read(save("\n".join("  ".join(row) for row in rows)), STUDENTS.key)
    assert scores_of(exam) == STUDENTS.scores


def test_encoding_is_stated_and_can_be_named(save):
    path = save("id,name,Q1,Q2\n1,GÜL DOĞAN,A,B\n2,ŞULE,A,C\n".encode("cp1254"))
    assert codes(read(path)) == ["tables.assumed_encoding"]
    assert read(path, encoding="cp1254").attributes["name"].to_list() == ["GÜL DOĞAN", "ŞULE"]
    with pytest.raises(SidelongError, match="no encoding 'turkish-ish'"):
        read(path, encoding="turkish-ish")


@pytest.mark.parametrize("keyed", [True, False])
def test_full_stop_for_a_right_answer(keyed, save):
    def dotted(row):
        return "".join("." if a == k else a or "-" for a, k in zip(row, STUDENTS.key, strict=True))

    path = save([["id", "answers"], *([person, dotted(row)] for person, row in STUDENTS.sheets)])
    assert scores_of(read(path, STUDENTS.key if keyed else None)) == STUDENTS.scores
    assert read(path, STUDENTS.key, blanks=".").scores.sum() == 0


def test_full_stops_go_by_each_version_s_key(save):
    path = save("id,version,answers\na,A,..B.....\nb,B,.......C\nc,B,...B....\nd,A,........\n")
    exam = read(path, "1=ABCDABCD,2=DCBADCBA")
    assert exam.scores.tolist() == [7, 7, 7, 8]


def test_two_unlabelled_keys_in_one_file_are_refused(save):
    key = save([["id", *NAMES], ["KEY", *STUDENTS.key], ["KEY", *STUDENTS.key[::-1]]], "key.csv")
    with pytest.raises(SidelongError, match="keys of different versions"):
        read(save([["id", *NAMES], *ROWS]), key)


def test_many_full_stops_beside_right_answers_are_blanks(save):
    rows = [[row[0], *row[1:7], *"......"] for row in ROWS[:15]] + ROWS[15:]
    assert "reading.dots" not in codes(read(save([["id", *NAMES], *rows]), STUDENTS.key))


@pytest.mark.parametrize("label", ["000000", ""])
def test_unlabelled_key_row_is_pointed_out_and_can_be_named(label, save):
    path = save([["id", *NAMES], [label, *STUDENTS.key], *ROWS])
    assert "key.likely_row" in codes(read(path))
    for named in (2, "2", label or "#2"):
        assert scores_of(read(path, key_row=named)) == STUDENTS.scores
    with pytest.raises(SidelongError, match="from row 2 to row 22"):
        read(path, key_row=99)


@pytest.mark.parametrize("titles", [("Student", "Total", "Score"), ("Žák", "Celkem", "Body")])
def test_marking_sheet_with_the_key_above_the_header(titles, save):
    def cells(row, score):
        helpers = [[]] * 10 + [[int(a == letter) for letter in "ABCD"] for a in row[10:]]
        return flat(
            [a, *h, score(a, k)] for a, h, k in zip(row, helpers, STUDENTS.key, strict=True)
        )

    header = flat([name, *"ABCD" * (n > 9), titles[2]] for n, name in enumerate(NAMES))
    rows = [[p, 9, *cells(row, lambda a, k: 2 * (a == k))] for p, row in STUDENTS.sheets]
    top = ["ANS", "", *cells(STUDENTS.key, lambda a, k: "")]
    exam = read(save([top, [*titles[:2], *header], *rows]))
    assert (scores_of(exam), exam.items) == (STUDENTS.scores, tuple(NAMES))
    assert "key.above" in codes(exam)


@pytest.mark.parametrize(
    ("title", "yes", "no"),
    [
        ("pretest", "TRUE", "FALSE"),
        ("scored", 0, 1),
        ("typ", "pilot", "x"),
        ("inclusion", "P", "Y"),
    ],
)
def test_pretest_items_are_compared_but_not_scored(title, yes, no, save):
    rows = [[name, STUDENTS.key[n], yes if n > 9 else no] for n, name in enumerate(NAMES)]
    exam = read(save([["id", *NAMES], *ROWS]), save([["item", "key", title], *rows], "key.csv"))
    assert exam.key.any(axis=1).tolist() == [True] * 10 + [False] * 2
    assert next(n.items for n in exam.notes if n.code == "key.pretest") == ("Q11", "Q12")


def test_omrchecker_key_in_json(save):
    options = {"questions_in_order": ["q1..11", "q12"], "answers_in_order": STUDENTS.key}
    path = save(one_exam.omrchecker(STUDENTS).rows)
    exam = read(path, save(json.dumps({"options": options}), "evaluation.json"))
    assert scores_of(exam) == STUDENTS.scores
    save("".join(f"q{n + 1},{k}\n" for n, k in enumerate(STUDENTS.key)), "key.csv")
    pointer = save('{"options": {"answer_key_csv_path": "key.csv"}}', "evaluation.json")
    assert scores_of(read(path, pointer)) == STUDENTS.scores
    with pytest.raises(SidelongError, match="in its own folder"):
        read(path, save('{"options": {"answer_key_csv_path": "../key.csv"}}', "evaluation.json"))
    with pytest.raises(SidelongError, match="not a key that can be read"):
        read(path, save('{"options": {}}', "evaluation.json"))


@pytest.mark.parametrize("named_items", [True, False])
def test_forms_in_a_long_table(named_items, save):
    def name(n, i):
        return NAMES[i if named_items or n % 2 else (i + 1) % 12]

    rows = [
        [person, "AB"[n % 2], name(n, i), row[i], STUDENTS.key[i]]
        for n, (person, row) in enumerate(STUDENTS.sheets)
        for i in STUDENTS.items
    ]
    exam = read(save([["id", "form", "item", "answer", "key"], *rows]))
    assert (exam.version is None, scores_of(exam)) == (named_items, STUDENTS.scores)


def test_long_table_of_several_quizzes(save):
    rows = [[p, f"week {i // 6}", i % 6, row[i]] for p, row in STUDENTS.sheets for i in range(12)]
    path = save([["id", "quiz", "item", "answer"], *rows])
    assert [(e.name, e.n_items) for e in read_exams(path)] == [("week 0", 6), ("week 1", 6)]
    with pytest.raises(SidelongError, match="several exams"):
        read(path)
    path = save([["id", "týden", "item", "answer"], *rows])
    assert len(read_exams(path, exam_column=2)) == 2


def test_seating_chart_with_titles_and_aisles(save):
    a, b, c, d, e, f = STUDENTS.ids[:6]
    chart = [["Hall 1"], ["", 1, 2, "", 3], ["Row A", a, b, "", c], ["Row B", "", int(d)]]
    chart += [[], ["Hall 2"], ["Row A", e, "empty", "", f]]
    exam = read(save([["id", *NAMES], *ROWS]), seats=save(chart, "seats.csv"))
    assert exam.seats[:7].rows() == [
        *(("Hall 1", *seat) for seat in ((3, 2), (3, 3), (3, 5), (4, 3))),
        *(("Hall 2", 7, seat) for seat in (2, 5)),
        (None, None, None),
    ]


def test_different_sheets_under_one_id_are_refused_or_both_kept(save):
    written = one_exam.omrchecker(STUDENTS)
    written.rows[2][4] = written.rows[1][4]
    assert read(save(written.rows)).n_people == 19, "the same marks again are a rescan"
    written.rows[2][5] = "E"
    with pytest.raises(SidelongError, match=r"row 3: .* agree on 11 of 12"):
        read(save(written.rows))
    exam = read(save(written.rows), attempts="separate")
    assert exam.ids[:2].to_list() == [f"{STUDENTS.ids[0]} (row {n})" for n in (2, 3)]


@pytest.mark.parametrize("filler", ["******", "00*1**", "000000"])
def test_unreadable_ids_go_by_row(filler, save):
    rows = [[filler if n in (2, 8) else row[0], *row[1:]] for n, row in enumerate(ROWS)]
    exam = read(save([["id", *NAMES], *rows]))
    assert (exam.n_people, exam.ids[2], exam.ids[8]) == (20, "row 4", "row 10")


@pytest.mark.parametrize("header", [["Timestamp", "Name"], ["Čas", "Jméno"]])
def test_namesakes_are_both_kept_but_not_held_against_each_other(header, save):
    rows = [
        [f"2026-03-14 09:{n:02}", f"Ana {'B' * max(n, 1)}", *row[1:]] for n, row in enumerate(ROWS)
    ]
    path = save([[*header, *NAMES], *rows])
    exam = read(path)
    assert exam.ids[:3].to_list() == ["Ana B (row 2)", "Ana B (row 3)", "Ana BB"]
    assert exam.teams[:3].tolist() == [0, 0, -1]
    assert read(path, attempts="first").n_people == 19


def marks(people=30, questions=8):
    rng = np.random.default_rng(2)
    return rng.binomial(3, rng.uniform(0.15, 0.95, (people, 1)), (people, questions))


@pytest.mark.parametrize(
    ("title", "cell", "full"),
    [
        ("q{}", str, 3),
        ("P. {} /1,50", lambda m: f"{m / 2:.2f}".replace(".", ","), 1.5),
        ("{}: Why (3.0 pts)", float, 3),
    ],
)
def test_marks_on_each_question(title, cell, full, save):
    earned = marks()
    rows = [[f"s{n}@x", *map(cell, row)] for n, row in enumerate(earned)]
    exam = read(save([["pošta", *(title.format(n + 1) for n in range(8))], *rows]))
    assert exam.marks
    assert "exports.marks" in codes(exam)
    assert (exam.right == (earned == 3)).all()
    values = [[float(exam.options[i][a]) for i, a in enumerate(row)] for row in exam.answers]
    assert (np.array(values) == earned * full / 3).all()


def test_options_numbered_from_zero_are_not_marks_unless_said_to_be(save):
    rows = [[p, *("ABCD".find(a or "A") for a in row)] for p, row in STUDENTS.sheets]
    path = save([["id", *NAMES], *rows])
    assert (read(path).marks, read(path, marks=True).marks) == (False, True)
    assert (from_array(marks()).marks, from_array(marks(), marks=True).marks) == (False, True)
    with pytest.raises(SidelongError, match="not marks"):
        read(save([["id", *NAMES], *ROWS]), marks=True, items="Q*")


def test_averages_below_marks_are_no_person_in_any_language(save):
    rows = [[f"s{n}@x", *row] for n, row in enumerate(marks())]
    rows.append(["Průměr", *marks().mean(axis=0).round(2)])
    assert read(save([["pošta", *(f"Ú. {n} /3,00" for n in range(8))], *rows])).n_people == 30


def test_decimal_commas_in_options_are_not_lists():
    exam = from_array([["1,5"], ["5,1"], ["2,5"], ["1,5"]], ["5,1"])
    assert (exam.option_counts.tolist(), exam.scores.tolist()) == ([3], [0, 1, 0, 0])


def test_ids_for_an_array():
    assert read([["A", "B"], ["A", "C"]], ids=["x", "y"]).ids.to_list() == ["x", "y"]
    with pytest.raises(SidelongError, match="2 people but 1 ids"):
        read([["A", "B"], ["A", "C"]], ids=7)
    with pytest.raises(SidelongError, match="id_column"):
        read({"Q1": ["A"], "Q2": ["B"]}, ids=["x"])


def test_item_parameters_as_mirt_writes_them(save):
    def model(*rows):
        return sidelong.read_model(save(as_csv(rows), "model.csv"))

    ours = model(["item", "a", "b", "c"], ["q1", 2, -0.5, 0.2], ["q2", 0.5, 2, 0.1])
    theirs = model(["", "a1", "d", "g", "u"], ["q1", 2, 1, 0.2, 1], ["q2", 0.5, -1, 0.1, 1])
    assert theirs.table().equals(ours.table())
    assert model(["", "a1", "d", "g", "u"], ["q1", 2, 1, 0, 1]).kind == "2pl"
    nominal = model(
        ["", "a1", "ak0", "ak1", "ak2", "d0", "d1", "d2"], ["q1", 2, 0, 1, "NA", 0, 3, "NA"]
    )
    ours = model(["item", "option", "slope", "intercept"], ["q1", 1, 0, 0], ["q1", 2, 2, 3])
    assert nominal.table().equals(ours.table())
    assert nominal.aligned_to(from_array([["B"], ["A"]], items=["q1"])).options == (("A", "B"),)
    with pytest.raises(SidelongError, match="u is not 1"):
        model(["", "a1", "d", "g", "u"], ["q1", 2, 1, 0, 0.9])
