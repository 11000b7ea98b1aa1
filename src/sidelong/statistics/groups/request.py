"""What the group methods are given, and what they hand back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from sidelong.compute.blocks import Scheduler
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam, Source
from sidelong.data.notes import Note
from sidelong.statistics.pairs import Index
from sidelong.statistics.pairs.prepared import obstacle_to_testing


@dataclass(frozen=True, eq=False)
class GroupRequest:
    """`labels` holds each person's group, if any. `over_exam`: alpha is for the whole exam."""

    exam: Exam
    labels: pl.Series | None
    alpha: float
    over_exam: bool
    scheduler: Scheduler

    def check_usable(self, index: Index) -> None:
        for _, part in self.exam.by_version():
            if obstacle := obstacle_to_testing(index, part):
                raise SidelongError("group_methods.unusable", index=index.title, why=obstacle)


class GroupFindings(NamedTuple):
    groups: pl.DataFrame
    people: pl.DataFrame
    pairs: pl.DataFrame | None
    settings: dict[str, Any]
    notes: Sequence[Note]
    sources: tuple[Source, ...] = ()
