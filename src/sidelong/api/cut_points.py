"""Cut points from labelled scores, the user's own or simulated from their exam."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from sidelong.api.gain import two_parts
from sidelong.api.result import Result
from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.arguments import check_count, check_share, one_of
from sidelong.data.course import Course
from sidelong.data.exam import Exam, Source, check_exam
from sidelong.data.notes import Note
from sidelong.models.choosing import ModelChoice
from sidelong.output import Content
from sidelong.readers.labelled_scores import LabelledScores, labelled_scores, read_labelled_scores
from sidelong.readers.suspect_items import SuspectItems
from sidelong.report.anonymity import Aliases
from sidelong.report.roc import roc_figure
from sidelong.report.svg import Figure
from sidelong.statistics import cut_points
from sidelong.statistics.gain.measures import SCORES
from sidelong.statistics.gain.trials import CutDesign, simulated_scores

KIND = "cut-point"
FILES = ("cut-point.json", "roc.csv", "roc.svg")

_MOST_REPLICATIONS = 2000
_NOBODY = Exam(pl.Series("id", dtype=pl.String), (), (), np.zeros((0, 0), dtype=np.int8))


@dataclass(frozen=True, eq=False, repr=False)
class Cut(cut_points.CutPoint, Result):
    """A cut, with its rates of catching and of accusing, and the ROC curve."""

    notes: tuple[Note, ...] = ()
    sources: tuple[Source, ...] = ()
    exam: Exam | None = None

    _kind = KIND
    _summary_file = "cut-point.json"

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {"roc": self.roc}

    def plot(self) -> Figure:
        """The ROC curve with the cut."""
        return roc_figure(self)

    def figures(self) -> dict[str, Figure]:
        return {"roc": self.plot()}

    def _course(self) -> Course:
        return Course.of_one(self.exam or _NOBODY)

    def _hidden(self, aliases: Aliases) -> dict[str, Any]:
        return {"method": self.method}

    def _facts(self) -> dict[str, Any]:
        names = (field.name for field in fields(cut_points.CutPoint) if field.name != "roc")
        return {name: getattr(self, name) for name in names}

    def _files(self) -> dict[str, Content]:
        return super()._files() | {"roc.svg": self.plot().svg}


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
    return _cut(labelled_scores(scores, labels, replications), method, prevalence, cost_ratio)


def cut_point_from_file(
    path: Any,
    method: str = "youden",
    *,
    score: str | None = None,
    label: str | None = None,
    replication: str | None = None,
    sheet: str | None = None,
    prevalence: float | None = None,
    cost_ratio: float | None = None,
) -> Cut:
    """As `cut_point`, from a table with the columns `score` and `label`, or those named."""
    method = cut_points.check_method(method, prevalence, cost_ratio)
    scores = read_labelled_scores(
        path,
        score=score,
        label=label,
        replication=replication,
        sheet=sheet,
        with_replications=method == "min_score",
    )
    return _cut(scores, method, prevalence, cost_ratio)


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
    threads: int | None = None,
    progress: Progress | None = None,
    prevalence: float | None = None,
    cost_ratio: float | None = None,
) -> Cut:
    """As `cut_point`, for a statistic of `sidelong.gain` on simulated copies of an exam.

    In each replication, people like the exam's answer by its model. Then a share `copiers` of
    them copy a share `copied` of the suspect items from somebody in the ablest quarter.
    """
    check_exam(exam)
    cut_points.check_method(method, prevalence, cost_ratio)
    check_share("share of copiers", copiers, zero=False, highest=0.5)
    check_share("share copied", copied, zero=False)
    check_count("replications", replications or 0, 1, _MOST_REPLICATIONS)
    design = CutDesign(one_of("statistic", statistic, SCORES), copiers, copied, replications, seed)
    scheduler = Scheduler(threads, progress=progress)
    parts = two_parts(exam, suspect_items, None, model, None, threads)
    found = _cut(simulated_scores(parts, design, scheduler), method, prevalence, cost_ratio)
    return replace(found, notes=(*exam.notes, *found.notes), exam=exam)


def _cut(
    given: LabelledScores, method: str, prevalence: float | None, cost_ratio: float | None
) -> Cut:
    found = cut_points.cut_point(
        given.scores,
        given.labels,
        method,
        prevalence=prevalence,
        cost_ratio=cost_ratio,
        replications=given.replications,
    )
    notes = (*given.notes, *cut_points.cautions(found))
    return Cut(**vars(found), notes=notes, sources=given.sources)
