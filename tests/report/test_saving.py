"""A folder and its private mapping change together, whatever happens to the save."""

import errno
import json
import os
import subprocess
import sys
import zipfile
from itertools import count
from pathlib import Path

import pytest

from sidelong import SidelongError
from sidelong.output import MANIFEST, check_writable, write_files

OLD = {"report.html": "old", "pairs/1.html": "old", "gone/2.html": "old"}, {"codes.csv": "old"}
NEW = {"report.html": "new", "pairs/1.html": "new", "cases/1.html": "new"}, {"codes.csv": "new"}
STEPS = [(os, name) for name in ("replace", "unlink", "link", "symlink", "mkdir", "rmdir")]
STEPS += [(Path, "write_bytes"), (Path, "write_text")]


class Killed(BaseException):
    pass


def save(root, side):
    write_files(root / "out", side[0], kind="screening", private=side[1])


def shown(root):
    """What a reader finds in the two folders."""
    return tuple(
        {
            name: path.read_text()
            for path in (root / folder).rglob("*")
            if path.is_file()
            and "/." not in f"/{(name := path.relative_to(root / folder).as_posix())}"
        }
        for folder in ("out", "out-private")
    )


def leftovers(root):
    hidden = {path.name for path in root.rglob(".*")} - {MANIFEST, ".sidelong-lock"}
    return hidden | {path for path in root.rglob("*") if path.is_symlink()}


def save_with_fault(root, monkeypatch, step, fault, lasting):
    """Whether the save reached that step. A killed process takes no later step either."""
    taken = count(1)

    def faulty(real):
        def call(*arguments, **options):
            if (number := next(taken)) == step or (lasting and number > step):
                raise fault
            return real(*arguments, **options)

        return call

    with monkeypatch.context() as patch:
        for owner, name in STEPS:
            patch.setattr(owner, name, faulty(getattr(owner, name)))
        try:
            save(root, NEW)
        except Killed, KeyboardInterrupt, SidelongError:
            return True
    assert shown(root) == NEW
    return next(taken) > step


@pytest.mark.parametrize(
    ("fault", "lasting"),
    [
        (Killed(), True),
        (KeyboardInterrupt(), False),
        (OSError(errno.EIO, "Input/output error"), False),
        (OSError(errno.ENOSPC, "No space left on device"), True),
    ],
)
def test_a_save_stopped_at_any_step_leaves_all_old_or_all_new(
    tmp_path, monkeypatch, fault, lasting
):
    seen = []
    for step in count(1):
        root = tmp_path / str(step)
        save(root, OLD)
        if not save_with_fault(root, monkeypatch, step, fault, lasting):
            break
        seen.append(shown(root))
        assert seen[-1] in (OLD, NEW), step
        assert not list((root / "out").glob(".sidelong-saving*"))  # the old side may name people
        check_writable(root / "out", seen[-1][0])  # so the manifest is of the same side
        write_files(root / "out", {}, kind="another")
        assert shown(root) == seen[-1] and not leftovers(root), step
    assert OLD in seen and NEW in seen and step > 40


def test_without_links_a_killed_save_never_mixes_and_the_next_completes(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "symlink", refuse)
    monkeypatch.setattr(os, "link", refuse)
    for step in count(1):
        root = tmp_path / str(step)
        save(root, OLD)
        if not save_with_fault(root, monkeypatch, step, Killed(), lasting=True):
            break
        assert len({text for files in shown(root) for text in files.values()}) <= 1, step
        write_files(root / "out", {}, kind="another")
        assert shown(root) in (OLD, NEW) and not leftovers(root), step
    assert step > 40


def test_a_second_run_is_refused_until_the_first_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr("sidelong.output.folders._SECONDS_TO_WAIT", 0.05)
    script = (
        "import sys; from sidelong.output import write_files\n"
        "files = {'ids.csv': 'S108', 'slow': lambda _: input('saving')}\n"
        "write_files(sys.argv[1], files, kind='screening')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "out"], **pipes) as first:
        assert first.stdout.read(6) == b"saving"
        with pytest.raises(SidelongError, match="Another run"):
            save(tmp_path, NEW)
        first.kill()
    assert leftovers(tmp_path)
    save(tmp_path, NEW)
    assert shown(tmp_path) == NEW and not leftovers(tmp_path)


def test_what_the_first_release_wrote_opens_and_can_be_written_over(run, tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("written-by-0.1.zip")) as stored:
        stored.extractall(tmp_path)
    (tmp_path / "results/.writing-abc").mkdir()
    (tmp_path / "results/.writing-abc/people.csv").write_text("real ids")
    summary, codes = tmp_path / "results/summary.json", tmp_path / "results-private"
    before, mapping = json.loads(summary.read_bytes()), (codes / "screening-codes.csv").read_text()
    code, printed = run(
        "screen", "responses.csv", "--key", "key.csv", "--out", "results", "--anonymize"
    )
    after = json.loads(summary.read_bytes())
    assert code == 0 and "also holds" not in printed and not leftovers(tmp_path)
    assert after.keys() >= before.keys() and (tmp_path / "results/pairs/pair-1.html").exists()
    for key in ("format_version", "inputs", "command", "people", "items", "people_flagged"):
        assert after[key] == before[key]
    assert (codes / "screening-codes.csv").read_text() == mapping


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
def test_a_full_or_closed_output_gives_no_traceback():
    command = [sys.executable, "-m", "sidelong", "--help"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and done.stderr.startswith("Error: The summary could not be")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")
