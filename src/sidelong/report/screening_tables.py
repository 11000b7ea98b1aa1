"""The tables of the report. Each is cut to a length that a browser handles at ease."""

from __future__ import annotations

from collections.abc import Container, Sequence

import polars as pl

from sidelong.decide.findings import Findings
from sidelong.decide.notes import PATTERNED_ANSWERS
from sidelong.report import cases, overview, words
from sidelong.report.pages import Cell, Table, chance_cell

MOST_PAIRS, MOST_GROUPS, MOST_CENTRES, MOST_MEMBERS, MOST_OTHER_ROWS = 2_000, 200, 200, 100, 50
_PLACEMENTS = {"next row": "in adjoining rows", "same group": "same room or group"}


def pair_table(found: Findings, paged: Container[int] = (), most: int = MOST_PAIRS) -> Table:
    """Flagged pairs. Those whose numbers are in `paged` link to their pages."""
    pairs = cases.most_telling(found, most).sort("number")
    names = overview.flagged_names(found)
    columns = {
        "Pair": "minor",
        "One sheet": "id",
        "The other": "id",
        "Same": "number",
        "Same wrong": "number minor",
        "By chance alone": "",
        "Pattern": "minor",
        "Group": "number minor",
        "": "",
    }
    rows: list[Sequence[Cell]] = []
    for pair in pairs.rows(named=True):
        number, placement = pair["number"], pair["placement"]
        rows.append(
            [
                Cell(number),
                *(Cell(pair[end], under=names.get(pair[end])) for end in ("id_a", "id_b")),
                Cell(
                    f"{pair['matches']} of {pair['both_answered']}",
                    pair["matches"],
                    f"{pair['expected_matches']:.0f} expected",
                ),
                Cell(pair["shared_wrong"]),
                chance_cell(pair["p_adjusted"], number),
                Cell(
                    words.kind_of_agreement(pair["kind"]),
                    under=_PLACEMENTS.get(placement, placement),
                ),
                Cell(pair["group"]),
                Cell("Open", link=f"#pair-{number}") if number in paged else Cell(""),
            ]
        )
    return Table(columns, rows)


def group_table(found: Findings) -> Table:
    rows: list[Sequence[Cell]] = []
    for members in overview.larger_groups(found)[:MOST_GROUPS]:
        group, _, size, kind, p_adjusted = members["group", "id", "size", "kind", "p_adjusted"].row(
            0
        )
        rows.append(
            [
                Cell(group),
                Cell(words.group_title(kind, size), size),
                Cell(words.some(members["id"].to_list(), MOST_MEMBERS)),
                chance_cell(p_adjusted, group),
                chance_cell(members["p_adjusted"][-1], members["p_adjusted"][-1]),
            ]
        )
    columns = {"Group": "", "What": "", "Members": "members"}
    return Table(columns | {"Strongest link": "minor", "Least linked member": "minor"}, rows)


def centre_table(found: Findings) -> Table:
    flagged = dict(found.people.group_by("centre").agg(pl.col("flagged").sum()).rows())
    columns = {"Room or centre": "id", "People": "number minor", "Flagged people": "number"}
    columns |= {"Alike pairs": "number", "Expected": "number", "Verdict": ""}
    return Table(
        columns,
        [
            [
                Cell(centre["centre"]),
                Cell(f"{centre['people']:,}", centre["people"]),
                Cell(flagged.get(centre["centre"], 0)),
                Cell(centre["alike_pairs"]),
                Cell(words.amount(centre["expected"]), centre["expected"]),
                Cell("Unusual", rank, words.one_in(centre["p_adjusted"]))
                if centre["unusual"]
                else Cell("within chance", rank),
            ]
            for rank, centre in enumerate(found.centres.head(MOST_CENTRES).rows(named=True))
        ],
    )


def strength_table(strengths: pl.DataFrame) -> Table:
    scale = pl.col("pairs") / pl.col("pairs_examined")
    whole = strengths.filter(pl.col("log10_p") % 1 == 0)
    rows = whole.select("log10_p", pl.col("observed", "expected") * scale, scale > 1).rows()
    return Table(
        {"As alike as": "", "Found": "number", "Expected": "number"},
        [
            [
                Cell(f"1 honest pair in {10 ** -int(power):,}"),
                Cell(f"{'about ' * sampled}{observed:,.0f}"),
                Cell(words.amount(expected)),
            ]
            for power, observed, expected, sampled in rows
        ],
    )


def miskey_table(found: Findings) -> Table:
    return Table(
        {"Item": "id", "Key": "id", "Behaves like the key": "id"},
        [
            [
                Cell(item["item"], under=item["version"] and f"version {item['version']}"),
                Cell(item["key"], under=f"chosen by {words.percent(item['share_right'])}"),
                Cell(item["rival"], under=f"chosen by {words.percent(item['rival_share'])}"),
            ]
            for item in found.items.filter("likely_miskey").head(MOST_OTHER_ROWS).rows(named=True)
        ],
    )


def habit_responders(found: Findings) -> list[str]:
    habitual = found.people.filter(pl.col("patterned") >= PATTERNED_ANSWERS)
    return habitual.sort("patterned", "id", descending=[True, False])["id"].to_list()
