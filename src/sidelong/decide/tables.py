"""The tables of pairs, groups and people."""

from collections.abc import Sequence
from math import log

import numpy as np
import polars as pl

from sidelong.compute.components import components
from sidelong.compute.pairs import Rows
from sidelong.data.course import Course
from sidelong.data.exam import BLANK
from sidelong.decide.plan import Plan
from sidelong.decide.verdicts import Verdicts, rows_in
from sidelong.engine.comparisons import AROUND, BESIDE, SAME_TIME, TOGETHER
from sidelong.evidence.agreement import IDENTICAL
from sidelong.evidence.baseline import Baseline
from sidelong.evidence.kinds import DESCRIPTION, Evidence, PairEvidence
from sidelong.evidence.rings import SHARED_SHEET

PAIR_COLUMNS = (
    *("id_a", "id_b", "matches", "shared_wrong", "log10_p", "p_adjusted", "flagged", "kind"),
    *("both_answered", "expected_matches", "longest_run", "score_a", "score_b", "placement"),
    *("group", "group_p_adjusted", "rests_on"),
)
_CHANCES = ("p_adjusted", "pair_p_adjusted", "group_p_adjusted", "sheet_p_adjusted")
_SMALLEST_P = 1e-300
_OWN_KIND = pl.when("identical").then(pl.lit(IDENTICAL)).otherwise("kind")


def describe_pairs(pairs: pl.DataFrame, evidence: Sequence[Evidence], plan: Plan) -> pl.DataFrame:
    """Add what a reader can count on the sheets. `a` becomes the person whose id is first."""
    ids, (a, b) = plan.course.ids, (pairs[end].to_numpy() for end in "ab")
    swapped = (ids[a] > ids[b]).to_numpy()
    a, b = np.where(swapped, b, a), np.where(swapped, a, b)
    described = [pl.DataFrame(schema={**DESCRIPTION, "place": pl.Int64})]
    for number in pairs["by"].unique():
        by, places = evidence[number], np.flatnonzero(pairs["by"] == number)
        assert isinstance(by, PairEvidence)
        rows = rows_in(by, a[places], b[places])[1:]
        described.append(by.describe(*rows).with_columns(place=places))
    through_group = pl.col("group_flag") & ~pl.col("own_flag")
    return pairs.hstack(pl.concat(described).sort("place")).with_columns(
        a=a,
        b=b,
        id_a=ids[a],
        id_b=ids[b],
        p_adjusted=_chance("log_own"),
        group_p_adjusted=_chance("log_group"),
        kind=pl.when(through_group).then("group_kind").otherwise(_OWN_KIND),
        rests_on="kind",
        placement=_placements(plan, a, b),
    )


def group_table(ids: pl.Series, verdicts: Verdicts) -> pl.DataFrame:
    """Join the flagged people into groups, strongest first. `person` is a place in `ids`."""
    pairs = verdicts.pairs.filter("flagged")
    own, linked = pl.when("own_flag"), pl.when("group_flag")
    links = pl.concat(
        [
            pairs.select(
                *("a", "b", "log_least", "log_own", "log_group"),
                kind=own.then(_OWN_KIND),
                group_kind=linked.then("group_kind"),
            ),
            verdicts.people.select(
                a=pl.col("person").first().over("by"),
                b="person",
                log_least="log_own",
                log_sheet="log_own",
                alone="kind",
            ),
        ],
        how="diagonal",
    ).sort("log_least", "log_own", maintain_order=True)
    roots = components(len(ids), links["a"].to_numpy(), links["b"].to_numpy())
    links = links.with_row_index("rank").with_columns(root=roots[links["a"].to_numpy()])
    # Somebody who is flagged alone lends their chance to nobody else.
    ends = [
        links.filter(pl.col("alone").is_null()).with_columns(person="a"),
        links.with_columns(person="b"),
    ]
    members = pl.concat(ends)
    size = pl.col("person").n_unique()
    named = (
        pl.when(pl.col("alone").is_not_null().any())
        .then(pl.col("alone").min())
        .when((pl.col("group_kind") == "leak").any())
        .then(pl.lit("leak"))
        .when((pl.col("kind") == IDENTICAL).fill_null(False).all())
        .then(pl.lit(IDENTICAL))
        .otherwise(pl.when(size > 2).then(pl.lit("ring")).otherwise(pl.lit("pair")))
    )
    groups = members.group_by("root").agg(group=pl.col("rank").min(), size=size, kind=named)
    logs = "log_least", "log_own", "log_group", "log_sheet"
    table = (
        members.group_by("person", "root")
        .agg(pl.col(logs).min())
        .join(groups.with_columns(pl.col("group").rank("ordinal")), on="root")
    )
    return table.select(
        pl.col("group").cast(pl.Int64),
        ids[table["person"]].alias("id"),
        pl.col("size").cast(pl.Int64),
        "kind",
        *(_chance(column).alias(name) for name, column in zip(_CHANCES, logs, strict=True)),
        "person",
    ).sort("group", "p_adjusted", "id")


def shared_sheets(verdicts: Verdicts, groups: pl.DataFrame) -> pl.DataFrame:
    """For each flagged group that is a ring or a leak, what its strongest part shares."""
    found = (
        verdicts.pairs.filter("group_flag")
        .join(groups.select("group", a="person"), on="a")
        .sort("group", "log_group", "found")
        .unique("group", keep="first", maintain_order=True)
    )
    sheets = [
        verdicts.groups[number].sheet.select(pl.lit(group, pl.Int64).alias("group"), pl.all())
        for group, number in found.select("group", "found").rows()
    ]
    return pl.concat([pl.DataFrame(schema={"group": pl.Int64, **SHARED_SHEET}), *sheets])


def people_table(plan: Plan, baselines: Sequence[Baseline], groups: pl.DataFrame) -> pl.DataFrame:
    """Counts are added up over a course. A name, version or centre is the first that is known."""
    course = plan.course
    compared = np.zeros(len(course.ids), dtype=np.bool_)
    counts = np.zeros((3, len(course.ids)), dtype=np.int64)
    for exam, people in zip(course.exams, course.people, strict=True):
        counts[:2, people] += [exam.scores, (exam.answers == BLANK).sum(axis=1)]
    for baseline in baselines:
        compared[baseline.paper.people[baseline.paper.comparisons.has_partner]] = True
        counts[2, baseline.paper.people] += baseline.fit.patterned
    exams = course.exams
    names = [
        None if e.attributes is None else e.attributes.get_column("name", default=None)
        for e in exams
    ]
    versions = [None if e.version is None else pl.Series(e.version_names)[e.version] for e in exams]
    table = course.ids.to_frame("id").hstack(
        pl.DataFrame(counts.T, ["score", "blanks", "patterned"], orient="row")
    )
    table = table.with_columns(
        score=pl.when(any(exam.keys is not None for exam in exams)).then("score"),
        compared=compared,
        name=_first_known(course, names),
        version=_first_known(course, versions if len(exams) == 1 else []),
        centre=_first_known(course, plan.labels),
    )
    table = table.join(groups.select("id", "group", *_CHANCES), on="id", how="left")
    return table.select(
        *("id", "score", "blanks", pl.col("group").is_not_null().alias("flagged")),
        *("p_adjusted", "group", "patterned", "name", "version", "centre", *_CHANCES[1:]),
        "compared",
    ).sort("id")


def _chance(column: str) -> pl.Expr:
    return pl.col(column).clip(log(_SMALLEST_P), 0).exp()


def _placements(plan: Plan, a: Rows, b: Rows) -> pl.Series:
    """The nearest that each pair was in any exam."""
    placement = pl.Series([None] * len(a), dtype=pl.String)
    for name in (TOGETHER, SAME_TIME, AROUND, BESIDE):
        for people, comparisons in zip(plan.course.people, plan.comparisons, strict=True):
            row_of = np.full(len(plan.course.ids), -1)
            row_of[people] = np.arange(len(people))
            both_sat = (row_of[a] >= 0) & (row_of[b] >= 0)
            near = both_sat & comparisons.holds(name, row_of[a], row_of[b])
            placement.scatter(np.flatnonzero(near), name)
    return placement


def _first_known(course: Course, values: Sequence[pl.Series | None]) -> pl.Series:
    known = pl.Series(dtype=pl.String).extend_constant(None, len(course.ids))
    for people, theirs in zip(course.people, values, strict=False):
        if theirs is not None:
            order = np.argsort(people)
            known = known.fill_null(known.clone().scatter(people[order], theirs[order]))
    return known
