"""The same tables from a real local cluster."""

import os
import signal
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

import sidelong
from sidelong.compute.blocks import Scheduler
from sidelong.simulation.planting import plant_copying
from sidelong.simulation.times import plant_in_step, with_times
from sidelong.simulation.versions import Printed


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as connected:
        yield connected


@pytest.fixture(scope="module")
def course():
    """Copying in one exam, a little in each, in step with the source, and across versions."""
    rng, rows = np.random.default_rng(0), np.arange(600)
    quiz, timed, printed = (
        sidelong.simulate(people=600, items=40, seed=seed).exam for seed in range(3)
    )
    weak = np.argsort(quiz.scores + timed.scores + printed.scores)
    quiz = plant_copying(quiz, weak[:5], weak[100:105], share=0.9, rng=rng).exam
    quiz, timed = (
        plant_copying(exam, weak[5:15], weak[105:115], share=0.55, rng=rng).exam
        for exam in (quiz, with_times(timed, rng))
    )
    timed = plant_in_step(timed, weak[15:25], weak[115:125], share=0.6, lag=0.05, rng=rng).exam
    version = rows % 2
    version[weak[25:30]], version[weak[125:130]] = 0, 1
    copied = Printed.of(printed, version, rng).copied(weak[25:30], weak[125:130], np.ones(40, bool))
    rooms = pl.DataFrame({"room": (rows // 50).astype(str)})
    exams = {"quiz": quiz, "timed": timed, "printed": copied.read()}
    return {name: replace(exam, attributes=rooms) for name, exam in exams.items()}


@pytest.fixture(scope="module")
def on_threads(course):
    return sidelong.screen(course, group="room")


@pytest.mark.parametrize("kill", [False, True])
def test_a_cluster_gives_the_tables_of_threads(client, course, on_threads, kill):
    victims = list(client.run(os.getpid).values())[:1] if kill else []

    def kill_part_way(stage, done, total):
        if stage == "Comparing pairs" and total / 4 < done < total / 2 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    on_cluster = sidelong.screen(
        course, group="room", client=client, block_size=150, progress=kill_part_way
    )
    assert not victims
    kinds = set(on_threads.pairs.filter("flagged")["kind"])
    assert kinds >= {"scattered", "course", "times", "printed letters"}
    assert on_cluster.tables.keys() == on_threads.tables.keys()
    for name, table in on_threads.tables.items():
        assert_frame_equal(on_cluster.tables[name], table, check_exact=True)


def test_data_is_sent_once_and_outlives_every_worker_that_held_it(client):
    client.wait_for_workers(2)
    scheduler, data = Scheduler(client=client), np.arange(100_000)

    def look_up(shared, places):
        return shared["data"][places[0]]

    def looked_up(**shared):
        return list(scheduler.map(look_up, shared, [(n,) for n in range(20)], "Looking up"))

    assert looked_up(data=data) == list(range(20))
    for worker in client.run(os.getpid).values():
        os.kill(worker, signal.SIGKILL)
    data[:] = 0  # would show if it were sent again
    assert looked_up(data=data, other=1) == list(range(20))
