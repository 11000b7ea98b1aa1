"""Nearest-neighbour clustering on M4, after Wollack & Maynes (2017).

Single linkage, cut at a threshold, gives the connected sets of the pairs under that threshold.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import polars as pl

from sidelong.api.groups.request import Findings, Request
from sidelong.api.screen import screen
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.decide.tables import group_table
from sidelong.models import Model
from sidelong.models.choosing import model_for
from sidelong.statistics.pairs import find_index
from sidelong.statistics.pairs.prepared import prepare

# Pairs times items squared, which is how M4's work grows.
MOST_WORK = 2e12


def find(request: Request) -> Findings:
    exam = request.exam
    request.check_usable(find_index("m4"))
    parts = [(rows, part) for rows, part in exam.by_version() if part.n_people > 1]
    compared = sum(len(rows) * (len(rows) - 1) // 2 for rows, _ in parts)
    if not compared:
        raise SidelongError("No two people sat the same version, so there is nothing to compare.")
    if compared * exam.n_items**2 > MOST_WORK:
        raise SidelongError(
            f"M4 for {compared:,} pairs of {exam.n_items:,} items would take too long. Use "
            "`sidelong screen`, which also finds rings and has no such limit."
        )
    models = [model_for(part, request.model or "nominal") for _, part in parts]
    links = pl.concat(_links(request, parts, models, compared))
    links = links.sort("log10_p", "id_a", "id_b")
    needs_confirming = request.over_exam and links.height
    links = links.with_columns(flagged=_confirmed(links, request) if needs_confirming else True)
    flagged = links.filter("flagged").with_columns(kind=pl.lit("m4"))
    members = group_table(exam, flagged).select("group", "id")
    numbers = members.select("group", id_a="id", flagged=True)
    links = links.join(numbers, on=["id_a", "flagged"], how="left", maintain_order="left")

    notes = [note for model in models for note in model.notes]
    if doubtful := links.height - flagged.height:
        notes.append(
            f"Pairs that M4 links but the default test does not: {doubtful:,}. They are listed, "
            "but not flagged or clustered, because M4 alone links honest people who share a habit "
            "or whose answers the model fits badly."
        )
    groups = (
        members.group_by("group")
        .agg(people=pl.len(), ids=pl.col("id").sort().str.join(";"))
        .join(links.group_by("group").agg(pl.len().alias("links"), pl.min("p_adjusted")), "group")
        .select("group", "people", "links", "p_adjusted", pl.lit(True).alias("flagged"), "ids")
        .sort("group")
    )
    people = exam.ids.to_frame("id").join(members, on="id", how="left", maintain_order="left")
    return Findings(
        groups,
        people.with_columns(flagged=pl.col("group").is_not_null()),
        links.drop("a", "b"),
        {"model": models[0].kind, "pairs_compared": compared},
        notes,
        models[0].sources,
    )


def _links(
    request: Request, parts: list[tuple[np.ndarray, Exam]], models: list[Model], compared: int
) -> Iterator[pl.DataFrame]:
    for (rows, part), model in zip(parts, models, strict=True):
        m4 = prepare(part, "m4", model)
        tests = compared if request.over_exam else max((part.n_people - 1) / 2, 1)
        found = m4.pairs_below(request.alpha / tests, request.scheduler)
        if part.teams is not None:
            team = part.teams[found.copiers]
            found = found.take(np.flatnonzero((team < 0) | (team != part.teams[found.sources])))
        yield pl.DataFrame(
            {
                "a": rows[found.copiers],
                "b": rows[found.sources],
                "id_a": part.ids[found.copiers],
                "id_b": part.ids[found.sources],
                "matches": found.statistic.astype(np.int64),
                "log10_p": found.log_p / np.log(10),
                "p_adjusted": np.exp(found.log_p) * tests,
            }
        ).with_columns(
            id_a=pl.min_horizontal("id_a", "id_b"), id_b=pl.max_horizontal("id_a", "id_b")
        )


def _confirmed(links: pl.DataFrame, request: Request) -> pl.Series:
    """Whether the default test, at the same alpha, also puts both people in one group."""
    threads, progress = request.scheduler.threads, request.scheduler.progress
    found = screen(request.exam, request.alpha, threads=threads, progress=progress).groups
    group_of = dict(found.select("id", "group").rows())
    first, second = (
        links[end].replace_strict(group_of, default=None, return_dtype=pl.Int64)
        for end in ("id_a", "id_b")
    )
    return (first == second).fill_null(False)
