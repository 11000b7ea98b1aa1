"""The Flask application: guards first, then the views, one request at a time."""

from importlib.resources import files
from typing import Any

from flask import Flask, Response, g, render_template, request
from werkzeug.exceptions import HTTPException

from sidelong.app import result_views, setup_views, work_views
from sidelong.app.failures import note_on
from sidelong.app.guards import Address, with_headers
from sidelong.app.state import State
from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.version import __version__
from sidelong.wording.counting import counted, people


def make_site(address: Address, state: State) -> Flask:
    root = f"/{address.token}"
    site = Flask(__name__, static_url_path=f"{root}/static")
    site.extensions["sidelong"] = state
    site.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    site.jinja_env.globals.update(state=state, counted=counted, people=people, version=__version__)
    site.jinja_env.filters["worded"] = _worded
    site.before_request(address.refusal)
    site.after_request(with_headers)
    site.register_error_handler(Exception, _failure)
    for module in (setup_views, work_views, result_views):
        site.register_blueprint(module.views, url_prefix=root)

    @site.before_request
    def take_turn() -> None:
        g.has_turn = state.lock.acquire()
        if request.method == "POST" and request.endpoint not in work_views.WHILE_BUSY:
            if state.busy:
                raise SidelongError("app.busy")
            state.job = None

    @site.teardown_request
    def end_turn(_: BaseException | None) -> None:
        if g.pop("has_turn", False):
            state.lock.release()

    @site.get(f"{root}/report.css")
    def report_style() -> Response:
        style = files("sidelong.report") / "templates" / "style.css"
        return Response(style.read_bytes(), mimetype="text/css")

    return site


def _worded(note: Any) -> str:
    return note.worded("page") if isinstance(note, Note) else str(note)


def _failure(error: Exception) -> Any:
    if isinstance(error, HTTPException):
        note, status = Note("app.gone"), error.code
    else:
        note, status = note_on(error), 400 if isinstance(error, SidelongError) else 500
    return render_template("message.html", failure=note), status
