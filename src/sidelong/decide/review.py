"""One list of the people who are worth a look, with the reasons. A place on it is no flag."""

from math import log
from typing import NamedTuple

import numpy as np
import polars as pl

from sidelong.data.notes import Note
from sidelong.decide.plan import Plan
from sidelong.decide.signs import Gathered, gather
from sidelong.decide.verdicts import Verdicts
from sidelong.evidence.context import Context
from sidelong.evidence.kinds import Evidence
from sidelong.wording import word

FLAGGED = "flagged"
# These are mostly innocent. Every other reason is what cheating of some kind would produce.
ODDITIES = (
    *("misfit", "accuracy_rose", "accuracy_fell", "uneven_times", "sped_up", "slowed"),
    *("rapid_guessing", "same_time"),
)
# Each reason adds log(1 + weight / how common it is) to a person's standing. Fitted to no exam.
_USUAL_WEIGHT = 0.05
_WEIGHTS = {
    **dict.fromkeys(ODDITIES, 0.005),
    **dict.fromkeys(("gain", "gain_unkeyed", "gain_in_time"), 0.025),  # two signs of one cause
    "near_pair": 0.025,  # one of the two may be only the source
    "fast": 0.2,  # it is measured against everybody, so cheats make each other look common
}
_RARE = 0.01  # one reason so rare puts somebody on the list
_MOST_HONEST = 1_000  # listed for any one reason, which makes that rarer in a large exam
_MENTIONED = 5  # times as common, a reason still counts beside others
_RAREST_STATED = 10_000  # no tail was checked beyond it


class Review(NamedTuple):
    """`people` has `id`, `review_rank` and `reasons`, for those on the list."""

    people: pl.DataFrame
    details: dict[str, pl.DataFrame]
    notes: list[Note]


def review(
    plan: Plan, context: Context, evidence: list[Evidence], verdicts: Verdicts, groups: pl.DataFrame
) -> Review:
    """`groups` is the table of flagged people, who lead the list."""
    people = len(plan.course.ids)
    level = min(_RARE, _MOST_HONEST / people)
    gathered = gather(plan, context, evidence, verdicts, level * _MENTIONED)
    signs = _with_worth(gathered, people)
    flagged = groups.select("person", "p_adjusted")
    signs = signs.filter(
        ~(
            pl.col("reason").str.starts_with("near_")
            & pl.col("person").is_in(groups["person"].implode())
        )
    )
    standing = signs.group_by("person").agg(
        pl.col("worth").sort().sum().round(6), rare=pl.col("log_rare").min() <= log(level)
    )
    standing = standing.join(flagged, on="person", how="full", coalesce=True).filter(
        pl.col("p_adjusted").is_not_null()
        | pl.col("rare")
        | (pl.col("worth") >= np.log1p(max(_WEIGHTS.values()) / level))
    )
    ranked = (
        standing.with_columns(id=plan.course.ids[standing["person"]])
        .sort("p_adjusted", -pl.col("worth"), "id", nulls_last=True)
        .select("person", "id", review_rank=pl.int_range(1, pl.len() + 1))
    )
    flags = groups.select("person", reason=pl.lit(FLAGGED), value="group", worth=np.inf)
    reasons = (
        ranked.join(pl.concat([signs, flags], how="diagonal_relaxed"), on="person")
        .sort("review_rank", -pl.col("worth"), "reason")
        .select("id", "review_rank", "reason", "how_common", "exam", "value", "usual")
    )
    return Review(worded(reasons), {"review": reasons, **gathered.tables}, gathered.notes)


def worded(reasons: pl.DataFrame) -> pl.DataFrame:
    """A row a person. The words hold numbers alone, so they name nobody and nothing."""
    facts = ["reason", "one_in", "value", "usual"]
    table = reasons.with_columns(
        pl.col("value", "usual").round(2),
        one_in=(1 / pl.col("how_common")).clip(1, _RAREST_STATED).round_sig_figs(1),
    )
    distinct = table.select(facts).unique()
    words = pl.Series([_words(**row) for row in distinct.iter_rows(named=True)], dtype=pl.String)
    return (
        table.join(
            distinct.with_columns(words=words), facts, nulls_equal=True, maintain_order="left"
        )
        .group_by("id", "review_rank", maintain_order=True)
        .agg(reasons=pl.col("words").str.join(" "))
    )


def _words(reason: str, one_in: float | None, **values: float | None) -> str:
    what = word(f"reasons.{reason}", values)
    if one_in is None:
        return what + "."
    code = "reasons.very_rare" if one_in >= _RAREST_STATED else "reasons.how_common"
    return word(code, {"what": what, "one_in": one_in})


def _with_worth(gathered: Gathered, people: int) -> pl.DataFrame:
    """Each person's strongest sign of each reason, with what it adds to their standing."""
    odd = pl.col("reason").is_in(ODDITIES)
    # Whoever shows an oddity is presumably honest, so it is no rarer than it is in this exam.
    seen = (pl.col("log_rare").rank("max").over("reason") - 1) / people
    weight = pl.col("reason").replace_strict(_WEIGHTS, default=_USUAL_WEIGHT)
    return (
        gathered.signs.sort("log_rare", "exam", "value", "usual")
        .unique(["person", "reason"], keep="first")
        .with_columns(how_common=pl.max_horizontal(pl.col("log_rare").exp(), seen * odd, 1e-300))
        .with_columns(worth=(weight / pl.col("how_common")).log1p())
    )
