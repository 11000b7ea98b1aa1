"""The published methods for groups: clusters of similar sheets, unusual centres and sources."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from sidelong.api.gain import analyse_gain
from sidelong.api.labels import Grouping, hidden_table, labels_of
from sidelong.api.people import person_fit
from sidelong.api.result import Result
from sidelong.api.screen import screen
from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.arguments import one_of, seeded
from sidelong.data.course import Course
from sidelong.data.errors import SidelongError, check_alpha
from sidelong.data.exam import Exam, Source, check_exam
from sidelong.data.notes import Note
from sidelong.models.choosing import ModelChoice
from sidelong.output import Content, json_text
from sidelong.readers.suspect_items import SuspectItems
from sidelong.report.anonymity import Aliases
from sidelong.statistics.groups.centres import find_centres
from sidelong.statistics.groups.clusters import find_clusters
from sidelong.statistics.groups.request import GroupRequest
from sidelong.statistics.groups.sources import find_sources
from sidelong.statistics.pairs import find_index

# The settings that each method takes, beside those common to all.
METHODS = {
    "clusters": (),
    "centres": ("group", "suspect_items", "baseline"),
    "sources": ("group", "suspect_items", "baseline", "index"),
}
BOUNDS = ("exam", "each")


@dataclass(frozen=True, eq=False, repr=False)
class Groups(Result):
    """What a group method found. docs/group-methods.md explains the columns.

    Attributes
    ----------
    groups : a row a cluster, or a row for each of the user's groups; strongest first.
    people : a row a person, in the exam's order, with `id`, `group` and `flagged`.
    pairs : the links of the clusters, or suspects with their likeliest sources. None for centres.
    """

    method: str
    groups: pl.DataFrame
    people: pl.DataFrame
    pairs: pl.DataFrame | None
    settings: dict[str, Any]
    notes: tuple[Note, ...]
    sources: tuple[Source, ...]
    exam: Exam

    def __repr__(self) -> str:
        groups, people = (table["flagged"].sum() for table in (self.groups, self.people))
        return f"<Groups by {self.method}: {groups:,} groups and {people:,} people flagged>"

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """Each is saved as METHOD_NAME.csv."""
        tables = {"groups": self.groups, "people": self.people, "pairs": self.pairs}
        return {name: table for name, table in tables.items() if table is not None}

    @property
    def _kind(self) -> str:
        return self.method

    def _course(self) -> Course:
        return Course.of_one(self.exam)

    def _hidden(self, aliases: Aliases) -> dict[str, Any]:
        people = hidden_table(aliases, self.people)  # first, as its rows number the places
        groups = hidden_table(aliases, self.groups)
        if self.method == "clusters":
            ids = people.drop_nulls("group").group_by("group").agg(ids=pl.col("id").str.join(";"))
            groups = groups.update(ids, on="group")
        else:
            strength = "p_adjusted" if self.method == "centres" else -pl.col("suspects").cast(int)
            groups = groups.sort(~pl.col("flagged"), strength, "group")
        pairs = self.pairs
        if pairs is not None:
            pairs = hidden_table(aliases, pairs).sort("p_adjusted", "log10_p", maintain_order=True)
        own = {name: self.settings[name] for name in ("bound", "misfit") if name in self.settings}
        settings = aliases.hide(self.settings) | own
        return {
            "method": self.method,
            "groups": groups,
            "people": people,
            "pairs": pairs,
            "settings": settings,
        }

    def _facts(self) -> dict[str, Any]:
        return {"method": self.method, "settings": self.settings}

    def _files(self) -> dict[str, Content]:
        files = {f"{self.method}_{name}": content for name, content in super()._files().items()}
        return files | {f"{self.method}.json": json_text(self.summary())}


def method_named(method: str) -> str:
    return one_of("method", str(method).lower().replace("centers", "centres"), METHODS)


def groups(
    exam: Exam,
    method: str = "clusters",
    *,
    group: Grouping | None = None,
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
    method, bound = method_named(method), one_of("bound", bound, BOUNDS)
    check_exam(exam)
    check_alpha(alpha)
    _refuse_unused(method, group=group, suspect_items=suspect_items, baseline=baseline, index=index)
    rng, scheduler = seeded(seed), Scheduler(threads, progress=progress)
    request = GroupRequest(exam, labels_of(exam, group), alpha, bound == "exam", scheduler)
    common: dict[str, Any] = {"threads": threads, "progress": progress}
    settings: dict[str, Any] = {"alpha": alpha, "bound": bound, "seed": int(seed)}
    notes, sources = exam.notes, exam.sources

    if method == "clusters":
        request.check_usable(find_index("m4"))
        found = find_clusters(
            request, model or "nominal", lambda: screen(exam, alpha, **common).groups
        )
    elif method == "centres" and request.labels is None:
        raise SidelongError("group_methods.needs_group")
    elif method == "centres" and suspect_items is None and baseline is None:
        fit = person_fit(exam, model=model, **common)
        found, notes, sources = find_centres(request, fit.table, rng), fit.notes, fit.sources
    else:
        pair_index = find_index(index or "k")
        if method == "sources":
            request.check_usable(pair_index)
        gain = analyse_gain(
            exam, suspect_items, baseline=baseline, model=model, alpha=alpha, seed=seed, **common
        )
        notes, sources = gain.notes, gain.sources
        if method == "centres":
            found = find_centres(request, gain.table, rng)
        else:
            found = find_sources(request, pair_index, gain.table, gain.suspect_model.items)
            settings["gain"] = gain.settings

    notes += (*found.notes, *[Note("group_methods.alpha_each")] * (bound == "each"))
    settings |= found.settings | ({"group": group} if isinstance(group, str) else {})
    notes, sources = tuple(dict.fromkeys(notes)), tuple(dict.fromkeys(sources + found.sources))
    return Groups(method, found.groups, found.people, found.pairs, settings, notes, sources, exam)


def _refuse_unused(method: str, **given: object) -> None:
    for name, setting in given.items():
        if setting is not None and name not in METHODS[method]:
            users = " or ".join(other for other, names in METHODS.items() if name in names)
            option = Note(f"group_methods.{name}")
            raise SidelongError("group_methods.unused", method=method, option=option, users=users)
