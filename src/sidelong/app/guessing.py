"""A first guess at what a dropped file is. The page shows it, and the user may change it."""

import re
from pathlib import Path

from sidelong.app.uploads import ANSWERS, UNUSED
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.readers import read_exams
from sidelong.readers.course.finding import may_hold_answers, side_of

# A wrong guess is seen here, so words count that the command's naming rule does not take.
_HINTS = {
    "seats": r"seat(s|ing)?",
    "version_map": r"map(ping)?",
    "suspect_items": r"(suspect|leaked|compromised) (items|questions)",
    "posted": r"posted|leaked",
    "key": r"keys?|solutions?",
}
_CLASS = 10  # more rows than a key or a map has versions


def guess_role(file: Path, name: Path) -> tuple[str, Note | None]:
    """The role, and for a file that is not used the reason."""
    named = _named_role(name)
    try:
        exams = read_exams(file)
    except SidelongError as error:
        if named or error.note.code == "exports.a_key" or name.suffix.lower() == ".json":
            return named or "key", None
        return (ANSWERS, None) if may_hold_answers(name) else (UNUSED, error.note)
    # A quiz may well be called "Key concepts" or "Times tables".
    is_exam = named is None or (named != "first_answers" and _is_a_keyed_class(exams[0]))
    return ANSWERS if is_exam else str(named), None


def _named_role(name: Path) -> str | None:
    if side := side_of(name):
        return side[1]
    words = re.sub(r"[\W_]+", " ", name.stem.casefold())
    return next((role for role, hint in _HINTS.items() if re.search(rf"\b({hint})\b", words)), None)


def _is_a_keyed_class(exam: Exam) -> bool:
    scores_only = exam.marks or exam.right_wrong
    return exam.keys is not None and not scores_only and exam.n_people >= _CLASS
