"""The page on one pair. It is given nothing that names anybody else."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from sidelong.data.exam import Exam
from sidelong.report import words
from sidelong.report.charts import crowd_chart
from sidelong.report.pages import Cell, Table, notebook_view, page, render
from sidelong.report.sheets import (
    DIFFERENT,
    LONG_RUN,
    NOT_COMPARED,
    SAME,
    SAME_RIGHT,
    SAME_WRONG,
    Answers,
    Sheets,
    runs_of_matches,
)
from sidelong.report.svg import Figure
from sidelong.statistics.pairs import INDICES

_SHORTEST_MARKED_RUN = 5
_GRID_LABEL, _GRID_ITEM = 3, 5  # characters that fit a cell of the grid
_GRID_MARKS = {None: "-", "double mark": "*", "not shown": "/"}
_STYLES = {SAME_RIGHT: "r", SAME_WRONG: "w", SAME: "s"}
_MOST_COUNTED = 999  # among more people, shares are shown in place of counts


class Chance(NamedTuple):
    """What the deciding test says of a pair."""

    p_adjusted: float
    log10_p: float
    pairs_compared: int
    kind: str
    expected_matches: float


class IndexValue(NamedTuple):
    name: str
    statistic: float | None
    log10_p: float | None
    reversed_log10_p: float | None = None


@dataclass(frozen=True)
class Case:
    """Two rows of one version's sheets, and what was found about them."""

    sheets: Sheets
    rows: tuple[int, int]
    chance: Chance | None
    indices: Sequence[IndexValue]
    flagged_at: float | None = None  # the alpha of the screening; None for a pair asked about
    decided_by: str | None = None
    placement: str | None = None
    group_size: int = 2
    places_counted: bool = False
    remarks: Sequence[str] = ()

    @property
    def ids(self) -> list[str]:
        return [self.sheets.exam.ids[row] for row in self.rows]


class Person(NamedTuple):
    id: str
    name: str | None
    score: int | None
    seat: str | None


class Crowd(NamedTuple):
    """Everybody else's agreement with one of the two."""

    name: str
    figure: Figure
    others: int
    as_many: int  # those who share at least as many as the partner does


def pair_page(case: Case, body: Markup | None = None) -> str:
    return page(f"Two answer sheets: {' and '.join(case.ids)}", body or pair_body(case))


def pair_notebook_view(case: Case) -> str:
    sentences = [*case.remarks, "Agreement does not show who copied, or that anybody did."]
    if case.chance:
        sentences.insert(
            0,
            f"By chance alone, a pair this alike is {words.one_in(case.chance.p_adjusted)} of this "
            f"size. Named beforehand, it is {words.one_in(10**case.chance.log10_p, 'pairs')}.",
        )
    figures = [crowd.figure for crowd in crowds(case)]
    return notebook_view(" and ".join(case.ids), sentences, [index_table(case)], figures)


def pair_body(case: Case) -> Markup:
    exam, answers = case.sheets.exam, case.sheets.side_by_side(*case.rows)
    tally, runs = Counter(each.agreement for each in answers), runs_of_matches(answers)
    compared = len(answers) - tally[NOT_COMPARED]
    marked = [
        run for n, run in enumerate(runs) if len(run) >= (LONG_RUN if n else _SHORTEST_MARKED_RUN)
    ]
    counted, grid = exam.n_people - 2 <= _MOST_COUNTED, _for_grid(answers)
    return render(
        "pair.html",
        case=case,
        chance=case.chance,
        exam=exam,
        people=[_person(exam, row) for row in case.rows],
        compared=compared,
        matches=compared - tally[DIFFERENT],
        shared_wrong=tally[SAME_WRONG] if exam.keys is not None else None,
        longest_run=len(runs[0]),
        answers=grid or answers,
        in_grid=grid is not None,
        in_run={place for run in marked for place in range(run[0], run[-1] + 1)},
        counted=counted,
        unkeyed_matches=tally[SAME],
        styles=[_STYLES.get(each.agreement, "") for each in answers],
        others=[_others(each, counted) for each in answers],
        crowds=crowds(case, answers),
        indices=index_table(case),
        other_booklet=_saw_other_booklets(exam, case.rows),
    )


def crowds(case: Case, answers: list[Answers] | None = None) -> list[Crowd]:
    """Shared answers with each of the two, then shared wrong answers, where those can differ."""
    exam, (first, second) = case.sheets.exam, case.rows
    shared = [case.sheets.shared_with_others(*two) for two in ((first, second), (second, first))]
    if not shared[0].size:
        return []
    answers = answers or case.sheets.side_by_side(first, second)
    same = [each.agreement for each in answers if each.agreement not in (DIFFERENT, NOT_COMPARED)]
    measures = {"Same answers": len(same), "Same wrong answers": same.count(SAME_WRONG)}
    found = []
    for wrong, (measure, theirs) in enumerate(
        list(measures.items())[: 1 + (exam.keys is not None)]
    ):
        highest = max(theirs, *(int(each[wrong].max()) for each in shared))
        for id_, each in zip(case.ids, shared, strict=True):
            counts = np.bincount(each[wrong])
            title = f"{measure} as {words.clipped(id_, 26)}"
            figure = crowd_chart(counts, theirs, highest + 2 if wrong else exam.n_items, title)
            found.append(
                Crowd(
                    f"{measure.lower()} as {id_}", figure, each.shape[1], int(counts[theirs:].sum())
                )
            )
    return found


def index_table(case: Case) -> Table:
    both_ways = any(value.reversed_log10_p is not None for value in case.indices)
    columns = {"Index": "", "Value": "number", "p": "number"}
    if both_ways:
        columns["p, order reversed"] = "number"
    rows: list[Sequence[Cell]] = []
    for name, statistic, forth, back in case.indices:
        index = INDICES[name]
        value = "not defined" if statistic is None else f"{round(statistic, 2):g}"
        chances = [forth, back if index.directional else None][: 1 + both_ways]
        texts = index.title, value, *map(words.p_value, chances), index.statistic, index.citation
        rows.append([Cell(text) for text in texts])
    return Table(columns | {"The value is": "minor aside", "Published in": "minor aside"}, rows)


def _person(exam: Exam, row: int) -> Person:
    about = {} if exam.attributes is None else exam.attributes.row(row, named=True)
    seat = None
    if exam.seats is not None:
        places = exam.seats.select("room", "row", "seat").row(row, named=True)
        seat = ", ".join(f"{what} {at}" for what, at in places.items() if at not in (None, ""))
    name = about.get("name")
    score = None if exam.keys is None else int(exam.scores[row])
    return Person(exam.ids[row], None if name == exam.ids[row] else name, score, seat)


def _others(answers: Answers, counted: bool) -> str:
    """How many other people gave a shared answer that is not a right one."""
    if answers.agreement not in (SAME_WRONG, SAME) or answers.share is None:
        return ""
    return str(answers.others) if counted else words.percent(answers.share)


def _for_grid(answers: list[Answers]) -> list[Answers] | None:
    """The answers with names that fit a grid's cells, unless they are too long for one."""
    names = [each.item for each in answers]
    stems = {name.rstrip("0123456789") for name in names}
    start = len(stems.pop()) if len(stems) == 1 else 0  # "Question 12" is shown as 12
    short = [
        each._replace(
            item=each.item[start:],
            key=each.key or "",
            first=_GRID_MARKS.get(each.first, each.first),
            second=_GRID_MARKS.get(each.second, each.second),
        )
        for each in answers
    ]
    fits = all(
        0 < len(each.item) <= _GRID_ITEM
        and all(len(text or "") <= _GRID_LABEL for text in each[1:4])
        for each in short
    )
    return short if fits else None


def _saw_other_booklets(exam: Exam, rows: tuple[int, int]) -> bool:
    if exam.booklets is None:
        return False
    first, second = exam.booklets.item_order[exam.booklets.of_person[list(rows)]]
    return bool((first != second).any())
