from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import sidelong
from sidelong import SidelongError
from sidelong.data.exam import BLANK, DOUBLE_MARK, Booklets
from sidelong.statistics.pairs import INDICES


@pytest.fixture(scope="module")
def made():
    return sidelong.simulate(people=60, items=50, copiers=0.02, copied=0.7, seed=3)


@pytest.fixture(scope="module")
def planted(made):
    return made.truth.select("copier", "source").row(0)


@pytest.fixture
def files(reference):
    return reference / "responses.csv", "--key", reference / "key.csv"


def value(result, index, column="log10_p"):
    return result.indices.filter(index=index)[column].item()


def test_a_model_file_gives_the_numbers_of_the_r_packages(reference):
    exam = sidelong.read(reference / "responses.csv", key=reference / "key.csv")
    abilities = pl.read_csv(reference / "abilities.csv")["theta_nominal"]
    pairs = pl.read_csv(reference / "pairs.csv")
    forth = pairs.row(3, named=True)
    back = pairs.filter(copier=forth["source"], source=forth["copier"]).row(0, named=True)
    model = reference / "nominal_items.csv"
    result = sidelong.compare(exam, forth["copier"], forth["source"], model, abilities=abilities)
    assert result.indices["index"].to_list() == list(INDICES)
    assert value(result, "omega", "statistic") == pytest.approx(forth["omega_cond_nominal"])
    for index, column in [("gbt", "gbt_cond_p_nominal"), ("m4", "m4_p_nominal"), ("s2", "s2_p")]:
        assert value(result, index) == pytest.approx(np.log10(forth[column]))
        assert value(result, index, "reversed_log10_p") == pytest.approx(np.log10(back[column]))
    assert result.shared_wrong == forth["same_wrong"]
    assert result.matches == forth["same_right"] + forth["same_wrong"]


def test_both_chances_are_those_of_a_screening(made, planted):
    listed = sidelong.screen(made.exam).pairs.row(0, named=True)
    assert {listed["id_a"], listed["id_b"]} == set(planted)
    for pair in (planted, planted[::-1]):
        verdict = sidelong.compare(made.exam, *pair).verdict
        assert verdict.log10_p == pytest.approx(listed["log10_p"])
        assert verdict.p_adjusted == pytest.approx(listed["p_adjusted"], rel=1e-6, abs=0)
        assert verdict.p_adjusted > 10**verdict.log10_p


@pytest.mark.parametrize("options", [{}, {"recoding": "none"}, {"variance": "fleiss"}])
def test_the_kappa_row_follows_the_kappa_options(made, planted, options):
    result = sidelong.compare(made.exam, *planted, **options)
    assert value(result, "kappa") == pytest.approx(result.kappa.log10_p)
    assert value(result, "kappa", "note") == result.kappa.warning
    assert (result.kappa.recoding == "none") == ("recoding" in options)
    assert result.kappa.variance == options.get("variance", "published")


def test_kappa_is_called_liberal_for_two_top_scorers(made):
    best = made.exam.ids[np.argsort(made.exam.scores)[-2:]]
    assert "liberal" in value(sidelong.compare(made.exam, *best), "kappa", "note")


def test_the_sheets_stand_side_by_side_in_the_order_seen():
    sheets = ["ABCDA", "ABDDA", "BBCAA", "CACBA"]
    exam = sidelong.from_array([list(sheet) for sheet in sheets], key=list("ACCDA"))
    answers, keys = exam.answers.copy(), exam.keys.copy()
    answers[0, 3], keys[0, 4] = DOUBLE_MARK, False
    backwards = Booklets(np.zeros(4, np.int32), np.arange(5, dtype=np.int16)[None, ::-1])
    result = sidelong.compare(
        replace(exam, answers=answers, keys=keys, booklets=backwards), *exam.ids[:2]
    )
    assert result.answers.drop("item").rows()[::-1] == [
        ("A", "A", "A", "same right", 0.0),
        ("C", "B", "B", "same wrong", 0.5),
        ("C", "C", "D", "different", 0.0),
        ("D", "double mark", "D", "not compared", 0.0),
        (None, "A", "A", "same", 1.0),
    ]
    assert (result.compared, result.matches, result.shared_wrong) == (4, 3, 1)


def test_an_undefined_index_says_why(made, planted):
    result = sidelong.compare(replace(made.exam, keys=None), *planted)
    undefined = result.indices.filter(pl.col("statistic").is_null())
    undefined = undefined.filter(note="Undefined: it needs a key.")
    assert set(undefined["index"]) == {name for name in INDICES if "key" in INDICES[name].needs}
    assert result.scores is None


def test_a_pair_that_screening_passes_over_gets_no_verdict(made):
    exam, (a, b) = made.exam, made.exam.ids[:2]
    answers = exam.answers.copy()
    answers[0] = BLANK
    cases = {
        "work together": replace(exam, teams=np.array([0, 0] + [-1] * 58, dtype=np.int32)),
        "no answer": replace(exam, answers=answers),
    }
    for reason, case in cases.items():
        result = sidelong.compare(case, a, b)
        assert result.verdict is None
        assert reason in result.notes[0]


def test_versions_are_compared_apart(made):
    exam, ids = made.exam, made.exam.ids
    version = (np.arange(60) % 2).astype(np.int32)
    versions = replace(exam, keys=exam.keys[[0, 0]], version=version, version_names=("x", "y"))
    result = sidelong.compare(versions, ids[1], ids[3])
    alone = sidelong.compare(exam.take_people(range(1, 60, 2)), ids[1], ids[3])
    assert result.indices.equals(alone.indices)
    across = sidelong.compare(versions, ids[0], ids[1])
    assert across.kappa is None and across.indices["statistic"].null_count() == len(INDICES)
    assert across.matches == (exam.answers[0] == exam.answers[1]).sum()
    assert "printed papers" in across.page()


def test_people_are_found_by_name_and_namesakes_are_refused(made):
    names = ["Zoë Adams", "Zoe Adams-Smith", "Li, Wei", "Sam Roe", "Sam Roe", *["Other"] * 55]
    exam = replace(made.exam, attributes=pl.DataFrame({"name": names}))
    result = sidelong.compare(exam, "zoe adams", "Wei Li")
    assert (result.copier_id, result.source_id) == (exam.ids[0], exam.ids[2])
    with pytest.raises(SidelongError, match=f"fits 2 people.*{exam.ids[4]}"):
        sidelong.compare(exam, "Sam Roe", "Wei Li")


def test_a_course_is_compared_exam_by_exam(made, planted):
    halves = {
        "quiz 1": made.exam.take_items(range(25)),
        "quiz 2": made.exam.take_items(range(25, 50)),
    }
    result = sidelong.compare(halves, *planted)
    assert result.answers["exam"].unique(maintain_order=True).to_list() == list(halves)
    assert result.matches == sidelong.compare(made.exam, *planted).matches
    listed = sidelong.screen(halves, alpha=0.2).pairs.row(0, named=True)
    assert result.verdict.p_adjusted == pytest.approx(listed["p_adjusted"], rel=1e-6, abs=0)
    assert "honest courses" in result.page()


def test_the_command_tells_the_two_chances_apart_and_saves(run, files, tmp_path):
    command = "compare", files[0], "p294", "p290", *files[1:], "--out", "pair", "--threads", 1
    code, printed = run(*command)
    named, searched = printed.split("found by looking")
    assert code == 0 and "proctor" in named and "about 1 in" in named
    assert "44,850 pairs" in searched and "common among honest exams" in searched
    assert "omega" not in printed and "Recoding" not in printed
    printed = run(*command, "--index", "all")[1]
    assert "Recoding: key first" in printed and all(f" {name} " in printed for name in INDICES)
    assert pl.read_csv(tmp_path / "pair/indices.csv").height == len(INDICES)
    assert pl.read_csv(tmp_path / "pair/answers.csv").height == 40


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["p001", "nobody"], "Nobody has the id 'nobody'"),
        (["p001", "p001"], "two different people"),
        (["p001", "p002", "--model", "4pl"], "neither a model file nor a kind"),
        (["p001", "p002", "--recoding", "x"], "no recoding 'x'"),
        (["p001", "p002", "--variance", "x"], "no variance 'x'"),
    ],
)
def test_bad_input_gets_one_clear_message(run, files, arguments, message):
    code, printed = run("compare", *files, *arguments)
    assert code == 2
    assert message in printed


def test_within_groups_gives_the_chance_of_that_screening(made, planted):
    rooms = ["ab"[id_ in planted or n % 2] for n, id_ in enumerate(made.exam.ids)]
    exam = replace(made.exam, attributes=pl.DataFrame({"room": rooms}))
    options = {"group": "room", "within_groups": True}
    screened = sidelong.screen(exam, **options).pairs["p_adjusted"][0]
    assert sidelong.compare(exam, *planted, **options).verdict.p_adjusted == screened
    assert sidelong.compare(exam, *planted, group="room").verdict.p_adjusted != screened
    apart = sidelong.compare(exam, planted[0], exam.ids[rooms.index("a")], **options)
    assert apart.verdict is None and "not in one group" in apart.notes[0]


def test_a_reason_is_given_only_for_a_small_chance(made, planted):
    result = sidelong.compare(made.exam, *planted)
    for log10_p, given in ((-5, True), (-0.1, False)):
        verdict = replace(result.verdict, kind="run", rests_on="run", log10_p=log10_p)
        assert ("The reason is" in replace(result, verdict=verdict).page()) == given


def test_marks_are_not_called_answers():
    marks = np.random.default_rng(0).integers(5, size=(30, 30))
    marks[1] = marks[0]
    table = pl.DataFrame(marks, [f"Q{n + 1}" for n in range(30)], orient="row")
    exam = sidelong.from_frame(table.with_row_index("id", 100), marks="yes")
    page = sidelong.compare(exam, 100, 101).page().partition("Published indices")[0]
    assert "same mark on 30 of the 30" in page
    assert "wrong answer" not in page and "faulty key" not in page
