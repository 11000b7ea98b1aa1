"""A screening's tables under codes, in orders that owe nothing to the real ids."""

import polars as pl

from sidelong.decide.findings import Findings
from sidelong.report.anonymity import Aliases


def anonymous_tables(found: Findings, aliases: Aliases) -> dict[str, object]:
    """Ties were broken by id, so rows are ordered and groups numbered afresh, by code."""
    people = aliases.table(found.people)  # first, so that places are numbered by their people
    groups = aliases.table(found.groups)
    order = groups.group_by("group").agg(pl.col("p_adjusted", "pair_p_adjusted", "id").min())
    old = order.sort("p_adjusted", "pair_p_adjusted", "id")["group"]

    def renumbered(table: pl.DataFrame) -> pl.DataFrame:
        if "group" not in table.columns or old.is_empty():
            return table
        return table.with_columns(pl.col("group").replace(old, old.sort()))

    details = {name: renumbered(aliases.table(table)) for name, table in found.details.items()}
    if "review" in details:
        people = _reranked(people)
        ranks = people.select("id", "review_rank")
        review = details["review"].update(ranks, on="id")
        details["review"] = review.sort("review_rank", maintain_order=True)
    strength = ~pl.col("flagged"), "p_adjusted", "group_p_adjusted", "log10_p"
    return {
        "people": renumbered(people),
        "pairs": renumbered(aliases.table(found.pairs)).sort(strength, maintain_order=True),
        "groups": renumbered(groups).sort("group", "p_adjusted", maintain_order=True),
        "shared_sheets": renumbered(aliases.table(found.shared_sheets)).sort(
            "group", maintain_order=True
        ),
        "centres": aliases.table(found.centres).sort(
            "p_adjusted", -pl.col("alike_pairs"), "expected", "centre"
        ),
        "details": details,
    }


def _reranked(people: pl.DataFrame) -> pl.DataFrame:
    """People with the same chance and the same reasons take their ranks in the order of codes."""
    return people.with_columns(pl.col("review_rank").sort().over("p_adjusted", "reasons"))
