"""Scores whose truth is known, from a table or from arrays."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from sidelong.data.arguments import as_numbers
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Source
from sidelong.data.notes import Note
from sidelong.readers.tables import read_table
from sidelong.readers.yes_no import as_yes_no, yes_no

_SCORE = ("score", "scores", "signed_kl", "kl", "value", "statistic")
_LABEL = ("label", "labels", "copier", "cheater", "truth", "status")
_REPLICATION = ("replication", "replications", "replicate", "rep", "iteration")


class LabelledScores(NamedTuple):
    """Finite scores, each labelled true for a copier."""

    scores: NDArray[np.float64]
    labels: NDArray[np.bool_]
    replications: NDArray[Any] | None
    notes: tuple[Note, ...] = ()
    sources: tuple[Source, ...] = ()


def labelled_scores(
    scores: ArrayLike, labels: ArrayLike, replications: ArrayLike | None
) -> LabelledScores:
    """Rows that lack a score or a label are left out, with a note."""
    values, truth = as_numbers("scores", scores), _labels(labels)
    groups = None if replications is None else np.asarray(replications).astype(str)
    if values.ndim != 1 or any(x is not None and x.shape != values.shape for x in (truth, groups)):
        raise SidelongError("cut_point.unequal_lengths")
    if np.isinf(values).any():
        raise SidelongError("cut_point.infinite")
    known = ~np.isnan(values + truth)
    notes = () if known.all() else (Note("cut_point.rows_left_out", count=int((~known).sum())),)
    groups = None if groups is None else groups[known]
    return LabelledScores(values[known], truth[known] == 1, groups, notes)


def read_labelled_scores(
    path: Any,
    *,
    score: str | None,
    label: str | None,
    replication: str | None,
    sheet: str | None,
    with_replications: bool,
) -> LabelledScores:
    """From the columns that are named, or else from those with the usual names."""
    names = [(given,) if given else usual for given, usual in ((score, _SCORE), (label, _LABEL))]
    table = read_table(path, wanted=[*names[0], *names[1]], sheet=sheet)
    for role, choices in zip(("score", "label"), names, strict=True):
        if table.find(*choices) is None:
            raise SidelongError(f"cut_point.no_{role}_column", file=table.file, column=choices[0])
    score_at, label_at = (table.require(*choices) for choices in names)
    groups = table.require(replication) if replication else table.find(*_REPLICATION)
    replications = None
    if groups is not None and with_replications:
        replications = table.text(groups)
        for index in replications.is_null().arg_true():
            raise table.error(index, "cut_point.replication_missing")
    scores, labels = table.numbers(score_at, blanks=True), yes_no(table, label_at)
    found = labelled_scores(scores, labels, replications)
    used = Note("cut_point.columns", score=table.header[score_at], label=table.header[label_at])
    return found._replace(notes=(*table.notes, used, *found.notes), sources=table.sources("scores"))


def _labels(labels: ArrayLike) -> NDArray[np.float64]:
    try:
        given = np.asarray(labels)
    except ValueError as error:
        raise SidelongError("cut_point.unequal_lengths") from error
    if given.dtype.kind in "biuf":
        truth = given.astype(float)
        unclear = ~(np.isin(truth, (0, 1)) | np.isnan(truth))
    else:
        parsed = as_yes_no(pl.Series(given.ravel().astype(str)))
        truth, unclear = parsed.to_numpy(), parsed.is_null().to_numpy()
    if unclear.any():
        raise SidelongError("cut_point.bad_label", given=given.ravel()[unclear.argmax()])
    return truth
