"""Answers as they stand on paper: a letter on each printed line."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.data.exam import BLANK, Exam
from sidelong.models.honest.sheets import Floats, Rows, Sheets, sheets_of
from sidelong.readers.key_model import Answers

NO_ITEM = -1


class Printing(NamedTuple):
    """Where each booklet printed the items and options of some sheets."""

    item_at: Rows  # (booklets, lines), or NO_ITEM
    marks: NDArray[np.int8]  # as in Sheets

    @classmethod
    def of(cls, exam: Exam, sheets: Sheets) -> Printing:
        lines = exam.booklets.item_position if exam.booklets else None
        if lines is None:
            return cls(sheets.order.astype(np.int64), sheets.marks)
        item_at = np.full((len(lines), lines.max() + 1), NO_ITEM)
        booklet, item = np.nonzero(lines >= 0)
        item_at[booklet, lines[booklet, item]] = item
        return cls(item_at, sheets.marks)

    @property
    def width(self) -> int:
        """The number of letters."""
        return max(int(self.marks.max()) + 1, 2)

    def lay_out(self, values: NDArray[Any], booklet: NDArray[Any], empty: float) -> NDArray[Any]:
        """From (sheets, items) to (sheets, lines)."""
        item_at = self.item_at[booklet]
        laid_out = np.take_along_axis(values, item_at, axis=1)
        laid_out[item_at == NO_ITEM] = empty
        return laid_out

    def letters(self, sheets: Sheets) -> Answers:
        lettering = np.minimum(sheets.booklet, len(self.marks) - 1)[:, None]
        items, answers = np.arange(sheets.answers.shape[1]), sheets.answers
        marked = self.marks[lettering, items, np.maximum(answers, 0)]
        return self.lay_out(np.where(answers >= 0, marked, np.int8(BLANK)), sheets.booklet, BLANK)

    def answers(self, letters: Answers, booklet: NDArray[Any]) -> Answers:
        """What these letters mean in these booklets."""
        items = self.marks.shape[1]
        by_item = np.full((len(letters), items + 1), BLANK, dtype=np.int8)
        np.put_along_axis(by_item, self.item_at[booklet], letters, axis=1)
        marked = by_item[:, :items, None]
        chosen = (self._marks_in(booklet) == marked) & (marked >= 0)
        return np.where(chosen.any(axis=2), chosen.argmax(axis=2), BLANK).astype(np.int8)

    def by_letter(self, values: Floats, booklet: NDArray[Any]) -> Floats:
        """From (sheets, items, options) to (sheets, lines, letters)."""
        marks = self._marks_in(booklet)
        sums = ((values * (marks == letter)).sum(axis=2) for letter in range(self.width))
        return np.stack([self.lay_out(each, booklet, 0) for each in sums], axis=2)

    def _marks_in(self, booklet: NDArray[Any]) -> NDArray[np.int8]:
        return self.marks[np.minimum(booklet, len(self.marks) - 1)]


def whole_sheets(exam: Exam) -> Sheets:
    """Everybody's sheet, whatever their version."""
    return sheets_of(replace(exam, version=None, keys=None))[0]


def plain_sheets(letters: Answers, width: int) -> Sheets:
    """Letters as the answers to one booklet whose items are the printed lines."""
    people, lines = letters.shape
    marks = np.tile(np.arange(width, dtype=np.int8), (1, lines, 1))
    order = np.arange(lines, dtype=np.int16)[None]
    return Sheets(np.ascontiguousarray(letters), np.zeros(people, np.int32), order, marks)
