import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import sidelong
from sidelong import SidelongError, groups, simulate
from sidelong.simulation import plant_copying, plant_ring
from sidelong.statistics.groups import divergence
from sidelong.statistics.pairs.prepared import prepare

ROOMS = [f"room {row // 20}" for row in range(600)]


def flagged_ids(found):
    return set(found.people.filter("flagged")["id"])


@pytest.fixture(scope="module")
def honest():
    exam = simulate(people=600, items=100, seed=1).exam
    return replace(exam, attributes=pl.DataFrame({"room": ROOMS}))


@pytest.fixture(scope="module")
def ring():
    exam = simulate(people=80, items=50, seed=2).exam
    return plant_ring(exam, 4, share=0.9, rng=np.random.default_rng(0))


@pytest.fixture(scope="module")
def copied(honest):
    """The weakest of room 0 copies the first 60 items from its third best."""
    copier, source = np.argsort(honest.scores[:20])[[0, -3]]
    answers = honest.answers.copy()
    answers[copier, :60] = answers[source, :60]
    answers[copier, 60:] = honest.answers[honest.scores.argmin(), 60:]
    return replace(honest, answers=answers), honest.ids[int(copier)], honest.ids[int(source)]


@pytest.fixture(scope="module")
def leaked(honest):
    """Room 3 has the key to the 25 hardest items."""
    hardest = np.argsort(honest.right.sum(axis=0))[:25]
    answers = honest.answers.copy()
    answers[60:80, hardest] = honest.key.argmax(axis=1)[hardest]
    return replace(honest, answers=answers), [honest.items[item] for item in hardest]


def test_a_ring_is_one_cluster(ring):
    found = groups(ring.exam)
    assert found.groups.select("people", "flagged").rows() == [(5, True)]
    assert flagged_ids(found) == {*ring.truth["copier"], *ring.truth["source"]}


def test_clusters_are_single_linkage_cut_at_the_published_threshold(ring):
    from scipy.cluster.hierarchy import fcluster, linkage

    p = np.exp(prepare(ring.exam, "m4").on_pairs(*np.triu_indices(80, 1)).log_p)
    labels = fcluster(linkage(p * 79 / 2, "single"), 0.9, "distance")
    expected = {frozenset(ring.exam.ids.filter(labels == label)) for label in labels}
    found = groups(ring.exam, alpha=0.9, bound="each")
    clusters = {frozenset(ids.split(";")) for ids in found.groups["ids"]}
    assert len(clusters) > 1
    assert clusters == {cluster for cluster in expected if len(cluster) > 1}
    assert "leads" in found.notes[-1]


def test_people_who_mark_one_letter_are_linked_but_not_flagged():
    exam = simulate(people=120, items=50, seed=3).exam
    answers = exam.answers.copy()
    answers[:3, 5:] = 0
    found = groups(replace(exam, answers=answers))
    assert found.pairs["flagged"].to_list() == [False] * 3
    assert found.groups.is_empty() and not flagged_ids(found)


def test_a_weak_ring_that_bends_the_model_drags_nobody_in(real_exams):
    folder = real_exams / "medical"
    exam = sidelong.read(folder / "responses.csv", key=folder / "key.csv")
    exam = exam.take_people(range(100, 200))
    source = np.argsort(exam.scores, kind="stable")[10]  # weak, but better than guessing
    copiers = (source + np.arange(1, 5)) % 100
    planted = plant_copying(exam, copiers, [source] * 4, share=0.8, rng=np.random.default_rng(0))
    found = groups(planted.exam)
    assert found.pairs.height > 10
    assert flagged_ids(found) == set(exam.ids[np.append(copiers, source)])


def test_a_team_is_not_a_cluster_and_versions_are_kept_apart(ring):
    team = np.where(np.isin(np.arange(80), [*ring.copiers, *ring.sources]), 0, -1)
    assert groups(replace(ring.exam, teams=team.astype(np.int32))).groups.is_empty()
    exam = plant_copying(ring.exam, [0], [1], share=1, rng=np.random.default_rng(0)).exam
    version = (np.arange(80) % 2).astype(np.int32)
    two = replace(exam, version=version, version_names=("A", "B"), keys=exam.keys[[0, 0]])
    assert ("p01", "p02") not in groups(two).pairs.select("id_a", "id_b").rows()


def test_divergences_equal_the_sum_over_other_groups():
    counts = np.random.default_rng(0).integers(0, 9, (6, 5))
    smoothed = counts + 5 * counts.sum(axis=0) / counts.sum()
    shares = smoothed / smoothed.sum(axis=1, keepdims=True)
    expected = [
        sum((p * np.log(p / q) + q * np.log(q / p)).sum() for q in shares) / 5 for p in shares
    ]
    assert divergence.divergences(counts) == pytest.approx(expected)


def test_honest_groups_of_unequal_size_and_misfit_keep_the_level():
    rng = np.random.default_rng(1)
    group = np.repeat(np.arange(12), [5, 5, 8, 10, 10, 20, 30, 30, 50, 100, 300, 600])
    alarms = 0
    for _ in range(100):
        misfit = rng.normal(size=len(group)) + rng.normal(0, 0.1, 12)[group]
        ranks = divergence.among_equal_scorers(misfit, 0 * misfit)["percentile"].to_numpy()
        spread = divergence.honest_spread(ranks, group)
        tests = divergence.compare_groups(divergence.histograms(ranks, group), spread, 0.1, rng)
        alarms += tests.p_adjusted.min() <= 0.1
    assert 1 <= alarms <= 15


@pytest.mark.parametrize("known", [False, True])
def test_a_room_with_a_leak_stands_out(honest, leaked, known):
    exam, items = leaked
    settings = {"group": "Room", "suspect_items": items if known else None, "alpha": 0.05}
    found = groups(exam, "centres", **settings)
    assert found.groups.filter("flagged")["group"].to_list() == ["room 3"]
    assert flagged_ids(found) and flagged_ids(found) <= set(exam.ids[60:80])
    assert not groups(honest, "centres", **settings).groups["flagged"].any()


def test_centres_say_when_nobody_can_be_singled_out(leaked):
    found = groups(leaked[0], "centres", group=[None, *ROOMS[1:]])
    assert found.groups["flagged"].sum() == 1 and not flagged_ids(found)
    assert all(words in " ".join(found.notes) for words in ("too few to single out", "Not tested"))


def test_the_source_is_found_in_the_suspects_group_only(copied):
    exam, copier, source = copied
    found = groups(exam, "sources", group="room", suspect_items="q1:q60")
    assert found.pairs.filter("flagged").select("copier", "source").rows() == [(copier, source)]
    assert found.groups.row(0) == ("room 0", 20, 1, True)
    moved = ["room 1" if id == source else room for id, room in zip(exam.ids, ROOMS, strict=True)]
    apart = groups(exam, "sources", group=moved, suspect_items="q1:q60")
    assert apart.people["suspect"].sum() == 1 and not flagged_ids(apart)


def test_no_suspect_means_no_search(honest):
    found = groups(honest, "sources", suspect_items="q1:q60")
    assert found.pairs.is_empty() and not flagged_ids(found)


@pytest.mark.parametrize("method", ["centres", "sources"])
def test_row_order_and_threads_change_nothing(copied, method):
    exam, settings = copied[0], {"group": "room", "suspect_items": "q1:q60"}
    one = groups(exam, method, threads=1, **settings)
    shuffled = exam.take_people(np.random.default_rng(0).permutation(600))
    two = groups(shuffled, method, threads=2, **settings)
    assert one.groups.equals(two.groups)
    assert one.people.equals(two.people.sort("id"))


@pytest.mark.parametrize(
    ("method", "settings", "cause"),
    [
        ("cliques", {}, "Choose from clusters"),
        ("clusters", {"bound": "none"}, "Choose from exam"),
        ("clusters", {"group": "room"}, "does not use --group"),
        ("centres", {}, "with --group"),
        ("centres", {"group": "school"}, "no column 'school'"),
        ("centres", {"group": [1, 2]}, "one a person"),
        ("centres", {"group": [0, 1] * 300}, "3 or more groups"),
        ("sources", {"group": "room"}, "suspect items"),
    ],
)
def test_bad_settings_name_the_cause(honest, method, settings, cause):
    with pytest.raises(SidelongError, match=cause):
        groups(honest, method, **settings)


def test_command(run, tmp_path, copied, ring):
    exam, copier, source = copied
    simulate(base=exam).save("big")
    simulate(base=ring.exam).save("small")
    big = ["groups", "big/responses.csv", "--key", "big/key.csv", "--group", "room"]
    for arguments, words in [
        (["groups", "small/responses.csv", "--key", "small/key.csv"], [*ring.truth["copier"]]),
        ([*big, "--method", "centres"], ["30 groups: none flagged"]),
        ([*big, "--method", "sources", "--suspect-items", "q1:q60"], [copier, source]),
    ]:
        code, printed = run(*arguments, "--out", "out")
        assert code == 0 and all(word in printed for word in words)
    assert len(list((tmp_path / "out").glob("*.csv"))) == 8
    assert json.loads((tmp_path / "out/sources.json").read_text())["settings"]["index"] == "k"


def test_states_of_a_national_exam_are_not_flagged(real_exams):
    folder = real_exams / "enem2016"
    exam = sidelong.read(folder / "responses.csv", key=folder / "key.csv")
    mathematics = exam.take_items(np.arange(90, 135))
    assert not groups(mathematics, "centres", group="state", alpha=0.05).groups["flagged"].any()
