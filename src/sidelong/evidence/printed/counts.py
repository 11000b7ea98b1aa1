"""What a reader can count on two sheets of different versions, laid together line by line."""

import numpy as np
import polars as pl

from sidelong.compute.runs import run_lengths
from sidelong.evidence.printed.ratio import PrintedRatio
from sidelong.models.honest.curves import batches
from sidelong.models.honest.sheets import Rows, chance_of


def counts_of(ratio: PrintedRatio, a: Rows, b: Rows) -> pl.DataFrame:
    """Each pair is laid together in the way that gives most of its evidence."""
    parts = batches(len(a), ratio.sheets.letters.shape[1]) or [slice(0)]
    return pl.concat(_counts(ratio, a[part], b[part]) for part in parts)


def _counts(ratio: PrintedRatio, a: Rows, b: Rows) -> pl.DataFrame:
    sheets, ways = ratio.sheets, np.array([ratio.ways(a, b), ratio.ways(b, a)])
    by_way = ways.reshape(4 * len(ratio.slips), len(a))
    backward, on_record, slip = np.unravel_index(by_way.argmax(axis=0), ways.shape[:3])
    slip *= by_way.max(axis=0) > 0  # without evidence, a line out would only fit the noise
    copiers, sources = np.where(backward, [b, a], [a, b])
    version = np.where(on_record, sheets.recorded[copiers], sheets.filed[copiers])
    own, theirs = sheets.letters[copiers], sheets.letters[sources]
    right_there = sheets.right(theirs, sheets.filed[sources]).astype(np.int8)
    for number, each in enumerate(ratio.slips):
        for values in (theirs, right_there):
            values[slip == number] = each.of(values[slip == number])
    both = (own >= 0) & (theirs >= 0)
    same, here, there = both & (own == theirs), sheets.right(own, version), right_there > 0
    run = run_lengths(same, both)
    expected = (chance_of(theirs, sheets.chances(own, version)) * both).sum(axis=1)
    start, lines, _ = np.array(ratio.slips)[slip].T.astype(np.int64)

    def of_a_and_b(copier: Rows, source: Rows) -> Rows:
        return np.where(backward, [source, copier], [copier, source])

    versions = of_a_and_b(version, sheets.filed[sources])
    only = of_a_and_b((same & here & ~there).sum(axis=1), (same & there & ~here).sum(axis=1))
    right = {
        "right_only_a": only[0],
        "right_only_b": only[1],
        "right_on_both": (same & here & there).sum(axis=1),
        "right_on_neither": (same & ~here & ~there).sum(axis=1),
    }
    lines_down = of_a_and_b(np.maximum(-lines, 0), np.maximum(lines, 0))
    table = pl.DataFrame(
        {
            "version_a": sheets.names.gather(versions[0]),
            "version_b": sheets.names.gather(versions[1]),
            "matches": same.sum(axis=1),
            "both_answered": both.sum(axis=1),
            "expected_matches": pl.Series(expected.astype(float).round(1)).fill_nan(None),
            "longest_run": run.max(axis=1),
            "lines_down_a": lines_down[0],
            "lines_down_b": lines_down[1],
            "out_from_line": pl.Series(np.where(lines, start + 1, 0)).replace(0, None),
            **right,
        }
    )
    known = np.isin(versions, [*sheets.forms]).all(axis=0) & (sheets.exam.keys is not None)
    return table.with_columns(pl.when(pl.Series(np.asarray(known))).then(pl.col(*right)))
