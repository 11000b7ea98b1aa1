"""sidelong demo"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from sidelong.cli.terminal import progress_bar, say
lazy from sidelong.api.demo import COURSE, COURSE_RESULTS, demo
lazy from sidelong.cli.screening_summary import show_screening


def command(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the inputs and the results.")
    ] = Path("sidelong-demo"),
) -> None:
    """Screen a simulated class and a course, and keep their files as an example."""
    with progress_bar() as progress:
        result = demo(out, progress=progress)
    show_screening(result, out)
    responses, key, seats = (
        shlex.quote((out / f"{name}.csv").as_posix()) for name in ("responses", "key", "seats")
    )
    say(f"\nThis class is simulated; {out / 'truth.csv'} says who really copied.")
    say("Lay out your own files like those beside it, and run the same command (seats optional):")
    say(f"  sidelong screen {responses} --key {key} --seats {seats}")
    say("\nShort quizzes show more together than alone. Six of them were screened as one course:")
    say(f"  sidelong screen {shlex.quote((out / COURSE).as_posix())}")
    say(f"Its report: {out / COURSE_RESULTS / 'report.html'}")
