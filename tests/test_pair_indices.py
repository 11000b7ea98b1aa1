import pickle
import re
import subprocess
import sys
from dataclasses import replace
from itertools import permutations

import numpy as np
import polars as pl
import pytest
from naive_indices import Naive

import sidelong
from sidelong import Model, SidelongError
from sidelong.compute.blocks import Block, Scheduler
from sidelong.data.exam import BLANK, DOUBLE_MARK, Booklets, Exam
from sidelong.simulation import draw_answers, random_model
from sidelong.statistics.kappa import kappa_of_pair
from sidelong.statistics.pairs import INDICES, find_index
from sidelong.statistics.pairs.prepared import Scored, index_columns, prepare

OF_ANSWERS = [name for name, index in INDICES.items() if "times" not in index.needs]
WITH_A_TAIL = [name for name in OF_ANSWERS if INDICES[name].has_tail]


def exam_of(answers, key, options):
    answers, options = np.array(answers, dtype=np.int8), np.broadcast_to(options, len(key))
    return Exam(
        ids=pl.Series([f"p{row:04}" for row in range(len(answers))]),
        items=tuple(f"q{item + 1}" for item in range(len(key))),
        options=tuple(tuple("ABCDE"[:count]) for count in options),
        answers=answers,
        keys=(np.array(key)[:, None] == np.arange(max(options)))[None],
    )


@pytest.fixture(scope="module")
def small():
    """40 people and 18 items of 3 to 5 options, with blanks and one copier: exam, model, naive."""
    rng = np.random.default_rng(4)
    options = rng.integers(3, 6, 18)
    key = rng.integers(options)
    is_key = key[:, None] == np.arange(5)
    intercepts = rng.normal(0, 0.5, (18, 5)) + is_key
    model = Model.nominal(
        is_key * 0.7, np.where(np.arange(5) < options[:, None], intercepts, -np.inf)
    )
    abilities = rng.normal(size=40)
    answers = draw_answers(model, abilities, rng)
    answers[0, :15] = answers[1, :15]
    answers[rng.random(answers.shape) < 0.06] = BLANK
    answers[:2, 7], answers[2, 3] = BLANK, DOUBLE_MARK
    sheets = [[None if answer < 0 else answer for answer in row] for row in answers.tolist()]
    naive = Naive(sheets, key.tolist(), options, model.probabilities(abilities))
    return exam_of(answers, key, options), model, abilities, naive


@pytest.fixture(scope="module")
def published(reference):
    exam = sidelong.read(reference / "responses.csv", key=reference / "key.csv")
    pairs = pl.read_csv(reference / "pairs.csv")
    rows = [[exam.row_of(person) for person in pairs[role]] for role in ("copier", "source")]
    return exam, rows, pairs


@pytest.mark.parametrize(("kind", "file"), [("nominal", "nominal"), ("2pl", "twopl")])
@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("omega", "omega_cond"),
        ("omega_symmetric", "omega_uncond"),
        ("omega_weighted", "omega_weighted"),
        ("gbt", "gbt_cond_p"),
        ("gbt_symmetric", "gbt_uncond_p"),
        ("m4", "m4_p"),
    ],
)
def test_model_indices_equal_aberrance(published, reference, kind, file, name, column):
    exam, rows, pairs = published
    model = sidelong.read_model(reference / f"{file}_items.csv")
    abilities = pl.read_csv(reference / "abilities.csv")[f"theta_{kind}"].to_numpy()
    values, expected = (
        prepare(exam, name, model, abilities).on_pairs(*rows),
        pairs[f"{column}_{kind}"],
    )
    if column.endswith("_p"):
        np.testing.assert_allclose(np.exp(values.log_p), expected, rtol=1e-10)
    else:
        np.testing.assert_allclose(values.statistic, expected, rtol=0, atol=1e-10)
    estimated = prepare(exam, name, model).on_pairs(*rows)
    np.testing.assert_allclose(estimated.log_p, values.log_p, rtol=1e-3, atol=2e-3)


@pytest.mark.parametrize("name", ["k", "k1", "k2", "s1", "s2"])
def test_the_k_family_equals_copydetect(published, name):
    exam, rows, pairs = published
    rtol, atol = (0, 1e-14) if name.startswith("k") else (1e-7, 1e-15)
    p = np.exp(prepare(exam, name).on_pairs(*rows).log_p)
    np.testing.assert_allclose(p, pairs[f"{name}_p"], rtol=rtol, atol=atol)


@pytest.mark.parametrize("name", [name for name in OF_ANSWERS if name != "kappa"])
def test_each_index_equals_its_naive_version(small, name):
    exam, model, abilities, naive = small
    pairs = [(0, 1), (1, 0), *[(row, (7 * row + 3) % 40) for row in range(2, 14)]]
    values = prepare(exam, name, model, abilities).on_pairs(*np.transpose(pairs))
    statistic, p = np.transpose([getattr(naive, name)(*pair) for pair in pairs])
    np.testing.assert_allclose(values.statistic, statistic, atol=1e-8)
    np.testing.assert_allclose(np.exp(values.log_p), p, rtol=1e-7)


def test_kappa_is_the_kappa_test(small):
    test, values = kappa_of_pair(small[0], 0, 1), prepare(small[0], "kappa").on_pairs([0], [1])
    assert (values.statistic[0], np.exp(values.log_p[0])) == pytest.approx((test.kappa, test.p))


@pytest.mark.parametrize("seed", range(4))
def test_m4_is_exact_however_rare_or_lopsided_the_pair(seed):
    rng = np.random.default_rng(seed)
    model = random_model("nominal", 12, 4, rng)
    abilities, key = rng.uniform(-4, 4, 12), model.slopes.argmax(axis=1)
    answers = np.where(rng.random((12, 12)) < rng.random((12, 1)), key, (key + 1) % 4)
    naive = Naive(answers.tolist(), key, None, model.probabilities(abilities))
    scored = prepare(exam_of(answers, key, 4), "m4", model, abilities).on_block(Block(0, 12, 0, 12))
    expected = [naive.m4(*pair)[1] for pair in zip(scored.copiers, scored.sources, strict=True)]
    np.testing.assert_allclose(np.exp(scored.log_p), expected, rtol=1e-9)


@pytest.mark.parametrize("name", INDICES)
def test_blocks_lists_and_row_order_agree(small, name):
    exam, model, *_ = small
    exam = replace(exam, times=np.random.default_rng(0).lognormal(3, 0.5, exam.answers.shape))
    prepared = pickle.loads(pickle.dumps(prepare(exam, name, model)))
    for size in (7, 40):
        scored = Scored.joined(map(prepared.on_block, prepared.blocks(size)))
        pairs = set(zip(scored.copiers, scored.sources, strict=True))
        assert len(pairs) == len(scored.log_p) == prepared.n_tests
        np.testing.assert_array_equal(prepared.on_pairs(*scored[:2]), scored[2:])
    backwards = prepare(exam.take_people(np.arange(40)[::-1]), name, model)
    np.testing.assert_array_equal(backwards.on_pairs(39 - scored[0], 39 - scored[1]), scored[2:])
    exchanged = prepared.on_pairs(scored.sources, scored.copiers)
    if not INDICES[name].directional:
        np.testing.assert_array_equal(exchanged, scored[2:])
    assert np.all((scored.log_p <= 0) | np.isnan(scored.log_p))


@pytest.mark.parametrize("name", ["gbt", "m4", "k"])
def test_pairs_below_lists_each_pair_once_strongest_first(small, name):
    prepared = prepare(small[0], name, small[1])
    copiers, sources = np.transpose(list(permutations(range(40), 2)))
    small_p = prepared.on_pairs(copiers, sources).log_p <= np.log(0.05)
    found = prepared.pairs_below(0.05, Scheduler(threads=2))
    expected = set(map(frozenset, zip(copiers[small_p], sources[small_p], strict=True)))
    assert set(map(frozenset, zip(*found[:2], strict=True))) == expected
    assert len(found.log_p) == len(expected) > 1
    assert np.all(np.diff(found.log_p) >= 0)


@pytest.mark.parametrize("name", ["gbt", "gbt_symmetric", "shifted_binomial"])
def test_a_tail_below_the_smallest_float_keeps_its_digits(name):
    flat = Model.nominal(np.zeros((600, 5)), np.zeros((600, 5)))
    exam = exam_of(np.ones((3, 600)), [0] * 600, 5)
    log_p = prepare(exam, name, flat).on_pairs([0], [1]).log_p
    assert log_p[0] == pytest.approx(600 * np.log(0.2), rel=1e-12)


@pytest.mark.parametrize("name", WITH_A_TAIL)
def test_blank_and_perfect_sheets_are_no_evidence(small, name):
    exam, model, _, naive = small
    answers = exam.answers.copy()
    answers[2:4], answers[4:6], answers[6:8] = BLANK, naive.key, BLANK
    answers[6:8, 0] = naive.key[0]
    prepared = prepare(replace(exam, answers=answers), name, model)
    values = prepared.on_pairs([2, 4, 6, 2, 9], [3, 5, 7, 9, 2])
    assert not np.any(values.log_p < np.log(0.01))  # ability stops at 4: perfection is a bit rare
    assert np.array_equal(np.isnan(values.log_p), np.isnan(values.statistic))
    assert prepared.why_undefined or not np.isnan(values.log_p).any()


@pytest.mark.parametrize("answer", [0, 1, BLANK])
def test_three_equal_sheets_are_survived(answer):
    exam = exam_of(np.full((3, 4), answer), [0] * 4, 3)
    flat = Model.nominal(np.zeros((4, 3)), np.zeros((4, 3)))
    table = index_columns(exam, [0], [1], "all", flat)
    assert all(value is None or value <= 0 for value in table.select("^.*_log10_p$").row(0))
    assert table["gbt"][0] == 4 * (answer != BLANK)


def test_an_index_says_what_the_exam_lacks(small):
    keyless = prepare(replace(small[0], keys=None), "k")
    assert keyless.why_undefined == "it needs a key"
    assert np.isnan(keyless.on_pairs([0], [1]).log_p).all()
    assert "options" in prepare(replace(small[0], right_wrong=True), "error_similarity").obstacle
    assert prepare(replace(small[0], keys=None), "omega").on_pairs([0], [1]).statistic[0] > 2


@pytest.mark.parametrize("name", ["k", "s2", "g2", "wesolowsky", "angoff_b", "shifted_binomial"])
def test_an_unscored_item_is_neither_right_nor_wrong(small, name):
    keys = small[0].keys.copy()
    keys[0, 0] = False
    unscored, dropped = replace(small[0], keys=keys), small[0].take_items(range(1, 18))
    values = [prepare(exam, name).on_pairs([0, 5], [1, 9]) for exam in (unscored, dropped)]
    np.testing.assert_allclose(*values, rtol=1e-9)


def test_a_run_follows_the_booklet(small):
    exam, shuffle = small[0], np.random.default_rng(0).permutation(18)
    in_order = Booklets(np.zeros(40, np.int32), np.arange(18, dtype=np.int16)[None])
    shuffled = replace(exam, booklets=in_order).take_items(shuffle)
    values = [prepare(each, "angoff_h").on_pairs([0], [1]) for each in (exam, shuffled)]
    np.testing.assert_array_equal(*values)


def test_index_columns_take_the_stronger_direction_within_versions(small):
    exam, model, *_ = small
    versions = replace(
        exam,
        keys=np.repeat(exam.keys, 2, axis=0),
        version=(np.arange(40) % 4 == 2).astype(np.int32),
        version_names=("x", "y"),
    )
    table = index_columns(versions, [0, 0, 2], [3, 2, 6], ["gbt", "harpp_hogan"], model)
    assert table.columns == ["gbt", "gbt_log10_p", "harpp_hogan"]
    assert table.row(1) == (None, None, None)
    both_ways = prepare(exam, "gbt", model).on_pairs([0, 2, 3, 6], [3, 6, 0, 2]).log_p
    expected = both_ways.reshape(2, 2).min(axis=0) / np.log(10)
    assert table["gbt_log10_p"].drop_nulls().to_list() == pytest.approx(expected)
    assert index_columns(exam, [], [], "kappa").schema["kappa_log10_p"] == pl.Float64


def test_bad_names_and_abilities_are_refused(small):
    with pytest.raises(SidelongError, match="Choose from kappa, omega"):
        find_index("bm")
    with pytest.raises(SidelongError, match="40 finite abilities"):
        prepare(small[0], "omega", small[1], [0.0])


def test_declarations_and_kappa_load_nothing_that_they_do_not_need():
    program = """
import sys
import sidelong.statistics.pairs
assert "numpy" not in sys.modules
from sidelong.statistics.pairs.prepared import index_columns
index_columns(sidelong.from_array([[0, 1, 1], [0, 1, 0], [1, 1, 0]]), [0], [1], "kappa")
assert not [name for name in sys.modules if name.endswith("_kernels")]
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_docs_hold_every_declaration(reference):
    page = (reference.parents[1] / "docs/indices.md").read_text(encoding="utf-8")
    for index in INDICES.values():
        authors = re.match(r".*?\(\d{4}\)|", index.citation)[0]
        assert any(f"`{index.name}`" in row and authors in row for row in page.splitlines())
