"""The one place where evidence becomes flags."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np
import polars as pl

from sidelong.compute.pairs import Rows
from sidelong.decide.budget import Budget
from sidelong.engine.comparisons import ANYWHERE
from sidelong.evidence.kinds import Evidence, Group, GroupEvidence, PairEvidence, PersonEvidence

Pairs = tuple[Rows, Rows]

NO_PAIRS: Pairs = np.empty(0, np.int64), np.empty(0, np.int64)
_ROUNDING = 1e-9

_OWN = pl.Schema(
    {
        "a": pl.Int64,
        "b": pl.Int64,
        "log_own": pl.Float64,
        "kind": pl.String,
        "identical": pl.Boolean,
    }
)
_LINKED = pl.Schema(
    {
        "a": pl.Int64,
        "b": pl.Int64,
        "log_group": pl.Float64,
        "group_kind": pl.String,
        "found": pl.Int64,
    }
)
_ALONE = pl.Schema({"person": pl.Int64, "log_own": pl.Float64, "kind": pl.String, "by": pl.Int64})


class Verdicts(NamedTuple):
    """Logs of the least alpha that flags. People are places in the course's ids.

    Attributes
    ----------
    pairs : `a` < `b`, strongest first. `log_own` and `kind` are the pair's own, from the evidence
        numbered `by`. `log_group` and `group_kind` are of its link in the group numbered `found`.
    people : those `flagged` on their own, with `log_own`, `kind` and `by`.
    """

    pairs: pl.DataFrame
    people: pl.DataFrame
    groups: list[Group]


def decide(
    evidence: Sequence[Evidence], budget: Budget, alpha: float, asked: Pairs = NO_PAIRS
) -> Verdicts:
    """Judge whatever could be flagged, and the pairs `asked` about that some evidence covers."""
    groups: list[Group] = []
    links, alone = [pl.DataFrame(schema=_LINKED)], [pl.DataFrame(schema=_ALONE)]
    for number, each in enumerate(evidence):
        if isinstance(each, GroupEvidence):
            for group in each.groups():
                links.append(
                    _links(each, group, budget).with_columns(found=pl.lit(len(groups), pl.Int64))
                )
                groups.append(group)
        elif isinstance(each, PersonEvidence):
            log_p = each.weigh(np.arange(len(each.people))) - budget.log_allowance_each(each.name)
            columns = {"person": each.people, "log_own": log_p, "kind": each.name, "by": number}
            alone.append(pl.DataFrame(columns).cast(_ALONE))
    linked = _best(pl.concat(links), "log_group", "a", "b")
    a, b = (np.append(more, linked[end]) for more, end in zip(asked, "ab", strict=True))
    own = [
        _own(each, budget, (a, b)).with_columns(by=pl.lit(number, pl.Int64))
        for number, each in enumerate(evidence)
        if isinstance(each, PairEvidence)
    ]
    level = log(alpha) + _ROUNDING
    pairs = (
        _best(pl.concat(own), "log_own", "a", "b")
        .join(linked, on=["a", "b"], how="left", maintain_order="left")
        .with_columns(log_least=pl.min_horizontal("log_own", "log_group"))
        .with_columns(
            flagged=pl.col("log_least") <= level,
            own_flag=pl.col("log_own") <= level,
            group_flag=(pl.col("log_group") <= level).fill_null(False),
        )
        .sort(~pl.col("flagged"), "log_own", "log_group", maintain_order=True)
    )
    people = _best(pl.concat(alone).filter(pl.col("log_own") <= level), "log_own", "person")
    return Verdicts(pairs, people, groups)


def rows_in(evidence: Evidence, a: Rows, b: Rows) -> tuple[Rows, Rows, Rows]:
    """Of these pairs of people, the places of those among its people, and their rows there."""
    row_of = np.full(max(each.max(initial=0) for each in (evidence.people, a, b)) + 1, -1)
    row_of[evidence.people] = np.arange(len(evidence.people))
    places = np.flatnonzero((row_of[a] >= 0) & (row_of[b] >= 0))
    return places, row_of[a[places]], row_of[b[places]]


def _own(evidence: PairEvidence, budget: Budget, asked: Pairs) -> pl.DataFrame:
    listed = [*evidence.candidates(), rows_in(evidence, *asked)[1:]]
    a, b = np.sort([np.concatenate(ends) for ends in zip(*listed, strict=True)], axis=0)
    people = len(evidence.people)
    codes = (a * people + b)[evidence.comparisons.compared(a, b)]
    # Ties stay in the evidence's own order, which does not depend on the file's.
    a, b = np.divmod(codes[np.sort(np.unique(codes, return_index=True)[1])], people)
    weighed = evidence.weigh(a, b)
    adjusted = weighed.log_p_near - budget.log_allowance(evidence, a, b)
    if ANYWHERE in budget.pairs(evidence.name):
        # Doubts about a group do not take away the share that every pair has.
        apart = weighed.log_p - budget.log_allowance_at(evidence.name, ANYWHERE)
        adjusted = np.minimum(adjusted, apart)
    ends = np.sort(evidence.people[[a, b]], axis=0)
    columns = [*ends, adjusted, weighed.kind, np.full(len(a), weighed.identical)]
    return pl.DataFrame(columns, _OWN, orient="col")


def _links(evidence: GroupEvidence, group: Group, budget: Budget) -> pl.DataFrame:
    """A member needs both a group that stands out and, among everybody, a sheet that fits it."""
    members, comparisons = group.members, evidence.comparisons
    adjusted = np.maximum(
        group.member_log_p, group.log_p - budget.log_allowance_each(evidence.name)
    )
    centres = np.full(len(members), members[0])
    if comparisons.within and comparisons.groups is not None:
        places = comparisons.groups[members]
        _, first, place = np.unique(places, return_index=True, return_inverse=True)
        centres = members[first][place]
    kept = (adjusted < 0) & comparisons.compared(members, centres)
    ends = np.sort(evidence.people[[members[kept], centres[kept]]], axis=0)
    columns = [*ends, adjusted[kept], np.full(kept.sum(), group.kind)]
    return pl.DataFrame(columns, list(_LINKED.items())[:4], orient="col")


def _best(verdicts: pl.DataFrame, log_p: str, *subject: str) -> pl.DataFrame:
    ranked = verdicts.sort(log_p, maintain_order=True)
    return ranked.unique(list(subject), keep="first", maintain_order=True)
