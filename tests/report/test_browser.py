import re
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import sidelong
from sidelong.data.exam import BLANK


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails on any console message, dialog or other request."""
    page, opened, events = browser.new_page(), set(), []
    page.on("request", lambda request: events.append(request.url.partition("#")[0]))
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(str(event)))

    def open_file(path, width=1280, also=None):
        opened.update(each.as_uri() for each in (path, also or path))
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert set(events) == opened


@pytest.fixture(scope="module")
def named_run(demo_run, tmp_path_factory):
    """The demo with e-mail addresses, names, whole questions, a wide hall and an empty sheet."""
    exam = demo_run[0].exam
    answers = exam.answers.copy()
    answers[0] = BLANK
    row, seat = np.divmod(np.arange(120), 40)
    exam = replace(
        exam,
        ids=exam.ids + "@students.university-of-somewhere.example",
        answers=answers,
        attributes=pl.DataFrame({"name": "Zoë Number" + exam.ids.str.slice(1)}),
        items=tuple(f"Question {n}: " + "a long sentence of the stem, " * 12 for n in range(60)),
        options=tuple(tuple(f"{o}: " + "some words " * 8 for o in each) for each in exam.options),
        seats=pl.DataFrame({"room": "Hall", "row": row + 1, "seat": seat + 1}),
    )
    result = sidelong.screen(exam)
    return result, result.save(tmp_path_factory.mktemp("named"))


def test_a_reader_looks_people_up(visit, named_run, tmp_path):
    result, folder = named_run
    page = visit(tmp_path / shutil.copy(folder / "report.html", tmp_path))  # alone, as if mailed
    flagged = result.groups["id"][0]
    clear = result.people.filter(~pl.col("flagged"), "compared").row(0, named=True)
    box, answers = page.get_by_label("Look up a person"), page.locator("#lookup li")
    for typed, said in (
        (clear["id"].upper(), "Screened and not flagged"),
        (result.exam.ids[0], "Left out.*without any answer"),
        (" ".join(reversed(clear["name"].replace("ë", "e").split())), "not flagged"),
        ("60", "No such person"),
        (flagged, ": Flagged"),
        (flagged[:4], "No such person"),
    ):
        box.fill(typed)
        expect(answers).to_have_text([re.compile(said)])
        assert len(result.lookup(typed)) == (said != "No such person")
    box.fill(flagged)
    answers.get_by_role("link", name="Open the case file").click()
    expect(page.locator("h1:visible")).to_have_text(result.lookup(flagged)[0].name)


def test_a_reader_sorts_searches_prints_opens_a_pair_and_comes_back(visit, demo_run):
    result, folder = demo_run
    page = visit(folder / "report.html")
    pairs, rows = result.pairs.filter("flagged"), page.locator("#pairs tbody tr:visible")
    wrong = sorted(pairs["shared_wrong"])
    heading = page.locator("#pairs").get_by_role("button", name="Same wrong")
    heading.click()
    expect(rows.locator("td:nth-child(5)")).to_have_text([str(n) for n in wrong])
    heading.press("Enter")
    expect(rows.locator("td:nth-child(5)")).to_have_text([str(n) for n in reversed(wrong)])

    first, second = pairs["id_a", "id_b"].row(-1)
    page.get_by_label("Search the pairs").fill("60")
    expect(rows).to_have_count(0)
    page.get_by_label("Search the pairs").fill(f"{second.lower()} {first}")
    page.emulate_media(media="print")
    expect(rows).to_have_count(1)
    page.emulate_media(media="screen")

    link = rows.get_by_role("link", name="Open")
    back = page.get_by_role("link", name="Back to the report")
    for come_back in (back.click, page.go_back):
        link.scroll_into_view_if_needed()
        place = page.evaluate("scrollY")
        link.click()
        expect(page.locator("h1:visible")).to_have_text(f"{first} and {second}")
        expect(page.locator("h1:visible")).to_be_focused()
        assert {*re.findall(r"S\d{3}", page.inner_text("body"))} == {first, second}
        come_back()
        expect(link).to_be_focused()
        assert page.evaluate("scrollY") == place > 0


def test_a_ring_leads_to_a_member_whose_own_copy_prints(visit, demo_run):
    result, folder = demo_run
    member = result.groups["id"][1]
    page = visit(folder / "cases/group-1.html", also=folder / f"cases/person-{member}.html")
    page.get_by_role("link", name=member).click()
    expect(page.locator("h1")).to_have_text(member)
    visit(folder / f"students/person-{member}.html").emulate_media(media="print")
    printed = page.inner_text("body")
    assert {*re.findall(r"S\d{3}", printed)} == {member}
    assert all(part in printed for part in ("rests on", "Innocent explanations", "sidelong screen"))
    assert 2 <= len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) <= 4


def test_long_ids_questions_and_halls_stay_readable(visit, named_run):
    _, folder = named_run
    for width in (360, 1280):
        page = visit(folder / "report.html", width=width)
        for link in page.locator("#pairs td a, #people td a").all():
            box = link.bounding_box()
            assert box["x"] + box["width"] <= width
        assert page.locator("#seats svg").bounding_box()["width"] >= 40 * 20
    page = visit(folder / "pairs/pair-1.html", width=360)
    assert page.evaluate("document.documentElement.scrollHeight") < 12_000
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_pages_fit_a_phone_and_run_nothing_of_the_users(visit, demo_run, hostile_run):
    for _, folder in (demo_run, hostile_run):
        for name in ("report.html", "pairs/pair-1.html", "cases/group-1.html"):
            page = visit(folder / name, width=360)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            assert page.locator("img, u, em").count() == 0
