"""Cut points from labelled scores, the user's own or simulated from their exam."""

from __future__ import annotations

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from sidelong.api.yes_no import as_yes_no, yes_no
from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.output import Content, write_files
from sidelong.report.roc import roc_figure, roc_png
from sidelong.statistics import cut_points
from sidelong.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from sidelong.api.gain_parts import SuspectItems
    from sidelong.models.choosing import ModelChoice

FORMAT_VERSION = 1
FILES = ("cut-point.json", "roc.csv", "roc.png")

_SCORE = ("score", "scores", "signed_kl", "kl", "value", "statistic")
_LABEL = ("label", "labels", "copier", "cheater", "truth", "status")
_REPLICATION = ("replication", "replications", "replicate", "rep", "iteration")
_MOST_SIMULATED = 5000  # people a replication; the score's law does not depend on their number
_MOST_REPLICATIONS = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Cut(cut_points.CutPoint):
    """A cut point that can be drawn and saved."""

    def plot(self) -> Figure:
        """The ROC curve with the cut, as a Matplotlib figure."""
        return roc_figure(self)

    def save(self, folder: Path | str) -> Path:
        """Write cut-point.json, roc.csv and roc.png."""
        summary = {"format_version": FORMAT_VERSION, "sidelong_version": __version__}
        summary |= {k: v for k, v in _values(self).items() if k not in ("roc", "sources")}
        text = json.dumps(summary, indent=1) + "\n"
        contents: tuple[Content, ...] = (text, self.roc, roc_png(self))
        inputs = [source.path for source in self.sources]
        files = dict(zip(FILES, contents, strict=True))
        return write_files(folder, files, kind="cut-point", inputs=inputs)


def cut_point(
    scores: ArrayLike,
    labels: ArrayLike,
    method: str = "youden",
    *,
    prevalence: float | None = None,
    cost_ratio: float | None = None,
    replications: ArrayLike | None = None,
) -> Cut:
    """Choose the cut at or above which a score marks a copier.

    Parameters
    ----------
    scores : higher for copiers. A missing score or label drops its row.
    labels : 1 or true for a copier, 0 or false for an honest person.
    method : "youden" maximises sensitivity + specificity. "cost_benefit" maximises
        sensitivity - S * (1 - specificity), with S = cost_ratio * (1 - prevalence) / prevalence.
        "min_score" is the lower 5% point of each replication's lowest copier score.
    prevalence : the share of copiers where the cut will be used; by default the sample's.
    cost_ratio : the cost of a false accusation over that of a missed copier; by default 1.
    replications : for "min_score", which replication each score comes from.

    >>> found = cut_point([0.1, 0.4, 0.5, 0.7, 0.8, 0.9], [0, 0, 1, 0, 1, 1])
    >>> found.cut, found.tied_cuts, found.false_positive_rate
    (0.8, (0.5, 0.8), 0.0)
    """
    try:
        values = np.asarray(scores, dtype=float)
    except (TypeError, ValueError) as error:
        raise SidelongError(f"Scores must be numbers: {error}.") from error
    truth = _labels(labels)
    groups = None if replications is None else np.asarray(replications).astype(str)
    if values.ndim != 1 or any(x is not None and x.shape != values.shape for x in (truth, groups)):
        raise SidelongError("Give a list of scores, with one label (and replication) for each.")
    if np.isinf(values).any():
        raise SidelongError("A score is infinite. Replace it with a number beyond all the others.")
    known = ~np.isnan(values + truth)
    found = cut_points.cut_point(
        values[known],
        truth[known] == 1,
        method,
        prevalence=prevalence,
        cost_ratio=cost_ratio,
        replications=None if groups is None else groups[known],
    )
    return replace(Cut(**_values(found)), notes=_notes(found, int((~known).sum())))


def cut_point_from_file(
    path: Any,
    method: str = "youden",
    *,
    score: str | None = None,
    label: str | None = None,
    replication: str | None = None,
    sheet: str | None = None,
    **options: Any,
) -> Cut:
    """As `cut_point`, from a table with the columns `score` and `label`, or those named."""
    from sidelong.readers import read_table

    names = [(given,) if given else usual for given, usual in ((score, _SCORE), (label, _LABEL))]
    table = read_table(path, wanted=[*names[0], *names[1]], sheet=sheet)
    for role, choices in zip(("score", "label"), names, strict=True):
        if table.find(*choices) is None:
            raise SidelongError(
                f"{table.name} has no column {choices[0]!r}. Name the column with "
                f"--{role}-column. If the file holds an exam's answers, give --suspect-items to "
                "find a cut on simulated copies of it."
            )
    score_at, label_at = (table.require(*choices) for choices in names)
    groups = table.require(replication) if replication else table.find(*_REPLICATION)
    replications = None
    if groups is not None and cut_points.method_name(method) == "min_score":
        replications = table.text(groups)
        for index in replications.is_null().arg_true():
            raise table.error(index, "the replication is missing. Give one for each score.")
    scores, labels = table.numbers(score_at, blanks=True), yes_no(table, label_at)
    found = cut_point(scores, labels, method, replications=replications, **options)
    used = f"Scores are from {table.header[score_at]!r}, labels from {table.header[label_at]!r}."
    return replace(found, notes=(*table.notes, used, *found.notes), sources=table.sources("scores"))


def cut_point_from_exam(
    exam: Exam,
    suspect_items: SuspectItems,
    method: str = "youden",
    *,
    statistic: str = "signed_kl",
    model: ModelChoice | None = None,
    copiers: float = 0.05,
    copied: float = 0.6,
    replications: int = 100,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> Cut:
    """As `cut_point`, for a statistic of `sidelong.gain` on simulated copies of an exam.

    In each replication, people like the exam's answer by its model. Then a share `copiers` of
    them copy a share `copied` of the suspect items from somebody in the ablest quarter.
    """
    from sidelong.api.gain_parts import by_items
    from sidelong.simulation.exams import seeded
    from sidelong.statistics.gain import SCORES, KlSettings, gain_statistics
    from sidelong.statistics.gain_copies import honest_people, plant_copiers

    cut_points.check_method(method, options.get("prevalence"), options.get("cost_ratio"))
    _check_simulation(copiers, copied, replications)
    if (statistic := statistic.strip().lower()) not in SCORES:
        raise SidelongError(
            f"There is no statistic {statistic!r}. Choose from {', '.join(SCORES)}."
        )
    parts, rng = by_items(exam, suspect_items, model or "2pl", None), seeded(seed)
    size = min(exam.n_people, _MOST_SIMULATED)
    planted = max(round(copiers * size), 1)
    suspect, secure, abilities = honest_people(
        parts.suspect, parts.secure, size * replications, rng
    )
    labels = np.zeros(len(abilities), dtype=np.bool_)
    for first in range(0, len(labels), size):
        rows = slice(first, first + size)
        labels[rows][plant_copiers(suspect.rows(rows), abilities[rows], planted, copied, rng)] = (
            True
        )
    blocks = gain_statistics(suspect, secure, KlSettings(), Scheduler(progress=progress))
    scores = np.concatenate([block[statistic] for block in blocks])
    tested = (suspect.answers.max(axis=1) >= 0) & (secure.answers.max(axis=1) >= 0)
    groups = np.arange(len(scores)) // size
    found = cut_point(
        scores[tested], labels[tested], method, replications=groups[tested], **options
    )
    design = (
        f"The cut is for {statistic} under the {suspect.model.name} model, from {replications:,} "
        f"simulated copies of {size:,} people (seed {seed}). In each, {planted:,} copied "
        f"{copied:.0%} of the {len(suspect.model.items)} suspect items from somebody in the ablest "
        "quarter. Real people vary more than simulated ones."
    )
    notes = (*exam.notes, *parts.notes, design, *found.notes)
    return replace(found, notes=notes, sources=parts.sources)


def _check_simulation(copiers: float, copied: float, replications: int) -> None:
    if not 0 < copiers <= 0.5:
        raise SidelongError(f"The share of copiers must be above 0 and at most 0.5, not {copiers}.")
    if not 0 < copied <= 1:
        raise SidelongError(f"The share copied must be above 0 and at most 1, not {copied}.")
    if not 1 <= replications <= _MOST_REPLICATIONS:
        raise SidelongError(f"Give 1 to {_MOST_REPLICATIONS:,} replications, not {replications}.")


def _labels(labels: ArrayLike) -> NDArray[np.float64]:
    given = np.asarray(labels)
    if given.dtype.kind in "biuf":
        truth = given.astype(float)
        unclear = ~(np.isin(truth, (0, 1)) | np.isnan(truth))
    else:
        parsed = as_yes_no(pl.Series(given.ravel().astype(str)))
        truth, unclear = parsed.to_numpy(), parsed.is_null().to_numpy()
    if unclear.any():
        value = given.ravel()[unclear.argmax()]
        raise SidelongError(f"A label is {value}. Label copiers 1 and honest people 0.")
    return truth


def _notes(found: cut_points.CutPoint, dropped: int) -> tuple[str, ...]:
    notes = []
    if dropped:
        notes.append(f"Rows without a score or a label were left out: {dropped:,}.")
    if len(found.tied_cuts) > 1:
        notes.append(f"{len(found.tied_cuts):,} cuts are equally good. This is the highest.")
    if found.auc < 0.5:
        notes.append(
            "Copiers score lower than honest people here. If low scores are the suspicious ones, "
            "as with p-values and lz, change their sign."
        )
    if found.method == "min_score":
        notes.append("min_score looks only at copiers, so it bounds no rate of false accusations.")
    if found.prevalence is not None and found.cost_ratio is not None:
        harm = found.cost_ratio * (1 - found.prevalence) * found.false_positive_rate
        if harm >= found.prevalence * found.sensitivity:
            notes.append("At these costs, accusing nobody is as good as any cut, or better.")
    return tuple(notes)


def _values(found: cut_points.CutPoint) -> dict[str, Any]:
    return {field.name: getattr(found, field.name) for field in fields(found)}
