"""Time the published statistics of times, erasures and change points beside aberrance, and
measure their false positives on real exams.

SIDELONG_EXAMS names the folder of real exams, and RSCRIPT the command that runs R.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from fitting import EXAMS, run_r, show
from scipy.special import ndtri

import sidelong
from sidelong.compute.blocks import Scheduler
from sidelong.models import ml_abilities
from sidelong.models.lognormal import Lognormal, log_times
from sidelong.statistics.change_points import ability_change, speed_change
from sidelong.statistics.erasures import Erasures
from sidelong.statistics.gain.measures import KlSettings, gain_statistics
from sidelong.statistics.gain.parts import Subtest
from sidelong.statistics.pairs import INDICES
from sidelong.statistics.pairs.inputs import Inputs
from sidelong.statistics.pairs.prepared import prepare_from
from sidelong.statistics.times import joint_gain, rapid_guesses, time_gain, time_misfit

PEOPLE, ITEMS, SUSPECT = 2000, 55, 20
CHANGE_AT_ONE_PERCENT = 12.4
TIMSS = ("timss19_g8_b01", "timss19_g8_b10", "timss19_g4_b10")

ABERRANCE = """
suppressMessages(library(aberrance))
load <- function(n) as.matrix(read.csv(commandArgs(TRUE)[n]))
psi <- load(1); x <- unname(load(2)); x_0 <- unname(load(3)); t <- unname(load(4)); y <- log(t)
nested <- cbind(psi[, c("a", "b", "c")], lambda1 = 0, lambda2 = 0, zeta1 = 0, zeta2 = 0)
d <- ifelse(x == 1, NA, 1); d_0 <- ifelse(x_0 == 1, NA, 1)
repeats <- 0
began <- sum(proc.time()[1:2])
while (repeats == 0 || sum(proc.time()[1:2]) - began < 0.5) { CALL; repeats <- repeats + 1 }
cat((sum(proc.time()[1:2]) - began) / repeats)
"""


def with_times_and_erasures(exam, rng):
    """Lognormal times, unless it has times, and another first answer to one item in twenty."""
    shape = exam.answers.shape
    logs = rng.normal(3.5, 0.4, shape[1]) - rng.normal(0, 0.3, (shape[0], 1))
    times = rng.lognormal(logs, 0.5).astype(np.float32) if exam.times is None else exam.times
    other = (exam.answers + rng.integers(1, exam.option_counts.clip(2), shape)) % exam.option_counts
    changed = (rng.random(shape) < 0.05) & (exam.answers >= 0)
    first = np.where(changed, other, exam.answers).astype(np.int8)
    return replace(exam, times=times, first_answers=first)


def cpu_seconds(work):
    work()
    began, repeats = time.process_time(), 0
    while time.process_time() - began < 0.3:
        work()
        repeats += 1
    return (time.process_time() - began) / repeats


def speed_rows():
    """Both are given the item parameters, and estimate abilities and speeds themselves."""
    exam = sidelong.simulate(people=PEOPLE, items=ITEMS, model="2pl", seed=7).exam
    exam = with_times_and_erasures(exam, np.random.default_rng(7))
    model, logs = sidelong.fit(exam, "2pl"), log_times(exam)
    timing, answers, one = Lognormal.fit(logs), model.answers_of(exam), Scheduler(1)
    sides = np.split(np.arange(ITEMS), [SUSPECT])
    timed = [each for side in sides for each in (timing.take_items(side), logs[:, side])]
    parts = [Subtest(model.take_items(side), answers[:, side]) for side in sides]

    def pairs(name):
        inputs = Inputs(exam, model, ml_abilities(model, answers), given_timing=timing)
        prepare_from(inputs, INDICES[name]).pairs_below(1e-6, one)

    def both():
        blocks = gain_statistics(*parts, KlSettings(), one)
        joint_gain(np.concatenate([block["signed_lr"] for block in blocks]), time_gain(*timed))

    contests = {  # the people that aberrance gets, its call, and ours
        "omega_times": (
            140,
            'detect_as("OMG_ST", psi, x = x, y = y)',
            lambda: pairs("omega_times"),
        ),
        "gbt_times": (140, 'detect_as("GBT_ST", psi, x = x, y = y)', lambda: pairs("gbt_times")),
        "signed_lr_times": (
            PEOPLE,
            'detect_pk("L_T", 1:20, psi, y = y)',
            lambda: time_gain(*timed),
        ),
        "joint_lr": (PEOPLE, 'detect_pk("L_ST", 1:20, psi, x = x, y = y)', both),
        "time_misfit": (PEOPLE, 'detect_pm("L_T", psi, y = y)', lambda: time_misfit(timing, logs)),
        "edi": (
            PEOPLE,
            'detect_tt("EDI_SD_CO", nested, x = x, d = d, x_0 = x_0, d_0 = d_0)',
            lambda: Erasures.of(exam, model).index(),
        ),
        "ability_change": (
            100,
            'detect_cp("L_S_MAX2", c(9, 46), psi, x = x)',
            lambda: ability_change(model, answers),
        ),
        "speed_change": (
            100,
            'detect_cp("L_T_MAX2", c(9, 46), psi, y = y)',
            lambda: speed_change(timing, logs),
        ),
        "rapid_guesses": (
            PEOPLE,
            'detect_rg("NT", t = t)',
            lambda: rapid_guesses(exam.times).mean(axis=1),
        ),
    }
    psi = model.table().select("a", "b", c=0, alpha=timing.precisions**0.5, beta=timing.intensities)
    first = replace(exam, answers=exam.first_answers).right
    for name, (people, call, work) in contests.items():
        tables = (pl.DataFrame(each[:people] * 1) for each in (exam.right, first, exam.times))
        ours, theirs = cpu_seconds(work), run_r(ABERRANCE.replace("CALL", call), psi, *tables)
        if theirs:
            scale = INDICES[name].tests_among if name in INDICES else int
            theirs = theirs[0] * scale(PEOPLE) / scale(people)
            measured = [f"{theirs:.3g}", f"{people:,}", f"{theirs / ours:.0f}"]
        yield [f"`{name}`", f"{ours:.3g}", *(measured if theirs else [""] * 3)]


def real_exam(name):
    folder = Path(EXAMS) / name
    exam = sidelong.read(folder / "responses.csv", folder / "key.csv", times=folder / "times.csv")
    if (folder / "labels.csv").exists():
        suspects = pl.read_csv(folder / "labels.csv").filter(flagged=1)["id"]
        return exam.take_people((~exam.ids.is_in(suspects.implode())).arg_true())
    return exam


def significant(exam, rng):
    """For each statistic, whether each of the exam's people or pairs reaches the level 0.01."""
    exam, z = with_times_and_erasures(exam, rng), ndtri(0.99)
    people = sidelong.people(exam, change_points=True)
    suspect = (rng.permutation(exam.items)[: exam.n_items // 3] for _ in range(5))
    gains = pl.concat(sidelong.gain(exam, items) for items in suspect)
    inputs, found = Inputs(exam.take_people(rng.permutation(exam.n_people))), {}
    for name in ("omega_times", "gbt_times"):
        prepared = prepare_from(inputs, INDICES[name])
        log_p = np.concatenate([prepared.on_block(block).log_p for block in prepared.blocks()])
        for level in (0.01, 0.0001):
            found[f"`{name}`, {level:g}"] = pl.Series(log_p <= np.log(level))
    return found | {
        "`signed_lr_times`": gains["signed_lr_times"] >= z,
        "`joint_lr`": gains["joint_lr_log10_p"] <= -2,
        "`percentile_gap`": gains["percentile_gap"] >= z,
        "`time_misfit`": people["time_misfit_log10_p"] <= -2,
        "`ability_change` of 12.4": people["ability_change"] >= CHANGE_AT_ONE_PERCENT,
        "`speed_change` of 12.4": people["speed_change"] >= CHANGE_AT_ONE_PERCENT,
        "`edi`, erasures simulated": people["edi"] >= z,
        "`time_effort` under 0.9": people["time_effort"] < 0.9,
    }


def false_positives():
    rng = np.random.default_rng(0)
    exams = {"Simulated": [sidelong.simulate(people=PEOPLE, items=ITEMS, seed=3).exam]}
    if EXAMS:
        exams |= {"credential1": [real_exam("credential1")], "TIMSS": map(real_exam, TIMSS)}
    columns = [[significant(exam, rng) for exam in some] for some in exams.values()]
    rows = (
        [name, *(f"{pl.concat(each[name] for each in column).mean():.2g}" for column in columns)]
        for name in columns[0][0]
    )
    show(["Statistic", *exams], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["speed", "rates"])
    only = parser.parse_args().only
    if only != "rates":
        header = ["Statistic", "Sidelong, s", "aberrance, s", "Scaled from people", "Times faster"]
        show(header, speed_rows())
    if only != "speed":
        false_positives()
