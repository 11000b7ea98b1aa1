"""What each product's export looks like. The code that reads them all is in `slots` and `long`.

Headers are matched in `plain` form: lower case, letters and digits only.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.marks import from_bits
from sidelong.readers.sheets import Dialect


@dataclass(frozen=True)
class Export:
    """`marks` are patterns that some header must each match for the file to be this export."""

    dialect: Dialect
    marks: tuple[str, ...]

    def fits(self, plain_header: list[str]) -> bool:
        return all(any(re.fullmatch(mark, name) for name in plain_header) for mark in self.marks)


@dataclass(frozen=True)
class SlotExport(Export):
    """A row a sheet, with a group of columns for each question.

    `anchor` matches one header of each group, and captures its tag. `roles` finds the group's
    columns: by distance from the anchor, or by a header with {} for the tag. The roles are
    answer, key, points, possible, question, kind and other.
    """

    anchor: str = ""
    roles: Mapping[str, int | str] = field(default_factory=dict)
    anchor_as_written: bool = False
    named_by_header: bool = False
    possible_in_header: bool = False
    unscored: str = ""  # a question without points is an "essay", or asks "about" the person
    unseen_without_points: bool = False
    lists_options: bool = False  # the question's text ends with its shuffled options
    decode: Callable[[str], str] | None = None
    bits: int = 0  # answers are this many zeros and ones, which a spreadsheet would spoil
    followed_by: tuple[str, ...] = ()  # patterns for the headers right after the anchor


@dataclass(frozen=True)
class LongExport(Export):
    """A row a person and question, or a row an option. `roles` lists each role's headers."""

    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    unscored: str = ""


@dataclass(frozen=True)
class ScoresOnly(Export):
    advice: str = ""


def _online(name: str, **more: object) -> Dialect:
    return Dialect(name, verbatim=True, attempts="first", **more)  # type: ignore[arg-type]


def _scanned(name: str, **more: object) -> Dialect:
    return Dialect(name, attempts="last", **more)  # type: ignore[arg-type]


_BLACKBOARD = {"html": True, "joiner": ",", "blanks": ("<Unanswered>",)}
_GIVE_KEY = Note("exports.give_key")

EXPORTS: tuple[Export, ...] = (
    SlotExport(
        _online("a Canvas New Quizzes student analysis", html=True),
        marks=(r"itemid\d*", r"itemtype\d*", r"earnedpoints\d*"),
        anchor=r"itemid(\d*)",
        followed_by=(r"itemtype\d*", ".*", r"earnedpoints\d*"),
        roles={"question": 0, "kind": 1, "answer": 2, "points": 3, "other": 4},
        named_by_header=True,
    ),
    SlotExport(
        _online("a Canvas Classic student analysis", joiner=r"(?<!\\),"),
        marks=(r"\d+\D.*", r"\d+", r"ncorrect|sectionid|sisid|submitted"),
        anchor=r"(?s)(\d+): ?.*",
        anchor_as_written=True,
        roles={"answer": 0, "points": 1},
        named_by_header=True,
        possible_in_header=True,
        followed_by=(r"\d+(e\d+)?",),
        unseen_without_points=True,
    ),
    SlotExport(
        _online("Blackboard results by user", **_BLACKBOARD),
        marks=(r"question\d+", r"answer\d+", r"(autoscore|possiblepoints)\d+"),
        anchor=r"answer(\d+)",
        roles={
            "answer": 0,
            "question": "question{}",
            "points": "autoscore{}",
            "possible": "possiblepoints{}",
            "other": "questionid{}|manualscore{}",
        },
        unscored="essay",
    ),
    LongExport(
        _online("Blackboard results by question and user", **_BLACKBOARD),
        marks=("questionid", "question", "answer", "autoscore|possiblepoints|username"),
        roles={
            "question": ("question",),
            "position": ("questionid",),
            "answer": ("answer",),
            "points": ("autoscore",),
            "possible": ("possiblepoints",),
            "other": ("manualscore",),
        },
        unscored="essay",
    ),
    LongExport(
        _online("a D2L Brightspace quiz export", html=True, joiner=";"),
        marks=("qtext", "answer", "answermatch"),
        roles={
            "question": ("qtext",),
            "title": ("qtitle",),
            "position": ("q",),
            "kind": ("qtype",),
            "answer": ("answer",),
            "chosen": ("answermatch",),
            "points": ("score",),
            "possible": ("outof",),
            "other": ("section", "bonus", "difficulty"),
        },
    ),
    SlotExport(
        _scanned("a Gradescope export", blanks=("--",)),
        marks=(r"question\d+studentresponses?",),
        anchor=r"question(\d+)studentresponses?",
        roles={
            "answer": 0,
            "key": "question{}correctresponse|question{}correctresponses",
            "points": "question{}score",
            "other": "question{}weight",
        },
    ),
    SlotExport(
        _online(
            "a Moodle responses report",
            joiner=";",
            blanks=("-",),
            key_advice=Note("exports.moodle_key"),
        ),
        marks=(
            r"(response|antwort|reponse|respuesta|resposta)\d+",
            r"startedon|started|timetaken|(grade|bewertung|note|calificacion|avaliar|nota)\d+"
            r"|rightanswer\d+",
        ),
        anchor=r"(?:response|antwort|reponse|respuesta|resposta)(\d+)",
        roles={
            "answer": 0,
            "question": "question{}|frage{}|pregunta{}|questao{}",
            "key": "rightanswer{}|richtigeantwort{}|reponsecorrecte{}|respuestacorrecta{}"
            "|respostacorreta{}",
        },
        lists_options=True,
    ),
    SlotExport(
        _scanned("a ZipGrade export"),
        marks=(r"stu\d+", r"(prikey|key)\d+"),
        anchor=r"stu(\d+)",
        roles={
            "answer": 0,
            "key": "prikey{}|key{}",
            "points": "mark{}",
            "other": "points{}|posspt{}",
        },
    ),
    SlotExport(
        _scanned("an R/exams NOPS evaluation"),
        marks=(r"answer\d+", r"solution\d+", r"check\d+|scrambling"),
        anchor=r"answer(\d+)",
        roles={"answer": 0, "key": "solution{}", "other": "check{}|points{}"},
        decode=from_bits,
        bits=5,
    ),
    SlotExport(
        _scanned("an Auto-Multiple-Choice export", ids=(r"A:",)),
        marks=(r"ticked.+",),
        anchor=r"(?i)ticked: ?(.+)",
        anchor_as_written=True,
        roles={"answer": 0, "points": "{}"},
        decode=from_bits,
    ),
    SlotExport(
        _online("a Google Forms quiz", joiner=";", key_advice=_GIVE_KEY),
        marks=(r".+score", r".+feedback"),
        anchor=r"(?is)(.+?) ?[\[\uff3b]score[\]\uff3d]",
        anchor_as_written=True,
        roles={"answer": "{}", "points": 0, "other": "{}feedback"},
        named_by_header=True,
        unscored="about",
    ),
    SlotExport(
        _online("a Microsoft Forms quiz", joiner=";", not_ids=("id",), key_advice=_GIVE_KEY),
        marks=(r"points.+", r"totalpoints|completiontime"),
        anchor=r"(?is)points[ _\u2013-]+(.+)",
        anchor_as_written=True,
        roles={"answer": "{}", "points": 0, "other": "feedback{}"},
        named_by_header=True,
        unscored="about",
    ),
    Export(
        _scanned("OMRChecker results", ids=(r"roll", r"(student|candidate)", r"file.?id")),
        marks=("fileid", "inputpath"),
    ),
    Export(
        Dialect("Microsoft Forms responses", attempts="first", not_ids=("id",)),
        marks=("id", "starttime", "completiontime"),
    ),
    ScoresOnly(
        Dialect("a Moodle grades report"),
        marks=(r"grade\d+", r"q\d{3,}"),
        advice="In the quiz, open Results, then Responses, tick 'question text', 'response' and "
        "'right answer', and download that table.",
    ),
    ScoresOnly(
        Dialect("an Auto-Multiple-Choice export"),
        marks=("exam|copie", "mark|note", "name|nom", r"a(id|\w*number|\w*name|\w*code|no)"),
        advice="Export it again with 'include ticked boxes' set to AB or 01.",
    ),
    ScoresOnly(
        Dialect("an ExamSoft results file"),
        marks=("studentid", "pts", "raw", "letter"),
        advice="Export a report with each exam taker's response to each item, and save it with "
        "a row a person and a column an item.",
    ),
    ScoresOnly(
        Dialect("a ZipGrade standard export"),
        marks=("quizname", "percentcorrect"),
        advice="Export the quiz again as CSV in 'Full Format (with student responses)'.",
    ),
    ScoresOnly(
        Dialect("a Gradescope grades file"),
        marks=("totalscore", "maxpoints", "submissionid"),
        advice="On the assignment's Review Grades page choose 'Download Responses'.",
    ),
    ScoresOnly(
        Dialect("a Canvas gradebook"),
        marks=("student", "sisloginid", "currentscore|finalscore"),
        advice="Open the quiz's statistics or reports, and download 'Student Analysis'.",
    ),
)

LONG = LongExport(
    Dialect("a table with a row for each person and item"),
    marks=("|".join(headers.ITEM), "|".join(headers.ANSWER + headers.POINTS)),
    roles={
        "question": headers.ITEM,
        "answer": headers.ANSWER,
        "key": headers.KEY,
        "points": headers.POINTS,
        "position": headers.POSITION,
    },
)

# Question types, as Canvas and D2L name them, that offer a few options to choose from.
CHOICE_KINDS = r"(?i)choice|true|multi.?answer|^(mc|m-?s|t/?f)$"
