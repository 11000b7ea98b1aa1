"""A course exam by exam: what each could show, and which carry a pair's evidence."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from sidelong.decide.findings import Findings
from sidelong.report import overview, words
from sidelong.report.cases import Case
from sidelong.report.pages import Cell, PageTable, Section
from sidelong.report.sections.tables import Block, section_of
from sidelong.wording import listing
from sidelong.wording.counting import counted

_MOST_PAIRS = 50
_MOST_OF_IT = 0.8


def in_report(found: Findings) -> Section | None:
    if len(found.course.exams) == 1:
        return None
    return section_of("course", "Exam by exam", [*_carriers(found), *_reach(found)], folded=True)


def in_case(case: Case) -> Section | None:
    if len(case.ids) != 2:
        return None
    title = "Exam by exam" if len(case.course.exams) > 1 else "The later attempt"
    return section_of("course", title, [*_by_exam(case), *_attempts(case)])


def _carriers(found: Findings) -> Iterator[Block]:
    pairs = overview.flagged_pairs(found).head(_MOST_PAIRS)
    if "pair_exams" not in found.details or pairs.is_empty():
        return
    rows = []
    for id_a, id_b in pairs["id_a", "id_b"].rows():
        exams = _of_pair(found.details["pair_exams"], id_a, id_b)
        each = (f"{row['exam']}: {_same(row)}" for row in exams.iter_rows(named=True))
        cells = [Cell(listing(_carrying(exams))), Cell("; ".join(each))]
        rows.append([Cell(f"{id_a} and {id_b}", names=True), *cells])
    columns = dict.fromkeys(("Pair", "Most of the evidence is in", "Same answers"), "")
    yield "Where the agreement of each flagged pair lies.", PageTable(columns, rows)


def _reach(found: Findings) -> Iterator[Block]:
    rows = []
    for exam in found.course.exams:
        theirs = found.sensitivity.filter(exam=exam.name)
        theirs = theirs.filter(pl.col("placement") == pl.col("placement").last())
        items = overview.items_each(exam)
        if theirs.is_empty():
            needed, caught = "not screened", None
        else:
            share = overview.least_sensitive(theirs, "placement")["scattered_share"][0]
            needed = "all are too few" if share is None else f"{round(share * items)} of {items}"
            caught = words.percent(theirs["identical_caught"].to_numpy().min())
        rows.append(
            [Cell(each) for each in (exam.name, f"{exam.n_people:,}", items, needed, caught)]
        )
    numbers = ("People", "Items", "Copied answers needed", "Identical sheets caught")
    sentence = (
        "What the test of each exam alone could have shown, among all pairs. The answers needed "
        "are those that give an even chance of a flag."
    )
    yield sentence, PageTable({"Exam": "", **dict.fromkeys(numbers, "number")}, rows)
    if "course_reach" in found.details:
        copied = found.details["course_reach"].rows()
        rows = [
            [Cell(counted(count, "exam")), Cell(words.percent(share))] for count, share in copied
        ]
        sentence = "What the exams could have shown together, in simulation."
        yield sentence, PageTable({"A pair who copied the whole of": "", "Caught": "number"}, rows)


def _by_exam(case: Case) -> Iterator[Block]:
    if "pair_exams" not in case.tables:
        return
    exams = _of_pair(case.tables["pair_exams"], *case.ids)
    known = {row["exam"]: row for row in exams.iter_rows(named=True)}
    rows = []
    for exam in case.course.exams:
        if (row := known.get(exam.name)) is None:
            rows.append([Cell(exam.name), Cell("not compared"), *[Cell(None)] * 5])
            continue
        expected, placement = row["expected_matches"], row["placement"]
        cells = (
            Cell(exam.name),
            Cell(_same(row), under="printed letters" if row["by_letters"] else None),
            Cell(None if expected is None else words.amount(expected)),
            Cell(row["shared_wrong"]),
            Cell(words.one_in(10 ** max(row["log10_p"], -300), "honest pairs")),
            Cell(words.percent(row["share"]) if exams["share"].sum() else None),
            Cell(placement and words.sat(placement)),
        )
        rows.append(list(cells))
    numbers = (
        f"Same {case.terms.answers}",
        "Expected",
        f"Same {case.terms.wrong}",
        "In this exam alone",
        "Part of the evidence",
    )
    carrying = _carrying(exams)
    sentence = (
        (f"Most of the evidence is in {listing(carrying)}. " if carrying else "")
        + "An exam with few items shows little by itself; the chance above is for all of them "
        "together. A large part does not prove that this very exam was copied."
    )
    yield sentence, PageTable({"Exam": "", **dict.fromkeys(numbers, "number"), "The two": ""}, rows)


def _attempts(case: Case) -> Iterator[Block]:
    if "attempts" not in case.tables:
        return
    shown = case.show_key and not case.copy.hide_questions
    for sheets in _of_pair(case.tables["attempts"], *case.ids).partition_by("exam"):
        first = sheets.row(0, named=True)
        exam = next(each for each in case.course.exams if first["exam"] in (None, each.name))
        who = [
            f"{case.call(first[f'id_{end}'])}, attempt {first[f'attempt_{end}']}" for end in "ab"
        ]
        rows = []
        for row in sheets.iter_rows(named=True):
            answers = row["answer_a"], row["answer_b"]
            outcome = "blank" if None in answers else "different"
            if answers[0] == answers[1] is not None:
                marked = case.show_key and exam.keys is not None
                outcome = "same" + marked * (" right" if row["right_a"] else " wrong")
            texts = case.item(row["item"], exam), *(each if shown else None for each in answers)
            rows.append(
                [*(Cell(each and words.clipped(each, 220)) for each in texts), Cell(outcome)]
            )
        same = (sheets["answer_a"] == sheets["answer_b"]).sum()
        sentence = (
            f"{first['exam'] + ': ' if first['exam'] else ''}These two sheets agree on {same} of "
            f"{len(sheets)} items. Attempt 1 is the one that counts."
        )
        yield sentence, PageTable(dict.fromkeys(("Item", *who, "Match"), ""), rows)


def _of_pair(table: pl.DataFrame, *ids: str) -> pl.DataFrame:
    return table.filter(pl.col("id_a").is_in(ids), pl.col("id_b").is_in(ids))


def _carrying(exams: pl.DataFrame) -> list[str]:
    """The fewest exams that hold most of the evidence, in their order."""
    share = pl.col("share")
    ranked = exams.with_row_index().sort("share", descending=True, maintain_order=True)
    needed = ranked.filter(share > 0, share.cum_sum() - share < _MOST_OF_IT)
    return needed.sort("index")["exam"].to_list()


def _same(row: dict[str, Any]) -> str:
    return f"{row['matches']} of {row['both_answered']}"
