from pathlib import Path
from typing import Annotated, Any

import typer

from sidelong.cli.anonymizing import Anonymize, show_mapping
from sidelong.cli.baseline import SecureSitting, reads_baseline
from sidelong.cli.options import Threads
from sidelong.cli.reading import one_list, reads_exams
from sidelong.cli.terminal import progress_bar, say, show_notes, show_table
lazy from sidelong.api.groups import groups, method_named
lazy from sidelong.api.saving import check_folder
lazy from sidelong.report.words import one_in

_SHOWN = 15
_IDS_SHOWN = 12


@reads_baseline
@reads_exams
def command(
    read: Any,
    baseline: SecureSitting,
    method: Annotated[
        str,
        typer.Option(
            help="clusters: join people by M4. centres: groups with unusual misfit. sources: "
            "the source of each person whom `gain` flags."
        ),
    ] = "clusters",
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Where each person sat, such as centre.")
    ] = None,
    suspect_items: Annotated[
        list[str] | None, typer.Option(metavar="ITEMS|FILE", help="As for `gain`, such as q1:q20.")
    ] = None,
    index: Annotated[
        str | None, typer.Option(metavar="NAME", help="The pair index for sources (k).")
    ] = None,
    alpha: Annotated[float, typer.Option(help="The chance of any flag on an honest exam.")] = 0.01,
    bound: Annotated[
        str,
        typer.Option(help="exam, or each: spend alpha on every person or group, for leads only."),
    ] = "exam",
    model: Annotated[
        str | None, typer.Option(metavar="FILE|KIND", help="A model file, or the kind to fit.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For the simulated honest people and groups.")] = 0,
    threads: Threads = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for results.")] = Path(
        "sidelong-groups"
    ),
    anonymize: Anonymize = False,
) -> None:
    """Look for cheating in groups by a published method. `screen` finds rings by default."""
    method = method_named(method)
    check_folder(out, [f"{method}.json"], [read.path], kind=method, anonymize=anonymize)
    exam, secure = read(), baseline.read(read)
    with progress_bar() as progress:
        found = groups(
            exam,
            method,
            group=group,
            suspect_items=one_list(suspect_items),
            baseline=secure,
            index=index,
            alpha=alpha,
            bound=bound,
            model=model,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    if anonymize:
        found = found.anonymized()
    found.save(out)
    {"clusters": _show_clusters, "centres": _show_centres, "sources": _show_sources}[found.method](
        found
    )
    if found.groups["flagged"].any():
        say("A flag says that the answers are unusual. It does not say that anybody cheated.")
    show_notes(found.notes)
    say(f"All tables are in {out}.")
    if anonymize:
        show_mapping(out, method)


def _show_clusters(found: Any) -> None:
    flagged = found.groups.filter("flagged")
    say(f"Clusters on M4 among {found.people.height:,} people: {_flagged(flagged, found)}")
    _show(
        ["Cluster", "People", "Links", "Ids"],
        [
            [row["group"], row["people"], row["links"], _some_ids(found, row["group"])]
            for row in flagged.head(_SHOWN).iter_rows(named=True)
        ],
        flagged.height,
    )


def _show_centres(found: Any) -> None:
    flagged = found.groups.filter("flagged")
    say(f"KL over {found.groups.height:,} groups: {_flagged(flagged, found)}")
    _show(
        ["Group", "People", "In the top tenth of misfit", "Adjusted p", "People flagged"],
        [
            [name, people, top, f"{p:.2g}", _some_ids(found, name) or "none"]
            for name, people, top, p in flagged.head(_SHOWN)
            .select("group", "people", "in_top_tenth", "p_adjusted")
            .rows()
        ],
        flagged.height,
    )


def _show_sources(found: Any) -> None:
    flagged = found.pairs.filter("flagged")
    say(
        f"People with a suspect gain: {found.people['suspect'].sum():,} of {found.people.height:,}."
    )
    say(f"Pairs of one of them and a possible source: {_flagged(flagged, found)}")
    _show(
        ["Suspected copier", "Possible source", "Group", "By chance"],
        [
            [copier, source, group, one_in(p)]
            for copier, source, group, p in flagged.head(_SHOWN)
            .select("copier", "source", "group", "p_adjusted")
            .rows()
        ],
        flagged.height,
    )


def _flagged(table: Any, found: Any) -> str:
    return (
        f"{f'{table.height:,}' if table.height else 'none'} flagged at {found.settings['alpha']:g}."
    )


def _some_ids(found: Any, group: object) -> str:
    ids = found.people.filter(group=group, flagged=True)["id"].sort()
    return ", ".join(ids.head(_IDS_SHOWN)) + (", ..." if len(ids) > _IDS_SHOWN else "")


def _show(header: list[str], rows: list[list[object]], total: int) -> None:
    if rows:
        show_table(header, rows)
    if total > len(rows):
        say(f"And {total - len(rows):,} more.")
