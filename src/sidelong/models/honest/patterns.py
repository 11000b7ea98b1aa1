"""Answers that only follow a pattern, such as AAAA or ABCDABCD."""

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.jit import kernel
from sidelong.compute.lanes import FLOAT_LANES, load, repeat, store
from sidelong.models.honest.sheets import NO_MARK, Floats, Sheets
from sidelong.tuning import HABITS

_PERIODS = np.array(HABITS.periods)
_PERIOD_SHARES = np.array(HABITS.period_shares, dtype=np.float32)
_LONGEST = int(_PERIODS.max())
_AT_START, _ENTERS, _LEAVES, _FOLLOWS, _ONE = np.array(
    [HABITS.at_start, HABITS.enters, HABITS.leaves, HABITS.follows, 1], np.float32
)


def find_patterns(sheets: Sheets, popularity: Floats, patterned: Floats) -> None:
    """Fill `patterned` (people, items) with the chance that each answer only follows a pattern.

    Each sheet is read in both directions, so that a pattern's first turn counts too.
    """
    items = patterned.shape[1]
    marked = np.full((items + 2 * _LONGEST, FLOAT_LANES), NO_MARK, np.float32)
    by_step = np.empty((3, items, FLOAT_LANES), np.float32)
    by_period = np.empty((2, items, len(_PERIODS), FLOAT_LANES), np.float32)
    state = np.empty((len(_PERIODS), FLOAT_LANES), np.float32)
    gains = (_FOLLOWS / popularity).astype(np.float32)
    _find_patterns(*sheets, gains, marked, by_step[0], by_step[1:], *by_period, state, patterned)


@kernel
def _find_patterns(
    answers: NDArray[np.int8],
    booklets: NDArray[np.int32],
    order: NDArray[np.int16],
    marks: NDArray[np.int8],
    option_gains: Floats,
    marked: Floats,
    gains: Floats,
    found: Floats,
    fits: Floats,
    forward: Floats,
    state: Floats,
    patterned: Floats,
) -> None:
    """With a person in each lane."""
    people, items = answers.shape
    for first in range(0, people, FLOAT_LANES):
        for lane in range(FLOAT_LANES):
            person = np.uintp(min(first + lane, people - 1))
            booklet = np.uintp(booklets[person])
            lettering = np.uintp(min(booklets[person], len(marks) - 1))
            for step in range(items):
                item = np.uint16(order[booklet, step])
                answer = np.uint8(max(answers[person, item], 0))
                mark = marks[lettering, item, answer] if answers[person, item] >= 0 else NO_MARK
                marked[_LONGEST + step, lane], gains[step, lane] = mark, option_gains[item, answer]
        for way in range(2):
            _smooth(marked, gains, 1 - 2 * way, fits, forward, state, found[way])
        for lane in range(min(FLOAT_LANES, people - first)):
            person = np.uintp(first + lane)
            for step in range(items):
                item = np.uint16(order[np.uintp(booklets[person]), step])
                patterned[person, item] = max(found[0, step, lane], found[1, step, lane])


@kernel
def _smooth(
    marked: Floats,
    gains: Floats,
    direction: int,
    fits: Floats,
    forward: Floats,
    state: Floats,
    found: Floats,
) -> None:
    """Forward and backward over a hidden chain: answering freely, or in one of the patterns.

    Each pattern's weight is kept as a multiple of that of answering freely.
    """
    items, periods, width = fits.shape
    start = (items - 1) * (direction < 0)
    for k in range(periods):
        store(state, k * width, repeat(_AT_START / (_ONE - _AT_START) * _PERIOD_SHARES[k]))
    for count in range(items):
        step = start + direction * count
        mark, gain = load(marked, (_LONGEST + step) * width), load(gains, step * width)
        total = repeat(_ONE - _ENTERS)
        for k in range(periods):
            earlier = load(marked, (_LONGEST + step - direction * _PERIODS[k]) * width)
            fit = 1 + (earlier > NO_MARK) * (mark > NO_MARK) * (gain * (earlier == mark) - _FOLLOWS)
            weight = load(state, k * width) * fit
            store(fits, (count * periods + k) * width, fit)
            store(forward, (count * periods + k) * width, weight)
            total += weight * _LEAVES
        scale = 1 / total
        for k in range(periods):
            staying = load(forward, (count * periods + k) * width) * (_ONE - _LEAVES)
            store(state, k * width, (staying + _ENTERS * _PERIOD_SHARES[k]) * scale)
    for k in range(periods):
        store(state, k * width, repeat(_ONE))
    for count in range(items - 1, -1, -1):
        total, entering, following = repeat(_ONE), repeat(_ONE - _ENTERS), repeat(0.0)
        for k in range(periods):
            fit, later = load(fits, (count * periods + k) * width), load(state, k * width)
            weight = load(forward, (count * periods + k) * width) * later
            total += weight
            following += weight * (fit > 1)
            store(state, k * width, later * fit)
            entering += later * fit * (_ENTERS * _PERIOD_SHARES[k])
        store(found, (start + direction * count) * width, following / total)
        scale = 1 / entering
        for k in range(periods):
            store(state, k * width, (load(state, k * width) * (_ONE - _LEAVES) + _LEAVES) * scale)
