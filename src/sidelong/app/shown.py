"""What the first page says of an exam, and what it offers for a file."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sidelong.app.plan import Checked, Setup
from sidelong.app.uploads import EVERY_EXAM, FOR_EVERY_EXAM, Upload
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.readers import Reading, description
from sidelong.readers.course.recipes import OF_SCREENED_EXAM
from sidelong.readers.tables import File
from sidelong.wording.counting import counted, people

MOST_COLUMNS = 400
_TOP_LINES, _LONGEST_LINE = 5, 600


class Question(NamedTuple):
    name: str
    cells: tuple[str, ...]  # options, key, right, blank
    dropped: bool


def facts(reading: Reading) -> Iterator[tuple[str, str]]:
    exam, layout = reading.exam, reading.layout
    yield "Read as", ", ".join(filter(None, [layout.kind, layout.sheet, layout.encoding]))
    known_by = f", known by “{layout.id_column}”" if layout.id_column else ""
    first = description.listing(exam.ids.head(3)) + ", …" * (exam.n_people > 3)
    yield "People", f"{exam.n_people:,}{known_by}: {first}"
    yield "Questions", f"{exam.n_items:,}: {description.listing(exam.items, 3)}"
    yield "Key", _key(exam)
    if exam.filing is not None:
        sizes = exam.filing["version"].value_counts().sort("version").rows()
        yield "Versions", description.listing(f"{name} ({people(size)})" for name, size in sizes)
    if exam.seats is not None:
        yield "Seats", f"Known for {people(exam.seats['seat'].count())}"
    if exam.teams is not None:
        yield "Teams", f"{people(int((exam.teams >= 0).sum()))} in teams"
    if exam.times is not None:
        yield "Times", f"Known for {np.isfinite(exam.times).mean():.0%} of the answers"
    if exam.first_answers is not None:
        yield "Erased", counted(int((exam.first_answers != exam.answers).sum()), "answer")


def size(checked: Checked) -> str:
    exams = [each.exam for each in checked.readings]
    if len(exams) > 1:
        return f"{len(exams):,} quizzes"
    keyless = ", no key" * (exams[0].keys is None)
    return f"{people(exams[0].n_people)}, {counted(exams[0].n_items, 'question')}{keyless}"


def questions(checked: Checked) -> list[Question]:
    """In the file's order, with those that were left out, so that they can be taken back."""
    rows: dict[str, tuple[str, ...]] = {}
    for exam in (each.exam for each in checked.readings[:1]):
        rows = dict(zip(exam.items, description.item_rows(exam), strict=True))
    dropped = checked.options.get("drop", [])
    order = [column.item for each in checked.readings[:1] for column in each.layout.columns]
    names = dict.fromkeys(n for n in [*order, *rows, *dropped] if n and (n in rows or n in dropped))
    return [Question(name, rows.get(name, ("",) * 5)[1:], name in dropped) for name in names]


def ruled_lines(checked: Checked) -> str | None:
    """The top of a scanner's file under a ruler, from which to read the fields' positions."""
    unsplit = checked.failure and checked.failure.code == "reading.no_separators"
    if not unsplit and "fixed_width" not in checked.options:
        return None
    try:
        file = File.open(checked.upload.file, checked.options.get("encoding"))
        top = file.utf8.split(b"\n", _TOP_LINES)[:_TOP_LINES] if file.is_text else []
    except SidelongError:
        return None
    lines = [line.decode()[:_LONGEST_LINE] for line in top]
    tens = range(10, max(map(len, lines), default=0) + 10, 10)
    return "\n".join(["".join(f"{n:>10}" for n in tens), "····+····|" * len(tens), *lines])


def targets(plan: Setup, side: Upload) -> dict[str, str]:
    """The exams that a file may go with, as `Workspace.target_of` writes them."""
    several = len(plan.exams) > 1 and side.role in FOR_EVERY_EXAM
    choices = {EVERY_EXAM: "for every exam"} if several else {}
    for exam in plan.exams:
        number = exam.upload.number
        if len(exam.readings) > 1 and side.role in OF_SCREENED_EXAM:
            choices |= {f"{number}:{r.exam.name}": f"for {r.exam.name}" for r in exam.readings}
        else:
            choices[str(number)] = f"for {exam.upload.file.name}"
    return choices


def _key(exam: Exam) -> str:
    if exam.keys is None:
        return "None, so nobody has a score. Drop a key file, type the key, or tick its row."
    scored, scores = int(exam.keys.any(axis=(0, 2)).sum()), exam.scores
    return (
        f"{counted(scored, 'question')} scored. Scores run from {scores.min()} to {scores.max()}, "
        f"with a mean of {scores.mean():.1f}."
    )
