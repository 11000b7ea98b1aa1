"""The default test's verdict on the pairs of one version."""

from __future__ import annotations

from dataclasses import replace
from math import log
from typing import NamedTuple

import numpy as np
import polars as pl

from sidelong.decide.alpha import Division
from sidelong.decide.baseline import Baseline
from sidelong.decide.parts import Part, sheet_numbers
from sidelong.decide.places import ANYWHERE, TOGETHER, Places
from sidelong.decide.rings import SAMPLE, Ring
from sidelong.engine.ratio import RUN_WEIGHT, combined
from sidelong.engine.search import Engine, Links, Spans
from sidelong.evidence.circles import NO_SOURCE
from sidelong.models.honest.sheets import Rows

# How many honest pairs the search is expected to keep. Far fewer could be flagged at any alpha;
# the rest are the nearest misses and the seeds of rings.
EXPECTED_LINKS = 100
HUGE_SET = 20  # more identical sheets than this are compared as one pair
_MOST_GROUP_LINKS = 20_000
_PLAIN = log(0.001)  # a pair this unlikely on its own is described by its own kind of agreement

_VERDICT = {
    "a": pl.Int64,
    "b": pl.Int64,
    "log_p": pl.Float64,
    "log_adjusted": pl.Float64,
    "kind": pl.String,
}


class Search(NamedTuple):
    """What was found in one version."""

    baseline: Baseline
    anywhere: Links | None  # among all pairs, unless only groups were compared
    together: Links | None  # within groups
    verdicts: pl.DataFrame  # with the columns of _VERDICT
    twins: list[Rows]  # huge sets of identical sheets; the first two stand for each


def checked_in_groups(baseline: Baseline, part: Part, engine: Engine) -> Baseline:
    """Stricter, if ordinary pairs within a group agree more than the model allows."""
    if part.places.groups is None:
        return baseline
    found = baseline.inflation_among(engine, Spans.by_label(baseline.ordinary, part.places.groups))
    if part.places.within:
        return replace(baseline, inflation=max(baseline.inflation, found))
    return replace(baseline, group_inflation=found)


def expected_group_links(spans: Spans) -> float:
    """About one for a room of people, so that a room with many stands out."""
    return max(min(len(spans.rows) / 40, 0.01 * spans.pairs, _MOST_GROUP_LINKS), 2)


def search_part(part: Part, baseline: Baseline, division: Division, engine: Engine) -> Search:
    baseline, places = checked_in_groups(baseline, part, engine), part.places
    twins = _huge_identical_sets(part)
    rows = np.setdiff1d(np.arange(places.people), [row for set_ in twins for row in set_[2:]])
    rows = rows.astype(np.int64)
    anywhere = together = None
    if not places.within:
        anywhere = baseline.search(engine, Spans.one(rows), EXPECTED_LINKS)
    if places.groups is not None and TOGETHER in division.pairs:
        spans = Spans.by_label(rows, places.groups)
        together = baseline.search(engine, spans, expected_group_links(spans))
    searched = [links for links in (anywhere, together) if links is not None]
    if len(baseline.eligible) > SAMPLE and searched:
        baseline.rings.around(_hubs(searched[0]))
    listed = [*((links.a, links.b) for links in searched), *places.neighbours.values()]
    listed += [(set_[:1], set_[1:2]) for set_ in twins]
    a, b = (np.concatenate(ends) for ends in zip(*listed, strict=True))
    verdicts = judge_pairs(baseline, places, division, a, b)
    return Search(
        baseline, anywhere, together, with_rings(verdicts, baseline, places, division), twins
    )


def judge_pairs(
    baseline: Baseline, places: Places, division: Division, a: Rows, b: Rows
) -> pl.DataFrame:
    """The verdicts on these pairs of rows, with a < b."""
    a, b = np.divmod(np.unique(a * places.people + b), places.people)
    scattered, run = baseline.evidence.parts(a, b)
    floor = baseline.least_log_p(a, b)
    log_p = np.maximum(baseline.log_p(combined(scattered, run), together=True), floor)
    adjusted = log_p - division.log_allowance(places, a, b)
    if ANYWHERE in division.pairs:
        # Doubts about a group do not take away the share that every pair has.
        apart = np.maximum(baseline.log_p(combined(scattered, run)), floor)
        adjusted_apart = apart - division.log_allowance_at(ANYWHERE)
        log_p = np.where(adjusted_apart < adjusted, apart, log_p)
        adjusted = np.minimum(adjusted, adjusted_apart)
    in_run = run + log(RUN_WEIGHT) > scattered + log(1 - RUN_WEIGHT)
    columns = a, b, log_p, adjusted
    return pl.DataFrame([*columns, np.where(in_run, "run", "scattered")], _VERDICT, orient="col")


def with_rings(
    verdicts: pl.DataFrame, baseline: Baseline, places: Places, division: Division
) -> pl.DataFrame:
    """Add a link from each ring's centre to its members. A pair keeps its stronger verdict."""
    rings = [_ring_verdicts(ring, baseline, places, division) for ring in baseline.rings.rings]
    own_is_enough = (pl.col("kind").is_in(["run", "scattered"])) & (pl.col("log_adjusted") < _PLAIN)
    return (
        pl.concat([verdicts, *rings])
        .sort(~own_is_enough, "log_adjusted", "kind")
        .with_columns(pl.col("log_p", "log_adjusted").min().over("a", "b"))
        .unique(["a", "b"], keep="first", maintain_order=True)
        .sort("log_adjusted", "a", "b")
    )


def _ring_verdicts(
    ring: Ring, baseline: Baseline, places: Places, division: Division
) -> pl.DataFrame:
    """A member needs both a ring that stands out and, among everybody, a sheet that fits it."""
    order = np.argsort(-ring.scores, kind="stable")
    members, scores = ring.members[order], ring.scores[order]
    log_p = np.minimum(-scores / baseline.inflation, 0)
    if ring.source != NO_SOURCE:
        members = np.append(ring.source, members)
        log_p = np.append(-np.inf, baseline.log_p(scores))
    if len(members) < 3:
        return pl.DataFrame(schema=_VERDICT)
    log_p = np.maximum(log_p, log_p[2])  # two people are a pair, not a ring
    log_ring = -ring.evidence(baseline.inflation) - division.log_ring_allowance
    adjusted = np.maximum(log_p + log(places.people * len(baseline.rings.rings)), log_ring)
    centres = np.full(len(members), members[0])
    if places.within and places.groups is not None:
        _, first, group = np.unique(places.groups[members], return_index=True, return_inverse=True)
        centres = members[first][group]
    kept = (adjusted < 0) & (members != centres) & places.compared(members, centres)
    a, b = np.sort([members[kept], centres[kept]], axis=0)
    floor = baseline.least_log_p(a, b)
    adjusted = np.maximum(adjusted[kept], floor - division.log_allowance(places, a, b))
    columns = a, b, np.minimum(adjusted, 0), adjusted, np.full(len(a), ring.kind)
    return pl.DataFrame(columns, _VERDICT, orient="col")


def _hubs(links: Links) -> Rows:
    """The people with several links, those with the most evidence first."""
    ends = np.concatenate([links.a, links.b])
    total = np.bincount(ends, np.tile(links.evidence, 2)) * (np.bincount(ends) > 1)
    return np.argsort(-total, kind="stable")[: np.count_nonzero(total > 0)]


def _huge_identical_sets(part: Part) -> list[Rows]:
    """Team members are in none, and are compared as usual."""
    sheets, places = sheet_numbers(part.exam), part.places
    rows = np.flatnonzero(np.bincount(sheets)[sheets] > HUGE_SET)
    if places.teams is not None:
        rows = rows[places.teams[rows] < 0]
    if places.within and places.groups is not None:
        sheets = np.where(places.groups < 0, -1, sheets * places.people + places.groups)
    spans = Spans.by_label(rows, sheets)
    return [set_ for set_ in np.split(spans.rows, spans.ends[:-1]) if len(set_) > HUGE_SET]
