"""Sheets as a case file shows them: a pair in one exam, or a group's shared sheet."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from sidelong.data.exam import BLANK, Exam
from sidelong.decide.plan import name_in
from sidelong.report import words
from sidelong.report.cases import Case, Sheet, recorded_version, version_of
from sidelong.report.sheets import (
    DIFFERENT,
    NOT_COMPARED,
    SAME,
    SAME_RIGHT,
    SAME_WRONG,
    Answers,
    ShownSlip,
    by_printed_position,
    runs_of_matches,
)

PRINTED, LATER_ATTEMPT, COURSE = "printed letters", "later attempt", "course"
_LONG_RUN, _SHORTEST_MARKED_RUN = 10, 5
_GRID_LABEL, _GRID_ITEM, _LONGEST_TEXT = 3, 5, 220  # characters
_NO_ANSWER = {None: "-", "double mark": "*", "not shown": "/"}
_STYLES = {SAME_RIGHT: "r", SAME_WRONG: "w", SAME: "s"}
_MOST_COUNTED = 999  # among more people, shares are shown in place of counts


class GridColumn(NamedTuple):
    """One item in the grid."""

    item: str
    key: str
    first: str
    second: str
    style: str
    in_run: bool
    others: str


class Rarity(NamedTuple):
    """A shared answer that is not a right one, in the words that this copy may use."""

    item: str
    answer: str
    key: str
    others: str
    share: float
    members: str


@dataclass(frozen=True, eq=False)
class SideBySide:
    """Two rows of answers. The second is somebody's, or the sheet that a group shares."""

    case: Case
    exam: Exam
    answers: list[Answers]
    sheets: tuple[Sheet, ...] = ()  # of a pair
    printed: bool = False  # compared by position on the printed sheets
    members: Sequence[str] = ()  # of a group: how many gave each answer
    version: str | None = None
    wrong_on_sheet: int = 0  # of a group

    @cached_property
    def tally(self) -> Counter[str]:
        return Counter(each.agreement for each in self.answers)

    @property
    def compared(self) -> int:
        return len(self.answers) - self.tally[NOT_COMPARED]

    @property
    def matches(self) -> int:
        return self.compared - self.tally[DIFFERENT]

    @property
    def shared_wrong(self) -> int:
        return self.tally[SAME_WRONG]

    @cached_property
    def runs(self) -> list[list[int]]:
        return runs_of_matches(self.answers)

    @property
    def longest_run(self) -> int:
        return len(self.runs[0])

    @property
    def heading(self) -> str:
        return words.paper(name_in(self.case.course, self.exam), self.version)

    @property
    def other_orders(self) -> bool:
        return bool(self.sheets) and not self.printed and _booklets_differ(*self.sheets)

    @property
    def shows_others(self) -> bool:
        return any(column.others for column in self.grid)

    @property
    def keyed(self) -> bool:
        return self.exam.keys is not None

    @property
    def shows_key(self) -> bool:
        return self.shows_answers and any(each.key for each in self.answers)

    @property
    def counted(self) -> bool:
        return self.exam.n_people <= _MOST_COUNTED

    @cached_property
    def numbered(self) -> bool:
        """The items' names do not fit the grid, which then counts them."""
        return not all(0 < len(name) <= _GRID_ITEM for name in self._stemless)

    @cached_property
    def long_answers(self) -> int:
        return sum(any(_short(text) == "…" for text in each[1:4]) for each in self.answers)

    @property
    def shows_answers(self) -> bool:
        """Somebody's answers and their score nearly give the key away."""
        return self.case.show_key and 3 * self.long_answers <= len(self.answers)

    @property
    def has_text(self) -> bool:
        """The grid leaves out text that this copy may show."""
        copy = self.case.copy
        hidden = copy.hide_key or copy.hide_questions
        return not hidden and bool(self.numbered or self.long_answers)

    @cached_property
    def grid(self) -> list[GridColumn]:
        runs = [] if self.members else self.runs
        marked = {
            place
            for nth, run in enumerate(runs)
            if len(run) >= (_LONG_RUN if nth else _SHORTEST_MARKED_RUN)
            for place in range(run[0], run[-1] + 1)
        }
        return [
            GridColumn(
                self.label(place),
                _short(each.key) if each.key else "",
                _short(each.first),
                _short(each.second),
                self._style(each),
                place in marked,
                self._others(each, whole=False) if self.case.show_key else "",
            )
            for place, each in enumerate(self.answers)
        ]

    @cached_property
    def rarities(self) -> list[Rarity]:
        """The rarest first."""
        rows = [
            Rarity(
                self.item(place),
                self._text(each.second),
                self._text(each.key),
                self._others(each, whole=True),
                each.share or 0,
                self.members[place] if self.members else "",
            )
            for place, each in enumerate(self.answers)
            if each.agreement == (SAME_WRONG if self.keyed else SAME) and not self.printed
        ]
        return sorted(rows, key=lambda row: row.share)

    def label(self, place: int) -> str:
        if not self.numbered:
            return self._stemless[place]
        return str(self._numbers[self.answers[place].item])

    def item(self, place: int) -> str:
        name = self.answers[place].item
        if not self.numbered:
            return f"item {self.label(place)}" if self.case.copy.hide_questions else name
        if self.case.copy.hide_questions:
            return f"item {self.label(place)}"
        return f"{self.label(place)}. {words.clipped(name, _LONGEST_TEXT)}"

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.exam.items, 1)}

    @cached_property
    def _stemless(self) -> list[str]:
        names = [each.item for each in self.answers]
        stems = {name.rstrip("0123456789") for name in names}
        start = len(stems.pop()) if len(stems) == 1 else 0  # "Question 12" is shown as 12
        return [name[start:] for name in names]

    def _style(self, answers: Answers) -> str:
        style = _STYLES.get(answers.agreement, "")
        return style if self.case.show_key else style and "s"

    def _text(self, text: str | None) -> str:
        if text is None:
            return ""
        return _short(text) if self.case.copy.hide_questions else words.clipped(text, _LONGEST_TEXT)

    def _others(self, answers: Answers, *, whole: bool) -> str:
        if answers.agreement not in (SAME_WRONG, SAME) or answers.share is None:
            return ""
        if whole:
            return f"{answers.others:,} of {answers.answered:,}"
        return str(answers.others) if self.counted else words.percent(answers.share)


def expected_matches(case: Case, pairs: list[SideBySide]) -> float | None:
    """Unknown where the verdict speaks of fewer items than are shown, as of one exam of many."""
    link = case.link
    return (
        link.expected_matches
        if link and link.both_answered == sum(p.compared for p in pairs)
        else None
    )


def pair_sheets(case: Case) -> list[SideBySide]:
    """The sheets behind the pair's chance: those of the course's test, or of the deciding exam."""
    link = case.link
    if len(case.ids) != 2 or (link and link.kind == LATER_ATTEMPT):
        return []
    if link is None or link.rests_on == COURSE:
        return compared_sheets(case)
    weighed, counts = _weighed(case), (link.matches, link.both_answered)
    shown = [
        _side_by_side(case, *two, by_letters=link.rests_on == PRINTED) for two in _sittings(case)
    ]
    # A verdict does not name its exam, but has that exam's counts.
    deciding = [each for each in shown if (each.matches, each.compared) == counts]
    deciding.sort(key=lambda each: weighed.get(each.exam.name, {}).get("log10_p", 0))
    return deciding[:1] or shown


def compared_sheets(case: Case) -> list[SideBySide]:
    """The case's two people in each exam that compared them, in the way that it did."""
    if weighed := _weighed(case):
        return [
            _side_by_side(case, *two, by_letters=row["by_letters"])
            for two in _sittings(case)
            if (row := weighed.get(two[0].exam.name))
        ]
    by_letters = case.link is not None and case.link.rests_on == PRINTED
    return [_side_by_side(case, *two, by_letters=by_letters) for two in _sittings(case)]


def _sittings(case: Case) -> list[tuple[Sheet, Sheet]]:
    """The two's sheets of each exam that both sat. Teamwork never stands beside a verdict."""
    firsts, seconds = map(case.records.sheets_of, case.ids)
    both = [(firsts[number], seconds[number]) for number in sorted(firsts.keys() & seconds.keys())]
    return [(a, b) for a, b in both if not (case.link and _one_team(a.exam, [a.row, b.row]))]


def _one_team(exam: Exam, rows: Iterable[int]) -> bool:
    teams = set() if exam.teams is None else {exam.teams[row] for row in rows}
    return len(teams) == 1 and min(teams) >= 0


def _weighed(case: Case) -> dict[str | None, dict[str, Any]]:
    return {row["exam"]: row for row in _rows_of_pair(case, "pair_exams")}


def _rows_of_pair(case: Case, table: str) -> list[dict[str, Any]]:
    if table not in case.tables:
        return []
    both = pl.col("id_a").is_in(case.ids) & pl.col("id_b").is_in(case.ids)
    return case.tables[table].filter(both).rows(named=True)


def _side_by_side(case: Case, first: Sheet, second: Sheet, *, by_letters: bool) -> SideBySide:
    printed = by_letters or first.sheets is not second.sheets
    if printed:
        answers = _as_printed(case, first, second)
    else:
        answers = first.sheets.side_by_side(first.place, second.place)
        answers = [each for each in answers if not each.first == each.second == "not shown"]
    return SideBySide(case, first.exam, answers, (first, second), printed)


def _as_printed(case: Case, first: Sheet, second: Sheet) -> list[Answers]:
    """Line by line, or a line out where the evidence says that one sheet is."""
    papers = [each.sheets.printed(each.place) for each in (first, second)]
    if any(version_of(each) != recorded_version(each) for each in (first, second)):
        # Which key applies is then the very question.
        papers = [{line: (mark, []) for line, (mark, _) in paper.items()} for paper in papers]
    names = () if first.exam.booklets else first.exam.items
    for row in _slips(case, name_in(case.course, first.exam)):
        downs = [row[f"lines_down_{end}"] for end in ("ab" if row["id_a"] == case.ids[0] else "ba")]
        # The slip's line is that of one of the two sheets, and the count tells which.
        for start in (row["out_from_line"] - 1, row["out_from_line"] - 2):
            answers = by_printed_position(papers, names, ShownSlip(start, *downs))
            if sum(each.agreement == SAME for each in answers) == row["matches"]:
                return answers
    return by_printed_position(papers, names, ShownSlip())


def _slips(case: Case, exam: str | None) -> list[dict[str, Any]]:
    rows = _rows_of_pair(case, "printed_letters")
    return [row for row in rows if row["exam"] == exam and row["out_from_line"] is not None]


def group_sheets(case: Case, shared: pl.DataFrame) -> Iterator[SideBySide]:
    """The sheet that the case's group shares, beside the subject's if the case is one person's.

    It is what most members answered. `shared`, which the search found, may be one member's own
    sheet and would make that member look like the source. It serves for a key to part of the
    exam, and for a group so loose that no wrong answer has a majority.
    """
    assert case.group is not None
    records = case.records
    own = records.sheets_of(case.subjects[0]) if len(case.subjects) == 1 else None
    ids = case.group["id"].to_list()
    for number, exam in enumerate(case.course.exams):
        if exam.teams is not None and _one_team(exam, records.rows(number, ids)):
            continue
        for sheets, members in records.members(number, case.group):
            sheet = own and own.get(number)
            if own is not None and (not sheet or sheet.sheets is not sheets):
                continue
            version = None if exam.version is None else sheets.exam.version_names[0]
            marks = members.most_chosen()
            if shared.height and (
                case.group["kind"][0] == "leak" or not sheets.count_wrong(marks, exam.items)
            ):
                marks = _marks(shared, exam, name_in(case.course, exam), version)
            answers, counts = sheets.beside_sheet(marks, members, sheet.place if sheet else None)
            if answers:
                wrong = sheets.count_wrong(marks, {each.item for each in answers})
                gave = [f"{count:,} of {members.size:,}" for count in counts]
                yield SideBySide(
                    case, exam, answers, members=gave, version=version, wrong_on_sheet=wrong
                )


def _marks(
    shared: pl.DataFrame, exam: Exam, exam_name: str | None, version: str | None
) -> list[int]:
    given = {
        item: answer
        for name, theirs, item, answer in shared["exam", "version", "item", "answer"].rows()
        if name in (None, exam_name) and (version is None or theirs in (None, version))
    }
    return [
        options.index(given[item]) if given.get(item) in options else BLANK
        for item, options in zip(exam.items, exam.options, strict=True)
    ]


def _short(text: str | None) -> str:
    text = _NO_ANSWER.get(text, text or "")
    return text if len(text) <= _GRID_LABEL else "…"


def _booklets_differ(first: Sheet, second: Sheet) -> bool:
    booklets = first.exam.booklets
    return bool(booklets and booklets.of_person[first.row] != booklets.of_person[second.row])
