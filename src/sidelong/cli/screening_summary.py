"""A screening in a few lines of the terminal."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from sidelong.cli.terminal import say, show_notes, show_table
from sidelong.report import overview, words

if TYPE_CHECKING:
    from sidelong.decide.findings import Findings

_MOST_PAIRS, _MOST_GROUPS = 15, 5


def show_screening(found: Findings, folder: Path) -> None:
    say(f"Screened {overview.scope(found)}.")
    say(f"\n{overview.headline(found)}.", style="bold")
    if found.pairs["flagged"].any():
        _show_pairs(found)
        _show_groups(found)
        say(f"\n{overview.CAUTION}")
    say(overview.promise(found.settings.alpha))
    if not found.blind:
        for sentence in overview.reach(found):
            say(sentence)
    if unusual := found.centres.filter("unusual")["centre"].to_list():
        say(f"More alike pairs than expected, which flags nobody, in: {words.some(unusual)}.")
    if found.notes:
        say()
        show_notes(found.notes)
    say(f"\nReport: {folder / 'report.html'}", style="bold")


def _show_pairs(found: Findings) -> None:
    pairs, names = overview.flagged_pairs(found), overview.flagged_names(found)
    say()
    show_table(
        ["Pair", "Same", "Same wrong", "By chance alone"],
        (
            [
                overview.both(pair, names),
                f"{pair['matches']} of {pair['both_answered']}",
                pair["shared_wrong"],
                words.one_in(pair["p_adjusted"]),
            ]
            for pair in pairs.head(_MOST_PAIRS).rows(named=True)
        ),
    )
    if pairs.height > _MOST_PAIRS:
        say(f" and {pairs.height - _MOST_PAIRS:,} more in pairs.csv")


def _show_groups(found: Findings) -> None:
    groups = overview.larger_groups(found)
    if groups:
        say()
    for members in groups[:_MOST_GROUPS]:
        title = words.group_title(members["kind"][0], members.height)
        say(f"{title}: {words.some(members['id'].to_list())}.")
    if len(groups) > _MOST_GROUPS:
        say(f"and {len(groups) - _MOST_GROUPS:,} more in groups.csv")
