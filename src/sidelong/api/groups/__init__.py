"""The published methods for groups: clusters of similar sheets, unusual centres and sources."""

from __future__ import annotations

from collections.abc import Sequence
from pkgutil import resolve_name

from sidelong.api.gain_parts import SuspectItems
from sidelong.api.groups.request import Findings, Request
from sidelong.api.groups.result import Groups
from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.errors import SidelongError, check_alpha
from sidelong.data.exam import Exam, check_exam
from sidelong.models.choosing import ModelChoice
from sidelong.simulation.exams import seeded

__all__ = ["BOUNDS", "METHODS", "Groups", "groups"]

# The settings that each method takes, beside those common to all.
METHODS = {
    "clusters": (),
    "centres": ("group", "suspect_items", "baseline"),
    "sources": ("group", "suspect_items", "baseline", "index"),
}
BOUNDS = ("exam", "each")


def groups(
    exam: Exam,
    method: str = "clusters",
    *,
    group: str | Sequence[object] | None = None,
    suspect_items: SuspectItems | None = None,
    baseline: Exam | None = None,
    index: str | None = None,
    alpha: float = 0.01,
    bound: str = "exam",
    model: ModelChoice | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Groups:
    """Look for cheating in groups by one of three published methods.

    Parameters
    ----------
    method : "clusters" joins people whose M4 is significant (after Wollack & Maynes 2017) and
        whom the default test also flags together. "centres" finds groups with an unusual spread
        of misfit, then people within them (after Belov 2013). "sources" looks in their group for
        the source of each person whom `gain` flags (after Belov & Armstrong 2010).
    group : the column that says where each person sat, or one label a person.
    suspect_items, baseline : as for `gain`. "sources" needs one of them; with one, "centres"
        looks at gains in place of misfit.
    index : the pair index of "sources", by default "k".
    bound : with "exam", alpha bounds the chance of any flag on an honest exam. With "each", it
        is spent again on every person or group, so honest exams often get flags.
    model : a `Model`, a model file or a kind to fit, for M4, the misfit or the gain.

    Examples
    --------
    >>> import sidelong
    >>> exam = sidelong.simulate(people=300, seed=1).exam
    >>> found = sidelong.groups(exam, "centres", group=[row % 10 for row in range(300)])
    >>> found.groups.height, found.groups["flagged"].sum()
    (10, 0)
    """
    method = method.strip().lower().replace("centers", "centres")
    for name, value, choices in (("method", method, METHODS), ("bound", bound, BOUNDS)):
        if value not in choices:
            raise SidelongError(f"There is no {name} {value!r}. Choose from {', '.join(choices)}.")
    check_exam(exam)
    check_alpha(alpha)
    seeded(seed)
    given = {"group": group, "suspect_items": suspect_items, "baseline": baseline, "index": index}
    for name, setting in given.items():
        if setting is not None and name not in METHODS[method]:
            users = " or ".join(other for other, names in METHODS.items() if name in names)
            raise SidelongError(
                f"The method {method} does not use --{name.replace('_', '-')}. Leave that out, or "
                f"choose the method {users}."
            )
    scheduler = Scheduler(threads, progress=progress)
    request = Request(
        exam, group, suspect_items, baseline, index, alpha, bound == "exam", model, seed, scheduler
    )
    found: Findings = resolve_name(f"{__name__}.{method}:find")(request)
    notes = [*exam.notes, *found.notes]
    if bound == "each":
        notes.append(
            "Alpha was spent on each person or group in turn, not on the exam as a whole, so an "
            "honest exam is likely to get flags. Treat these as leads, never as findings."
        )
    settings = {"alpha": alpha, "bound": bound, "seed": int(seed), **found.settings}
    if isinstance(group, str):
        settings["group"] = group
    return Groups(
        method,
        found.groups,
        found.people,
        found.pairs,
        settings,
        tuple(dict.fromkeys(notes)),
        tuple(dict.fromkeys(exam.sources + found.sources)),
    )
