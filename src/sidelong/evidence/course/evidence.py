"""The kind of evidence that covers a whole course."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import ceil, log

import numpy as np
import polars as pl

from sidelong.compute.pairs import Links, Rows, Sets
from sidelong.data.exam import NOT_SHOWN, Exam
from sidelong.data.notes import Note
from sidelong.engine.comparisons import ANYWHERE
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.calibration import Tail
from sidelong.evidence.context import Context
from sidelong.evidence.course import simulation
from sidelong.evidence.course.letters import MOST_VERSIONS, closest_partners, letters_strand
from sidelong.evidence.course.placements import course_comparisons, random_pairs
from sidelong.evidence.course.ratio import ByExam, Likeness, by_exam, learnt_spread
from sidelong.evidence.course.repeats import Repeat, asked_once, find_repeats
from sidelong.evidence.course.side_by_side import JoinedStrands
from sidelong.evidence.course.strands import Strand, paper_strand, places, shared_exams
from sidelong.evidence.course.tables import exam_by_exam, totals
from sidelong.evidence.course.traits import with_traits
from sidelong.evidence.course.whole import CourseRings, WholeCourse
from sidelong.evidence.kinds import Evidence, PairEvidence, Weighed
from sidelong.evidence.printed.letters import PrintedLetters, printed_letters
from sidelong.models.honest.curves import batches
from sidelong.models.honest.sheets import Floats
from sidelong.tuning import COURSES

COURSE = "course"
_PAIRS_DRAWN, _PAIRS_FOR_SPREAD = 20_000, 3_000
_CANDIDATES_A_PERSON, _FEWEST_CANDIDATES, _MOST_CANDIDATES = 2, 500, 50_000
_NOTABLE = 3.0  # no floor is sought for a log p-value above minus this
_NOTABLE_SPREAD = 0.05


def across_papers(context: Context, agreements: list[Agreement]) -> Iterator[Evidence]:
    """Each exam's printed letters, and the course, to which those add."""
    letters = list(printed_letters(context, agreements))
    yield from letters
    if len({each.baseline.paper.number for each in agreements}) > 1:
        evidence = CourseAgreement(context, agreements, letters)
        if len(evidence.sample[0]):
            yield evidence
            yield CourseRings(evidence.whole, context, evidence.weight)


class CourseAgreement(PairEvidence):
    """Its rows are the course's people. It covers the pairs who share at least two exams.

    Attributes
    ----------
    exams : the numbers of those that have a model.
    sample : random pairs of those that it covers.
    """

    name = COURSE

    def __init__(
        self, context: Context, agreements: Sequence[Agreement], letters: Sequence[PrintedLetters]
    ) -> None:
        self._context, self._baselines = context, [each.baseline for each in agreements]
        self.people = np.arange(people := len(context.course.ids))
        self.comparisons = course_comparisons(context.course, context.comparisons)
        self.exams = sorted({each.paper.number for each in self._baselines})
        self.weight = min(len(self.exams), COURSES.most_weight)
        depth = max(log(max(self.comparisons.pairs, 1)) / log(COURSES.class_pairs), 1)
        of_exam = {
            number: (place, _quizzes_in(context.course.exams[number]) / depth, people)
            for place, number in enumerate(self.exams)
        }
        self._plain = [paper_strand(e, *of_exam[e.baseline.paper.number]) for e in agreements] + [
            letters_strand(each, *of_exam[each.sheets.baselines[0].paper.number])
            for each in letters
            if len(each.sheets.forms) <= MOST_VERSIONS
        ]
        self.sample = self._covered_among(next(iter(self._sets.values()), None))

    @property
    def counts(self) -> dict[str, int]:
        counts, found = dict(self.comparisons.counts), len(self.sample[0])
        if ANYWHERE in counts:
            covered = min((found + 2 * found**0.5) / _PAIRS_DRAWN, 1)
            near = [count for name, count in counts.items() if name != ANYWHERE]
            counts[ANYWHERE] = max([ceil(counts[ANYWHERE] * covered), *near])
        return counts

    def search(self, sets: Sets, expected: float) -> Links:
        """The best of the pairs that stand out with the exams side by side, or in one of them."""
        wanted = np.clip(
            _CANDIDATES_A_PERSON * len(sets.rows), _FEWEST_CANDIDATES, _MOST_CANDIDATES
        )
        engine = self._context.engine
        found = [each.search(engine, sets, wanted, self.comparisons) for each in self._side_by_side]
        for evidence in filter(None, (strand.evidence for strand in self._plain)):
            for links in evidence.strongest.values():
                a, b = np.sort(evidence.people[[links.a, links.b]], axis=0)
                found.append(Links(a, b, links.strength))
        a, b, _ = Links.joined(found)
        a, b = np.divmod(np.unique(a * len(self.people) + b), len(self.people))
        set_of = np.append(sets.ends.searchsorted(np.arange(len(sets.rows)), "right"), -1)
        set_of = set_of[places(sets.rows, len(self.people))]
        inside = (set_of[a] == set_of[b]) & (set_of[a] >= 0)
        a, b = self._covered(a[inside], b[inside])
        parts = batches(len(a), 10 * len(self.exams)) or [slice(0)]
        strength = np.concatenate(
            [self._evidence(by_exam(self.strands, a[p], b[p])) for p in parts]
        )
        level = self._tails[0].level(log(expected / max(sets.pairs, 1)))
        order = np.argsort(-strength, kind="stable")
        return Links(a, b, strength).take(order[strength[order] >= level])

    def candidates(self) -> list[tuple[Rows, Rows]]:
        return [self._covered(*pairs) for pairs in super().candidates()]

    def weigh(self, a: Rows, b: Rows) -> Weighed:
        logs = np.zeros((2, len(a)))
        covered = np.flatnonzero(shared_exams(self._plain, a, b).sum(axis=0) > 1)
        for part in (covered[batch] for batch in batches(len(covered), 10 * len(self.exams))):
            found = self._by_exam(a[part], b[part])
            logs[:, part] = [self.log_p(found, together=together) for together in (False, True)]
        notable = np.flatnonzero(logs[0] < -_NOTABLE)
        floor = self.whole.least_log_p(a[notable], b[notable])
        logs[:, notable] = np.maximum(logs[:, notable], floor)
        return Weighed(logs[0], logs[1], np.full(len(a), COURSE))

    def log_p(self, found: ByExam, *, together: bool = False) -> Floats:
        margin = max(each.log_margin for each in self._baselines)
        evidence = self._evidence(found, together=together)
        return np.minimum(self._tails[together].log_p(evidence) + margin, 0)

    def _by_exam(self, a: Rows, b: Rows) -> ByExam:
        found = by_exam(self._papers, a, b, limited=True)
        if len(self._papers) < len(self.strands):
            closest = np.flatnonzero(self._closest[a] == b)
            for logs, with_letters in zip(
                found, by_exam(self.strands, a[closest], b[closest], limited=True), strict=True
            ):
                logs[..., closest] = with_letters
        return found

    def describe(self, a: Rows, b: Rows) -> pl.DataFrame:
        table = totals(exam_by_exam(self._plain, a, b), len(a))
        return table.with_columns(log10_p=self.weigh(a, b).log_p / log(10))

    def details(self, a: Rows, b: Rows) -> dict[str, pl.DataFrame]:
        ids, table = self._context.course.ids, exam_by_exam(self._plain, a, b)
        pair, exam = (table[name].to_numpy() for name in ("pair", "number"))
        names = pl.Series([self._context.course.exams[number].name for number in self.exams])
        gains = self._by_exam(a, b).gains().clip(0)
        table = table.select(
            *(ids[people[pair]].alias(name) for name, people in (("id_a", a), ("id_b", b))),
            names.cast(pl.String).gather(exam).alias("exam"),
            *("matches", "both_answered", "shared_wrong", "expected_matches", "longest_run"),
            *("score_a", "score_b", "log10_p", "placement", "by_letters"),
            share=(gains / np.maximum(gains.sum(axis=0), 1e-9))[exam, pair].round(3),
        )
        return {"pair_exams": table}

    def notes(self) -> Iterator[Note]:
        for number, paper in enumerate(each.paper for each in self._baselines):
            if items := dict.fromkeys(each.item for each in self.repeats if each.paper == number):
                yield paper.note(
                    Note("course.repeated", items=[paper.exam.items[i] for i in items])
                )
        if self.likenesses[0].spread > _NOTABLE_SPREAD:
            yield Note("course.alike")
        elif self.likenesses[1].spread > _NOTABLE_SPREAD:
            yield Note("course.alike_in_groups")

    @cached_property
    def repeats(self) -> list[Repeat]:
        return find_repeats(self._baselines, self._with_traits[: len(self._baselines)])

    @cached_property
    def strands(self) -> list[Strand]:
        """With each person's traits in the rarities, and repeated questions left blank."""
        return list(self.whole.tempered(self._asked_once))

    @cached_property
    def whole(self) -> WholeCourse:
        papers = self._asked_once[: len(self._baselines)]
        return WholeCourse(papers, self._baselines, self.comparisons, self._context)

    @cached_property
    def _asked_once(self) -> list[Strand]:
        return asked_once(self._with_traits, self.repeats)

    @property
    def _papers(self) -> list[Strand]:
        return self.strands[: len(self._baselines)]

    @cached_property
    def _sets(self) -> dict[str, Sets]:
        return self.comparisons.sets(self.people)

    @cached_property
    def _closest(self) -> Rows:
        return closest_partners(next(iter(self.strongest.values())), len(self.people))

    @cached_property
    def likenesses(self) -> tuple[Likeness, Likeness]:
        """Among all pairs, and among those who share a group or sit close."""
        found = []
        for sets in self._sets.values():
            a, b = self._covered_among(sets)
            codes = np.minimum(a, b) * len(self.people) + np.maximum(a, b)
            pairs = np.divmod(np.unique(codes[:_PAIRS_FOR_SPREAD]), len(self.people))
            found.append(learnt_spread(by_exam(self.strands, *pairs, runs=False)))
        # Everybody may have a partner, who is likely to be in their group and to sit near them.
        counts = [count for count in self.counts.values() if count]
        widest, nearest = (min(len(self.people) / 2 / pick(counts), 1) for pick in (max, min))
        return Likeness(found[0], widest), Likeness(max(found), nearest)

    @cached_property
    def _with_traits(self) -> list[Strand]:
        return with_traits(self._plain, self._context.engine.for_samples.scheduler)

    @cached_property
    def _tails(self) -> tuple[Tail, Tail]:
        pairs = (np.resize(ends, simulation.PAIRS) for ends in self.sample)
        simulated = simulation.Simulated.of(self.strands, *pairs)
        return simulated.tail(self.likenesses[0]), simulated.tail(self.likenesses[1])

    @cached_property
    def _side_by_side(self) -> list[JoinedStrands]:
        """The papers and, if there are versions, the sheets as they were printed."""
        letters = self.strands[len(self._papers) :]
        unprinted = [s for s in self._papers if s.exam not in {each.exam for each in letters}]
        layouts = [self._papers, *([letters + unprinted] if letters else [])]
        return [JoinedStrands(strands, self.sample) for strands in layouts]

    def _evidence(self, found: ByExam, *, together: bool = False) -> Floats:
        return found.log_copying() - found.log_alike(self.likenesses[together])

    def _covered(self, a: Rows, b: Rows) -> tuple[Rows, Rows]:
        covered = shared_exams(self._plain, a, b).sum(axis=0) > 1
        return a[covered], b[covered]

    def _covered_among(self, sets: Sets | None) -> tuple[Rows, Rows]:
        if sets is None or not sets.pairs:
            return self.people[:0], self.people[:0]
        return self._covered(*random_pairs(sets, _PAIRS_DRAWN, np.random.default_rng(0)))


def _quizzes_in(exam: Exam) -> float:
    return np.count_nonzero(exam.answers != NOT_SHOWN) / exam.n_people / COURSES.quiz_items
