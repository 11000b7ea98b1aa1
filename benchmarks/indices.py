"""Time every pair index on all pairs, beside R's aberrance where that is installed.

python benchmarks/indices.py [--rscript "COMMAND"] [--people 500 5000]
"""

import argparse
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from sidelong.compute.blocks import Scheduler, available_cores
from sidelong.simulation import honest_exam, random_model
from sidelong.statistics.pairs import INDICES
from sidelong.statistics.pairs.prepared import prepare

ITEMS, OPTIONS = 55, 4

# Each index's function and method in aberrance, and the people to time there and here.
# aberrance gets few people because its time for a pair grows with their number.
PEERS = {
    "omega": ("detect_ac", "OMG_R", 100, 2500),
    "omega_symmetric": ("detect_as", "OMG_R", 140, 2500),
    "omega_weighted": ("detect_as", "WOMG_R", 140, 2500),
    "gbt": ("detect_ac", "GBT_R", 100, 2000),
    "gbt_symmetric": ("detect_as", "GBT_R", 140, 2500),
    "m4": ("detect_as", "M4_R", 80, 800),
}

R_PROGRAM = """
given <- commandArgs(trailingOnly = TRUE)
if (!requireNamespace("aberrance", quietly = TRUE)) quit()
load <- function(name) as.matrix(read.csv(file.path(given[1], name)))
detect <- getExportedValue("aberrance", given[2])
psi <- load("psi.csv"); xi <- load("xi.csv"); r <- unname(load("r.csv"))  # names slow it down
cat(sum(system.time(detect(given[3], psi, xi, r = r))[1:2]))
"""


def all_pairs_seconds(exam, name, model, threads, clock):
    """Preparing the index, abilities included, and computing every pair's exact p-value."""
    prepare(exam.take_people(range(10)), name, model).pairs_below(0.5)  # loads the kernels
    began = clock()
    prepare(exam, name, model).pairs_below(1e-6, Scheduler(threads))
    return clock() - began


def aberrance_seconds(rscript, function, method, exam, model, abilities):
    """CPU seconds with the abilities given, or None without the package."""
    if not shutil.which(rscript[0]):
        return None
    order = np.argsort(exam.key, axis=1, kind="stable")  # aberrance wants the key last
    psi = np.hstack([np.take_along_axis(p, order, 1) for p in (model.slopes, model.intercepts)])
    tables = {
        "psi": (psi, [f"{term}{n + 1}" for term in ("lambda", "zeta") for n in range(OPTIONS)]),
        "xi": (abilities, ["eta"]),
        "r": (np.argsort(order)[np.arange(ITEMS), exam.answers] + 1, exam.items),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, (table, header) in tables.items():
            path = Path(folder, f"{name}.csv")
            np.savetxt(path, table, "%.17g", ",", header=",".join(header), comments="")
        program = Path(folder, "time.R")
        program.write_text(R_PROGRAM)
        command = [*rscript, program, folder, function, method]
        printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return float(printed) if printed else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", type=shlex.split)
    parser.add_argument("--people", default=[500, 5000], type=int, nargs="*")
    given = parser.parse_args()
    rng = np.random.default_rng(2006)
    model = random_model("nominal", ITEMS, OPTIONS, rng)
    abilities = rng.normal(size=max([2500, *given.people]))
    exam = honest_exam(model, abilities, rng)

    print("| Index | aberrance, ns a pair | Sidelong, ns a pair | Times faster |")
    print("|---|--:|--:|--:|")
    for name, (function, method, there, here) in PEERS.items():
        index, few = INDICES[name], exam.take_people(range(there))
        theirs = aberrance_seconds(given.rscript, function, method, few, model, abilities[:there])
        ours = all_pairs_seconds(exam.take_people(range(here)), name, model, 1, time.process_time)
        ours *= 1e9 / index.tests_among(here)
        if theirs is None:
            print(f"| `{name}` | not installed | {ours:,.0f} | |", flush=True)
        else:
            theirs *= 1e9 / index.tests_among(there)
            print(f"| `{name}` | {theirs:,.0f} | {ours:,.0f} | {theirs / ours:.0f} |", flush=True)

    print(f"\nSeconds for all pairs on {available_cores()} cores:\n")
    print("| Index |", *(f"{people:,} people |" for people in given.people))
    print("|---|" + "--:|" * len(given.people))
    for name in (name for name, index in INDICES.items() if "times" not in index.needs):
        parts = (exam.take_people(range(people)) for people in given.people)
        seconds = [all_pairs_seconds(part, name, model, None, time.perf_counter) for part in parts]
        print(f"| `{name}` |", *(f"{each:.2f} |" for each in seconds), flush=True)


if __name__ == "__main__":
    main()
