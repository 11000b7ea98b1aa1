"""The law of a pair's matches, items being independent: its moments and its exact tails.

Item i is a match with chance sum_v copier[i, v] * source[i, v]. Both tables are laid out as
(items, options, people), so that one instruction serves several pairs. A table of 0s and 1s for
the source gives the law conditional on the source's answers; a blank is a row of 0s.
"""

import numpy as np

from sidelong.compute.jit import kernel
from sidelong.statistics.pairs.inputs import Floats, Rows

LANES = 64  # pairs worked on side by side

# Tails are sums of positive terms that start from this instead of 1, which doubles the range of
# a float. A tail under 1e-600 is reported as 1e-600.
CERTAIN = 1e300
LEAST = 1e-300
_TIE = 1 + 1e-12
_NO_VARIANCE = 1e-12
_LOG_2 = float(np.log(2))
_BITS_OF_ROOT_HALF = int(np.sqrt(0.5).view(np.int64))

place = np.uint64  # an unsigned index needs no check for wrapping around, so its loop vectorises


def log_tails(tails: Floats) -> Floats:
    """Natural logs of tails that are scaled by CERTAIN."""
    logs = np.log(np.clip(tails / CERTAIN, LEAST, 1))
    beyond = np.flatnonzero(tails < 1)
    logs[beyond] = np.log(np.maximum(tails[beyond], LEAST)) - np.log(CERTAIN)
    return logs


@kernel
def _end_of_stretch(copiers: Rows, sources: Rows, begin: int) -> int:
    """Where the pairs from `begin` stop having one source and copiers in a row."""
    end = begin + 1
    while (
        end < len(copiers)
        and sources[end] == sources[begin]
        and copiers[end] == copiers[end - 1] + 1
    ):
        end += 1
    return end


@kernel
def _fill(chances: Floats, copier: Floats, source: Floats, copiers: Rows, sources: Rows) -> None:
    """Set chances[item, lane] for up to LANES pairs."""
    chances[:] = 0.0
    begin = 0
    while begin < len(copiers):
        end = _end_of_stretch(copiers, sources, begin)
        lane, first, theirs = place(begin), place(copiers[begin]), place(sources[begin])
        for item in range(copier.shape[0]):
            for option in range(copier.shape[1]):
                weight = source[item, option, theirs]
                if weight != 0.0:
                    for step in range(place(end - begin)):
                        chances[item, lane + step] += weight * copier[item, option, first + step]
        begin = end


@kernel
def standard_scores(
    copier: Floats, source: Floats, copiers: Rows, sources: Rows, matches: Floats
) -> Floats:
    """(matches - mean) / standard deviation; NaN where the variance is 0."""
    scores = np.empty(len(copiers))
    chances = np.empty((copier.shape[0], LANES))
    mean, variance = np.empty(LANES), np.empty(LANES)
    for first in range(0, len(copiers), LANES):
        last = min(first + LANES, len(copiers))
        _fill(chances, copier, source, copiers[first:last], sources[first:last])
        mean[:] = 0.0
        variance[:] = 0.0
        for item in range(len(chances)):
            for lane in range(last - first):
                chance = chances[item, lane]
                mean[lane] += chance
                variance[lane] += chance * (1.0 - chance)
        for lane in range(last - first):
            spread = np.sqrt(variance[lane]) if variance[lane] > _NO_VARIANCE else np.nan
            scores[first + lane] = (matches[first + lane] - mean[lane]) / spread
    return scores


@kernel
def weighted_scores(
    copier: Floats, source: Floats, copiers: Rows, sources: Rows, answers: Floats
) -> Floats:
    """As `standard_scores`, an item counting for minus the log of its chance of a match.

    `answers` is (items, people), with NaN for a blank.
    """
    scores = np.empty(len(copiers))
    chances, logs = np.empty((len(answers), LANES)), np.empty((len(answers), LANES))
    excess, variance = np.empty(LANES), np.empty(LANES)
    first = 0
    while first < len(copiers):
        last = _end_of_stretch(copiers[: first + LANES], sources, first)
        _fill(chances, copier, source, copiers[first:last], sources[first:last])
        _take_logs(chances.ravel(), logs.ravel())
        excess[:] = 0.0
        variance[:] = 0.0
        ours = place(copiers[first])
        for item in range(len(chances)):
            theirs = answers[item, sources[first]]
            for lane in range(place(last - first)):
                chance, log = chances[item, lane], logs[item, lane]
                match = 1.0 if answers[item, ours + lane] == theirs else 0.0
                excess[lane] += log * (chance - match)
                variance[lane] += log * log * chance * (1.0 - chance)
        for lane in range(last - first):
            spread = np.sqrt(variance[lane]) if variance[lane] > _NO_VARIANCE else np.nan
            scores[first + lane] = excess[lane] / spread
        first = last
    return scores


@kernel
def _take_logs(numbers: Floats, logs: Floats) -> None:
    """Natural logs, finite at 0. A call to the C library's log would stop the loop vectorising.

    A number is 2^e * m with m within a factor sqrt(2) of 1, and ln m = 2 atanh((m - 1) / (m + 1)).
    """
    bits, fractions = numbers.view(np.int64), logs.view(np.int64)
    for at in range(len(numbers)):
        fractions[at] = bits[at] - ((bits[at] - _BITS_OF_ROOT_HALF) & -(1 << 52))
    for at in range(len(numbers)):
        exponent = np.int32((bits[at] - _BITS_OF_ROOT_HALF) >> 52)
        x = (logs[at] - 1.0) / (logs[at] + 1.0)
        x2 = x * x
        x4 = x2 * x2
        odd = 1 / 3 + x4 * (1 / 7 + x4 * (1 / 11 + x4 * (1 / 15)))
        even = 1 + x4 * (1 / 5 + x4 * (1 / 9 + x4 * (1 / 13 + x4 * (1 / 17))))
        logs[at] = 2.0 * x * (even + x2 * odd) + exponent * _LOG_2


@kernel
def exact_tails(
    copier: Floats, source: Floats, copiers: Rows, sources: Rows, matches: Floats
) -> Floats:
    """The chance of at least so many matches, times CERTAIN.

    Items are added three at a time, which saves most of the trips to memory.
    """
    items = copier.shape[0]
    tails = np.empty(len(copiers))
    chances, exactly = np.empty((items + 2, LANES)), np.empty((4, LANES))
    old, new = np.empty((items + 3, LANES)), np.empty((items + 3, LANES))  # row = count + 2
    old[:3] = new[:3] = CERTAIN
    for first in range(0, len(copiers), LANES):
        lanes = min(LANES, len(copiers) - first)
        some = slice(first, first + lanes)
        _fill(chances, copier, source, copiers[some], sources[some])
        fewest, most = items, 0
        for pair in range(first, first + lanes):
            fewest, most = min(fewest, int(matches[pair])), max(most, int(matches[pair]))
        old[3 : most + 3] = new[3 : most + 3] = 0.0
        for item in range(0, items, 3):
            for lane in range(lanes):
                p, q, r = chances[item, lane], chances[item + 1, lane], chances[item + 2, lane]
                neither, one, both = (1 - p) * (1 - q), p * (1 - q) + (1 - p) * q, p * q
                exactly[0, lane] = neither * (1 - r)
                exactly[1, lane] = one * (1 - r) + neither * r
                exactly[2, lane] = both * (1 - r) + one * r
                exactly[3, lane] = both * r
            # Smaller counts can no longer grow to one that is asked for.
            lowest = max(fewest - max(items - item - 3, 0), 1)
            for count in range(place(lowest), place(min(item + 3, most) + 1)):
                for lane in range(lanes):
                    new[count + place(2), lane] = (
                        exactly[0, lane] * old[count + place(2), lane]
                        + exactly[1, lane] * old[count + place(1), lane]
                        + exactly[2, lane] * old[count, lane]
                        + exactly[3, lane] * old[count - place(1), lane]
                    )
            old, new = new, old
        for lane in range(lanes):
            tails[first + lane] = old[int(matches[first + lane]) + 2, lane]
    return tails


@kernel
def joint_tails(
    copier: Floats,
    source_right: Floats,
    source_wrong: Floats,
    copiers: Rows,
    sources: Rows,
    same_right: Floats,
    same_wrong: Floats,
) -> Floats:
    """M4's p-value, times CERTAIN.

    With T(r, w) the chance of at least r right and w wrong matches, it is the chance of an
    outcome whose T is at most the observed one. Past the first r and the first w whose own tails
    are that small, every outcome counts, so T is needed only up to there. Those edges are
    guessed from the normal law and moved out if they prove too near; the result is exact.
    """
    items = copier.shape[0]
    tails = np.empty(len(copiers))
    rights, wrongs = np.empty((items, LANES)), np.empty((items, LANES))
    room = np.empty((2, (items + 3) ** 2))
    for first in range(0, len(copiers), LANES):
        last = min(first + LANES, len(copiers))
        _fill(rights, copier, source_right, copiers[first:last], sources[first:last])
        _fill(wrongs, copier, source_wrong, copiers[first:last], sources[first:last])
        for lane in range(last - first):
            right, wrong = rights[:, lane], wrongs[:, lane]
            r, w = int(same_right[first + lane]), int(same_wrong[first + lane])
            r_mean, r_sd = _mean_and_sd(right)
            w_mean, w_sd = _mean_and_sd(wrong)
            r_z, w_z = max((r - r_mean) / r_sd + 0.5, 0.0), max((w - w_mean) / w_sd + 0.5, 0.0)
            reach = np.sqrt(r_z * r_z + w_z * w_z) + 0.2
            tail = -1.0
            while tail < 0.0:
                r_edge = max(int(min(r_mean + reach * r_sd + 1.5, items + 1)), r)
                w_edge = max(int(min(w_mean + reach * w_sd + 1.5, items + 1)), w)
                table = _joint_survival(right, wrong, r_edge, w_edge, room)
                tail = _mass_as_rare(table, r, w)
                reach = 1.5 * reach + 1.0
            tails[first + lane] = tail
    return tails


@kernel
def _mean_and_sd(chances: Floats) -> tuple[float, float]:
    mean, variance = 0.0, 0.01  # never 0, so that moving the edges out always gets somewhere
    for item in range(len(chances)):
        mean += chances[item]
        variance += chances[item] * (1.0 - chances[item])
    return mean, np.sqrt(variance)


@kernel
def _joint_survival(right: Floats, wrong: Floats, r_edge: int, w_edge: int, room: Floats) -> Floats:
    """T as a table [w + 1, r + 1]. The first row and column repeat the second, for count -1."""
    stride, rows = r_edge + 2, w_edge + 2
    row, one = place(stride), place(1)
    old, new = place(0), place(1)
    room[:, : rows * stride] = 0.0
    room[0, 0] = room[0, 1] = room[0, stride] = room[0, stride + 1] = CERTAIN
    for item in range(len(right)):
        a, b = right[item], wrong[item]
        neither = max(1.0 - a - b, 0.0)
        for cell in range(place((min(item + 2, rows - 1)) * stride)):
            here = cell + row
            room[new, here] = (
                neither * room[old, here] + a * room[old, here - one] + b * room[old, cell]
            )
        for cell in range(row):
            room[new, cell] = room[new, cell + row]
        for start in range(place(rows)):
            room[new, start * row] = room[new, start * row + one]
        old, new = new, old
    return room[old, : rows * stride].reshape(rows, stride)


@kernel
def _mass_as_rare(table: Floats, r: int, w: int) -> float:
    """The chance of the outcomes whose T is at most T(r, w), or -1 if the table is too small."""
    observed = max(table[w + 1, r + 1] * _TIE, LEAST)
    rows, stride = table.shape
    if table[rows - 1, 1] > observed or table[1, stride - 1] > observed:
        return -1.0
    mass, column, row = 0.0, stride - 1, 1
    while table[row, 1] > observed:
        while table[row, column - 1] <= observed:
            column -= 1
        # Both terms are at most the result, so the difference loses nothing that matters.
        mass += table[row, column] - table[row + 1, column]
        row += 1
    return mass + table[row, 1]
