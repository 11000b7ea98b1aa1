"""Rerunning the simulation studies of the two founding papers."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import polars as pl

from sidelong.api.result import Result
from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.arguments import check_count
from sidelong.data.errors import SidelongError, check_alpha
from sidelong.data.exam import Source
from sidelong.data.notes import Note
from sidelong.models.model import check_kind
from sidelong.output import Content
from sidelong.report.study_figures import study_figures
from sidelong.report.svg import Figure
from sidelong.studies.kappa import KappaDesign, run_kappa_studies
from sidelong.studies.kl import KlDesign, run_kl_study
from sidelong.version import __version__

_MOST_NUMBERS_HELD = 200_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """The results of a study, with the paper's numbers where the settings are the paper's.

    Attributes
    ----------
    tables : `kappa_error_rates` (Studies 1 to 5), `kappa_power` and `kappa_items_needed`
        (Study 6), and `kl_cut_points`, as far as they were run.
    settings : for "kappa" and "kl", every setting used.
    """

    _tables: dict[str, pl.DataFrame]
    settings: Mapping[str, Mapping[str, Any]]
    notes: tuple[Note, ...] = ()
    sources: tuple[Source, ...] = ()

    _kind = "study"
    _summary_file = "study.json"

    def __repr__(self) -> str:
        return f"<Study with the tables {', '.join(self.tables)}>"

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return self._tables

    def figures(self) -> dict[str, Figure]:
        """The papers' figures."""
        return study_figures(self.tables)

    def _course(self) -> None:
        return None

    def _facts(self) -> dict[str, Any]:
        return {"format": 1, "version": __version__, **self.settings}

    def _files(self) -> dict[str, Content]:
        figures = {f"{name}.svg": figure.svg for name, figure in self.figures().items()}
        return super()._files() | figures


def study(
    name: str = "all",
    *,
    items: int | Iterable[int] | None = None,
    people: int | Iterable[int] | None = None,
    replications: int | None = None,
    model: str | None = None,
    alpha: float = 0.05,
    options: int | None = None,
    draws: int | None = None,
    variance: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Study:
    """Rerun a paper's study, by default at its full size and with its settings.

    Parameters
    ----------
    name : "kappa", one of "kappa-1" to "kappa-6", "kl", or "all".
    items : one or more test lengths (kappa 30 and 60; KL 40).
    people : the sample sizes (KL 1,000 and 3,000), or the one number of people whose answers
        recode kappa's options (1,000).
    replications : of each KL condition (100), or pairs in each cell of a kappa table (2,000).
    model : "nominal" (kappa's), "rasch" (KL's), "2pl" or "3pl".
    alpha : the level of the kappa test, and the false-positive rate of KL's `alpha` cut.
    options, draws, variance : for kappa: options an item (5), sets of items that the rates are
        averaged over (10), and "published" or "fleiss".

    Examples
    --------
    >>> study("kappa-1", items=30, replications=100, draws=1).tables["kappa_error_rates"].shape
    (81, 9)
    """
    found = re.fullmatch(r"(all|kl|kappa)|kappa[-_ ]?([1-6])", str(name).strip().lower())
    if not found:
        raise SidelongError("simulation.no_such_study", given=name)
    paper = found[1] or "kappa"
    check_alpha(alpha)
    check_count("replications", replications, 1, 1_000_000)
    check_count("options", options, 2, 26)
    check_count("draws", draws, 1, 1000)
    check_count("threads", threads, 1, 1024)
    sizes = _counts("people", people, 20, 1_000_000)
    shared = {
        "items": _counts("items", items, 10, 500),
        "model": model and check_kind(model),
        "alpha": alpha,
        "seed": seed,
    }
    kappa_only = _given(options=options, draws=draws, variance=variance)
    if paper == "kl" and kappa_only:
        raise SidelongError("simulation.kappa_only", settings=list(kappa_only))

    runs: dict[str, tuple[Any, Any]] = {}
    if paper != "kl":
        if sizes and len(sizes) > 1:
            raise SidelongError("simulation.one_size")
        own = _given(
            studies=found[2] and (int(found[2]),), pairs=replications, people=sizes and sizes[0]
        )
        kappa = KappaDesign(**_given(**shared), **own, **kappa_only)
        _check_size(9 * (2 * kappa.pairs + kappa.people) * max(kappa.items))
        runs["kappa"] = run_kappa_studies, kappa
    if paper != "kappa":
        kl = KlDesign(**_given(people=sizes, replications=replications, **shared))
        _check_size(max(kl.people) * max(*kl.items, 10 * kl.replications))
        runs["kl"] = run_kl_study, kl

    tables: dict[str, pl.DataFrame] = {}
    for run, design in runs.values():
        tables |= run(design, Scheduler(threads, progress=progress))
    return Study(tables, {paper: asdict(design) for paper, (_, design) in runs.items()})


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _counts(
    name: str, counts: int | Iterable[int] | None, lowest: int, highest: int
) -> tuple[int, ...] | None:
    if counts is None:
        return None
    counts = list(counts) if isinstance(counts, Iterable) else [counts]
    for count in counts:
        check_count(name, count, lowest, highest)
    return tuple(sorted(set(map(int, counts)))) or None


def _check_size(numbers_held: int) -> None:
    if numbers_held > _MOST_NUMBERS_HELD:
        raise SidelongError(
            "simulation.study_too_large", count=numbers_held, most=_MOST_NUMBERS_HELD
        )
