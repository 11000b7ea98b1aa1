"""A screening in a few lines of the terminal."""

from pathlib import Path

import polars as pl

from sidelong.cli.terminal import say, show_notes, show_table
from sidelong.decide.findings import Findings
from sidelong.report import overview, words
from sidelong.wording import listing
from sidelong.wording.counting import people

_MOST_SHOWN, _MOST_NAMED = 15, 8


def show_screening(found: Findings, folder: Path) -> None:
    say(f"Screened {overview.scope(found)}.")
    say(f"\n{overview.headline(found)}.", style="bold")
    if found.groups.height:
        _show_flags(found)
        say(f"\n{overview.CAUTION}")
    say(overview.promise(found))
    if not found.groups.height:
        for sentence in overview.reach(found):
            say(sentence)
    _show_centres(overview.centres(found))
    if listed := found.people.filter(~pl.col("flagged"))["review_rank"].count():
        say(f"Not flagged, and accused of nothing, but on the review list: {people(listed)}.")
    if found.notes:
        say()
        show_notes(found.notes)
    say()
    if found.groups.height:
        say(f"Case files: {folder / 'cases'}. The students' copies: {folder / 'students'}")
    say(f"Report: {folder / 'report.html'}", style="bold")


def _show_flags(found: Findings) -> None:
    among = f"{overview.unit(found)}s"
    say()
    show_table(
        ["Who", "What", "By chance alone"],
        (
            [
                lead.who + (f"\n{lead.where}" if lead.where else ""),
                lead.what,
                f"{lead.whose}: {words.one_in(lead.chance, among)}"
                + (
                    f"\nits most alike pair: {words.one_in(p, among)}"
                    if (p := lead.strongest_pair)
                    else ""
                ),
            ]
            for lead in overview.leads(found, _MOST_SHOWN)
        ),
    )
    if (more := found.groups["group"].n_unique() - _MOST_SHOWN) > 0:
        say(f" and {more:,} more in groups.csv")


def _show_centres(centres: pl.DataFrame) -> None:
    counts = centres.filter(pl.col("flagged") > 0)["centre", "flagged", "everybody"].rows()
    if counts and centres.height > 1:
        places = [f"{centre} ({flagged:,} of {size:,})" for centre, flagged, size in counts]
        say(f"Flagged people by room or centre: {listing(places, _MOST_NAMED)}.")
    if unusual := centres.filter("unusual")["centre"].to_list():
        named = listing(unusual, _MOST_NAMED)
        say(f"More alike pairs than expected, which flags nobody, in: {named}.")
