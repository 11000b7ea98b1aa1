"""Favourite letters, over the whole sheet or for a while."""

import numpy as np

from sidelong.compute.jit import kernel
from sidelong.models.honest.sheets import MOST_MARKS, Floats, Sheets

# Three tilts: mild, strong, and passing. Answers further away count for less by the
# fading factor, and a letter's over-use is shrunk by the pseudo-count.
_FADING = np.array([1.0, 1.0, 0.85])
_PSEUDO_COUNT = np.array([15.0, 3.0, 1.5])
TILT_SHARES = np.array([0.8, 0.15, 0.03, 0.02])  # the first is no habit
# Each item is predicted from all the others, so their product counts evidence more than once.
_TEMPER = 0.7


@kernel
def tilt_to_favourites(sheets: Sheets, shares: Floats, chances: Floats, weights: Floats) -> None:
    """Tilt `chances` (people, items, options) toward the letters over-used on the other items.

    The tilts are mixed by how well each predicts the person; `weights` receives that mix.
    """
    people, items, options = chances.shape
    tilts, letters = len(_FADING), MOST_MARKS + 1  # NO_MARK falls in the last, which stays empty
    used, expected = np.zeros((letters, tilts)), np.zeros((letters, tilts))
    tilted, due = np.empty((items, options, tilts)), np.empty((items, options, tilts))
    totals, faded = np.empty((items, tilts)), np.empty(tilts)
    for person in range(people):
        booklet = sheets.booklet[person]
        marks = sheets.marks[min(booklet, len(sheets.marks) - 1)]
        for backwards in range(2):
            for letter in range(letters - 1):
                for k in range(tilts):
                    used[letter, k] = expected[letter, k] = 0.0
            for k in range(tilts):
                faded[k] = 1.0
            for step in range(items):
                item = sheets.order[booklet, items - 1 - step if backwards else step]
                answer = sheets.answers[person, item]
                for k in range(tilts):
                    grown = 1 / faded[k]  # growing new counts spares fading every old one
                    for option in range(options):
                        letter = marks[item, option]
                        if not backwards:
                            tilted[item, option, k] = due[item, option, k] = _PSEUDO_COUNT[k]
                        tilted[item, option, k] += used[letter, k] * faded[k]
                        due[item, option, k] += expected[letter, k] * faded[k]
                        if answer >= 0 and letter >= 0:
                            used[letter, k] += (answer == option) * grown
                            expected[letter, k] += chances[person, item, option] * grown
                    faded[k] *= _FADING[k]
        weights[person, 0] = total = shares[0]
        for k in range(tilts):
            ratio = 1.0
            for item in range(items):
                totals[item, k] = 0.0
                for option in range(options):
                    tilted[item, option, k] /= due[item, option, k]
                    totals[item, k] += tilted[item, option, k] * chances[person, item, option]
                answer = sheets.answers[person, item]
                if answer >= 0:
                    ratio = min(ratio * tilted[item, answer, k] / totals[item, k], 1e200)
            weights[person, k + 1] = shares[k + 1] * ratio**_TEMPER
            total += weights[person, k + 1]
        for k in range(tilts + 1):
            weights[person, k] /= total
        for item in range(items):
            for k in range(tilts):
                totals[item, k] = weights[person, k + 1] / totals[item, k]
            for option in range(options):
                factor = weights[person, 0]
                for k in range(tilts):
                    factor += tilted[item, option, k] * totals[item, k]
                chances[person, item, option] *= factor
