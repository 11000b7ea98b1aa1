"""Replacing ids and names by codes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl

from sidelong.data.exam import Exam, Source
from sidelong.decide.findings import Findings

Found = TypeVar("Found", bound=Findings)

# Notes put people's ids in single quotes, and may cut a long one short.
_QUOTED = r"(?<!\w)'.+?(?:'(?!\w)|\.\.\.)"


class Aliases:
    """A code for each person of an exam.

    The codes are shuffled by a digest of who gave which answers. So one exam always gets the
    same codes, and neither a class list nor the shared results reveal whose they are.
    """

    def __init__(self, exam: Exam, sources: Iterable[Source]) -> None:
        self.real_sources = tuple(sources)
        by_id = exam.ids.arg_sort().to_numpy()
        ids = exam.ids.gather(by_id)
        digest = sha256(ids.str.join("\n").item().encode() + exam.answers[by_id].tobytes())
        numbers = np.random.default_rng(int.from_bytes(digest.digest())).permutation(len(ids)) + 1
        codes = "P" + pl.Series(numbers).cast(pl.String).str.zfill(max(len(str(len(ids))), 3))
        known = (
            None if exam.attributes is None else exam.attributes.get_column("name", default=None)
        )
        self.mapping = (
            pl.DataFrame({"code": codes, "id": ids})
            .with_columns(name=pl.lit(None, pl.String) if known is None else known.gather(by_id))
            .sort("code")
        )
        self._exam = exam

    def codes(self, ids: pl.Series) -> pl.Series:
        return ids.replace_strict(self.mapping["id"], self.mapping["code"], return_dtype=pl.String)

    def code(self, id_: str) -> str:
        return self.codes(pl.Series([id_])).item()

    def table(self, table: pl.DataFrame, *columns: str) -> pl.DataFrame:
        return table.with_columns(self.codes(table[name]).alias(name) for name in columns)

    def notes(self, notes: Iterable[str]) -> tuple[str, ...]:
        """The notes with codes for ids and plain names for files. Other quoted text is hidden."""
        notes, exam = list(notes), self._exam
        named = self.mapping.filter(
            pl.lit("\n".join(notes)).str.contains(pl.col("id"), literal=True)
        )
        exact = {f"'{id_}'": f"'{code}'" for code, id_, _ in named.rows()}
        exact |= {each.path.name: _plain(each).path.name for each in self.real_sources}
        harmless = {*exam.items, *exam.version_names, *(o for each in exam.options for o in each)}
        pattern = "|".join([*map(re.escape, sorted(exact, key=len, reverse=True)), _QUOTED])

        def hidden(found: re.Match[str]) -> str:
            return exact.get(found[0], found[0] if found[0][1:-1] in harmless else "'…'")

        return tuple(re.sub(pattern, hidden, note) for note in notes)

    def exam(self, exam: Exam) -> Exam:
        """The exam, or a part of it, without anything that describes a person but their seat."""
        return replace(
            exam,
            ids=self.codes(exam.ids),
            attributes=None,
            layout=self.notes([exam.layout])[0],
            notes=self.notes(exam.notes),
            sources=plain_sources(exam.sources),
        )

    def findings(self, found: Found) -> Found:
        pairs = self.table(found.pairs, "id_a", "id_b")
        # The order within a pair, like the order of rows, would betray that of the real ids.
        swap = pl.col("id_a") > pl.col("id_b")
        pairs = pairs.with_columns(
            pl.when(swap).then(f"{what}_{other}").otherwise(f"{what}_{own}").alias(f"{what}_{own}")
            for what in ("id", "score")
            for own, other in ("ab", "ba")
        )
        people = self.table(found.people, "id").with_columns(name=pl.lit(None, pl.String))
        return replace(
            found,
            exam=self.exam(found.exam),
            pairs=pairs,
            people=people.sort("id"),
            groups=self.table(found.groups, "id").sort("group", "p_adjusted", "id"),
            notes=self.notes(found.notes),
        )


def plain_sources(sources: Iterable[Source]) -> tuple[Source, ...]:
    """A file's name can hold a person's. Its checksum still identifies it."""
    return tuple(map(_plain, sources))


def _plain(source: Source) -> Source:
    return replace(source, path=Path(source.role.replace(" ", "-") + source.path.suffix))
