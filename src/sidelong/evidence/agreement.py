"""Two people who gave the same answers to the same questions."""

from collections.abc import Iterator
from functools import cached_property
from math import ceil, log

import numpy as np
import polars as pl

from sidelong.compute.pairs import Links, Rows, Sets
from sidelong.compute.runs import run_lengths
from sidelong.data.exam import BLANK
from sidelong.data.notes import Note
from sidelong.engine.comparisons import ANYWHERE
from sidelong.engine.ratio import RUN_WEIGHT, combined
from sidelong.engine.search import MOST_LINKS, Engine
from sidelong.evidence.baseline import Baseline
from sidelong.evidence.kinds import DESCRIPTION, PairEvidence, Weighed
from sidelong.evidence.model_notes import notes_on_model
from sidelong.evidence.named_pair import log_tail_of_matches
from sidelong.models.honest.curves import batches
from sidelong.models.honest.sheets import Floats, chance_of
from sidelong.tuning import SHARES

IDENTICAL = "identical"
_HUGE_SET = 20  # of more identical sheets than this, each is compared with the first alone
_NOTABLE_SET = 5


class Agreement(PairEvidence):
    name, weight = "agreement", 1 - SHARES.rings

    def __init__(self, baseline: Baseline, engine: Engine) -> None:
        self.baseline, self._engine = baseline, engine
        self.people, self.comparisons = baseline.paper.people, baseline.paper.comparisons
        self._exam = baseline.paper.exam
        self._searched: dict[tuple[bytes, bytes], tuple[float, Links]] = {}

    def search(self, sets: Sets, expected: float) -> Links:
        """A search that an earlier, wider one covers is not run again."""
        same = sets.rows.tobytes(), sets.ends.tobytes()
        if same not in self._searched or self._searched[same][0] < expected:
            self._searched[same] = expected, self.baseline.search(self._engine, sets, expected)
        links = self._searched[same][1]
        return links.take(links.strength >= self.baseline.level_of_search(sets, expected))

    @property
    def counts(self) -> dict[str, int]:
        """Where items are drawn from a bank, pairs who share none take no part of alpha."""
        counts, sharing = dict(self.comparisons.counts), self.baseline.templates.sharing
        if ANYWHERE in counts:
            near = [count for name, count in counts.items() if name != ANYWHERE]
            counts[ANYWHERE] = max([ceil(counts[ANYWHERE] * sharing), *near])
        return counts

    @property
    def searched_rows(self) -> Rows:
        spare = [row for rows in self._huge_sets for row in rows[1:]]
        return np.setdiff1d(np.arange(len(self.people)), spare).astype(np.int64)

    def candidates(self) -> list[tuple[Rows, Rows]]:
        stars = [(np.full(len(rows) - 1, rows[0]), rows[1:]) for rows in self._huge_sets]
        return [*super().candidates(), *stars]

    def weigh(self, a: Rows, b: Rows) -> Weighed:
        baseline, sheets = self.baseline, self._sheet_numbers
        scattered, run = baseline.ratio.parts(a, b)
        evidence, floor = combined(scattered, run), np.full(len(a), -np.inf)
        # The floor is slow to find, and matters only to pairs that could be flagged.
        near = baseline.log_p(evidence) < -log(min(filter(None, self.counts.values())))
        floor[near] = baseline.least_log_p(a[near], b[near])
        in_run = run + log(RUN_WEIGHT) > scattered + log(1 - RUN_WEIGHT)
        return Weighed(
            np.maximum(baseline.log_p(evidence), floor),
            np.maximum(baseline.log_p(evidence, together=True), floor),
            np.where(in_run, "run", "scattered"),
            sheets[a] == sheets[b],
        )

    def describe(self, a: Rows, b: Rows) -> pl.DataFrame:
        exam, sheets = self._exam, self.baseline.ratio.sheets
        first, second = exam.answers[a], exam.answers[b]
        both = (first >= 0) & (second >= 0)
        same = both & (first == second)
        scored = np.zeros(exam.n_items, np.bool_) if exam.key is None else exam.key.any(axis=1)
        seen = sheets.order[sheets.booklet[a]]
        runs = run_lengths(np.take_along_axis(same, seen, 1), np.take_along_axis(both, seen, 1))
        log_p, expected = self._against_chances(a, b)
        columns = [
            log_p / log(10),
            same.sum(axis=1),
            (same & scored & ~exam.right[a]).sum(axis=1),
            both.sum(axis=1),
            expected,
            runs.max(axis=1),
            exam.scores[a],
            exam.scores[b],
        ]
        unknown = ("shared_wrong", "score_a", "score_b") if exam.keys is None else ()
        table = pl.DataFrame(columns, DESCRIPTION, orient="col")
        return table.with_columns(pl.lit(None, pl.Int64).alias(name) for name in unknown)

    def notes(self) -> Iterator[Note]:
        yield from map(self.baseline.paper.note, [*notes_on_model(self.baseline), *self._listing()])

    def _listing(self) -> Iterator[Note]:
        ids, sizes = self._exam.ids, np.bincount(self._sheet_numbers)
        # In a course's short quizzes, many identical sheets are the rule.
        alone = self.baseline.paper.exam_name is None
        for rows in self._huge_sets:
            if alone or self.weigh(rows[:1], rows[1:2]).log_p[0] < -log(self.comparisons.pairs):
                yield Note("screening.huge_set", people=ids[rows].sort())
        if alone and _NOTABLE_SET <= sizes.max() <= _HUGE_SET:
            largest = ids.filter(self._sheet_numbers == sizes.argmax())
            yield Note("screening.largest_set", people=largest.sort())
        if any(len(links.a) >= MOST_LINKS for links in self.strongest.values()):
            yield Note("screening.list_cut", most=MOST_LINKS)

    def _against_chances(self, a: Rows, b: Rows) -> tuple[Floats, Floats]:
        """The log p-value for these very pairs, and their expected matches. Either may copy."""
        baseline, (scattered, expected) = self.baseline, np.zeros((2, len(a)))
        sheets, _, rate = baseline.ratio
        for batch in batches(len(a), self._exam.n_items):
            for one, other in ((a[batch], b[batch]), (b[batch], a[batch])):
                people, position = np.unique(one, return_inverse=True)
                ours, theirs = sheets.answers[one], sheets.answers[other]
                chances = chance_of(theirs, baseline.model.chances(sheets, people)[position])
                both = (ours >= 0) & (theirs >= 0)
                expected[batch] += (chances * both).sum(axis=1) / 2
                matched = both & (ours == theirs)
                scattered[batch] += log_tail_of_matches(chances, both, matched, rate) / 2
        # One over a likelihood ratio is a p-value; the two kinds share the pair's chance.
        run = -baseline.ratio.parts(a, b)[1] - log(RUN_WEIGHT)
        log_p = baseline.guarded(np.minimum(scattered - log(1 - RUN_WEIGHT), run))
        return np.maximum(log_p, baseline.least_log_p(a, b)), expected.round(1)

    @cached_property
    def _sheet_numbers(self) -> Rows:
        """One number for each distinct sheet."""
        answers = np.maximum(self._exam.answers, BLANK, order="C")
        return np.unique(answers.view(f"V{answers.shape[1]}").ravel(), return_inverse=True)[1]

    @cached_property
    def _huge_sets(self) -> list[Rows]:
        """Team members are in none, and are compared as usual."""
        sheets, (groups, people) = self._sheet_numbers, (self.comparisons.groups, len(self.people))
        rows = np.flatnonzero(np.bincount(sheets)[sheets] > _HUGE_SET)
        for labels in self.comparisons.exempt:
            rows = rows[labels[rows] < 0]
        if self.comparisons.within and groups is not None:
            sheets = np.where(groups < 0, -1, sheets * people + groups)
        sets = Sets.by_label(rows, sheets)
        return [rows for rows in np.split(sets.rows, sets.ends[:-1]) if len(rows) > _HUGE_SET]
