"""What can be counted on two people's sheets, exam by exam and in all."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from sidelong.compute.pairs import Rows
from sidelong.engine.comparisons import ANYWHERE
from sidelong.evidence.course.strands import Strand
from sidelong.evidence.kinds import DESCRIPTION


def exam_by_exam(strands: Sequence[Strand], a: Rows, b: Rows) -> pl.DataFrame:
    """A row for each `pair` and each exam (`number`) that compares it, by its better strand."""
    tables = []
    for strand in strands:
        assert strand.evidence is not None
        (theirs, *rows), rule = strand.rows(a, b), strand.comparisons
        placement = pl.Series([None] * len(theirs), dtype=pl.String)
        for name in reversed([name for name in rule.counts if name != ANYWHERE]):
            placement.scatter(np.flatnonzero(rule.holds(name, *rows)), name)
        table = strand.evidence.describe(*rows).with_columns(
            pair=theirs, number=strand.exam, by_letters=strand.source.letters, placement=placement
        )
        tables.append(table)
    table = pl.concat(tables).sort("pair", "number", "log10_p", "by_letters")
    return table.unique(["pair", "number"], keep="first", maintain_order=True)


def totals(by_exam: pl.DataFrame, pairs: int) -> pl.DataFrame:
    """The columns of DESCRIPTION, added up. What no exam knows stays null."""
    sums = {name: pl.col(name).sum() for name in DESCRIPTION}
    sums["longest_run"] = pl.col("longest_run").max()
    found = by_exam.group_by("pair").agg(
        pl.when(pl.col(name).count() > 0).then(total) for name, total in sums.items()
    )
    table = pl.DataFrame({"pair": np.arange(pairs)})
    table = table.join(found, on="pair", how="left", maintain_order="left")
    return table.select(list(DESCRIPTION)).with_columns(pl.col("expected_matches").round(1))
