"""Ability that may shift along the exam: between subjects, or when time runs out."""

from typing import NamedTuple

import numpy as np

from sidelong.compute.jit import summing_kernel
from sidelong.models.honest.sheets import Floats, Sheets

STRETCH = 5  # items in a row that share one state
_ZERO, _ONE = np.float32(0), np.float32(1)


class Chain(NamedTuple):
    """A Markov chain over states of ability, with one step between stretches of items."""

    start: Floats  # (states,)
    moves: Floats  # (states, states) where a shift leads
    shifts: Floats  # (stretches,) the chance of a shift before each


@summing_kernel
def weigh_states(
    sheets: Sheets, table: Floats, chain: Chain, posterior: Floats, shifted: Floats
) -> None:
    """Fill `posterior` (people, stretches, states), and add expected shifts to `shifted`.

    `table` (items, options, states) holds the chance of each answer in each state.
    """
    people, stretches, states = posterior.shape
    items = sheets.answers.shape[1]
    likelihood, moved = np.empty((stretches, states), np.float32), np.empty(states, np.float32)
    message, scales = np.empty(states, np.float32), np.empty(stretches, np.float32)
    arrivals = np.empty((states, states), np.float32)
    for origin in range(states):
        for state in range(states):
            arrivals[state, origin] = chain.moves[origin, state]
    for person in range(people):
        order = sheets.order[sheets.booklet[person]]
        for state in range(states):
            message[state] = chain.start[state]
        for stretch in range(stretches):
            for state in range(states):
                likelihood[stretch, state] = _ONE
            for step in range(stretch * STRETCH, min((stretch + 1) * STRETCH, items)):
                item = order[step]
                answer = sheets.answers[person, item]
                if answer >= 0:
                    for state in range(states):
                        likelihood[stretch, state] *= table[item, answer, state]
            total = _ZERO
            for state in range(states):
                total += message[state] * likelihood[stretch, state]
            scales[stretch] = _ONE / total
            for state in range(states):
                likelihood[stretch, state] *= scales[stretch]
                posterior[person, stretch, state] = message[state] * likelihood[stretch, state]
            shift = chain.shifts[min(stretch + 1, stretches - 1)]
            for state in range(states):
                total = _ZERO
                for origin in range(states):
                    total += arrivals[state, origin] * posterior[person, stretch, origin]
                message[state] = posterior[person, stretch, state] * (_ONE - shift) + total * shift
        for state in range(states):
            message[state] = _ONE
        for stretch in range(stretches - 1, 0, -1):
            shift = chain.shifts[stretch]
            for state in range(states):
                message[state] *= likelihood[stretch, state]
            for origin in range(states):
                total = _ZERO
                for state in range(states):
                    total += chain.moves[origin, state] * message[state]
                moved[origin] = total * shift
            total = _ZERO
            for state in range(states):
                total += posterior[person, stretch - 1, state] * moved[state]
                message[state] = message[state] * (_ONE - shift) + moved[state]
                posterior[person, stretch - 1, state] *= message[state]
            shifted[stretch] += total


@summing_kernel
def count_answers(sheets: Sheets, posterior: Floats, counts: Floats) -> None:
    """Add to `counts` (items, options, states) the expected choosers in each state."""
    (people, items), states = sheets.answers.shape, posterior.shape[2]
    for person in range(people):
        for step in range(items):
            item = sheets.order[sheets.booklet[person], step]
            answer, stretch = sheets.answers[person, item], step // STRETCH
            if answer >= 0:
                for state in range(states):
                    counts[item, answer, state] += posterior[person, stretch, state]


@summing_kernel
def predict_answers(
    sheets: Sheets, posterior: Floats, table: Floats, own_table: Floats, chances: Floats
) -> None:
    """Fill `chances` (people, items, options), taking the answer given from `own_table`."""
    people, items, options = chances.shape
    states = posterior.shape[2]
    for person in range(people):
        for step in range(items):
            item = sheets.order[sheets.booklet[person], step]
            answer, stretch = sheets.answers[person, item], step // STRETCH
            others = 1e-30
            for option in range(options):
                chance = _ZERO
                if option == answer:
                    for state in range(states):
                        chance += posterior[person, stretch, state] * own_table[item, option, state]
                else:
                    for state in range(states):
                        chance += posterior[person, stretch, state] * table[item, option, state]
                chances[person, item, option] = chance
                others += chance * (option != answer)
            if answer >= 0:
                scale = max(1 - chances[person, item, answer], 0.0) / others
                for option in range(options):
                    if option != answer:
                        chances[person, item, option] *= scale
