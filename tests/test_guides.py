"""The guides' commands and examples, run in the order in which a reader meets them."""

import re
import shlex
from pathlib import Path

import pytest

FOLDERS = {
    "today": Path(__file__).parents[1] / "docs",
    "as released": Path(__file__).parent / "reference" / "released",
}


@pytest.mark.parametrize("edition", FOLDERS)
@pytest.mark.parametrize("guide", ["instructor.md", "programme.md"])
def test_a_guide_runs_and_the_files_that_it_names_appear(guide, edition, run, tmp_path):
    text, names = (FOLDERS[edition] / guide).read_text(encoding="utf-8"), {}
    examples = re.findall(r"^```(sh|python)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert examples
    for language, example in examples:
        if language == "python":
            exec(compile(example, guide, "exec"), names)
            continue
        for program, *arguments in map(shlex.split, example.splitlines()):
            code, printed = run(*arguments)
            assert (program, code) == ("sidelong", 0), printed
    for path in re.findall(r"`([\w-]+/[\w.-]+)`", text):
        assert (tmp_path / path).exists()
