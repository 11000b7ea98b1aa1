"""Innocent explanations: those that the answers could test, and those that only people can."""

from collections.abc import Iterator
from typing import NamedTuple

from sidelong.report.cases import Case, Sheet
from sidelong.report.sheets import SAME_WRONG
from sidelong.report.side_by_side import SideBySide
from sidelong.wording import listing
from sidelong.wording.counting import counted

_MISREAD = 0.05  # a second scan of one sheet can differ on this share of its marks


class Explanation(NamedTuple):
    checked: bool
    title: str
    text: str


def explanations(case: Case, sheets: list[SideBySide]) -> list[Explanation]:
    pairs = [each for each in sheets if each.sheets]
    return [
        *_allowed_for(case),
        *_key(case, sheets),
        *_versions(case),
        *_scanned_twice(pairs),
        *_teams(case),
        *_places(case, pairs),
        *_apart_from_group(case),
        Explanation(
            False,
            "Studying together",
            "People can learn the same mistakes from the same notes, tutor or practice questions.",
        ),
        Explanation(False, "A wrong id", "A sheet may have been filed under somebody else's id."),
        Explanation(
            False,
            "Not knowing",
            "A sheet can be copied without its owner's consent. The answers do not show who knew.",
        ),
    ]


def _allowed_for(case: Case) -> Iterator[Explanation]:
    if case.group is not None:
        searched = counted(case.records.pairs_compared, "pair")
        if case.alone:
            searched = counted(len(case.course.ids), "sheet")
        yield Explanation(True, "Coincidence", f"The chance allows for searching {searched}.")
    if case.records.settings.decide_by:
        yield Explanation(False, "The same way of guessing", "The index does not allow for it.")
    elif case.group is not None or case.link is not None:
        yield Explanation(
            True,
            "Equal ability, and common mistakes",
            f"Each match is weighed by how likely that {case.terms.answer} was for such a person. "
            f"Easy right answers and common {case.terms.wrong_answers} count for little.",
        )
        if not all(exam.marks for exam in case.course.exams):
            yield Explanation(
                True,
                "Habits and blanks",
                "Following a pattern such as AAAA or ABCD is no evidence, and nor are two blanks.",
            )


def _key(case: Case, sheets: list[SideBySide]) -> Iterator[Explanation]:
    title, sheets = "A faulty key", [sheet for sheet in sheets if not sheet.exam.marks]
    doubtful = {
        (id(sheet.exam), each.item): sheet.label(place)
        for sheet in sheets
        for place, each in enumerate(sheet.answers)
        if each.agreement == SAME_WRONG and each.item in case.records.miskeys
    }
    if all(exam.keys is None for exam in case.course.exams):
        yield Explanation(False, title, "There was no key, so right and wrong are not known.")
    elif doubtful:
        which = f" (item {listing([*doubtful.values()])})" if case.show_key else ""
        count = counted(len(doubtful), "shared wrong answer")
        yield Explanation(False, title, f"The key looks doubtful for {count}{which}. Check it.")
    elif any(sheet.shared_wrong for sheet in sheets):
        text = (
            "No shared wrong answer is on an item whose key looks wrong from everybody's answers."
        )
        yield Explanation(True, title, text)


def _versions(case: Case) -> Iterator[Explanation]:
    if any(exam.filing is not None and exam.keys is not None for exam in case.course.exams):
        text = "Each sheet was held against the key of every version."
        yield Explanation(True, "The wrong version on record", text)


def _scanned_twice(pairs: list[SideBySide]) -> Iterator[Explanation]:
    if not pairs:
        return
    title, items = "One sheet entered twice", sum(len(pair.answers) for pair in pairs)
    differ = sum(each.first != each.second for pair in pairs for each in pair.answers)
    if differ > _MISREAD * items:
        yield Explanation(True, title, f"The sheets differ on {differ} of {items} items.")
    else:
        how = f"differ on only {counted(differ, 'item')}" if differ else "are identical"
        yield Explanation(False, title, f"The sheets {how}. Look at the originals.")


def _teams(case: Case) -> Iterator[Explanation]:
    if any(exam.teams is not None for exam in case.course.exams):
        yield Explanation(True, "Permitted teamwork", "Listed team mates were not compared.")
        yield Explanation(False, "Permitted help", "They may have had the same reader or scribe.")
    else:
        text = "Sidelong was not told who might work together, or had the same reader or scribe."
        yield Explanation(False, "Permitted help", text)


def _places(case: Case, pairs: list[SideBySide]) -> Iterator[Explanation]:
    if not pairs or case.link is None or case.link.placement in ("side by side", "next row"):
        return
    rooms = [[_room(sheet) for sheet in pair.sheets] for pair in pairs]
    if not (known := [two for two in rooms if None not in two]):
        text = "No seats were given for the two, so they may have had no sight of each other."
    elif all(one != other for one, other in known):
        text = "The two sat in different rooms. The answers do not show how any could have passed."
    else:
        text = "The two did not sit next to each other. The answers do not show how any passed."
    yield Explanation(False, "No opportunity", text)


def _apart_from_group(case: Case) -> Iterator[Explanation]:
    if case.group is None or case.link or case.alone or len(case.subjects) > 1:
        return
    centre = case.records.centres.get(case.subjects[0])
    if centre is not None and (case.group["centre"] == centre).sum() == 1:
        text = "No other member was in this room or centre. The answers do not show how any passed."
        yield Explanation(False, "No opportunity", text)


def _room(sheet: Sheet) -> str | None:
    if sheet.exam.seats is None:
        return None
    room, row = sheet.exam.seats["room", "row"].row(sheet.row)
    return room or (None if row is None else "")
