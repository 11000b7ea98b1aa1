"""What a screening found, in the sentences that the page and the terminal share."""

from __future__ import annotations

from typing import Any

import polars as pl

from sidelong.decide.findings import Findings
from sidelong.report import words

CAUTION = (
    "A flag says that two sheets agree more than chance explains. It does not say who copied, "
    "or that anybody did."
)
_WHERE = {
    "side by side": "from the next seat",
    "next row": "from the next row",
    "same group": "within a room or group",
    "anywhere": "from anybody else",
}


def flagged_pairs(found: Findings) -> pl.DataFrame:
    """The flagged pairs, numbered from 1 as in the report."""
    return found.pairs.filter("flagged").with_row_index("number", 1)


def larger_groups(found: Findings) -> list[pl.DataFrame]:
    """The members of each group of three or more, strongest group first."""
    return found.groups.filter(pl.col("size") > 2).partition_by("group")


def flagged_names(found: Findings) -> dict[str, str]:
    """Flagged people's names by id, where a name is known and is not the id itself."""
    return dict(found.people.filter("flagged", pl.col("name") != pl.col("id"))["id", "name"].rows())


def both(pair: dict[str, Any], names: dict[str, str]) -> str:
    ids = pair["id_a"], pair["id_b"]
    return " and ".join(f"{names[id_]} ({id_})" if id_ in names else id_ for id_ in ids)


def scope(found: Findings) -> str:
    exam = found.exam
    return (
        f"{words.people(exam.n_people)}, {words.count(exam.n_items, 'item')}, "
        f"{words.count(found.pairs_compared, 'pair')} compared"
    )


def headline(found: Findings) -> str:
    pairs, people = found.pairs["flagged"].sum(), found.people["flagged"].sum()
    if pairs:
        return f"{words.count(int(pairs), 'pair')} flagged, involving {words.people(int(people))}"
    if found.blind:
        return "Nobody is flagged, but this exam could hardly show copying"
    return "Nobody is flagged"


def promise(alpha: float) -> str:
    return (
        "If everybody worked alone, the chance of any flag in the whole exam is at most "
        f"{100 * alpha:g}%."
    )


def in_sentences(found: Findings) -> list[str]:
    said = [f"{headline(found)}.", f"{scope(found)}.", promise(found.settings.alpha), CAUTION]
    return [*said, *reach(found), *found.notes]


def reach(found: Findings) -> list[str]:
    """How much copying this exam could show. Of several versions, the least sensitive speaks."""
    least = found.sensitivity.group_by("placement", maintain_order=True).agg(
        pl.when(share.null_count() == 0).then(share.max())
        for share in (pl.col("scattered_share"), pl.col("run_share"))
    )
    sentences = []
    for placement, scattered, run in least.rows():
        copying = "Copying" if least.height == 1 else f"Copying {_WHERE[placement]}"
        if scattered is None:
            sentences.append(f"{copying} would usually go unflagged, even of a whole sheet.")
            continue
        in_run = f", or {run:.0%} in one run" if run is not None and run < scattered else ""
        sentences.append(
            f"{copying} has an even chance of a flag when it covers {scattered:.0%} of the "
            f"items{in_run}."
        )
    return sentences
