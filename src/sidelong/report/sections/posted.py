"""Posted sheets: who is closest to each, and in a case file the answers against it."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from sidelong.decide.findings import Findings
from sidelong.report import words
from sidelong.report.cases import Case, version_of
from sidelong.report.pages import Cell, PageTable, Section
from sidelong.report.sections.tables import Block, section_of
from sidelong.wording.counting import counted, people

_NOTABLE = -2  # log10 p
_MOST_SHOWN, _MOST_IN_GROUP = 200, 50


def in_report(found: Findings) -> Section | None:
    if "posted" not in found.details:
        return None
    table = found.details["posted"].join(found.people.select("id", "flagged"), on="id")
    blocks = []
    for (number, exam), theirs in table.sort("sheet").group_by(
        "sheet", "exam", maintain_order=True
    ):
        close = theirs.filter(pl.col("log10_p") <= _NOTABLE).sort("log10_p", "id")
        sentence = (
            f"Sheet {number}{f' ({exam})' if exam else ''} was held against {people(len(theirs))}. "
            f"Of them, {len(close):,} came as close to it as at most 1 honest person in 100 does. "
            "Only those who are marked as flagged are."
        )
        rows = [
            [
                Cell(row["id"], names=True),
                *_counts(row),
                Cell("flagged" if row["flagged"] else None),
            ]
            for row in close.head(_MOST_SHOWN).iter_rows(named=True)
        ]
        blocks.append((sentence, PageTable({"Person": "", **_COUNTS, "Result": ""}, rows)))
    return section_of("posted", "Posted sheets", blocks, folded=True)


def in_case(case: Case) -> Section | None:
    if "posted" not in case.tables:
        return None
    subjects = pl.col("id").is_in(case.subjects[:_MOST_IN_GROUP])
    close = case.tables["posted"].filter(subjects, pl.col("log10_p") <= _NOTABLE)
    return section_of("posted", "Against the posted sheet", _blocks(case, close))


def _blocks(case: Case, close: pl.DataFrame) -> Iterator[Block]:
    for (number,), theirs in close.sort("sheet", "log10_p").group_by("sheet", maintain_order=True):
        rows = theirs.rows(named=True)
        sentence = (
            f"Posted sheet {number} has {counted(rows[0]['wrong_on_sheet'], 'wrong answer')}. It "
            "is mostly those that count. Whoever wrote the sheet will match it too, whether or not "
            "they passed it on."
        )
        cells = [[Cell(case.call(row["id"])), *_counts(row)] for row in rows]
        yield sentence, PageTable({"Person": "", **_COUNTS}, cells)
        if len(case.subjects) == 1:
            yield "The posted answers, beside this person's:", _beside(case, rows[0])


def _beside(case: Case, row: dict[str, Any]) -> PageTable:
    sheets = case.records.sheets_of(row["id"]).values()
    sheet = next(each for each in sheets if row["exam"] in (None, each.exam.name))
    exam, version = sheet.exam, pl.col("version")
    posted = case.tables["posted_sheets"].filter(
        version.is_null() | version.eq_missing(version_of(sheet)), sheet=row["sheet"]
    )
    rows = []
    for name, answer, wrong in posted.select("item", "answer", "wrong").rows():
        item = exam.items.index(name)
        given = exam.answers[sheet.row, item]
        label = exam.options[item][given] if given >= 0 else None
        outcome = "blank" if label is None else "same" if label == answer else "different"
        shown = case.show_key and not case.copy.hide_questions  # a posted sheet is nearly the key
        labels = [words.clipped(text, 220) if shown and text else None for text in (answer, label)]
        rightness = (
            ("wrong" if wrong else "right") if case.show_key and exam.keys is not None else None
        )
        rows.append(
            [
                Cell(each)
                for each in (words.clipped(case.item(name, exam), 220), *labels, outcome, rightness)
            ]
        )
    return PageTable(
        dict.fromkeys(("Item", "Posted", "Given", "Match", "The posted answer is"), ""), rows
    )


_COUNTS = dict.fromkeys(("Same answers", "Same wrong answers", "As close by chance"), "number")


def _counts(row: dict[str, Any]) -> list[Cell]:
    return [
        Cell(f"{row['matches']} of {row['answered']}"),
        Cell(f"{row['shared_wrong']} of {row['wrong_on_sheet']}"),
        Cell(words.one_in(10 ** max(row["log10_p"], -300), "honest people")),
    ]
