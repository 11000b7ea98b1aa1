"""Time twelve quizzes of 300 people against one exam with all their items.

python benchmarks/course.py [PEOPLE]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sidelong
from sidelong.simulation.files import key_table, response_table
from sidelong.studies.validation.courses import cut

QUIZZES, ITEMS, REPEATS = 12, 12, 5


def cpu_seconds(work):
    """The least of a few runs, with those of any child process."""
    taken = []
    for _ in range(REPEATS):
        start = time.process_time() + sum(os.times()[2:4])
        work()
        taken.append(time.process_time() + sum(os.times()[2:4]) - start)
    return min(taken)


def command(exams, folder):
    folder.mkdir()
    for number, exam in enumerate(exams):
        response_table(exam).write_csv(folder / f"quiz{number}.csv")
        key_table(exam).write_csv(folder / f"quiz{number}_key.csv")
    line = [sys.executable, "-m", "sidelong", "screen", folder, "--out", f"{folder}-results"]
    return lambda: subprocess.run([*line, "--threads", "1"], check=True, capture_output=True)


def main(people=300):
    whole = sidelong.simulate(people=int(people), items=QUIZZES * ITEMS, seed=0).exam
    with tempfile.TemporaryDirectory() as scratch:
        for name, exams in (("one exam", [whole]), ("quizzes", cut(whole, QUIZZES))):
            in_python = cpu_seconds(lambda exams=exams: sidelong.screen(exams, threads=1))
            as_command = cpu_seconds(command(exams, Path(scratch) / name))
            print(f"{name}: {as_command:.2f} s as a command, {in_python:.2f} s in Python")


if __name__ == "__main__":
    main(*sys.argv[1:])
