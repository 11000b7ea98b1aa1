"""report.html, and the case files beside it."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from sidelong.data.exam import BLANK, Exam
from sidelong.decide.findings import Findings
from sidelong.report import diagrams, figures, overview, roll, screening_tables
from sidelong.report.addresses import linked
from sidelong.report.casebook import Casebook, Page, alone
from sidelong.report.cases import Copy
from sidelong.report.pages import notebook_view, page, render
from sidelong.report.sections import IN_REPORT

_BYTES_OF_CASES = 4_500_000  # within the report
_LEADS, _NOTEBOOK_PAIRS = 4, 20
_ENOUGH_TO_JUDGE_FIT = 10  # expected pairs


def screening_pages(book: Casebook, secrets: Copy) -> dict[str, str]:
    """The pages by file name. `secrets` applies to those that may be handed over."""
    cases = dict(_cases(book, secrets))
    files = {"report.html": _report(book, cases, with_files=True)}

    def beside(stem: str) -> str | None:
        return f"{stem}.html" if stem in cases else None

    for stem, (title, body) in cases.items():
        files[_file(stem)] = page(title, linked(body, beside))
    for id_ in book.people:
        copy = book.person(id_, secrets._replace(for_student=True))
        files[f"students/{book.addresses.stem(id_)}.html"] = alone(copy)
    return files


def report_alone(book: Casebook) -> str:
    """The report, without links to other files."""
    return _report(book, _that_fit(_cases(book, Copy())), with_files=False)


def screening_notebook_view(found: Findings) -> str:
    table = screening_tables.pair_table(found, most=_NOTEBOOK_PAIRS)
    sentences = [f"{overview.scope(found)}. {overview.promise(found)}"]
    if found.groups.height:
        sentences.append(overview.CAUTION)
    if found.pairs["flagged"].sum() > len(table.rows):
        sentences.append(f"{len(table.rows)} pairs are shown here; .pairs holds them all.")
    shown = list(figures.all_figures(found).values())[:6]
    return notebook_view(overview.headline(found), [*sentences, *found.notes], [table], shown)


def _cases(book: Casebook, secrets: Copy) -> Iterator[tuple[str, Page]]:
    for number in book.groups_with_files():
        yield f"group-{number}", book.group(number, Copy())
    for id_ in book.people:
        yield str(book.addresses.stem(id_)), book.person(id_, Copy())
    for number, shown in book.pairs(secrets):
        yield f"pair-{number}", shown


def _that_fit(cases: Iterator[tuple[str, Page]]) -> dict[str, Page]:
    held, room = {}, _BYTES_OF_CASES
    for stem, shown in cases:
        if (room := room - len(shown[1].encode())) < 0:
            break
        held[stem] = shown
    return held


def _file(stem: str) -> str:
    return f"{'pairs' if stem.startswith('pair-') else 'cases'}/{stem}.html"


def _report(book: Casebook, cases: dict[str, Page], *, with_files: bool) -> str:
    found, addresses, held = book.found, book.addresses, _that_fit(iter(cases.items()))

    def address(stem: str) -> str | None:
        return f"#{stem}" if stem in held else _file(stem) if stem in cases else None

    strengths, flagged = figures.strength_figures(found), overview.flagged_people(found)
    case_files = {id_: to for id_ in book.people if (to := address(str(addresses.stem(id_))))}
    paged = {int(stem.removeprefix("pair-")) for stem in cases if stem.startswith("pair-")}
    body = render(
        "screening.html",
        found=found,
        run=book.records.run,
        overview=overview,
        tables=screening_tables,
        addresses=addresses,
        unit=overview.unit(found),
        leads=[(lead, _address(lead, book)) for lead in overview.leads(found, _LEADS)],
        roll=roll.packed(roll.roll(found), case_files),
        flagged=flagged,
        case_files=len(case_files),
        paged=paged,
        held=[(stem, body, with_files and _file(stem)) for stem, (_, body) in held.items()],
        sections=[section for build in IN_REPORT if (section := build(found))],
        strengths=strengths,
        papers=found.strengths.select("exam", "version").n_unique(),
        fits=[_fit(drawn.rows) for drawn in strengths],
        rings=figures.ring_figures(found),
        all_rings=len(overview.larger_groups(found)),
        most_drawn=diagrams.MOST_MEMBERS,
        rooms=[(drawn, _seated(drawn.rows, flagged)) for drawn in figures.room_figures(found)],
        all_rooms=figures.all_seats(found)["place"].n_unique(),
        scores=figures.score_figure(found),
        repeats=_repeated_sheets(found.exam) if len(found.course.exams) == 1 else None,
    )
    title = f"Sidelong report: {overview.headline(found)}"
    return page(title, linked(body, address), interactive=True)


def _address(lead: overview.Lead, book: Casebook) -> str | None:
    return book.addresses.group(lead.members) or book.addresses.person(lead.members["id"][0])


def _fit(strengths: pl.DataFrame) -> float | None:
    """Observed over expected pairs, at the strengths common enough to count."""
    common = strengths.filter(pl.col("expected") >= _ENOUGH_TO_JUDGE_FIT)
    return common.select((pl.col("observed") / pl.col("expected")).median()).item()


def _seated(seats: pl.DataFrame, flagged: pl.DataFrame) -> list[tuple[int, list[str]]]:
    """Each group's members in a room, with their seats."""
    members = seats.join(flagged.select("id", "name"), on="id").sort("group", "row", "seat")
    return [
        (
            rows["group"][0],
            [
                f"{title} at row {row}, seat {seat}"
                for title, row, seat in zip(
                    overview.titles(rows), *rows["row", "seat"], strict=True
                )
            ],
        )
        for rows in members.partition_by("group")
    ]


def _repeated_sheets(exam: Exam) -> list[list[str]]:
    """The ids of each set of identical sheets, flagged or not, the largest set first."""
    marks = np.ascontiguousarray(np.maximum(exam.answers, BLANK))
    sheets = pl.DataFrame(
        {
            "id": exam.ids,
            "sheet": (marks - BLANK + 1).view(f"S{exam.n_items}")[:, 0],
            "version": 0 if exam.version is None else exam.version,
        }
    ).filter(marks.max(axis=1) >= 0)
    repeated = sheets.filter(pl.len().over("sheet", "version") > 1)
    sets = repeated.group_by("sheet", "version").agg(pl.col("id").sort())["id"].to_list()
    return sorted(sets, key=lambda ids: (-len(ids), ids))
