"""One suspected pair, under the default test and every published index."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from sidelong.api.comparison import Comparison
from sidelong.api.screen import as_course, given_extras
from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.course import Course
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.decide.findings import Settings
from sidelong.decide.plan import FEWEST_PEOPLE, of_exam
from sidelong.decide.run import PairVerdict, pair_verdict
from sidelong.engine.search import Engine
from sidelong.evidence.context import Extras
from sidelong.models import Model
from sidelong.models.choosing import ModelChoice, model_for
from sidelong.readers.course import seated
from sidelong.report import roll
from sidelong.statistics.kappa import KappaTest, kappa_of_pair, recode
from sidelong.statistics.pairs import INDICES, Index
from sidelong.statistics.pairs.inputs import Inputs
from sidelong.statistics.pairs.prepared import prepare_from

_INDEX_COLUMNS = {
    "index": pl.String,
    "statistic": pl.Float64,
    "log10_p": pl.Float64,
    "reversed_log10_p": pl.Float64,
    "note": pl.String,
}


class _Published(NamedTuple):
    indices: pl.DataFrame
    kappa: KappaTest | None = None
    model: Model | None = None
    notes: tuple[Note, ...] = ()


def compare(
    exam: Exam | Course | Iterable[Exam] | Mapping[str, Exam],
    copier_id: str | int,
    source_id: str | int,
    model: ModelChoice | None = None,
    *,
    group: str | None = None,
    seats: Any = None,
    within_groups: bool = False,
    posted: Any = None,
    abilities: ArrayLike | None = None,
    recoding: str = "score",
    key_first: bool = True,
    variance: str = "published",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Ask whether two people's answers agree more than chance explains.

    Only items that both answered count. Nothing here shows who copied, or that anybody did.

    Parameters
    ----------
    exam : the whole exam, or the exams of a course.
    copier_id, source_id : the suspected copier and source, by id or name. The default test
        ignores the order.
    model : for the published indices: a `Model`, a model file, or a kind to fit. By default the
        nominal model is fitted. Under a right/wrong model any two wrong answers match.
    group, seats, within_groups, posted : as in `screen`. They change the chance after searching.
    abilities : one a person, in place of maximum likelihood on [-4, 4].
    recoding, key_first, variance : of the kappa test; see docs/kappa-paper.md.

    Examples
    --------
    >>> import sidelong
    >>> made = sidelong.simulate(people=60, items=50, copiers=0.02, copied=0.9, seed=1)
    >>> result = sidelong.compare(made.exam, made.truth["copier"][0], made.truth["source"][0])
    >>> result.verdict.p_adjusted < 0.01, result.indices.filter(index="gbt")["log10_p"][0] < -5
    (True, True)
    """
    engine = Engine(Scheduler(threads, progress=progress))
    course = as_course(exam) if seats is None else seated(as_course(exam), seats)
    course, extras = given_extras(course, None, posted, None)
    people = pl.DataFrame({"id": course.ids, "name": roll.names_of(course)})
    a, b = (_place_of(course, people, str(typed)) for typed in (copier_id, source_id))
    if a == b:
        raise SidelongError("cases.same_person", people=[course.ids[a]])
    sat = [
        (each, int(np.argmax(places == a)), int(np.argmax(places == b)))
        for each, places in zip(course.exams, course.people, strict=True)
        if a in places and b in places
    ]
    if not sat:
        raise SidelongError("cases.no_common_exam", people=course.ids[[a, b]])
    published = _undefined(Note("cases.no_indices_for_course"))
    if len(course.exams) == 1:
        published = _published(*sat[0], model, abilities, recoding, key_first, variance, threads)
    settings = Settings(
        group=group or course.recipe.get("group"),
        within_groups=within_groups or course.recipe.get("within_groups", False),
    )
    verdict, notes = _verdict(course, (a, b), sat, settings, engine, extras)
    if all(each.keys is None for each in course.exams):
        notes.append(Note("cases.no_key"))
    notes += [*published.notes, *course.notes]
    notes += [of_exam(course, each, note) for each, *_ in sat for note in each.notes]
    return Comparison(
        copier_id=course.ids[a],
        source_id=course.ids[b],
        verdict=verdict,
        indices=published.indices,
        kappa=published.kappa,
        model_name=published.model.name if published.model else None,
        notes=tuple(notes),
        course=course,
        settings=settings,
        sources=course.sources + (published.model.sources if published.model else ()),
    )


def _place_of(course: Course, people: pl.DataFrame, typed: str) -> int:
    """Somebody who is in a file but in no exam is refused with the note that left them out."""
    try:
        return roll.row_of(people, typed)
    except SidelongError as error:
        if error.note.code != "cases.no_such_person":
            raise
        theirs = (of_exam(course, exam, note) for exam in course.exams for note in exam.notes)
        for note in (*course.notes, *theirs):
            ids = pl.Series("id", getattr(note, "people", ()), pl.String)
            named = roll.matching(ids.to_frame().with_columns(name=pl.lit("")), typed)
            if named.height:
                raise SidelongError("cases.left_out", people=named["id"][:1], note=note) from None
        raise


def _verdict(
    course: Course,
    pair: tuple[int, int],
    sat: list[tuple[Exam, int, int]],
    settings: Settings,
    engine: Engine,
    extras: Extras,
) -> tuple[PairVerdict | None, list[Note]]:
    """What a screening says of the two, or why it would pass over them."""
    reasons = [_passed_over(*each) for each in sat]
    if reasons[0] and all(reasons):
        return None, [reasons[0]]
    try:
        verdict = pair_verdict(course, *pair, settings, engine, extras)
    except SidelongError as error:
        if error.note.code != "screening.pair_not_compared":
            raise
        return None, [
            Note("cases.not_in_one_group" if settings.within_groups else "cases.not_compared")
        ]
    return verdict, list(verdict.notes)


def _passed_over(exam: Exam, copier: int, source: int) -> Note | None:
    answered = exam.answers.max(axis=1) >= 0
    if exam.teams is not None and exam.teams[copier] == exam.teams[source] >= 0:
        return Note("cases.team_mates")
    if not answered[[copier, source]].all():
        return Note("cases.empty_sheet")
    return Note("cases.too_few", fewest=FEWEST_PEOPLE) if answered.sum() < FEWEST_PEOPLE else None


def _published(
    exam: Exam,
    copier: int,
    source: int,
    model: ModelChoice | None,
    abilities: ArrayLike | None,
    recoding: str,
    key_first: bool,
    variance: str,
    threads: int | None,
) -> _Published:
    rows, part = next(version for version in exam.by_version() if copier in version[0])
    if source not in rows:
        return _undefined(Note("cases.no_indices_across_versions"))
    copier, source = np.searchsorted(rows, [copier, source]).tolist()
    if abilities is not None:
        abilities = Inputs(exam, given_abilities=abilities).abilities[rows]
    chosen = model_for(part, "nominal" if model is None else model, threads)
    codes = recode(part, recoding, key_first=key_first, model=chosen)
    kappa = kappa_of_pair(part, copier, source, codes, variance)
    inputs = Inputs(part, chosen, abilities, np.array([copier, source]), kappa=(codes, variance))
    values = [_index_row(inputs, index, copier, source, kappa) for index in INDICES.values()]
    notes = chosen.notes
    if chosen.right_wrong and not exam.right_wrong:
        notes = (Note("cases.right_wrong_model", model=chosen.name), *notes)
    table = pl.DataFrame(values, _INDEX_COLUMNS, orient="row").fill_nan(None)
    return _Published(table, kappa, chosen, notes)


def _undefined(why: Note) -> _Published:
    rows = [(name, None, None, None, str(why)) for name in INDICES]
    return _Published(pl.DataFrame(rows, _INDEX_COLUMNS, orient="row"), notes=(why,))


def _index_row(
    inputs: Inputs, index: Index, copier: int, source: int, kappa: KappaTest
) -> tuple[str, float, float, float, str | None]:
    prepared = prepare_from(inputs, index)
    statistic, log_p = prepared.on_pairs([copier, source], [source, copier])
    note = None
    if np.isnan(statistic[0]):
        note = f"Undefined: {prepared.why_undefined}."
    elif not index.has_tail:
        note = "It has no p-value."
    elif index.name == "kappa":
        note = kappa.warning
    forth, back = log_p / np.log(10)
    return index.name, statistic[0], forth, back, note
