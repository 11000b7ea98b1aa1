"""Choosing a cut from labelled scores. A score at or above the cut is called positive."""

from dataclasses import dataclass, field
from numbers import Real

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from sidelong.data.arguments import check_positive, one_of
from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note

METHODS = ("youden", "cost_benefit", "min_score")
_TIE = 1e-10
_MIN_SCORE_POINT = 0.05


@dataclass(frozen=True, eq=False)
class CutPoint:
    """A cut, and how it sorts the scores that chose it.

    Attributes
    ----------
    cut : the highest of `tied_cuts`, which are all equally good and in ascending order.
    auc : the area under the ROC curve, ties counting half.
    roc : columns `cut`, `sensitivity`, `false_positive_rate`, a row a distinct score.
    prevalence, cost_ratio : as used by `cost_benefit`, else None.
    """

    method: str
    cut: float
    sensitivity: float
    specificity: float
    false_positive_rate: float
    auc: float
    positives: int
    negatives: int
    tied_cuts: tuple[float, ...] = field(repr=False)
    roc: pl.DataFrame = field(repr=False)
    prevalence: float | None = field(default=None, repr=False)
    cost_ratio: float | None = field(default=None, repr=False)


def roc_curve(scores: ArrayLike, labels: ArrayLike) -> pl.DataFrame:
    """Each distinct score as the cut, from the highest down."""
    scores, labels = np.asarray(scores, dtype=float), np.asarray(labels, dtype=bool)
    cuts = np.unique(scores)[::-1]
    return pl.DataFrame(
        {
            "cut": cuts,
            "sensitivity": _share_reaching(scores[labels], cuts),
            "false_positive_rate": _share_reaching(scores[~labels], cuts),
        }
    )


def area_under(roc: pl.DataFrame) -> float:
    heights, places = (np.append(0.0, roc[name]) for name in ("sensitivity", "false_positive_rate"))
    return float(np.trapezoid(heights, places))


def check_method(method: str, prevalence: float | None, cost_ratio: float | None) -> str:
    name = one_of("method", method, METHODS)
    if name != "cost_benefit" and (prevalence, cost_ratio) != (None, None):
        raise SidelongError("cut_point.costs_unused", method=name)
    if prevalence is not None and not (isinstance(prevalence, Real) and 0 < prevalence < 1):
        raise SidelongError("cut_point.bad_prevalence", given=prevalence)
    check_positive("cost ratio", cost_ratio)
    return name


def cut_point(
    scores: ArrayLike,
    labels: ArrayLike,
    method: str = "youden",
    *,
    prevalence: float | None = None,
    cost_ratio: float | None = None,
    replications: ArrayLike | None = None,
) -> CutPoint:
    """The cut for finite scores and true/false labels; `sidelong.cut_point` describes it."""
    method = check_method(method, prevalence, cost_ratio)
    scores, labels = np.asarray(scores, dtype=float), np.asarray(labels, dtype=bool)
    if labels.all() or not labels.any():
        raise SidelongError(
            "cut_point.one_kind", copiers=int(labels.sum()), honest=int((~labels).sum())
        )
    roc = roc_curve(scores, labels)
    if method == "min_score":
        cuts = [_min_score_cut(scores, labels, replications)]
    else:
        slope = 1.0
        if method == "cost_benefit":
            prevalence, cost_ratio = prevalence or float(labels.mean()), cost_ratio or 1.0
            slope = cost_ratio * (1 - prevalence) / prevalence
        merit = (roc["sensitivity"] - slope * roc["false_positive_rate"]).to_numpy()
        cuts = roc["cut"].filter(merit >= merit.max() - _TIE).reverse().to_list()
    sensitivity = float(np.mean(scores[labels] >= cuts[-1]))
    false_rate = float(np.mean(scores[~labels] >= cuts[-1]))
    return CutPoint(
        method=method,
        cut=cuts[-1],
        sensitivity=sensitivity,
        specificity=1 - false_rate,
        false_positive_rate=false_rate,
        auc=area_under(roc),
        positives=int(labels.sum()),
        negatives=int((~labels).sum()),
        tied_cuts=tuple(cuts),
        roc=roc,
        prevalence=prevalence,
        cost_ratio=cost_ratio,
    )


def cautions(found: CutPoint) -> tuple[Note, ...]:
    notes = []
    if len(found.tied_cuts) > 1:
        notes.append(Note("cut_point.tied", count=len(found.tied_cuts)))
    if found.auc < 0.5:
        notes.append(Note("cut_point.reversed"))
    if found.method == "min_score":
        notes.append(Note("cut_point.only_copiers"))
    if found.prevalence is not None and found.cost_ratio is not None:
        harm = found.cost_ratio * (1 - found.prevalence) * found.false_positive_rate
        if harm >= found.prevalence * found.sensitivity:
            notes.append(Note("cut_point.accuse_nobody"))
    return tuple(notes)


def _min_score_cut(
    scores: NDArray[np.float64], labels: NDArray[np.bool_], replications: ArrayLike | None
) -> float:
    if replications is None:
        raise SidelongError("cut_point.needs_replications")
    table = pl.DataFrame({"replication": np.asarray(replications), "score": scores}).filter(labels)
    minima = table.group_by("replication").min()["score"].to_numpy()
    return float(np.quantile(minima, _MIN_SCORE_POINT))


def _share_reaching(scores: NDArray[np.float64], cuts: NDArray[np.float64]) -> NDArray[np.float64]:
    return (len(scores) - np.searchsorted(np.sort(scores), cuts)) / len(scores)
