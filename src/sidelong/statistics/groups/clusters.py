"""Nearest-neighbour clustering on M4, after Wollack & Maynes (2017).

Single linkage, cut at a threshold, gives the connected sets of the pairs under that threshold.
"""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from sidelong.compute.components import components
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.models import Model
from sidelong.models.choosing import ModelChoice, choice_for_versions, model_for
from sidelong.statistics.groups.request import GroupFindings, GroupRequest
from sidelong.statistics.pairs.prepared import prepare

# Pairs times items squared, which is how M4's work grows.
MOST_WORK = 2e12


def find_clusters(
    request: GroupRequest, choice: ModelChoice, screened: Callable[[], pl.DataFrame]
) -> GroupFindings:
    """`screened` gives the `id` and `group` of those whom the default test flags."""
    exam = request.exam
    parts = [(rows, part) for rows, part in exam.by_version() if part.n_people > 1]
    compared = sum(len(rows) * (len(rows) - 1) // 2 for rows, _ in parts)
    if not compared:
        raise SidelongError("group_methods.no_pairs")
    if compared * exam.n_items**2 > MOST_WORK:
        raise SidelongError("group_methods.too_many_pairs", pairs=compared, count=exam.n_items)
    choice = choice_for_versions(exam, choice)
    models = [model_for(part, choice, request.scheduler.threads) for _, part in parts]
    links = pl.concat(_links(request, parts, models, compared))
    links = links.sort("log10_p", "id_a", "id_b")
    needs_confirming = request.over_exam and links.height
    links = links.with_columns(flagged=_confirmed(links, screened()) if needs_confirming else True)
    members = _members(exam, links.filter("flagged"))
    numbers = members.select("group", id_a="id", flagged=True)
    links = links.join(numbers, on=["id_a", "flagged"], how="left", maintain_order="left")

    notes = [note for model in models for note in model.notes]
    if (doubtful := links.filter(~pl.col("flagged"))).height:
        people = pl.concat([doubtful["id_a"], doubtful["id_b"]]).unique().sort()
        notes.append(Note("group_methods.unconfirmed", people=people, count=doubtful.height))
    groups = (
        members.group_by("group")
        .agg(people=pl.len(), ids=pl.col("id").sort().str.join(";"))
        .join(links.group_by("group").agg(pl.len().alias("links"), pl.min("p_adjusted")), "group")
        .select("group", "people", "links", "p_adjusted", pl.lit(True).alias("flagged"), "ids")
        .sort("group")
    )
    everybody = exam.ids.to_frame("id").join(members, on="id", how="left", maintain_order="left")
    return GroupFindings(
        groups,
        everybody.with_columns(flagged=pl.col("group").is_not_null()),
        links.drop("a", "b"),
        {"model": models[0].kind, "pairs_compared": compared},
        notes,
        models[0].sources,
    )


def _links(
    request: GroupRequest, parts: list[tuple[np.ndarray, Exam]], models: list[Model], compared: int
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


def _members(exam: Exam, links: pl.DataFrame) -> pl.DataFrame:
    """The `group` and `id` of the linked people. Groups are numbered by their strongest links."""
    a, b = links["a"].to_numpy(), links["b"].to_numpy()
    component = components(exam.n_people, a, b)
    numbers = pl.DataFrame({"component": component[a]}).unique(maintain_order=True)
    return (
        pl.DataFrame({"component": component, "id": exam.ids})
        .join(numbers.with_row_index("group", offset=1), on="component")
        .select(pl.col("group").cast(pl.Int64), "id")
    )


def _confirmed(links: pl.DataFrame, found: pl.DataFrame) -> pl.Series:
    """Whether the default test, at the same alpha, also puts both people in one group."""
    group_of = dict(found.select("id", "group").rows())
    first, second = (
        links[end].replace_strict(group_of, default=None, return_dtype=pl.Int64)
        for end in ("id_a", "id_b")
    )
    return (first == second).fill_null(False)
