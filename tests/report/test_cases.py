"""Case files, and what the report says of a person."""

import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from bs4 import BeautifulSoup

import sidelong
from sidelong import SidelongError
from sidelong.cli.screening_summary import show_screening
from sidelong.data.notes import Note
from sidelong.report import words
from sidelong.report.addresses import Addresses


def text_of(html, part="body"):
    return " ".join(BeautifulSoup(html, "html.parser").select_one(part).get_text(" ").split())


def in_a_run(result):
    return result.pairs.filter("flagged", kind="run").row(0, named=True)


def test_each_flagged_person_has_a_file_and_a_copy_that_names_nobody_else(demo_run):
    result, folder = demo_run
    assert len(list(folder.glob("students/*"))) == result.groups.height
    for id_ in result.groups["id"]:
        copy = (folder / f"students/person-{id_}.html").read_text(encoding="utf-8")
        assert {*re.findall(r"\bS\d{3}\b", copy)} == {id_} and 'href="p' not in copy
        assert copy == result.case_file(id_, for_student=True)
        staff = (folder / f"cases/person-{id_}.html").read_text(encoding="utf-8")
        assert len({*re.findall(r"\bS\d{3}\b", staff)}) > 1
    for page in folder.rglob("*.html"):
        for link in re.findall(r'href="([^#"]+\.html)"', page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists()


def test_a_run_is_given_as_the_reason_and_set_against_other_runs(demo_run):
    result, _ = demo_run
    pair = in_a_run(result)
    text = text_of(result.case_file(pair["id_a"]))
    assert f"The reason is one unbroken run: the same answer on {pair['longest_run']} items" in text
    assert "Longest run shared with" in text and "Same answers as" not in text
    assert text.lower().count("1 in ") == 1 and words.one_in(pair["p_adjusted"]) in text.lower()


def test_the_shared_wrong_answers_are_listed_with_how_rare_each_is(demo_run):
    result, _ = demo_run
    pair, exam = in_a_run(result), result.exam
    first, second = (exam.answers[exam.row_of(pair[end])] for end in ("id_a", "id_b"))
    by_hand = {
        exam.items[item]: f"{(exam.answers[:, item] == mark).sum() - 2} of 118"
        for item, mark in enumerate(first)
        if mark == second[item] and not exam.key[item, mark]
    }
    listed = re.findall(r"<tr><td>(q\d+)<td>.*>(\d+ of \d+)", result.case_file(pair["id_a"]))
    assert dict(listed) == by_hand
    assert [int(count.split()[0]) for _, count in listed] == sorted(
        int(count.split()[0]) for count in by_hand.values()
    )


def test_a_ring_shows_what_most_of_its_members_answered(demo_run):
    result, _ = demo_run
    exam, members = result.exam, result.groups.filter(group=1)["id"]
    sheets = exam.answers[[exam.row_of(id_) for id_ in members]]
    by_hand = {
        (exam.items[item], exam.options[item][mark], f"{(marks == mark).sum()} of 4")
        for item, marks in enumerate(sheets.T)
        for mark in set(marks)
        if (marks == mark).sum() > 2 and not exam.key[item, mark]
    }
    rows = re.findall(r"<tr><td>(q\d+)<td>(\w)<td>\w<td[^>]*>(\d of 4)", result.group_file(1))
    assert set(rows) == by_hand != set()


def test_somebody_flagged_through_a_group_gets_the_groups_chance_and_no_strong_pair(
    demo_run, tmp_path
):
    result, _ = demo_run
    weak = result.pairs.filter(group=1).with_columns(
        p_adjusted=0.2, group_p_adjusted=0.001, kind=pl.lit("ring")
    )
    members = result.groups.filter(group=1).with_columns(
        p_adjusted=0.001, pair_p_adjusted=0.2, group_p_adjusted=0.001
    )
    folder = replace(result, pairs=weak, groups=members).save(tmp_path)
    pair = text_of((folder / "pairs/pair-1.html").read_bytes(), ".chance")
    assert "About 1 in 1,000 exams This is the group's chance" in pair
    assert "would not be flagged: such a pair is about 1 in 5 honest exams" in pair
    person = text_of((folder / f"cases/person-{members['id'][0]}.html").read_bytes())
    assert "No pair with this person would be flagged" in person and "The two sheets" not in person
    assert "1 in 5 exams no flag by itself" in text_of(
        (folder / "report.html").read_bytes(), "#pairs"
    )


def test_a_copy_can_hide_the_key_and_the_questions(demo_run, tmp_path):
    result, _ = demo_run
    exam = replace(
        result.exam,
        items=tuple(f"Secret question {n}?" for n in range(60)),
        options=tuple(tuple(f"Secret option {o}" for o in each) for each in result.exam.options),
        read_with=(("key", "DBACDBBADD"),),
    )
    result = sidelong.screen(exam)
    id_ = result.groups["id"][0]
    assert "Secret question" in result.case_file(id_, for_student=True)
    assert "Secret" not in result.case_file(id_, for_student=True, hide_questions=True)
    folder = result.save(tmp_path, hide_key=True)
    for page in (folder / f"students/person-{id_}.html", folder / "pairs/pair-1.html"):
        body = page.read_text(encoding="utf-8").partition("<body>")[2]
        assert not re.search(r'Secret option|DBACDB|[✓✕]|class="[rw]\b', body)
        assert "gave each" in body


def test_a_file_gives_the_exams_name_file_and_date_and_a_doubtful_key(demo_run):
    result, _ = demo_run
    day = pl.Series([datetime(2031, 5, 17, 9)] * 120)
    exam = replace(
        result.exam, name="Anatomy", sittings=pl.DataFrame({"started": day, "submitted": day})
    )
    result = replace(
        result,
        course=replace(result.course, exams=(exam,)),
        items=result.items.with_columns(likely_miskey=True),
    )
    page = result.case_file(in_a_run(result)["id_a"])
    assert "Anatomy file responses.csv · sat 17 May 2031" in text_of(page, ".facts")
    assert "The key looks doubtful" in text_of(page).partition("Could not be checked")[2]


def test_a_sheet_weighed_as_another_version_says_so_with_both_scores(demo_run):
    result, _ = demo_run
    id_ = in_a_run(result)["id_a"]
    moved = result.exam.ids == id_
    filing = pl.select(
        version=pl.lit("B"),
        recorded_version=pl.when(moved).then(pl.lit("A")).otherwise(pl.lit("B")),
    ).with_columns(recorded_score=7)
    course = replace(result.course, exams=(replace(result.exam, filing=filing),))
    score = result.people.filter(id=id_)["score"].item()
    assert (
        f"version A, on which it scores 7. It was weighed as version B, on which it scores {score}."
    ) in text_of(replace(result, course=course).case_file(id_))


def test_python_looks_up_people_who_are_only_in_a_note(demo_run):
    result, _ = demo_run
    absent = Note("left_out.absent", people=["0042"], rows=[7])
    (entry,) = replace(result, notes=(absent,)).lookup(42)
    assert (entry.id, entry.status, entry.why) == ("0042", "left out", absent)
    clear = result.people.filter(~pl.col("flagged"))["id"][0]
    with pytest.raises(SidelongError, match="not flagged"):
        result.case_file(clear)
    assert result.lookup("") == result.lookup("S1") == []


def test_a_case_file_can_be_asked_for_beyond_the_limit(demo_run, tmp_path, monkeypatch):
    monkeypatch.setattr("sidelong.report.casebook.MOST_PEOPLE", 3)
    result, _ = demo_run
    last = result.groups["id"][-1]
    result.save(tmp_path, cases=[last])
    assert len(list(tmp_path.glob("students/*"))) == 4
    assert (tmp_path / f"students/person-{last}.html").exists()


def test_ids_never_share_a_file_or_leave_the_folder():
    ids = ["ann", "Ann", "ANN", "../ann", "..\\ann", "李", "王", "x" * 300, "x" * 301]
    stems = [Addresses(ids).stem(id_).lower() for id_ in ids]
    assert len(set(stems)) == len(ids) and all(re.fullmatch(r"[\w.-]{1,80}", s) for s in stems)


def test_with_no_flag_the_first_screen_counts_what_could_be_missed():
    result = sidelong.screen(sidelong.simulate(people=80, items=40, seed=2).exam)
    needed = round(40 * result.sensitivity["scattered_share"].item())
    assert f"fewer than {needed} of the 40 answers would" in text_of(result.report(), ".first")


def test_every_centre_with_a_flagged_person_is_listed(demo_run, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr("sidelong.report.screening_tables.MOST_CENTRES", 1)
    exam = demo_run[0].exam
    centres = pl.DataFrame({"centre": [f"C{n}" for n in np.arange(120) % 30]})
    result = sidelong.screen(replace(exam, attributes=centres, seats=None), group="centre")
    listed, people = (text_of(result.report(), part) for part in ("#centres", "#people"))
    for centre, count in result.people.filter("flagged")["centre"].value_counts().rows():
        assert f"{centre} {count} of 4" in listed and centre in people
    assert "nothing unusual" not in listed
    show_screening(result, tmp_path)
    assert "Flagged people by room or centre" in capsys.readouterr().out


def test_somebody_who_used_a_posted_sheet_is_told_that_and_not_of_a_partner():
    exam = sidelong.simulate(people=100, items=40, seed=1).exam
    posted = exam.key.argmax(axis=1)
    posted[::4] = (posted[::4] + 1) % 4
    answers = exam.answers.copy()
    answers[[3, 5]] = posted
    result = sidelong.screen(
        replace(exam, answers=answers), posted="".join("ABCD"[n] for n in posted)
    )
    text = text_of(result.case_file(exam.ids[3], for_student=True, hide_key=True))
    assert "follows answers that were in circulation" in text and "Person B" not in text
    assert "".join("ABCD"[n] for n in posted) not in text
    assert "flagged against a posted sheet" in text_of(result.group_file(1), "h1")
    report = result.report()
    assert "2 people flagged" in text_of(report, "h1")


def test_sheets_of_two_versions_are_laid_together_as_the_evidence_counts_them():
    papers = [sidelong.simulate(people=40, items=50, seed=seed).exam for seed in (1, 2)]
    answers = np.concatenate([paper.answers for paper in papers])
    answers[0, 1:] = answers[40 + np.argsort(papers[1].scores)[20], :-1]
    exam = replace(
        papers[0],
        ids=pl.Series("id", [f"S{number:03}" for number in range(80)]),
        answers=answers,
        keys=np.concatenate([paper.keys for paper in papers]),
        version=np.repeat([0, 1], 40).astype(np.int32),
        version_names=("A", "B"),
    )
    result = sidelong.screen(exam)
    assert result.pairs.filter("flagged")["matches"].to_list() == [49]
    text = text_of(result.case_file("S000"))
    assert "same printed letter on 49 of the 49 lines" in text and "one line further down" in text


def test_the_review_list_stands_apart_and_holds_nobody_who_is_flagged(demo_run):
    result, _ = demo_run
    people = result.people.with_columns(
        review_rank=pl.int_range(pl.len()) + 1, reasons=pl.lit("odd")
    )
    review = text_of(replace(result, people=people).report(), "#review")
    assert "Nobody on this list is accused" in review
    assert {*re.findall(r"S\d{3}", review)} == {*people.filter(~pl.col("flagged"))["id"]}
