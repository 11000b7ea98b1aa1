"""The sheets of all versions side by side, each weighed under the versions that it may answer.

The recorded version can be wrong. So honest work is a mixture over the versions, and a likelihood
ratio under one of them counts by the chance that an honest person with this sheet sat that one.
A mis-bubbled sheet then gives no evidence, and it matters little where a sheet was filed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

from sidelong.data.exam import Exam
from sidelong.evidence.baseline import Baseline
from sidelong.evidence.printed.printing import Printing, whole_sheets
from sidelong.models.honest.curves import batches
from sidelong.models.honest.model import rarity_of
from sidelong.models.honest.sheets import Floats, Mask, Rows, Sheets
from sidelong.readers.key_model import Answers, at_answers
from sidelong.readers.version_fit import MOST_VERSIONS_WEIGHED
from sidelong.tuning import PRINTED

_RARITY_OF_NO_OPTION = 20  # of a mark on a line or in a bubble that a version does not have
_UNMODELLED = -1e6
_CONTENDING = 3  # a version under which a sheet scores this much less is none of its own


@dataclass(frozen=True, eq=False)
class Form:
    """One version as it was printed, with the model of those who sat it."""

    baseline: Baseline
    printing: Printing
    booklet: int  # a typical one

    @cached_property
    def key(self) -> Mask:
        """(lines, letters): the right letters or, without a key, the usual ones."""
        options = self.printing.marks.shape[1:]
        every = np.broadcast_to(np.arange(options[1], dtype=np.int8)[:, None], options[::-1])
        usual = self.baseline.fit.chance_level.right(every).T
        return self.printing.by_letter(usual[None], np.array([self.booklet]))[0] > 0

    def rarity(self, letters: Answers) -> Floats:
        """Of these letters, had they been marked on this version."""
        sheets = self._sheets(letters)
        rarity = rarity_of(sheets.answers, self.baseline.model.predict(sheets)[0])
        rarity = np.where(sheets.answers >= 0, rarity, _RARITY_OF_NO_OPTION)
        return np.where(
            letters >= 0, self.printing.lay_out(rarity, sheets.booklet, _RARITY_OF_NO_OPTION), 1
        )

    def chances(self, letters: Answers) -> Floats:
        sheets = self._sheets(letters)
        chances = self.baseline.model.predict(sheets)[0]
        return self.printing.by_letter(chances, sheets.booklet)

    def _sheets(self, letters: Answers) -> Sheets:
        booklet = np.full(len(letters), self.booklet, dtype=np.int32)
        answers = self.printing.answers(letters, booklet)
        return self.baseline.ratio.sheets._replace(answers=answers, booklet=booklet)


class Readings(NamedTuple):
    """Each sheet under the version where it is filed, then some under the one on record."""

    person: Rows
    version: Rows
    rarity: Floats  # (readings, lines)
    log_weight: Floats  # the chance of that version, if the sheet is honest
    second: Rows  # for each person their reading as recorded, or -1


@dataclass(frozen=True, eq=False)
class PrintedSheets:
    """Rows are in an order that does not depend on the file's.

    Attributes
    ----------
    rows : each sheet's row in the exam.
    filed, recorded : numbers of versions. A sheet without a record has the one where it is filed.
    forms : by number, the versions that enough people sat for a model.
    """

    exam: Exam
    baselines: Sequence[Baseline]
    rows: Rows
    letters: Answers
    names: pl.Series
    filed: Rows
    recorded: Rows
    forms: dict[int, Form]

    @classmethod
    def of(cls, exam: Exam, baselines: Sequence[Baseline]) -> PrintedSheets:
        modelled = np.concatenate([baseline.paper.rows for baseline in baselines])
        by_id = exam.ids.arg_sort().to_numpy().astype(np.int64)
        rest = by_id[~np.isin(by_id, modelled)]
        rows = np.append(modelled, rest[exam.answers[rest].max(axis=1) >= 0])
        sheets = whole_sheets(exam)
        printing = Printing.of(exam, sheets)
        parts = batches(len(rows), exam.n_items)
        letters = np.concatenate([printing.letters(sheets.take(rows[part])) for part in parts])
        filing = _filing(exam)[rows]
        labels = filing["version"], filing["recorded_version"].fill_null(filing["version"])
        names = pl.concat(labels).unique().sort()
        filed, recorded = (each.cast(pl.Enum(names)).to_physical().to_numpy() for each in labels)
        forms = {}
        for baseline, part in _parts(baselines):
            theirs = baseline.ratio.sheets
            printing = Printing.of(baseline.paper.exam, theirs)
            for version, row in zip(*np.unique(filed[part], return_index=True), strict=True):
                forms[int(version)] = Form(baseline, printing, int(theirs.booklet[row]))
        numbers = filed.astype(np.int64), recorded.astype(np.int64)
        return cls(exam, baselines, rows, letters, names, *numbers, forms)

    @cached_property
    def width(self) -> int:
        """The number of letters."""
        return next(iter(self.forms.values())).printing.width

    @cached_property
    def readings(self) -> Readings:
        people, rarity = len(self.rows), self._filed_rarity()
        modelled = np.isin([self.filed, self.recorded], [*self.forms])
        moved = np.flatnonzero((self.filed != self.recorded) & modelled[1])
        second = np.empty((len(moved), rarity.shape[1]), dtype=np.float32)
        # The likelihood of each sheet as filed, as recorded, and on any other version.
        filed = np.where(modelled[0], -np.log(rarity).sum(axis=1, dtype=np.float64), _UNMODELLED)
        filed += self._log_share(self.filed, slice(None))
        recorded = np.where(self.filed == self.recorded, filed, _UNMODELLED)
        other = np.where(self.filed == self.recorded, -np.inf, filed)
        for version, rows in self._rivals():
            theirs = self.forms[version].rarity(self.letters[rows])
            fit = self._log_share(version, rows) - np.log(theirs).sum(axis=1)
            own = self.recorded[rows] == version
            second[moved.searchsorted(rows[own])], recorded[rows[own]] = theirs[own], fit[own]
            other[rows[~own]] = np.logaddexp(other[rows[~own]], fit[~own])
        odds = _log_odds_of_wrong_record(other - recorded)
        person = np.append(np.arange(people), moved)
        fits = np.append(filed + odds * (self.filed != self.recorded), recorded[moved])
        places = np.full(people, -1)
        places[moved] = np.arange(people, len(person))
        return Readings(
            person,
            np.append(self.filed, self.recorded[moved]),
            np.concatenate([rarity, second]),
            fits - np.logaddexp(recorded, other + odds)[person],
            places,
        )

    @cached_property
    def log_guessed(self) -> Floats:
        """As in UnknownVersion."""
        guessed = np.zeros(len(self.rows))
        for baseline, part in _parts(self.baselines):
            guessed[part] = baseline.fit.chance_level.unknown_version.log_guessed
        return guessed

    def chances(self, letters: Answers, versions: Rows) -> Floats:
        """(sheets, lines, letters) under these versions, one a sheet; NaN without a model."""
        chances = np.full((*letters.shape, self.width), np.nan, np.float32)
        for form, theirs in self._by_form(versions):
            chances[theirs] = form.chances(letters[theirs])
        return chances

    def right(self, letters: Answers, versions: Rows) -> Mask:
        """Which letters are right on these versions, one for each sheet."""
        right = np.zeros(letters.shape, dtype=np.bool_)
        for form, theirs in self._by_form(versions):
            right[theirs] = at_answers(form.key, letters[theirs])
        return right

    def rightness(self, letters: Answers, versions: Rows, chances: Floats) -> tuple[Mask, Floats]:
        """Which letters are right, and each line's chance of a right one."""
        chance = np.zeros(letters.shape, dtype=np.float32)
        for form, theirs in self._by_form(versions):
            chance[theirs] = (chances[theirs] * form.key).sum(axis=2)
        return self.right(letters, versions), chance

    def _by_form(self, versions: Rows) -> Iterator[tuple[Form, Mask]]:
        for version in self.forms.keys() & set(np.unique(versions).tolist()):
            yield self.forms[version], versions == version

    def _filed_rarity(self) -> Floats:
        """Without a model a sheet can be a source only."""
        rarity = np.ones(self.letters.shape, dtype=np.float32)
        for baseline, part in _parts(self.baselines):
            ratio = baseline.ratio
            printing = Printing.of(baseline.paper.exam, ratio.sheets)
            for batch in batches(*ratio.rarity.shape):
                booklet = ratio.sheets.booklet[batch]
                rarity[part][batch] = printing.lay_out(ratio.rarity[batch], booklet, 1)
        rarity[self.letters < 0] = 1
        return rarity

    def _rivals(self) -> Iterator[tuple[int, Rows]]:
        """Each version with batches of the sheets, filed elsewhere, that may answer it."""
        if len(self.forms) > MOST_VERSIONS_WEIGHED:
            return
        own = self.right(self.letters, self.filed).sum(axis=1)
        for version, form in self.forms.items():
            contends = at_answers(form.key, self.letters).sum(axis=1) + _CONTENDING > own
            rows = np.flatnonzero((contends | (self.recorded == version)) & (self.filed != version))
            yield from ((version, rows[part]) for part in batches(len(rows), self.letters.shape[1]))

    def _log_share(self, version: Rows | int, rows: Rows | slice) -> Floats:
        """A wrong record hides each other version as often as people sat it."""
        sizes, recorded = np.bincount(self.filed, minlength=len(self.names)), self.recorded[rows]
        others = np.maximum(len(self.filed) - sizes[recorded], sizes[version])
        return np.where(version == recorded, 0, np.log(sizes[version] / others))


def _log_odds_of_wrong_record(log_ratios: Floats) -> float:
    """From each sheet's likelihood on another version over that on the recorded one."""
    odds = 0.0
    for _ in range(10):
        wrong = expit(log_ratios + odds).sum() + PRINTED.unseen_wrong_records
        odds = min(log(wrong / len(log_ratios)), 0)
    return odds


def has_versions(exam: Exam) -> bool:
    return exam.version is not None or exam.filing is not None


def _filing(exam: Exam) -> pl.DataFrame:
    if exam.filing is not None:
        return exam.filing
    version = pl.Series(exam.version_names).gather(np.asarray(exam.version))
    return pl.DataFrame({"version": version, "recorded_version": version})


def _parts(baselines: Sequence[Baseline]) -> Iterator[tuple[Baseline, slice]]:
    """Each paper with its rows among the printed sheets."""
    start = 0
    for baseline in baselines:
        yield baseline, slice(start, start := start + len(baseline.paper.rows))
