"""A pair against everybody else, on the measures that its flag rests on."""

from typing import NamedTuple

from sidelong.report import words
from sidelong.report.charts import crowd_chart
from sidelong.report.side_by_side import SideBySide
from sidelong.report.svg import Figure


class Crowd(NamedTuple):
    """Everybody else's agreement with one of the two."""

    name: str
    figure: Figure
    others: int
    as_many: int  # those who share at least as many as the partner does


def crowds(pairs: list[SideBySide]) -> list[Crowd]:
    """For each subject. Sheets of several exams or versions have no one crowd."""
    if len(pairs) != 1 or pairs[0].printed:
        return []
    pair, case = pairs[0], pairs[0].case
    sheets, places = pair.sheets[0].sheets, [each.place for each in pair.sheets]
    ways = [places, places[::-1]][: len(case.subjects)]
    shared = [sheets.shared_with_others(*two) for two in ways]
    if not shared[0][0].size:
        return []
    measures, terms = {}, words.terms([pair.exam])
    if case.link and case.link.rests_on == "run" and pair.matches < pair.compared:
        runs = [sheets.runs_with_others(*two) for two in ways]
        measures["Longest run shared with"] = len(pair.runs[0]), runs
    else:
        measures[f"Same {terms.answers} as"] = pair.matches, [each[0] for each in shared]
    if pair.keyed:
        measures[f"Same {terms.wrong_answers} as"] = pair.shared_wrong, [each[1] for each in shared]
    found = []
    for measure, (theirs, others) in measures.items():
        highest = max(theirs, *(len(each) - 1 for each in others)) + 2
        for id_, counts in zip(case.subjects, others, strict=True):
            title = f"{measure} {words.clipped(case.name(id_) or id_, 26)}"
            figure = crowd_chart(counts, theirs, min(highest, pair.exam.n_items), title)
            as_many = int(counts[theirs:].sum())
            found.append(Crowd(f"{measure.lower()} {id_}", figure, int(counts.sum()), as_many))
    return found
