import re
from dataclasses import replace
from itertools import groupby
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from bs4 import BeautifulSoup

import sidelong
from sidelong.data.exam import BLANK, Booklets
from sidelong.report import words
from sidelong.report.sheets import VersionSheets, runs_of_matches
from sidelong.simulation import plant_copying, plant_leak


def soup(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def text_of(path, part="body"):
    return " ".join(soup(path).select_one(part).get_text(" ").split())


def with_a_pair(exam):
    return plant_copying(exam, [0], [2], share=0.9, rng=np.random.default_rng(0)).exam


@pytest.mark.parametrize("chance", np.geomspace(1e-6, 0.5, 57))
def test_a_chance_is_never_shown_as_rarer_than_it_is(chance):
    times = int(re.search(r"1 in ([\d,]+)", words.one_in(chance))[1].replace(",", ""))
    assert 0.66 / chance <= times <= 1.000001 / chance


def test_the_first_screen_names_every_flagged_person_of_the_demo(demo_run):
    result, folder = demo_run
    first = text_of(folder / "report.html", ".first")
    assert {*re.findall(r"S\d+", first)} == {*result.people.filter("flagged")["id"]}
    assert "rarer than 1 in a million exams" in first and "What to do next" in first


def test_a_rings_strongest_link_does_not_speak_for_all_its_members(demo_run, tmp_path):
    result, _ = demo_run
    last = pl.col("id") == pl.col("id").last().over("group")
    weak = pl.when(last, pl.col("size") > 2).then(0.005).otherwise("p_adjusted")
    replace(result, groups=result.groups.with_columns(p_adjusted=weak)).save(tmp_path)
    first = text_of(tmp_path / "report.html", ".first")
    assert "For some members only moderate: about 1 in 200 exams" in first


def test_the_report_holds_what_it_takes_to_repeat_the_run(demo_run):
    result, folder = demo_run
    method = text_of(folder / "report.html", "#method")
    assert all(source.sha256 in method for source in result.exam.sources)
    assert "sidelong screen responses.csv --key key.csv --seats seats.csv --alpha 0.01" in method
    assert str(folder) not in (folder / "report.html").read_text(encoding="utf-8")


def test_each_flagged_pair_has_a_page_that_names_nobody_else_and_accuses_nobody(demo_run):
    result, folder = demo_run
    for number, pair in enumerate(result.pairs.filter("flagged").rows(named=True), start=1):
        page = folder / f"pairs/pair-{number}.html"
        source = page.read_text(encoding="utf-8")
        assert {*re.findall(r"\bS\d{3}\b", source)} == {pair["id_a"], pair["id_b"]}
        assert not re.search("cheat|copier|guilt", source, re.IGNORECASE)
        numbers = [int(each.text.split()[0]) for each in soup(page).select(".numbers dd")]
        counted = [pair[name] for name in ("matches", "shared_wrong", "longest_run")]
        assert [numbers[0], *numbers[2:]] == counted
        assert source.count('<td class="w">') == 2 * pair["shared_wrong"]
        assert all(index in source for index in ("Kappa", "Omega", "M4", "S2"))


def test_two_sheets_are_counted_as_by_hand():
    exam = sidelong.simulate(people=30, items=25, seed=5).exam
    answers = np.where(np.random.default_rng(0).random((30, 25)) < 0.15, BLANK, exam.answers)
    answers[7] = BLANK
    order = np.array([np.arange(25)[::-1]], dtype=np.int16)
    exam = replace(exam, answers=answers, booklets=Booklets(np.zeros(30, np.int32), order))
    rows, others = answers.tolist(), [person for person in range(2, 30) if person != 7]
    sheets = VersionSheets(exam)

    def shared(other, wrong_only):
        return sum(
            mine == theirs != BLANK and not (wrong_only and exam.key[item, mine])
            for item, (mine, theirs) in enumerate(zip(rows[0], rows[other], strict=True))
        )

    by_hand = [[shared(other, wrong_only) for other in others] for wrong_only in (False, True)]
    np.testing.assert_equal(sheets.shared_with_others(0, 1), [*map(np.bincount, by_hand)])
    side_by_side = sheets.side_by_side(0, 1)
    for item, shown in zip(order[0], side_by_side, strict=True):
        assert shown.item == exam.items[item]
        assert shown.others == sum(rows[other][item] == rows[1][item] != BLANK for other in others)
    same = [a == b for a, b in zip(rows[0], rows[1], strict=True) if BLANK not in (a, b)]
    longest = max(len(list(run)) for matching, run in groupby(same) if matching)
    assert len(runs_of_matches(side_by_side)[0]) == longest
    runs = [len(runs_of_matches(sheets.side_by_side(0, other))[0]) for other in others]
    np.testing.assert_equal(sheets.runs_with_others(0, 1), np.bincount(runs))


def test_an_exam_that_could_show_nothing_does_not_read_as_clean(tmp_path):
    for items, said in ((5, "does not mean that nobody copied"), (60, "No two sheets agree")):
        sidelong.screen(sidelong.simulate(people=80, items=items, seed=2).exam).save(tmp_path)
        assert said in text_of(tmp_path / "report.html", ".first")
        assert not (tmp_path / "pairs").exists()


def test_repeated_sheets_are_listed_but_empty_ones_are_not(tmp_path):
    exam = sidelong.simulate(people=40, items=40, seed=2).exam
    answers = exam.answers.copy()
    answers[1], answers[2:4] = answers[0], BLANK
    sidelong.screen(replace(exam, answers=answers)).save(tmp_path)
    health = text_of(tmp_path / "report.html", "#health")
    assert "1 set of identical sheets" in health and f"{exam.ids[0]} and {exam.ids[1]}" in health


def test_without_a_key_nothing_is_called_right_or_wrong(tmp_path):
    exam = with_a_pair(sidelong.simulate(people=60, items=50, seed=2).exam)
    sidelong.screen(replace(exam, keys=None)).save(tmp_path)
    page = text_of(tmp_path / "pairs/pair-1.html")
    assert "same answer, no key" in page and "same wrong answer" not in page.lower()
    assert "no scores" in text_of(tmp_path / "report.html", "#health")


def test_a_pair_is_set_against_its_own_version(tmp_path):
    exam = with_a_pair(sidelong.simulate(people=90, items=50, seed=2).exam)
    version = (np.arange(90) % 3 == 1).astype(np.int32)
    exam = replace(exam, version=version, version_names=("A", "B"), keys=exam.keys.repeat(2, 0))
    result = sidelong.screen(exam)
    result.save(tmp_path)
    page = text_of(tmp_path / "pairs/pair-1.html")
    assert f"{exam.ids[0]} and {exam.ids[2]}" in page and "of the other 58" in page
    assert {"strengths A", "strengths B"} < {*result.figures()}


def test_pages_say_when_a_published_index_decided(tmp_path):
    exam = with_a_pair(sidelong.simulate(people=30, items=50, seed=2).exam)
    sidelong.screen(exam, 0.05, decide_by="omega").save(tmp_path)
    page = text_of(tmp_path / "pairs/pair-1.html")
    assert "judged by Omega" in page and "million exams" not in page


def test_ten_thousand_flagged_pairs_stay_under_10_mb(tmp_path, monkeypatch):
    monkeypatch.setattr("sidelong.report.casebook.MOST_PEOPLE", 5)
    exam = sidelong.simulate(people=400, items=170, seed=4).exam
    exam = plant_leak(exam, people=0.05, items=0.8, wrong=0.4, rng=np.random.default_rng(0)).exam
    result = sidelong.screen(exam)
    a, b = np.triu_indices(142, 1)
    many = result.pairs[[0] * 10_000].with_columns(
        id_a=exam.ids[a[:10_000]], id_b=exam.ids[b[:10_000]]
    )
    groups = result.groups[[0] * 142].with_columns(id=exam.ids[:142], size=142)
    folder = replace(result, pairs=many, groups=groups).save(tmp_path)
    report = (folder / "report.html").read_bytes()
    assert len(report) < 10_000_000
    assert b"the other 8,000 are left to pairs.csv" in report
    assert pl.read_csv(folder / "pairs.csv").height == 10_000
    pages = len(list(folder.glob("pairs/*.html")))
    assert f"{pages} pairs have a page".encode() in report


def test_users_text_stays_text_on_every_page(hostile_run, tmp_path):
    result, folder = hostile_run
    exam = result.exam
    comparison = sidelong.compare(exam, exam.ids[0], exam.ids[1])
    pages = [folder / "report.html", folder / "pairs/pair-1.html"]
    pages.append(comparison.save(tmp_path) / "pair.html")
    sources = [page.read_text(encoding="utf-8") for page in pages]
    for source in [*sources, result._repr_html_(), comparison._repr_html_()]:
        assert not re.search("<img|<script>alert|<u>|<em>|<h4>|<r>", source)
    page = text_of(pages[-1])
    assert all(text in page for text in (exam.ids[0], exam.items[0], *exam.options[0]))
    assert "Name 1<" in page and not re.search(r"Name [2-9]|Ann|gone007|student\d", page)


def test_figures_are_valid_svg_that_can_be_saved(hostile_run, tmp_path):
    figures = hostile_run[0].figures()
    assert list(figures) == ["strengths", "group 1", "room <h4>", "room @hall", "scores"]
    for figure in figures.values():
        assert ElementTree.fromstring(figure._repr_svg_()).get("aria-label") == figure.title
    drawn = ElementTree.parse(figures["group 1"].save(tmp_path / "ring.svg")).getroot()
    assert "=1+1" in drawn.itertext()
    with pytest.raises(sidelong.SidelongError, match=r"\.svg"):
        figures["scores"].save(tmp_path / "scores.png")


def test_a_notebook_shows_the_table_and_the_figures(demo_run):
    result, _ = demo_run
    view = BeautifulSoup(result._repr_html_(), "html.parser")
    assert len(view.select("tbody tr")) == result.pairs["flagged"].sum()
    assert len(view.select("svg")) == len(result.figures())
    assert "120 people, 60 items" in repr(result)


def test_compare_explains_on_its_page_why_there_is_no_chance(tmp_path):
    exam = sidelong.simulate(people=2, items=20, seed=2).exam
    page = text_of(sidelong.compare(exam, *exam.ids).save(tmp_path) / "pair.html")
    assert "The default test was not run" in page and "How often this happens" not in page


def test_the_gain_report_names_who_is_flagged(tmp_path):
    exam = sidelong.simulate(people=200, items=80, seed=2).exam
    answers, weakest = exam.answers.copy(), int(exam.scores.argmin())
    answers[weakest, :40] = exam.key[:40].argmax(axis=1)
    result = sidelong.analyse_gain(replace(exam, answers=answers), exam.items[:40])
    first = text_of(result.save(tmp_path) / "gain.html", ".first")
    assert exam.ids[weakest] in first and "Right on 40 of 40 suspect" in first
    assert "<svg" in result._repr_html_() and list(result.figures()) == ["parts"]
