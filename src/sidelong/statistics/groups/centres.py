"""Unusual groups, and the unusual people within them."""

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.statistics.groups import divergence
from sidelong.statistics.groups.request import GroupFindings, GroupRequest

_FEWEST_GROUPS = 3


def find_centres(
    request: GroupRequest, table: pl.DataFrame, rng: np.random.Generator
) -> GroupFindings:
    """`table` is that of gains, or else that of person fit."""
    if "signed_lr" in table.columns:
        statistic, misfit, level = "signed_lr", pl.col("signed_lr"), pl.lit(0.0)
    else:
        statistic, misfit, level = "-lz_star", -pl.col("lz_star"), pl.col("ability").round(6)
    notes: list[Note] = []
    people = table.select("id", group=request.labels, misfit=misfit, level=level).with_row_index(
        "row"
    )
    known = people.drop_nulls("misfit")
    known = known.hstack(
        divergence.among_equal_scorers(known["misfit"].to_numpy(), known["level"].to_numpy())
    )
    grouped = known.drop_nulls("group").filter(pl.len().over("group") >= divergence.SMALLEST_GROUP)
    groups, settings = _first_stage(grouped, request, rng)
    tested = _second_stage(known, groups.filter("flagged")["group"], request, notes)
    if len(left_out := people.join(grouped, on="row", how="anti").sort("row")["id"]):
        notes.append(
            Note(
                "group_methods.untested",
                people=left_out,
                smallest=divergence.SMALLEST_GROUP,
                statistic=statistic,
            )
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
    return GroupFindings(groups, people, None, {"misfit": statistic, **settings}, notes)


def _first_stage(
    people: pl.DataFrame, request: GroupRequest, rng: np.random.Generator
) -> tuple[pl.DataFrame, dict[str, float]]:
    groups = (
        people.group_by("group")
        .agg(people=pl.len().cast(pl.Int64), in_top_tenth=(pl.col("percentile") > 0.9).sum())
        .sort("group")
    )
    if groups.height < _FEWEST_GROUPS:
        raise SidelongError(
            "group_methods.too_few_groups",
            fewest=_FEWEST_GROUPS,
            smallest=divergence.SMALLEST_GROUP,
            count=groups.height,
        )
    people = people.sort("group", "percentile")
    percentiles = people["percentile"].to_numpy()
    group = np.repeat(np.arange(groups.height), groups["people"].to_numpy())
    spread = divergence.honest_spread(percentiles, group)
    counts = divergence.histograms(percentiles, group)
    tests = divergence.compare_groups(counts, spread, request.alpha, rng)
    p_adjusted = tests.p_adjusted if request.over_exam else tests.p
    groups = groups.with_columns(
        kl=tests.kl, p=tests.p, p_adjusted=p_adjusted, flagged=p_adjusted <= request.alpha
    )
    settings = {"honest_spread": spread, "simulated_exams": tests.simulations}
    return groups.sort("p_adjusted", "p", -pl.col("kl"), "group"), settings


def _second_stage(
    people: pl.DataFrame, flagged_groups: pl.Series, request: GroupRequest, notes: list[Note]
) -> pl.DataFrame:
    """The members of flagged groups, each held against the people of all other groups."""
    inside = pl.col("group").is_in(flagged_groups.implode()).fill_null(False)
    members, others = people.filter(inside), people.filter(~inside)
    tests = members.height if request.over_exam else 1
    p = divergence.tail_among(members["standard"].to_numpy(), others["standard"].to_numpy())
    if members.height and tests / (others.height + 1) > request.alpha:
        notes.append(
            Note("group_methods.too_few_outside", people=members["id"], outside=others.height)
        )
    return members.select("row").with_columns(p_adjusted=pl.Series(np.minimum(p * tests, 1.0)))
