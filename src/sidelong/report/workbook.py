"""The tables as one Excel workbook, in which text is never a formula."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from io import BytesIO
from typing import Any

import polars as pl
lazy from xlsxwriter import Workbook

MOST_ROWS = 2_000
_WIDEST = 40


def workbook(tables: Mapping[str, pl.DataFrame], about: Sequence[str]) -> bytes:
    """A sheet of sentences, then a sheet for each table, which is also saved as NAME.csv."""
    cuts = [
        f"The sheet {name} holds the first {MOST_ROWS:,} of {table.height:,} rows, flagged ones "
        f"first. {name}.csv holds them all."
        for name, table in tables.items()
        if table.height > MOST_ROWS
    ]
    content = BytesIO()
    with Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # same input, same bytes
        sheet = book.add_worksheet("about")
        sheet.set_column(0, 0, 110, book.add_format({"text_wrap": True, "valign": "top"}))
        for row, sentence in enumerate([*about, *cuts]):
            _write(sheet, row, 0, sentence)
        heading = book.add_format({"bold": True, "bottom": 1})
        for name, table in tables.items():
            _fill(book.add_worksheet(name), table, heading)
    return content.getvalue()


def _fill(sheet: Any, table: pl.DataFrame, heading: Any) -> None:
    shown = table
    if table.height > MOST_ROWS:
        if "flagged" in table.columns:
            shown = table.sort("flagged", descending=True, maintain_order=True)
        shown = shown.head(MOST_ROWS)
        _write(
            sheet,
            MOST_ROWS + 2,
            0,
            f"{table.height - MOST_ROWS:,} more rows are in {sheet.name}.csv",
        )
    for place, column in enumerate(shown):
        values = column.to_list()
        texts = [len(value) for value in values if isinstance(value, str)]
        sheet.set_column(place, place, min(max(len(column.name), 7, *texts) + 4, _WIDEST))
        sheet.write_string(0, place, column.name, heading)
        for row, value in enumerate(values, start=1):
            if value is not None:
                _write(sheet, row, place, value)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, shown.height, shown.width - 1)


def _write(sheet: Any, row: int, column: int, value: str | float) -> None:
    if not isinstance(value, str):
        sheet.write(row, column, value)
    elif value.startswith("<r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(row, column, "<", "r", value[2:])
    else:
        sheet.write_string(row, column, value)
