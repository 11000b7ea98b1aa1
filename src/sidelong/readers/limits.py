"""The largest input that is read. Anything past these is refused before the work begins."""

from pathlib import Path

from sidelong.data.errors import SidelongError

FILE_BYTES = 4 * 2**30
WORKBOOK_BYTES = 2 * 2**30  # unpacked
PEOPLE = 10_000_000
ITEMS = 5_000
COLUMNS = 32_000  # exports spend up to six columns on an item
OPTIONS = 127  # an answer is stored in one signed byte


def check_limit(file: Path | str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise SidelongError("tables.limit", file=file, count=count, limit=limit, what=what)
