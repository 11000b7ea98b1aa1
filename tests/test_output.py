import polars as pl
import pytest

from sidelong import SidelongError
from sidelong.output import write_file, write_files


def visible(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_new_set_replaces_the_old_one_and_nothing_else(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    write_files(tmp_path, {"a": "1", "pages/b": "1"}, kind="screen")
    write_file(tmp_path / "model", "1")
    write_files(tmp_path, {"a": "2"}, kind="screen")
    assert visible(tmp_path) == {"mine.txt": "mine", "a": "2", "model": "1"}


def test_foreign_edited_and_input_files_are_never_overwritten(tmp_path):
    write_files(tmp_path, {"edited": "1", "input": "1"}, kind="screen")
    (tmp_path / "edited").write_text("notes")
    (tmp_path / "foreign").write_text("mine")
    before = visible(tmp_path)
    for name in before:
        with pytest.raises(SidelongError, match=name):
            write_files(
                tmp_path, {"new": "2", name: "2"}, kind="screen", inputs=[tmp_path / "input"]
            )
    write_files(tmp_path, {}, kind="screen", inputs=[tmp_path / "input"])
    assert visible(tmp_path) == before


def test_an_interruption_leaves_the_earlier_results(tmp_path):
    def interrupt(path):
        raise KeyboardInterrupt

    write_files(tmp_path, {"a": "1", "b": "1"}, kind="screen")
    with pytest.raises(KeyboardInterrupt):
        write_files(tmp_path, {"a": "2", "b": interrupt}, kind="screen")
    assert visible(tmp_path) == {"a": "1", "b": "1"}
    assert not list(tmp_path.glob("*/"))


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    path = write_file(tmp_path / "t.csv", pl.DataFrame({"id": ["=1+1", "@x", "-5", "007"]}))
    assert path.read_text().split() == ["id", "'=1+1", "'@x", "-5", "007"]
    path = write_file(tmp_path / "h.csv", pl.DataFrame({"=A1": [1], "q2": [2]}))
    assert path.read_text().split() == ["'=A1,q2", "1,2"]
