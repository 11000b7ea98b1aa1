"""Versions, keys and maps as files have them."""

import numpy as np
import polars as pl
import pytest
from versions.printed_classes import FILES, at_rank, copy, flagged, note, pair_of, printed

import sidelong
from sidelong import SidelongError, read


def changed(tmp_path, name, change):
    path = tmp_path / name
    path.write_text(change((FILES / name).read_text()))
    return path


def read_with(paper, order, key=None, **options):
    letters = np.array([*"ABCDE", ""])
    answers, versions = letters[paper.bubbles], letters[paper.sat]
    return sidelong.from_array(
        answers, key or paper.keys, versions=versions, version_map=order, **options
    )


def positions_only(paper):
    lines = paper.items.argsort(axis=1) + 1
    return pl.DataFrame({"Version A": lines[0], "Version B": lines[1]})


def test_key_rows_may_number_the_versions_that_people_letter():
    exam = read(FILES / "numbered_key_rows.csv")
    assert np.bincount(exam.version).tolist() == [8, 8, 8, 8]
    assert exam.scores.mean() > 15
    assert note(exam, "versions.renamed").values["versions"] == [*"ABCD"]
    assert not flagged(sidelong.screen(exam))


def test_different_key_rows_are_never_merged_silently(tmp_path):
    with pytest.raises(SidelongError, match=r"key rows 2, 3, 4 and 5 .* differ"):
        read(FILES / "numbered_key_rows.csv", version_column="none")
    path = tmp_path / "two_rows.csv"
    path.write_text("id,Q1,Q2,Q3\nKEY,A,B,C\nKEY,A,D,\nx,A,D,C\ny,B,B,C\n")
    exam = read(path)
    assert exam.scores.tolist() == [3, 2]
    assert note(exam, "versions.key_rows_joined").items == ("Q2",)


@pytest.mark.parametrize("written", ["-1", "", "*", "1*", "?", "12", "MULT"])
def test_an_unreadable_version_is_unknown(written, tmp_path):
    path = changed(tmp_path, "unreadable_version.csv", lambda t: t.replace(",-1,", f",{written},"))
    exam = read(path)
    assert exam.filing.row(3) == ("2", None, None)
    assert flagged(sidelong.screen(exam)) == {frozenset(("S002", "S004"))}


def test_labels_that_share_a_key_are_one_paper():
    exam = read(FILES / "four_labels_two_papers.csv")
    assert exam.version_names == ("1+3", "2+4")
    assert flagged(sidelong.screen(exam)) == {frozenset(("S003", "S009"))}


def test_one_key_does_not_join_papers_whose_wrong_answers_differ():
    exam = sidelong.simulate(people=400, items=40, seed=0).exam
    key, answers = exam.key.argmax(axis=1), exam.answers.copy()
    versions = ["A", "B"] * 200
    assert sidelong.from_array(answers, key, versions=versions).version is None
    step = (answers[1::2] - key) % 4
    answers[1::2] = (key + np.where(step, step % 3 + 1, 0)) % 4
    assert sidelong.from_array(answers, key, versions=versions).version_names == ("A", "B")


def test_a_map_may_be_a_column_of_positions_for_each_version():
    exam = read(FILES / "two_orders.csv", version_map=FILES / "two_orders_map.csv")
    assert (exam.version, exam.items[:2]) == (None, ("Q1", "Q2"))
    assert exam.booklets.item_position[1, :3].tolist() == [20, 15, 7]
    assert exam.scores.tolist() == read(FILES / "two_orders.csv").scores.tolist()
    assert flagged(sidelong.screen(exam)) == {frozenset(("S003", "S009"))}


def test_the_keys_tell_a_map_that_lists_questions_by_position():
    rows = pl.read_csv(FILES / "two_orders_map.csv").sort("Version B")
    inverse = pl.DataFrame({"Version A": range(1, 31), "Version B": rows["Version A"]})
    exam = read(FILES / "two_orders.csv", version_map=inverse)
    assert exam.booklets.item_position[1, :3].tolist() == [20, 15, 7]
    assert note(exam, "versions.map_inverted")


def test_a_large_class_establishes_how_most_options_were_shuffled():
    paper = printed(3_000, 30)
    exam = read_with(paper, positions_only(paper))
    matched = note(exam, "versions.options_matched").items
    assert len(matched) >= 15
    assert exam.scores.tolist() == paper.original.scores.tolist()
    for name in matched:
        item = paper.items[0, int(name[1:]) - 1]
        as_on_a = paper.options[0, item, paper.original.answers[:, item]]
        assert exam.answers[:, exam.items.index(name)].tolist() == as_on_a.tolist()


def test_options_that_a_small_class_leaves_in_doubt_are_kept_apart_and_named():
    paper = printed(40, 50)
    source = at_rank(paper, 1, 0.3)
    paper = copy(copy(paper, 0, 2, slice(45)), 4, source, slice(40))
    exam = read_with(paper, positions_only(paper), drop="Q1")
    apart = note(exam, "versions.options_not_aligned")
    assert apart.values["count"] >= 40
    assert {"Q2 (A)", "Q2 (B)"} <= {*apart.items} & {*exam.items}
    assert not [name for name in exam.items if name.split()[0] == "Q1"]
    assert flagged(sidelong.screen(exam)) == {pair_of(exam, 0, 2), pair_of(exam, 4, source)}


def test_dropping_an_item_says_which_questions_went():
    path = FILES / "copied_across.csv"
    assert note(read(path, drop="Q20"), "versions.dropped_apart").items == ("Q20",)
    mapped = read(path, drop="Q20", version_map=FILES / "copied_across_map.csv")
    assert "question 1 of version B" in note(mapped, "versions.dropped_question")


def test_sheets_are_filed_without_a_key():
    paper = printed(100, 50)
    best = int(paper.original.scores.argmax())
    wrong = paper.misrecorded(np.array([best]), np.random.default_rng(0))
    exam = sidelong.from_array(wrong.bubbles, versions=wrong.recorded + 1)
    assert exam.version.tolist() == paper.sat.tolist()
    assert not flagged(sidelong.screen(exam))
