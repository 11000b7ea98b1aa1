"""Exports are read by their shape: no header's words are needed."""

import re
from datetime import datetime, timedelta

import numpy as np
import pytest
from babel.dates import format_datetime
from readers import one_exam
from readers.one_exam import LAYOUTS, flat, make_class, marks_of, scores_of, stem, text

from sidelong import SidelongError, read
from sidelong.data.exam import BLANK, NOT_SHOWN

STUDENTS = make_class(20, 12)
# Nothing but its headers tells the columns of these apart.
REFUSED = {one_exam.long, one_exam.blackboard_by_question, one_exam.d2l}
HEADED = [each for each in LAYOUTS if not each(STUDENTS).lines and each is not one_exam.headerless]


def nonsense(header, first_letter):
    """Each word as another word, in another script."""

    def word(found):
        rng = np.random.default_rng(list(found[0].encode()))
        return "".join(chr(first_letter + n) for n in rng.integers(24, size=rng.integers(3, 8)))

    return re.sub(r"[^\W\d_]+", word, str(header))


def in_nonsense(written, first_letter=0x10D0):
    written.rows[0] = [nonsense(name, first_letter) for name in written.rows[0]]
    written.encoding = "utf-8"
    if isinstance(key := written.options.get("key"), dict):
        written.options["key"] = {nonsense(name, first_letter): k for name, k in key.items()}
    return written


@pytest.mark.parametrize("script", [0x10D0, 0x4E00], ids=["Georgian", "Han"])
@pytest.mark.parametrize("layout", HEADED, ids=lambda layout: layout.__name__)
def test_headers_in_nonsense(layout, script, tmp_path):
    written = in_nonsense(layout(STUDENTS), script)
    path = written.save(tmp_path / "answers.csv")
    if layout in REFUSED:
        with pytest.raises(SidelongError, match="a row for each person and question"):
            read(path, **written.options)
        return
    exam = read(path, **written.options)
    assert scores_of(exam) == STUDENTS.scores
    assert exam.n_items == 12
    assert exam.version is None
    assert (exam.answers == BLANK).sum() == sum(row.count("") for row in STUDENTS.answers)


@pytest.mark.parametrize(
    "layout", [one_exam.moodle, one_exam.google_forms, one_exam.zipgrade, one_exam.amc]
)
def test_groups_under_unrelated_headers_are_never_plain_items(layout, save):
    header, *rows = layout(STUDENTS).rows
    header = [nonsense("x" * (n + 1), 0x10D0) for n in range(len(header))]
    with pytest.raises(SidelongError, match="repeat in groups"):
        read(save([header, *rows]))


def moodle(extra=lambda n: [], columns=(0, 1, 2), when=lambda n: ("2026-03-14 09:00", "-")):
    """In Czech, unshuffled, with namesakes, decimal commas and perhaps a 13th question."""
    titles = [("Otázka {}", "Odpověď {}", "Správná odpověď {}")[n] for n in columns]
    count = 12 + bool(extra(0))
    header = ["Příjmení", "Jméno", "Pošta", "Stav", "Začátek", "Konec", "Trvání", "Známka/12,00"]
    rows = [header + [title.format(i + 1) for i in range(count) for title in titles]]
    for n, (person, row) in enumerate(STUDENTS.sheets):
        letters = np.random.default_rng(n).permutation(list("ABCD"))
        groups = [
            (
                stem(i) + "\n: " + "\n; ".join(text(i, letter) for letter in letters),
                text(i, row[i]) or "-",
                text(i, STUDENTS.key[i]),
            )
            for i in STUDENTS.items
        ] + [extra(n)] * (count - 12)
        about = ["Novák", "Jan", f"{person}@example.org", "Hotovo", *when(n), f"{n % 3} h", "7,00"]
        rows.append(about + flat([group[c] for c in columns] for group in groups))
    return rows


SCORES = list(STUDENTS.scores.values())


@pytest.mark.parametrize("columns", [(0, 1, 2), (1, 2), (0, 1), (1,)])
def test_moodle_with_any_of_its_columns(columns, save):
    key = None if 2 in columns else [text(i, STUDENTS.key[i]) for i in STUDENTS.items]
    path = save(moodle(columns=columns))
    assert read(path).n_items == 12
    exam = read(path, key)
    assert exam.ids.to_list() == [f"{person}@example.org" for person in STUDENTS.ids]
    assert exam.scores.tolist() == SCORES


def test_header_of_the_key_without_a_number(save):
    header, *rows = moodle()
    header = [re.sub(r"Správná odpověď \d+", "Správně", name) for name in header]
    exam = read(save([header, *rows]))
    assert (exam.scores.tolist(), exam.items[-1]) == (SCORES, "Q12")


def matching(n):
    animals = np.random.default_rng(n).permutation(["owl", "bee", "eel"])
    pairs = "; ".join(f"{animal} -> {animal} home" for animal in animals)
    return f"Match. {{{'; '.join(animals)}}} -> {{nest; hive; river}}", pairs, pairs


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        (matching, "left_out.matching"),
        (
            lambda n: (f"What is {n % 7} times 3?", n % 7 * 3 + n % 2, n % 7 * 3),
            "left_out.calculated",
        ),
    ],
)
@pytest.mark.parametrize("columns", [(0, 1, 2), (1, 2)])
def test_questions_that_cannot_be_compared_are_left_out(extra, code, columns, save):
    exam = read(save(moodle(extra, columns)))
    assert (exam.version, exam.n_items, exam.scores.tolist()) == (None, 12, SCORES)
    assert code in [note.code for note in exam.notes]


def test_question_with_two_right_options(save):
    options = ["lead", "tin", "sand", "salt"]
    question = "A metal?\n: " + "\n; ".join(options)
    exam = read(save(moodle(lambda n: (question, options[n % 4], options[n // 10]))))
    assert (exam.version, exam.n_items) == (None, 13)
    assert exam.right[:, 12].tolist() == [n % 4 < 2 for n in range(20)]


def test_true_or_false_in_two_languages(save):
    words = [("True", "False"), ("Wahr", "Falsch")]
    exam = read(save(moodle(lambda n: ("Ferns seed.", words[n > 11][n % 2], words[n > 11][1]))))
    assert (exam.version, exam.options[12]) == (None, ("False", "True"))
    assert exam.right[:, 12].tolist() == [n % 2 == 1 for n in range(20)]


def test_one_other_key_on_paper_makes_no_version(save):
    rows = one_exam.key_columns(STUDENTS).rows
    for row in rows[1:11]:
        row[2] = "ABCD"[("ABCD".index(row[2]) + 1) % 4]
    exam = read(save(rows))
    assert (exam.version, exam.items[:3]) == (None, ("Q1 (1)", "Q1 (2)", "Q2"))
    assert exam.scores.tolist() == [
        sum(map(str.__eq__, r[1::2], r[2::2], strict=True)) for r in rows[1:]
    ]


@pytest.mark.parametrize("foreign", [False, True])
def test_questions_that_were_not_drawn_are_not_blank(foreign, save):
    written = one_exam.amc(STUDENTS)
    written.rows[1][4:8] = ["", "", 0, ""]
    exam = read(save((in_nonsense(written) if foreign else written).data()))
    assert marks_of(exam, STUDENTS.ids[0])[:2] == [NOT_SHOWN, BLANK]


def test_bubbled_student_number_is_no_answer(save):
    header, *rows = one_exam.amc(STUDENTS).rows[:-1]
    header += flat((f"no[{n}]", f"TICKED:no[{n}]") for n in range(6))
    rows = [row + flat((0, "ABCDEFGHIJ"[int(digit)]) for digit in row[1]) for row in rows]
    assert read(save([header, *rows])).n_items == 12


def test_interleaved_items_are_said_to_be_items(save):
    header = ["id", *flat((f"Q{n}a", f"Q{n}b") for n in range(6))]
    exam = read(save([header, *([person, *row] for person, row in STUDENTS.sheets)]))
    assert exam.n_items == 12
    assert [note.items for note in exam.notes] == [("Q0a", "Q0b")]


def test_two_blocks_of_worded_items_are_items(save):
    header = ["id", *(f"{part}{n}" for part in ("Bio", "Geo") for n in range(6))]
    rows = [[p, *(text(i, row[i]) for i in STUDENTS.items)] for p, row in STUDENTS.sheets]
    assert read(save([header, *rows])).n_items == 12


@pytest.mark.parametrize("layout", [one_exam.canvas_classic, one_exam.canvas_new_quizzes])
def test_export_after_a_round_trip_through_pandas(layout, save):
    import pandas as pd

    frame = pd.read_csv(save(layout(STUDENTS).rows), dtype=str, keep_default_na=False)
    assert scores_of(read(frame)) == STUDENTS.scores


def test_submission_numbers_do_not_hide_a_second_attempt(save):
    header, *rows = moodle(when=lambda n: ("2026-03-14 09:00", "2026-03-14 10:00"))
    again = [*rows[0][:4], "2026-03-15 09:00", "2026-03-15 10:00", *rows[5][6:]]
    rows = [[70000 + n, *row] for n, row in enumerate([again, *rows])]
    exam = read(save([["Odevzdání", *header], *rows]))
    assert exam.scores.tolist() == SCORES
    assert exam.later_attempts.ids.to_list() == [exam.ids[0]]
    assert (exam.later_attempts.answers[0] == exam.answers[5]).all()


def test_a_scanner_in_another_language_loses_no_sheet(save):
    header, *rows = in_nonsense(one_exam.zipgrade(STUDENTS)).rows
    rows = [["2026-03-14 09:00", *row[2:]] for row in rows]
    rows[3][2:4] = rows[2][2:4]
    with pytest.raises(SidelongError, match="is repeated from row 4"):
        read(save([header[1:], *rows]))


def test_total_and_date_of_a_form_are_no_items(save):
    rows = [
        [
            "2026/03/03 9:00:10",
            f"{p}@x",
            f"{STUDENTS.scores[p]} / 12",
            *map(text, range(12), row, strict=True),
        ]
        for p, row in STUDENTS.sheets
    ]
    exam = read(save([["Sygnatura", "Adres", "Wynik", *map(stem, range(12))], *rows]))
    assert exam.items == tuple(map(stem, range(12)))


def test_names_in_two_columns_identify_where_nothing_else_does(save):
    header, *rows = (row[:2] + row[3:] for row in moodle())
    for n, row in enumerate(rows):
        row[:2] = "ABCD"[n % 4] + "ek", "VWXYZ"[n % 5] + "an"
    assert read(save([header, *rows])).ids[:2].to_list() == ["Aek Van", "Bek Wan"]


START = datetime(2026, 11, 3, 11, 50)


@pytest.mark.parametrize(
    ("locale", "pattern"),
    [
        ("en", "d MMMM y  h:mm a"),
        ("en", "MMM d, y h:mm:ss a"),
        ("es", "d 'de' MMMM 'de' y  HH:mm"),
        ("es", "y/MM/dd h:mm:ss a 'CET'"),
        ("fr", "EEE d MMM y, HH:mm"),
        ("de", "dd.MM.y HH:mm"),
        ("fi", "d. MMMM y H.mm"),
        ("ru", "d MMMM y, HH:mm"),
        ("el", "d MMMM y h:mm a"),
        ("ja", "y年 MM月 dd日 HH:mm"),
        ("ko", "y. M. d. a h:mm"),
        ("zh", "y/M/d ah:mm:ss"),
        ("ar", "d MMMM y h:mm a"),
        ("vi", "d MMMM y HH:mm"),
        ("en", "y-MM-dd'T'HH:mm:ss+01:00"),
        ("en", "y/MM/dd h:mm:ss a 'GMT+1'"),
    ],
)
def test_dates_in_any_locale(locale, pattern, save):
    def moments(n):
        return START + timedelta(minutes=n), START + timedelta(minutes=60 + 7 * n)

    def written(n):
        return [format_datetime(each, pattern, locale=locale) for each in moments(n)]

    exam = read(save(moodle(when=written)))
    assert exam.sittings.rows() == [moments(n) for n in range(20)]
    assert not any(note.code.startswith("sittings") for note in exam.notes)


def test_order_of_day_and_month_is_never_guessed_in_silence(save):
    path = save(moodle(when=lambda n: ("3/4/2026 09:00", f"3/4/2026 10:{n:02}")))
    assert "sittings.assumed_dmy" in [note.code for note in read(path).notes]
    exam = read(path, date_order="mdy")
    assert exam.sittings["started"][0] == datetime(2026, 3, 4, 9)
    assert not any(note.code.startswith("sittings") for note in exam.notes)
    path = save(moodle(when=lambda n: ("3/4/2026 09:00", f"3/{n + 4}/2026 10:00")))
    assert read(path).sittings["started"][0] == datetime(2026, 3, 4, 9)


def test_start_from_the_time_elapsed_and_times_from_each_answer(save):
    header, *rows = one_exam.canvas_new_quizzes(STUDENTS).rows
    exam = read(save([[*header, "ElapsedTime"], *([*row, "25:00:00"] for row in rows)]))
    assert exam.sittings.row(0) == (datetime(2026, 9, 9, 13), datetime(2026, 9, 10, 14))

    names = ("Score", "Weight", "Response", "Submitted At")
    rows = [["Email", *(f"Question {n} {name}" for n in (1, 2, 3) for name in names)]]
    rows += [["a@x", *flat((1, 1, "yes", f"2026-03-03 09:0{m}:00 -0800") for m in (1, 7, 3))]]
    exam = read(save(rows))
    np.testing.assert_array_equal(exam.times, [[np.nan, 240, 120]])
    assert exam.sittings["submitted"][0] == datetime(2026, 3, 3, 9, 7)
