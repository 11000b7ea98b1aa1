"""Notes and errors are data, and every one has its words."""

import ast
import pickle
from pathlib import Path

import sidelong
from sidelong.data.notes import Note
from sidelong.wording import catalogue


def test_every_code_in_the_source_has_a_template():
    codes = [
        call.args[0].value
        for path in Path(sidelong.__file__).parent.rglob("*.py")
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(call, ast.Call)
        and getattr(call.func, "id", "") in ("Note", "SidelongError")
        and isinstance(call.args[0], ast.Constant)
    ]
    assert len(codes) > 100
    assert not [code for code in codes if code.split(".")[1] not in catalogue(code.split(".")[0])]


def test_each_surface_names_its_own_controls():
    note = Note("screening.within_what")
    assert "--group" in note
    assert "group=" in note.worded("python")
    assert "--" not in note.worded("page")


def test_an_error_keeps_its_facts_on_the_way_from_a_cluster():
    error = sidelong.SidelongError("exam.no_such_id", typed="{x}", people=["a"])
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.note.people) == (str(error), ("a",))
