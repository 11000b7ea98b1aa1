"""Time simulation, kappa and the two papers' studies."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import sidelong
from sidelong.statistics.kappa import KappaScorer, recode


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def command(*arguments):
    program = Path(sys.executable).with_name("sidelong")
    with tempfile.TemporaryDirectory() as folder:
        line = [program, *arguments, "--out", folder]
        return seconds(lambda: subprocess.run(line, check=True, capture_output=True))


def plain_answers(model, people):
    rng = np.random.default_rng(0)
    chances = model.probabilities(rng.normal(size=people))
    return (rng.random((*chances.shape[:2], 1)) > chances.cumsum(axis=2)).sum(axis=2)


def plain_kappas(answers, sources):
    for source in answers[:sources]:
        table = np.bincount(answers[0] * 4 + source, minlength=16).reshape(4, 4) / len(source)
        expected = table.sum(axis=0) @ table.sum(axis=1)
        yield (table.trace() - expected) / (1 - expected)


def all_kappas(exam):
    scorer, rows = KappaScorer.of(exam.answers, recode(exam)), np.arange(exam.n_people)
    for copiers in rows.reshape(-1, 5, 1):
        scorer.score(copiers, rows)


def main():
    made = sidelong.simulate(people=10_000, items=55)
    first, second = made.exam.answers[:2]
    sidelong.kappa_test(first, second)
    million = ("--people", "1000000", "--items", "55", "--copiers", "0.05")
    rows = [
        (
            "`simulate()`, a million people x 55 items",
            seconds(lambda: sidelong.simulate(people=1_000_000, items=55, copiers=0.05)),
            20 * seconds(lambda: plain_answers(made.model, 50_000)),
        ),
        ("`sidelong simulate`, the same with its files", command("simulate", *million), None),
        ("`sidelong simulate`, 200 people", command("simulate"), None),
        (
            "`kappa_test`, 1,000 calls on 55 items",
            seconds(lambda: [sidelong.kappa_test(first, second) for _ in range(1000)]),
            None,
        ),
        (
            "Kappa for all ordered pairs of 10,000 people, one thread",
            seconds(lambda: all_kappas(made.exam)),
            10_000 * seconds(lambda: list(plain_kappas(made.exam.answers, 10_000))),
        ),
        ("`sidelong study kappa`, all six at full size", command("study", "kappa"), None),
        ("`sidelong study kl`, at full size", command("study", "kl"), None),
    ]
    print("| Work | Seconds | Baseline |\n|---|---|---|")
    for work, ours, baseline in rows:
        print(f"| {work} | {ours:.1f} | {f'{baseline:,.0f}' if baseline else ''} |")


if __name__ == "__main__":
    main()
