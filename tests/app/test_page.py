"""The page in a real browser, from dropped files to downloads."""

import shlex
import time
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import sidelong
from sidelong.app.guards import MOST_BYTES
from sidelong.simulation import plant_copying
from sidelong.simulation.files import key_table, response_table

COMPILING = 300_000  # milliseconds, for a first screening on a busy machine
expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser, server):
    """The test fails on any script error, dialog, or request that leaves the server."""
    context, faults = browser.new_context(viewport={"width": 1200, "height": 800}), []
    own = (server.url, "blob:", "data:")
    context.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    context.on("weberror", lambda event: faults.append(event.error))
    context.on("dialog", lambda dialog: faults.append(dialog.message))
    context.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    page = context.new_page()
    page.goto(server.url)
    yield page
    context.close()
    assert faults == []


def made(seed, items=40):
    """A class of 40 in which one person copied nearly all of a middling sheet, and the two."""
    exam = sidelong.simulate(people=40, items=items, seed=seed).exam
    copier, source = exam.scores.argsort()[[5, 15]].tolist()
    exam = plant_copying(exam, [copier], [source], share=0.95, rng=np.random.default_rng(seed)).exam
    return response_table(exam), key_table(exam), exam.ids[copier], exam.ids[source]


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(content if isinstance(content, str) else content.write_csv())
    return [folder / name for name in files]


def drop(page, paths):
    """As the desktop does, so that folders work too."""
    page.evaluate("scrollTo(0, 0)")
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [*map(str, paths)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 300, "data": data})


def screen(page):
    page.get_by_role("button", name="Screen", exact=True).click()
    page.wait_for_url("**/report", timeout=COMPILING)


def go(page, tab):
    page.get_by_label("Sidelong").get_by_role("link", name=tab, exact=True).click()


def download(page, button):
    with page.expect_download(timeout=COMPILING) as started:
        page.get_by_role("button", name=button).first.click()
    return started.value.path()


def everything(page, folder):
    go(page, "Downloads")
    with ZipFile(download(page, "Download everything")) as archive:
        archive.extractall(folder)
    return folder


def tables(folder):
    found = {path.name: path.read_text() for path in folder.glob("*.csv")}
    assert {"pairs.csv", "people.csv", "items.csv"} <= set(found)
    return found


def repeated(page, unpacked, run, monkeypatch):
    """The tables that the command on the page gives."""
    program, *arguments = shlex.split(page.locator("#command").inner_text())
    monkeypatch.chdir(unpacked / "files")
    code, printed = run(*arguments)
    assert (program, code) == ("sidelong", 0), printed
    return tables(unpacked / "files" / "sidelong-results")


def test_one_exam_from_dropped_files_to_a_case_file(page, tmp_path, run, monkeypatch):
    answers, key, copier, source = made(seed=1)
    # The column called "id" numbers the scans; the students are in the next.
    answers = answers.rename({"id": "who"}).with_row_index("id", 7001)
    drop(page, written(tmp_path, {"Mid-term é.csv": answers, "key.csv": key}))
    expect(page.locator(".facts")).to_contain_text("known by “id”: 7001")
    page.get_by_label("Column 2, who").select_option("Id")
    expect(page.locator(".facts")).to_contain_text("known by “who”")
    page.get_by_text("Questions: see the key").click()
    page.get_by_label("Leave out q3", exact=True).check()
    expect(page.locator(".exam > summary")).to_contain_text("40 people, 39 questions")
    screen(page)
    expect(page.locator("main h1")).to_have_text("1 pair flagged, involving 2 people")
    page.locator("#lookup input").fill(copier)
    expect(page.locator("#lookup li")).to_contain_text("Flagged.")

    go(page, "Case files")
    staff = download(page, f"Staff\u2019s copy of the case file for {copier}").read_text()
    student = download(page, f"Student\u2019s copy of the case file for {copier}").read_text()
    assert (copier in staff, source in staff) == (True, True)
    assert (copier in student, source in student) == (True, False)

    unpacked = everything(page, tmp_path / "unpacked")
    options = ["--key", "key.csv", "--id-column", "who", "--drop", "q3", "--out", "typed"]
    assert run("screen", "Mid-term é.csv", *options)[0] == 0
    assert tables(unpacked / "results") == tables(tmp_path / "typed")
    assert repeated(page, unpacked, run, monkeypatch) == tables(tmp_path / "typed")

    with ZipFile(download(page, "Download the anonymised result")) as archive:
        assert "anonymised/report.html" in archive.namelist()
        assert not any(copier.encode() in archive.read(name) for name in archive.namelist())
        pairs = pl.read_csv(archive.read("anonymised/pairs.csv")).filter("flagged")
    with ZipFile(download(page, "Download who has which code")) as archive:
        codes = pl.read_csv(archive.read("private/screening-codes.csv"))
    named = codes.filter(pl.col("code").is_in(pairs["id_a", "id_b"].row(0)))
    assert set(named["id"]) == {copier, source}


def test_a_course_from_a_dropped_folder_to_a_case_file(page, tmp_path, run, monkeypatch):
    answers, key, copier, _ = made(seed=2, items=45)
    quizzes = [answers.select("id", *key["item"][n : n + 15]) for n in (0, 15, 30)]
    files = {
        "week1.csv": quizzes[0],
        "week1_key.csv": key[:15],
        "week2/responses.csv": quizzes[1],
        "week2/key.csv": key[15:30],
        "week3.csv": quizzes[2].rename({"id": "who"}).with_row_index("id", 7001),
        "right ones.csv": key[30:],
    }
    written(tmp_path / "term", files)
    drop(page, [tmp_path / "term"])
    expect(page.locator("#cautions")).to_contain_text("Choose the exam that right ones.csv goes")
    expect(page.get_by_role("button", name="Screen", exact=True)).to_be_disabled()
    page.get_by_label("The exam that right ones.csv goes with").select_option(label="for week3.csv")
    expect(page.locator("#together")).to_contain_text("3 exams of 80 people")
    page.locator("summary", has_text="week3.csv").click()
    page.get_by_label("Column 2, who").select_option("Id")
    expect(page.locator("#together")).to_contain_text("3 exams of 40 people")
    screen(page)
    go(page, "Case files")
    assert "week3" in download(page, f"Staff\u2019s copy of the case file for {copier}").read_text()

    unpacked = everything(page, tmp_path / "unpacked")
    clean = {"week2 responses.csv": quizzes[1], "week3.csv": quizzes[2], "week1.csv": quizzes[0]}
    clean |= {f"week{n + 1}_key.csv": key[15 * n : 15 * n + 15] for n in range(3)}
    written(tmp_path / "clean", clean)
    assert run("screen", "clean", "--out", "typed")[0] == 0
    assert tables(unpacked / "results") == tables(tmp_path / "typed")
    assert repeated(page, unpacked, run, monkeypatch) == tables(tmp_path / "typed")


def test_times_first_answers_and_a_posted_sheet_can_be_dropped(page, tmp_path, run):
    answers, key, *_ = made(seed=3)
    seconds = np.random.default_rng(3).lognormal(3, 0.4, (40, 40)).round(1)
    times = answers.select("id").hstack(pl.DataFrame(seconds, answers.columns[1:], orient="row"))
    sides = {"key": key, "times": times, "first-answers": answers.with_columns(q1=pl.lit("A"))}
    sides["posted"] = key.with_columns(pl.col("key").reverse())
    drop(page, written(tmp_path, {f"{n}.csv": t for n, t in (sides | {"quiz": answers}).items()}))
    expect(page.locator(".facts")).to_contain_text("Erased")
    screen(page)
    options = [word for name in sides for word in (f"--{name}", f"{name}.csv")]
    assert run("screen", "quiz.csv", *options, "--out", "typed")[0] == 0
    assert tables(everything(page, tmp_path / "all") / "results") == tables(tmp_path / "typed")
    expect(page.locator("#command")).to_contain_text("--posted posted.csv")


def test_a_bad_file_a_reload_and_a_second_tab_lose_no_work(page, server, tmp_path):
    answers, key, *_ = made(seed=4)
    behind = page.context.new_page()
    drop(page, written(tmp_path, {"quiz.csv": answers}))
    expect(page.locator(".facts")).to_contain_text("nobody has a score")
    behind.goto(server.url)
    page.get_by_label("Typed key").fill("".join(key["key"]))
    page.reload()
    expect(page.locator(".facts")).to_contain_text("40 questions scored")
    behind.get_by_label("Column 2, q1", exact=True).select_option("Left out")
    expect(behind.locator(".facts")).to_contain_text("39 questions scored")

    totals = "id,name,total\n1,Ann,17\n2,Bo,12\n3,Cy,19\n"
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(MOST_BYTES + 1)
    drop(page, [*written(tmp_path, {"totals.csv": totals}), tmp_path / "huge.csv"])
    expect(page.locator("#alert")).to_contain_text("huge.csv is larger than 500 MB")
    message = page.locator(".exam .caution")
    expect(message).to_contain_text("No items were found in totals.csv")
    expect(message).to_contain_text('the "Columns of answers" setting')
    assert "--" not in message.inner_text()
    page.get_by_label("Remove totals.csv").click()
    expect(page.locator(".exam > summary")).to_have_count(1)
    expect(page.locator(".facts")).to_contain_text("39 questions scored")
    expect(page.get_by_role("button", name="Screen", exact=True)).to_be_enabled()


def test_a_key_row_and_a_column_that_is_no_question_can_be_pointed_out(page, tmp_path):
    rows = [
        f"{n:03},{'AB'[n % 2]},{'ABC'[n % 3]},{'ABCD'[n % 4]},{'CA'[n // 6]}" for n in range(12)
    ]
    drop(page, written(tmp_path, {"quiz.csv": "\n".join(["id,Q0,Q1,Q2,Q3", *rows])}))
    page.get_by_label("Typed key").fill("ABC")
    page.keyboard.press("Enter")
    expect(page.locator(".exam .caution")).to_contain_text("The key has 3 answers")
    page.get_by_label("Column 2, Q0").select_option("Detail")
    expect(page.locator(".facts")).to_contain_text("3 questions scored")
    page.get_by_role("button", name="Undo my corrections").click()
    expect(page.get_by_label("Typed key")).to_have_value("")
    page.get_by_label("Row 2 is the key").check()
    expect(page.locator(".exam > summary")).to_contain_text("11 people, 4 questions")
    expect(page.locator(".facts")).to_contain_text("4 questions scored")


def test_a_scanner_file_is_shown_under_a_ruler_beside_the_setting_that_it_needs(page, tmp_path):
    lines = [f"9000{n:02}{'ABCDDCBA'[n % 4 :][:5]}" for n in range(12)]
    lines = [f"{'AL LI' if n % 2 else 'BO':8}{line}" for n, line in enumerate(lines)]
    drop(page, written(tmp_path, {"scan.dat": "\n".join(lines)}))
    expect(page.locator("pre")).to_contain_text(lines[1])
    page.get_by_label("Fixed width").fill("id=9-14,answers=15-19")
    page.keyboard.press("Enter")
    expect(page.locator(".exam > summary")).to_contain_text("12 people, 5 questions")
    expect(page.locator(".exam > summary")).to_be_focused()
    expect(page.get_by_label("Fixed width")).to_have_value("id=9-14,answers=15-19")


def test_screening_again_with_other_settings_says_what_becomes_of_the_promise(page, tmp_path):
    answers, key, *_ = made(seed=5)
    drop(page, written(tmp_path, {"quiz.csv": answers, "key.csv": key}))
    for _ in range(2):
        screen(page)
        expect(page.locator(".bar .caution")).to_have_count(0)
        go(page, "Files")
    page.get_by_label("Chance of a false flag").select_option(label="At most 5%")
    expect(page.locator("#cautions")).to_contain_text("up to 6%, not 5%")
    go(page, "Report")
    expect(page.locator(".bar")).to_contain_text("have changed since this result")
    go(page, "Files")
    screen(page)
    expect(page.locator(".bar .caution")).to_contain_text("screened in 2 different ways")
    saved = everything(page, tmp_path / "all") / "results" / "report.html"
    assert "up to 6%, not 5%" in saved.read_text()


@pytest.fixture(scope="module")
def large():
    """Answers that take some seconds to screen."""
    return response_table(sidelong.simulate(people=100_000, items=40, seed=6).exam).write_csv()


def test_a_screening_shows_progress_and_can_be_cancelled(page, tmp_path, large):
    drop(page, written(tmp_path, {"large.csv": large}))
    page.get_by_role("button", name="Screen", exact=True).click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled. Your files")).to_be_visible()
    expect(page.locator(".facts")).to_contain_text("100,000")
    expect(page.get_by_role("link", name="Report")).to_have_count(0)


def test_stopping_in_the_middle_of_a_screening_is_quiet(serving, tmp_path, large, capfd):
    with serving(tmp_path) as server:
        server.add("large.csv", large)
        server.ask("screen", {})
        while "Comparing pairs" not in (answer := server.ask("progress")).text:
            assert answer.status == 200
            time.sleep(0.1)
        server.process.terminate()
        assert (server.process.wait(120), server.private_folders) == (0, [])
    assert "Traceback" not in capfd.readouterr().err


def test_users_text_stays_text_and_two_people_can_be_compared(page, tmp_path):
    answers, key, copier, source = made(seed=7)
    markup = '"><img src=x onerror=alert(1)>'
    answers = answers.with_columns(id=pl.col("id") + markup, name=pl.col("id") + " <img>Li")
    answers = answers.rename({"q1": markup})
    files = {
        "<img src=x>.csv": answers,
        "key.csv": key.with_columns(item=pl.col("item").replace("q1", markup)),
    }
    drop(page, written(tmp_path, files))
    expect(page.locator(".facts")).to_contain_text(markup)
    expect(page.locator("img")).to_have_count(0)
    screen(page)
    go(page, "Case files")
    page.get_by_label("Look up a person").fill(copier)
    page.keyboard.press("Enter")
    expect(page.locator("#found")).to_contain_text(f"{copier} <img>Li ({copier}{markup}): Flagged.")
    expect(page.locator("img")).to_have_count(0)
    go(page, "Compare")
    page.get_by_label("Suspected copier").fill(copier)
    page.get_by_label("Suspected source").fill("<img>")
    page.keyboard.press("Enter")
    expect(page.locator("main .caution")).to_contain_text("'<img>'", timeout=COMPILING)
    expect(page.locator("img")).to_have_count(0)
    page.get_by_label("Suspected source").fill(source)
    page.keyboard.press("Enter")
    page.wait_for_url("**/pair", timeout=COMPILING)
    expect(page.locator("h1")).to_contain_text(source)
    page.get_by_role("link", name="Download this page").click()
    assert "&lt;img&gt;Li" in download(page, "Download their page").read_text()


def tab_to(page, control, most=30):
    for _ in range(most):
        page.keyboard.press("Tab")
        if control.evaluate("control => control === document.activeElement"):
            return
    pytest.fail(f"{most} presses of Tab do not reach {control}")


def test_the_demo_works_by_keyboard_at_phone_width(page):
    def press(role, name):
        tab_to(page, page.get_by_role(role, name=name).first)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.keyboard.press("Enter")

    page.set_viewport_size({"width": 360, "height": 740})
    press("button", "Try the demo")
    expect(page.locator(".facts")).to_contain_text("60 questions scored")
    column = page.get_by_label("Column 2, q1", exact=True)
    tab_to(page, column)
    for key in ("ArrowDown", "ArrowDown", "Enter"):  # past "Id", which must leave no trace
        page.keyboard.press(key)
    expect(page.locator(".facts")).to_contain_text("59 questions scored")
    expect(page.locator(".facts")).to_contain_text("known by “id”")
    expect(column).to_be_focused()
    for _ in range(2):
        page.keyboard.press("Shift+Tab")
    expect(page.get_by_role("link", name="Skip the table")).to_be_focused()
    page.keyboard.press("Enter")
    press("button", "Screen")
    page.wait_for_url("**/report", timeout=COMPILING)
    press("link", "Case files")
    page.wait_for_url("**/people")
    with page.expect_download() as started:
        press("button", "Student\u2019s copy")
    assert started.value.suggested_filename.endswith("for student.html")
