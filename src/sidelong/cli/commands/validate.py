from pathlib import Path
from typing import Annotated

import typer

from sidelong.cli.options import Threads
from sidelong.cli.terminal import progress_bar, say, show_table
lazy from sidelong.api.validate import validate
lazy from sidelong.output import check_writable, write_files
lazy from sidelong.studies.validation.suite import TABLES


def command(
    exams: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Real exams: subfolders with responses.csv and key.csv."),
    ] = None,
    plan: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Which items and people of them to use.")
    ] = None,
    table: Annotated[
        list[str] | None,
        typer.Option(help="Only this table, such as false_flags or catch; see docs/validation.md."),
    ] = None,
    effort: Annotated[float, typer.Option(help="A factor on the number of trials.")] = 1.0,
    seed: Annotated[int, typer.Option(help="The same seed gives the same results.")] = 0,
    threads: Threads = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the tables here.")] = None,
) -> None:
    """Measure false flags and catch, for the default test and five published indices."""
    if out:
        check_writable(out, [f"{name}.csv" for name in table or TABLES])
    with progress_bar() as progress:
        tables = validate(
            exams,
            plan=plan,
            tables=table,
            effort=effort,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    for name, found in tables.items():
        say(f"\n{TABLES[name].title}", style="bold")
        show_table(found.columns, found.rows())
        if out:
            write_files(out, {f"{name}.csv": found}, kind=f"validation {name}")
