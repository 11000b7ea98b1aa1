"""What a control on the page does to the options with which a file is read."""

import os
from typing import Any, NamedTuple

from sidelong.app.plan import Checked
from sidelong.data.errors import SidelongError
from sidelong.readers.layout import Column


class Setting(NamedTuple):
    label: str
    hint: str
    choices: tuple[str, ...] = ()


# Messages name these by their labels: see wording/controls.toml.
SETTINGS = {
    "id_column": Setting("Id column", "Its heading, or its number, such as #2."),
    "items": Setting("Columns of answers", "Such as Q1:Q40."),
    "version_column": Setting("Version column", "Its heading, or none."),
    "key_row": Setting("Key row", "Its number in the file, or its id."),
    "key_column": Setting("Key column", "If every row repeats the key."),
    "exam_column": Setting("Exam column", "If one table holds several quizzes."),
    "attempts": Setting(
        "Attempts", "Which of a person's sheets counts.", ("first", "last", "best", "separate")
    ),
    "marks": Setting("Marks", "Whether the cells are marks earned.", ("yes", "no")),
    "date_order": Setting("Date order", "Day or month first, in 3/4/2026.", ("dmy", "mdy")),
    "blanks": Setting("Blanks", 'More codes for no answer, such as 7,Z; "" for none.'),
    "sheet": Setting("Sheet", "Of a workbook."),
    "encoding": Setting("Encoding", "If names look garbled, such as cp1254."),
    "fixed_width": Setting("Fixed width", "For scanner text, such as id=1-9,answers=11-70."),
    "teams": Setting("Teams column", "It says who was allowed to work together."),
    "suspect_items": Setting("Suspect items", "Questions that may have leaked, such as Q1:Q9."),
}
_ROLES = {
    "id": "Id",
    "version": "Version",
    "answers": "Answers",
    "unused": "Left out",
    "unread": "Automatic",
    "about": "Detail",
    "times": "Time",
}
_FILE_OR_TEXT = ("key", "teams", "suspect_items")


def correct(exam: Checked, control: str, subject: str, value: str) -> None:
    options = exam.upload.options
    if control == "column":
        _point_at_column(exam, int(subject), value)
    elif control == "row":
        _toggle(options, "key_row", subject, bool(value), already=key_rows(exam))
    elif control == "drop":
        _toggle(options, "drop", subject, bool(value), already=options.get("drop", []))
    elif control == "undo":
        options.clear()
    elif control in (*SETTINGS, "key"):
        _type(options, control, " ".join(value.split()))


def columns(exam: Checked) -> list[Column]:
    """As they were read or, where nothing was, as the user has pointed them out."""
    if exam.layout:
        dropped = exam.options.get("drop", ())
        return [
            Column(each.number, each.header, "unused", each.item) if each.item in dropped else each
            for each in exam.layout.columns
        ]
    if exam.preview is None:
        return []
    roles = dict.fromkeys(_pointed_answers(exam.options), "answers")
    roles |= {exam.options.get(f"{role}_column", ""): role for role in ("id", "version")}
    named = zip(exam.preview.column_numbers, exam.preview.header, strict=True)
    return [Column(number, header, roles.get(f"#{number}", "unread")) for number, header in named]


def choices(exam: Checked, column: Column) -> dict[str, str]:
    """What it is now, and whatever else it can be made."""
    roles = [column.role, "id", "version", "answers"]
    if exam.layout is None:
        roles.append("unread")
    elif column.item:
        roles += ["about", "unused"]
    elif column.role == "version":
        roles.append("about")
    return {role: _ROLES.get(role, role.capitalize()) for role in sorted(roles)}


def named_in(message: str) -> list[str]:
    return [option for option, setting in SETTINGS.items() if f'"{setting.label}"' in message]


def key_rows(exam: Checked) -> list[str]:
    if exam.layout:
        return [str(row) for row in exam.layout.key_rows]
    rows = exam.options.get("key_row", [])
    return rows if isinstance(rows, list) else []


def _point_at_column(exam: Checked, number: int, role: str) -> None:
    options, label = exam.upload.options, f"#{number}"
    column = {each.number: each for each in columns(exam)}[number]
    answers = [f"#{each.number}" for each in columns(exam) if each.item or each.role == "answers"]
    for option in ("id_column", "version_column"):
        if options.get(option) == label:
            del options[option]
    if column.role == "version" and role != "version":
        options["version_column"] = "none"
    if column.item:
        _toggle(options, "drop", column.item, role == "unused", already=options.get("drop", []))
    if role in ("id", "version"):
        options[f"{role}_column"] = label
    # A question that is left out keeps its place among the items, and so in a typed key.
    is_item, was_item = role in ("answers", "unused"), label in answers
    found_by_itself = role in ("id", "version") and "items" not in options
    if is_item != was_item and not found_by_itself:
        _toggle(options, "items", label, is_item, already=answers)


def _pointed_answers(options: dict[str, Any]) -> list[str]:
    return options["items"] if isinstance(options.get("items"), list) else []


def _toggle(
    options: dict[str, Any], name: str, member: str, wanted: bool, *, already: list[str]
) -> None:
    options[name] = [each for each in already if each != member] + [member] * wanted
    if not options[name]:
        del options[name]


def _type(options: dict[str, Any], name: str, text: str) -> None:
    # These options also take a file, which the page may get only by a drop.
    if name in _FILE_OR_TEXT and os.path.exists(text):  # noqa: PTH110
        raise SidelongError("app.typed_a_file")
    if text:
        options[name] = "" if name == "blanks" and text in ('""', "''") else text
    else:
        options.pop(name, None)
