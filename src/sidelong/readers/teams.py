"""People who were allowed to work together."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam, Source
from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.people import clean_ids
from sidelong.readers.rosters import listed_people, rows_of, side_table, unmatched
from sidelong.readers.tables.frames import cell_text, is_frame
from sidelong.readers.words import match_names

_TEAM = ("team", "group", "teamid", "groupid", "teamname", "groupname", "pair")
_MEMBER = ("id_a", "id_b", "id1", "id2", "member1", "member2", "student1", "student2")


def with_teams(exam: Exam, teams: Any) -> Exam:
    """The exam with teams from a column, a table, a mapping of id to team, or lists of ids."""
    notes: list[Note] = []
    sources: tuple[Source, ...] = ()
    columns = [] if exam.attributes is None else exam.attributes.columns
    place = match_names([teams], columns)[0] if isinstance(teams, str) else None
    if exam.attributes is not None and place is not None:
        rows, labels = np.arange(exam.n_people), exam.attributes.to_series(place)
    elif isinstance(teams, str | os.PathLike) or (
        is_frame(teams) and not isinstance(teams, Mapping)
    ):
        table = side_table(exam, teams, (*_TEAM, *_MEMBER), headerless=True)
        sources = table.sources("teams")
        if table.find(*headers.IDENTITY) is not None:
            table, rows, notes = listed_people(table, exam.ids)
            labels = table.text(table.require(*_TEAM))
        else:
            table = table.without([table.find(*_TEAM)])
            members = [clean_ids(table, place) for place in range(len(table.header))]
            pairs = [
                (p, int(n)) for ids in members for p, n in zip(ids, table.rows, strict=True) if p
            ]
            rows, labels, notes = _from_pairs(exam, pairs, table.name)
    else:
        if isinstance(teams, Mapping):
            pairs = list(teams.items())
        else:
            pairs = [(person, n) for n, team in enumerate(teams, 1) for person in team]
        rows, labels, notes = _from_pairs(exam, pairs, "the teams")
    listed = pl.DataFrame(
        {"row": rows, "team": labels.str.to_lowercase().str.replace_all(r"\s+", " ")}
    )
    listed = listed.filter(~pl.col("team").is_in(["", "-", "na", "none"])).unique().sort("row")
    twice = listed.filter(pl.col("row").is_duplicated())["row"]
    if len(twice):
        raise SidelongError("rosters.two_teams", people=[exam.ids[twice[0]]])
    listed = listed.filter(pl.col("team").is_duplicated())
    if listed.is_empty():
        raise SidelongError("rosters.no_team")
    numbers = np.full(exam.n_people, -1, dtype=np.int32)
    numbers[listed["row"].to_numpy()] = listed["team"].rank("dense").to_numpy() - 1
    notes.append(
        Note("rosters.teams", people=exam.ids.filter(numbers >= 0), teams=int(numbers.max()) + 1)
    )
    if exam.teams is not None:
        namesakes = (numbers < 0) & (exam.teams >= 0)
        numbers[namesakes] = exam.teams[namesakes] + numbers.max() + 1
    return replace(exam, teams=numbers, notes=(*exam.notes, *notes), sources=exam.sources + sources)


def _from_pairs(
    exam: Exam, pairs: list[tuple[Any, Any]], name: str
) -> tuple[np.ndarray, pl.Series, list[Note]]:
    ids, labels = (pl.Series([cell_text(p[n]) for p in pairs], dtype=pl.String) for n in (0, 1))
    rows = rows_of(ids, exam)
    notes = unmatched(rows, labels.to_numpy(), exam.ids, name)
    return rows[rows >= 0], labels.filter(rows >= 0), notes
