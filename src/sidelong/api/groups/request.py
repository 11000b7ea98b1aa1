"""What every group method is given, and what it hands back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from sidelong.api.gain_parts import SuspectItems
from sidelong.compute.blocks import Scheduler
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam, Source
from sidelong.decide.places import group_labels
from sidelong.models.choosing import ModelChoice
from sidelong.statistics.pairs import Index
from sidelong.statistics.pairs.prepared import obstacle_to

if TYPE_CHECKING:
    from sidelong.api.gain import Gain


class Findings(NamedTuple):
    groups: pl.DataFrame
    people: pl.DataFrame
    pairs: pl.DataFrame | None
    settings: dict[str, Any]
    notes: Sequence[str]
    sources: tuple[Source, ...]


@dataclass(frozen=True, eq=False)
class Request:
    """The arguments of `groups`. `over_exam` is true if alpha is for the exam as a whole."""

    exam: Exam
    group: str | Sequence[object] | None
    suspect_items: SuspectItems | None
    baseline: Exam | None
    index: str | None
    alpha: float
    over_exam: bool
    model: ModelChoice | None
    seed: int
    scheduler: Scheduler

    def labels(self) -> pl.Series | None:
        """Each person's group, null where unknown. None if the exam has no groups."""
        exam, column = self.exam, self.group
        if column is not None and not isinstance(column, str):
            given = pl.Series("group", list(column), strict=False)
            if len(given) != exam.n_people:
                raise SidelongError(
                    f"There are {len(given):,} group labels for {exam.n_people:,} people. "
                    "Give one a person."
                )
            given = given.fill_nan(None) if given.dtype.is_float() else given
            exam, column = replace(exam, attributes=given.to_frame()), "group"
        labels = group_labels(exam, column)
        return None if labels is None else labels.alias("group")

    def check_usable(self, index: Index) -> None:
        for _, part in self.exam.by_version():
            if obstacle := obstacle_to(index, part) if index.has_tail else "it has no p-value":
                raise SidelongError(f"{index.title} cannot be used here: {obstacle}.")

    def gain(self) -> Gain:
        from sidelong.api.gain import analyse_gain

        return analyse_gain(
            self.exam,
            self.suspect_items,
            baseline=self.baseline,
            model=self.model,
            alpha=self.alpha,
            seed=self.seed,
            threads=self.scheduler.threads,
            progress=self.scheduler.progress,
        )
