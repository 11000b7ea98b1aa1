from itertools import combinations, groupby

import numpy as np
import pytest

from sidelong.compute.runs import log_expected_runs, run_lengths


def runs_of(matches):
    return [len(list(run)) for match, run in groupby(matches) if match]


def test_a_run_passes_over_blanks():
    rng = np.random.default_rng(0)
    both = rng.random((200, 30)) < 0.8
    same = both & (rng.random(both.shape) < 0.6)
    slow = [max(runs_of(row[kept]), default=0) for row, kept in zip(same, both, strict=True)]
    assert run_lengths(same, both).max(axis=1).tolist() == slow


@pytest.mark.parametrize(("length", "matches"), [(1, 1), (2, 5), (4, 6), (6, 6), (10, 10)])
def test_expected_runs_are_the_mean_over_all_placings(length, matches):
    placings = [[i in places for i in range(10)] for places in combinations(range(10), matches)]
    mean = np.mean([sum(run >= length for run in runs_of(each)) for each in placings])
    found = log_expected_runs(*np.array([[length], [matches], [10]]))
    assert np.exp(found) == pytest.approx([mean])
