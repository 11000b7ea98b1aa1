"""The `group` argument, which names a column or gives one label a person."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.decide.places import group_labels
from sidelong.report.anonymity import Aliases

Grouping = str | Iterable[object]


def labels_of(exam: Exam, group: Grouping | None) -> pl.Series | None:
    """Each person's group, null where unknown. None if the exam has no groups."""
    if group is not None and not isinstance(group, str):
        given = pl.Series("group", list(group) if isinstance(group, Iterable) else [], strict=False)
        if len(given) != exam.n_people:
            raise SidelongError("group_methods.label_count", given=len(given), count=exam.n_people)
        given = given.fill_nan(None) if given.dtype.is_float() else given
        exam, group = replace(exam, attributes=given.to_frame()), "group"
    labels = group_labels(exam, group)
    return None if labels is None else labels.alias("group")


def hidden_table(aliases: Aliases, table: pl.DataFrame, safe: Iterable[str] = ()) -> pl.DataFrame:
    """A table anonymised, whose `group` is a place and whose `copier` and `source` are people."""
    roles = {"group": "centre", "copier": "copier_id", "source": "source_id"}
    hidden = aliases.table(table.rename(roles, strict=False), safe=safe)
    return hidden.rename(dict(zip(hidden.columns, table.columns, strict=True)))
