"""The main job: test every pair of an exam."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sidelong.api.results import Screening
from sidelong.compute.blocks import Progress, Scheduler
from sidelong.data.course import Course
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam, check_exam
from sidelong.decide.findings import Settings
from sidelong.decide.run import run_screening
from sidelong.engine.search import BLOCK_SIZE, Engine
from sidelong.evidence.context import Extras
from sidelong.statistics.pairs import find_index, find_indices

if TYPE_CHECKING:
    from sidelong.models import Model


def screen(
    exam: Exam,
    alpha: float = 0.01,
    *,
    group: str | None = None,
    seats: Any = None,
    within_groups: bool = False,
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
    whole exam is at most `alpha`. Only items that both people answered count. A flag does not
    say who copied, or that anybody did.

    Parameters
    ----------
    group : a column, such as room or centre, whose members get a larger share of alpha.
    seats : a file or data frame (id, room, row, seat); neighbours get a larger share still.
    within_groups : compare only people of the same group.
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
    check_exam(exam)
    if block_size < 1 or (threads is not None and threads < 1):
        raise SidelongError("screening.threads")
    if seats is not None:
        from sidelong.readers import with_seats

        exam = with_seats(exam, seats)
    if isinstance(model, Path | str):
        from sidelong.models.choosing import choice_for_versions, model_for

        model = choice_for_versions(exam, model)
        model = model_for(exam, model) if exam.version is None else model
    settings = Settings(
        alpha,
        group,
        within_groups,
        find_index(decide_by).name if decide_by else None,
        tuple(index.name for index in find_indices(indices)),
    )
    engine = Engine(Scheduler(threads, client, progress), block_size, prune)
    found = run_screening(Course.of_one(exam), settings, engine, Extras(model))
    return Screening(**vars(found), model=model)
