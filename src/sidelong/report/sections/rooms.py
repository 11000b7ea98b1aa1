"""In the report: rooms that are worth a look, for a shared block of answers or for erasures."""

from collections.abc import Iterator

import polars as pl

from sidelong.decide.findings import Findings
from sidelong.report import words
from sidelong.report.pages import Cell, PageTable, Section
from sidelong.report.sections.tables import Block, section_of

_MOST_ROOMS = 100
_NO_FLAG = "This accuses nobody, and the limit on false flags does not cover it."


def in_report(found: Findings) -> Section | None:
    blocks = [*_shared_blocks(found.details), *_erasures(found.details)]
    return section_of("rooms", "Rooms worth a look, but not flagged", blocks, folded=True)


def _shared_blocks(tables: dict[str, pl.DataFrame]) -> Iterator[Block]:
    if "blocks" in tables:
        rooms = tables["blocks"].group_by("exam", "version", "centre", maintain_order=True)
        blocks = rooms.agg("item", pl.first("holders", "people"))
        rows = [
            [
                Cell(words.paper(exam, version)),
                Cell(centre, names=True),
                Cell(f"{items[0]} to {items[-1]}"),
                Cell(f"{holders:,} of {people:,}"),
            ]
            for exam, version, centre, items, holders, people in blocks.head(_MOST_ROOMS).rows()
        ]
        sentence = (
            "Most of a room gave the same answers to a block of items in a row, as happens if "
            f"they were dictated, filled in afterwards or taught. {_NO_FLAG}"
        )
        yield (
            sentence,
            PageTable({"Exam": "", "Room": "", "Items": "", "Shared by": "number"}, rows),
        )


def _erasures(tables: dict[str, pl.DataFrame]) -> Iterator[Block]:
    if "room_erasures" in tables:
        rooms = tables["room_erasures"]
        unusual = rooms.filter(pl.col("how_common") <= 0.01).sort("how_common").head(_MOST_ROOMS)
        rows = [
            [
                Cell(row["exam"]),
                Cell(row["centre"], names=True),
                *(Cell(f"{row[name]:,}") for name in ("people", "changed", "wrong_to_right")),
                Cell(words.one_in(max(row["how_common"], 1e-4), "rooms")),
            ]
            for row in unusual.iter_rows(named=True)
        ]
        sentence = (
            f"Of {len(rooms):,} rooms, {len(rows):,} had far more changes from wrong to right than "
            f"the others. {_NO_FLAG}"
        )
        numbers = ("People", "Changes", "Wrong to right", "How common")
        yield (
            sentence,
            PageTable({"Exam": "", "Room": "", **dict.fromkeys(numbers, "number")}, rows),
        )
