"""Measure how often a published index, deciding with a calibrated threshold, flags honest people.

    python benchmarks/decide_by.py [--exams FOLDER] [--classes 200] [--people 15 120] [INDEX ...]

Prints Markdown rows. The folder, by default $SIDELONG_EXAMS, holds enem2016/, sat12/ and
negocios/. Classes are drawn at random from those with more than twice as many people.
"""

import argparse
import os
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from index_false_positives import enem_subjects
from threadpoolctl import threadpool_limits

import sidelong
from sidelong.compute.blocks import Scheduler
from sidelong.evidence.published import honest_minima, least_log_p
from sidelong.models.honest.exams import HonestExams
from sidelong.models.honest.model import fit_honest_model
from sidelong.models.honest.sheets import sheets_of
from sidelong.statistics.pairs import find_indices
from sidelong.statistics.pairs.prepared import prepare

ALPHAS = np.array([0.05, 0.01])
SIMULATED = 99  # the fewest for alpha 0.01; more give the same rate of flags with less luck
SUSPECTS = ["210515", "212297", "210126"]  # one of each pair that stands out in negocios
SERIAL = Scheduler(threads=1)


def honest_people(folder):
    yield from enem_subjects(folder)
    for name in ("sat12", "negocios"):
        exam = sidelong.read(folder / name / "responses.csv", key=folder / name / "key.csv")
        yield exam.take_people(np.flatnonzero(~exam.ids.is_in(SUSPECTS).to_numpy()))


def flags(indices, exam):
    """(indices, 2 * alphas): any flag with the calibrated threshold, then with Bonferroni's."""
    honest = fit_honest_model(*sheets_of(exam), np.arange(exam.n_people), SERIAL)
    simulate, model, rows = HonestExams.like(exam, honest), sidelong.fit(exam, threads=1), []
    for index in indices:
        least, as_strong = least_log_p(prepare(exam, index.name, model)), 1
        for minimum in honest_minima(index.name, simulate, SIMULATED, model, SERIAL, 0):
            as_strong += minimum <= least
            if as_strong / (SIMULATED + 1) > ALPHAS.max():
                break
        adjusted = as_strong / (SIMULATED + 1), np.exp(least) * index.tests_among(exam.n_people)
        rows.append(np.less_equal.outer(adjusted, ALPHAS).ravel())
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("indices", nargs="*", default=["kappa", "omega", "gbt", "m4", "k"])
    parser.add_argument("--exams", type=Path, default=os.environ.get("SIDELONG_EXAMS"))
    parser.add_argument("--classes", type=int, default=200)
    parser.add_argument("--people", type=int, nargs=2, default=[15, 120])
    given = parser.parse_args()
    if given.exams is None:
        parser.error("name the folder of real exams with --exams")
    indices = [index for index in find_indices(given.indices) if index.has_tail]
    rng, (fewest, most) = np.random.default_rng(2014), given.people
    pools = [exam for exam in honest_people(given.exams) if exam.n_people > 2 * most]
    classes = [
        pool.take_people(rng.choice(pool.n_people, rng.integers(fewest, most + 1), replace=False))
        for pool in islice(cycle(pools), given.classes)
    ]
    with threadpool_limits(1):
        counts = np.sum([flags(indices, exam) for exam in classes], axis=0)
    print(f"Classes with any flag, of {given.classes:,} with {fewest:,} to {most:,} people:\n")
    rules = [f"{rule}, {alpha} |" for rule in ("Calibrated", "Bonferroni") for alpha in ALPHAS]
    print("| Index |", *rules)
    print("|---|" + "--:|" * len(rules))
    for index, row in zip(indices, counts, strict=True):
        print(f"| `{index.name}` |", *(f"{count} |" for count in row))


if __name__ == "__main__":
    main()
