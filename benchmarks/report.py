"""Time saving a large result, and a report that can look up a million people. Prints Markdown."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import sidelong


def seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def with_a_million(result):
    rng, count = np.random.default_rng(0), 1_000_000
    syllables = [first + second for first in "bcdfglmnprstvz" for second in "aeiou"]
    names = pl.Series(["".join(each).title() for each in rng.choice(syllables, (50_000, 3))])
    given, family = (names.gather(rng.integers(0, most, count)) for most in (5_000, 50_000))
    ids = pl.Series(np.sort(rng.choice(10**9, count, replace=False))).cast(pl.String)
    more = result.people.filter(~pl.col("flagged"), pl.col("review_rank").is_null())[[0] * count]
    return replace(result, people=more.with_columns(id=ids, name=given + " " + family))


rows = {}
with TemporaryDirectory() as name:
    for copiers in (0.2, 0.0005, 0):
        made = sidelong.simulate(people=70_000, items=55, copiers=copiers, copied=0.95, seed=1)
        result = sidelong.screen(made.exam)
        saving = seconds(partial(result.save, name))
        flagged, size = result.groups.height, Path(name, "report.html").stat().st_size
        rows[f"Saving 70,000 x 55, {flagged:,} people flagged ({size / 1e6:.1f} MB report)"] = (
            saving
        )
million = with_a_million(result)
size = len(million.report())
rows[f"A report on a million named people ({size / 1e6:.0f} MB)"] = seconds(million.report)

print("| Work | CPU seconds |\n|---|---|")
for work, took in rows.items():
    print(f"| {work} | {took:.1f} |")
