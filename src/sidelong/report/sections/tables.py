"""A section that is sentences, each followed by a table."""

from collections.abc import Iterable

from sidelong.report.pages import PageTable, Section, render

Block = tuple[str, PageTable | None]


def section_of(
    anchor: str, title: str, blocks: Iterable[Block], *, folded: bool = False
) -> Section | None:
    """Long tables are `folded` in a report, but not in a case file, which must print whole."""
    shown = [(sentence, table and table.without_empty_columns()) for sentence, table in blocks]
    return (
        Section(anchor, title, render("sections/tables.html", blocks=shown, folded=folded))
        if shown
        else None
    )
