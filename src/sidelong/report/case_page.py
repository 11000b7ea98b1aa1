"""The page of a case. It stands alone, and prints."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

import polars as pl
from markupsafe import Markup

from sidelong.data.notes import Note
from sidelong.report import diagrams, grounds, words
from sidelong.report.addresses import Addresses
from sidelong.report.cases import Case, recorded_version, version_of
from sidelong.report.crowds import crowds
from sidelong.report.explanations import explanations
from sidelong.report.pages import Cell, PageTable, chance_cell, render
from sidelong.report.sections import IN_CASE
from sidelong.report.side_by_side import expected_matches, group_sheets, pair_sheets
from sidelong.statistics.pairs import INDICES
from sidelong.wording.counting import counted, people

MOST_MEMBERS, _MOST_LINKS = 1_000, 10


class IndexValue(NamedTuple):
    name: str
    statistic: float | None
    log10_p: float | None
    reversed_log10_p: float | None = None


def case_title(case: Case) -> str:
    if case.group is not None and case.of_group:
        kind = words.group_title(case.group["kind"][0], case.group.height)
        return f"Group {case.group['group'][0]}: {kind[0].lower()}{kind[1:]}"
    return " and ".join(map(case.title, case.subjects))


def case_body(
    case: Case,
    *,
    shared: pl.DataFrame | None = None,
    indices: Sequence[IndexValue] = (),
    remarks: Sequence[str] = (),
    addresses: Addresses | None = None,
) -> Markup:
    """`shared` is the group's shared sheet, and `addresses` says where other cases are."""
    is_pair, of_group, group = case.is_pair, case.of_group, case.group
    pairs, sheets = [] if of_group else pair_sheets(case), []
    if shared is not None and group is not None and group.height > 2 and not case.alone:
        sheets = list(group_sheets(case, shared))
    addresses = None if is_pair or case.copy.for_student else addresses
    return render(
        "case.html",
        case=case,
        heading=case_title(case)
        if of_group
        else " and ".join(case.name(each) or each for each in case.subjects),
        brand=_brand(case),
        exams=list(_exams(case)),
        persons=[] if of_group else [_person(case, id_) for id_ in case.ids],
        finding=grounds.finding(case),
        remarks=[*remarks, *grounds.refiled(case)],
        grounds=list(grounds.rests_on(case, pairs, sheets)),
        pairs=pairs,
        expected=expected_matches(case, pairs),
        crowds=crowds(pairs),
        shared=[] if pairs else sheets,
        members=_members(case, addresses) if of_group else None,
        diagram=_diagram(case) if of_group and case.links and not case.alone else None,
        links=_links(case, addresses) if len(case.subjects) == 1 and case.link else None,
        group_address=addresses and not of_group and group is not None and addresses.group(group),
        sections=[section for build in IN_CASE if (section := build(case))],
        explanations=explanations(case, pairs or sheets),
        notes=list(_notes(case)),
        indices=index_table(indices),
        run=case.records.run.without(key=case.copy.hide_key, questions=case.copy.hide_questions),
        today=words.day(date.today()),
    )


def index_table(indices: Sequence[IndexValue]) -> PageTable:
    both_ways = any(value.reversed_log10_p is not None for value in indices)
    columns = {"Index": "", "Value": "number", "p": "number"}
    if both_ways:
        columns["p, order reversed"] = "number"
    rows: list[Sequence[Cell]] = []
    for name, statistic, forth, back in indices:
        index = INDICES[name]
        value = "not defined" if statistic is None else f"{round(statistic, 2):g}"
        chances = [forth, back if index.directional else None][: 1 + both_ways]
        texts = index.title, value, *map(words.p_value, chances), index.statistic, index.citation
        rows.append([Cell(text) for text in texts])
    return PageTable(columns | {"The value is": "minor aside", "Published in": "minor aside"}, rows)


def _brand(case: Case) -> str:
    if case.is_pair:
        return "Two answer sheets compared"
    return "Case file, student's copy" if case.copy.for_student else "Case file for staff"


def _exams(case: Case) -> Iterator[tuple[str, list[str]]]:
    """Each exam's name, then its file, date and size."""
    for exam in case.course.exams:
        files = [each.path.name for each in exam.sources if each.role == "responses"]
        facts = [exam.name or (files[0] if files else "Answers given from Python")]
        facts += [f"file {name}" for name in files if name != facts[0]]
        days = []
        if exam.sittings is not None:
            moments = exam.sittings.select(pl.coalesce("started", "submitted")).to_series()
            days = moments.drop_nulls().dt.date().unique().sort().to_list()
        ends = " to ".join(map(words.day, sorted({*days[:1], *days[-1:]})))
        facts.append(f"sat {ends}" if days else "date not recorded")
        yield facts[0], [*facts[1:], f"{people(exam.n_people)}, {counted(exam.n_items, 'item')}"]


def _person(case: Case, id_: str) -> tuple[str, list[str]]:
    sheets, facts = list(case.records.sheets_of(id_).values()), []
    if keyed := [sheet for sheet in sheets if sheet.exam.keys is not None]:
        facts.append(f"{sum(int(sheet.exam.scores[sheet.row]) for sheet in keyed)} right")
    if len(case.course.exams) > 1:
        facts.append(f"sat {len(sheets)} of {len(case.course.exams)} exams")
    elif sheets:
        exam, row, *_ = sheets[0]
        if exam.filing is not None or exam.version is not None:
            weighed, recorded = version_of(sheets[0]), recorded_version(sheets[0])
            other = f" (on record: {recorded or 'none'})" if recorded != weighed else ""
            facts.append(words.paper(None, weighed) + other)
        if exam.seats is not None and case.names(id_):
            places = exam.seats.select("room", "row", "seat").row(row, named=True)
            facts.append(", ".join(f"{k} {at}" for k, at in places.items() if at not in (None, "")))
    if (
        case.records.settings.group
        and case.names(id_)
        and (centre := case.records.centres.get(id_))
    ):
        facts.append(f"room or centre {centre}")
    return case.title(id_), list(filter(None, facts))


def _members(case: Case, addresses: Addresses | None) -> PageTable:
    assert case.group is not None
    among = f"{words.unit(len(case.course.exams))}s"
    columns = {"Member": "id", "Room or centre": "minor", "On their own": "", "With the group": ""}
    rows: list[Sequence[Cell]] = [
        [
            Cell(id_, under=case.name(id_), link=addresses.person(id_) if addresses else None),
            Cell(case.records.centres.get(id_)),
            *(chance_cell(p, case.records.settings.alpha, among) for p in chances),
        ]
        for id_, *chances in case.group["id", "pair_p_adjusted", "group_p_adjusted"]
        .head(MOST_MEMBERS)
        .rows()
    ]
    return PageTable(columns, rows).without_empty_columns()


def _links(case: Case, addresses: Addresses | None) -> PageTable | None:
    """The person's pairs that stand out by themselves, if there are several."""
    alpha, among = case.records.settings.alpha, f"{words.unit(len(case.course.exams))}s"
    links = [link for link in case.links if link.p_adjusted <= alpha]
    rows: list[Sequence[Cell]] = []
    for link in links[:_MOST_LINKS]:
        other = link.other(case.subjects[0])
        address = addresses.person(other) if addresses else None
        rows.append(
            [
                Cell(case.call(other), under=case.name(other), link=address),
                Cell(words.kind_of_agreement(link.kind), under=link.placement),
                chance_cell(link.p_adjusted, alpha, among),
            ]
        )
    if len(links) > _MOST_LINKS:
        rows.append([Cell(f"and {len(links) - _MOST_LINKS:,} more"), Cell(None), Cell(None)])
    columns = {"With": "id", "Pattern": "", "The pair by chance alone": ""}
    return PageTable(columns, rows) if len(links) > 1 else None


def _diagram(case: Case) -> object:
    assert case.group is not None
    links = pl.DataFrame(
        [link[:3] for link in case.links], ["id_a", "id_b", "p_adjusted"], orient="row"
    )
    return diagrams.ring_diagram(case.group, links, case.records.settings.alpha)


def _notes(case: Case) -> Iterator[str]:
    """The notes about the subjects that say nothing which this copy must keep back."""
    secret = case.copy.hide_key or case.copy.hide_questions
    for note, named in case.records.notes_on_people:
        if named.isdisjoint(case.subjects) or (secret and note.items):
            continue
        if not (case.is_pair or case.copy.for_student):
            yield note
        elif named <= {*case.ids}:
            yield Note(note.code, **note.facts | {"people": map(case.call, note.people)})
