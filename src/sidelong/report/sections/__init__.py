"""The sections that kinds of evidence add to the report and to case files.

A module here gives `in_report(found)`, `in_case(case)` or both. Each returns a `Section`, or None
if it has nothing to show.
"""

from collections.abc import Callable

from sidelong.decide.findings import Findings
from sidelong.report.cases import Case
from sidelong.report.pages import Section
from sidelong.report.sections import course, posted, printed_letters, rooms, times

IN_REPORT: list[Callable[[Findings], Section | None]] = [
    course.in_report,
    posted.in_report,
    rooms.in_report,
]
IN_CASE: list[Callable[[Case], Section | None]] = [
    course.in_case,
    printed_letters.in_case,
    times.in_case,
    posted.in_case,
]
