"""A whole screening: fit, weigh, decide, tabulate."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from sidelong.data.course import Course
from sidelong.data.errors import SidelongError, check_alpha
from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.decide import diagnostics, notes, tables
from sidelong.decide.budget import Budget
from sidelong.decide.centres import centre_table, closeness
from sidelong.decide.course import course_reach, pairs_of_people
from sidelong.decide.findings import Findings, Settings
from sidelong.decide.plan import Plan, name_in, of_exam, plan_screening
from sidelong.decide.registry import KINDS
from sidelong.decide.review import review
from sidelong.decide.verdicts import NO_PAIRS, Pairs, Verdicts, decide, rows_in
from sidelong.engine.search import Engine
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.baseline import baseline_of
from sidelong.evidence.context import Context, Extras
from sidelong.evidence.kinds import Evidence, PairEvidence
from sidelong.evidence.later_attempts import LATER_ATTEMPT
from sidelong.evidence.published import PublishedIndex, plan_exams
from sidelong.statistics.items import item_table
from sidelong.statistics.pairs.prepared import index_columns

NEAREST_MISSES = 20
_NO_EXTRAS = Extras()


class Decision(NamedTuple):
    """A screening up to its verdicts."""

    plan: Plan
    context: Context
    agreements: list[Agreement]
    evidence: list[Evidence]
    budget: Budget
    verdicts: Verdicts

    @property
    def pairs_compared(self) -> int:
        """The pairs of people, however many exams and attempts they share."""
        if len(self.plan.course.exams) > 1:
            return pairs_of_people(self.evidence, len(self.plan.course.ids))
        by_kind = {each.name for each in self.evidence if isinstance(each, PairEvidence)}
        by_kind.discard(LATER_ATTEMPT)
        return max(max(self.budget.pairs(name).values(), default=0) for name in by_kind)

    def details(self, pairs: pl.DataFrame) -> dict[str, pl.DataFrame]:
        """What the kinds of evidence add about these pairs, and about themselves."""
        found, (a, b) = defaultdict(list), (pairs[end].to_numpy() for end in "ab")
        for each in self.evidence:
            for name, table in each.details(*rows_in(each, a, b)[1:]).items():
                found[name].append(table)
        return {name: pl.concat(parts) for name, parts in found.items()}

    def notes(self) -> list[Note]:
        speakers = dict.fromkeys([*self.evidence, *self.agreements])
        return [note for each in speakers for note in each.notes()]


@dataclass(frozen=True)
class PairVerdict:
    """The default test on one pair: named beforehand, and after searching all pairs."""

    log10_p: float
    p_adjusted: float
    pairs_compared: int
    kind: str
    matches: int
    both_answered: int
    expected_matches: float
    longest_run: int
    notes: tuple[Note, ...]
    group_p_adjusted: float | None
    rests_on: str
    details: dict[str, pl.DataFrame]


def run_decision(
    course: Course,
    settings: Settings,
    engine: Engine,
    extras: Extras = _NO_EXTRAS,
    asked: Pairs = NO_PAIRS,
) -> Decision:
    check_alpha(settings.alpha)
    if settings.decide_by and extras.posted:
        raise SidelongError("review.posted_with_index")
    plan = plan_screening(course, settings)
    parts = _parts_for_index(plan, settings)
    sheets = sum(len(paper.rows) for paper in plan.papers)
    baselines = tuple(baseline_of(paper, engine, len(paper.rows) / sheets) for paper in plan.papers)
    context = Context(course, plan.comparisons, baselines, extras, engine)
    agreements = [Agreement(baseline, engine) for baseline in baselines]
    evidence: list[Evidence]
    if settings.decide_by:
        evidence = [
            PublishedIndex(each, settings.decide_by, alpha, extras.model, engine.scheduler)
            for each, alpha in zip(agreements, parts, strict=True)
        ]
    else:
        evidence = [each for kind in KINDS for each in kind(context, agreements)]
    budget = Budget(evidence)
    verdicts = decide(evidence, budget, settings.alpha, asked)
    return Decision(plan, context, agreements, evidence, budget, verdicts)


# The matrices are small, and a library's own threads would change how sums round.
@threadpool_limits.wrap(limits=1)
def run_screening(
    course: Course, settings: Settings, engine: Engine, extras: Extras = _NO_EXTRAS
) -> Findings:
    decision = run_decision(course, settings, engine, extras)
    plan, context, agreements, evidence, budget, verdicts = decision
    groups = tables.group_table(course.ids, verdicts)
    listed = verdicts.pairs.head(int(verdicts.pairs["flagged"].sum()) + NEAREST_MISSES)
    listed = tables.describe_pairs(listed, evidence, plan)
    listed = listed.sort(~pl.col("flagged"), "log_own", "log_group", "log10_p", "id_a", "id_b")
    numbers = groups.select("group", a="person", flagged=True)
    pairs = listed.join(numbers, on=["a", "flagged"], how="left", maintain_order="left")
    pairs = pairs.select(tables.PAIR_COLUMNS).hstack(_indices(course, listed, settings, extras))
    to_review = review(plan, context, evidence, verdicts, groups)
    people = tables.people_table(plan, context.baselines, groups)
    people = people.join(to_review.people, on="id", how="left", maintain_order="left")
    sensitivity = diagnostics.sensitivity(
        [] if settings.decide_by else agreements, budget, settings.alpha
    )
    reach = course_reach(evidence, budget, settings.alpha)
    sensitivity = pl.concat([reach.sensitivity, sensitivity])
    caught = diagnostics.identical_caught(sensitivity)
    blindness = list(notes.on_blindness(caught, len(course.exams)))
    items, said = _items(course, groups.filter(pl.col("size") > 2))
    if settings.decide_by and any(len(each.counts) > 1 for each in plan.comparisons):
        said.append(Note("screening.index_ignores_places"))
    if settings.decide_by:
        said += notes.on_unscreened_attempts(course)
    return Findings(
        course=course,
        exam=course.exams[0],
        settings=settings,
        pairs=pairs,
        people=people,
        items=items,
        groups=groups.drop("person"),
        shared_sheets=tables.shared_sheets(verdicts, groups),
        centres=centre_table(plan, agreements, settings.alpha),
        strengths=diagnostics.strengths(agreements, engine),
        sensitivity=sensitivity,
        details=decision.details(listed) | to_review.details | reach.details,
        closeness=closeness(agreements),
        pairs_compared=decision.pairs_compared,
        alpha_shares={} if settings.decide_by else budget.shares(Agreement.name),
        evidence_shares=budget.kind_shares,
        inflation=max(baseline.inflation for baseline in context.baselines),
        blind=bool(blindness),
        notes=(
            *blindness,
            *_reading_notes(course),
            *plan.notes,
            *decision.notes(),
            *to_review.notes,
            *notes.on_people(people, pairs, course),
            *said,
        ),
    )


@threadpool_limits.wrap(limits=1)
def pair_verdict(
    course: Course | Exam,
    a: int,
    b: int,
    settings: Settings,
    engine: Engine,
    extras: Extras = _NO_EXTRAS,
) -> PairVerdict:
    """What a screening with these settings says of two people, given as places in the ids."""
    course = Course.of_one(course) if isinstance(course, Exam) else course
    decision = run_decision(course, settings, engine, extras, (np.array([a]), np.array([b])))
    pairs = decision.verdicts.pairs
    found = pairs.filter(a=min(a, b), b=max(a, b))
    if found.is_empty():
        raise SidelongError("screening.pair_not_compared", people=course.ids[[a, b]])
    described = tables.describe_pairs(found, decision.evidence, decision.plan)
    row: dict[str, Any] = described.row(0, named=True) | {
        "pairs_compared": decision.pairs_compared,
        "notes": tuple(decision.notes()),
        "details": decision.details(described),
    }
    return PairVerdict(**{name: row[name] for name in PairVerdict.__annotations__})


def _parts_for_index(plan: Plan, settings: Settings) -> list[float]:
    """The alpha to which each paper's index is calibrated. Refuses before any work is done."""
    if not settings.decide_by:
        return []
    if settings.within_groups:
        raise SidelongError("screening.index_within_groups")
    pairs = np.array([paper.comparisons.pairs for paper in plan.papers])
    parts = (settings.alpha * pairs / pairs.sum()).tolist()
    for paper, alpha in zip(plan.papers, parts, strict=True):
        plan_exams(paper.exam, settings.decide_by, alpha)
    return parts


def _indices(
    course: Course, pairs: pl.DataFrame, settings: Settings, extras: Extras
) -> pl.DataFrame:
    """The published indices are defined on one exam, so over a course they are unknown."""
    names = dict.fromkeys(["kappa", *filter(None, [settings.decide_by]), *settings.indices])
    if len(course.exams) > 1:
        return index_columns(course.exams[0], [], [], names).clear(len(pairs))
    return index_columns(course.exams[0], pairs["a"], pairs["b"], names, extras.model)


def _items(course: Course, rings: pl.DataFrame) -> tuple[pl.DataFrame, list[Note]]:
    """A ring's wrong answers must not pass for the right ones, so it has no say on the key."""
    found, said = [], []
    for exam, people in zip(course.exams, course.people, strict=True):
        table, miskeys = item_table(exam, ~np.isin(people, rings["person"]))
        found.append(table.with_columns(exam=pl.lit(name_in(course, exam), pl.String)))
        said += [of_exam(course, exam, note) for note in (*notes.on_exam(exam), *miskeys)]
    return pl.concat(found), said


def _reading_notes(course: Course) -> Iterator[Note]:
    yield from course.notes
    for exam in course.exams:
        yield from (of_exam(course, exam, note) for note in exam.notes)
