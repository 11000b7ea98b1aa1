"""The figures of a screening, for its report and for Python."""

from typing import NamedTuple

import polars as pl

from sidelong.decide.findings import Findings
from sidelong.decide.plan import name_in
from sidelong.report import charts, diagrams, overview
from sidelong.report.svg import Figure

MOST_VERSIONS, MOST_RINGS, MOST_ROOMS, MOST_SEATS = 6, 40, 20, 2_000
MOST_SEATS_IN_ALL = 6_000


class Drawn(NamedTuple):
    """A figure, the version, group or room that it shows, and the rows behind it."""

    name: str
    figure: Figure
    rows: pl.DataFrame


def strength_figures(found: Findings) -> list[Drawn]:
    """One for each of the largest versions."""
    unexpected = found.settings.alpha if found.pairs["flagged"].any() else 0
    papers = found.strengths.partition_by("exam", "version")
    return [
        Drawn(
            " ".join(filter(None, rows["exam", "version"].row(0))),
            charts.strength_chart(rows, unexpected),
            rows,
        )
        for rows in sorted(papers, key=lambda rows: -rows["pairs"][0])[:MOST_VERSIONS]
    ]


def score_figure(found: Findings) -> Figure | None:
    scores = found.people["score"].drop_nulls()
    items = sum(exam.n_items for exam in found.course.exams)
    return charts.score_chart(scores, items) if len(scores) else None


def ring_figures(found: Findings) -> list[Drawn]:
    """One for each of the strongest groups of three or more."""
    links, drawn = overview.flagged_pairs(found), []
    for members in overview.larger_groups(found)[:MOST_RINGS]:
        group = members["group"][0]
        figure = diagrams.ring_diagram(members, links.filter(group=group), found.settings.alpha)
        drawn.append(Drawn(str(group), figure, members))
    return drawn


def all_seats(found: Findings) -> pl.DataFrame:
    """`id`, `row`, `seat` and `place`, which is the room and, in a course, the exam."""
    seats = [pl.DataFrame(schema={"id": str, "row": int, "seat": int, "place": str})]
    for exam in found.course.exams:
        if exam.seats is not None:
            name = pl.lit(name_in(found.course, exam), pl.String)
            place = pl.concat_str("room", name, separator=", ", ignore_nulls=True)
            seats.append(exam.seats.select(exam.ids.alias("id"), "row", "seat", place=place))
    return pl.concat(seats, how="vertical_relaxed").drop_nulls()


def room_figures(found: Findings) -> list[Drawn]:
    """The rooms, those with the strongest flags first."""
    seats = (
        all_seats(found)
        .rename({"place": "room"})
        .filter(pl.len().over("room") <= MOST_SEATS)
        .join(found.groups.select("id", "group"), on="id", how="left")
    )
    rooms = (
        seats.group_by("room")
        .agg(pl.col("group").min(), pl.len())
        .sort("group", "room", nulls_last=True)
        .filter(pl.col("len").cum_sum() <= MOST_SEATS_IN_ALL)
    )
    links, drawn = overview.flagged_pairs(found), []
    for room in sorted(rooms["room"].head(MOST_ROOMS)):
        rows = seats.filter(room=pl.lit(room)).sort("row", "seat", "id")
        drawn.append(Drawn(room, diagrams.room_diagram(room, rows, links), rows))
    return drawn


def all_figures(found: Findings) -> dict[str, Figure]:
    kinds = {"strengths": strength_figures, "group": ring_figures, "room": room_figures}
    figures = {
        f"{kind} {drawn.name}".strip(): drawn.figure
        for kind, draw in kinds.items()
        for drawn in draw(found)
    }
    scores = score_figure(found)
    return figures if scores is None else figures | {"scores": scores}
