"""Time screening as a whole command and from Python, each beside what it should be judged by.

    python benchmarks/screening.py [small] [national] [kinds] [hard] [huge] [commands] [--cpu]

Without a name it runs the first three. Prints Markdown tables.
"""

import argparse
import compileall
import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import polars as pl
from threadpoolctl import threadpool_info

import sidelong
from sidelong.simulation.files import key_table, response_table
from sidelong.simulation.times import with_times
from sidelong.simulation.versions import Printed

SIDELONG = [sys.executable, "-m", "sidelong"]
# The peak is read by a small parent, as a child's count starts from its parent's memory.
MEASURED = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
IMPORTS = "import numpy, scipy.special, numba, polars"
LIBRARIES = f"{IMPORTS}, scipy.linalg, typer, rich.console, bs4, jinja2, xlsxwriter"
EXAM = ["responses.csv", "--key", "key.csv"]


class Cost(NamedTuple):
    seconds: float
    peak: float  # GiB
    in_python: float | None = None  # seconds to read and screen, without start-up and saving


class Bench:
    def __init__(self, folder, given):
        self.folder, self.cpu, self.earlier = folder, given.cpu, given.earlier
        self.rng = np.random.default_rng(0)

    def command(self, *command, repeats=1, **environment):
        costs = []
        for _ in range(repeats):
            measured = [sys.executable, "-c", MEASURED, *command]
            printed = subprocess.check_output(
                measured, cwd=self.folder, env=os.environ | environment
            )
            wall, cpu, peak = map(float, printed.split())
            unit = 2**30 if sys.platform == "darwin" else 2**20
            costs.append(Cost(cpu if self.cpu else wall, peak / unit))
        return min(costs)

    def seconds(self, work, repeats=1):
        clock, times = time.process_time if self.cpu else time.perf_counter, []
        for _ in range(repeats):
            began = clock()
            work()
            times.append(clock() - began)
        return min(times)

    def write(self, exam, answers="responses.csv", key="key.csv"):
        response_table(exam).write_csv(self.folder / answers)
        key_table(exam).write_csv(self.folder / key)

    def table(self, name, frame):
        frame.write_csv(self.folder / name, float_precision=1)
        return self.folder / name

    def screen(self, exam, *options, repeats=1):
        self.write(exam)
        return self.command(*SIDELONG, "screen", *EXAM, *options, repeats=repeats)

    def both(self, exam, repeats=1, posted=None, **reading):
        """Through the command and through Python. The options are files."""
        given = {name: path for name, path in (reading | {"posted": posted}).items() if path}
        options = [f"--{name.replace('_', '-')}={path}" for name, path in given.items()]
        cost = self.screen(exam, *options, repeats=repeats)
        files = self.folder / EXAM[0], self.folder / EXAM[2]
        more = {"posted": posted} if posted else {}
        call = self.seconds(
            lambda: sidelong.screen(sidelong.read(*files, **reading), **more), repeats
        )
        return cost._replace(in_python=call)

    def course(self, exam, quizzes, repeats=1):
        folder = self.folder / f"course-{exam.n_people}"
        folder.mkdir()
        for number, items in enumerate(np.array_split(np.arange(exam.n_items), quizzes)):
            name = folder / f"quiz{number}"
            self.write(exam.take_items(items), f"{name}.csv", f"{name}_key.csv")
        cost = self.command(*SIDELONG, "screen", folder, repeats=repeats)
        call = self.seconds(lambda: sidelong.screen(sidelong.read_course(folder)), repeats)
        return cost._replace(in_python=call)

    def page(self):
        """Wall time on `sidelong app` from choosing the files last written to the report."""
        command = [*SIDELONG, "app", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().split()[-1]
                time.sleep(4)  # a person takes longer to choose, and it warms up meanwhile
                began, browser = time.perf_counter(), build_opener(ProxyHandler({}))
                for name in EXAM[::2]:
                    content = (self.folder / name).read_bytes()
                    kind = {"Content-Type": "application/octet-stream"}
                    browser.open(Request(f"{address}files?name={name}", content, kind))
                browser.open(address).read()
                shown = browser.open(f"{address}screen", b"")
                while shown.url.endswith("progress"):
                    time.sleep(0.05)
                    shown = browser.open(shown.url)
                assert shown.url.endswith("report") and shown.read()
                return time.perf_counter() - began
            finally:
                server.terminate()

    def beside_product(self, exam, cost):
        """One float32 product of the one-hot answers over all ordered pairs, scaled from a slab."""
        one_hot = (exam.answers[:70_000, :, None] == np.arange(4)).reshape(70_000, -1).astype("f4")
        slab = np.empty((2_000, 70_000), dtype=np.float32)
        each = self.seconds(lambda: np.matmul(one_hot[:2_000], one_hot.T, out=slab), repeats=6)
        product = each * exam.n_people**2 / slab.size
        kernels = {pool.get("architecture") or pool["internal_api"] for pool in threadpool_info()}
        return f"{cost.seconds / product:.3f} of the product ({product:.1f} s, {min(kernels)})"

    def in_versions(self, exam, versions):
        return Printed.of(exam, np.arange(exam.n_people) % versions, self.rng)


def simulated(people, items=55, **options):
    return sidelong.simulate(people=people, items=items, copied=0.8, seed=7, **options).exam


def times_as_long(cost, other, name):
    said = f"{cost.seconds / other.seconds:.2f} times {name}"
    return f"{said} ({cost.in_python / other.in_python:.2f} in Python)" if cost.in_python else said


def versioned(exam, versions):
    """Each version with its own order of items, and no map between them."""
    rng, version = np.random.default_rng(0), np.arange(exam.n_people, dtype=np.int32) % versions
    orders = np.array([rng.permutation(exam.n_items) for _ in range(versions)])
    return replace(
        exam,
        answers=np.take_along_axis(exam.answers, orders[version], axis=1),
        keys=exam.key[orders],
        version=version,
        version_names=tuple(f"V{number}" for number in range(versions)),
    )


def small(bench):
    exam = simulated(200, 50, copiers=0.02)
    bench.write(exam)
    first, beside = bench.command(*SIDELONG, "screen", *EXAM, NUMBA_CACHE_DIR="fresh"), ""
    if bench.earlier:
        other = {"NUMBA_CACHE_DIR": "earlier", "PYTHONPATH": str(bench.earlier.resolve())}
        earlier = bench.command(*SIDELONG, "screen", *EXAM, "--out", "earlier-results", **other)
        beside = times_as_long(first, earlier, f"the earlier release ({earlier.seconds:.1f} s)")
    yield "200 x 50, first run, compiling", first, beside
    warm, imports = bench.both(exam, repeats=3), []
    lines = {"the imports": IMPORTS, "all its libraries": LIBRARIES}
    if bench.earlier:
        lines["the imports with Matplotlib"] = f"{IMPORTS}, matplotlib.figure"
    for name, line in lines.items():
        each = bench.command(sys.executable, "-c", line, repeats=3).seconds
        imports.append(f"{warm.seconds / each:.2f} times {name} ({each:.2f} s)")
    yield "200 x 50", warm, "; ".join(imports)
    exam = simulated(2_000)
    few, many = (bench.both(versioned(exam, versions), repeats=2) for versions in (4, 40))
    yield "2,000 in 4 versions", few, ""
    yield "2,000 in 40 versions", many, times_as_long(many, few, "4 versions")
    yield "600 in 200 versions", bench.both(versioned(simulated(600), 200)), ""
    exam = simulated(300, 180)
    whole, parts = bench.both(exam, repeats=2), bench.course(exam, 12, repeats=2)
    yield "300 x 180", whole, ""
    yield "as 12 quizzes", parts, times_as_long(parts, whole, "one exam")


def all_pairs(bench, *sizes):
    for people in sizes:
        exam = simulated(people, copiers=0.001)
        cost = bench.screen(exam)
        yield f"{people:,} x 55", cost, bench.beside_product(exam, cost)


def national(bench):
    yield from all_pairs(bench, 70_000, 250_000)


def huge(bench):
    yield from all_pairs(bench, 700_000, 1_000_000)
    centres = pl.DataFrame({"centre": np.arange(1_000_000) % 2_000}).cast(pl.String)
    exam = replace(simulated(1_000_000), attributes=centres)
    yield (
        "1,000,000 within 2,000 centres",
        bench.screen(exam, "--group=centre", "--within-groups"),
        "",
    )


def kinds(bench):
    for people in (150, 30_000):
        exam = simulated(people, 60, copiers=4 / people)
        plain, printed = bench.both(exam, repeats=1 + (people < 1_000)), bench.in_versions(exam, 4)
        yield f"{people:,} x 60", plain, f"{bench.page():.1f} s on the page"
        ids = exam.ids.to_frame("id")
        seconds = ids.hstack(pl.DataFrame(with_times(exam, bench.rng).times, exam.items))
        erased = bench.rng.random(exam.answers.shape) < 0.03
        first = replace(exam, answers=np.where(erased, exam.answers[::-1], exam.answers))
        sheet = response_table(exam).drop("id").head(1).unpivot().head(25)
        sheet = sheet.select(item="variable", key="value")
        for name, cost in {
            "with times": bench.both(exam, times=bench.table("times.csv", seconds)),
            "with first answers": bench.both(
                exam, first_answers=bench.table("first.csv", response_table(first))
            ),
            "with a posted sheet": bench.both(exam, posted=bench.table("posted.csv", sheet)),
            "in 4 versions": bench.both(printed.read()),
            "and their map": bench.both(
                printed.read(), version_map=bench.table("map.csv", printed.version_map)
            ),
            "as 5 quizzes": bench.course(exam, 5),
        }.items():
            yield name, cost, times_as_long(cost, plain, "the plain exam")


def hard(bench):
    plain, rng = simulated(20_000), bench.rng
    sheet = plain.answers[np.argsort(plain.scores)[10_000]]
    slips = np.where(rng.random((5_000, 55)) < 0.9, sheet, plain.answers[:5_000])

    def changed(where, to):
        answers = plain.answers.copy()
        answers[where] = to
        return replace(plain, answers=answers)

    usual = bench.screen(plain)
    yield "20,000 x 55", usual, ""
    for name, exam in {
        "with 5,000 identical sheets": changed(slice(5_000), sheet),
        "with 5,000 who share 90% of a sheet": changed(slice(5_000), slips),
        "with a third marking one letter": changed(slice(6_667), 2),
        "with 30% blanks": changed(rng.random((20_000, 55)) < 0.3, -1),
        "with 500 items": simulated(20_000, 500),
        "with 15 options": simulated(20_000, options=15),
    }.items():
        cost = bench.screen(exam)
        yield name, cost, times_as_long(cost, usual, "the plain exam")


def commands(bench):
    for people in (30, 50_000):
        exam = simulated(people)
        (a, b), suspect = exam.ids[:2], list(exam.items[:20])
        bench.write(exam)
        scores, labels = exam.scores + np.arange(people) % 2, np.arange(people) % 2
        bench.table("scores.csv", pl.DataFrame({"score": scores, "label": labels}))
        for name, arguments, call, *inputs in [
            ("check", EXAM, sidelong.read, bench.folder / EXAM[0], bench.folder / EXAM[2]),
            ("screen", EXAM, sidelong.screen, exam),
            ("compare", [*EXAM, a, b], sidelong.compare, exam, a, b),
            ("fit", EXAM, sidelong.fit, exam, "nominal"),
            ("people", EXAM, sidelong.people, exam),
            ("gain", [*EXAM, "--suspect-items", ",".join(suspect)], sidelong.gain, exam, suspect),
            ("cut-point", ["scores.csv"], sidelong.cut_point, scores, labels),
        ]:
            repeats = 2 if people == 30 else 1  # so that compiling and loading are not timed
            in_python = bench.seconds(partial(call, *inputs), repeats)
            cost = bench.command(*SIDELONG, name, *arguments)
            yield f"`{name}`, {people:,} x 55", cost._replace(in_python=in_python), ""


def main():
    suites = {suite.__name__: suite for suite in (small, national, kinds, hard, huge, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=list(suites)[:3])
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
    parser.add_argument("--earlier", type=Path, help="the src folder of an earlier release")
    given = parser.parse_args()
    # As after an installation and a first run.
    compileall.compile_dir(Path(sidelong.__file__).parent, quiet=1)
    with TemporaryDirectory() as folder:
        sidelong.screen(simulated(1_000, copiers=0.01)).save(folder)
    for name in given.suites:
        print("\n| Work | Command, s | Python, s | Peak GiB | Beside it |\n|---|--:|--:|--:|---|")
        with TemporaryDirectory() as folder:
            for work, cost, beside in suites[name](Bench(Path(folder), given)):
                call = "" if cost.in_python is None else f"{cost.in_python:.2f}"
                row = work, f"{cost.seconds:.1f}", call, f"{cost.peak:.2f}", beside
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
