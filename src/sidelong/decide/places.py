"""From an exam's groups, seats, sittings and teams to the rule for who is compared."""

import numpy as np
import polars as pl

from sidelong.compute.pairs import Rows
from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.decide.same_time import at_the_same_time
from sidelong.engine.comparisons import AROUND, BESIDE, SAME_TIME, Comparisons

_STEPS = {BESIDE: [(0, 1)], AROUND: [(1, -1), (1, 0), (1, 1)]}


def comparisons_of(exam: Exam, labels: pl.Series | None, within: bool) -> Comparisons:
    groups = None
    if labels is not None:
        groups = labels.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
    near = {}
    if exam.seats is not None:
        near = {name: _seated_apart_by(exam.seats, steps) for name, steps in _STEPS.items()}
    if exam.sittings is not None and len((pairs := at_the_same_time(exam.sittings))[0]):
        near[SAME_TIME] = pairs
    teams = () if exam.teams is None else (exam.teams.astype(np.int64),)
    return Comparisons(exam.n_people, groups, within, teams, near)


def group_labels(exam: Exam, column: str | None) -> pl.Series | None:
    """Each person's group: the named column, or else the room of their seat."""
    if column is None:
        rooms = None if exam.seats is None else exam.seats["room"]
        return rooms if rooms is not None and rooms.drop_nulls().n_unique() > 1 else None
    known = [] if exam.attributes is None else exam.attributes.columns
    matching = [name for name in known if name.strip().casefold() == column.strip().casefold()]
    if exam.attributes is None or not matching:
        code = "screening.no_such_column" if known else "screening.no_columns"
        raise SidelongError(code, column=column, known=known)
    labels = exam.attributes[matching[0]].cast(pl.String).str.strip_chars().replace("", None)
    # "Room A" and "room a" are one room, under its first spelling in alphabetical order.
    spelling = pl.col("label").min().over(pl.col("label").str.to_lowercase())
    return labels.to_frame("label").select(spelling)["label"]


def _seated_apart_by(seats: pl.DataFrame, steps: list[tuple[int, int]]) -> tuple[Rows, Rows]:
    """Neighbouring pairs. Rows or seats that a whole room leaves empty are not a distance."""
    place = pl.col("row", "seat")
    seated = (
        seats.select(pl.col("room").fill_null(""), place)
        .with_row_index("person")
        .drop_nulls()
        .with_columns(place.rank("dense").over("room").cast(pl.Int64))
    )
    pairs = pl.concat(
        seated.with_columns(pl.col("row") + rows, pl.col("seat") + across)
        .join(seated, on=["room", "row", "seat"])
        .select(a=pl.min_horizontal("^person.*$"), b=pl.max_horizontal("^person.*$"))
        for rows, across in steps
    ).sort("a", "b")
    return pairs["a"].to_numpy().astype(np.int64), pairs["b"].to_numpy().astype(np.int64)
