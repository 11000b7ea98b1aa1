"""For two sheets of different versions: on which version the shared letters are right."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from sidelong.report.cases import Case
from sidelong.report.pages import Cell, PageTable, Section
from sidelong.report.sections.tables import Block, section_of
from sidelong.wording.counting import counted

_NOTABLE = -2  # log10 p
_DOUBT = 0.01
_LOPSIDED = 3  # so many times more letters are right on one version only than on the other


def in_case(case: Case) -> Section | None:
    if len(case.ids) != 2 or "printed_letters" not in case.tables:
        return None
    rows = case.tables["printed_letters"].filter(
        pl.col("id_a").is_in(case.ids),
        pl.col("id_b").is_in(case.ids),
        pl.col("log10_p") <= _NOTABLE,
    )
    blocks = (block for row in rows.iter_rows(named=True) for block in _blocks(case, row))
    return section_of("printed-letters", "The printed letters", blocks)


def _sentences(case: Case, row: dict[str, Any]) -> Iterator[str]:
    """Facts about the sheets. Who looked at whose is for people to establish."""
    who = {end: case.call(row[f"id_{end}"]) for end in "ab"}
    laid = "Line by line"
    if row["out_from_line"]:
        lower = who["a" if row["lines_down_a"] else "b"]
        start = "" if row["out_from_line"] == 1 else f" from about line {row['out_from_line']} on"
        laid = f"With the sheet of {lower} read one line further down{start}"
    yield (
        f"{laid}, {row['matches']} of {counted(row['both_answered'], 'letter')} are the same"
        f"{' in ' + row['exam'] if row['exam'] else ''}."
    )
    if row["other_source"] >= _DOUBT:
        yield (
            "Other sheets also hold many of these letters. If they were copied, the chance that "
            f"they came from somebody else is about {row['other_source']:.0%}. Check who sat where."
        )
    if row["right_on_both"] is None or not case.show_key or row["version_a"] == row["version_b"]:
        return
    fewer, more = sorted("ab", key=lambda end: row[f"right_only_{end}"])
    if row[f"right_only_{more}"] >= _LOPSIDED * (row[f"right_only_{fewer}"] + 1):
        yield (
            f"The shared letters follow the version of {who[more]}: {row[f'right_only_{more}']} "
            f"are right only on version {row[f'version_{more}']}, and {row[f'right_only_{fewer}']} "
            f"only on version {row[f'version_{fewer}']}, that of {who[fewer]}. This says nothing "
            f"of whether {who[more]} knew."
        )


def _blocks(case: Case, row: dict[str, Any]) -> Iterator[Block]:
    counts = {
        f"Only on version {row['version_a']}": row["right_only_a"],
        f"Only on version {row['version_b']}": row["right_only_b"],
        "On both": row["right_on_both"],
        "On neither": row["right_on_neither"],
    }
    shown = row["right_on_both"] is not None and case.show_key and len(counts) == 4
    rows = [[Cell(name), Cell(count)] for name, count in counts.items()] if shown else []
    table = PageTable({"The shared letter is right": "", "Lines": "number"}, rows)
    yield " ".join(_sentences(case, row)), table
