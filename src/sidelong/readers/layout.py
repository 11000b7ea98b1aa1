"""How a file was read, as a value that can be shown and corrected."""

from dataclasses import dataclass
from typing import Any

from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.readers.tables import Table
lazy from sidelong.readers.description import overview

_PREVIEW_ROWS, _PREVIEW_CHARACTERS = 8, 80


@dataclass(frozen=True)
class Column:
    """A column of the file.

    Attributes
    ----------
    number : its place, from 1. Any option that names a column takes it as "#3".
    role : "id", "answers", "key", "points", "question", "times", "version", "started",
        "submitted", "about" (it describes the person) or "unused".
    item : the item that it holds, if it holds one alone. `drop` takes this name.
    """

    number: int
    header: str
    role: str = "unused"
    item: str | None = None


@dataclass(frozen=True)
class Preview:
    """The top of the table, with any rows above its header. Long cells are cut."""

    header: tuple[str, ...]
    column_numbers: tuple[int, ...]
    rows: tuple[tuple[str, ...], ...]
    row_numbers: tuple[int, ...]

    @classmethod
    def of(cls, table: Table) -> Preview:
        top = slice(_PREVIEW_ROWS)
        above = table.above[-_PREVIEW_ROWS:]
        rows = [[(row.cells[n - 1 :] or [""])[0] for n in table.file_columns] for row in above]
        rows += map(list, zip(*(table.peek(n, top) for n in range(len(table.header))), strict=True))
        return cls(
            table.header,
            table.file_columns,
            tuple(tuple(cell[:_PREVIEW_CHARACTERS] for cell in row) for row in rows),
            (*(row.number for row in above), *table.rows[top].tolist()),
        )


@dataclass(frozen=True)
class Layout:
    """What a file was taken for. The option of `read` with the same name overrides each part.

    Attributes
    ----------
    kind : the layout, in words.
    encoding : of a text file.
    sheet, sheets : the sheet that was read, and all of the workbook's.
    id_column, version_column : a header, or a number such as "#2".
    key_rows : the rows of the file that hold the key (`key_row`).
    item_columns : the columns of answers.
    items : the items that are screened.
    dropped : those left out by `drop`.
    marks : whether the cells are marks earned.
    left_out : a note on each kind of thing that is not in the exam.
    """

    kind: str
    encoding: str | None
    sheet: str | None
    sheets: tuple[str, ...]
    id_column: str | None
    version_column: str | None
    key_rows: tuple[int, ...]
    item_columns: tuple[str, ...]
    items: tuple[str, ...]
    dropped: tuple[str, ...]
    marks: bool
    left_out: tuple[Note, ...]
    columns: tuple[Column, ...]
    preview: Preview

    def options(self) -> dict[str, Any]:
        """The options of `read` that state these parts: change one, and read again."""
        stated = {
            "sheet": self.sheet,
            "id_column": self.id_column,
            "version_column": self.version_column,
            "key_row": self.key_rows,
            "drop": self.dropped,
            "marks": self.marks,
        }
        return {name: value for name, value in stated.items() if value}


@dataclass(frozen=True)
class Reading:
    """What `check` returns: the exam that `read` would, and how it was read."""

    exam: Exam
    layout: Layout

    @property
    def notes(self) -> tuple[str, ...]:
        return self.exam.notes

    def __str__(self) -> str:
        return "\n".join([*overview(self.exam, self.layout), *self.notes])

    def __repr__(self) -> str:
        return f"<Reading of {self.layout.kind}: {self.exam!r}>"
