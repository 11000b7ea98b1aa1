"""A screening's tables under codes, in orders that owe nothing to the real ids."""

from __future__ import annotations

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
        "details": {
            name: renumbered(aliases.table(table)) for name, table in found.details.items()
        },
    }
