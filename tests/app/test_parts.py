import re
import subprocess
import sys
from importlib.resources import files
from threading import Event
from time import sleep

import pytest

import sidelong
from sidelong.app.corrections import SETTINGS
from sidelong.app.guessing import guess_role
from sidelong.app.jobs import Job
from sidelong.app.runs import for_page
from sidelong.app.uploads import ROLES
from sidelong.readers.api import ReadOptions
from sidelong.wording import _Controls

KEYED = "id,Q1,Q2\nKEY,A,B\n" + "".join(f"s{n},{'AB'[n % 2]},{'ABC'[n % 3]}\n" for n in range(12))


@pytest.mark.parametrize("option", sorted({*ReadOptions.__annotations__, "key"} - {"name", "ids"}))
def test_messages_name_a_control_that_the_page_has_for_every_reading_option(option):
    templates = "".join(
        t.read_text("utf-8") for t in (files("sidelong.app") / "templates").iterdir()
    )
    labels = [*ROLES.values(), *(setting.label for setting in SETTINGS.values())]
    named = re.findall('"(.+?)"', _Controls("page")[option])
    assert named
    assert all(label in labels or re.search(f'[">]{label}[":<]', templates) for label in named)


def test_the_report_on_the_page_names_its_controls():
    sheets = {
        "id": ["a", "b", "c", "c"],
        "Q1": [*"ABAB"],
        "Q2": [*"CCDD"],
        "Q3": ["A", "NA", *"BB"],
    }
    result = sidelong.screen(sidelong.read(sheets, "ACB", attempts="first"))
    assert any("--" in note for note in result.notes)
    assert not any("--" in note for note in for_page(result).notes)
    assert "&#34; setting" in for_page(result).report()


@pytest.mark.parametrize(
    ("name", "content", "role"),
    [
        ("Key concepts quiz.csv", KEYED, "answers"),
        ("quiz first answers.csv", KEYED, "first_answers"),
        ("right ones.csv", "item,key\nQ1,A\nQ2,B\n", "key"),
        ("Hall seating chart.csv", "s1,s2\ns3,s4\n", "seats"),
        ("scan.sdf", KEYED, "answers"),
        ("empty.csv", "", "answers"),
        ("syllabus.pdf", "%PDF-1.7\0\0\0", "unused"),
    ],
)
def test_a_file_is_known_by_its_name_and_content(tmp_path, name, content, role):
    (tmp_path / name).write_text(content)
    assert guess_role(tmp_path / name, tmp_path / name)[0] == role


def test_cancelled_work_ends_and_keeps_nothing():
    job, kept, began, ended = Job("Screening", "", ""), [], Event(), Event()

    def work(progress):
        try:
            while True:
                progress("Comparing pairs", 1, 4)
                began.set()
                sleep(0.01)
        finally:
            ended.set()

    job.start(work, kept.append)
    assert began.wait(30)
    assert (job.stage, job.share) == ("Comparing pairs", 0.25)
    job.cancel()
    assert ended.wait(30)
    assert (kept, job.running, job.failure.code) == ([], False, "app.cancelled")


def test_only_the_app_command_loads_the_server():
    script = (
        "import sys, sidelong.cli; from sidelong import *; "
        "assert not {'flask', 'waitress', 'sidelong.app'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
