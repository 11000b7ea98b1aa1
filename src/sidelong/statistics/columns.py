"""Statistics of people as tables."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl


def joined(blocks: Iterable[Mapping[str, np.ndarray]]) -> pl.DataFrame:
    """The columns of blocks of people as one table, with null for NaN."""
    parts = list(blocks)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return pl.DataFrame(columns, nan_to_null=True)
