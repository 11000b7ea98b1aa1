"""The report, case files, a suspected pair and downloads.

People are named in the body of a request, never in its address, which a browser remembers.
"""

from io import BytesIO
from typing import Any

from flask import Blueprint, Response, abort, redirect, render_template, request, send_file, url_for

from sidelong.app.downloads import zipped
from sidelong.app.guards import OWN_POLICY
from sidelong.app.runs import Run
from sidelong.app.state import current
from sidelong.app.uploads import plain_name

views = Blueprint("results", __name__)
_MOST_LISTED, _MOST_SUGGESTED = 100, 2_000


@views.get("/report")
def report() -> Response:
    return _under_bar(_run().report)


@views.route("/people", methods=["GET", "POST"])
def people() -> str:
    result, typed = _run().worded, request.form.get("person", "").strip()
    flagged = result.people.filter("flagged").sort("p_adjusted", "id")
    return render_template(
        "people.html",
        typed=typed,
        found=result.lookup(typed)[:_MOST_LISTED],
        flagged=flagged.head(_MOST_LISTED).rows(named=True),
        count=flagged.height,
    )


@views.post("/case-file/<any(staff, student):reader>")
def case_file(reader: str) -> Response:
    person = request.form["id"]
    page = _run().worded.case_file(person, for_student=reader == "student", **_hidden())
    return _html_file(page, f"case {person.replace('/', ' ')} for {reader}.html")


@views.get("/compare")
def compare() -> str:
    course = current().plan().course
    ids = course.ids.to_list() if course and len(course.ids) <= _MOST_SUGGESTED else []
    return render_template("compare.html", ready=course is not None, ids=ids)


@views.get("/pair")
def pair() -> Response:
    return _under_bar((current().comparison or abort(_to("results.compare"))).page())


@views.post("/pair")
def pair_file() -> Response:
    return _html_file((current().comparison or abort(404)).page(**_hidden()), "pair.html")


@views.get("/downloads")
def downloads() -> str:
    return render_template("downloads.html", command=_run().result.summary()["command"])


@views.post("/downloads/<any(everything, anonymised, codes):part>")
def download(part: str) -> Response:
    archive = zipped(_run(), part, **_hidden())
    return send_file(archive, as_attachment=True, download_name=f"sidelong-{part}.zip")


def _run() -> Run:
    return current().run or abort(_to("setup.page"))


def _to(endpoint: str) -> Any:
    return redirect(url_for(endpoint), 303)


def _hidden() -> dict[str, Any]:
    return {name: name in request.form for name in ("hide_key", "hide_questions")}


def _html_file(page: str, name: str) -> Response:
    name = plain_name(name, ()).name
    return send_file(BytesIO(page.encode()), as_attachment=True, download_name=name)


def _under_bar(page: str) -> Response:
    """A report as it is saved, with the way to the other pages on top."""
    whole = page.replace("<body>", f"<body>{render_template('bar.html')}", 1)
    return Response(whole, headers=OWN_POLICY)
