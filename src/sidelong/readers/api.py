"""The ways in: a file, a data frame or an array."""

import inspect
from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.readers import layouts
from sidelong.readers.arrays import array_sheets
from sidelong.readers.layout import Preview, Reading
from sidelong.readers.reading import readings
from sidelong.readers.tables import File
from sidelong.readers.tables.frames import is_frame, table_of


class _Options(TypedDict, total=False):
    id_column: str | int | None
    key_column: str | Sequence[str] | None
    drop: str | Sequence[str] | None
    blanks: str | Sequence[Any] | None
    attempts: str | None
    version_column: str | int | None
    version_map: Any
    teams: Any
    seats: Any
    fixed_width: Any
    sheet: str | None
    key_row: str | int | Sequence[str | int] | None
    encoding: str | None
    marks: bool | str | None
    times: Any
    first_answers: Any
    date_order: str | None
    exam_column: str | int | None
    name: str | None


class ReadOptions(_Options, total=False):
    """The options of `read`, for the functions that pass them on."""

    items: str | Sequence[str] | None
    ids: Sequence[Any] | None


def read(
    path: Any,
    key: Any = None,
    *,
    id_column: str | int | None = None,
    items: str | Sequence[str] | None = None,
    key_column: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None = None,
    blanks: str | Sequence[Any] | None = None,
    attempts: str | None = None,
    version_column: str | int | None = None,
    version_map: Any = None,
    teams: Any = None,
    seats: Any = None,
    fixed_width: Any = None,
    sheet: str | None = None,
    key_row: str | int | Sequence[str | int] | None = None,
    encoding: str | None = None,
    marks: bool | str | None = None,
    times: Any = None,
    first_answers: Any = None,
    date_order: str | None = None,
    exam_column: str | int | None = None,
    name: str | None = None,
    ids: Sequence[Any] | None = None,
) -> Exam:
    """Read an exam. The layout is recognised; `exam.layout` and `exam.notes` say how it was read.

    Parameters
    ----------
    path : a CSV, text, Excel, OpenDocument or Parquet file, a data frame, an array, a list
        of records, or a mapping of id to a string of answers.
    key : a file or frame (item, key, and perhaps version), a string such as "BDACA", a mapping
        of item to answer, or a sequence. A list in place of an answer accepts each of them. A key
        that names its items also selects them. Not needed where the file holds a key or points.
    id_column : the column that identifies a person. Any column may go by its number, as "#2".
    items : the columns of answers: names, ranges ("Q1:Q40") or patterns ("CH*").
    key_column : the column or columns that hold the key on every row.
    drop : items to leave out, written like `items`.
    blanks : more codes for "no answer". An empty list turns off the usual ones.
    attempts : which of a person's sheets counts: "first", "last" or "best". With "separate",
        each is a person of its own.
    version_column : the column that says who sat which version, or "none".
    version_map : a file or frame (version, item, position, options) that aligns the versions.
    teams : who was allowed to work together: a column, a file or frame (id, team), a mapping of
        id to team, or lists of ids.
    seats : a file or frame (id, room, row, seat), or a chart of the room.
    fixed_width : each field's characters, counting from 1, such as "id=1-9,answers=11-70".
    sheet : the sheet of a workbook.
    key_row : the row or rows that hold the key, by their numbers in the file or their ids.
    encoding : of the text files that are not UTF-8, such as "cp1254".
    marks : whether the cells are the marks earned on each question.
    times : the seconds spent on each item, laid out like the answers. 0 or empty is unknown.
    first_answers : the answers before erasing, laid out like the answers.
    date_order : "dmy" or "mdy", for dates such as 3/4/2026.
    exam_column : in a table with a row an answer, the column that names the quiz, or "none".
    name : what to call the exam; by default its file's name.
    ids : for an array, the id of each row.

    Raises
    ------
    SidelongError : with the file, the row and the remedy, for input that cannot be used.

    Examples
    --------
    >>> exam = read({"id": ["007", "008"], "Q1": ["A", "b"], "Q2": ["C", None]}, key="AC")
    >>> exam.ids.to_list(), exam.scores.tolist()
    (['007', '008'], [2, 0])
    """
    return _only(readings(**locals())).exam


def check(path: Any, key: Any = None, **options: Unpack[ReadOptions]) -> Reading:
    """Read an exam as `read` does, with the same options, and tell how it was read.

    >>> reading = check({"who": ["007", "008"], "Q1": ["A", "B"], "Q2": ["C", "C"]}, "AC")
    >>> reading.layout.id_column, reading.layout.item_columns, reading.exam.n_people
    ('who', ('Q1', 'Q2'), 2)
    """
    return _only(check_exams(path, key, **options))


def check_exams(path: Any, key: Any = None, **options: Unpack[ReadOptions]) -> list[Reading]:
    """As `check`, with a reading for each quiz where a long table holds several."""
    arguments = inspect.signature(read).bind(path, key, **options)
    arguments.apply_defaults()
    return readings(**arguments.arguments)


def read_exams(path: Any, key: Any = None, **options: Unpack[ReadOptions]) -> list[Exam]:
    """As `read`, with an exam for each quiz where a long table holds several."""
    return [reading.exam for reading in check_exams(path, key, **options)]


def preview(path: Any, *, sheet: str | None = None, encoding: str | None = None) -> Preview:
    """The top of a file's table, even where no exam can be read from it."""
    return Preview.of(layouts.table_of_answers(File.open(path, encoding), sheet))


def _only(found: list[Reading]) -> Reading:
    if len(found) > 1:
        raise SidelongError("reading.several_exams", exams=[each.exam.name for each in found])
    return found[0]


def from_frame(frame: Any, key: Any = None, **options: Unpack[ReadOptions]) -> Exam:
    """An exam from a pandas or Polars frame, in any layout and with any option of `read`.

    None, NaN and "" are blanks. A pandas index holds the ids, unless a column does.
    """
    return read(frame if is_frame(frame) else table_of(frame), key, **options)


def from_array(
    answers: Any,
    key: Any = None,
    *,
    ids: Sequence[Any] | None = None,
    items: Sequence[Any] | None = None,
    versions: Sequence[Any] | None = None,
    **options: Unpack[_Options],
) -> Exam:
    """An exam from an array with a row a person and a column an item, or from a string a person.

    None, NaN and "" are blanks, and so is -1 among options numbered from 0 or 1. People and items
    are numbered from 1 unless `ids` and `items` name them. Every row is kept, even an empty one.
    The key and the other options are those of `read`.

    >>> from_array([[1, 3, 2], [1, 4, None]], key=[1, 3, 4]).scores.tolist()
    [2, 1]
    """
    return read(array_sheets(answers, ids, items, versions), key, **options)
