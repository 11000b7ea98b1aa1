"""Time the model fits, beside R's mirt where it is installed.

SIDELONG_EXAMS names the folder of real exams, and RSCRIPT the command that runs R.
"""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import polars as pl

import sidelong
from sidelong.models import KINDS

REFERENCE = Path(__file__).parents[1] / "tests" / "reference"
EXAMS = os.environ.get("SIDELONG_EXAMS")
RSCRIPT = shlex.split(os.environ.get("RSCRIPT", "Rscript"))

MIRT = """
suppressMessages(library(mirt))
answers <- read.csv(commandArgs(TRUE)[1])
seconds <- system.time(model <- mirt(answers, 1, itemtype = "nominal", verbose = FALSE))
cat(seconds[["elapsed"]], sprintf("%.3f", extract.mirt(model, "logLik")))
"""


def timed(work, *arguments, **options):
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def read_exam(name):
    folder = REFERENCE if name == "simulated" else Path(EXAMS) / name
    return sidelong.read(folder / "responses.csv", key=folder / "key.csv")


def run_r(script, *tables):
    """The numbers that the script prints, given the tables as CSV files; None without R."""
    if not shutil.which(RSCRIPT[0]):
        return None
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.csv" for number in range(len(tables))]
        for table, path in zip(tables, paths, strict=True):
            table.write_csv(path)
        (program := Path(folder) / "script.R").write_text(script)
        done = subprocess.run([*RSCRIPT, program, *paths], capture_output=True, check=True)
    return [float(word) for word in done.stdout.split()]


def show(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def speed_rows():
    for people, items in ((30, 50), (200, 50), (70_000, 55), (1_000_000, 55)):
        exam = sidelong.simulate(people=people, items=items, seed=7).exam
        repeats = 5 if people < 1000 else 1
        times = [min(timed(sidelong.fit, exam, k)[0] for _ in range(repeats)) for k in KINDS]
        yield [f"{people:,} x {items}", *(f"{seconds:.3g} s" for seconds in times)]


def likelihood_rows():
    fits = pl.read_csv(REFERENCE / "fits.csv")
    for (name,), rows in fits.group_by("exam", maintain_order=True):
        if EXAMS or name == "simulated":
            exam = read_exam(name)
            ours = [sidelong.fit(exam, kind, priors=False).log_likelihood for kind in rows["model"]]
            yield [name, *(f"{gap:+.3f}" for gap in pl.Series(ours) - rows["loglik"])]


def beside_mirt():
    name = "credential1" if EXAMS else "simulated"
    exam = read_exam(name)
    seconds, model = timed(sidelong.fit, exam, priors=False)
    # mirt starts from the last option being the best, so each key is moved there.
    codes = (exam.answers - exam.key.argmax(axis=1) - 1) % exam.option_counts + 1.0
    codes[exam.answers < 0] = float("nan")
    theirs = run_r(MIRT, pl.DataFrame(codes).fill_nan(None))
    rows = [["Sidelong", f"{seconds:.3f} s", f"{model.log_likelihood:.1f}", ""]]
    if theirs:
        rows.append(
            ["R mirt", f"{theirs[0]:.1f} s", f"{theirs[1]:.1f}", f"{theirs[0] / seconds:.0f}"]
        )
    show([f"Nominal fit of {name}", "Time", "Log-likelihood", "Times slower"], rows)


if __name__ == "__main__":
    sidelong.fit(read_exam("simulated"))  # loads the compiled kernels
    kinds = ["nominal", "Rasch", "2PL", "3PL"]
    show(["People x items", *kinds], speed_rows())
    show(["Log-likelihood less mirt's", *kinds], likelihood_rows())
    beside_mirt()
