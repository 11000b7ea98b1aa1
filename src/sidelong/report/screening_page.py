"""report.html, and the page of each flagged pair."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl
from markupsafe import Markup

from sidelong.data.exam import BLANK, Exam
from sidelong.decide.findings import Findings
from sidelong.models import Model
from sidelong.report import diagrams, figures, overview, screening_tables, words
from sidelong.report.cases import cases_of
from sidelong.report.pages import notebook_view, page, render
from sidelong.report.pair_page import pair_body, pair_page
from sidelong.report.provenance import Provenance

_BYTES_OF_PAIR_PAGES = 4_500_000
_LEADS, _NOTEBOOK_PAIRS = 4, 20
_ENOUGH_TO_JUDGE_FIT = 10  # expected pairs


class Lead(NamedTuple):
    """A line of the first screen: a pair, or a larger group."""

    who: str
    what: str
    p_adjusted: float
    link: str
    weakest: float  # of a larger group, the chance for the member who is least strongly linked


def screening_pages(found: Findings, model: Model | None, run: Provenance) -> dict[str, str]:
    """The pages by file name. The report holds its own copy of each pair's page."""
    bodies: dict[int, Markup] = {}
    files, room = {}, _BYTES_OF_PAIR_PAGES
    for number, case in cases_of(found, model):
        body = pair_body(case)
        room -= len(body.encode())
        if room < 0 and bodies:
            break
        bodies[number] = body
        files[f"pairs/pair-{number}.html"] = pair_page(case, body)
    title = f"Sidelong report: {overview.headline(found)}"
    return {"report.html": page(title, _report(found, run, bodies), interactive=True), **files}


def screening_notebook_view(found: Findings) -> str:
    table = screening_tables.pair_table(found, most=_NOTEBOOK_PAIRS)
    sentences = [f"{overview.scope(found)}. {overview.promise(found.settings.alpha)}"]
    if table.rows:
        sentences.append(overview.CAUTION)
    if found.pairs["flagged"].sum() > len(table.rows):
        sentences.append(f"{len(table.rows)} pairs are shown here; .pairs holds them all.")
    shown = list(figures.all_figures(found).values())[:6]
    return notebook_view(overview.headline(found), [*sentences, *found.notes], [table], shown)


def _report(found: Findings, run: Provenance, bodies: dict[int, Markup]) -> Markup:
    seats, strengths = found.exam.seats, figures.strength_figures(found)
    return render(
        "screening.html",
        found=found,
        run=run,
        overview=overview,
        tables=screening_tables,
        flagged_pairs=found.pairs["flagged"].sum(),
        flagged_groups=found.groups["group"].n_unique(),
        larger_groups=found.groups.filter(pl.col("size") > 2)["group"].n_unique(),
        leads=_leads(found, bodies),
        pair_bodies=bodies,
        strengths=strengths,
        fits=[_fit(drawn.rows) for drawn in strengths],
        rings=figures.ring_figures(found),
        most_drawn=diagrams.MOST_MEMBERS,
        rooms=[(drawn, _seated_groups(drawn.rows)) for drawn in figures.room_figures(found)],
        all_rooms=0 if seats is None else seats.drop_nulls(["row", "seat"])["room"].n_unique(),
        scores=figures.score_figure(found),
        repeats=_repeated_sheets(found.exam),
    )


def _leads(found: Findings, paged: dict[int, Markup]) -> list[Lead]:
    pairs, leads = overview.flagged_pairs(found), []
    for members in found.groups.filter(pl.col("group") <= _LEADS).partition_by("group"):
        pair = pairs.filter(group=members["group"][0]).row(0, named=True)
        if members.height > 2:
            who = words.group_title(members["kind"][0], members.height)
            what, link = words.some(members["id"].to_list(), 5), "#groups"
        else:
            who = overview.both(pair, overview.flagged_names(found))
            what = f"Same answer on {pair['matches']} of {pair['both_answered']} items"
            what += f", {pair['shared_wrong']} of them wrong" if pair["shared_wrong"] else ""
            link = f"#pair-{pair['number']}" if pair["number"] in paged else "#pairs"
        leads.append(Lead(who, what, pair["p_adjusted"], link, members["p_adjusted"][-1]))
    return leads


def _fit(strengths: pl.DataFrame) -> float | None:
    """Observed over expected pairs, at the strengths common enough to count."""
    common = strengths.filter(pl.col("expected") >= _ENOUGH_TO_JUDGE_FIT)
    return common.select((pl.col("observed") / pl.col("expected")).median()).item()


def _seated_groups(seats: pl.DataFrame) -> list[tuple[int, list[str]]]:
    return seats.drop_nulls("group").group_by("group").agg("id").sort("group").rows()


def _repeated_sheets(exam: Exam) -> list[list[str]]:
    """The ids of each set of identical sheets, flagged or not, the largest set first."""
    marks = np.ascontiguousarray(np.maximum(exam.answers, BLANK))
    sheets = pl.DataFrame(
        {
            "id": exam.ids,
            "sheet": (marks - BLANK + 1).view(f"S{exam.n_items}")[:, 0],
            "version": 0 if exam.version is None else exam.version,
        }
    ).filter(marks.max(axis=1) >= 0)
    repeated = sheets.filter(pl.len().over("sheet", "version") > 1)
    sets = repeated.group_by("sheet", "version").agg(pl.col("id").sort())["id"].to_list()
    return sorted(sets, key=lambda ids: (-len(ids), ids))
