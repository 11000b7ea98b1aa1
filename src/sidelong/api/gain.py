"""Who did far better on suspect items, or in a suspect sitting, than on the rest."""

from dataclasses import dataclass, replace
from typing import Any, TypedDict, Unpack

import polars as pl

from sidelong.api.labels import Grouping, labels_of
from sidelong.api.result import Result
from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.arguments import seeded
from sidelong.data.course import Course
from sidelong.data.errors import SidelongError, check_alpha
from sidelong.data.exam import Exam, Source, check_exam
from sidelong.data.notes import Note
from sidelong.models import Model
from sidelong.models.choosing import ModelChoice
from sidelong.output import Content
from sidelong.readers.second_sitting import matched_to
from sidelong.readers.suspect_items import SuspectItems, find_suspect_items
from sidelong.report.anonymity import Aliases
from sidelong.report.gain_page import gain_figures, gain_notebook_view, gain_page
from sidelong.report.provenance import Provenance
from sidelong.report.roll import names_of
from sidelong.report.svg import Figure
from sidelong.statistics.gain.measures import KlSettings
from sidelong.statistics.gain.parts import TwoParts, by_items, by_sittings
from sidelong.statistics.gain.tail import SIMULATED_PEOPLE
from sidelong.statistics.gain.verdicts import gain_verdicts

KIND = "gain"
FILES = ("gain.csv", "gain.json", "gain.html")


@dataclass(frozen=True, eq=False, repr=False)
class Gain(Result):
    """The table of `sidelong.gain`, with all that lies behind it.

    Attributes
    ----------
    suspect_model, secure_model : the parameters of each part's items.
    settings : alpha, the seed, the model and so on, as saved in gain.json.
    """

    table: pl.DataFrame
    suspect_model: Model
    secure_model: Model
    settings: dict[str, Any]
    notes: tuple[Note, ...]
    sources: tuple[Source, ...]
    exam: Exam

    _kind = KIND
    _summary_file = "gain.json"

    def __repr__(self) -> str:
        return f"<Gain of {self.people_tested:,} people: {self.flagged.height:,} flagged>"

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """`gain` is the table, strongest first."""
        return {"gain": self.table.sort("log10_p", "id", nulls_last=True)}

    @property
    def flagged(self) -> pl.DataFrame:
        """The flagged people, strongest first."""
        return self.table.filter("flagged").sort("log10_p", "id")

    @property
    def people_tested(self) -> int:
        return self.table["log10_p"].count()

    def figures(self) -> dict[str, Figure]:
        """Everybody's results on the two parts, where there is a key."""
        return gain_figures(self.table)

    def _repr_html_(self) -> str:
        return gain_notebook_view(self.table, self.notes)

    def _course(self) -> Course:
        return Course.of_one(self.exam)

    def _hidden(self, aliases: Aliases) -> dict[str, Any]:
        return {"table": aliases.table(self.table.drop("name", strict=False))}

    def _facts(self) -> dict[str, Any]:
        counts = {"people_tested": self.people_tested, "people_flagged": self.flagged.height}
        return {"settings": self.settings, **counts}

    def _files(self) -> dict[str, Content]:
        options = self.settings | dict(self.exam.read_with)
        run = Provenance(None, self.sources, options, anonymized=self.aliases is not None)
        items = len(self.suspect_model.items), len(self.secure_model.items)
        return super()._files() | {"gain.html": gain_page(self.table, items, self.notes, run)}


class GainOptions(TypedDict, total=False):
    baseline: Exam | None
    roster: Any
    model: ModelChoice | None
    baseline_model: ModelChoice | None
    group: Grouping | None
    alpha: float
    seed: int
    kl_prior: str
    kl_from: str
    threads: int | None
    progress: Progress | None


def gain(
    exam: Exam, suspect_items: SuspectItems | None = None, **options: Unpack[GainOptions]
) -> pl.DataFrame:
    """Compare each person's ability on suspect items with that on the others.

    It takes the options of `analyse_gain`, such as `model`, `alpha` and `baseline`, and
    returns its table.

    >>> import sidelong
    >>> exam = sidelong.simulate(people=200, items=30, seed=1).exam
    >>> table = sidelong.gain(exam, exam.items[:10])
    >>> table.height, table["flagged"].sum()
    (200, 0)
    """
    return analyse_gain(exam, suspect_items, **options).table


def analyse_gain(
    exam: Exam,
    suspect_items: SuspectItems | None = None,
    *,
    baseline: Exam | None = None,
    roster: Any = None,
    model: ModelChoice | None = None,
    baseline_model: ModelChoice | None = None,
    group: Grouping | None = None,
    alpha: float = 0.01,
    seed: int = 0,
    kl_prior: str = "normal",
    kl_from: str = "suspect",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Gain:
    """Test, for each person, that one ability lies behind a suspect and a secure part.

    Blanks are skipped. The p-value is one-sided, for doing better on the suspect part.

    Parameters
    ----------
    suspect_items : names, a string such as "q1:q16,q20", a file that lists them, or a mask.
        They must have been chosen without looking at who got them right.
    baseline : a secure sitting of the same people, in place of `suspect_items`.
    roster : a file or frame with a column for each kind of id, where the sittings' ids differ.
    model : a `Model`, a model file, or a kind to fit; by default a fitted 2PL.
    baseline_model : the baseline's parameters, if they are not in `model`.
    group : a column or one label a person, shown as `centre`. It changes no value.
    alpha : the bound on the chance of flagging anybody when all are honest.
    seed : for the simulated honest people who calibrate the p-values.
    kl_prior : "normal" (standard) or "flat", on 81 abilities from -4 to 4.
    kl_from : "suspect" for KL(suspect || secure), or "secure" for the reverse.

    Returns
    -------
    A result whose table has a row a person, in the exam's order. `kl`, `signed_kl`, `log10_p`,
    `p_adjusted` and `flagged` are its main columns; docs/gain.md explains all.
    """
    check_exam(exam)
    check_alpha(alpha)
    kl, rng = KlSettings.checked(kl_prior, kl_from), seeded(seed)
    scheduler = Scheduler(threads, progress=progress)
    about = {"name": names_of(Course.of_one(exam)), "centre": labels_of(exam, group)}
    about = {name: each for name, each in about.items() if each is not None and each.count()}
    parts = two_parts(exam, suspect_items, baseline, model, baseline_model, threads, roster)
    found = gain_verdicts(parts, alpha, kl, rng, scheduler)
    table = found.table.select("id", **about).hstack(found.table.drop("id"))
    suspect, secure = parts.suspect.model, parts.secure.model
    settings = {
        "alpha": alpha,
        "seed": int(seed),
        "design": "suspect items" if baseline is None else "two sittings",
        "model": suspect.kind,
        "suspect_items": suspect.items,
        "kl_prior": kl.prior,
        "kl_from": kl.start,
        "simulated_people": SIMULATED_PEOPLE,
        "cohort_shift": found.cohort.shift,
        "cohort_spread": found.cohort.spread,
    }
    notes = (*exam.notes, *parts.notes, *found.notes)
    return Gain(table, suspect, secure, settings, notes, parts.sources, exam)


def two_parts(
    exam: Exam,
    suspect_items: SuspectItems | None,
    baseline: Exam | None,
    model: ModelChoice | None,
    baseline_model: ModelChoice | None,
    threads: int | None,
    roster: Any = None,
) -> TwoParts:
    if baseline is not None and suspect_items is None:
        check_exam(baseline)
        matched, notes = matched_to(exam, baseline, roster)
        parts = by_sittings(exam, matched, model or "2pl", baseline_model, threads)
        return replace(parts, notes=(*notes, *parts.notes))
    if baseline is None and suspect_items is not None and baseline_model is None and roster is None:
        suspect, sources = find_suspect_items(exam, suspect_items)
        parts = by_items(exam, suspect, model or "2pl", threads)
        return replace(parts, sources=tuple(dict.fromkeys(exam.sources + sources + parts.sources)))
    raise SidelongError("gain.one_design")
