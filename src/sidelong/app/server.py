"""Starting and stopping the server."""

import logging
import os
import signal
import socket
import tempfile
from collections.abc import Callable
from contextlib import chdir
from threading import Thread
from typing import Any

from waitress import create_server

from sidelong.app.folder import private_folder
from sidelong.app.guards import HOST, MOST_BYTES, Address
from sidelong.app.jobs import wait_for_jobs
from sidelong.app.site import make_site
from sidelong.app.state import State
from sidelong.app.warming import compiling
from sidelong.data.errors import SidelongError


def serve(port: int, announce: Callable[[str], None]) -> None:
    """Serve until a signal or the page says to stop. With port 0, any free one is taken."""
    listener = _listening(port)  # open until the process ends, like the thread that watches it
    with private_folder() as folder, compiling() as compiled:
        address, state = Address(listener.getsockname()[1]), State(folder, compiled)
        _on_stop_signals(lambda *_: state.stopping.set())
        # Uploads are buffered in temporary files.
        tempfile.tempdir = tempfile.mkdtemp(dir=folder)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        site = make_site(address, state)
        server = create_server(site, sockets=[listener], max_request_body_size=MOST_BYTES + 1)
        # From here, messages and reports name each file as the command would, without a folder.
        with chdir(state.files):
            Thread(target=server.run, daemon=True).start()
            announce(str(address))
            while not state.stopping.wait(1):  # on Windows, an endless wait ignores Ctrl+C
                pass
            state.cancel()
            server.task_dispatcher.shutdown(timeout=2)
    _on_stop_signals(signal.SIG_DFL)  # the data is gone, so another Ctrl+C may end it at once
    wait_for_jobs()


def _on_stop_signals(handler: Any) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), handler)


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise SidelongError("app.port_taken", port=str(port), reason=reason) from None
