import http.client
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


class Server(NamedTuple):
    process: subprocess.Popen
    url: str
    home: Path  # its current folder, which also holds its temporary one

    @property
    def port(self):
        return urlsplit(self.url).port

    @property
    def private_folders(self):
        return sorted((self.home / "temporary").iterdir())

    def ask(self, page="", body=None, **headers):
        """`page` follows the token, unless it starts with a slash."""
        path = page if page.startswith("/") else urlsplit(self.url).path + page
        if isinstance(body, dict):
            body, headers["Content-Type"] = urlencode(body), "application/x-www-form-urlencoded"
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())

    def add(self, name, content, **headers):
        return self.ask(f"files?{urlencode({'name': name})}", content.encode(), **headers)


@contextmanager
def _serving(home, *options):
    (home / "temporary").mkdir(exist_ok=True)
    command = [sys.executable, "-m", "sidelong", "app", *(options or ["--no-browser"])]
    environment = os.environ | {"TMPDIR": str(home / "temporary")}
    process = subprocess.Popen(
        command, cwd=home, env=environment, stdout=subprocess.PIPE, text=True
    )
    with process:
        try:
            yield Server(process, process.stdout.readline().split()[-1], home)
        finally:
            process.terminate()


@pytest.fixture
def serving():
    return _serving


@pytest.fixture(scope="session")
def _shared_server(tmp_path_factory):
    with _serving(tmp_path_factory.mktemp("app")) as server:
        yield server


@pytest.fixture
def server(_shared_server):
    """A running `sidelong app` without any file."""
    yield _shared_server
    _shared_server.ask("cancel", {})
    _shared_server.ask("clear", {})
