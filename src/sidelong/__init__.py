"""Detect answer copying on multiple-choice exams.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

from sidelong.data.errors import SidelongError
from sidelong.version import __version__

_HOMES = {
    "Exam": "data.exam",
    "read": "readers",
    "from_array": "readers",
    "from_frame": "readers",
    "Model": "models",
    "fit": "models",
    "read_model": "models",
    "simulate": "simulation",
    "kappa_test": "statistics.kappa",
    "kappa_from_table": "statistics.kappa",
    "groups": "api.groups",
    "cut_point": "api.cut_points",
    "cut_point_from_exam": "api.cut_points",
    "cut_point_from_file": "api.cut_points",
    "analyse_gain": "api.gain",
    "person_fit": "api.people",
    "item_table": "statistics.items",
    "gain": "api.gain",
    "people": "api.people",
    "compare": "api.compare",
    "screen": "api.screen",
    "Screening": "api.results",
    "demo": "api.demo",
    "study": "api.study",
    "validate": "api.validate",
}

__all__ = ["SidelongError", "__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sidelong' has no attribute {name!r}")
    return getattr(import_module(f"sidelong.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
