"""The cases of a screening: every flagged person, group and pair."""

from collections.abc import Iterator
from functools import cached_property

import polars as pl
from markupsafe import Markup

from sidelong.decide.findings import Findings
from sidelong.models import Model
from sidelong.report import overview
from sidelong.report.addresses import Addresses, has_file, linked
from sidelong.report.case_page import IndexValue, case_body, case_title
from sidelong.report.cases import Case, Copy, Link, Records
from sidelong.report.pages import page
from sidelong.report.provenance import Provenance
from sidelong.statistics.pairs import INDICES
from sidelong.statistics.pairs.prepared import index_columns

MOST_PEOPLE, MOST_GROUPS, MOST_PAIRS = 500, 200, 200
_MOST_DRAWN_LINKS = 5_000
# The indices that programmes most often cite. Others appear where the screening was asked for them.
_ON_EVERY_PAGE = ("omega", "gbt", "m4", "k", "k1", "k2", "s1", "s2")

Page = tuple[str, Markup]  # a title and a body


class Casebook:
    """`asked` are people whose files are wanted even if there are too many to write all."""

    def __init__(
        self,
        found: Findings,
        model: Model | str | None,
        run: Provenance,
        asked: tuple[str, ...] = (),
    ) -> None:
        self.found, self._model = found, model
        self.records = Records(
            found.course,
            found.settings,
            run,
            found.pairs_compared,
            found.details,
            found.notes,
            frozenset(found.items.filter("likely_miskey")["item"]),
            dict(found.people.filter("flagged")["id", "centre"].rows()),
        )
        # The groups take turns, so that a large ring hides nobody else.
        in_turn = found.groups.sort(pl.int_range(pl.len()).over("group"), "group")["id"]
        self.people = list(dict.fromkeys([*in_turn.head(MOST_PEOPLE), *asked]))
        self.addresses = Addresses(self.people)
        self._pairs = overview.flagged_pairs(found)
        self._group_of = dict(found.groups["id", "group"].rows())
        self.records.locate(list(self._group_of))

    def person(self, id_: str, copy: Copy) -> Page:
        theirs = self._pairs.filter((pl.col("id_a") == id_) | (pl.col("id_b") == id_))
        return self._page((id_,), theirs, self._group_of[id_], copy)

    def group(self, number: int, copy: Copy) -> Page:
        ids = tuple(self._groups[number]["id"])
        return self._page(ids, self._pairs.filter(group=number), number, copy)

    def groups_with_files(self) -> list[int]:
        return [number for number, rows in self._groups.items() if has_file(rows)][:MOST_GROUPS]

    def pairs(self, copy: Copy) -> Iterator[tuple[int, Page]]:
        """Each pair's number and page, the most telling first."""
        pairs = most_telling(self.found, MOST_PAIRS)
        missing = [name for name in _ON_EVERY_PAGE if name not in pairs.columns]
        if pairs.height and missing and len(self.found.course.exams) == 1:
            exam = self.found.course.exams[0]
            a, b = (self.records.rows(0, pairs[end].to_list()) for end in ("id_a", "id_b"))
            pairs = pairs.hstack(index_columns(exam, a, b, missing, self._model))
        for pair in pairs.rows(named=True):
            link, group = Link.of(pair), pair["group"]
            case = Case(self.records, link[:2], [link], self._groups[group], copy)
            values = [
                IndexValue(n, pair[n], pair.get(f"{n}_log10_p")) for n in INDICES if n in pair
            ]
            known = values if any(value.statistic is not None for value in values) else []
            body = case_body(case, shared=self._shared(group), indices=known)
            yield pair["number"], (case_title(case), body)

    def _page(self, ids: tuple[str, ...], pairs: pl.DataFrame, group: int, copy: Copy) -> Page:
        strongest = pairs.sort("p_adjusted", "number").head(_MOST_DRAWN_LINKS)
        links = [Link.of(row) for row in strongest.rows(named=True)]
        case = Case(self.records, ids, links, self._groups[group], copy, of_group=len(ids) > 1)
        body = case_body(case, shared=self._shared(group), addresses=self.addresses)
        return case_title(case), body

    def _shared(self, group: int) -> pl.DataFrame:
        return self.found.shared_sheets.filter(group=group)

    @cached_property
    def _groups(self) -> dict[int, pl.DataFrame]:
        groups = overview.flagged_people(self.found).partition_by("group")
        return {rows["group"][0]: rows for rows in groups}


def alone(shown: Page) -> str:
    """A whole file without links to others."""
    return page(shown[0], linked(shown[1]))


def most_telling(found: Findings, most: int) -> pl.DataFrame:
    """Flagged pairs, taken from the groups in turn so that a large ring hides no other pair."""
    pairs = overview.flagged_pairs(found)
    ends = pairs.unpivot(["id_a", "id_b"], index="number")
    strongest_of_somebody = ends.group_by("value").agg(pl.col("number").min())["number"]
    repeats = ~pl.col("number").is_in(strongest_of_somebody.implode())
    return pairs.sort(repeats, pl.col("number").rank().over("group"), "number").head(most)
