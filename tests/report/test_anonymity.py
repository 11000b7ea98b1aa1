"""Nothing that anybody typed survives anonymising."""

import base64
import gzip
import re
import zipfile
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import sidelong
from sidelong.data.course import Course
from sidelong.data.notes import Note
from sidelong.report.anonymity import Aliases
from sidelong.simulation import plant_copying

MARK = "zq"  # in every text of the input, and in no word of Sidelong's
SHAPES = ["zq{}", "Zq'{} O\"x", "{}.zq@zq.test", "zq {} é, ü", "=zq{}", "zq{}" + " long" * 20]


def all_text(folder):
    """The names and contents of all files, unpacked, but for checksums."""
    parts = []
    for path in filter(lambda each: each.is_file(), folder.rglob("*")):
        content = path.read_bytes()
        if path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as book:
                content = b"".join(map(book.read, book.namelist()))
        content = re.sub(
            rb'data-roll="(.*?)"', lambda m: gzip.decompress(base64.b64decode(m[1])), content
        )
        parts += [path.name, re.sub("sha256-[^']+", "", content.decode())]
    return "\n".join(parts)


def typed_class(folder, seed):
    """Files whose every id, name, heading, answer, room, version and file name is marked."""
    rng = np.random.default_rng(seed)

    def texts(what, count):
        return [rng.choice(SHAPES).format(f"{what}{number}") for number in range(count)]

    exam = sidelong.simulate(people=40, items=40, seed=seed).exam
    exam = plant_copying(exam, [1, 2, 3, 9], [0, 0, 0, 8], share=1.0, rng=rng).exam
    ids, names, items = texts("id", 40), texts("name", 40), texts("item", 40)
    options = np.array([f"zq option {letter}" for letter in "abcde"])
    answers = np.where(np.arange(40)[:, None] == 20, "", options[exam.answers])
    table = pl.DataFrame(answers, items, orient="row").with_columns(
        id=pl.Series(ids), name=pl.Series(names), **{"zq typed": pl.Series(texts("typed", 40))}
    )
    table = table.with_columns(room=pl.Series(texts("room", 4) * 10))
    table = pl.concat([table, table.tail(1)]).with_row_index("attempt", 1)
    table.write_excel(folder / "zq answers.xlsx", worksheet="zq sheet")
    key = {"item": [*items, "zq typed"], "key": [*options[exam.key.argmax(axis=1)], "-"]}
    pl.DataFrame(key).write_csv(folder / "zq key.csv")
    row, seat = np.divmod(np.arange(41), 8)
    seats = {"id": [*ids, "zq absent"], "room": "zq hall", "row": row, "seat": seat}
    pl.DataFrame(seats).write_csv(folder / "zq seats.csv")
    return ids, items


@pytest.mark.parametrize("seed", range(2))
def test_no_id_name_or_typed_text_is_in_any_file_or_line(run, tmp_path, seed):
    ids, items = typed_class(tmp_path, seed)
    reading = ["--key", "zq key.csv", "--sheet", "zq sheet"]
    places = ["--group", "room", "--seats", "zq seats.csv"]
    pl.DataFrame({"item": items[:15]}).write_csv(tmp_path / "zq items.csv")
    commands = [
        ["screen", *places],
        ["compare", ids[0], ids[1], *places, "--index", "all", "--recoding", "none"],
        ["gain", "--suspect-items", "zq items.csv", "--group", "room"],
        ["people"],
        ["groups"],
        ["groups", "--method", "centres", "--group", "room"],
    ]
    for name, *options in commands[: None if seed == 0 else 2]:
        code, printed = run(
            name, "zq answers.xlsx", *options, *reading, "--out", name, "--anonymize"
        )
        assert code == 0 and "withheld" not in printed, printed
        found = re.search(
            f".{{0,60}}{MARK}.{{0,60}}", (printed + all_text(tmp_path / name)).lower()
        )
        assert not found, (name, found[0])
        assert MARK in all_text(tmp_path / f"{name}-private")
    assert list(tmp_path.glob("screen/students/*")) and list(tmp_path.glob("screen/cases/group*"))
    code, printed = run("compare", "zq answers.xlsx", ids[0], "zq nobody", *reading, "--anonymize")
    assert code == 2 and "Nobody has" in printed and MARK not in printed.lower()


def test_a_course_with_versions_and_times_is_anonymised(tmp_path):
    exams = {}
    for seed in range(2):
        exam = sidelong.simulate(people=40, items=30, seed=seed).exam
        exam = plant_copying(exam, [2], [0], share=1.0, rng=np.random.default_rng(0)).exam
        started = [datetime(2031, 5, 17) + timedelta(minutes=n) for n in range(40)]
        exams[f"zq quiz {seed}"] = replace(
            exam,
            ids="zq" + exam.ids,
            version=(np.arange(40) % 2).astype(np.int32),
            version_names=("zq red", "zq blue"),
            keys=exam.keys.repeat(2, 0),
            times=np.random.default_rng(seed).lognormal(3, 0.5, (40, 30)).astype(np.float32),
            sittings=pl.DataFrame({"started": started, "submitted": started[::-1]}),
        )
    result = sidelong.screen(exams)
    text = all_text(result.save(tmp_path / "out", anonymize=True))
    assert result.groups.height and not re.search(f"{MARK}|May 2031|2031-05", text)


def test_ties_do_not_betray_the_order_of_the_ids():
    exam = sidelong.simulate(people=60, items=60, seed=1).exam
    answers = exam.answers.copy()
    answers[1:12] = answers[exam.scores.argmin()]
    hidden = sidelong.screen(replace(exam, answers=answers)).anonymized()
    for _, tied in hidden.pairs.group_by("flagged", "p_adjusted", "group_p_adjusted", "log10_p"):
        assert tied["id_a", "id_b"].rows() == sorted(tied["id_a", "id_b"].rows())
    assert all(tied["id"].is_sorted() for _, tied in hidden.groups.group_by("group", "p_adjusted"))
    named = [note.people for note in hidden.notes if len(note.people) > 5]
    assert named and all(list(people) == sorted(people) for people in named)


def test_notes_keep_only_what_is_known_to_be_safe():
    exam = sidelong.simulate(people=5, items=5, seed=1).exam
    aliases = Aliases(Course.of_one(exam), ())
    absent = Note("left_out.absent", people=["Ann", exam.ids[0]], rows=[17, 18])
    hidden, withheld = aliases.notes([absent, "Ann was late."])
    assert set(hidden.people) == {"…", aliases.code(exam.ids[0])}
    assert "17" not in hidden and "Ann" not in hidden and "1 note is withheld" in withheld
    table = aliases.table(pl.DataFrame({"remark": ["Ann", "ring"], "count": [1, 2]}))
    assert table.rows() == [("…", 1), ("ring", 2)]


def test_codes_ignore_row_order_and_are_nobodys_id_and_cannot_be_had_from_the_class_list():
    def mapping(exam):
        return Aliases(Course.of_one(exam), ()).mapping

    exam = sidelong.simulate(people=40, items=10, seed=1).exam
    order = mapping(exam)["id"].to_list()
    assert order == mapping(exam.take_people(np.arange(40)[::-1]))["id"].to_list() != sorted(order)
    assert order != mapping(replace(exam, answers=exam.answers[::-1]))["id"].to_list()
    alike = mapping(replace(exam, ids=mapping(exam)["code"]))
    assert not {*alike["code"]} & {*alike["id"]}


def test_anonymised_results_map_back(hostile_run):
    result, _ = hostile_run
    hidden = result.anonymized()
    real = pl.col("id").replace(*hidden.aliases.mapping["code", "id"])
    kept = pl.exclude("name", "centre", "reasons", "review_rank")
    assert (
        hidden.people.with_columns(real).sort("id").select(kept).equals(result.people.select(kept))
    )
    assert {*hidden.aliases.labels.filter(what="place")["text"]} == {*result.people["centre"]}
    scores = dict(hidden.people["id", "score"].rows())
    for pair in hidden.pairs.rows(named=True):
        assert pair["id_a"] < pair["id_b"] and scores[pair["id_a"]] == pair["score_a"]


def test_an_anonymised_save_leaves_no_page_of_a_named_one_and_warns_of_other_files(
    run, demo_run, tmp_path
):
    result, folder = demo_run
    result.save(tmp_path / "out")
    (tmp_path / "out/mine.txt").write_text("notes")
    files = [folder / "responses.csv", "--key", folder / "key.csv"]
    _, printed = run("screen", *files, "--out", "out", "--anonymize")
    assert "also holds 1 file" in printed and "mine.txt" in printed
    assert not re.search(r"\bS\d{3}\b", all_text(tmp_path / "out"))
