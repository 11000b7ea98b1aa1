"""The main job: test every pair of an exam or of a course."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from sidelong.api.results import Screening
from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.arguments import check_count
from sidelong.data.course import Course
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam, check_exam
from sidelong.data.notes import Note
from sidelong.decide.findings import Settings
from sidelong.decide.run import run_screening
from sidelong.engine.search import BLOCK_SIZE, Engine
from sidelong.evidence.context import Extras
from sidelong.readers.course import listed_by_exam, read_course, seated, with_given
from sidelong.statistics.pairs import find_index, find_indices
lazy from sidelong.api.extras import with_extras
lazy from sidelong.models import Model
lazy from sidelong.models.choosing import choice_for_versions, model_for


class _Unstated(float):
    """A default, which gives way to what a course file says."""


USUAL_ALPHA = _Unstated(Settings().alpha)


def screen(
    exam: Exam | Course | Iterable[Exam] | Mapping[str, Exam],
    alpha: float = USUAL_ALPHA,
    *,
    group: str | None = None,
    seats: Any = None,
    within_groups: bool = False,
    posted: Any = None,
    suspect_items: Any = None,
    decide_by: str | None = None,
    indices: str | Iterable[str] = (),
    model: Model | Path | str | None = None,
    threads: int | None = None,
    client: Any = None,
    block_size: int = BLOCK_SIZE,
    prune: bool = True,
    progress: Progress | None = None,
) -> Screening:
    """Find the pairs of sheets that agree more than chance explains.

    The null hypothesis is that everybody answered alone. Under it, the chance of any flag in the
    whole exam or course is at most `alpha`. Only items that both people answered count. A flag
    does not say who copied, or that anybody did.

    Parameters
    ----------
    exam : one exam, several in a list or by name, or what `read_course` gives. Several are joined
        by id, and evidence adds up over them. A course file's options hold unless given here.
    group : a column, such as room or centre, whose members get a larger share of alpha.
    seats : a file or data frame (id, room, row, seat); neighbours get a larger share still.
    within_groups : compare only people of the same group.
    posted : an answer sheet in circulation, laid out like a key, or a list of them.
    suspect_items : the items that may have leaked, as in `analyse_gain`. For a course, this and
        `posted` are dicts by the exam's name.
    decide_by : a published index that decides in place of the default test.
    indices : published indices to add to `pairs`, or "all". Kappa is always there.
    model : item parameters for the published indices. The default test fits its own.
    threads, client : all cores by default; a `dask.distributed.Client` compares the pairs.
    block_size, prune : how the pairs are searched. Like the two above, they change no result.
    progress : called with a stage's name, the work done and the work in all.

    Examples
    --------
    >>> import sidelong
    >>> simulated = sidelong.simulate(people=100, items=60, copiers=0.01, copied=0.9, seed=1)
    >>> result = sidelong.screen(simulated.exam)
    >>> result.pairs.filter("flagged").height
    1
    """
    course = as_course(exam)
    check_count("block_size", block_size, 1, 2**31)
    engine = Engine(Scheduler(threads, client, progress), block_size, prune)
    if seats is not None:
        course = seated(course, seats)
    if len(course.exams) > 1:
        for option, given in (("index", indices), ("decide_by", decide_by), ("model", model)):
            if given:
                raise SidelongError(f"course.no_{option}")
    settings = Settings(
        course.recipe.get("alpha", float(alpha)) if alpha is USUAL_ALPHA else alpha,
        group or course.recipe.get("group"),
        within_groups or course.recipe.get("within_groups", False),
        find_index(decide_by).name if decide_by else None,
        tuple(index.name for index in find_indices(indices)),
    )
    course, model = _with_model(course, model, settings)
    course, extras = given_extras(course, model, posted, suspect_items)
    found = run_screening(course, settings, engine, extras)
    return Screening(**vars(found), model=model)


def _with_model(
    course: Course, model: Model | Path | str | None, settings: Settings
) -> tuple[Course, Model | str | None]:
    if isinstance(model, Path | str):
        exam = course.exams[0]
        model = choice_for_versions(exam, model)
        model = model_for(exam, model) if exam.version is None else model
    names = filter(None, [settings.decide_by, *settings.indices])
    if model is not None and not any("model" in find_index(name).needs for name in names):
        return replace(course, notes=(*course.notes, Note("cases.model_unused"))), None
    return course, model


def given_extras(
    course: Course, model: Model | str | None, posted: Any, suspect_items: Any
) -> tuple[Course, Extras]:
    """What is given here takes the place of what a course's files say."""
    given = {"posted": posted, "suspect_items": suspect_items}
    for option, value in given.items():
        if value is None:
            given[option] = listed_by_exam(course, option) or None
        else:
            course = replace(course, recipe=with_given(course, option, value))
    if all(value is None for value in given.values()):
        return course, Extras(model)
    return with_extras(course, model, **given)


def as_course(exams: Exam | Course | Iterable[Exam] | Mapping[str, Exam]) -> Course:
    if isinstance(exams, Course):
        return exams
    if isinstance(exams, Mapping | list | tuple | Iterator):
        exams = exams if isinstance(exams, Mapping) else list(exams)
        for exam in exams.values() if isinstance(exams, Mapping) else exams:
            check_exam(exam)
        return read_course(exams)
    check_exam(exams)
    return Course.of_one(cast(Exam, exams))
