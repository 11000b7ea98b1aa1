"""An exam as the tables that `sidelong.read` reads back."""

import numpy as np
import polars as pl

from sidelong.data.exam import DOUBLE_MARK, Exam
from sidelong.output import spreadsheet_safe


def response_table(exam: Exam) -> pl.DataFrame:
    """The id, the version, the people's attributes, then a column an item."""
    columns = {"id": exam.ids}
    if exam.version is not None:
        columns["version"] = pl.Series(exam.version_names).gather(exam.version)
    for attribute in [] if exam.attributes is None else exam.attributes:
        columns.setdefault(attribute.name, attribute)
    for item, options, answers in zip(exam.items, exam.options, exam.answers.T, strict=True):
        # Made safe once and kept as categories: a million rows then take a byte an answer.
        labels = spreadsheet_safe(pl.DataFrame({"label": ["MULT", None, None, *options]}))["label"]
        labels = labels.cast(pl.Enum(labels.drop_nulls().unique(maintain_order=True)))
        columns[item] = labels.gather(answers.astype(np.int32) - DOUBLE_MARK)
    return pl.DataFrame(columns)


def key_table(exam: Exam) -> pl.DataFrame:
    """The item and its accepted options, with the version where there are several."""
    assert exam.keys is not None
    names = exam.version_names if exam.version is not None else ("",)
    rows = [
        (version, item, "|".join(options[v] for v in np.flatnonzero(accepted)) or None)
        for version, key in zip(names, exam.keys, strict=True)
        for item, options, accepted in zip(exam.items, exam.options, key, strict=True)
    ]
    table = pl.DataFrame(rows, dict.fromkeys(["version", "item", "key"], pl.String), orient="row")
    return table if exam.version is not None else table.drop("version")
