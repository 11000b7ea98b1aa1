"""The report on who did far better on a suspect part of an exam."""

from collections.abc import Sequence

import polars as pl

from sidelong.data.notes import Note
from sidelong.report import words
from sidelong.report.charts import gain_chart
from sidelong.report.pages import Cell, PageTable, chance_cell, notebook_view, page, render
from sidelong.report.provenance import Provenance
from sidelong.report.svg import Figure
from sidelong.wording.counting import people

CAUTION = "A flag says that a person did better on the suspect part than chance explains, not why."
_MOST_ROWS, _LEADS, _NOTEBOOK_ROWS = 2_000, 4, 20


def gain_page(
    table: pl.DataFrame, items: tuple[int, int], notes: Sequence[Note], run: Provenance
) -> str:
    """`items` counts those of the suspect and the secure part."""
    flagged = _flagged(table)
    body = render(
        "gain.html",
        headline=_headline(flagged),
        caution=CAUTION,
        tested=table["log10_p"].count(),
        items=items,
        flagged=flagged.height,
        leads=[
            (
                _title(row),
                row.get("centre"),
                _score(row, "suspect").text,
                _score(row, "secure").text,
                row["p_adjusted"],
            )
            for row in flagged.head(_LEADS).rows(named=True)
        ],
        table=_table(flagged.head(_MOST_ROWS)),
        figure=gain_figures(table).get("parts"),
        notes=notes,
        run=run,
    )
    return page(f"Sidelong report: {_headline(flagged)}", body, interactive=True)


def gain_figures(table: pl.DataFrame) -> dict[str, Figure]:
    return {"parts": gain_chart(table)} if table["suspect_right"].count() else {}


def gain_notebook_view(table: pl.DataFrame, notes: Sequence[Note]) -> str:
    flagged = _flagged(table)
    tables, figures = [_table(flagged.head(_NOTEBOOK_ROWS))], list(gain_figures(table).values())
    return notebook_view(_headline(flagged), [CAUTION, *notes], tables, figures)


def _flagged(table: pl.DataFrame) -> pl.DataFrame:
    return table.filter("flagged").sort("log10_p", "id")


def _headline(flagged: pl.DataFrame) -> str:
    if flagged.is_empty():
        return "Nobody is flagged for a gain"
    return f"{people(flagged.height)} flagged for a gain"


def _table(flagged: pl.DataFrame) -> PageTable:
    columns = {
        "Person": "id",
        "Room or centre": "text minor",
        "Suspect part": "number",
        "Secure part": "number",
    }
    return PageTable(
        columns | {"By chance alone": "", "Signed KL": "number minor"},
        [
            [
                Cell(row["id"], under=row.get("name"), names=True),
                Cell(row.get("centre"), names=True),
                *(_score(row, part) for part in ("suspect", "secure")),
                chance_cell(row["p_adjusted"], 1),
                Cell(f"{row['signed_kl']:.1f}", row["signed_kl"]),
            ]
            for row in flagged.rows(named=True)
        ],
    ).without_empty_columns()


def _title(row: dict[str, str]) -> str:
    return f"{row['name']} ({row['id']})" if row.get("name") not in (None, row["id"]) else row["id"]


def _score(row: dict[str, int | None], part: str) -> Cell:
    right, answered = row[f"{part}_right"], row[f"{part}_answered"]
    if right is None or not answered:
        return Cell("")
    return Cell(f"{right} of {answered}", right / answered, words.percent(right / answered))
