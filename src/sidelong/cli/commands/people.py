"""sidelong people"""

from pathlib import Path
from typing import Annotated, Any

import typer
lazy import polars as pl

from sidelong.cli.anonymizing import Anonymize, show_mapping
from sidelong.cli.options import Threads
from sidelong.cli.reading import reads_exam
from sidelong.cli.terminal import progress_bar, say, show_notes, show_table
lazy from sidelong.api.people import FILES, KIND, person_fit
lazy from sidelong.api.saving import check_folder

_SHOWN = 10
_COLUMNS = {"lz_star": "lz*", "lz": "lz", "u3": "U3", "ht": "HT"}
_OTHERS = {
    "time_misfit": "Greatest misfit of times",
    "rapid_guesses": "Most rapid guesses",
    "ability_change": "Clearest changes in ability",
    "speed_change": "Clearest changes in speed",
    "edi": "Highest erasure detection index",
}


@reads_exam
def command(
    exam: Any,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="FILE|KIND",
            help="A model file, or the kind to fit: 2pl (the default), rasch, 3pl or nominal.",
        ),
    ] = None,
    change_points: Annotated[
        bool, typer.Option("--change-points", help="Also find where ability and speed shift.")
    ] = False,
    rapid_seconds: Annotated[
        float | None,
        typer.Option(
            help="A quicker answer is a rapid guess. Default: a tenth of the item's mean."
        ),
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Also sum erasures by this, such as room.")
    ] = None,
    threads: Threads = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for results.")] = Path(
        "sidelong-people"
    ),
    anonymize: Anonymize = False,
) -> None:
    """Measure how unusual each person's own answers, times and erasures are."""
    check_folder(out, FILES, [each.path for each in exam.sources], kind=KIND, anonymize=anonymize)
    with progress_bar() as progress:
        result = person_fit(
            exam,
            model=model,
            change_points=change_points,
            rapid_seconds=rapid_seconds,
            group=group,
            threads=threads,
            progress=progress,
        )
    if anonymize:
        result = result.anonymized()
    result.save(out)
    worst = result.table.drop_nulls("lz_star").sort("lz_star", "id").head(_SHOWN)
    say(f"Person fit of {exam.n_people:,} people under the {result.model_name} model.")
    say(f"The {worst.height} who fit least:")
    show_table(
        ["Id", "Score", *_COLUMNS.values(), "Guttman errors"],
        (
            [
                row["id"],
                row["score"],
                *(None if row[name] is None else f"{row[name]:.2f}" for name in _COLUMNS),
                row["guttman_errors"],
            ]
            for row in worst.iter_rows(named=True)
        ),
    )
    for column, title in _OTHERS.items():
        if column in result.table.columns and result.table[column].count():
            top = result.table.drop_nulls(column).sort(-pl.col(column).cast(float), "id").head(3)
            listed = ", ".join(f"{who} ({value:.3g})" for who, value in top["id", column].rows())
            say(f"{title}: {listed}.")
    say("Misfit is not evidence of cheating: guessing, haste and uneven study cause it too.")
    show_notes(result.notes)
    say(f"Everybody's values: {out / FILES[0]}")
    if anonymize:
        show_mapping(out, KIND)
