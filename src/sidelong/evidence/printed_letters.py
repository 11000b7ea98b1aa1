"""Two people on different versions who marked the same letters on the same printed lines.

The idea is that of Belov's variable match index. The statistic is the likelihood ratio of the
default test, with the source's letters in place of the source's answers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log
from typing import NamedTuple

import numpy as np
import polars as pl

from sidelong.compute.pairs import Links, Rows, Sets
from sidelong.data.exam import BLANK
from sidelong.data.notes import Note
from sidelong.engine.comparisons import Comparisons
from sidelong.engine.ratio import PairRatio
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.baseline import Baseline
from sidelong.evidence.calibration import Templates, calibrate, telling_rate
from sidelong.evidence.context import Context
from sidelong.evidence.kinds import DESCRIPTION, PairEvidence, Weighed
from sidelong.evidence.printed_sheets import PrintedSheets, has_versions
from sidelong.evidence.printing import plain_sheets
from sidelong.evidence.unknown_version import UnknownVersion
from sidelong.models.honest.curves import batches
from sidelong.models.honest.sheets import Floats, chance_of
from sidelong.readers.key_model import Answers

PRINTED_LETTERS = "printed letters"


@dataclass(frozen=True)
class Tuning:
    # Leaves the other kinds three quarters of alpha, which costs them about 1% of their catch.
    weight: float = 0.3
    # A copier's eye is mostly on the right line. Otherwise it is one out, from the start or from
    # one of these shares of the sheet.
    in_line: float = 0.7
    slips_at: tuple[float, ...] = (0.0, 0.25, 0.5, 0.75)
    # Whoever copies an able source resembles every able person on that version. Evidence counts
    # from the first to fully at the second of these log odds that this is the source. Set on
    # credential1 1-50, so that under 1% of the sources named are not the true one.
    source_odds: tuple[float, float] = (1.0, 3.0)


TUNING = Tuning()

_TEMPLATES = 400
_MOST_PAIRS_OUT_OF_LINE = 10**9  # such a search takes three times as long
# A reading less likely than this would flood the search. Its sheet is an ordinary one of the
# version where it is filed, so the search of that version finds its source.
_LEAST_SEARCHED_WEIGHT = -15.0
_NOTABLE = 0.01
_NOTHING = -1e4  # the log of no evidence at all


class Slip(NamedTuple):
    """From the line `start` on, the copier takes the letter that stands `lines` further down."""

    start: int
    lines: int
    log_weight: float

    def of(self, letters: Answers) -> Answers:
        padded = np.pad(letters, ((0, 0), (1, 1)), constant_values=BLANK)
        line = np.arange(letters.shape[1])
        return np.ascontiguousarray(padded[:, 1 + line + self.lines * (line >= self.start)])


def printed_letters(context: Context, agreements: list[Agreement]) -> Iterator[PrintedLetters]:
    for number, exam in enumerate(context.course.exams):
        theirs = [each for each in agreements if each.baseline.paper.number == number]
        if theirs and has_versions(exam) and not (exam.right_wrong or exam.marks):
            sheets = PrintedSheets.of(exam, [each.baseline for each in theirs])
            lettered = (sheets.letters >= 0).sum() > (exam.answers >= 0).sum() / 2
            evidence = PrintedLetters(sheets, theirs, context)
            if lettered and evidence.comparisons.pairs:
                yield evidence


class PrintedLetters(PairEvidence):
    name, weight = PRINTED_LETTERS, TUNING.weight

    def __init__(
        self, sheets: PrintedSheets, agreements: Sequence[Agreement], context: Context
    ) -> None:
        self._sheets, self._agreements, self._engine = sheets, agreements, context.engine
        number = agreements[0].baseline.paper.number
        self.people = context.course.people[number][sheets.rows]
        # Two sheets may be of different versions unless both record and filing agree.
        self._labels = np.unique(
            sheets.filed * len(sheets.names) + sheets.recorded, return_inverse=True
        )[1]
        self.comparisons = context.comparisons[number].take(sheets.rows).across(self._labels)

    def search(self, sets: Sets, expected: float) -> Links:
        """Each reading is searched as it stands and, if affordable, moved up by a line."""
        readings, place = self._sheets.readings, np.full(len(self.people), -1)
        place[sets.rows] = np.repeat(np.arange(len(sets.ends)), np.diff(sets.ends, prepend=0))
        likely = readings.log_weight > _LEAST_SEARCHED_WEIGHT
        rows = np.flatnonzero(likely & (place[readings.person] >= 0))
        rows = rows[np.argsort(self._labels[readings.person[rows]], kind="stable")]
        person, rarity = readings.person[rows], readings.rarity[rows]
        letters, moved_up = self._sheets.letters[person], np.full(len(rows), -1)
        if sets.pairs <= _MOST_PAIRS_OUT_OF_LINE:
            letters = np.concatenate([letters, Slip(0, 1, 0).of(letters)])
            rarity = np.concatenate([rarity, np.roll(rarity, -1, axis=1)])
            person, moved_up = np.tile(person, 2), np.repeat([-1, 0], len(rows))
        exempt = (*(labels[person] for labels in self.comparisons.exempt), moved_up)
        found = self._engine.search(
            self._ratio(letters, rarity),
            Sets.by_label(np.arange(len(person)), place[person]),
            self._baseline.tail.level(log(expected / max(sets.pairs, 1))),
            Comparisons(len(person), exempt=exempt),
        )
        a, b = self._distinct(person[found.a], person[found.b])
        strength = np.logaddexp(self._copying(a, b), self._copying(b, a))
        return Links(a, b, strength).take(np.argsort(-strength, kind="stable"))

    def candidates(self) -> list[tuple[Rows, Rows]]:
        found, start = super().candidates(), 0
        for each in self._agreements:
            found += [(start + links.a, start + links.b) for links in each.strongest.values()]
            start += len(each.people)
        return found

    def weigh(self, a: Rows, b: Rows) -> Weighed:
        ways = (self._as_the_source(*ends, self._copying(*ends)) for ends in ((a, b), (b, a)))
        evidence = np.logaddexp(*ways)
        people = len(self.people)
        floor = self._unknown_version.log_floor(a, b, people * (people - 1) // 2)
        log_p = np.maximum(self._baseline.log_p(evidence), floor)
        return Weighed(log_p, log_p, np.full(len(a), PRINTED_LETTERS))

    def describe(self, a: Rows, b: Rows) -> pl.DataFrame:
        exam, rows = self._sheets.exam, self._sheets.rows
        table = self._counted(a, b).with_columns(
            log10_p=self.weigh(a, b).log_p / log(10),
            shared_wrong="right_on_neither",
            score_a=pl.Series(exam.scores[rows[a]]) if exam.keys is not None else None,
            score_b=pl.Series(exam.scores[rows[b]]) if exam.keys is not None else None,
        )
        return table.select(list(DESCRIPTION)).cast(DESCRIPTION)

    def details(self, a: Rows, b: Rows) -> dict[str, pl.DataFrame]:
        compared, sheets = self.comparisons.compared(a, b), self._sheets
        a, b, ids = a[compared], b[compared], sheets.exam.ids.gather(sheets.rows)
        table = self._counted(a, b).select(
            pl.lit(self._baseline.paper.exam_name, pl.String).alias("exam"),
            *(ids[rows].alias(f"id_{end}") for rows, end in ((a, "a"), (b, "b"))),
            pl.all(),
            log10_p=self.weigh(a, b).log_p / log(10),
        )
        return {"printed_letters": table}

    def notes(self) -> Iterator[Note]:
        paper = self._baseline.paper
        for note in self._notes():
            name = paper.exam_name
            facts = {"people": note.people, "note": note, "exam": name}
            yield Note("screening.of_exam", **facts) if name else note  # type: ignore[arg-type]

    def _notes(self) -> Iterator[Note]:
        if Sets.one(self.searched_rows).pairs > _MOST_PAIRS_OUT_OF_LINE:
            yield Note("versions.in_line_only")
        copiers, sources, evidence = self._claims
        level = log(_NOTABLE / self.comparisons.pairs)
        strong = self._baseline.log_p(evidence) < level
        copiers, sources, evidence = copiers[strong], sources[strong], evidence[strong]
        named = self._baseline.log_p(self._as_the_source(copiers, sources, evidence)) < level
        guessed = self._sheets.log_guessed
        knowing = np.minimum(guessed[copiers], guessed[sources]) < level
        if len(rows := np.setdiff1d(copiers[knowing], copiers[named])):
            ids = self._sheets.exam.ids.gather(self._sheets.rows[rows])
            yield Note("versions.no_one_source", people=ids.sort())

    @cached_property
    def _baseline(self) -> Baseline:
        """The most cautious paper's, with the rate and the tail of printed letters."""
        sheets = self._sheets
        rows = np.flatnonzero(np.isin(sheets.filed, [*sheets.forms]))
        rows = rows[:: 1 + len(rows) // _TEMPLATES]
        chances = sheets.chances(rows, sheets.filed[rows])
        chances /= np.maximum(chances.sum(axis=2, keepdims=True), 1e-9)
        order = np.random.default_rng(0).permutation(len(rows))
        like = plain_sheets(sheets.letters[rows[order]], sheets.width)
        templates = Templates(like, chances[order])
        rate = telling_rate(templates, self.comparisons.pairs)
        cautious = max(sheets.baselines, key=lambda each: each.inflation)
        ratio = cautious.ratio._replace(rate=rate)
        return replace(cautious, ratio=ratio, tail=calibrate(None, templates, rate))

    @cached_property
    def _unknown_version(self) -> UnknownVersion:
        largest = max(self._sheets.baselines, key=lambda each: len(each.paper.rows))
        likeness = largest.fit.chance_level.unknown_version.likeness
        return UnknownVersion(self._sheets.letters, self._sheets.log_guessed, likeness)

    @cached_property
    def _slips(self) -> list[Slip]:
        """Being out from the start is as likely as all later slips together."""
        lines, later = self._sheets.letters.shape[1], len(TUNING.slips_at) - 1
        return [Slip(0, 0, log(TUNING.in_line))] + [
            Slip(round(share * lines), way, log((1 - TUNING.in_line) / 4 / (later if share else 1)))
            for share in TUNING.slips_at
            for way in (-1, 1)
        ]

    def _ratio(self, letters: Answers, rarity: Floats) -> PairRatio:
        sheets = plain_sheets(letters, self._sheets.width)
        return self._baseline.ratio._replace(sheets=sheets, rarity=rarity)

    def _copying(self, copiers: Rows, sources: Rows) -> Floats:
        """Half the likelihood ratio that each copier took letters from each source, as a log."""
        return np.logaddexp.reduce(self._ways(copiers, sources), axis=(0, 1), initial=_NOTHING)

    def _ways(self, copiers: Rows, sources: Rows) -> Floats:
        """(readings, slips, pairs): its parts, as filed and as recorded."""
        sheets, (person, rarity, log_weight) = self._sheets, self._sheets.readings
        second = np.full(len(self.people), -1)
        second[person[len(second) :]] = np.arange(len(second), len(person))
        # Where both are filed under one version, that reading is the agreement of their answers.
        first = np.where(sheets.filed[copiers] != sheets.filed[sources], copiers, -1)
        ways = np.full((2, len(self._slips), len(copiers)), -np.inf, dtype=np.float32)
        for parts, reading in zip(ways, (first, second[copiers]), strict=True):
            held = np.flatnonzero(reading >= 0)
            for pairs in (held[batch] for batch in batches(len(held), rarity.shape[1])):
                own, theirs = sheets.letters[copiers[pairs]], sheets.letters[sources[pairs]]
                rarities = np.concatenate([rarity[reading[pairs]], np.zeros_like(theirs, "f4")])
                ends = np.arange(len(rarities)).reshape(2, -1)
                for part, slip in zip(parts, self._slips, strict=True):
                    ratio = self._ratio(np.concatenate([own, slip.of(theirs)]), rarities)
                    part[pairs] = ratio.weigh(*ends) + slip.log_weight + log_weight[reading[pairs]]
        return ways

    def _distinct(self, a: Rows, b: Rows) -> tuple[Rows, Rows]:
        codes = np.minimum(a, b) * len(self.people) + np.maximum(a, b)
        return np.divmod(np.unique(codes[self.comparisons.compared(a, b)]), len(self.people))

    @cached_property
    def _claims(self) -> tuple[Rows, Rows, Floats]:
        """Every candidate pair in both directions: copiers, sources and evidence."""
        a, b = self._distinct(*map(np.concatenate, zip(*self.candidates(), strict=True)))
        copiers, sources = np.append(a, b), np.append(b, a)
        return copiers, sources, self._copying(copiers, sources)

    @cached_property
    def _best_sources(self) -> tuple[Rows, Floats, Floats]:
        """For each person the likeliest source, its log odds, and those of all the others."""
        copiers, sources, evidence = self._claims
        odds = evidence + self._log_nearness(copiers, sources)
        order = np.argsort(-odds, kind="stable")
        best = order[np.unique(copiers[order], return_index=True)[1]]
        source, (top, rest) = (
            np.full(len(self.people), -1),
            np.full((2, len(self.people)), _NOTHING),
        )
        source[copiers[best]], top[copiers[best]] = sources[best], odds[best]
        np.logaddexp.at(rest, np.delete(copiers, best), np.delete(odds, best))
        return source, top, rest

    def _as_the_source(self, copiers: Rows, sources: Rows, evidence: Floats) -> Floats:
        """The evidence, so far as no other person would explain the copier's letters as well."""
        source, top, rest = (each[copiers] for each in self._best_sources)
        lead = (
            evidence + self._log_nearness(copiers, sources) - np.where(source == sources, rest, top)
        )
        return np.minimum(
            evidence, np.maximum(evidence, 0) * np.interp(lead, TUNING.source_odds, (0, 1))
        )

    def _log_nearness(self, a: Rows, b: Rows) -> Floats:
        """A source is as likely to be in each placement as in any other."""
        counts = {name: count for name, count in self.comparisons.counts.items() if count}
        shares = (self.comparisons.holds(name, a, b) / count for name, count in counts.items())
        return np.log(np.sum(list(shares), axis=0))

    def _counted(self, a: Rows, b: Rows) -> pl.DataFrame:
        """What can be counted on the two sheets, laid together in the likeliest way."""
        parts = batches(len(a), self._sheets.letters.shape[1]) or [slice(0)]
        return pl.concat(self._count(a[part], b[part]) for part in parts)

    def _count(self, a: Rows, b: Rows) -> pl.DataFrame:
        sheets, ways = self._sheets, np.array([self._ways(a, b), self._ways(b, a)])
        best = ways.reshape(4 * len(self._slips), len(a)).argmax(axis=0)
        backward, on_record, slip = np.unravel_index(best, ways.shape[:3])
        copiers, sources = np.where(backward, [b, a], [a, b])
        own_version = np.where(on_record, sheets.recorded[copiers], sheets.filed[copiers])
        own, theirs = sheets.letters[copiers], sheets.letters[sources]
        there = sheets.right(theirs, sheets.filed[sources]).astype(np.int8)
        for number, each in enumerate(self._slips):
            for values in (theirs, there):
                values[slip == number] = each.of(values[slip == number])
        both = (own >= 0) & (theirs >= 0)
        same, here = both & (own == theirs), sheets.right(own, own_version)
        count = same.cumsum(axis=1)
        run = count - np.maximum.accumulate(count * (both & ~same), axis=1)
        expected = (chance_of(theirs, sheets.chances(copiers, own_version)) * both).sum(axis=1)
        start, lines, _ = np.array(self._slips)[slip].T.astype(np.int64)

        def of_a_and_b(copier: Rows, source: Rows) -> Rows:
            return np.where(backward, [source, copier], [copier, source])

        versions = of_a_and_b(own_version, sheets.filed[sources])
        only = of_a_and_b(
            *((same & each).sum(axis=1) for each in (here > (there > 0), there > here))
        )
        right = {
            "right_on_a_only": only[0],
            "right_on_b_only": only[1],
            "right_on_both": (same & here & (there > 0)).sum(axis=1),
            "right_on_neither": (same & ~here & (there < 1)).sum(axis=1),
        }
        table = pl.DataFrame(
            {
                "version_a": sheets.names.gather(versions[0]),
                "version_b": sheets.names.gather(versions[1]),
                "matches": same.sum(axis=1),
                "both_answered": both.sum(axis=1),
                "expected_matches": pl.Series(expected.astype(float).round(1)).fill_nan(None),
                "longest_run": run.max(axis=1),
                "lines_apart": abs(lines),
                "apart_from_line": np.where(lines, start + 1, 0),
                **right,
            }
        ).with_columns(pl.col("apart_from_line").replace(0, None))
        unknown = right if sheets.exam.keys is None else ()
        return table.with_columns(pl.lit(None, pl.Int64).alias(name) for name in unknown)
