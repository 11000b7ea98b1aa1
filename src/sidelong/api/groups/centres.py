"""Unusual groups, and the unusual people within them."""

from __future__ import annotations

import numpy as np
import polars as pl

from sidelong.api.groups.request import Findings, Request
from sidelong.api.people import person_fit
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Source
from sidelong.simulation.exams import seeded
from sidelong.statistics.groups import centres

_FEWEST_GROUPS = 3


def find(request: Request) -> Findings:
    labels = request.labels()
    if labels is None:
        raise SidelongError("Name the column that says where people sat, as in --group centre.")
    statistic, people, notes, sources = _misfit(request)
    people = people.with_columns(labels).with_row_index("row")
    known = people.drop_nulls("misfit")
    known = known.hstack(
        centres.among_equal_scorers(known["misfit"].to_numpy(), known["level"].to_numpy())
    )
    grouped = known.drop_nulls("group").filter(pl.len().over("group") >= centres.SMALLEST_GROUP)
    groups, settings = _first_stage(grouped, request)
    tested = _second_stage(known, groups.filter("flagged")["group"], request, notes)
    if left_out := people.height - grouped.height:
        notes.append(
            f"People not tested, for want of a group of {centres.SMALLEST_GROUP} or more or of a "
            f"value of {statistic}: {left_out:,}."
        )
    people = (
        people.join(known.select("row", "percentile"), on="row", how="left")
        .join(tested, on="row", how="left")
        .sort("row")
        .select(
            "id",
            "group",
            "misfit",
            "percentile",
            "p_adjusted",
            flagged=(pl.col("p_adjusted") <= request.alpha).fill_null(False),
        )
    )
    return Findings(groups, people, None, {"misfit": statistic, **settings}, notes, sources)


def _misfit(request: Request) -> tuple[str, pl.DataFrame, list[str], tuple[Source, ...]]:
    """The statistic's name; each person's `misfit`, high if aberrant, and `level`; notes; files."""
    if request.suspect_items is not None or request.baseline is not None:
        gain = request.gain()
        table = gain.table.select("id", misfit="signed_lr", level=pl.lit(0.0))
        return "signed_lr", table, list(gain.notes), gain.sources
    threads, progress = request.scheduler.threads, request.scheduler.progress
    fit = person_fit(request.exam, model=request.model, threads=threads, progress=progress)
    table = fit.table.select("id", misfit=-pl.col("lz_star"), level=pl.col("ability").round(6))
    return "-lz_star", table, list(fit.notes), fit.sources


def _first_stage(people: pl.DataFrame, request: Request) -> tuple[pl.DataFrame, dict[str, float]]:
    groups = (
        people.group_by("group")
        .agg(people=pl.len().cast(pl.Int64), in_top_tenth=(pl.col("percentile") > 0.9).sum())
        .sort("group")
    )
    if groups.height < _FEWEST_GROUPS:
        raise SidelongError(
            f"Groups are judged against each other, so this needs {_FEWEST_GROUPS} or more groups "
            f"of at least {centres.SMALLEST_GROUP} people; there are {groups.height}. Choose "
            "another column, or use `sidelong screen --group`."
        )
    people = people.sort("group", "percentile")
    percentiles = people["percentile"].to_numpy()
    group = np.repeat(np.arange(groups.height), groups["people"].to_numpy())
    spread = centres.honest_spread(percentiles, group)
    counts = centres.histograms(percentiles, group)
    tests = centres.compare_groups(counts, spread, request.alpha, seeded(request.seed))
    p_adjusted = tests.p_adjusted if request.over_exam else tests.p
    groups = groups.with_columns(
        kl=tests.kl, p=tests.p, p_adjusted=p_adjusted, flagged=p_adjusted <= request.alpha
    )
    settings = {"honest_spread": spread, "simulated_exams": tests.simulations}
    return groups.sort("p_adjusted", "p", -pl.col("kl"), "group"), settings


def _second_stage(
    people: pl.DataFrame, flagged_groups: pl.Series, request: Request, notes: list[str]
) -> pl.DataFrame:
    """The members of flagged groups, each held against the people of all other groups."""
    inside = pl.col("group").is_in(flagged_groups.implode()).fill_null(False)
    members, others = people.filter(inside), people.filter(~inside)
    tests = members.height if request.over_exam else 1
    p = centres.tail_among(members["standard"].to_numpy(), others["standard"].to_numpy())
    if members.height and tests / (others.height + 1) > request.alpha:
        notes.append(
            f"The {others.height:,} people outside the flagged groups are too few to single out "
            f"any of the {members.height:,} inside at this alpha. The table of people ranks them."
        )
    return members.select("row").with_columns(p_adjusted=pl.Series(np.minimum(p * tests, 1.0)))
