"""Who sat an exam at the same moment: the seating plan of an online quiz."""

import numpy as np
import polars as pl
lazy from scipy.spatial import KDTree

from sidelong.compute.pairs import Rows
from sidelong.models.honest.sheets import Floats

# Two people were together if they both started and both submitted within one of these, in
# seconds. The narrower ones serve where the wider would take in a crowd.
_WINDOWS = (600, 180, 60)
_FEWEST_IN_CROWD, _MOST_COMPANIONS = 4, 12


def at_the_same_time(sittings: pl.DataFrame) -> tuple[Rows, Rows]:
    """The pairs, with a < b. There are none if most people sat together, as then it tells nothing.

    Nobody has more than a few companions, so the list grows only as the number of people.
    """
    rows, moments = _moments(sittings)
    if len(rows) < 2 or _one_sitting(moments[:, 0]):
        return rows[:0], rows[:0]
    most = int(np.clip(len(rows) // 10, _FEWEST_IN_CROWD, _MOST_COMPANIONS))
    # A tree cannot divide equal points, and a deadline makes thousands of them.
    order = np.lexsort(moments.T)
    rows, moments = rows[order], moments[order]
    spare = np.append(
        np.zeros(most + 2, bool), (moments[most + 2 :] == moments[: -most - 2]).all(1)
    )
    rows, moments = rows[~spare[: len(rows)]], moments[~spare[: len(rows)]]
    gaps, nearest = KDTree(moments).query(
        moments, most + 2, p=np.inf, distance_upper_bound=_WINDOWS[0] + 1
    )
    reach = np.select([gaps[:, -1] > window for window in _WINDOWS], _WINDOWS, -1)
    a, place = np.nonzero(gaps <= reach[:, None])
    b = nearest[a, place]
    mutual = (gaps[a, place] <= reach[b]) & (rows[a] < rows[b])
    return rows[a[mutual]], rows[b[mutual]]


def _moments(sittings: pl.DataFrame) -> tuple[Rows, Floats]:
    """The people whose times are known, and those times, of the columns that most people have."""
    known = {name: sittings[name].count() for name in ("started", "submitted")}
    names = [name for name, count in known.items() if 2 * count >= max(known.values())]
    table = sittings.select(pl.col(names).dt.epoch("s")).with_row_index().drop_nulls()
    return table["index"].to_numpy().astype(np.int64), table[names].to_numpy().astype(np.float64)


def _one_sitting(starts: Floats) -> bool:
    starts = np.sort(starts)
    later = np.searchsorted(starts, starts + _WINDOWS[0], side="right") - np.arange(len(starts)) - 1
    return bool(4 * later.sum() > len(starts) * (len(starts) - 1))
