"""The second stage of Belov & Armstrong (2010): looking in a suspect's group for their source."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.statistics.groups.request import GroupFindings, GroupRequest
from sidelong.statistics.pairs import Index
from sidelong.statistics.pairs.prepared import PreparedIndex, prepare

Rows = NDArray[np.int64]

_MOST_STRANGERS = 5000
_LISTED_A_SUSPECT = 3
_PAIR_COLUMNS = {
    "copier": pl.String,
    "source": pl.String,
    "group": pl.String,
    "statistic": pl.Float64,
    "log10_p": pl.Float64,
    "stranger_share": pl.Float64,
    "p_adjusted": pl.Float64,
    "flagged": pl.Boolean,
}


class SourceSearch(NamedTuple):
    """Where to look. `group` and `team` are -1 for none; `by_id` lists the rows in id order."""

    prepared: PreparedIndex
    group: Rows
    team: NDArray[np.integer]
    by_id: Rows

    def candidates(self, suspect: int) -> Rows:
        """The others in the suspect's group, less those allowed to work with them."""
        group, team = self.group[suspect], self.team[suspect]
        near = (self.group == group) & (group >= 0) & ((self.team != team) | (team < 0))
        near[suspect] = False
        return np.flatnonzero(near)

    def strangers(self, suspect: int) -> Rows:
        """People known to be in other groups, thinned evenly if there are very many."""
        groups = self.group[self.by_id]
        others = self.by_id[(groups != self.group[suspect]) & (groups >= 0)]
        return others[:: len(others) // _MOST_STRANGERS + 1]


class PossibleSources(NamedTuple):
    """A suspect's possible sources, strongest first.

    `stranger_share` is the share of people in other groups whom the suspect resembles as much.
    """

    rows: Rows
    statistic: NDArray[np.float64]
    log_p: NDArray[np.float64]
    stranger_share: NDArray[np.float64]


def look_for_source(search: SourceSearch, suspect: int) -> PossibleSources:
    """Score the suspect, as the copier, against everybody in their group."""
    rows = search.candidates(suspect)
    statistic, log_p = search.prepared.on_pairs(np.full(len(rows), suspect), rows)
    order = np.argsort(log_p)[: np.count_nonzero(~np.isnan(log_p))]
    strangers = search.strangers(suspect)
    norm = np.sort(search.prepared.on_pairs(np.full(len(strangers), suspect), strangers).log_p)
    as_strong = np.searchsorted(norm, log_p[order] + 1e-9, side="right")
    return PossibleSources(
        rows[order], statistic[order], log_p[order], as_strong / max(len(norm), 1)
    )


def find_sources(
    request: GroupRequest, index: Index, gains: pl.DataFrame, suspect_items: Sequence[str]
) -> GroupFindings:
    """Look for a source of each person with a suspect gain."""
    if request.exam.version is not None:
        raise SidelongError("exam.several_versions", versions=request.exam.version_names)
    exam, named_groups = request.exam, request.labels
    whole_exam = pl.repeat("all", exam.n_people, eager=True).alias("group")
    labels = whole_exam if named_groups is None else named_groups
    in_turn = pl.col("log10_p") <= np.log10(request.alpha)
    people = gains.select(
        "id",
        labels,
        "signed_kl",
        gain_log10_p="log10_p",
        suspect=(pl.col("flagged") if request.over_exam else in_turn).fill_null(False),
    )
    suspects = np.flatnonzero(people["suspect"].to_numpy())
    found = _pairs(request, suspect_items, index, labels, suspects) if len(suspects) else ()
    pairs = pl.concat([pl.DataFrame(schema=_PAIR_COLUMNS), *found])
    pairs = pairs.sort("p_adjusted", "log10_p", "copier", "source")

    flagged = pairs.filter("flagged")
    named = pl.concat([flagged["copier"], flagged["source"]])
    people = people.with_columns(flagged=pl.col("id").is_in(named.implode()))
    groups = (
        people.drop_nulls("group")
        .group_by("group")
        .agg(people=pl.len(), suspects=pl.col("suspect").sum(), flagged=pl.col("flagged").any())
        .sort("flagged", "suspects", "group", descending=[True, True, False])
    )
    notes = [Note("group_methods.no_group")] if named_groups is None else []
    if labels.null_count():
        notes.append(Note("group_methods.unplaced", people=exam.ids.filter(labels.is_null())))
    return GroupFindings(groups, people, pairs, {"index": index.name}, notes)


def _pairs(
    request: GroupRequest,
    items: Sequence[str],
    index: Index,
    labels: pl.Series,
    suspects: NDArray[np.int64],
) -> Iterator[pl.DataFrame]:
    """Each suspect's flagged and likeliest sources, judged on the items open to copying."""
    exam = request.exam
    copyable = exam.take_items(np.flatnonzero(np.isin(exam.items, items)))
    prepared = prepare(copyable, index.name)
    search = SourceSearch(
        prepared,
        labels.rank("dense").cast(pl.Int64).fill_null(-1).to_numpy(),
        np.full(exam.n_people, -1) if exam.teams is None else exam.teams,
        exam.ids.arg_sort().to_numpy().astype(np.int64),
    )
    # Only a true suspect gets this far on most exams, so the first stage guards the whole exam;
    # this bound guards the honest people who sat with one.
    all_tests = sum(len(search.candidates(suspect)) for suspect in suspects)
    results = request.scheduler.map(look_for_source, search, suspects, "Looking for sources")
    for suspect, sources in zip(suspects.tolist(), results, strict=True):
        chance = np.maximum(np.exp(sources.log_p), sources.stranger_share)
        p_adjusted = np.minimum(chance * (all_tests if request.over_exam else len(chance)), 1.0)
        table = pl.DataFrame(
            {
                "source": exam.ids.gather(sources.rows),
                "statistic": sources.statistic,
                "log10_p": sources.log_p / np.log(10),
                "stranger_share": sources.stranger_share,
                "p_adjusted": p_adjusted,
                "flagged": p_adjusted <= request.alpha,
            }
        ).sort("log10_p", "source")
        yield (
            table.head(max(int(table["flagged"].sum()), _LISTED_A_SUSPECT))
            .with_columns(
                copier=pl.lit(exam.ids[suspect]), group=pl.lit(labels[suspect], pl.String)
            )
            .select(_PAIR_COLUMNS.keys())
        )
