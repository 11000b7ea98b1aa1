"""sidelong compare"""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from sidelong.cli.anonymizing import Anonymize, show_mapping
from sidelong.cli.handing_over import HideKey, HideQuestions
from sidelong.cli.options import Threads
from sidelong.cli.reading import one_list, reads_files
from sidelong.cli.terminal import progress_bar, say, show_notes, show_table
from sidelong.statistics.pairs import INDICES, find_indices
lazy from sidelong.api.compare import compare
lazy from sidelong.api.comparison import FILES, KIND
lazy from sidelong.api.saving import check_folder
lazy from sidelong.readers.course import read_course
lazy from sidelong.report import grounds
lazy from sidelong.report.side_by_side import expected_matches, pair_sheets

_KAPPA = "The kappa test"


@reads_files
def command(
    reader: Any,
    copier: Annotated[
        str, typer.Argument(metavar="WHO", help="The suspected copier's id or name.")
    ],
    source: Annotated[str, typer.Argument(metavar="WHO", help="The suspected source's.")],
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="FILE|KIND",
            help="For the published indices: a model file, or the kind to fit: nominal (the "
            "default), rasch, 2pl or 3pl.",
        ),
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The room or centre, as in screen.")
    ] = None,
    seats: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where people sat, as in screen.")
    ] = None,
    within_groups: Annotated[
        bool, typer.Option("--within-groups", help="Search only within groups, as in screen.")
    ] = False,
    posted: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A posted sheet, as in screen.")
    ] = None,
    roster: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Each person's ids, as in screen.")
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the pair's page and the tables.")
    ] = Path("sidelong-compare"),
    anonymize: Anonymize = False,
    hide_key: HideKey = False,
    hide_questions: HideQuestions = False,
    threads: Threads = None,
    index: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="Published indices to print: all, kappa, omega, ..."),
    ] = None,
    recoding: Annotated[
        str,
        typer.Option(
            metavar="BY", help="score, ability, unconditional or none.", rich_help_panel=_KAPPA
        ),
    ] = "score",
    key_first: Annotated[
        bool,
        typer.Option(
            "--key-first/--by-popularity",
            help="Give the key the first code, or rank options by popularity alone.",
            rich_help_panel=_KAPPA,
        ),
    ] = True,
    variance: Annotated[
        str, typer.Option(metavar="NAME", help="published or fleiss.", rich_help_panel=_KAPPA)
    ] = "published",
) -> None:
    """Say how often chance makes two people as alike as one suspected pair."""
    exam = read_course(reader.path, roster=roster, seats=seats, **reader.options)
    asked = [each.name for each in find_indices(one_list(index) or ())]
    check_folder(out, FILES, [each.path for each in exam.sources], kind=KIND, anonymize=anonymize)
    with progress_bar() as progress:
        result = compare(
            exam,
            copier,
            source,
            model,
            group=group,
            within_groups=within_groups,
            posted=posted or None,
            recoding=recoding.strip().lower(),
            key_first=key_first,
            variance=variance.strip().lower(),
            threads=threads,
            progress=progress,
        )
    if anonymize:
        result = result.anonymized()
    result.save(out, hide_key=hide_key, hide_questions=hide_questions)
    _show_pair(result)
    tuned = (recoding, key_first, variance) != ("score", True, "published")
    if result.kappa and ("kappa" in asked or tuned):
        _show_kappa(result.kappa)
    if result.kappa and asked:
        _show_indices(result, asked)
    say("\nAgreement beyond chance does not show who copied, or that anybody did.")
    show_notes(result.notes)
    if result.kappa and not asked:
        say(f"The published indices are in {out / FILES[0]}; --index all prints them.")
    say(f"The pair's page: {out / 'pair.html'}", style="bold")
    if anonymize:
        show_mapping(out, KIND)


def _show_pair(result: Any) -> None:
    case, verdict = result.case, result.verdict
    copier, source = map(case.title, case.ids)
    say(f"Suspected copier {copier}, source {source}", style="bold")
    if found := grounds.finding(case):
        say(f"\n{found.question}")
        say(f"  {found.chance}.", style="bold")
        say(" ".join(found.asides) + "\n")
        pairs = pair_sheets(case)
        for sentence in grounds.rests_on(case, pairs, []):
            say(sentence)
        if (expected := expected_matches(case, pairs)) is not None:
            say(f"Two people like these, working alone, match on about {expected:.0f}.")
        say(f"The longest run of matches is {verdict.longest_run}.")
    else:
        same = f"{case.terms.answer} on {result.matches} of the {result.compared} items"
        say(f"Same {same} that both answered.")
    for sentence in grounds.refiled(case):
        say(sentence, style="yellow")
    if result.scores is not None:
        say("Scores: {} and {}.".format(*result.scores))


def _show_kappa(kappa: Any) -> None:
    say(f"\n{_KAPPA}", style="bold")
    say(f"Recoding: {kappa.recoding}.")
    used = [n for n in range(len(kappa.labels)) if kappa.table[n].any() or kappa.table[:, n].any()]
    show_table(
        ["Copier \\ source", *(kappa.labels[n] for n in used)],
        ([kappa.labels[n], *kappa.table[n, used]] for n in used),
    )
    if not math.isnan(kappa.z):
        say(
            f"Agreement {kappa.p_o:.3f}, by chance {kappa.p_e:.3f}; kappa {kappa.kappa:.3f}, "
            f"standard error {kappa.se:.3f} ({kappa.variance}), Z {kappa.z:.2f}, "
            f"p {_p_value(kappa.log10_p)}."
        )
    if kappa.warning:
        say(kappa.warning, style="yellow")


def _show_indices(result: Any, names: list[str]) -> None:
    indices = result.indices.filter(result.indices["index"].is_in(names))
    say(f"\nPublished indices ({result.model_name} model)", style="bold")
    say("Their own p-values, for a pair named beforehand. On real exams they can be too small.")
    show_table(
        ["Index", "Statistic", "p", "p, roles exchanged"],
        (
            [
                name,
                "undefined" if statistic is None else f"{round(statistic, 3):g}",
                _p_value(forth),
                _p_value(back) if INDICES[name].directional else None,
            ]
            for name, statistic, forth, back, _ in indices.iter_rows()
        ),
    )
    undefined = indices.filter(indices["statistic"].is_null())
    for note, which in undefined.group_by("note", maintain_order=True).agg("index").iter_rows():
        say(f"{', '.join(which)}: {note}")


def _p_value(log10_p: float | None) -> str | None:
    if log10_p is None:
        return None
    if log10_p > -300:
        return f"{10**log10_p:.2g}"
    return f"<1e{math.ceil(log10_p)}"
