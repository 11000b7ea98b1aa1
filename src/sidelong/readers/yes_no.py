"""Columns that say yes or no, such as who copied and which items leaked."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.readers.tables import Table

YES_NO = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "x", "copier", "cheater", "positive"), 1.0),
    **dict.fromkeys(("0", "false", "f", "no", "n", "honest", "non-copier", "negative"), 0.0),
    **dict.fromkeys(("suspect", "compromised", "leaked", "exposed"), 1.0),
    **dict.fromkeys(("secure", "clean", "uncompromised", "not compromised", "not leaked"), 0.0),
}
_MISSING = dict.fromkeys(("", "na", "n/a", "#n/a", "nan", "null", "none"), np.nan)


def yes_no(table: Table, column: int) -> NDArray[np.float64]:
    """1 for yes, 0 for no and NaN for an empty cell."""
    text = table.text(column)
    values = as_yes_no(text)
    for index in values.is_null().arg_true():
        column_name = table.header[column]
        raise table.error(index, "gain.not_yes_no", column=column_name, given=text[index])
    return values.to_numpy()


def as_yes_no(text: pl.Series) -> pl.Series:
    """As `yes_no`, with null for a word that is neither."""
    words = text.fill_null("").str.normalize("NFKC").str.to_lowercase()
    words = words.str.replace(r"^([01])(?:[.,]0+)?(?:e[+-]?0+)?$", "$1")
    return words.replace_strict(YES_NO | _MISSING, default=None, return_dtype=pl.Float64)
