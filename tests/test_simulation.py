from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import sidelong
from sidelong import Model, SidelongError, simulate
from sidelong.data.exam import BLANK, NOT_SHOWN, Booklets
from sidelong.simulation import (
    draw_answers,
    plant_copying,
    plant_leak,
    plant_pairs,
    plant_ring,
    random_pairs,
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def exam():
    return simulate(people=300, items=50, seed=1).exam


def test_answers_follow_the_nominal_model(rng):
    slopes, intercepts = np.array([[1, 0, -1], [0.5, -0.5, 0]]), [[0, 1, -1], [0.3, 0, -np.inf]]
    abilities = np.tile([-1.0, 0.7], 40_000)
    answers = draw_answers(Model.nominal(slopes, intercepts), abilities, rng)
    assert answers[:, 1].max() == 1
    for ability in (-1.0, 0.7):
        weights = np.exp(slopes * ability + intercepts)
        seen = (answers[abilities == ability, :, None] == np.arange(3)).mean(axis=0)
        assert seen == pytest.approx(weights / weights.sum(axis=1, keepdims=True), abs=0.01)


@pytest.mark.parametrize("kind", ["nominal", "rasch", "2pl", "3pl"])
def test_default_items_are_like_a_class_test(kind):
    made = simulate(people=4000, items=120, model=kind, seed=2)
    exam = made.exam
    assert 0.6 < exam.right.mean() < 0.7
    assert exam.key.sum(axis=0).tolist() == [30] * 4
    assert np.corrcoef(exam.scores, made.abilities)[0, 1] > 0.9
    wrong = (exam.answers[:, :, None] == np.arange(4)).sum(axis=0) * ~exam.key
    assert (wrong.max(axis=1) / wrong.sum(axis=1)).mean() > 0.5
    if kind != "nominal":
        chances = made.model.probabilities(made.abilities)[..., 1].mean(axis=0)
        assert exam.right.mean(axis=0) == pytest.approx(chances, abs=0.03)


@pytest.mark.parametrize("pattern", ["scattered", "run"])
def test_the_truth_tells_all_that_copying_changed(pattern):
    honest = simulate(people=200, items=45, seed=5).exam
    made = simulate(people=200, items=45, seed=5, copiers=0.1, copied=0.4, pattern=pattern)
    assert pl.concat([made.truth["copier"], made.truth["source"]]).n_unique() == 40
    expected = honest.answers.copy()
    for row in made.truth.iter_rows(named=True):
        copier, source = honest.row_of(row["copier"]), honest.row_of(row["source"])
        items = [honest.items.index(name) for name in row["items"].split(";")]
        assert len(set(items)) == row["items_copied"] == 18
        assert (items[-1] - items[0] == 17) == (pattern == "run")
        expected[copier, items] = honest.answers[source, items]
        assert (expected[copier] != honest.answers[copier]).sum() == row["answers_changed"]
    assert np.array_equal(made.exam.answers, expected)
    assert not np.array_equal(honest.answers, simulate(people=200, items=45, seed=6).exam.answers)


def test_a_run_follows_the_booklet_and_skips_items_not_shown(exam, rng):
    order = rng.permutation(50)
    answers = exam.answers.copy()
    answers[:, order[::5]] = NOT_SHOWN
    booklets = Booklets(np.zeros(300, np.int32), order[None].astype(np.int16))
    shuffled = replace(exam, answers=answers, booklets=booklets)
    planted = plant_pairs(shuffled, 150, share=0.75, pattern="run", rng=rng)
    as_seen = planted.copied[:, np.delete(order, np.s_[::5])]
    starts = as_seen.argmax(axis=1)
    assert set(starts) == set(range(11))
    assert all(row[start : start + 30].all() for row, start in zip(as_seen, starts, strict=True))
    assert (planted.copied.sum(axis=1) == 30).all()


def test_blanks_are_not_copied_and_the_given_exam_is_kept(exam, rng):
    answers = exam.answers.copy()
    answers[1, :10] = BLANK
    gappy = replace(exam, answers=answers.copy())
    after = plant_copying(gappy, [0, 1], [1, 2], share=1, rng=rng).exam.answers
    assert after[0].tolist() == [*answers[0, :10], *answers[1, 10:]]
    assert np.array_equal(gappy.answers, answers)


@pytest.mark.parametrize("seed", range(20))
def test_pairs_are_found_whenever_they_exist(exam, seed):
    rng = np.random.default_rng(seed)
    copy, source = rng.random((2, 300)) < rng.random((2, 1))
    most = min(copy.sum(), source.sum(), (copy | source).sum() // 2)
    copiers, sources = random_pairs(exam, most, rng=rng, may_copy=copy, may_be_source=source)
    assert copy[copiers].all() and source[sources].all()
    assert len({*copiers, *sources}) == 2 * most
    with pytest.raises(SidelongError, match="separate pairs"):
        random_pairs(exam, most + 1, rng=rng, may_copy=copy, may_be_source=source)


def test_pairs_and_rings_stay_within_a_version(exam, rng):
    version = (np.arange(300) % 3).astype(np.int32)
    keys = np.repeat(exam.keys, 3, axis=0)
    mixed = replace(exam, version=version, version_names=("A", "B", "C"), keys=keys)
    pairs, ring = plant_pairs(mixed, 60, share=1, rng=rng), plant_ring(mixed, 9, share=1, rng=rng)
    assert set(version[pairs.copiers]) == {0, 1, 2}
    for planted in pairs, ring:
        assert np.array_equal(version[planted.copiers], version[planted.sources])


def test_ability_bands():
    bands = {"copier_ability": (-3, 0), "source_ability": (1, np.inf)}
    made = simulate(people=500, copiers=0.1, **bands)
    for role, (low, high) in zip(("copier", "source"), bands.values(), strict=True):
        assert all(low <= made.abilities[made.exam.row_of(id)] <= high for id in made.truth[role])


def test_ring(exam, rng):
    ring = plant_ring(exam, 10, share=0.5, rng=rng)
    [source] = set(ring.sources)
    assert len({row.tobytes() for row in ring.copied}) == 10
    assert (ring.exam.answers[ring.copiers] == exam.answers[source])[ring.copied].sum() == 250


def test_leak(exam, rng):
    leak = plant_leak(exam, people=0.05, items=0.4, wrong=0.2, rng=rng)
    assert leak.truth["source"].null_count() == len(leak.copiers) == 15
    leaked = np.ix_(leak.copiers, leak.copied[0])
    assert len(np.unique(leak.exam.answers[leaked], axis=0)) == 1
    assert leak.exam.right[leaked].sum(axis=1).tolist() == [16] * 15


def test_a_base_alone_keeps_its_answers(exam):
    made = simulate(base=exam, people=100, copiers=0.05, copier_ability=(-9, 0))
    rows = [exam.row_of(id) for id in made.exam.ids]
    changed = (made.exam.answers != exam.answers[rows]).any(axis=1)
    assert made.exam.ids.filter(changed).to_list() == made.truth["copier"].to_list()
    assert exam.scores[rows][changed].max() <= np.median(exam.scores[rows])


@pytest.mark.parametrize("kind", ["nominal", "2pl"])
def test_a_base_with_a_model_gives_new_people_like_its_own(exam, kind):
    answers = exam.answers.copy()
    answers[:60, -5:] = BLANK
    base = replace(exam, answers=answers)
    made = simulate(base=base, model=kind, people=6000).exam
    shares = [(e.answers[:, :, None] == np.arange(-1, 4)).mean(axis=0) for e in (base, made)]
    assert shares[1] == pytest.approx(shares[0], abs=0.05)
    assert np.array_equal(made.key, base.key)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"copiers": 5}, "at least 0 and at most 1"),
        ({"copiers": 0.1, "copied": 40}, "For 40%, give 0.4"),
        ({"copiers": 0.6}, "Only 100 separate pairs"),
        ({"people": 10, "copiers": 0.01}, "is nobody"),
        ({"people": 0}, "number of people"),
        ({"people": 10**7, "items": 2000}, "At most"),
        ({"options": 1}, "number of options"),
        ({"pattern": "block"}, "scattered, run"),
        ({"model": "4pl"}, "4pl"),
        ({"model": Model.rasch([0, 1]), "items": 5}, "fixes the items"),
        ({"copier_ability": (1, 0)}, "lowest"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings_name_the_cause(settings, cause):
    with pytest.raises(SidelongError, match=cause):
        simulate(**settings)


def test_saved_files_read_back(exam, tmp_path):
    answers, keys = exam.answers.copy(), exam.keys.copy()
    answers[::7, 3], keys[0, 0, :2] = BLANK, True
    made = simulate(base=replace(exam, answers=answers, keys=keys), copiers=0.1)
    made.save(tmp_path)
    again = sidelong.read(tmp_path / "responses.csv", key=tmp_path / "key.csv")
    assert np.array_equal(again.answers, made.exam.answers)
    assert np.array_equal(again.keys, keys)
    assert pl.read_csv(tmp_path / "truth.csv").equals(made.truth)


def test_command(run, tmp_path):
    code, printed = run("simulate", "--people", 60, "--items", 20, "--copiers", 0.1, "--out", "a")
    assert (code, "6 copiers" in printed) == (0, True)
    base = ["--base", "a/responses.csv", "--key", "a/key.csv", "--copiers", 0.05]
    assert run("simulate", *base, "--copier-ability", -3, 0, "--out", "b")[0] == 0
    assert pl.read_csv(tmp_path / "b/truth.csv").height == 3
    code, printed = run("simulate", *base, "--out", "a")
    assert (code, "is an input" in printed) == (2, True)


def test_names_from_a_base_exam_never_become_formulas(tmp_path):
    sheets = {"id": ["a", "b"], "=1+1": ["A", "B"], "@q": ["B", "B"]}
    base = sidelong.read(sheets, key={"=1+1": "A", "@q": "B"})
    sidelong.simulate(base=base).save(tmp_path)
    assert (tmp_path / "responses.csv").read_text().splitlines()[0] == "id,'=1+1,'@q"
    again = sidelong.read(tmp_path / "responses.csv", key=tmp_path / "key.csv")
    assert again.scores.tolist() == [2, 1]
