"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy from python_calamine import CalamineWorkbook

from sidelong.data.errors import SidelongError
from sidelong.readers import limits
from sidelong.readers.table import Row
from sidelong.readers.tables.grid import Body, body_of, find_start, hits, top_of
from sidelong.readers.words import match_names

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Worksheet:
    def __init__(self, title: str, cells: list[list[Any]]) -> None:
        self.title = title
        self.rows = [Row(number, [_typed(c) for c in row]) for number, row in enumerate(cells, 1)]
        self.top = top_of(self.rows)
        self.height = len(self.rows)

    def body(self, first: int, width: int, shortest: int) -> Body:
        return body_of(self.rows[first - 1 :], width)

    def merit(self, wanted: Sequence[str]) -> tuple[int, int]:
        header = self.top[find_start(self.top, wanted)]
        return hits(header, wanted), len(header.filled) * self.height


def worksheets(path: Path, data: bytes) -> list[Worksheet]:
    """Those that are not empty."""
    sheets = [Worksheet(title, cells) for title, cells in _load(path, data).items()]
    return [each for each in sheets if each.top]


def open_worksheet(
    path: Path, data: bytes, sheet: str | None, wanted: Sequence[str]
) -> tuple[Worksheet, tuple[str, ...]]:
    """The named sheet, else the largest with the most wanted headers; and the others' names."""
    sheets = worksheets(path, data)
    if not sheets:
        raise SidelongError("tables.empty", file=path)
    titles = [each.title for each in sheets]
    if sheet is None:
        chosen = max(sheets, key=lambda each: each.merit(wanted))
    elif (place := match_names([sheet], titles)[0]) is not None:
        chosen = sheets[place]
    else:
        raise SidelongError("tables.no_sheet", file=path, sheet=sheet, has=titles)
    return chosen, tuple(title for title in titles if title != chosen.title)


def _load(path: Path, data: bytes) -> dict[str, list[list[Any]]]:
    try:
        if data.startswith(SIGNATURES[0]):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
            limits.check_limit(path, unpacked, limits.WORKBOOK_BYTES, "bytes when unpacked")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return {
            title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for title in book.sheet_names
        }
    except SidelongError, KeyboardInterrupt:
        raise
    # A damaged workbook can make calamine panic, which is no Exception.
    except BaseException as error:
        raise SidelongError("tables.bad_workbook", file=path, cause=str(error)) from None


def _typed(cell: object) -> str:
    if isinstance(cell, float):
        # Past 15 digits a spreadsheet has lost some, and the exponent shows it.
        return f"{cell:.15g}" if cell.is_integer() else repr(cell)
    return str(cell)
