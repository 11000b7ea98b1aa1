"""The first page: files, how they were read, and settings.

Each request changes one thing, so that a tab which is behind undoes nothing done in another.
"""

from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for

from sidelong.api.demo import COURSE, class_files, course_files
from sidelong.app import corrections, shown
from sidelong.app.guards import MOST_BYTES, MOST_MEGABYTES
from sidelong.app.state import current
from sidelong.app.uploads import ANSWERS, ROLES, UNUSED, Upload
from sidelong.data.notes import Note

views = Blueprint("setup", __name__)
ALPHAS = (0.001, 0.01, 0.05)


@views.get("/")
def page() -> str:
    state = current()
    attempt = state.attempt()
    seen = attempt is None or attempt in state.history.attempts
    return render_template(
        "setup.html",
        plan=state.plan(),
        caution=attempt and not seen and state.history.caution("app.to_screen_again", attempt),
        roles=ROLES,
        no_target=(ANSWERS, UNUSED, "roster"),
        alphas=ALPHAS,
        corrections=corrections,
        shown=shown,
        most_bytes=MOST_BYTES,
        most_megabytes=MOST_MEGABYTES,
        too_large=Note("app.too_large", most=MOST_MEGABYTES),
    )


@views.post("/files")
def add_file() -> tuple[str, int]:
    """The body is the file, so its size is known from the headers."""
    current().workspace.add(request.args["name"], request.get_data(cache=False))
    return "", 204


@views.post("/files/<int:number>")
def change_file(number: int) -> Any:
    state, upload = current(), _upload(number)
    control, value = request.form["control"], request.form.get("value", "")
    if control == "remove":
        state.workspace.remove(upload)
    elif control == "role" and value in ROLES:
        upload.role, upload.exam, upload.remark = value, None, None
    elif control == "exam":
        upload.exam = value
    else:
        exam = next((each for each in state.plan().exams if each.upload is upload), None)
        corrections.correct(exam or abort(404), control, request.form.get("subject", ""), value)
    return _back()


@views.post("/settings")
def change_setting() -> Any:
    settings = current().workspace.settings
    control, value = request.form["control"], request.form.get("value", "")
    if control == "alpha" and value in map(str, ALPHAS):
        settings["alpha"] = float(value)
    elif control in ("group", "within_groups") and value:
        settings[control] = value if control == "group" else True
    elif control in ("group", "within_groups"):
        for name in {control, "within_groups"}:
            settings.pop(name, None)
    return _back()


@views.post("/demo/<any(exam, course):kind>")
def demo(kind: str) -> Any:
    workspace = current().workspace
    if not workspace.files:
        for name, table in (course_files() if kind == COURSE else class_files()).items():
            if "truth" not in name:
                workspace.add(name, table.write_csv().encode(), demo=True)
    return _back()


@views.post("/clear")
def clear() -> Any:
    current().clear()
    return _back()


def _upload(number: int) -> Upload:
    return current().workspace.uploads.get(number) or abort(404)


def _back() -> Any:
    return redirect(url_for(".page"), 303)
