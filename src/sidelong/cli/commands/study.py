from pathlib import Path
from typing import Annotated, Any

import typer

from sidelong.cli.options import Threads
from sidelong.cli.terminal import progress_bar, say, show_table
lazy from sidelong.api.study import study
lazy from sidelong.output import check_writable
lazy from sidelong.studies.kappa import RECODINGS_OF_STUDY
lazy from sidelong.studies.kappa_published import TABLE_OF_STUDY
lazy from sidelong.studies.kl import STATISTICS


def command(
    name: Annotated[
        str, typer.Argument(metavar="[NAME]", help="kappa, kappa-1 to kappa-6, kl, or all.")
    ] = "all",
    items: Annotated[
        list[int] | None, typer.Option(help="A test length; repeat it for several.")
    ] = None,
    people: Annotated[
        list[int] | None, typer.Option(help="The sample size; for kl, repeat it for several.")
    ] = None,
    replications: Annotated[
        int | None, typer.Option(help="Replications of a kl condition, or pairs a kappa cell.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="nominal, rasch, 2pl or 3pl.")] = None,
    alpha: Annotated[
        float, typer.Option(help="Kappa's level, and the false-positive rate of KL's alpha cut.")
    ] = 0.05,
    options: Annotated[int | None, typer.Option(help="Kappa: options an item (5).")] = None,
    draws: Annotated[int | None, typer.Option(help="Kappa: sets of items averaged (10).")] = None,
    variance: Annotated[str | None, typer.Option(help="Kappa: published or fleiss.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same results.")] = 0,
    threads: Threads = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the tables and figures here.")
    ] = None,
) -> None:
    """Rerun the studies of the kappa and KL papers, beside the papers' numbers.

    Settings that are left out are the paper's.
    """
    if out:
        check_writable(out, ["study.json"])
    with progress_bar() as progress:
        result = study(
            name,
            items=items,
            people=people,
            replications=replications,
            model=model,
            alpha=alpha,
            options=options,
            draws=draws,
            variance=variance,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    if out:
        result.save(out)
    for table, show in (
        ("kappa_error_rates", _show_error_rates),
        ("kappa_items_needed", _show_items_needed),
        ("kl_cut_points", _show_cut_points),
    ):
        if table in result.tables:
            show(result.tables[table], alpha)
    if out:
        say(f"\nSaved the tables and figures in {out}.")
    else:
        say("\nTo save every table and draw the papers' figures, add --out DIR.")


def _show_error_rates(table: Any, alpha: float) -> None:
    digits = 2 if alpha >= 0.05 else 4
    for part in table.partition_by("study", "items"):
        number, items = part["study"][0], part["items"][0]
        main, *variants = part.partition_by("recoding")
        kind = "identical items" if number == 1 else f"recoding: {RECODINGS_OF_STUDY[number][0]}"
        title = f"Kappa, Study {number} (Table {TABLE_OF_STUDY[number]}): {items} items, {kind}"
        say(f"\n{title}", style="bold")
        level = "score group" if number == 5 else "ability"
        beside = ", here/paper" if main["paper"].count() else ""
        say(f"Type I error at {alpha:g}{beside}. Rows: copier's {level}. Columns: source's.")
        rows = main.partition_by("copier")
        _grid_line("", (f"{source:g}" for source in rows[0]["source"]))
        for row in rows:
            rates = row.select("rate", "paper").rows()
            _grid_line(f"{row['copier'][0]:g}", (_beside(a, b, digits) for a, b in rates))
        for variant in variants:
            say(f"The diagonal with recoding: {variant['recoding'][0]}")
            diagonal = variant["rate"].filter(variant["copier"] == variant["source"])
            _grid_line("", (_share(rate, digits) for rate in diagonal))


def _show_items_needed(table: Any, alpha: float) -> None:
    for part in table.partition_by("items"):
        items, at_most = part["items"][0], part["paper_at_most"][0]
        say(f"\nKappa, Study 6 (Figures 1 and 2): {items} items, recoding: ability", style="bold")
        paper = f" The paper: at most {at_most}." if at_most else ""
        say(f"Items copied for power .80 at {alpha:g}, simulated/asymptotic.{paper}")
        say("Rows: copier's ability. Columns: source's.")
        rows = part.partition_by("copier")
        _grid_line("", (f"{source:g}" for source in rows[0]["source"]))
        for row in rows:
            counts = row.select("needed", "asymptotic_needed").rows()
            cells = ("/".join("-" if n is None else str(n) for n in pair) for pair in counts)
            _grid_line(f"{row['copier'][0]:g}", cells)


def _show_cut_points(table: Any, alpha: float) -> None:
    for part in table.partition_by("items", "statistic", "method"):
        first = part.row(0, named=True)
        if first["method"] == "youden":
            say(f"\nKL (Tables 2 and 3), {first['items']} items", style="bold")
            say(f"Score: {STATISTICS[first['statistic']]}.")
        method = f"{alpha:g} of honest people" if first["method"] == "alpha" else first["method"]
        beside = ", here/paper" if part["paper_cut"].count() else ""
        say(f"\nCut by {method}{beside}. False: the share of honest people at or above the cut.")
        show_table(
            ["People", "Copiers", "Copied", "Cut", "Power", "False", "AUC"],
            (
                [
                    row["people"],
                    f"{row['copiers']:.0%}",
                    f"{row['copied']:.0%}",
                    "/".join(f"{cut:.2g}" for cut in (row["cut"], row["paper_cut"]) if cut),
                    _beside(row["power"], row["paper_power"]),
                    _beside(row["false_positive_rate"], row["false_rate_at_paper_cut"], 3),
                    _share(row["auc"]),
                ]
                for row in part.iter_rows(named=True)
            ),
        )
    if table["paper_cut"].count():
        say("The paper has no false-positive rates: the second is its cut's, on these scores.")


def _grid_line(label: str, cells: Any) -> None:
    say(f"{label:>4} " + "".join(f"{cell:>8}" for cell in cells))


def _share(value: float | None, digits: int = 2) -> str:
    if value is None:
        return "-"
    text = f"{value:.{digits}f}"
    return text[1:] if text.startswith("0") else text[:-1]


def _beside(ours: float | None, papers: float | None, digits: int = 2) -> str:
    return _share(ours, digits) + ("" if papers is None else f"/{_share(papers, digits)}")
