"""A block of answers in a row that most of one room shares, as when somebody filled them in.

A fitted model takes such a block for easy items. What gives it away is that people have either all
of it or no more than their other answers predict.
"""

from collections.abc import Iterator
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, rel_entr, xlogy

from sidelong.compute.pairs import Rows
from sidelong.data.exam import Exam
from sidelong.evidence.signs.common import SAMPLE
from sidelong.models.honest.sheets import Floats, Mask

SHORTEST, FEWEST_HOLDERS = 5, 6
# Real neighbours go together, as the parts of a question do, so the log ratio is divided by this.
# Set on classes from sat12, negocios, medical, TIMSS 2019 and credential1's easiest items.
_DISCOUNT = 1.25
_LONGEST_SOUGHT = 12  # a block that is found then grows
_MOST_COUNTED = 40  # people: in a larger room, any slight misfit of the model would be certain
_OUTSIDERS, _FEWEST_JUDGED = 300, 10


class SharedBlock(NamedTuple):
    room: int
    first: int
    stop: int
    answers: np.ndarray
    holders: Rows
    people: int  # in the room
    log_common: float  # how often an honest room shows as much


def shared_blocks(exam: Exam, rooms: Rows | None) -> Iterator[SharedBlock]:
    """The most telling block of each likely room. Without rooms, the exam is one."""
    if rooms is None or rooms.max() < 0:
        rooms = np.where(np.arange(exam.n_people) < SAMPLE, 0, -1)
    inside = np.flatnonzero(rooms >= 0)
    answers = exam.answers[inside]
    sheets, promise, windows = _likely_blocks(answers, rooms[inside], int(exam.option_counts.max()))
    likely = np.argsort(-promise, kind="stable")[: max(_FEWEST_JUDGED, len(promise) // 200)]
    for room in likely[promise[likely] > 0]:
        members = np.flatnonzero(rooms == room)
        others = np.flatnonzero(rooms[: len(members) + _OUTSIDERS] != room)
        rows = np.append(members[:SAMPLE], others[rooms[others] >= 0][:_OUTSIDERS])
        same = (exam.answers[rows] == sheets[room]) & (sheets[room] >= 0)
        answered = exam.answers[rows] >= 0
        right = same if exam.keys is None else exam.right[rows]
        people = _People(same, answered, right, rooms[rows] == room)
        (first, stop), ratio = people.best_near(*windows[room].tolist())
        if ratio > 0:
            shared = sheets[room, first:stop]
            holders = members[(exam.answers[members, first:stop] == shared).all(axis=1)]
            log_common = min(log(exam.n_items) - ratio / _DISCOUNT, 0)
            yield SharedBlock(int(room), first, stop, shared, holders, len(members), log_common)


def _likely_blocks(answers: np.ndarray, room: Rows, options: int) -> tuple[np.ndarray, ...]:
    """Each room's usual answers, and the run of them that most passes their popularity."""
    sizes, items, lengths = np.bincount(room), answers.shape[1], _LONGEST_SOUGHT + 1
    sheets = np.empty((len(sizes), items), dtype=np.int8)
    promise, windows = np.zeros(len(sizes)), np.zeros((len(sizes), 2), dtype=np.int64)
    runs, log_chances = np.zeros(len(room), dtype=np.int8), np.zeros((items + 1, len(sizes)))
    for item, column in enumerate(np.ascontiguousarray(answers.T)):
        cells = room * (options + 1) + np.maximum(column, -1) + 1
        counts = np.bincount(cells, minlength=len(sizes) * (options + 1)).reshape(len(sizes), -1)
        sheets[:, item] = usual = counts[:, 1:].argmax(axis=1)
        popularity = (counts[:, 1:].sum(axis=0) + 0.5) / (counts[:, 1:].sum() + 1)
        log_chances[item + 1] = log_chances[item] + np.log(popularity)[usual]
        runs = np.minimum(runs + 1, _LONGEST_SOUGHT) * (column == sheets[:, item][room])
        long = np.flatnonzero(runs >= SHORTEST)
        held = np.bincount(room[long] * lengths + runs[long], minlength=len(sizes) * lengths)
        held = held.reshape(-1, lengths)[:, ::-1].cumsum(axis=1)[:, ::-1]
        for length in range(SHORTEST, min(lengths, item + 2)):
            some = np.flatnonzero(_most(held[:, length], sizes))
            share = held[some, length] / sizes[some]
            chance = np.exp(log_chances[item + 1, some] - log_chances[item + 1 - length, some])
            excess = (rel_entr(share, chance) + rel_entr(1 - share, 1 - chance)) * (share > chance)
            excess *= np.minimum(sizes[some], _MOST_COUNTED)
            better = excess > promise[some]
            promise[some[better]], windows[some[better]] = (
                excess[better],
                (item + 1 - length, item + 1),
            )
    return sheets, promise, windows


def _most(holders: np.ndarray | np.integer, people: np.ndarray | np.integer) -> Mask | np.bool_:
    return (holders >= FEWEST_HOLDERS) & (2 * holders >= people)


class _People(NamedTuple):
    """A room's people and some outsiders, by item."""

    same: Mask  # gave the room's usual answer
    answered: Mask
    right: Mask
    in_room: Mask  # by person

    def best_near(self, first: int, stop: int) -> tuple[tuple[int, int], float]:
        """Move the ends one item at a time for as long as the ratio grows."""
        ratios = {(first, stop): self.log_ratio(first, stop)}
        while True:
            steps = (first - 1, stop), (first + 1, stop), (first, stop - 1), (first, stop + 1)
            ratios |= {ends: self.log_ratio(*ends) for ends in steps if ends not in ratios}
            best = max(ratios, key=ratios.__getitem__)
            if best == (first, stop):
                return best, ratios[best]
            first, stop = best

    def log_ratio(self, first: int, stop: int) -> float:
        """For the holders having been given the block, against everybody having answered it."""
        if first < 0 or stop > self.same.shape[1] or stop - first < SHORTEST:
            return -np.inf
        same, answered = self.same[:, first:stop], self.answered[:, first:stop]
        holds, people = same.all(axis=1) & self.in_room, self.in_room.sum()
        if not _most(holds.sum(), people):
            return -np.inf
        right, tried = (
            each.sum(axis=1) - each[:, first:stop].sum(axis=1)
            for each in (self.right, self.answered)
        )
        skill = np.log((right + 1) / (tried - right + 1))
        offsets = (skill - skill.mean())[:, None] * self.right[holds.argmax(), first:stop]
        offsets += np.log((self.same.sum() + 1) / ((self.answered & ~self.same).sum() + 1))
        counts = np.array([holds.sum(), people - holds.sum()])
        given = _log_likelihood(same, answered & ~holds[:, None], offsets)
        given += xlogy(counts, counts / people).sum()
        ratio = given - _log_likelihood(same, answered, offsets)
        return float(ratio.min() * min(1, _MOST_COUNTED / people))


def _log_likelihood(same: Mask, counted: Mask, offsets: Floats) -> Floats:
    """With each item's level fitted: without the cost of fitting it, and with.

    The first favours fitting fewer people, and the second takes very easy items for a surprise.
    """
    levels = np.zeros(same.shape[1])
    for _ in range(6):
        chances = expit(levels + offsets)
        information = (chances * (1 - chances) * counted).sum(axis=0) + 0.25
        levels += np.clip(
            (((same - chances) * counted).sum(axis=0) - levels / 4) / information, -2, 2
        )
    terms = log_expit(np.where(same, 1, -1) * (levels + offsets)) * counted
    return terms.sum() - np.array([0, (levels**2 / 8 + np.log(4 * information) / 2).sum()])
