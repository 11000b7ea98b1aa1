"""The parts of the default test, against slow and obvious versions."""

import itertools
import math

import numpy as np
import pytest

import sidelong
from sidelong.compute.blocks import Scheduler
from sidelong.engine.ratio import PairRatio
from sidelong.evidence import calibration
from sidelong.evidence.ring_candidates import sheet_scores
from sidelong.models.honest import curves, favourites, patterns
from sidelong.models.honest.ability import Chain
from sidelong.models.honest.model import draw_sheets, fit_honest_model
from sidelong.models.honest.sheets import Sheets, sheets_of

SERIAL = Scheduler(threads=1)


def random_sheets(rng, people, items, options=4, blanks=0.1, booklets=1):
    answers = rng.integers(options, size=(people, items))
    answers[1::3] = np.where(rng.random(items) < 0.8, answers[0], answers[1::3])
    answers[rng.random(answers.shape) < blanks] = -1
    return Sheets(
        answers.astype(np.int8),
        rng.integers(booklets, size=people).astype(np.int32),
        np.array([rng.permutation(items) for _ in range(booklets)], dtype=np.int16),
        np.tile(np.arange(options, dtype=np.int8), (1, items, 1)),
    )


def random_evidence(rng, people, items, **shape):
    rarity = (1 / rng.uniform(0.02, 1, (people, items))).astype(np.float32)
    return PairRatio(random_sheets(rng, people, items, **shape), rarity, rng.uniform(0.15, 0.7))


def test_sheet_scores_add_up_item_by_item():
    sheets, rarity, rate = random_evidence(np.random.default_rng(1), 5, 150)
    sheet = sheets.answers[0]
    both = (sheets.answers >= 0) & (sheet >= 0)
    terms = np.log(1 - rate + rate * rarity.astype(float) * (sheets.answers == sheet))
    scores = sheet_scores(sheets.answers, rarity, sheet, rate)
    np.testing.assert_allclose(scores, (terms * both).sum(axis=1), atol=1e-6)


def test_states_of_ability_match_a_sum_over_all_paths():
    rng = np.random.default_rng(2)
    sheets = random_sheets(rng, 1, 13)
    table = rng.dirichlet(np.ones(4), (13, 32)).transpose(0, 2, 1).astype(np.float32, order="C")
    start, moves = rng.dirichlet(np.ones(32)), rng.dirichlet(np.ones(32), 32)
    shifts = np.array([0.5, 0.1, 0.6])
    fits = np.ones((3, 32))
    for step, item in enumerate(sheets.order[0]):
        if sheets.answers[0, item] >= 0:
            fits[step // 5] *= table[item, sheets.answers[0, item]]
    first, second = ((1 - shift) * np.eye(32) + shift * moves for shift in shifts[1:])
    paths = np.einsum("a,a,ab,b,bc,c->abc", start, fits[0], first, fits[1], second, fits[2])
    expected = [paths.sum(axis=axes) / paths.sum() for axes in ((1, 2), (0, 2), (0, 1))]
    chain = Chain(*(part.astype(np.float32) for part in (start, moves, shifts)))
    np.testing.assert_allclose(curves.state_posterior(sheets, table, chain)[0][0], expected, 1e-4)


def naive_patterned(marks, popularity):
    periods, shares = patterns._PERIODS, patterns._PERIOD_SHARES.astype(float)
    moves = np.diag([*np.full(8, 0.94), 0.998])
    moves[:8, 8], moves[8, :8] = 0.06, 0.002 * shares
    fits = np.ones((len(marks), 9))
    for step, (k, period) in itertools.product(range(len(marks)), enumerate(periods)):
        if step >= period and marks[step] >= 0 and marks[step - period] >= 0:
            fits[step, k] = 0.15 + 0.85 / popularity * (marks[step] == marks[step - period])

    def total(masked):
        weights = np.append(0.01 * shares, 0.99)
        for row in masked:
            weights = (weights * row) @ moves
        return weights.sum()

    def only_patterns_at(step):
        masked = fits.copy()
        masked[step] *= fits[step] > 1
        return masked

    return np.array([total(only_patterns_at(step)) / total(fits) for step in range(len(marks))])


def test_patterns_match_a_plain_hidden_chain():
    sheets = random_sheets(np.random.default_rng(3), 3, 40)
    order = sheets.order[0]
    sheets.answers[2, order[16:]] = np.arange(24) % 4
    found = np.zeros((3, 40), dtype=np.float32)
    patterns.find_patterns(sheets, np.full((40, 4), 0.25), found)
    for marks, theirs in zip(sheets.answers[:, order], found[:, order], strict=True):
        both_ways = naive_patterned(marks, 0.25), naive_patterned(marks[::-1], 0.25)[::-1]
        np.testing.assert_allclose(theirs, np.maximum(*both_ways), atol=1e-5)
    assert found[2, order[18:]].min() > 0.9


def test_tilts_match_their_definition():
    rng = np.random.default_rng(4)
    sheets = random_sheets(rng, 1, 25)
    order, shares = sheets.order[0], favourites.TILT_SHARES
    chances = rng.dirichlet(np.ones(4), (1, 25)).astype(np.float32)
    answers, plain = sheets.answers[0, order], chances[0, order].astype(float)
    used, answered = answers[:, None] == np.arange(4), answers >= 0
    distance = abs(np.arange(25) - np.arange(25)[:, None])
    versions = [plain]
    for fading, pseudo in zip(favourites._FADING, favourites._PSEUDO_COUNT, strict=True):
        near = fading**distance * (distance > 0) * answered
        tilted = plain * (near @ used + pseudo) / (near @ plain + pseudo)
        versions.append(tilted / tilted.sum(axis=1, keepdims=True))
    weights = shares * np.array([version[used].prod() for version in versions]) ** 0.7
    favourites.tilt_to_favourites(sheets, shares, chances, np.empty((1, 4)))
    np.testing.assert_allclose(chances[0, order], np.average(versions, 0, weights), rtol=1e-5)


def fitted(people, items, seed=0):
    sheets, options = sheets_of(sidelong.simulate(people=people, items=items, seed=seed).exam)
    return sheets, options, fit_honest_model(sheets, options, np.arange(people), SERIAL)


def test_one_newton_step_is_close_to_refitting_without_the_person():
    sheets, options, model = fitted(30, 40)

    def log_chances(chances, row):
        return np.log(chances[0, np.arange(40), sheets.answers[row]])

    stepped, kept_in = [], []
    for row in range(6):
        own = np.array([row])
        without = fit_honest_model(sheets, options, np.delete(np.arange(30), row), SERIAL)
        exact = log_chances(without.chances(sheets, own), row)
        stepped.append(abs(log_chances(model.chances(sheets, own), row) - exact).mean())
        kept_in.append(abs(log_chances(model.predict(sheets.take(own))[0], row) - exact).mean())
    assert np.mean(stepped) < np.mean(kept_in) / 2


def test_the_tail_matches_plain_simulation():
    sheets, _, model = fitted(400, 30)
    templates = calibration.Templates.of(model, sheets, np.arange(400))
    tail, rng = calibration.calibrate(model, templates, 0.5), np.random.default_rng(5)
    rows = np.arange(2_000) % 400
    honest = draw_sheets(templates.sheets.take(rows), templates.chances[rows], rng)
    chances = model.predict(honest)[0]
    rarity = 1 / np.take_along_axis(chances, honest.answers[..., None], axis=2)[..., 0]
    a, b = np.triu_indices(2_000, 1)
    strangers = rows[a] != rows[b]
    log_p = tail.log_p(PairRatio(honest, rarity, 0.5).weigh(a[strangers], b[strangers]))
    for p in (1e-1, 1e-2, 1e-3, 1e-4):
        assert (log_p <= math.log(p)).mean() == pytest.approx(p, rel=0.3)
        assert tail.log_p(tail.level(math.log(p))) == pytest.approx(math.log(p))
