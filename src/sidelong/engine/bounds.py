"""Upper bounds on the evidence, in small integers, for 64 suspected copiers at a time.

A table holds what each possible answer of a source would add for each of the copiers, so a
source's sheet costs one look-up an item. Most sources are ruled out before that by a sieve, whose
table holds what a few answers add together. Every rounding is upward, so a pair that reaches the
level always passes both.
"""

from math import ceil, exp, log
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from sidelong.compute import lanes
from sidelong.compute.jit import kernel
from sidelong.compute.lanes import LANES
from sidelong.engine.ratio import RUN_WEIGHT, PairRatio, match_gain
from sidelong.models.honest.sheets import Rows, Sheets

_HIGHEST_LEVEL = 30.0
_RUN_SCALE = 256  # units of surprise in one log unit
# A run counts up from the bottom of int16. While it is not above 0, a mismatch returns it there.
_NO_RUN = -32_768
_DROPPED_BITS = 16  # of a float32 rarity, whose other bits look up what it adds
# The sieve counts up from the bottom of int8, to the middle or, for finer steps, to the top.
_BOTTOM, _MIDDLE, _TOP = -128, -1, 127
_BREAK_COST = 2.0  # in log units: what the sieve takes from a run for a stretch with a mismatch
AT_ONCE = 4  # sources, whose sums do not wait for each other


class Pass(NamedTuple):
    """One run of the sieve. A factor, in 65,536ths, of 0 leaves that kind of copying out."""

    on_gain: int
    on_surprise: int
    break_cost: int
    goal: int


class Bounds(NamedTuple):
    gains: NDArray[np.int16]  # by rarity: what a match adds for scattered copying
    surprises: NDArray[np.int16]  # and to a run
    penalty: int  # what a mismatch adds
    gain_needed: int
    surprise_needed: int
    bonus: float  # on each surprise, in log units; see `sharing`

    @classmethod
    def of(cls, ratio: PairRatio, level: float, bonus: float) -> Bounds:
        penalty = np.log1p(-ratio.rate)
        # A total that has once stopped at the top of the range cannot then fall below any level.
        scale = min(256, 32_000 / (_HIGHEST_LEVEL - ratio.rarity.shape[1] * penalty))
        # The weighted sum reaches a level only if one of its parts reaches half of it.
        needed = np.minimum(level - np.log([2 * (1 - RUN_WEIGHT), 2 * RUN_WEIGHT]), _HIGHEST_LEVEL)
        above = np.arange(1, 2 ** (32 - _DROPPED_BITS) + 1) << _DROPPED_BITS
        largest = np.finfo(np.float32).max.view(np.uint32)
        rarity = np.minimum(above, largest).astype(np.uint32).view(np.float32).astype(np.float64)
        return cls(
            np.ceil(match_gain(rarity, ratio.rate) * scale).astype(np.int16),
            np.ceil((np.log(rarity.clip(1)) + bonus) * _RUN_SCALE).astype(np.int16),
            int(np.ceil(penalty * scale)),
            int(np.floor(max(needed[0] * scale, -32_768))),
            int(np.floor(max(needed[1] * _RUN_SCALE, 0))),
            bonus,
        )

    def sharing(self, items: int) -> Bounds:
        """Tighter, for pairs who both answered at least this many items.

        The evidence is a mean over all n(n + 1) / 2 windows, of which a run of m fills only
        m(m + 1) / 2. The bonus pays for a long run: m + 1 < exp(bonus * (m + 1) - 1) / bonus.
        """
        spared = max((items + 1) * self.bonus * exp(1 - self.bonus), 1)
        # Where the level is so low that every pair passes, it must go on doing so.
        more = int(log(spared) * _RUN_SCALE) * (self.surprise_needed > 0)
        return self._replace(surprise_needed=self.surprise_needed + more)

    def passes(self, stretch: int, *, merged: bool, fine: bool) -> list[Pass]:
        """Those of a sieve, first for scattered copying; none if the level is too low for one."""
        # A run can begin and end inside a stretch, so it may pay for two breaks.
        cost = int(_BREAK_COST * _RUN_SCALE) if stretch > 1 else -_NO_RUN
        surprise_needed = self.surprise_needed - 2 * cost * (stretch > 1)
        if min(self.gain_needed, surprise_needed) <= 2 * (_TOP - _BOTTOM):
            return []

        def factor(needed: int, goal: int) -> int:
            return ceil((goal - _BOTTOM << 16) / needed)

        goal = _TOP if fine and not merged else _MIDDLE
        scattered = Pass(factor(self.gain_needed, goal), 0, -cost, goal)
        runs = Pass(0, factor(surprise_needed, _MIDDLE), -cost, _MIDDLE)
        return [runs._replace(on_gain=scattered.on_gain)] if merged else [scattered, runs]


class Sieve(NamedTuple):
    """The sheets of some sources, cut into stretches of a few items.

    It passes a pair if any consecutive stretches add up to the level. That holds for the whole
    sheet if scattered copying reaches it, and for those that a run touches if the run does.
    """

    entries: NDArray[np.uint32]  # (batches, steps, AT_ONCE sources) places in the sieve's table
    members: NDArray[np.uint32]  # (entries, items of a stretch) their answers in the items' table
    booklet: int  # whose runs it sees, or -1

    @classmethod
    def of(cls, sheets: Sheets, stretch: int, booklet: int) -> Sieve:
        (people, items), options = sheets.answers.shape, sheets.marks.shape[2]
        order = np.append(sheets.order[max(booklet, 0)], np.zeros(-items % stretch, np.int64))
        digits = np.zeros((people + -people % AT_ONCE, len(order)), np.int8)
        digits[:people, :items] = np.maximum(sheets.answers[:, order[:items]] + 1, 0)
        shape = len(order) // stretch, *[options + 1] * stretch
        codes = np.arange(shape[0], dtype=np.int32)
        for member in range(stretch):
            codes = codes * (options + 1) + digits[:, member::stretch]
        # Blank stretches add nothing. They are left out, as most of a sheet from an item bank is.
        answered = codes % (options + 1) ** stretch > 0
        steps = answered.sum(axis=1).max()
        if steps < shape[0]:
            kept = np.argsort(~answered, axis=1, kind="stable")[:, :steps]
            codes = np.take_along_axis(codes * answered, kept, axis=1)
        used = np.bincount(codes.ravel()) > 0
        number, *given = np.unravel_index(np.flatnonzero(used), shape)
        item, answer = order.reshape(-1, stretch)[number], np.transpose(given) - 1
        members = np.where(answer >= 0, item * options + answer, items * options) * LANES
        entries = ((used.cumsum(dtype=np.uint32) - 1) * LANES)[codes]
        entries = entries.reshape(len(codes) // AT_ONCE, AT_ONCE, steps).swapaxes(1, 2).copy()
        members = members.astype(np.uint32, order="C")
        return cls(entries, members, booklet)


NO_SIEVE = Sieve(np.empty((0, 0, 0), np.uint32), np.empty((0, 0), np.uint32), 0)


def passing_pairs(
    ratio: PairRatio,
    bounds: Bounds,
    sieve: Sieve,
    passes: list[Pass],
    copiers: Rows,
    sources: Rows,
    found: Rows,
) -> tuple[int, int]:
    """Write each passing pair as `copier << 32 | source`, in places of those two arrays.

    Without passes, every source passes the sieve. Returns the number of pairs, or -1 if they
    might not fit, and how often the sieve passed a source.
    """
    answers, booklet, order, marks = ratio.sheets
    size = (marks[0].size + 1) * LANES
    tables = _aligned(size, np.int16), _aligned(size, np.int16)
    table, goals = _aligned(len(sieve.members) * LANES, np.int8), _aligned(LANES, np.int8)
    suspect = np.zeros(len(sources) + AT_ONCE, np.bool_)
    holder = np.full(len(order), -1)  # by booklet, the last set of lanes that had it
    given = answers, booklet, order, ratio.rarity.view(np.uint32), bounds, sieve
    settings = np.array(passes, np.int16).reshape(-1, len(Pass._fields))
    return _passing_pairs(
        *given, settings, copiers, sources, *tables, table, goals, suspect, holder, found
    )


def _aligned(size: int, dtype: type[np.integer]) -> NDArray[np.integer]:
    """An array that starts on a cache line, so that no vector straddles two."""
    spare = np.zeros(size + 64, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:size]


@kernel
def _passing_pairs(
    answers: NDArray[np.int8],
    booklet: NDArray[np.int32],
    order: NDArray[np.int16],
    rarity: NDArray[np.uint32],
    bounds: Bounds,
    sieve: Sieve,
    passes: NDArray[np.int16],
    copiers: Rows,
    sources: Rows,
    gains: NDArray[np.int16],
    surprises: NDArray[np.int16],
    table: NDArray[np.int8],
    goals: NDArray[np.int8],
    suspect: NDArray[np.bool_],
    holder: Rows,
    found: Rows,
) -> tuple[int, int]:
    items, blank = answers.shape[1], len(gains) - LANES  # where the tables end in zeros
    width, count, checked = blank // items, 0, 0
    for first in range(0, len(copiers), LANES):
        some = copiers[first : first + LANES]
        _fill_items(answers, rarity, bounds, some, gains, surprises)
        # Runs in a booklet that the sieve does not see must pass it.
        for lane in range(len(some)):
            holder[booklet[some[lane]]] = first
        for source in range(len(sources)):
            suspect[source] = len(passes) == 0
        for source in range(len(sources) * (sieve.booklet < 0)):
            suspect[source] |= holder[booklet[sources[source]]] == first
        for number in range(len(passes)):
            _fill_stretches(gains, surprises, sieve.members, passes[number], table, goals)
            _sift(table, sieve.entries, goals, suspect)
        for source in range(len(sources)):
            if not suspect[source]:
                continue
            if count + LANES > len(found):
                return -1, checked
            checked += 1
            row = np.uintp(sources[source])
            seen = np.uint32(booklet[row])
            total = lanes.repeat(np.int16(0))
            run = longest = lanes.repeat(np.int16(_NO_RUN))
            for step in range(items):
                item = np.uint16(order[seen, step])
                answer = answers[row, item]
                at = min(np.uint32(item * width + answer * LANES | answer >> 7), np.uint32(blank))
                total = lanes.add(total, lanes.load(gains, at))
                run = lanes.add(run, lanes.load(surprises, at))
                longest = lanes.larger(longest, run)
            passing = lanes.at_least(total, lanes.repeat(np.int16(bounds.gain_needed)))
            needed = np.int16(_NO_RUN + bounds.surprise_needed)
            passing |= lanes.at_least(longest, lanes.repeat(needed))
            while passing and trailing_zeros(passing) < len(some):
                found[count] = first + trailing_zeros(passing) << 32 | source
                count += 1
                passing &= passing - 1
    return count, checked


@kernel
def _fill_items(
    answers: NDArray[np.int8],
    rarity: NDArray[np.uint32],
    bounds: Bounds,
    copiers: Rows,
    gains: NDArray[np.int16],
    surprises: NDArray[np.int16],
) -> None:
    """What each answer of a source adds for each copier: (items, options, lanes), flattened."""
    items = answers.shape[1]
    width = (len(gains) - LANES) // items
    for lane in range(LANES):
        row = np.uintp(copiers[min(lane, len(copiers) - 1)])
        for item in range(items):
            surprises[np.uintp(item * width + lane)] = _NO_RUN * (answers[row, item] >= 0)
    for start in range(0, items * width, width):
        broken = lanes.load(surprises, start)
        penalty = lanes.larger(broken, lanes.repeat(np.int16(bounds.penalty)))
        for at in range(start, start + width, LANES):
            lanes.store(gains, at, penalty)
            lanes.store(surprises, at, broken)
    for lane in range(len(copiers)):
        row = np.uintp(copiers[lane])
        for item in range(items):
            if answers[row, item] >= 0:
                place = np.uintp(item * width + answers[row, item] * LANES + lane)
                rare = np.uint32(rarity[row, item] >> _DROPPED_BITS)
                gains[place], surprises[place] = bounds.gains[rare], bounds.surprises[rare]


@kernel
def _fill_stretches(
    gains: NDArray[np.int16],
    surprises: NDArray[np.int16],
    members: NDArray[np.uint32],
    settings: NDArray[np.int16],
    table: NDArray[np.int8],
    goals: NDArray[np.int8],
) -> None:
    zero, lowest = lanes.repeat(np.int16(0)), lanes.repeat(np.int16(_NO_RUN))
    on_gain, on_surprise, break_cost, goal = settings[0], settings[1], settings[2], settings[3]
    largest = lanes.narrowed(lowest)
    for entry in range(len(members)):
        gain = surprise = broken = zero
        for member in range(members.shape[1]):
            gain = lanes.add(gain, lanes.load(gains, members[entry, member]))
            added = lanes.load(surprises, members[entry, member])
            surprise = lanes.add(surprise, lanes.larger(added, zero))
            broken = lanes.smaller(broken, added)
        surprise = lanes.add(surprise, lanes.larger(broken, lanes.repeat(break_cost)))
        gain = lanes.shrunk(gain, lanes.repeat(on_gain)) if on_gain else lowest
        surprise = lanes.shrunk(surprise, lanes.repeat(on_surprise)) if on_surprise else lowest
        value = lanes.narrowed(lanes.larger(gain, surprise))
        lanes.store(table, entry * LANES, value)
        largest = lanes.larger(largest, value)
    # An entry that was too large for int8 must pass by itself.
    lanes.store(goals, 0, largest)
    for lane in range(LANES):
        goals[lane] = _MIDDLE if goals[lane] == _TOP else goal


@kernel
def _sift(
    table: NDArray[np.int8],
    entries: NDArray[np.uint32],
    goals: NDArray[np.int8],
    suspect: NDArray[np.bool_],
) -> None:
    bottom, goal = lanes.repeat(np.int8(_BOTTOM)), lanes.load(goals, 0)
    for batch in range(len(entries)):
        a = b = c = d = best_a = best_b = best_c = best_d = bottom
        for step in range(entries.shape[1]):
            a = lanes.add(a, lanes.load(table, entries[batch, step, 0]))
            b = lanes.add(b, lanes.load(table, entries[batch, step, 1]))
            c = lanes.add(c, lanes.load(table, entries[batch, step, 2]))
            d = lanes.add(d, lanes.load(table, entries[batch, step, 3]))
            best_a, best_b = lanes.larger(best_a, a), lanes.larger(best_b, b)
            best_c, best_d = lanes.larger(best_c, c), lanes.larger(best_d, d)
        first, second = lanes.larger(best_a, best_b), lanes.larger(best_c, best_d)
        if lanes.at_least(lanes.larger(first, second), goal):
            suspect[batch * AT_ONCE] |= lanes.at_least(best_a, goal) != 0
            suspect[batch * AT_ONCE + 1] |= lanes.at_least(best_b, goal) != 0
            suspect[batch * AT_ONCE + 2] |= lanes.at_least(best_c, goal) != 0
            suspect[batch * AT_ONCE + 3] |= lanes.at_least(best_d, goal) != 0
