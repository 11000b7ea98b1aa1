"""Time `people` and `gain`, and measure gain's false flags.

SIDELONG_EXAMS names the folder of real exams, and RSCRIPT the command that runs R.
"""

import argparse

import numpy as np
import polars as pl
from fitting import EXAMS, read_exam, run_r, show, timed

import sidelong
from sidelong.models import KINDS

ABERRANCE = """
suppressMessages(library(aberrance))
x <- as.matrix(read.csv(commandArgs(TRUE)[1]))
psi <- cbind(as.matrix(read.csv(commandArgs(TRUE)[2])), c = 0)
fit <- system.time({
  detect_pm(c("L_S_NO", "L_S_TS"), psi, x = x)
  detect_nm(c("G_S", "U3_S", "HT_S"), x = x)
})
gain <- system.time(detect_pk(c("L_S", "S_S", "W_S"), ci = 1:20, psi = psi, x = x))
cat(fit[["elapsed"]], gain[["elapsed"]])
"""


def speed():
    rows = []
    for people in (200, 2000, 70_000, 1_000_000):
        exam = sidelong.simulate(people=people, items=55, model="2pl", seed=7).exam
        model = sidelong.fit(exam, "2pl")
        fit = timed(sidelong.people, exam, model=model)[0]
        gain = timed(sidelong.gain, exam, exam.items[:20], model=model)[0]
        tables = (pl.DataFrame(exam.right[:2000].astype(int)), model.table().drop("item"))
        theirs = (people <= 2000 and run_r(ABERRANCE, *tables)) or (None, None)
        times = (fit, theirs[0], gain, theirs[1])
        rows.append([f"{people:,}", *("" if t is None else f"{t:.3g} s" for t in times)])
    show(["People x 55 items", "`people`", "aberrance"], (row[:3] for row in rows))
    show(["People x 55 items", "`gain`", "aberrance"], ([row[0], *row[3:]] for row in rows))


def rates(log10_p, levels):
    return [f"{np.mean(np.asarray(log10_p) <= np.log10(level)):.2g}" for level in levels]


def simulated_rows():
    for kind, items, suspect in (
        *((kind, 40, 16) for kind in KINDS),
        ("2pl", 20, 5),
        ("rasch", 20, 5),
    ):
        exam = sidelong.simulate(people=50_000, items=items, model=kind, seed=11).exam
        log10_p = sidelong.gain(exam, exam.items[:suspect], model=kind)["log10_p"]
        yield [kind, f"{suspect} of {items}", *rates(log10_p, (0.05, 0.01, 0.001))]


def real_rows(repeats):
    rng, enem = np.random.default_rng(0), read_exam("enem2016")
    subjects = [range(first, first + 45) for first in (0, 45, 90)]
    exams = [enem.take_items(subject) for subject in subjects]
    exams += [read_exam(name) for name in ("sat12", "hci", "negocios", "medical")]

    def small_class(exam):
        return exam.take_people(rng.permutation(exam.n_people)[: rng.integers(15, 151)])

    def at_random(exam):
        return exam, rng.permutation(exam.items)[: round(exam.n_items * rng.uniform(0.15, 0.6))]

    designs = {
        "Classes of 15 to 150, random items": (at_random(small_class(e)) for e in exams * repeats),
        "Whole exams of 500 to 9,850, random items": (at_random(e) for e in exams * repeats),
        "Classes of 15 to 150, one subject of three": (
            (small_class(enem), [enem.items[item] for item in subject])
            for subject in subjects * (2 * repeats)
        ),
    }
    for name, runs in designs.items():
        tables = [sidelong.gain(*run, seed=n).drop_nulls("log10_p") for n, run in enumerate(runs)]
        smallest = np.array([table["p_adjusted"].min() for table in tables])
        flagged = [(smallest <= alpha).sum() for alpha in (0.05, 0.01)]
        yield [name, len(tables), *flagged, *rates(pl.concat(tables)["log10_p"], (0.05, 0.01))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=4, help="suspect sets for each real exam")
    repeats = parser.parse_args().repeats
    sidelong.people(read_exam("simulated"))  # loads the compiled kernels
    speed()
    show(["Model", "Suspect items", "p <= 0.05", "p <= 0.01", "p <= 0.001"], simulated_rows())
    if EXAMS:
        header = ["Real exams", "Runs", "Any flag at 0.05", "At 0.01", "p <= 0.05", "p <= 0.01"]
        show(header, real_rows(repeats))
