"""Turn files, arrays and data frames into an Exam.

`tables` makes a table of text from a file, `layouts` finds the sheets in it, and `build` takes
every layout's sheets through the same steps: key, blanks, people, versions, options. `reading` runs
all three, and records the result as a `Layout`.
"""

from sidelong.readers.api import (
    check,
    check_exams,
    from_array,
    from_frame,
    preview,
    read,
    read_exams,
)
from sidelong.readers.layout import Column, Layout, Preview, Reading
from sidelong.readers.posted import Posted, read_posted
from sidelong.readers.seats import with_seats
from sidelong.readers.tables import Table, read_table
from sidelong.readers.words import select_names

__all__ = [
    "Column",
    "Layout",
    "Posted",
    "Preview",
    "Reading",
    "Table",
    "check",
    "check_exams",
    "from_array",
    "from_frame",
    "preview",
    "read",
    "read_exams",
    "read_posted",
    "read_table",
    "select_names",
    "with_seats",
]
