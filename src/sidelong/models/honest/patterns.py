"""Answers that only follow a pattern, such as AAAA or ABCDABCD."""

import numpy as np

from sidelong.compute.jit import kernel
from sidelong.models.honest.sheets import NO_MARK, Floats, Sheets

# A pattern repeats the letter marked this many items earlier; 6 and 8 are zigzags (ABCDCB).
_PERIODS = np.array([1, 2, 3, 4, 5, 6, 8, 10])
_PERIOD_SHARES = np.array([0.5, 0.1, 0.05, 0.1, 0.1, 0.05, 0.05, 0.05], dtype=np.float32)
_LONGEST = int(_PERIODS.max())
_AT_START, _ENTERS, _LEAVES, _FOLLOWS, _ONE = np.array([0.01, 0.002, 0.06, 0.85, 1], np.float32)
_AT_ONCE = 64  # people side by side, so that the inner loops use vector instructions


@kernel
def find_patterns(sheets: Sheets, popularity: Floats, patterned: Floats) -> None:
    """Raise `patterned` (people, items) to the chance that each answer only follows a pattern.

    Each sheet is read in both directions, so that a pattern's first turn counts too.
    """
    people, items = sheets.answers.shape
    marked = np.empty((_LONGEST + items, _AT_ONCE), np.float32)
    gains, found = np.empty((items, _AT_ONCE), np.float32), np.empty((items, _AT_ONCE), np.float32)
    for first in range(0, people, _AT_ONCE):
        width = min(_AT_ONCE, people - first)
        for backwards in range(2):
            for step in range(-_LONGEST, items):
                for lane in range(_AT_ONCE):
                    marked[_LONGEST + step, lane], gains[max(step, 0), lane] = NO_MARK, 0
            for lane in range(width):
                booklet = sheets.booklet[first + lane]
                lettering = min(booklet, len(sheets.marks) - 1)
                for step in range(items):
                    item = sheets.order[booklet, items - 1 - step if backwards else step]
                    answer = sheets.answers[first + lane, item]
                    if answer >= 0:
                        marked[_LONGEST + step, lane] = sheets.marks[lettering, item, answer]
                        gains[step, lane] = _FOLLOWS / popularity[item, answer]
            _smooth(marked, gains, found)
            for lane in range(width):
                person = first + lane
                for step in range(items):
                    item = sheets.order[
                        sheets.booklet[person], items - 1 - step if backwards else step
                    ]
                    patterned[person, item] = max(patterned[person, item], found[step, lane])


@kernel
def _smooth(marked: Floats, gains: Floats, found: Floats) -> None:
    """Forward and backward over a hidden chain: answering freely, or in one of the patterns.

    Each pattern's weight is kept as a multiple of that of answering freely.
    """
    items, periods = len(gains), len(_PERIODS)
    fits = np.empty((items, periods, _AT_ONCE), np.float32)
    forward = np.empty((items, periods, _AT_ONCE), np.float32)
    state = np.empty((periods, _AT_ONCE), np.float32)
    total, entering = np.empty(_AT_ONCE, np.float32), np.empty(_AT_ONCE, np.float32)
    for k in range(periods):
        for lane in range(_AT_ONCE):
            state[k, lane] = _AT_START / (_ONE - _AT_START) * _PERIOD_SHARES[k]
    for step in range(items):
        marks = marked[_LONGEST + step]
        for lane in range(_AT_ONCE):
            total[lane] = _ONE - _ENTERS
        for k in range(periods):
            earlier = marked[_LONGEST + step - _PERIODS[k]]
            for lane in range(_AT_ONCE):
                fit = _ONE - _FOLLOWS + gains[step, lane] * np.float32(earlier[lane] == marks[lane])
                fits[step, k, lane] = fit if min(earlier[lane], marks[lane]) >= 0 else _ONE
                forward[step, k, lane] = state[k, lane] * fits[step, k, lane]
                total[lane] += forward[step, k, lane] * _LEAVES
        for k in range(periods):
            for lane in range(_AT_ONCE):
                staying = forward[step, k, lane] * (_ONE - _LEAVES)
                state[k, lane] = (staying + _ENTERS * _PERIOD_SHARES[k]) / total[lane]
    for k in range(periods):
        for lane in range(_AT_ONCE):
            state[k, lane] = _ONE
    for step in range(items - 1, -1, -1):
        for lane in range(_AT_ONCE):
            total[lane], entering[lane], found[step, lane] = _ONE, _ONE - _ENTERS, 0
        for k in range(periods):
            for lane in range(_AT_ONCE):
                weight = forward[step, k, lane] * state[k, lane]
                total[lane] += weight
                found[step, lane] += weight * np.float32(fits[step, k, lane] > _ONE)
                state[k, lane] *= fits[step, k, lane]
                entering[lane] += state[k, lane] * _ENTERS * _PERIOD_SHARES[k]
        for lane in range(_AT_ONCE):
            found[step, lane] /= total[lane]
        for k in range(periods):
            for lane in range(_AT_ONCE):
                state[k, lane] = (state[k, lane] * (_ONE - _LEAVES) + _LEAVES) / entering[lane]
