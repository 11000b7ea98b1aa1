"""Versions, their maps, and marks that fit another version's key."""

import numpy as np
import pytest
from readers.one_exam import LETTERS, flat, make_class, marks_of, scores_of

import sidelong
from sidelong import SidelongError, from_array, read
from sidelong.data.exam import NOT_SHOWN


class Versioned:
    """A class in which every other person got the items and options in another order."""

    def __init__(self, people=60, items=40, seed=1):
        self.students = students = make_class(people, items, seed)
        rng = np.random.default_rng(seed)
        self.orders = {"A": list(range(items)), "B": rng.permutation(items).tolist()}
        self.options = {
            "A": [LETTERS] * items,
            "B": ["".join(rng.permutation(list(LETTERS))) for _ in range(items)],
        }
        self.sat = ["AB"[n % 2] for n in range(people)]
        self.marks = [
            self.printed(v, row) for v, row in zip(self.sat, students.answers, strict=True)
        ]
        self.keys = {version: self.printed(version, students.key) for version in "AB"}
        self.map = [["version", "item", "position", "options"]] + [
            [v, f"Q{i + 1}", n + 1, self.options[v][i]]
            for v in "AB"
            for n, i in enumerate(self.orders[v])
        ]

    def printed(self, version, row):
        return [
            row[i] and LETTERS[self.options[version][i].index(row[i])] for i in self.orders[version]
        ]

    def rows(self, stated=None):
        header = ["id", "Version", *(f"Q{i + 1}" for i in self.students.items)]
        people = zip(self.students.ids, stated or self.sat, self.marks, strict=True)
        return [header, *([person, version, *marks] for person, version, marks in people)]


@pytest.fixture(scope="module")
def two():
    return Versioned()


def flags(exam):
    return [
        sorted(p)
        for p in sidelong.screen(exam).pairs.filter("flagged").select("id_a", "id_b").rows()
    ]


def test_every_way_to_give_a_key_a_version(two, save):
    path = save(two.rows())
    names = two.rows()[0][2:]
    listed = [[v, name, k] for v in "AB" for name, k in zip(names, two.keys[v], strict=True)]
    for key in (
        two.keys,
        ",".join(f"{v}={''.join(k)}" for v, k in two.keys.items()),
        save([["version", "item", "key"], *listed], "long.csv"),
        save([["item", "A", "B"], *zip(names, *two.keys.values(), strict=True)], "columns.csv"),
        save([["version", *names], *([v, *k] for v, k in two.keys.items())], "rows.csv"),
        save([["version", "key"], *([v, "".join(k)] for v, k in two.keys.items())], "strings.csv"),
    ):
        exam = read(path, key)
        assert scores_of(exam) == two.students.scores
        assert [exam.version_names[v] for v in exam.version] == two.sat
    exam = read(save(two.rows() + [["KEY", v, *k] for v, k in two.keys.items()]))
    assert scores_of(exam) == two.students.scores


@pytest.mark.parametrize("one_key", [True, False])
def test_map_aligns_and_finds_copying_across_versions(one_key, two, save):
    key = two.students.key if one_key else two.keys
    exam = read(save(two.rows()), key, version_map=save(two.map, "map.csv"))
    assert exam.version is None
    assert exam.attributes["Version"].to_list() == two.sat
    assert scores_of(exam) == two.students.scores
    assert marks_of(exam, two.students.ids[1]) == two.students.answers[1]
    assert exam.booklets.item_order[1].tolist() == two.orders["B"]
    for item, labels in enumerate(exam.options):
        positions = exam.booklets.option_position[1, item, : len(labels)]
        assert [two.options["B"][item][n] for n in positions] == list(labels)
    assert flags(exam) == [two.students.ids[:2]]


@pytest.mark.parametrize("mapped", [True, False])
def test_wrong_version_is_found_and_flags_nobody(mapped, save):
    two = Versioned(seed=2)
    strongest = sorted(range(3, 60, 2), key=lambda n: -two.students.scores[two.students.ids[n]])[:2]
    stated = ["A" if n in strongest else version for n, version in enumerate(two.sat)]
    order = save(two.map, "map.csv") if mapped else None
    exam = read(save(two.rows(stated)), two.keys, version_map=order)
    assert scores_of(exam) == two.students.scores
    for n in strongest:
        assert any(
            f"'{two.students.ids[n]}'" in note and "version B" in note for note in exam.notes
        )
    assert flags(exam) == [two.students.ids[:2]] * mapped


def test_keys_on_every_row_reveal_versions_and_the_wrong_one(two, save):
    best = max(range(1, 60, 2), key=lambda n: two.students.scores[two.students.ids[n]])
    rows = [["StudentID", *flat((f"Stu{n}", f"PriKey{n}", f"Mark{n}") for n in range(1, 41))]]
    for n, (person, marks) in enumerate(zip(two.students.ids, two.marks, strict=True)):
        key = two.keys["A" if n == best else two.sat[n]]
        rows.append([person, *flat((a, k, "XC"[a == k]) for a, k in zip(marks, key, strict=True))])
    exam = read(save(rows))
    assert len(exam.version_names) == 2
    assert scores_of(exam) == two.students.scores


def test_guessers_are_not_said_to_fit_another_key():
    accused = 0
    for seed in range(25):
        rng = np.random.default_rng(seed)
        answers = rng.choice(list(LETTERS), (300, 20))
        answers[:10] = "A"
        keys = {version: list(rng.choice(list(LETTERS), 20)) for version in "AB"}
        exam = from_array(answers, keys, versions=["A", "B"] * 150)
        accused += any("far better" in note for note in exam.notes)
    assert accused <= 1


def test_missing_version_is_filled_in_only_where_clear(two, save):
    best = max(range(60), key=lambda n: two.students.scores[two.students.ids[n]])
    rows = two.rows(["" if n == best else version for n, version in enumerate(two.sat)])
    exam = read(save([*rows, ["nobody", "", "A", *[""] * 39]]), two.keys)
    assert scores_of(exam) == two.students.scores
    assert any("without a known version: row 62" in note for note in exam.notes)


def test_shorter_version_did_not_show_its_last_item(save):
    exam = read(save("id,form,Q1,Q2,Q3\na,1,A,B,C\nb,2,B,A,\n"), "1=ABC,2=BA")
    assert marks_of(exam, "b") == ["B", "A", NOT_SHOWN]


def test_one_key_for_different_versions_is_refused(two, save):
    with pytest.raises(SidelongError, match="does not fit version B"):
        read(save(two.rows()), two.keys["A"])
    assert read(save(two.rows()), two.keys["A"], version_column="none").version is None


def test_wrong_maps_are_refused(save):
    two = Versioned(people=400)
    backwards = [two.map[0], *([v, f"Q{n}", item[1:], order] for v, item, n, order in two.map[1:])]
    for key in (None, two.students.key, two.keys):
        with pytest.raises(SidelongError, match="Check the version map"):
            read(save(two.rows()), key, version_map=save(backwards, "map.csv"))
    for row, message in (
        (["B", "Q1", 77, ""], "row 82: version B already"),
        (["B", "Q77", 77, "AAB"], "row 82: 'AAB' must list"),
        (["B", "Q77", 77, ""], "row 82: .* has no item '77'"),
    ):
        with pytest.raises(SidelongError, match=message):
            read(save(two.rows()), version_map=save([*two.map, row], "map.csv"))


def test_a_paper_each_cannot_be_compared(save):
    rows = [["id", "version", "Q1", "Q2"], *([n, n, "A", "B"] for n in range(9))]
    with pytest.raises(SidelongError, match="--version-map"):
        read(save(rows))
