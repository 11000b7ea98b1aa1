"""The tables of the report. Each is cut to a length that a browser handles at ease."""

from collections.abc import Container, Sequence

import polars as pl

from sidelong.decide.findings import Findings
from sidelong.decide.notes import PATTERNED_ANSWERS
from sidelong.report import overview, words
from sidelong.report.addresses import Addresses
from sidelong.report.casebook import most_telling
from sidelong.report.pages import Cell, PageTable, chance_cell
from sidelong.wording import listing

MOST_ROWS, MOST_GROUPS, MOST_CENTRES, MOST_MEMBERS, MOST_OTHER_ROWS = 2_000, 200, 200, 12, 50
_PLACEMENTS = {"next row": "in adjoining rows", "same group": "same room or group"}
_LONGEST_TEXT = 100


def people_table(found: Findings, addresses: Addresses) -> PageTable:
    flagged, alpha, among = overview.flagged_people(found), found.settings.alpha, _among(found)
    shown = flagged.with_row_index().sort(pl.int_range(pl.len()).over("group"), "group")
    rows: list[Sequence[Cell]] = [
        [
            Cell(row["id"], under=row["name"], link=addresses.person(row["id"]), names=True),
            Cell(row["centre"], names=True),
            Cell(row["group"], under=words.group_title(row["kind"], row["size"])),
            chance_cell(row["pair_p_adjusted"], alpha, among),
            chance_cell(row["group_p_adjusted"], alpha, among),
        ]
        for row in shown.head(MOST_ROWS).sort("index").rows(named=True)
    ]
    columns = {"Person": "id", "Room or centre": "text", "Group": "minor"}
    return PageTable(
        columns | {"On their own": "", "With the group": ""}, rows
    ).without_empty_columns()


def pair_table(found: Findings, paged: Container[int] = (), most: int = MOST_ROWS) -> PageTable:
    """Flagged pairs. Those whose numbers are in `paged` link to their pages."""
    names = dict(overview.flagged_people(found)["id", "name"].rows())
    columns = {"Pair": "open", "One sheet": "id", "The other": "id", "Same": "number minor"}
    wrong = f"Same {words.terms(found.course.exams).wrong}"
    columns |= {wrong: "number minor", "The pair alone": "", "Its group": "minor"}
    rows: list[Sequence[Cell]] = []
    for pair in most_telling(found, most).sort("number").rows(named=True):
        number, placement, expected = pair["number"], pair["placement"], pair["expected_matches"]
        rows.append(
            [
                Cell(f"Open {number}", number, link=f"case:pair-{number}")
                if number in paged
                else Cell(number, number),
                *(Cell(pair[end], under=names[pair[end]], names=True) for end in ("id_a", "id_b")),
                Cell(
                    f"{pair['matches']} of {pair['both_answered']}",
                    pair["matches"],
                    None if expected is None else f"{expected:.0f} expected",
                ),
                Cell(pair["shared_wrong"]),
                *(
                    chance_cell(pair[name], found.settings.alpha, _among(found))
                    for name in ("p_adjusted", "group_p_adjusted")
                ),
                Cell(
                    words.kind_of_agreement(pair["kind"]),
                    under=_PLACEMENTS.get(placement, placement),
                ),
            ]
        )
    return PageTable(columns | {"Pattern": "minor"}, rows).without_empty_columns()


def group_table(found: Findings, addresses: Addresses) -> PageTable:
    rows: list[Sequence[Cell]] = []
    for members in overview.larger_groups(found)[:MOST_GROUPS]:
        group, size, kind = members["group", "size", "kind"].row(0)
        chances = members["group_p_adjusted", "pair_p_adjusted"].min().row(0)
        centres = members["centre"].drop_nulls().unique(maintain_order=True).to_list()
        rows.append(
            [
                Cell(
                    f"Group {group}", group, words.group_title(kind, size), addresses.group(members)
                ),
                Cell(listing(overview.titles(members), MOST_MEMBERS)),
                Cell(listing(centres, MOST_MEMBERS)),
                *(chance_cell(p, found.settings.alpha, _among(found)) for p in chances),
            ]
        )
    columns = {"Case file": "open", "Members": "members", "Rooms or centres": "text minor"}
    columns |= {"The group": "minor", "Its most alike pair": "minor"}
    return PageTable(columns, rows).without_empty_columns()


def review_table(found: Findings) -> PageTable:
    """People who are worth a look and are not flagged."""
    listed = found.people.filter(~pl.col("flagged")).drop_nulls("review_rank")
    rows = listed.sort("review_rank").head(MOST_CENTRES).rows(named=True)
    return PageTable(
        {"Rank": "", "Person": "id", "Room or centre": "text minor", "Why": "members"},
        [
            [
                Cell(row["review_rank"], row["review_rank"]),
                Cell(
                    row["id"], under=row["name"] if row["name"] != row["id"] else None, names=True
                ),
                Cell(row["centre"], names=True),
                Cell(row["reasons"]),
            ]
            for row in rows
        ],
    ).without_empty_columns()


def centre_table(found: Findings) -> PageTable:
    """Every place with a flagged person, then the most unusual of the others."""
    centres = overview.centres(found)
    rows: list[Sequence[Cell]] = []
    for centre in centres.head(max(MOST_CENTRES, int((centres["flagged"] > 0).sum()))).rows(
        named=True
    ):
        flagged, people, expected = centre["flagged"], centre["everybody"], centre["expected"]
        chance = centre["p_adjusted"]
        verdict = Cell("" if flagged or chance is None else "nothing unusual", 2)
        if centre["unusual"]:
            verdict = Cell("Many alike pairs", chance, words.one_in(chance, _among(found)))
        elif flagged:
            verdict = Cell("Has flagged people", 1)
        rows.append(
            [
                Cell(centre["centre"], names=True),
                Cell(f"{flagged:,} of {people:,}", flagged),
                Cell(centre["alike_pairs"]),
                Cell(None) if expected is None else Cell(words.amount(expected), expected),
                verdict,
            ]
        )
    columns = {"Room or centre": "id", "Flagged people": "number", "Alike pairs": "number minor"}
    return PageTable(columns | {"Expected": "number minor", "Remark": ""}, rows)


def strength_table(strengths: pl.DataFrame) -> PageTable:
    scale = pl.col("pairs") / pl.col("pairs_examined")
    whole = strengths.filter(pl.col("log10_p") % 1 == 0)
    rows = whole.select("log10_p", pl.col("observed", "expected") * scale, scale > 1).rows()
    return PageTable(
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


def miskey_table(found: Findings) -> PageTable:
    def short(text: str) -> str:
        return words.shortened(text, _LONGEST_TEXT)

    return PageTable(
        {"Item": "text", "Key": "text", "Behaves like the key": "text"},
        [
            [
                Cell(short(item["item"]), under=words.paper(item["exam"], item["version"])),
                Cell(short(item["key"]), under=f"chosen by {words.percent(item['share_right'])}"),
                Cell(short(item["rival"]), under=f"chosen by {words.percent(item['rival_share'])}"),
            ]
            for item in found.items.filter("likely_miskey").head(MOST_OTHER_ROWS).rows(named=True)
        ],
    )


def habit_responders(found: Findings) -> list[str]:
    habitual = found.people.filter(pl.col("patterned") >= PATTERNED_ANSWERS)
    return habitual.sort("patterned", "id", descending=[True, False])["id"].to_list()


def _among(found: Findings) -> str:
    return f"{overview.unit(found)}s"
