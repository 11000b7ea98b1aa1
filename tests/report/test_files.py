import json
import re
import shlex
import socket
import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from python_calamine import CalamineWorkbook

import sidelong
from sidelong.api.results import TABLES
from sidelong.cli.screening_summary import show_screening
from sidelong.report.workbook import MOST_ROWS, workbook

RESULTS_PAGE = Path(__file__).parents[2] / "docs/results.md"


def sheet(path, name):
    return (
        CalamineWorkbook.from_path(path)
        .get_sheet_by_name(name, load_merged_cells=False)
        .to_python()
    )


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def demo_files(demo_run):
    return [demo_run[1] / "responses.csv", "--key", demo_run[1] / "key.csv"]


def test_the_demo_flags_those_who_were_planted_and_can_be_rerun(run, tmp_path):
    code, printed = run("demo")
    folder = tmp_path / "sidelong-demo"
    first = contents(folder)
    truth = pl.read_csv(folder / "truth.csv")
    flagged = pl.read_csv(folder / "people.csv").filter("flagged")["id"]
    assert code == 0 and {*flagged} == {*truth["copier"], *truth["source"]}
    assert run("demo") == (code, printed) and contents(folder) == first
    assert run(*shlex.split(re.search("sidelong (screen .*--key.*)", printed)[1]))[0] == 0
    assert contents(tmp_path / "sidelong-results")["report.html"] == first["report.html"]


def test_the_recorded_command_repeats_the_run(run, demo_run, tmp_path):
    for name in ("responses.csv", "key.csv", "seats.csv"):
        (tmp_path / name).write_bytes((demo_run[1] / name).read_bytes())
    options = "--drop q1:q3 --seats seats.csv --within-groups --alpha 0.05 --index k --index s1"
    assert (
        run("screen", "responses.csv", "--key", "key.csv", *options.split(), "--out", "a")[0] == 0
    )
    summary = json.loads((tmp_path / "a/summary.json").read_bytes())
    assert summary["format_version"] == 1 and summary["items"] == 57
    assert run(*shlex.split(summary["command"])[1:], "--out", "b", "--threads", 1)[0] == 0
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_every_column_and_key_is_documented(demo_run):
    result, folder = demo_run
    summary = json.loads((folder / "summary.json").read_bytes())
    names = {column for table in TABLES for column in getattr(result, table).columns}
    names |= {*summary, *summary["settings"], *summary["closeness"]}
    names |= {key for part in ("inputs", "strengths", "sensitivity") for key in summary[part][0]}
    assert names <= {*re.findall(r"`(\w+)`", RESULTS_PAGE.read_text(encoding="utf-8"))}


def test_a_later_screening_leaves_no_page_of_an_earlier_one(demo_run, tmp_path):
    demo_run[0].save(tmp_path)
    sidelong.screen(sidelong.simulate(people=30, seed=1).exam).save(tmp_path)
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


@pytest.mark.parametrize(
    ("obstacle", "options"),
    [("out/report.html", []), ("out", []), ("out-private/screening-codes.csv", ["--anonymize"])],
)
def test_a_taken_place_is_refused_before_the_work(
    run, demo_files, tmp_path, monkeypatch, obstacle, options
):
    (tmp_path / obstacle).parent.mkdir(exist_ok=True)
    (tmp_path / obstacle).write_text("mine")
    monkeypatch.setattr("sidelong.api.screen.screen", lambda *_, **__: pytest.fail("screened"))
    code, printed = run("screen", *demo_files, "--out", "out", *options)
    assert code == 2 and Path(obstacle).name in printed
    assert contents(tmp_path) == {obstacle: b"mine"}


def test_a_folder_that_cannot_be_made_is_refused(run, demo_files, tmp_path):
    (tmp_path / "file").touch()
    code, printed = run("screen", *demo_files, "--out", "file/results")
    assert code == 2 and "Cannot write to" in printed


def test_a_scheduler_that_does_not_answer_or_lacks_dask_is_explained(run, demo_files, monkeypatch):
    monkeypatch.setattr("sidelong.cli.cluster._SECONDS_TO_ANSWER", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        code, printed = run("screen", *demo_files, "--scheduler", address)
        assert code == 2 and "No Dask scheduler answers" in printed
        monkeypatch.setitem(sys.modules, "distributed", None)
        code, printed = run("screen", *demo_files, "--scheduler", address)
        assert code == 2 and "pip install" in printed


def test_a_scheduler_gives_the_same_files(run, demo_files, tmp_path):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, processes=False, dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        assert run("screen", *demo_files, "--out", "a", "--scheduler", address)[0] == 0
    run("screen", *demo_files, "--out", "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_users_text_stays_text_in_tables_and_the_terminal(hostile_run, capsys):
    result, folder = hostile_run
    assert [row[0] for row in sheet(folder / "results.xlsx", "people")[1:]] == [
        *result.people["id"]
    ]
    with zipfile.ZipFile(folder / "results.xlsx") as book:
        assert b"<f>" not in b"".join(map(book.read, book.namelist()))
    assert "'=1+1" in pl.read_csv(folder / "people.csv")["id"]
    show_screening(result, folder)
    printed = capsys.readouterr().out
    assert "[bold]Ann" in printed and "\x1b[31m" not in printed


def test_the_workbook_holds_the_tables(demo_run):
    result, folder = demo_run
    for name in TABLES:
        header, *rows = sheet(folder / "results.xlsx", name)
        table = getattr(result, name)
        assert header == table.columns and len(rows) == table.height
    assert rows[0][:3] == list(table.row(0)[:3])


def test_a_cut_sheet_keeps_the_flagged_and_says_where_the_rest_is(tmp_path):
    people = pl.DataFrame(
        {"id": [f"{n:05}" for n in range(3000)], "flagged": np.arange(3000) > 2998}
    )
    path = tmp_path / "book.xlsx"
    path.write_bytes(workbook({"people": people}, []))
    rows = sheet(path, "people")
    assert rows[1] == ["02999", True] and rows[-1][0] == "1,000 more rows are in people.csv"
    assert f"{MOST_ROWS:,} of 3,000" in sheet(path, "about")[0][0]


def test_an_option_given_twice_is_refused(run, demo_files):
    code, printed = run("screen", *demo_files, "--alpha", "0.01", "--alpha=0.5")
    assert code == 2 and "--alpha was given more than once" in printed


def test_a_model_that_changed_nothing_is_not_listed(run, demo_files, tmp_path):
    def summary(*options):
        assert run("screen", *demo_files, "--model", "rasch", *options)[0] == 0
        return json.loads((tmp_path / "sidelong-results/summary.json").read_bytes())

    unused = summary()
    assert "--model" not in unused["command"] and "changed nothing" in " ".join(unused["notes"])
    assert "--model rasch" in summary("--index", "omega")["command"]
