"""The products that are known by their English headers, to name them and give their advice.

Where their columns are and what each holds is found from the table's shape, in `groups` and
`roles`. Headers are matched in `plain` form: lower case, letters and digits only.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.sheets import Dialect


@dataclass(frozen=True)
class Export:
    """`signs` are patterns that some header must each match for the file to be this export."""

    dialect: Dialect
    signs: tuple[str, ...]
    grouped: bool = True  # it has a group of columns for each question

    def fits(self, plain_header: list[str]) -> bool:
        return all(any(re.fullmatch(sign, name) for name in plain_header) for sign in self.signs)


@dataclass(frozen=True)
class LongExport(Export):
    """A row a person and question, or a row an option. `roles` lists each role's headers."""

    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    unscored: str = ""


@dataclass(frozen=True)
class ScoresOnly(Export):
    advice: str = ""  # the code of a note on how to export the answers
    by_question: bool = True  # it may hold the marks on each question


def _online(name: str, **more: object) -> Dialect:
    return Dialect(name, verbatim=True, attempts="first", **more)  # type: ignore[arg-type]


def _scanned(name: str, **more: object) -> Dialect:
    return Dialect(name, attempts="last", **more)  # type: ignore[arg-type]


_BLACKBOARD = {"html": True, "joiner": ",", "blanks": ("<Unanswered>",)}
_FORM = {"joiner": ";", "key_advice": Note("exports.give_key")}
_MOODLE = {"joiner": ";", "blanks": ("-",), "key_advice": Note("exports.moodle_key")}

EXPORTS: tuple[Export, ...] = (
    Export(
        _online("a Canvas New Quizzes student analysis", html=True),
        (r"itemid\d*", r"itemtype\d*", r"earnedpoints\d*"),
    ),
    Export(
        _online("a Canvas Classic student analysis", joiner=r"(?<!\\),"),
        (r"\d{3,}|\d+\D.*", r"\d+", r"ncorrect|sectionid"),
    ),
    Export(
        _online("Blackboard results by user", **_BLACKBOARD),
        (r"question\d+", r"answer\d+", r"(autoscore|possiblepoints)\d+"),
    ),
    LongExport(
        _online("Blackboard results by question and user", **_BLACKBOARD),
        ("questionid", "question", "answer", "autoscore|possiblepoints|username"),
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
        ("qtext", "answer", "answermatch"),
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
    Export(_scanned("a Gradescope export", blanks=("--",)), (r"question\d+studentresponses?",)),
    Export(
        _online("a Gradescope online assignment"), (r"question\d+response", r"question\d+weight")
    ),
    Export(
        _online("a Moodle responses report", **_MOODLE),
        (r"response\d+", r"startedon|started|timetaken|grade\d+|rightanswer\d+"),
    ),
    Export(_scanned("a ZipGrade export"), (r"stu\d+", r"(prikey|key)\d+")),
    Export(
        _scanned("an R/exams NOPS evaluation"),
        (r"answer\d+", r"solution\d+", r"check\d+|scrambling"),
    ),
    Export(_scanned("an Auto-Multiple-Choice export", ids=(r"A:",)), (r"ticked.+",)),
    Export(_online("a Google Forms quiz", **_FORM), (r".+score", r".+feedback", "timestamp")),
    Export(
        _online("a Microsoft Forms quiz", **_FORM), (r"points.+", r"totalpoints|completiontime")
    ),
    Export(
        _scanned("OMRChecker results", ids=(r"roll", r"(student|candidate)", r"file.?id")),
        ("fileid", "inputpath"),
        grouped=False,
    ),
    Export(
        Dialect("Microsoft Forms responses", attempts="first"),
        ("id", "starttime", "completiontime"),
        grouped=False,
    ),
    ScoresOnly(Dialect("a Moodle grades report"), (r"grade\d+", r"q\d{3,}"), advice="moodle"),
    ScoresOnly(
        Dialect("an Auto-Multiple-Choice export"),
        ("exam|copie", "mark|note", "name|nom", r"a(id|\w*number|\w*name|\w*code|no)"),
        advice="amc",
    ),
    ScoresOnly(
        Dialect("an ExamSoft results file"),
        ("studentid", "pts", "raw", "letter"),
        advice="examsoft",
        by_question=False,
    ),
    ScoresOnly(
        Dialect("a ZipGrade standard export"), ("quizname", "percentcorrect"), advice="zipgrade"
    ),
    ScoresOnly(
        Dialect("a Gradescope grades file"),
        ("totalscore", "maxpoints", "submissionid"),
        advice="gradescope",
    ),
    ScoresOnly(
        Dialect("a Canvas gradebook"),
        ("student", "sisloginid", "currentscore|finalscore"),
        advice="canvas",
        by_question=False,
    ),
)

LONG = LongExport(
    Dialect("a table with a row for each person and item"),
    ("|".join(headers.ITEM), "|".join(headers.ANSWER + headers.POINTS)),
    roles={
        "question": headers.ITEM,
        "answer": headers.ANSWER,
        "key": headers.KEY,
        "points": headers.POINTS,
        "position": headers.POSITION,
    },
)
