"""Favourite letters, over the whole sheet or for a while."""

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.jit import kernel
from sidelong.compute.lanes import FLOAT_LANES, load, repeat, store
from sidelong.models.honest.sheets import Floats, Sheets
from sidelong.tuning import HABITS

_FADING, _PSEUDO_COUNT = np.array(HABITS.fading), np.array(HABITS.pseudo_counts)
TILT_SHARES, _TEMPER = np.array(HABITS.taste_shares), HABITS.temper


def tilt_to_favourites(sheets: Sheets, shares: Floats, chances: Floats, weights: Floats) -> None:
    """Tilt `chances` (people, items, options) toward the letters over-used on the other items.

    The tilts are mixed by how well each predicts the person; `weights` receives that mix.
    """
    items, tilts = chances.shape[1], len(_FADING)
    # Options without a mark share a last letter, which is never tilted.
    letters = sheets.marks.max() + 2
    marks = (sheets.marks % letters).astype(np.uint8)
    by_letter = np.empty((1 + tilts, letters, items, FLOAT_LANES), np.float32)
    by_step = np.empty((4 + tilts, items, FLOAT_LANES), np.float32)
    ratios, mix = np.empty((tilts, FLOAT_LANES)), np.empty((1 + tilts, FLOAT_LANES), np.float32)
    room = by_letter[0], by_letter[1:], *by_step[:4], by_step[4:], ratios, mix
    _tilt(*sheets[:3], marks, shares, chances, weights, *room)


@kernel
def _tilt(
    answers: NDArray[np.int8],
    booklets: NDArray[np.int32],
    order: NDArray[np.int16],
    marks: NDArray[np.uint8],
    shares: Floats,
    chances: Floats,
    weights: Floats,
    by_letter: Floats,
    tilted: Floats,
    chosen: Floats,
    used: Floats,
    due: Floats,
    gained: Floats,
    scales: Floats,
    ratios: Floats,
    mix: Floats,
) -> None:
    """With a person in each lane, and items in the order in which they were seen."""
    (people, items, options), (tilts, letters, _, width) = chances.shape, tilted.shape
    for first in range(0, people, width):
        for at in range(0, by_letter.size, width):
            store(by_letter, at, repeat(0.0))
        for lane in range(width):
            person = np.uintp(min(first + lane, people - 1))
            booklet = np.uintp(booklets[person])
            lettering = np.uintp(min(booklets[person], len(marks) - 1))
            for step in range(items):
                item = np.uint16(order[booklet, step])
                answer = answers[person, item]
                chosen[step, lane] = marks[lettering, item, np.uint8(answer)] if answer >= 0 else -1
                for option in range(options):
                    letter = marks[lettering, item, option]
                    by_letter[letter, step, lane] += chances[person, item, option]
        for k in range(tilts):
            _one_tilt(k, by_letter, chosen, used, due, tilted[k], scales[k], gained)
            for lane in range(width):
                ratios[k, lane] = 1.0
            for step in range(items):
                for lane in range(width):
                    ratios[k, lane] = min(ratios[k, lane] * gained[step, lane], 1e200)
        for lane in range(width):
            total = shares[0]
            for k in range(tilts):
                ratios[k, lane] = shares[k + 1] * ratios[k, lane] ** _TEMPER
                total += ratios[k, lane]
            for k in range(1 + tilts):
                mix[k, lane] = (ratios[k - 1, lane] if k else shares[0]) / total
                weights[min(first + lane, people - 1), k] = mix[k, lane]
        for step in range(items):
            for letter in range(letters):
                factor = load(mix, 0)
                for k in range(tilts):
                    share = load(mix, (k + 1) * width) * load(scales, (k * items + step) * width)
                    factor += share * load(tilted, ((k * letters + letter) * items + step) * width)
                store(by_letter, (letter * items + step) * width, factor)
        for lane in range(min(width, people - first)):
            person = np.uintp(first + lane)
            booklet = np.uintp(booklets[person])
            lettering = np.uintp(min(booklets[person], len(marks) - 1))
            for step in range(items):
                item = np.uint16(order[booklet, step])
                for option in range(options):
                    letter = marks[lettering, item, option]
                    chances[person, item, option] *= by_letter[letter, step, lane]


@kernel
def _one_tilt(
    k: int,
    chances: Floats,
    chosen: Floats,
    used: Floats,
    due: Floats,
    tilted: Floats,
    scales: Floats,
    gained: Floats,
) -> None:
    """Fill each letter's factor, what scales the tilted chances to 1, and the answer's gain."""
    letters, items, width = chances.shape
    fading, pseudo, size = _FADING[k], _PSEUDO_COUNT[k], items * width
    renewed = (1 - fading) * pseudo  # the pseudo-count does not fade
    for at in range(0, size, width):
        store(scales, at, repeat(0.0))
        store(gained, at, repeat(0.0))
    for letter in range(letters):
        counted = fading * (letter < letters - 1)
        times = expected = repeat(pseudo)
        for at in range(0, size, width):
            store(used, at, times)
            store(due, at, expected)
            mark, chance = load(chosen, at), load(chances, letter * size + at)
            times = times * fading + (renewed + counted * (mark == letter))
            expected = expected * fading + (renewed + counted * (mark > -1) * chance)
        times = expected = repeat(pseudo)
        for at in range(size - width, -1, -width):
            mark, chance = load(chosen, at), load(chances, letter * size + at)
            factor = (load(used, at) + times - pseudo) / (load(due, at) + expected - pseudo)
            store(tilted, letter * size + at, factor)
            store(scales, at, load(scales, at) + factor * chance)
            store(gained, at, load(gained, at) + factor * (mark == letter))
            times = times * fading + (renewed + counted * (mark == letter))
            expected = expected * fading + (renewed + counted * (mark > -1) * chance)
    for at in range(0, size, width):
        scale = 1 / load(scales, at)
        store(scales, at, scale)
        store(gained, at, load(gained, at) * scale + (load(chosen, at) == -1))
