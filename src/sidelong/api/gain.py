"""Who did far better on suspect items, or in a suspect sitting, than on the rest."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sidelong.api import gain_parts
from sidelong.api.gain_parts import Parts, SuspectItems
from sidelong.api.people import joined
from sidelong.api.saving import save_results
from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.errors import SidelongError, check_alpha
from sidelong.data.exam import Exam, Source
from sidelong.models import Model
from sidelong.models.choosing import ModelChoice
from sidelong.output import Content
from sidelong.report.anonymity import Aliases, plain_sources
from sidelong.report.gain_page import gain_figures, gain_notebook_view, gain_page
from sidelong.report.provenance import Provenance
from sidelong.report.svg import Figure
from sidelong.simulation.exams import seeded
from sidelong.statistics.gain import KlSettings, gain_statistics
from sidelong.statistics.gain_tail import (
    SIMULATED_PEOPLE,
    Cohort,
    HonestGains,
    blatant_deviate,
    gain_deviates,
)
from sidelong.version import __version__

FORMAT_VERSION = 1
KIND = "gain"
FILES = ("gain.csv", "gain.json", "gain.html")


@dataclass(frozen=True, eq=False)
class Gain:
    """The table of `sidelong.gain`, with all that lies behind it.

    Attributes
    ----------
    suspect_model, secure_model : the parameters of each part's items.
    settings : alpha, the seed, the model and so on, as saved in gain.json.
    notes : sentences on what was assumed or left out.
    aliases : of an anonymised result, the codes.
    """

    table: pl.DataFrame
    suspect_model: Model
    secure_model: Model
    settings: dict[str, Any]
    notes: tuple[str, ...]
    sources: tuple[Source, ...]
    exam: Exam
    aliases: Aliases | None = None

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

    def anonymized(self) -> Gain:
        """The same result with the codes that an anonymised screening gives."""
        if self.aliases is not None:
            return self
        aliases = Aliases(self.exam, self.sources)
        return replace(
            self,
            table=aliases.table(self.table, "id").sort("id"),
            notes=aliases.notes(self.notes),
            sources=plain_sources(self.sources),
            exam=aliases.exam(self.exam),
            aliases=aliases,
        )

    def save(self, folder: Path | str, *, anonymize: bool = False) -> Path:
        """Write gain.csv, strongest first, gain.json and the report gain.html."""
        if anonymize:
            return self.anonymized().save(folder)
        options = self.settings | dict(self.exam.read_with)
        run = Provenance(None, self.sources, options, anonymized=self.aliases is not None)
        items = len(self.suspect_model.items), len(self.secure_model.items)
        summary = {
            "format_version": FORMAT_VERSION,
            "sidelong_version": __version__,
            "settings": self.settings,
            "inputs": run.inputs,
            "people_tested": self.people_tested,
            "people_flagged": self.flagged.height,
            "notes": self.notes,
        }
        table = self.table.sort("log10_p", "id", nulls_last=True)
        contents: tuple[Content, ...] = (
            table,
            json.dumps(summary, indent=1, ensure_ascii=False) + "\n",
            gain_page(self.table, items, self.notes, run),
        )
        files = dict(zip(FILES, contents, strict=True))
        return save_results(folder, files, kind=KIND, sources=self.sources, aliases=self.aliases)


def gain(exam: Exam, suspect_items: SuspectItems | None = None, **options: Any) -> pl.DataFrame:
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
    model: ModelChoice | None = None,
    baseline_model: ModelChoice | None = None,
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
    model : a `Model`, a model file, or a kind to fit; by default a fitted 2PL.
    baseline_model : the baseline's parameters, if they are not in `model`.
    alpha : the bound on the chance of flagging anybody when all are honest.
    seed : for the simulated honest people who calibrate the p-values.
    kl_prior : "normal" (standard) or "flat", on 81 abilities from -4 to 4.
    kl_from : "suspect" for KL(suspect || secure), or "secure" for the reverse.

    Returns
    -------
    A result whose table has a row a person, in the exam's order. `kl`, `signed_kl`, `log10_p`,
    `p_adjusted` and `flagged` are its main columns; docs/gain.md explains all.
    """
    check_alpha(alpha)
    kl, rng = KlSettings.checked(kl_prior, kl_from), seeded(seed)
    parts = _parts(exam, suspect_items, baseline, model or "2pl", baseline_model, threads)
    counts = [(part.answers >= 0).sum(axis=1) for part in (parts.suspect, parts.secure)]
    tested = np.flatnonzero(np.minimum(*counts) > 0)
    suspect, secure = parts.suspect.rows(tested), parts.secure.rows(tested)
    scheduler = Scheduler(threads, progress=progress)

    honest = HonestGains.simulate(suspect, secure, rng, scheduler)
    deviates = gain_deviates(suspect, secure, scheduler, "Testing each person")
    cohort = honest.cohort_of(deviates)
    shown = cohort.clearly_shown()
    log_p = honest.log_p(deviates, shown)
    p_adjusted = honest.p_adjusted(deviates, cohort, len(tested))
    flagged = p_adjusted <= alpha
    statistics = joined(gain_statistics(suspect, secure, kl, scheduler)).with_columns(
        row=tested, log10_p=log_p / np.log(10), p_adjusted=p_adjusted, flagged=flagged
    )
    table = (
        _people(exam, parts, counts)
        .join(statistics, on="row", how="left", maintain_order="left")
        .with_columns(pl.col("flagged").fill_null(False))
        .drop("row")
    )

    notes = [*exam.notes, *parts.notes, *_cohort_notes(shown)]
    if untested := exam.n_people - len(tested):
        notes.append(f"People with no answer in one of the parts were not tested: {untested:,}.")
    blatant = blatant_deviate(suspect.model, secure.model)
    if honest.p_adjusted(blatant, cohort, len(tested))[0] > alpha and not flagged.any():
        notes.append(
            "The parts are too short, easy or unlike for this many people: even a perfect suspect "
            "part with a third of the rest right would not be flagged. "
            "No flag does not mean no cheating."
        )
    settings = {
        "alpha": alpha,
        "seed": int(seed),
        "design": "suspect items" if baseline is None else "two sittings",
        "model": suspect.model.kind,
        "suspect_items": suspect.model.items,
        "kl_prior": kl.prior,
        "kl_from": kl.start,
        "simulated_people": SIMULATED_PEOPLE,
        "cohort_shift": shown.shift,
        "cohort_spread": shown.spread,
    }
    return Gain(table, suspect.model, secure.model, settings, tuple(notes), parts.sources, exam)


def _parts(
    exam: Exam,
    suspect_items: SuspectItems | None,
    baseline: Exam | None,
    model: ModelChoice,
    baseline_model: ModelChoice | None,
    threads: int | None,
) -> Parts:
    if baseline is not None and suspect_items is None:
        return gain_parts.by_sittings(exam, baseline, model, baseline_model, threads)
    if baseline is None and suspect_items is not None and baseline_model is None:
        return gain_parts.by_items(exam, suspect_items, model, threads)
    raise SidelongError(
        "Give either the suspect items (--suspect-items) or a secure sitting (--baseline, with "
        "any options of its own), but not both."
    )


def _people(exam: Exam, parts: Parts, counts: list[np.ndarray]) -> pl.DataFrame:
    columns: dict[str, Any] = {"row": np.arange(exam.n_people), "id": exam.ids}
    for name, right, count in zip(("suspect", "secure"), parts.right, counts, strict=True):
        columns[f"{name}_right"] = pl.lit(None, pl.Int64) if right is None else right
        columns[f"{name}_answered"] = count
    return pl.select(**columns)


def _cohort_notes(cohort: Cohort) -> list[str]:
    notes = []
    if cohort.shift:
        notes.append(
            "The group as a whole did better on the suspect part than the model expects, by "
            f"{cohort.shift:.1f} standard errors a person. Teaching, practice, easier items or a "
            "widely shared leak can do that. Only gains beyond it count against a person."
        )
    if cohort.spread > 1:
        notes.append(
            f"People differ between the parts {cohort.spread:.2f} times as much as one ability "
            "explains, in both directions, as when the parts cover different topics. The p-values "
            "allow for that; the other statistics do not."
        )
    return notes
