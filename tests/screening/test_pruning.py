"""The likelihood ratio against its definition, and the search against weighing every pair."""

import itertools
import math

import numpy as np
import pytest
from scipy.special import logsumexp

import sidelong
from sidelong.compute.blocks import Block, Scheduler, pair_blocks
from sidelong.compute.pairs import Links, Sets, strongest
from sidelong.engine import pruning, search
from sidelong.engine.comparisons import Comparisons
from sidelong.engine.pruning import Pruner, Sieving
from sidelong.engine.ratio import RUN_WEIGHT, PairRatio
from sidelong.models.honest.model import fit_honest_model
from sidelong.models.honest.sheets import Sheets, sheets_of

KINDS = [(True, False), (False, False), (False, True)]
PLANS = [Sieving(0), *(Sieving(stretch, *kind) for stretch in (1, 2, 3, 4) for kind in KINDS)]


def random_ratio(rng, people, items, options=4, blanks=0.1, booklets=1, rarest=0.02):
    """A third copy scattered answers and a third a run, from a little to all of the sheet."""
    answers = rng.integers(options, size=(people, items))
    order = np.array([rng.permutation(items) for _ in range(booklets)], dtype=np.int16)
    for row in range(1, people - 1, 3):
        answers[row] = np.where(rng.random(items) < rng.random(), answers[0], answers[row])
        run = order[0, rng.integers(items) :][: rng.integers(40)]
        answers[row + 1, run] = answers[0, run]
    blank = rng.random(answers.shape) < blanks
    answers[blank] = rng.integers(-2, 0, blank.sum())
    sheets = Sheets(
        answers.astype(np.int8),
        rng.integers(booklets, size=people).astype(np.int32) * (rng.random(people) < 0.7),
        order,
        np.zeros((1, items, options), np.int8),
    )
    rarity = rarest ** -(rng.random((people, items)) ** 2)
    return PairRatio(sheets, rarity.astype(np.float32), rng.uniform(0.15, 0.7))


def naive_evidence(ratio, a, b):
    sheets, rarity, rate = ratio
    seen = sheets.order[sheets.booklet[a]]
    shared = [i for i in seen if sheets.answers[a, i] >= 0 and sheets.answers[b, i] >= 0]
    windows = [shared[i:j] for i, j in itertools.combinations(range(len(shared) + 1), 2)]
    total = 0.0
    for copier in (a, b):
        each = {
            i: float(rarity[copier, i]) if sheets.answers[a, i] == sheets.answers[b, i] else 0.0
            for i in shared
        }
        total += (1 - RUN_WEIGHT) * math.prod(1 - rate + rate * each[i] for i in shared) / 2
        if windows and sheets.booklet[a] == sheets.booklet[b]:
            runs = [math.prod(each[i] for i in window) for window in windows]
            total += RUN_WEIGHT * np.mean(runs) / 2
    return math.log(total)


@pytest.mark.parametrize("items", [1, 12, 80])
def test_evidence_is_the_likelihood_ratio(items):
    ratio = random_ratio(np.random.default_rng(items), 7, items, booklets=2)
    a, b = np.triu_indices(7, 1)
    expected = [naive_evidence(ratio, *pair) for pair in zip(a, b, strict=True)]
    np.testing.assert_allclose(ratio.weigh(a, b), expected, atol=1e-9)


@pytest.mark.parametrize("mismatches", [[], [900], [300, 4_000, 4_999], list(range(0, 5_000, 2))])
def test_evidence_of_5000_items_is_right(mismatches):
    ratio = random_ratio(np.random.default_rng(0), 2, 5_000, blanks=0, rarest=1e-4)
    answers, order = ratio.sheets.answers, ratio.sheets.order[0]
    answers[1] = answers[0]
    answers[1, order[mismatches]] ^= 1
    ratio.rarity[0, order[:1_000]] = ratio.rarity[1, order[1_000:]] = 1  # the lead changes hands
    rarity, same = ratio.rarity[:, order].astype(float), (answers[0] == answers[1])[order]
    scattered = np.log(1 - ratio.rate + ratio.rate * rarity * same).sum(axis=1)
    runs = []
    for logs, stretch in itertools.product(np.log(rarity), np.split(np.arange(5_000), mismatches)):
        ends = np.append(0, logs[stretch[same[stretch]]].cumsum())
        runs.extend(ends[1:] + np.logaddexp.accumulate(-ends[:-1]))
    expected = logsumexp(scattered) - math.log(2), logsumexp(runs) - math.log(5_000 * 5_001)
    np.testing.assert_allclose(np.ravel(ratio.parts([0], [1])), expected, rtol=1e-10)


def surviving(pruner, blocks):
    found = [pair for block in blocks for a, b in pruner.survivors(block) for pair in zip(a, b)]  # noqa: B905
    assert len(found) == len(set(found))
    return set(found)


@pytest.mark.parametrize("seed", range(40))
def test_every_plan_keeps_every_pair_that_reaches_the_level(seed, monkeypatch):
    monkeypatch.setattr(pruning, "_FEWEST_FOR_RUNS", 30)
    rng = np.random.default_rng(seed)
    shape = {
        "options": rng.integers(2, 9),
        "blanks": rng.choice([0, 0.05, 0.4, 0.9]),
        "booklets": rng.choice([1, 1, 2, 30]),
        "rarest": rng.choice([0.3, 0.02, 1e-4]),
    }
    ratio = random_ratio(rng, 150, rng.choice([3, 20, 61, 130, 300]), **shape)
    ratio.sheets.answers[::7, rng.integers(40) :] = -1
    rows, (a, b) = rng.permutation(150), np.triu_indices(150, 1)
    values = ratio.weigh(rows[a], rows[b])
    for level in (np.quantile(values, 0.97), rng.uniform(3, 10), rng.uniform(10, 35)):
        reaching = set(zip(a[values >= level], b[values >= level], strict=True))
        for plan in rng.permutation(len(PLANS))[:5]:
            pruner = Pruner(ratio, rows, level, PLANS[plan])
            assert reaching <= surviving(pruner, pair_blocks(0, 150, 81)), PLANS[plan]


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("in_run", [False, True])
def test_a_sieve_passes_all_that_the_bound_does_even_at_the_edge(plan, in_run):
    rng = np.random.default_rng(1)
    ratio = random_ratio(rng, 200, 30, blanks=0, rarest=1e-3)._replace(rate=0.15 if in_run else 0.7)
    if in_run:
        for row, (start, stop) in enumerate(np.sort(rng.integers(31, size=(199, 2))), start=1):
            outside = np.delete(ratio.sheets.order[0], np.s_[start:stop])
            ratio.sheets.answers[row] = ratio.sheets.answers[0]
            ratio.sheets.answers[row, outside] ^= 1
    for level in (6, 14, 25):
        plain, sifted = (Pruner(ratio, np.arange(200), level, each) for each in (Sieving(0), plan))
        expected = surviving(plain, [Block(0, 1, 1, 200)])
        assert expected
        assert surviving(sifted, [Block(0, 1, 1, 200)]) == expected


@pytest.mark.parametrize("rarity", [1.01, 1.2, 3])
@pytest.mark.parametrize("length", [5, 19, 60, 400])
def test_a_long_sheet_made_of_equal_runs_is_kept(length, rarity):
    ratio = random_ratio(np.random.default_rng(0), 2, 400, blanks=0)._replace(rate=0.999)
    answers, ratio.rarity[:] = ratio.sheets.answers, rarity
    answers[1] = answers[0]
    answers[1, ratio.sheets.order[0, length - 1 :: length]] ^= 1
    for plan in PLANS:
        pruner = Pruner(ratio, np.arange(2), ratio.weigh([0], [1])[0], plan)
        assert surviving(pruner, [Block(0, 2, 0, 2)]) == {(0, 1)}


def test_pruning_drops_nearly_all_strangers():
    ratio = random_ratio(np.random.default_rng(0), 900, 60)._replace(rate=0.5)
    pruner = Pruner(ratio, np.arange(3, 900, 3), 10.0, Sieving(3, merged=True))
    assert len(surviving(pruner, [Block(0, 299, 0, 299)])) < 200


@pytest.mark.parametrize("in_versions", [False, True])
def test_a_crowded_search_equals_weighing_every_pair(monkeypatch, in_versions):
    monkeypatch.setattr(pruning, "_MOST_SURVIVORS", 2_000)
    monkeypatch.setattr(pruning, "_FEWEST_FOR_SIEVE", 0)
    monkeypatch.setattr(search, "_FEWEST_TO_PRUNE", 0)
    monkeypatch.setattr(search, "MOST_LINKS", 500)
    rng = np.random.default_rng(2)
    ratio = random_ratio(rng, 600, 50, booklets=2)
    ratio.sheets.answers[:90], ratio.rarity[:90] = ratio.sheets.answers[0], ratio.rarity[0]
    rows = rng.permutation(600)
    versions = (np.argsort(rows) // 250 - 1,) if in_versions else ()
    given = ratio, Sets.one(rows), 9.0, Comparisons(600, exempt=versions)
    with monkeypatch.context() as skipping:
        skipping.setattr(search, "_SHORTEST_STRETCH", 10)
        pruned = search.Engine(Scheduler(1)).search(*given)
    assert 500 < len(pruned.a) < 1_100
    np.testing.assert_equal(pruned, search.Engine(Scheduler(1), 70, prune=False).search(*given))


def test_the_strongest_links_and_each_persons_are_kept():
    rng = np.random.default_rng(3)
    a, b = rng.permutation(np.transpose(np.triu_indices(60, 1)))[:400].T
    links = Links(a, b, rng.integers(8, size=400).astype(float))
    ranked = sorted(range(400), key=lambda n: (-links.strength[n], a[n], b[n]))
    own = {next(n for n in ranked if person in (a[n], b[n])) for person in {*a, *b}}
    assert set(np.flatnonzero(strongest(links, 25))) == {*ranked[:25], *own}


def test_the_model_of_5000_items_gives_finite_evidence_that_tells_a_copy():
    rng = np.random.default_rng(4)
    answers = rng.choice(4, size=(8, 5_000), p=[0.4, 0.3, 0.2, 0.1])
    answers[1, :2_500] = answers[0, :2_500]
    sheets, options = sheets_of(sidelong.read(np.array(list("ABCD"))[answers]))
    model = fit_honest_model(sheets, options, np.arange(8), Scheduler(1))
    evidence = PairRatio(sheets, model.rarity(sheets, Scheduler(1))[0], 0.15).weigh([0, 2], [1, 3])
    assert -np.inf < evidence[1] < 0 < 100 < evidence[0] < np.inf
