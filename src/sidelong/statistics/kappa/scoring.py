"""Kappa and its null standard error for many pairs at once.

Both need only the diagonal and the margins of the agreement table. A sheet is held as one bit
for each option of each item, so each of those counts is an AND and a count of bits.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sidelong.compute.jit import kernel
from sidelong.data.arguments import one_of
from sidelong.statistics.kappa.recoding import Recoding

VARIANCES = ("published", "fleiss")
_ROUNDING_ERROR = 1e-12
_PEOPLE_AT_ONCE = 8192


class KappaValues(NamedTuple):
    """One entry a pair. NaN where undefined: no shared item, or a null variance of 0."""

    kappa: NDArray[np.float64]
    se: NDArray[np.float64]
    z: NDArray[np.float64]


class _Bits(NamedTuple):
    chosen: NDArray[np.uint64]  # (people, words) the options chosen
    answered: NDArray[np.uint64]  # (people, words) all options of the items answered
    coded: NDArray[np.uint64]  # (groups, codes, words) the options that have each code
    group: NDArray[np.int64]  # (people,)


@dataclass(frozen=True, eq=False)
class KappaScorer:
    """Sheets prepared for kappa. Make one with `of`; it may be shared between threads."""

    bits: _Bits
    variance: str

    @classmethod
    def of(
        cls, answers: NDArray[np.int8], recoding: Recoding, variance: str = "published"
    ) -> KappaScorer:
        """Prepare `answers` (people, items), in which a negative number is no answer."""
        variance = one_of("variance", variance, VARIANCES)
        options = np.arange(recoding.codes.shape[2], dtype=np.int8)[:, None]
        chosen, answered = [], []
        for start in range(0, len(answers), _PEOPLE_AT_ONCE):
            sheets = answers[start : start + _PEOPLE_AT_ONCE, None, :]
            chosen.append(_pack(sheets == options))
            answered.append(_pack(np.repeat(sheets >= 0, len(options), axis=1)))
        coded = _pack(recoding.codes.transpose(0, 2, 1)[:, None] == options[:, None])
        group = recoding.group.astype(np.int64)
        return cls(_Bits(np.concatenate(chosen), np.concatenate(answered), coded, group), variance)

    def score(self, copiers: ArrayLike, sources: ArrayLike) -> KappaValues:
        """Kappa, its null standard error (equation 11) and Z (equation 12) for pairs of rows.

        Only items that both answered count. The two arguments are broadcast together.
        """
        pairs = np.broadcast_arrays(np.asarray(copiers, np.int64), np.asarray(sources, np.int64))
        rows = [np.array(side).ravel() for side in pairs]
        for side in rows:
            if side.size and not 0 <= side.min() <= side.max() < len(self.bits.chosen):
                raise IndexError("a row is outside the exam")
        kappa, se = np.empty((2, len(rows[0])))
        _score_pairs(self.bits, rows[0], rows[1], self.variance == "fleiss", kappa, se)
        shape = pairs[0].shape
        return KappaValues(kappa.reshape(shape), se.reshape(shape), (kappa / se).reshape(shape))


def _pack(flags: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Pack the last two axes into 64-bit words."""
    octets = np.packbits(flags.reshape(*flags.shape[:-2], -1), axis=-1)
    words = np.zeros((*octets.shape[:-1], -(-octets.shape[-1] // 8)), dtype=np.uint64)
    words.view(np.uint8)[..., : octets.shape[-1]] = octets
    return words


@kernel
def _score_pairs(
    bits: _Bits,
    copiers: NDArray[np.int64],
    sources: NDArray[np.int64],
    fleiss: bool,
    kappa: NDArray[np.float64],
    se: NDArray[np.float64],
) -> None:
    chosen, answered, coded, groups = bits
    for pair in range(len(copiers)):
        copier, source = np.uint64(copiers[pair]), np.uint64(sources[pair])
        group = np.uint64(groups[copier])
        matches = 0
        for word in range(chosen.shape[1]):
            matches += _count_bits(chosen[copier, word] & chosen[source, word])

        # With r and c the margins, the double sums of equation 11 fall apart into these.
        items = rc = rr = cc = cubes = mixed = 0
        for code in range(coded.shape[1]):
            r = c = 0
            for word in range(chosen.shape[1]):
                mask = coded[group, code, word]
                r += _count_bits(chosen[copier, word] & answered[source, word] & mask)
                c += _count_bits(chosen[source, word] & answered[copier, word] & mask)
            items += r
            rc += r * c
            rr += r * r
            cc += c * c
            cubes += r * r * r + c * c * c
            mixed += r * c * (r + c)

        share = 1.0 / items
        expected = rc * share**2
        if fleiss:
            double_sum = mixed * share**3 + 2 * expected**2
        else:
            double_sum = cubes * share**3 + 2.0 * rr * cc * share**4
        spread = expected * (1 - expected) + double_sum - 2 * mixed * share**3
        beyond_chance = 1 / (1 - expected) if rc < items * items else np.nan
        kappa[pair] = (matches * share - expected) * beyond_chance
        se[pair] = np.sqrt(spread * share) * beyond_chance if spread > _ROUNDING_ERROR else np.nan


@kernel
def _count_bits(word: np.uint64) -> np.int64:
    # The compiler knows this idiom and emits the processor's one instruction for it.
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    twos = np.uint64(0x3333333333333333)
    word = (word & twos) + ((word >> np.uint64(2)) & twos)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))
