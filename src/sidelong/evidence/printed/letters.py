"""Two people on different versions who marked the same letters on the same printed lines.

The idea is that of Belov's variable match index. The statistic is the likelihood ratio of the
default test, with the source's letters in place of the source's answers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import log

import numpy as np
import polars as pl
from scipy.special import expit

from sidelong.compute.pairs import Links, Rows, Sets
from sidelong.data.notes import Note
from sidelong.engine import search as engine
from sidelong.engine.comparisons import Comparisons
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.baseline import Baseline
from sidelong.evidence.calibration import Templates, calibrate, telling_rate
from sidelong.evidence.context import Context
from sidelong.evidence.kinds import DESCRIPTION, PairEvidence, Weighed
from sidelong.evidence.printed.counts import counts_of
from sidelong.evidence.printed.printing import plain_sheets
from sidelong.evidence.printed.ratio import PrintedRatio, Slip
from sidelong.evidence.printed.sheets import PrintedSheets, has_versions
from sidelong.evidence.printed.sources import Claims, Sources, thinned
from sidelong.evidence.unknown_version import UnknownVersion
from sidelong.tuning import PRINTED

PRINTED_LETTERS = "printed letters"


_TEMPLATES = 400
_MOST_PAIRS_OUT_OF_LINE = 10**9  # such a search takes three times as long
# A reading less likely than this would flood the search. Its sheet is an ordinary one of the
# version where it is filed, so the search of that version finds its source.
_LEAST_SEARCHED_WEIGHT = -15.0
_NOTABLE = 0.01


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
    name, weight = PRINTED_LETTERS, PRINTED.weight

    def __init__(
        self, sheets: PrintedSheets, agreements: Sequence[Agreement], context: Context
    ) -> None:
        self.sheets, self._agreements, self._engine = sheets, agreements, context.engine
        self._cut = False  # whether a search found more links than it could keep
        number = agreements[0].baseline.paper.number
        self.people = context.course.people[number][sheets.rows]
        # Two sheets may be of different versions unless both record and filing agree.
        self._labels = np.unique(
            sheets.filed * len(sheets.names) + sheets.recorded, return_inverse=True
        )[1]
        self.comparisons = context.comparisons[number].take(sheets.rows).across(self._labels)

    def search(self, sets: Sets, expected: float) -> Links:
        """Each reading is searched as it stands and, if affordable, moved up by a line."""
        readings, place = self.sheets.readings, np.full(len(self.people), -1)
        place[sets.rows] = np.repeat(np.arange(len(sets.ends)), np.diff(sets.ends, prepend=0))
        likely = readings.log_weight > _LEAST_SEARCHED_WEIGHT
        rows = np.flatnonzero(likely & (place[readings.person] >= 0))
        rows = rows[np.argsort(self._labels[readings.person[rows]], kind="stable")]
        person, rarity = readings.person[rows], readings.rarity[rows]
        letters, moved_up = self.sheets.letters[person], np.full(len(rows), -1)
        if sets.pairs <= _MOST_PAIRS_OUT_OF_LINE:
            letters = np.concatenate([letters, Slip(0, 1, 0).of(letters)])
            rarity = np.concatenate([rarity, np.roll(rarity, -1, axis=1)])
            person, moved_up = np.tile(person, 2), np.repeat([-1, 0], len(rows))
        exempt = (*(labels[person] for labels in self.comparisons.exempt), moved_up)
        found = self._engine.search(
            self._ratio.plain(letters, rarity),
            Sets.by_label(np.arange(len(person)), place[person]),
            self._baseline.tail.level(log(expected / max(sets.pairs, 1))),
            Comparisons(len(person), exempt=exempt),
        )
        if len(found.a) >= engine.MOST_LINKS:
            self._cut, found = True, thinned(found, engine.MOST_LINKS)
        a, b = np.sort(person[[found.a, found.b]], axis=0)
        first = np.sort(np.unique(a * len(self.people) + b, return_index=True)[1])
        links = Links(a, b, found.strength).take(first)
        return links.take(self.comparisons.compared(links.a, links.b))

    def candidates(self) -> list[tuple[Rows, Rows]]:
        found, start = super().candidates(), 0
        for each in self._agreements:
            found += [(start + links.a, start + links.b) for links in each.strongest.values()]
            start += len(each.people)
        return found

    def weigh(self, a: Rows, b: Rows) -> Weighed:
        evidence = np.logaddexp(
            *map(self._sources.evidence, (self._claim(a, b), self._claim(b, a)))
        )
        people = len(self.people)
        shifts, (a, b) = [slip.of for slip in self._ratio.slips[1:]], np.sort([a, b], axis=0)
        floor = self._unknown_version.log_floor(a, b, people * (people - 1) // 2, shifts)
        log_p = np.maximum(self._baseline.log_p(evidence), floor)
        return Weighed(log_p, log_p, np.full(len(a), PRINTED_LETTERS))

    def describe(self, a: Rows, b: Rows) -> pl.DataFrame:
        exam, rows = self.sheets.exam, self.sheets.rows
        table = counts_of(self._ratio, a, b).with_columns(
            log10_p=self.weigh(a, b).log_p / log(10),
            shared_wrong="right_on_neither",
            score_a=pl.Series(exam.scores[rows[a]]) if exam.keys is not None else None,
            score_b=pl.Series(exam.scores[rows[b]]) if exam.keys is not None else None,
        )
        return table.select(list(DESCRIPTION)).cast(DESCRIPTION)

    def details(self, a: Rows, b: Rows) -> dict[str, pl.DataFrame]:
        compared, sheets = self.comparisons.compared(a, b), self.sheets
        a, b, ids = a[compared], b[compared], sheets.exam.ids.gather(sheets.rows)
        one, other = self._claim(a, b), self._claim(b, a)
        lead = np.where(one.evidence > other.evidence, *map(self._sources.lead, (one, other)))
        table = counts_of(self._ratio, a, b).select(
            pl.lit(self._baseline.paper.exam_name, pl.String).alias("exam"),
            *(ids[rows].alias(f"id_{end}") for rows, end in ((a, "a"), (b, "b"))),
            pl.all(),
            other_source=expit(-lead).round(3),
            log10_p=self.weigh(a, b).log_p / log(10),
        )
        return {"printed_letters": table}

    def notes(self) -> Iterator[Note]:
        name = self._baseline.paper.exam_name
        for note in self._notes():
            yield (
                Note("screening.of_exam", people=note.people, note=note, exam=name)
                if name
                else note
            )

    def _notes(self) -> Iterator[Note]:
        if Sets.one(self.searched_rows).pairs > _MOST_PAIRS_OUT_OF_LINE:
            yield Note("versions.in_line_only")
        claims, level = self._claims, log(_NOTABLE / self.comparisons.pairs)
        guessed = self.sheets.log_guessed[[claims.copiers, claims.sources]].min(axis=0)
        strong = np.maximum(self._baseline.log_p(claims.evidence), guessed) < level
        named = self._baseline.log_p(self._sources.evidence(claims)) < level
        if len(rows := np.setdiff1d(claims.copiers[strong], claims.copiers[named])):
            ids = self.sheets.exam.ids.gather(self.sheets.rows[rows])
            yield Note("versions.no_one_source", people=ids.sort())

    @cached_property
    def _baseline(self) -> Baseline:
        """The most cautious paper's, with the rate and the tail of printed letters."""
        sheets = self.sheets
        rows = np.flatnonzero(np.isin(sheets.filed, [*sheets.forms]))
        rows = np.random.default_rng(0).permutation(rows)[:_TEMPLATES]
        letters, versions = sheets.letters[rows], sheets.filed[rows]
        chances = sheets.chances(letters, versions)
        chances /= np.maximum(chances.sum(axis=2, keepdims=True), 1e-9)
        templates = Templates(plain_sheets(letters, sheets.width), chances)
        rate = telling_rate(templates, self.comparisons.pairs) * PRINTED.rate_factor
        ratio = PrintedRatio(sheets, min(rate, PRINTED.highest_rate))
        tail = calibrate(
            lambda drawn, like: ratio.in_line(drawn.answers, versions[like]),
            templates._replace(overlap=versions[:, None] != versions),
            ratio.rate,
        )
        tail = tail._replace(log_chances=np.minimum(tail.log_chances + log(PRINTED.margin), 0))
        cautious = max(sheets.baselines, key=lambda each: each.inflation)
        return replace(cautious, ratio=cautious.ratio._replace(rate=ratio.rate), tail=tail)

    @cached_property
    def _unknown_version(self) -> UnknownVersion:
        largest = max(self.sheets.baselines, key=lambda each: len(each.paper.rows))
        likeness = largest.fit.chance_level.unknown_version.likeness
        return UnknownVersion(self.sheets.letters, self.sheets.log_guessed, likeness)

    @cached_property
    def _ratio(self) -> PrintedRatio:
        return PrintedRatio(self.sheets, self._baseline.ratio.rate)

    @cached_property
    def _claims(self) -> Claims:
        """Every candidate pair in both directions, in order."""
        a, b = map(np.concatenate, zip(*self.candidates(), strict=True))
        a, b, people = *(end[self.comparisons.compared(a, b)] for end in (a, b)), len(self.people)
        copiers, sources = np.divmod(np.unique([a * people + b, b * people + a]), people)
        return Claims(copiers, sources, self._ratio.copying(copiers, sources))

    def _claim(self, copiers: Rows, sources: Rows) -> Claims:
        known, people = self._claims, len(self.people)
        codes = np.append(known.copiers * people + known.sources, people**2)
        places = codes.searchsorted(copiers * people + sources)
        new, evidence = (
            codes[places] != copiers * people + sources,
            np.append(known.evidence, 0)[places],
        )
        evidence[new] = self._ratio.copying(copiers[new], sources[new])
        return Claims(copiers, sources, evidence)

    @cached_property
    def _sources(self) -> Sources:
        """Where rivals were cut from the list, the ablest of their version stands in for them."""
        sources, sheets = Sources.among(self._claims, self.comparisons), self.sheets
        if not self._cut:
            return sources
        ranked = np.argsort(sheets.exam.scores[sheets.rows], kind="stable")
        ablest = np.zeros(len(sheets.names), dtype=np.int64)
        ablest[sheets.filed[ranked]] = ranked
        copiers = np.unique(self._claims.copiers[self._claims.evidence > 0])
        standing_in = self._ratio.copying(copiers, ablest[sheets.filed[sources.likeliest[copiers]]])
        share = PRINTED.like_the_ablest * len(self.people) / self.comparisons.pairs
        sources.unlisted[copiers] = standing_in + log(share)
        return sources
