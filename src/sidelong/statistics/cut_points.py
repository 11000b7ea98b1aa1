"""Choosing a cut from labelled scores. A score at or above the cut is called positive."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Source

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
    notes: tuple[str, ...] = field(default=(), repr=False)
    sources: tuple[Source, ...] = field(default=(), repr=False)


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


def method_name(method: str) -> str:
    name = str(method).strip().lower().replace("-", "_")
    if name not in METHODS:
        raise SidelongError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    return name


def check_method(method: str, prevalence: float | None, cost_ratio: float | None) -> str:
    name = method_name(method)
    if name != "cost_benefit" and (prevalence, cost_ratio) != (None, None):
        raise SidelongError(
            f"The prevalence and cost ratio play no part in {name}. Leave them out, or choose "
            "the method cost_benefit."
        )
    if prevalence is not None and not 0 < prevalence < 1:
        raise SidelongError(f"The prevalence is a share between 0 and 1, not {prevalence}.")
    if cost_ratio is not None and not 0 < cost_ratio < np.inf:
        raise SidelongError(f"The cost ratio must be a number above 0, not {cost_ratio}.")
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
            f"A cut needs scores of both kinds, but {labels.sum():,} are labelled as copiers and "
            f"{(~labels).sum():,} as honest. Label copiers 1 and honest people 0."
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


def _min_score_cut(
    scores: NDArray[np.float64], labels: NDArray[np.bool_], replications: ArrayLike | None
) -> float:
    if replications is None:
        raise SidelongError(
            "min_score takes the lowest copier's score of each replication, so it needs a "
            "replication id for each score: a column named replication (replications= in Python)."
        )
    table = pl.DataFrame({"replication": np.asarray(replications), "score": scores}).filter(labels)
    minima = table.group_by("replication").min()["score"].to_numpy()
    return float(np.quantile(minima, _MIN_SCORE_POINT))


def _share_reaching(scores: NDArray[np.float64], cuts: NDArray[np.float64]) -> NDArray[np.float64]:
    return (len(scores) - np.searchsorted(np.sort(scores), cuts)) / len(scores)
