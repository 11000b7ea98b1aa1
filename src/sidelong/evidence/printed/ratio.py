"""The likelihood ratio that one person took letters from another's sheet.

It is the ratio of the default test, averaged over what else may be so: the copier's version,
an eye that is a line out, and more ability than the sheet shows.
"""

from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import NamedTuple

import numpy as np

from sidelong.data.exam import BLANK
from sidelong.engine.ratio import PairRatio
from sidelong.evidence.printed.printing import plain_sheets
from sidelong.evidence.printed.sheets import PrintedSheets
from sidelong.models.honest.curves import batches
from sidelong.models.honest.model import rarity_of
from sidelong.models.honest.sheets import Floats, Mask, Rows
from sidelong.readers.key_model import Answers
from sidelong.tuning import PRINTED

NOTHING = -1e4  # the log of no evidence at all
_HOPELESS = -2.0


class Slip(NamedTuple):
    """From the line `start` on, the copier takes the letter that stands `lines` further down."""

    start: int
    lines: int
    log_weight: float

    def of(self, letters: Answers) -> Answers:
        padded = np.pad(letters, ((0, 0), (1, 1)), constant_values=BLANK)
        line = np.arange(letters.shape[1])
        return np.ascontiguousarray(padded[:, 1 + line + self.lines * (line >= self.start)])


@dataclass(frozen=True, eq=False)
class PrintedRatio:
    sheets: PrintedSheets
    rate: float

    @cached_property
    def slips(self) -> list[Slip]:
        """Being out from the start is as likely as all later slips together."""
        lines, later = self.sheets.letters.shape[1], len(PRINTED.slips_at) - 1
        out = (1 - PRINTED.in_line) / 4
        return [Slip(0, 0, log(PRINTED.in_line))] + [
            Slip(round(share * lines), way, log(out / later if share else out))
            for share in PRINTED.slips_at
            for way in (-1, 1)
        ]

    def plain(self, letters: Answers, rarity: Floats) -> PairRatio:
        return PairRatio(plain_sheets(letters, self.sheets.width), rarity, self.rate)

    def copying(self, copiers: Rows, sources: Rows) -> Floats:
        """Half the ratio, as a log. The other half is for the other direction."""
        parts = batches(len(copiers), self.sheets.letters.shape[1]) or [slice(0)]
        ways = (self.ways(copiers[part], sources[part]) for part in parts)
        return np.concatenate([np.logaddexp.reduce(w, axis=(0, 1), initial=NOTHING) for w in ways])

    def ways(self, copiers: Rows, sources: Rows) -> Floats:
        """(readings, slips, pairs): its parts, with the copier as filed and as recorded."""
        sheets, readings = self.sheets, self.sheets.readings
        # Where both are filed under one version, that reading is the agreement of their answers.
        first = np.where(sheets.filed[copiers] != sheets.filed[sources], copiers, -1)
        ways = np.full((2, len(self.slips), len(copiers)), -np.inf)
        for parts, reading in zip(ways, (first, readings.second[copiers]), strict=True):
            pairs = np.flatnonzero(reading >= 0)
            parts[:, pairs] = self._by_slip(reading[pairs], sources[pairs])
        return ways

    def in_line(self, letters: Answers, versions: Rows) -> Floats:
        """The ratio between the two halves of some simulated sheets of these versions."""
        chances = self.sheets.chances(letters, versions)
        rightness = self.sheets.rightness(letters, versions, chances)
        theirs, rarity = np.roll(letters, len(letters) // 2, axis=0), rarity_of(letters, chances)
        plain = self._one_way(letters, theirs, rarity, self.slips[:1])
        found = self._with_abler(plain, letters, theirs, rarity, rightness, self.slips[:1])
        return np.logaddexp(*found.reshape(2, -1))

    def _by_slip(self, reading: Rows, sources: Rows) -> Floats:
        sheets, readings = self.sheets, self.sheets.readings
        own, theirs = sheets.letters[readings.person[reading]], sheets.letters[sources]
        rarity = readings.rarity[reading]
        found = self._one_way(own, theirs, rarity, self.slips)
        # The rest is slow, and makes no evidence out of a pair that has none.
        some = np.flatnonzero(found.max(axis=0) > _HOPELESS)
        distinct, place = np.unique(reading[some], return_inverse=True)
        letters, versions = sheets.letters[readings.person[distinct]], readings.version[distinct]
        right, chance = sheets.rightness(letters, versions, sheets.chances(letters, versions))
        rightness = right[place], chance[place]
        found[:, some] = self._with_abler(
            found[:, some], own[some], theirs[some], rarity[some], rightness, self.slips
        )
        weights = np.array([slip.log_weight for slip in self.slips])[:, None]
        return found + weights + readings.log_weight[reading]

    def _with_abler(
        self,
        found: Floats,
        own: Answers,
        theirs: Answers,
        rarity: Floats,
        rightness: tuple[Mask, Floats],
        slips: list[Slip],
    ) -> Floats:
        """Copied letters are mostly wrong, so the copier's own may be those of an abler person."""
        right, chance = rightness
        for odds in PRINTED.abler:
            factor = np.where(own >= 0, (1 + chance * (odds - 1)) / np.where(right, odds, 1), 1)
            abler = self._one_way(own, theirs, rarity * factor, slips) - np.log(factor).sum(axis=1)
            found = np.logaddexp(found, abler)
        return found - log(1 + len(PRINTED.abler))

    def _one_way(self, own: Answers, theirs: Answers, rarity: Floats, slips: list[Slip]) -> Floats:
        """(slips, pairs). A source whose letters have no rarity cannot be the copier."""
        rarities = np.concatenate([rarity, np.zeros_like(rarity)], dtype=np.float32)
        ends = np.arange(len(rarities)).reshape(2, -1)
        laid = (np.concatenate([own, slip.of(theirs)]) for slip in slips)
        return np.array([self.plain(letters, rarities).weigh(*ends) for letters in laid])
