"""Ability that may shift along the exam: between subjects, or when time runs out."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.compute.jit import kernel
from sidelong.compute.lanes import FLOAT_LANES, load, repeat, store, total
from sidelong.models.honest.sheets import Floats, Sheets
from sidelong.tuning import ANSWERING

STRETCH = ANSWERING.stretch
STATES = FLOAT_LANES  # one vector holds them all
_AT_ONCE = 8  # people, whose steps do not wait for each other
_ONE = np.float32(1)


class Chain(NamedTuple):
    """A Markov chain over states of ability, with one step between stretches of items."""

    start: Floats  # (states,)
    moves: Floats  # (states, states) where a shift leads
    shifts: Floats  # (stretches,) the chance of a shift before each


def weigh_states(
    sheets: Sheets, table: Floats, chain: Chain, posterior: Floats, shifted: Floats
) -> None:
    """Fill `posterior` (people, stretches, states), and add expected shifts to `shifted`.

    `table` (items, options, states) holds the chance of each answer in each state.
    """
    assert table.shape[2] == posterior.shape[2] == STATES
    likelihood = np.empty((_AT_ONCE, *posterior.shape[1:]), np.float32)
    messages = np.empty((_AT_ONCE, STATES), np.float32)
    given = *sheets[:3], table, *chain, chain.moves.T.copy()
    _weigh_states(*given, likelihood, messages, posterior, shifted)


@kernel
def _weigh_states(
    answers: NDArray[np.int8],
    booklets: NDArray[np.int32],
    order: NDArray[np.int16],
    table: Floats,
    start: Floats,
    moves: Floats,
    shifts: Floats,
    arrivals: Floats,
    likelihood: Floats,
    messages: Floats,
    posterior: Floats,
    shifted: Floats,
) -> None:
    (people, items), options, stretches = answers.shape, table.shape[1], len(shifts)
    for first in range(0, people, _AT_ONCE):
        some = min(_AT_ONCE, people - first)
        for stretch in range(stretches):
            for own in range(some):
                person, at = np.uintp(first + own), (own * stretches + stretch) * STATES
                fit, message = repeat(_ONE), load(start, 0)
                for step in range(stretch * STRETCH, min((stretch + 1) * STRETCH, items)):
                    item = np.uint16(order[np.uintp(booklets[person]), step])
                    if answers[person, item] >= 0:
                        fit *= load(table, (item * options + answers[person, item]) * STATES)
                if stretch:
                    message = load(messages, own * STATES) * (_ONE - shifts[stretch])
                    message += _mixed(moves, messages, own) * shifts[stretch]
                fit *= _ONE / total(message * fit)
                store(likelihood, at, fit)
                store(messages, own * STATES, message * fit)
                store(posterior, first * stretches * STATES + at, message * fit)
        for own in range(some):
            store(messages, own * STATES, load(likelihood, ((own + 1) * stretches - 1) * STATES))
        for stretch in range(stretches - 1, 0, -1):
            for own in range(some):
                at = (own * stretches + stretch - 1) * STATES
                moved = _mixed(arrivals, messages, own) * shifts[stretch]
                message = load(messages, own * STATES) * (_ONE - shifts[stretch]) + moved
                earlier = load(posterior, first * stretches * STATES + at)
                shifted[stretch] += total(earlier * moved)
                store(posterior, first * stretches * STATES + at, earlier * message)
                store(messages, own * STATES, message * load(likelihood, at))


@kernel
def _mixed(matrix: Floats, weights: Floats, row: int) -> Any:
    """That row of `weights` times the matrix."""
    even = odd = repeat(0.0)
    for state in range(0, STATES, 2):
        even += load(matrix, state * STATES) * weights[np.uintp(row), state]
        odd += load(matrix, (state + 1) * STATES) * weights[np.uintp(row), state + 1]
    return even + odd


@kernel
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


@kernel
def predict_answers(
    sheets: Sheets, posterior: Floats, table: Floats, own_table: Floats, chances: Floats
) -> None:
    """Fill `chances` (people, items, options), taking the answer given from `own_table`."""
    people, items, options = chances.shape
    for person in range(people):
        for step in range(items):
            item = np.uint16(sheets.order[np.uintp(sheets.booklet[person]), step])
            answer, others = sheets.answers[person, item], np.float32(1e-30)
            states = load(posterior, (person * posterior.shape[1] + step // STRETCH) * STATES)
            for option in range(options):
                chance = total(states * load(table, (item * options + option) * STATES))
                chances[person, item, option] = chance
                others += chance * np.float32(option != answer)
            if answer >= 0:
                own = total(states * load(own_table, (item * options + answer) * STATES))
                scale = max(_ONE - own, np.float32(0)) / others
                for option in range(options):
                    chances[person, item, option] *= scale
                chances[person, item, np.uint8(answer)] = own
