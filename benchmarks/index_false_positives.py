"""Measure how often each pair index calls honest pairs significant.

    python benchmarks/index_false_positives.py [--exams FOLDER]

The folder, by default $SIDELONG_EXAMS, holds enem2016/.
"""

import argparse
import os
from pathlib import Path

import numpy as np

import sidelong
from sidelong.compute.blocks import Block, Scheduler
from sidelong.simulation import honest_exam, random_model
from sidelong.statistics.pairs import INDICES
from sidelong.statistics.pairs.inputs import Inputs
from sidelong.statistics.pairs.prepared import prepare_from

LEVELS = np.array([0.01, 0.0001])
PEOPLE, ITEMS, OPTIONS = 9850, 45, 5
NAMES = [name for name, index in INDICES.items() if index.has_tail and "times" not in index.needs]
BATCH = 400  # people are dealt into batches, and all pairs within a batch are scored


def enem_subjects(folder):
    exam = sidelong.read(folder / "enem2016/responses.csv", key=folder / "enem2016/key.csv")
    for prefix in ("CH", "CN", "MT"):
        yield exam.take_items([n for n, item in enumerate(exam.items) if item.startswith(prefix)])


def count_block(prepared, block):
    log_p = prepared.on_block(block).log_p
    return [*(np.count_nonzero(log_p <= level) for level in np.log(LEVELS)), len(log_p)]


def rates(exams, rng):
    """For each index, the share of its tests at or below each level, over these exams."""
    counts = {name: np.zeros(len(LEVELS) + 1) for name in NAMES}
    for exam in exams:
        inputs = Inputs(exam.take_people(rng.permutation(exam.n_people)))
        spans = [(n, min(n + BATCH, exam.n_people)) for n in range(0, exam.n_people, BATCH)]
        blocks = [Block(*span, *span) for span in spans]
        for name in counts:
            prepared = prepare_from(inputs, INDICES[name])
            counts[name] += np.sum(list(Scheduler().map(count_block, prepared, blocks, name)), 0)
    return {name: count[:-1] / count[-1] for name, count in counts.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exams", type=Path, default=os.environ.get("SIDELONG_EXAMS"))
    folder = parser.parse_args().exams
    rng = np.random.default_rng(1974)
    model = random_model("nominal", ITEMS, OPTIONS, rng)
    columns = {"Simulated": rates([honest_exam(model, rng.normal(size=PEOPLE), rng)], rng)}
    if folder:
        columns["ENEM"] = rates(enem_subjects(folder), rng)
    print("| Index |", *(f"{title}, {level:g} |" for title in columns for level in LEVELS))
    print("|---|" + "--:|" * len(columns) * len(LEVELS))
    for name in columns["Simulated"]:
        cells = [
            f"{rate:.{places}f} |"
            for column in columns.values()
            for rate, places in zip(column[name], (4, 6), strict=True)
        ]
        print(f"| `{name}` |", *cells)


if __name__ == "__main__":
    main()
