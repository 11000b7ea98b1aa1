"""Lists, ids and options as people type them."""

import polars as pl
import pytest

import sidelong
from sidelong import SidelongError
from sidelong.readers.suspect_items import find_suspect_items
from sidelong.readers.words import match_names, select_names

ITEMS = [f"q{number}" for number in range(1, 131)]


@pytest.fixture(scope="module")
def exam(reference):
    return sidelong.read(reference / "responses.csv", key=reference / "key.csv")


@pytest.mark.parametrize(
    "typed",
    [
        *("1-5", "1:5", "q1-5", "Q1..Q5", "1\u20135", "1 to 5", "q1 - q5"),
        *("1 2 3 4 5", "q1 q2-q5", "1-3; 4;5", ["1-5"], ["q1, q2", "3:5"]),
    ],
)
def test_a_range_or_list_is_never_one_larger_number(typed):
    assert select_names(typed, ITEMS, "items") == [0, 1, 2, 3, 4]


def test_numbers_within_a_name_stay_apart():
    assert select_names("1 2", ITEMS, "items") == [0, 1]
    assert match_names(["Q1.1", "Q 11"], ITEMS) == [None, 10]
    assert match_names(["q1_1"], ["Q11", "Q1.1"]) == [1]


def test_a_range_may_end_in_names_with_dashes():
    assert select_names("bio-1:bio-2", ["bio-1", "bio-2", "bio-3"], "items") == [0, 1]


@pytest.mark.parametrize("typed", ["q1 q500", "120-140", "q1;zz"])
def test_a_list_is_refused_for_one_unknown_name(typed):
    with pytest.raises(SidelongError, match="Cannot find"):
        select_names(typed, ITEMS, "items")


@pytest.mark.parametrize(
    "text",
    [
        "item,status\nq1,compromised\nq2,compromised\nq3,Compromised\nq4,secure\n",
        "Leaked questions\nq1\nq2\nq3\n",
        "q1 q2 q3",
        "1-3\n",
    ],
)
def test_files_of_suspect_items(exam, tmp_path, text):
    (tmp_path / "items.csv").write_text(text)
    mask, _ = find_suspect_items(exam, tmp_path / "items.csv")
    assert mask.nonzero()[0].tolist() == [0, 1, 2]


def test_a_model_may_name_its_items_in_row_names(tmp_path):
    (tmp_path / "bank.csv").write_text('"","a","b"\n"q1",1.2,-0.5\n"q2",0.8,0.25\n')
    model = sidelong.read_model(tmp_path / "bank.csv")
    assert (model.kind, model.items) == ("2pl", ("q1", "q2"))


def test_items_that_the_key_leaves_out_are_named():
    answers = {"id": ["a", "b"], "room": ["x", "y"]} | {item: ["A", "B"] for item in ITEMS[:4]}
    exam = sidelong.read(answers, key={"q1": "A", "q2": "B"})
    assert exam.notes == ("Left out 2 columns that the key does not list: q3 and q4.",)


def test_answers_by_person():
    sheets = {"ann": "ABCD", "bo": "ABCC", "cy": "BBAD"}
    records = [
        {"id": name, **dict(zip(ITEMS, sheet, strict=False))} for name, sheet in sheets.items()
    ]
    for data in (sheets, records):
        exam = sidelong.read(data, key="ABCD")
        assert (exam.ids.to_list(), exam.scores.tolist()) == (["ann", "bo", "cy"], [4, 3, 2])


@pytest.mark.parametrize(
    "call",
    [
        sidelong.fit,
        sidelong.people,
        sidelong.groups,
        sidelong.item_table,
        lambda frame: sidelong.gain(frame, ["q1"]),
        lambda frame: sidelong.cut_point_from_exam(frame, ["q1"]),
        lambda frame: sidelong.simulate(base=frame),
    ],
)
def test_a_frame_in_place_of_an_exam_points_to_read(call):
    with pytest.raises(SidelongError, match=r"sidelong\.read"):
        call(pl.DataFrame({"q1": ["A", "B"]}))


def test_alpha_must_be_a_number(exam):
    with pytest.raises(SidelongError, match="must be a number"):
        sidelong.screen(exam, alpha="0.05")


def test_compare_finds_ids_without_their_case_or_zeros(exam):
    ids = ["007", "Ann", *exam.ids[2:40]]
    result = sidelong.compare(sidelong.from_array(exam.answers[:40], ids=ids), 7, "ann")
    assert (result.copier_id, result.source_id) == ("007", "Ann")


def test_no_option_is_silently_dropped(run, reference):
    answers, key = reference / "responses.csv", reference / "key.csv"
    lists = ("--drop", "q1", "--drop=q2", "--suspect-items", "3-5", "--suspect-items", "q9")
    assert "4 suspect and 34 secure" in run("gain", answers, "--key", key, *lists)[1]
    for arguments, words in [
        (("cut-point", reference / "cutpoints.csv", "--key", key), "--key is for an exam"),
        (("simulate", "--key", key), "needs --base"),
    ]:
        code, printed = run(*arguments)
        assert code == 2
        assert words in printed


def test_fit_writes_csv_into_a_folder_and_never_as_a_workbook(run, reference, tmp_path):
    answers = reference / "responses.csv"
    assert run("fit", answers, "--out", tmp_path)[0] == 0
    assert sidelong.read_model(tmp_path / "model.csv").kind == "nominal"
    assert "Name it model.csv" in run("fit", answers, "--out", "model.xlsx")[1]
    assert not (tmp_path / "model.xlsx").exists()
