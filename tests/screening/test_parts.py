"""Who is compared, the budget, linked items and the named pair's tail, against slow versions."""

import itertools
import math

import numpy as np
import pytest
from scipy.stats import dirichlet_multinomial, multinomial

from sidelong.engine.comparisons import ANYWHERE, BESIDE, TOGETHER, Comparisons
from sidelong.evidence.named_pair import log_tail_of_matches
from sidelong.models.honest import links
from sidelong.tuning import LINKS


@pytest.mark.parametrize("seed", range(8))
def test_pairs_are_counted_as_they_are_compared(seed):
    rng, within = np.random.default_rng(seed), seed % 2 == 1
    groups, teams, versions = (rng.integers(-1, kinds, 25) for kinds in (3, 6, 2))
    beside = {BESIDE: (np.arange(24), np.arange(1, 25))}
    rule = Comparisons(25, groups, within, (teams,), beside).across(versions)

    def same(labels, a, b):
        return labels[a] == labels[b] >= 0

    pairs = [
        (a, b)
        for a, b in itertools.combinations(range(25), 2)
        if not same(teams, a, b) and not same(versions, a, b) and (same(groups, a, b) or not within)
    ]
    a, b = np.triu_indices(25, 1)
    assert list(zip(a[rule.compared(a, b)], b[rule.compared(a, b)], strict=True)) == pairs
    counts = {
        BESIDE: sum(b == a + 1 for a, b in pairs),
        TOGETHER: sum(same(groups, a, b) for a, b in pairs),
    } | ({} if within else {ANYWHERE: len(pairs)})
    assert rule.counts == rule.take(rng.permutation(25)).counts == counts


@pytest.mark.parametrize("seed", range(10))
def test_a_named_pairs_tail_is_near_the_sum_over_all_outcomes(seed):
    rng = np.random.default_rng(seed)
    chances, matched = rng.uniform(0.05, 0.95, 16), rng.random(16) < 0.75 + seed / 36
    weights = np.log((0.6 * chances + 0.4) / (0.6 * chances))
    outcomes = np.array(list(itertools.product([0, 1], repeat=16)))
    as_heavy = outcomes[outcomes @ weights >= matched @ weights - 1e-9]
    exact = np.where(as_heavy, chances, 1 - chances).prod(axis=1).sum()
    [found] = log_tail_of_matches(chances[None], np.ones((1, 16), bool), matched[None], 0.4)
    assert 0.75 < math.exp(found) / exact < 2.5


def test_the_factor_for_a_link_is_a_ratio_of_known_laws():
    rng = np.random.default_rng(0)
    observed, shares = rng.poisson(3, (4, 5)), rng.dirichlet(np.ones(5), 4)
    factors = links._log_factors(observed[None].astype(float), 1e4 * shares[None])[0]
    for strength, factor in zip(LINKS.strengths, factors, strict=True):
        expected = sum(
            dirichlet_multinomial.logpmf(row, strength * mean, row.sum())
            - multinomial.logpmf(row, row.sum(), mean)
            for row, mean in zip(observed, shares, strict=True)
        )
        assert factor == pytest.approx(expected, abs=1e-4)


def test_a_link_predicts_from_the_other_people_alone():
    rng = np.random.default_rng(1)
    answers = rng.integers(3, size=(200, 6)).astype(np.int8)
    answers[:, 4] = np.where(rng.random(200) < 0.8, (answers[:, 1] + 1) % 3, answers[:, 4])
    chances = np.full((200, 6, 3), 1 / 3, np.float32)
    found = links.find_links(answers, chances, np.arange(6))
    assert (found.parent.tolist(), found.child.tolist()) == ([1], [4])
    found.adjust(answers, chances, np.ones(200, bool))
    alike = answers[1:][answers[1:, 1] == answers[0, 1], 4]
    counts = np.bincount(alike, minlength=3) + found.strength[0] / 3
    np.testing.assert_allclose(chances[0, 4], counts / counts.sum(), rtol=1e-4)
    np.testing.assert_allclose(chances[:, 5], 1 / 3)


def test_parts_of_a_question_are_known_by_name():
    questions = links.questions_of(
        ["7a", "7b", "7 (c)", "Q8", "Q9", "ME12AA", "ME12AB", "age", "ago"]
    )
    sets = [np.flatnonzero(questions == each).tolist() for each in dict.fromkeys(questions)]
    assert sets == [[0, 1, 2], [3], [4], [5, 6], [7], [8]]
