"""sidelong gain"""

from pathlib import Path
from typing import Annotated, Any

import typer

from sidelong.cli.anonymizing import Anonymize, show_mapping
from sidelong.cli.baseline import PANEL, SecureSitting, reads_baseline
from sidelong.cli.options import Threads
from sidelong.cli.reading import one_list, reads_exams
from sidelong.cli.terminal import progress_bar, say, show_notes, show_table
from sidelong.report.words import one_in
lazy from sidelong.api.gain import FILES, KIND, analyse_gain
lazy from sidelong.api.saving import check_folder

_SHOWN = 20
_KL = "The KL divergence"


@reads_baseline
@reads_exams
def command(
    read: Any,
    baseline: SecureSitting,
    suspect_items: Annotated[
        list[str] | None,
        typer.Option(metavar="ITEMS", help="Names such as q1:q16,q20, or a file that lists them."),
    ] = None,
    model: Annotated[
        str,
        typer.Option(
            "--model",
            metavar="FILE|KIND",
            help="A model file, or the kind to fit: 2pl, rasch, 3pl or nominal.",
        ),
    ] = "2pl",
    alpha: Annotated[
        float, typer.Option(help="The most chance of flagging anybody if all are honest.")
    ] = 0.01,
    seed: Annotated[int, typer.Option(help="For the simulated honest people.")] = 0,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for results.")] = Path(
        "sidelong-gain"
    ),
    anonymize: Anonymize = False,
    group: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Where each person sat, to show beside them."),
    ] = None,
    threads: Threads = None,
    roster: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Joins the two sittings' ids, if they differ.",
            rich_help_panel=PANEL,
        ),
    ] = None,
    baseline_model: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Its item parameters, if not in --model.",
            rich_help_panel=PANEL,
        ),
    ] = None,
    kl_prior: Annotated[
        str, typer.Option(metavar="normal|flat", help="The prior on ability.", rich_help_panel=_KL)
    ] = "normal",
    kl_from: Annotated[
        str,
        typer.Option(metavar="suspect|secure", help="The first posterior.", rich_help_panel=_KL),
    ] = "suspect",
) -> None:
    """Find who did far better on suspect items, or in a suspect sitting, than on the rest."""
    check_folder(out, FILES, [read.path], kind=KIND, anonymize=anonymize)
    exam, secure = read(), baseline.read(read)
    with progress_bar() as progress:
        result = analyse_gain(
            exam,
            one_list(suspect_items),
            baseline=secure,
            roster=roster,
            model=model,
            baseline_model=baseline_model,
            group=group,
            threads=threads,
            alpha=alpha,
            seed=seed,
            kl_prior=kl_prior,
            kl_from=kl_from,
            progress=progress,
        )
    if anonymize:
        result = result.anonymized()
    result.save(out)
    say(
        f"Compared {result.people_tested:,} people on {len(result.suspect_model.items):,} suspect "
        f"and {len(result.secure_model.items):,} secure items, under the "
        f"{result.suspect_model.name} model."
    )
    _show_flagged(result.flagged, alpha)
    show_notes(result.notes)
    say(f"Everybody's values: {out / FILES[0]}")
    say(f"Report: {out / 'gain.html'}", style="bold")
    if anonymize:
        show_mapping(out, KIND)


def _show_flagged(flagged: Any, alpha: float) -> None:
    if flagged.is_empty():
        say(f"Nobody is flagged at alpha {alpha:g}.", style="bold")
        return
    say(f"Flagged at alpha {alpha:g}: {flagged.height:,}.", style="bold")
    show_table(
        ["Id", "Suspect right", "Secure right", "Signed KL", "By chance"],
        (
            [
                row["id"],
                *(_score(row, part) for part in ("suspect", "secure")),
                f"{row['signed_kl']:.1f}",
                one_in(row["p_adjusted"]),
            ]
            for row in flagged.head(_SHOWN).iter_rows(named=True)
        ),
    )
    if flagged.height > _SHOWN:
        say(f"... and {flagged.height - _SHOWN:,} more.")
    say("A flag says that a person did better on the suspect part than chance explains, not why.")


def _score(row: dict[str, Any], part: str) -> str | None:
    right = row[f"{part}_right"]
    return None if right is None else f"{right} of {row[f'{part}_answered']}"
