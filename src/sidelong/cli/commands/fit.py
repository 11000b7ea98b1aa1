"""sidelong fit"""

from pathlib import Path
from typing import Annotated, Any

import typer

from sidelong.cli.options import Threads
from sidelong.cli.reading import reads_exam
from sidelong.cli.terminal import say, show_notes
lazy from sidelong.models import fit
lazy from sidelong.output import check_writable
lazy from sidelong.statistics.items import item_table


@reads_exam
def command(
    exam: Any,
    model: Annotated[
        str, typer.Option("--model", metavar="KIND", help="nominal, rasch, 2pl or 3pl.")
    ] = "nominal",
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")] = Path(
        "model.csv"
    ),
    priors: Annotated[bool, typer.Option(help="Steady the estimates of a small class.")] = True,
    skip_blanks: Annotated[
        bool,
        typer.Option("--skip-blanks", help="Right/wrong models: do not count blanks as wrong."),
    ] = False,
    threads: Threads = None,
) -> None:
    """Fit an item response model and save its item parameters."""
    out = out / "model.csv" if out.is_dir() else out
    check_writable(out.parent, [out.name], [source.path for source in exam.sources])
    fitted = fit(exam, model, priors=priors, skip_blanks=skip_blanks, threads=threads)
    fitted.save(out)
    say(
        f"Fitted the {fitted.name} model to {exam.n_people:,} people and {exam.n_items:,} items, "
        f"{'with' if priors else 'without'} priors."
    )
    say(f"Log-likelihood: {fitted.log_likelihood:.3f}")
    if fitted.kind == "rasch":
        say(f"Standard deviation of ability: {fitted.ability_sd:.3f}")
    show_notes([*exam.notes, *fitted.notes, *item_table(exam)[1]])
    say(f"Item parameters: {out}")
