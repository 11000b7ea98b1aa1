"""In a case file: when each person sat the exam, and how long they took on each item."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np
import polars as pl

from sidelong.report import words
from sidelong.report.cases import Case, Sheet
from sidelong.report.pages import Cell, PageTable, Section
from sidelong.report.sections.tables import Block, section_of

_MOST_PEOPLE = 50
_USUAL_AMONG = 500


def in_case(case: Case) -> Section | None:
    return section_of("times", "Times", [*_sittings(case), *_on_items(case)])


def _sittings(case: Case) -> Iterator[Block]:
    """Another person's clock times could tell a student who they are, so only gaps are given."""
    rows, several = [], len(case.course.exams) > 1
    theirs = {id_: case.records.sheets_of(id_) for id_ in case.ids[:_MOST_PEOPLE]}
    for number, exam in enumerate(case.course.exams):
        first = None
        for id_, sheets in theirs.items():
            if exam.sittings is None or number not in sheets:
                continue
            moments = exam.sittings.select("started", "submitted").row(sheets[number].row)
            if any(moments):
                gaps = map(_gap, moments, first or (None, None), strict=True)
                cells = [
                    Cell(f"{moment:%Y-%m-%d %H:%M:%S}", under=gap)
                    if moment and not (case.copy.for_student and not case.names(id_))
                    else Cell(gap)
                    for moment, gap in zip(moments, gaps, strict=True)
                ]
                rows.append([Cell(exam.name if several else None), Cell(case.call(id_)), *cells])
                first = first or moments
    if rows:
        sentence = (
            "Sitting at the same time is no evidence by itself: friends start together, and many "
            "submit at the deadline."
        )
        columns = dict.fromkeys(("Exam", "Person", "Started", "Submitted"), "")
        yield _in_company(case) + sentence, PageTable(columns, rows)


def _in_company(case: Case) -> str:
    for row in _of_pair(case, "same_time"):
        return f"The two sat {row['together']} of {row['both_sat']} exams at the same time. "
    return ""


def _gap(moment: datetime | None, first: datetime | None) -> str | None:
    if moment is None or first is None:
        return None
    seconds = (moment - first).total_seconds()
    units = ((86_400, "days"), (3_600, "h"), (60, "min"))
    size, unit = next((each for each in units if abs(seconds) >= 2 * each[0]), (1, "s"))
    return f"{abs(seconds) / size:,.0f} {unit} {'earlier' if seconds < 0 else 'later'}"


def _on_items(case: Case) -> Iterator[Block]:
    for row in _of_pair(case, "pair_times"):
        sentence = (
            f"{row['exam'] + ': ' if row['exam'] else ''}Of {row['matched_screens']} timed "
            f"questions that the two answered alike, their times were within 30% of each other on "
            f"{row['in_step']}. Working alone, about {words.amount(row['expected_in_step'])} "
            "would be. The parts of one question count once."
        )
        first, second = (case.records.sheets_of(id_) for id_ in case.ids)
        for number in first.keys() & second.keys():
            if row["exam"] in (None, case.course.exams[number].name):
                yield sentence, _seconds(case, first[number], second[number])


def _seconds(case: Case, first: Sheet, second: Sheet) -> PageTable | None:
    """Only for the pairs whose flag rests on times, which keeps other case files small."""
    exam, rows = first.exam, [first.row, second.row]
    if exam.times is None or not (case.link and case.link.rests_on == "times"):
        return None
    usual = pl.DataFrame(exam.times[:_USUAL_AMONG], orient="row").fill_nan(None).median().row(0)
    ours, theirs = exam.answers[rows]
    headings = [f"Seconds, {case.call(id_)}" for id_ in case.ids]
    columns = {"Item": "", "Answers": "", **dict.fromkeys([*headings, "Median"], "number")}
    return PageTable(
        columns,
        [
            [
                Cell(words.clipped(case.item(name, exam), 220)),
                Cell("same" if ours[item] == theirs[item] >= 0 else "different"),
                *(
                    Cell(f"{seconds:,.0f}" if seconds and np.isfinite(seconds) else None)
                    for seconds in (*exam.times[rows, item], usual[item])
                ),
            ]
            for item, name in enumerate(exam.items)
        ],
    )


def _of_pair(case: Case, name: str) -> Iterator[dict]:
    if len(case.ids) == 2 and name in case.tables:
        both = pl.col("id_a").is_in(case.ids) & pl.col("id_b").is_in(case.ids)
        yield from case.tables[name].filter(both).iter_rows(named=True)
