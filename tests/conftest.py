import os
import shutil
from pathlib import Path

import pytest

from sidelong.cli import main


@pytest.fixture(scope="session")
def real_exams():
    """The folder of real exams, which cannot be distributed with the project."""
    folder = os.environ.get("SIDELONG_EXAMS")
    if not folder:
        pytest.skip("SIDELONG_EXAMS does not name a folder of real exams")
    return Path(folder)


@pytest.fixture(scope="session")
def reference():
    """A simulated exam and the values that R packages give for it."""
    return Path(__file__).parent / "reference"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command in a scratch folder. Returns its exit code and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return stop.value.code, printed.out + printed.err

    return run_command


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
