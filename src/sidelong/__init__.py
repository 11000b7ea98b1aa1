"""Detect answer copying on multiple-choice exams.

Each public name loads on first use, so that importing the package costs nothing.
"""

lazy from sidelong.api.compare import compare
lazy from sidelong.api.comparison import Comparison
lazy from sidelong.api.cut_points import Cut, cut_point, cut_point_from_exam, cut_point_from_file
lazy from sidelong.api.demo import demo
lazy from sidelong.api.gain import Gain, analyse_gain, gain
lazy from sidelong.api.groups import Groups, groups
lazy from sidelong.api.people import PersonFit, people, person_fit
lazy from sidelong.api.result import Result
lazy from sidelong.api.results import Screening
lazy from sidelong.api.screen import screen
lazy from sidelong.api.study import Study, study
lazy from sidelong.api.validate import validate
lazy from sidelong.data.course import Course
lazy from sidelong.data.errors import SidelongError
lazy from sidelong.data.exam import Exam
lazy from sidelong.data.notes import Note
lazy from sidelong.models import Model, fit, read_model
lazy from sidelong.readers import Layout, Reading, check, from_array, from_frame, read, read_exams
lazy from sidelong.readers.course import read_course
lazy from sidelong.report.roll import Entry
lazy from sidelong.report.svg import Figure
lazy from sidelong.simulation import Simulation, simulate
lazy from sidelong.statistics.items import item_table
lazy from sidelong.statistics.kappa import KappaTest, kappa_from_table, kappa_test
lazy from sidelong.version import __version__

__all__ = [
    "Comparison",
    "Course",
    "Cut",
    "Entry",
    "Exam",
    "Figure",
    "Gain",
    "Groups",
    "KappaTest",
    "Layout",
    "Model",
    "Note",
    "PersonFit",
    "Reading",
    "Result",
    "Screening",
    "SidelongError",
    "Simulation",
    "Study",
    "__version__",
    "analyse_gain",
    "check",
    "compare",
    "cut_point",
    "cut_point_from_exam",
    "cut_point_from_file",
    "demo",
    "fit",
    "from_array",
    "from_frame",
    "gain",
    "groups",
    "item_table",
    "kappa_from_table",
    "kappa_test",
    "people",
    "person_fit",
    "read",
    "read_course",
    "read_exams",
    "read_model",
    "screen",
    "simulate",
    "study",
    "validate",
]
