"""The same tables from a real local cluster."""

import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

import sidelong
from sidelong.compute.blocks import Scheduler


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as connected:
        yield connected


@pytest.mark.parametrize("kill", [False, True])
def test_a_cluster_gives_the_tables_of_threads(client, kill):
    exam = sidelong.simulate(people=1_200, items=50, copiers=0.02, copied=0.8, seed=3).exam
    on_threads = sidelong.screen(exam)
    victims = list(client.run(os.getpid).values())[:1] if kill else []

    def kill_part_way(stage, done, total):
        if stage == "Comparing pairs" and done > total / 4 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    on_cluster = sidelong.screen(exam, client=client, block_size=100, progress=kill_part_way)
    assert not victims
    assert on_threads.pairs["flagged"].sum() > 10
    for name in ("pairs", "people", "groups", "strengths"):
        assert_frame_equal(getattr(on_cluster, name), getattr(on_threads, name), check_exact=True)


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
