"""Starting, watching and cancelling work, and stopping the server."""

from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for

from sidelong.app.state import current

views = Blueprint("work", __name__)
WHILE_BUSY = ("work.cancel", "work.stop")


@views.post("/screen")
def screen() -> Any:
    current().start_screening()
    return _to_progress()


@views.post("/compare")
def compare() -> Any:
    current().start_comparison(request.form["copier"], request.form["source"])
    return _to_progress()


@views.get("/progress")
def progress() -> Any:
    job = current().job
    if job is None:
        return redirect(url_for("setup.page"))
    if job.running:
        return render_template("progress.html", job=job)
    return redirect(url_for(job.origin if job.failure else job.destination))


@views.post("/cancel")
def cancel() -> Any:
    current().cancel()
    return _to_progress()


@views.post("/stop")
def stop() -> str:
    current().stopping.set()
    return render_template("stopped.html")


def _to_progress() -> Any:
    return redirect(url_for(".progress"), 303)
