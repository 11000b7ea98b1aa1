"""sidelong screen"""

from pathlib import Path
from typing import Annotated, Any

import typer

from sidelong.cli.anonymizing import Anonymize, show_mapping
from sidelong.cli.cluster import dask_client
from sidelong.cli.handing_over import Cases, HideKey, HideQuestions
from sidelong.cli.reading import one_list, reads_files
from sidelong.cli.terminal import progress_bar
from sidelong.statistics.pairs import INDICES
lazy from sidelong.api.results import FILES, KIND
lazy from sidelong.api.saving import check_folder
lazy from sidelong.api.screen import USUAL_ALPHA, screen
lazy from sidelong.cli.screening_summary import show_screening
lazy from sidelong.readers.course import read_course

_PLACES, _PUBLISHED, _COMPUTING = "Where people sat", "Published indices", "Computing"
_LEAKS = "What may have leaked"


def _option(panel: str, metavar: str | None, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, rich_help_panel=panel)


@reads_files
def command(
    reader: Any,
    alpha: Annotated[
        float | None,
        typer.Option(
            metavar="A",
            help="The most that the chance of any flag may be, if nobody copied; by default 0.01.",
        ),
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the report and the tables.")
    ] = Path("sidelong-results"),
    anonymize: Anonymize = False,
    hide_key: HideKey = False,
    hide_questions: HideQuestions = False,
    case: Cases = None,
    roster: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Each person's ids, where files differ in them."),
    ] = None,
    group: Annotated[
        str | None, _option(_PLACES, "COLUMN", "The column that gives the room, class or centre.")
    ] = None,
    seats: Annotated[
        Path | None, _option(_PLACES, "FILE", "A seating plan: id, room, row, seat.")
    ] = None,
    within_groups: Annotated[
        bool, _option(_PLACES, None, "Compare only people of the same group.", "--within-groups")
    ] = False,
    posted: Annotated[
        list[str] | None,
        _option(
            _LEAKS, "FILE", "An answer sheet in circulation, like a key. In a course: EXAM=FILE."
        ),
    ] = None,
    suspect_items: Annotated[
        list[str] | None,
        _option(_LEAKS, "ITEMS", "Items that may have leaked, such as q1:q16, or a file of them."),
    ] = None,
    index: Annotated[
        list[str] | None,
        _option(_PUBLISHED, "NAMES", f"Indices to add to the results: all, {', '.join(INDICES)}."),
    ] = None,
    decide_by: Annotated[
        str | None, _option(_PUBLISHED, "NAME", "An index that decides in place of the default.")
    ] = None,
    model: Annotated[
        str | None,
        _option(
            _PUBLISHED,
            "FILE|KIND",
            "For the indices: a model file, or nominal (the default), rasch, 2pl or 3pl.",
            "--model",
        ),
    ] = None,
    threads: Annotated[
        int | None, _option(_COMPUTING, "N", "How many cores to use; by default all.")
    ] = None,
    scheduler: Annotated[
        str | None, _option(_COMPUTING, "ADDRESS", "A Dask scheduler, as tcp://HOST:PORT.")
    ] = None,
) -> None:
    """Test every pair of an exam or a course, and report on those that agree beyond chance."""
    course = read_course(reader.path, roster=roster, seats=seats, **reader.options)
    inputs = [each.path for each in course.sources]
    check_folder(out, FILES, inputs, kind=KIND, anonymize=anonymize)
    with dask_client(scheduler) as client, progress_bar() as progress:
        result = screen(
            course,
            USUAL_ALPHA if alpha is None else alpha,
            group=group,
            within_groups=within_groups,
            posted=posted or None,
            suspect_items=(one_list(suspect_items) if len(course.exams) == 1 else suspect_items)
            or None,
            decide_by=decide_by,
            indices=",".join(index) if index else (),
            model=model,
            threads=threads,
            client=client,
            progress=progress,
        )
    hidden = {"hide_key": hide_key, "hide_questions": hide_questions}
    result.save(out, anonymize=anonymize, cases=case or (), **hidden)
    show_screening(result.anonymized() if anonymize else result, out)
    if anonymize:
        show_mapping(out, KIND)
