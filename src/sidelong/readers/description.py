"""How an exam was read, for its user to check."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from sidelong.data.exam import BLANK, NOT_SHOWN, Exam
from sidelong.readers.layout import Layout
from sidelong.wording.counting import counted

ITEM_HEADER = ("item", "options", "key", "right", "blank")


def overview(exam: Exam, layout: Layout | None = None) -> list[str]:
    lines = [
        f"Layout: {exam.layout}",
        f"People: {exam.n_people:,} ({listing(exam.ids.head(3))}{', ...' * (exam.n_people > 3)})",
        f"Items: {exam.n_items:,}",
    ]
    fewest, most = exam.option_counts.min(), exam.option_counts.max()
    lines.append(f"Options: {fewest if fewest == most else f'{fewest} to {most}'} an item")
    if exam.keys is None:
        lines.append("Key: none. Give one with --key, or nobody has a score.")
    else:
        scores = exam.scores
        lines.append(
            f"Key: {counted(int(exam.keys.any(axis=(0, 2)).sum()), 'item')} scored; scores run "
            f"from {scores.min()} to {scores.max()}, mean {scores.mean():.1f}"
        )
    if exam.version is not None:
        sizes = np.bincount(exam.version, minlength=len(exam.version_names))
        pairs = zip(exam.version_names, sizes, strict=True)
        lines.append(f"Versions: {listing(f'{name} ({size:,})' for name, size in pairs)}")
    if exam.times is not None:
        lines.append(f"Times: for {np.isfinite(exam.times).mean():.0%} of the answers")
    if exam.first_answers is not None:
        lines.append(f"First answers: {(exam.first_answers != exam.answers).sum():,} were changed")
    if exam.sittings is not None and len(stamps := pl.concat(exam.sittings).drop_nulls()):
        lines.append(f"Sat: from {stamps.min()!s} to {stamps.max()!s}")
    if layout is not None:
        parts = {
            "Encoding": layout.encoding,
            "Sheet": layout.sheet,
            "Id column": layout.id_column,
            "Version column": layout.version_column,
            "Key row": listing(layout.key_rows),
            "Columns of answers": listing(layout.item_columns),
        }
        lines += [f"{title}: {part}" for title, part in parts.items() if part]
    if exam.attributes is not None:
        lines.append(f"Other columns, not read as answers: {listing(exam.attributes.columns, 20)}")
    if exam.n_people < 3:
        lines.append("Screening needs at least 3 people.")
    return lines


def item_rows(exam: Exam) -> Iterator[tuple[str, ...]]:
    """A row an item, under ITEM_HEADER. Each version's key is shown in turn."""
    for place, (name, options) in enumerate(zip(exam.items, exam.options, strict=True)):
        answers = exam.answers[:, place]
        shown = max(int((answers != NOT_SHOWN).sum()), 1)
        keys = np.empty((0, 0), np.bool_) if exam.keys is None else exam.keys[:8, place]
        accepted = [" or ".join(listing([options[n]]) for n in np.flatnonzero(key)) for key in keys]
        yield (
            listing([name]),
            listing(options, 8),
            " / ".join(each or "-" for each in accepted),
            f"{exam.right[:, place].sum() / shown:.0%}" if any(accepted) else "",
            f"{(answers == BLANK).sum() / shown:.0%}",
        )


def listing(things: Iterable[object], most: int = 6) -> str:
    """The first few things, each cut to fit a table's cell."""
    names = [name if len(name) <= 50 else name[:47] + "..." for name in map(str, things)]
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
