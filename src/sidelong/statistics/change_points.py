"""Where a person's ability or speed shifts: the greatest likelihood ratio over all places.

Under the null hypothesis one ability (or speed) lies behind the whole sheet; under the other,
one before a place and one after it. `order` is (people, items), the columns in the order seen.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.models.abilities import (
    SEARCH_GRID,
    WITHIN_BOUNDS,
    log_chance_table,
    peaks,
    row_blocks,
)
from sidelong.models.lognormal import Lognormal
from sidelong.models.model import Answers, Floats, Model
from sidelong.statistics.times import speed_gap

Order = NDArray[np.integer]

MARGIN = 0.15  # of a person's answers, at least, on each side: the ratio is erratic at the ends
_CELLS_AT_ONCE = 1 << 21


class Change(NamedTuple):
    """One entry a person, NaN with fewer than two answers.

    Attributes
    ----------
    statistic : twice the log of the greatest likelihood ratio.
    after : how many items the person saw before the shift.
    shift : the later ability or speed less the earlier.
    """

    statistic: Floats
    after: Floats
    shift: Floats

    @property
    def direction(self) -> Floats:
        return np.sign(self.shift)


def ability_change(model: Model, answers: Answers, order: Order | None = None) -> Change:
    """The test of Shao, Li & Cheng (2016) and Sinharay (2016), abilities being on [-4, 4]."""
    table = log_chance_table(model, SEARCH_GRID)
    items, options, nodes = table.shape
    curves = np.vstack([table.reshape(-1, nodes), np.zeros(nodes)])
    cells = np.where(answers < 0, len(curves) - 1, answers + options * np.arange(items))
    cells = _as_seen(cells, order)
    # A curve's peak passes its highest node by at most an eighth of its second difference.
    finite = np.where(np.isfinite(table), table, 0.0)
    slack = np.abs(np.diff(finite, 2)).max(axis=1).sum(axis=0).max() / 8 + 1e-3
    found = np.full((3, len(answers)), np.nan)
    for rows in row_blocks(len(answers), max(_CELLS_AT_ONCE // (items * nodes), 1)):
        _search(curves, cells[rows], slack, found[:, rows])
    return Change(*found)


def speed_change(timing: Lognormal, logs: Floats, order: Order | None = None) -> Change:
    """The test of Cheng & Shao (2022)."""
    implied, precisions = (_as_seen(each, order) for each in timing.evidence(logs))
    sums, weights = np.cumsum(implied * precisions, axis=1), np.cumsum(precisions, axis=1)
    later_weights = weights[:, -1:] - weights
    with np.errstate(divide="ignore", invalid="ignore"):
        earlier, later = sums / weights, (sums[:, -1:] - sums) / later_weights
        ratios = speed_gap(later, later_weights, earlier, weights) ** 2
        shifts = later - earlier
    allowed = _places(precisions > 0)
    best = np.where(allowed, ratios, -1.0).argmax(axis=1)
    at = np.arange(len(best)), best
    return Change(*np.where(allowed[at], [ratios[at], best + 1, shifts[at]], np.nan))


def _search(curves: Floats, cells: NDArray[np.integer], slack: float, found: Floats) -> None:
    """Fill `found`, interpolating only at places whose heights on the grid are near the best."""
    before = curves[cells.T]  # (places, people, nodes)
    for place in range(1, len(before)):
        before[place] += before[place - 1]
    whole, allowed = before[-1], _places(cells < len(curves) - 1).T
    rough = np.full(allowed.shape, -np.inf)
    for place in np.flatnonzero(allowed.any(axis=1)).tolist():
        sides = before[place], whole - before[place]
        rough[place] = sum(side[:, WITHIN_BOUNDS].max(axis=1) for side in sides)
    rough[~allowed] = -np.inf
    places, people = np.nonzero(allowed & (rough >= rough.max(axis=0) - slack))
    earlier, later = peaks(before[places, people]), peaks(whole[people] - before[places, people])
    ratios = 2 * (earlier.height + later.height - peaks(whole).height[people])
    ranked = np.lexsort((places, -ratios.round(9), people))
    best = ranked[np.unique(people[ranked], return_index=True)[1]]
    shifts = later.ability - earlier.ability
    found[:, people[best]] = np.maximum(ratios[best], 0), places[best] + 1, shifts[best]


def _places(answered: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """(people, items): the answers after which a shift is looked for."""
    count = np.cumsum(answered, axis=1, dtype=np.int32)
    fewest = np.ceil(MARGIN * count[:, -1:] - 1e-9).astype(np.int32)
    return answered & (count >= fewest) & (count <= count[:, -1:] - fewest)


def _as_seen(values: np.ndarray, order: Order | None) -> np.ndarray:
    return values if order is None else np.take_along_axis(values, order, axis=1)
