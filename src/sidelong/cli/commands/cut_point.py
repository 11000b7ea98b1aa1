"""sidelong cut-point"""

from pathlib import Path
from typing import Annotated, Any

import typer

from sidelong.cli.anonymizing import Anonymize, show_mapping
from sidelong.cli.options import Threads
from sidelong.cli.reading import one_list, reads_exams
from sidelong.cli.terminal import progress_bar, say, show_notes, show_table
from sidelong.data.errors import SidelongError
lazy from sidelong.api.cut_points import FILES, KIND, cut_point_from_exam, cut_point_from_file
lazy from sidelong.api.saving import check_folder


def _of_scores(text: str) -> Any:
    return typer.Option(metavar="COLUMN", help=text, rich_help_panel="FILE holds labelled scores")


def _of_exam(text: str, metavar: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="FILE holds an exam")


@reads_exams
def command(
    read: Any,
    method: Annotated[str, typer.Option(help="youden, cost_benefit or min_score.")] = "youden",
    prevalence: Annotated[
        float | None, typer.Option(help="cost_benefit: the share of copiers, if not the sample's.")
    ] = None,
    cost_ratio: Annotated[
        float | None,
        typer.Option(help="cost_benefit: a false accusation's cost over a miss's, if not 1."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for results.")] = Path(
        "sidelong-cut-point"
    ),
    anonymize: Anonymize = False,
    threads: Threads = None,
    score_column: Annotated[str | None, _of_scores("Higher for copiers. Default: score.")] = None,
    label_column: Annotated[str | None, _of_scores("1 copier, 0 honest. Default: label.")] = None,
    replication_column: Annotated[
        str | None, _of_scores("For min_score. Default: replication.")
    ] = None,
    suspect_items: Annotated[
        list[str] | None, _of_exam("Simulate copying on these, such as q1:q16, or a file.", "ITEMS")
    ] = None,
    statistic: Annotated[
        str | None, _of_exam("A column of `sidelong gain`. Default: signed_kl.", "NAME")
    ] = None,
    model: Annotated[
        str | None, _of_exam("A model file, or the kind to fit. Default: 2pl.", "FILE|KIND")
    ] = None,
    copiers: Annotated[
        float | None, _of_exam("The share who copy. Default: 0.05.", "SHARE")
    ] = None,
    copied: Annotated[
        float | None, _of_exam("The share of suspect items copied. Default: 0.6.", "SHARE")
    ] = None,
    replications: Annotated[int | None, _of_exam("Copies of the exam. Default: 100.", "N")] = None,
    seed: Annotated[int | None, _of_exam("For the simulation. Default: 0.", "N")] = None,
) -> None:
    """Choose a cut from labelled scores, or from simulated copies of an exam."""
    check_folder(out, FILES, [read.path], kind=KIND, anonymize=anonymize)
    costs = _given(prevalence=prevalence, cost_ratio=cost_ratio)
    columns = _given(score=score_column, label=label_column, replication=replication_column)
    design = _given(
        statistic=statistic,
        model=model,
        copiers=copiers,
        copied=copied,
        replications=replications,
        seed=seed,
    )
    if (suspect := one_list(suspect_items)) is None:
        if unused := [*design, *(name for name in read.given() if name != "sheet")]:
            raise SidelongError("cut_point.for_an_exam", option=f"--{unused[0]}")
        result = cut_point_from_file(
            read.path, method, sheet=read.options.get("sheet"), **columns, **costs
        )
    else:
        if columns:
            raise SidelongError("cut_point.for_scores", option=f"--{next(iter(columns))}-column")
        with progress_bar() as progress:
            result = cut_point_from_exam(
                read(), suspect, method, threads=threads, progress=progress, **design, **costs
            )
    if anonymize:
        result = result.anonymized()
    result.save(out)
    _show(result)
    say(f"ROC plot and figures: {out}")
    if anonymize and suspect is not None:
        show_mapping(out, KIND)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _show(result: Any) -> None:
    say(f"Cut by {result.method}: {result.cut:.10g} or more marks a copier.", style="bold")
    caught = round(result.sensitivity * result.positives)
    accused = round(result.false_positive_rate * result.negatives)
    rows = [
        ("Sensitivity", result.sensitivity, f"{caught:,} of {result.positives:,} copiers caught"),
        ("Specificity", result.specificity, ""),
        (
            "False-positive rate",
            result.false_positive_rate,
            f"{accused:,} of {result.negatives:,} honest people accused",
        ),
        ("Area under the curve", result.auc, ""),
    ]
    show_table(["", "Value", ""], ((name, f"{value:.4f}", words) for name, value, words in rows))
    if result.prevalence is not None:
        say(f"Prevalence {result.prevalence:.4g}, cost ratio {result.cost_ratio:g}.")
    say("The false-positive rate holds for each honest person, not for the exam as a whole.")
    show_notes(result.notes)
