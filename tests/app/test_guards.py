"""Each guard, against a server that the test starts."""

import re
import signal
import socket
import stat
import sys
import time
from pathlib import Path

import pytest

from sidelong.app.guards import MOST_BYTES

CLASS = "id,Q1,Q2,Q3\nann-7,A,B,C\nbo-8,A,C,C\ncy-9,B,B,D\n"


def holding(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text in path.read_text()]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the kernel's table of sockets")
def test_it_listens_on_the_loopback_address_only(server):
    tables = [path for path in map(Path, ("/proc/net/tcp", "/proc/net/tcp6")) if path.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()]
    port, listening = f":{server.port:04X}", "0A"
    bound = [row[1] for row in rows if row[1].endswith(port) and row[3] == listening]
    assert bound == [f"0100007F{port}"]
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", server.url)


def test_nothing_is_served_without_the_token(server):
    token = server.url.split("/")[-2]
    assert server.ask().status == server.ask("static/app.js").status == 200
    for path in (
        "/",
        "/static/app.js",
        f"/{token[:-1]}/",
        f"/{token}x/",
        "/%C3%A9/",
        f"//{token}x",
    ):
        answer = server.ask(path)
        assert (answer.status, token in answer.text + str(answer.headers)) == (403, False)
    assert server.ask("/files?name=a.csv", CLASS.encode()).status == 403
    assert not holding(server.home, "ann-7")


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "other.example:{port}"},
        {"Host": "127.0.0.1.other.example:{port}"},
        {"Host": "127.0.0.1"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_host_names_and_origins_are_refused_even_with_the_token(server, header):
    header = {name: value.format(port=server.port) for name, value in header.items()}
    assert server.ask(**header).status == server.add("a.csv", CLASS, **header).status == 403
    assert not holding(server.home, "ann-7")
    assert server.add("a.csv", CLASS, Origin=f"http://127.0.0.1:{server.port}").status == 204


def test_a_browser_may_not_keep_frame_or_pass_on_a_page(server):
    headers = server.ask().headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert (headers["Cache-Control"], headers["X-Frame-Options"]) == ("no-store", "DENY")
    assert (headers["Referrer-Policy"], headers["Set-Cookie"]) == ("same-origin", None)


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(server):
    announced = {"Content-Length": str(MOST_BYTES + 1)}
    assert server.ask("files?name=big.csv", b"", **announced).status == 413
    assert f"Up to {MOST_BYTES // 10**6}&nbsp;MB" in server.ask().text


@pytest.mark.parametrize(
    "name",
    [
        "../../../out.csv",
        "{home}/out.csv",
        "..\\..\\out.csv",
        "..",
        "",
        "a\0b.csv",
        "NUL.csv",
        "--out.csv",
        "course.toml",
        "é" * 400 + ".csv",
    ],
)
def test_a_name_cannot_choose_where_a_file_goes(server, name):
    assert server.add(name.format(home=server.home), CLASS).status == 204
    assert "3 people, 3 questions" in server.ask().text
    [stored] = holding(server.home, "ann-7")
    assert stored.parent == server.private_folders[0] / "files"
    assert stored.name[0] not in ".-"


@pytest.mark.parametrize("control", ["key", "teams", "suspect_items"])
def test_typed_text_never_opens_a_file(server, tmp_path, control):
    (tmp_path / "other.csv").write_text("item,key\nQ1,A\nQ2,B\nQ3,C\n")
    server.add("a.csv", CLASS)
    number = re.search(r'id="file-(\d+)"', server.ask().text)[1]
    answer = server.ask(f"files/{number}", {"control": control, "value": tmp_path / "other.csv"})
    assert (answer.status, "drop it on this page" in answer.text) == (400, True)
    assert "no key" in server.ask().text


def test_a_removed_file_is_deleted(server):
    server.add("a.csv", CLASS)
    assert holding(server.home, "ann-7")
    server.ask("clear", {})
    assert not holding(server.home, "ann-7")


@pytest.mark.parametrize("how", ["SIGINT", "SIGHUP", "button"])
def test_the_folder_is_private_and_goes_when_the_server_stops(serving, tmp_path, how):
    with serving(tmp_path) as server:
        server.add("a.csv", CLASS)
        [folder] = server.private_folders
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert holding(tmp_path, "ann-7") == holding(folder, "ann-7") != []
        if how == "button":
            assert "has stopped" in server.ask("stop", {}).text
        else:
            server.process.send_signal(getattr(signal, how))
        assert server.process.wait(60) == 0
        assert server.private_folders == []


def test_the_next_start_clears_up_after_a_kill_but_spares_a_running_server(serving, tmp_path):
    with serving(tmp_path) as running, serving(tmp_path) as killed:
        running.add("a.csv", CLASS.replace("ann-7", "di-6"))
        killed.add("a.csv", CLASS)
        killed.process.kill()
        killed.process.wait()
        assert holding(tmp_path, "ann-7")
        with serving(tmp_path) as following:
            assert not holding(tmp_path, "ann-7")
            assert "di-6" in running.ask().text
            assert len({each.url.split("/")[-2] for each in (running, killed, following)}) == 3
    assert running.private_folders == []


def test_a_port_in_use_gets_a_message(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, printed = run("app", "--no-browser", "--port", taken.getsockname()[1])
    assert (code, "Leave out --port" in printed) == (2, True)


def test_the_browser_opens_on_the_port_that_was_asked_for(serving, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    opener, opened = tmp_path / "browser", tmp_path / "opened"
    opener.write_text(f'#!/bin/sh\necho "$1" > {opened}.part && mv {opened}.part {opened}\n')
    opener.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(opener))
    with serving(tmp_path, "--port", str(port)) as server:
        deadline = time.monotonic() + 30
        while not opened.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert (server.port, opened.read_text().strip()) == (port, server.url)
