"""Changes from wrong to right, by person and by room."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from sidelong.compute.pairs import Rows
from sidelong.evidence.context import Paper
from sidelong.evidence.signs.common import Sign, either, log_common
from sidelong.models.model import Floats, Model
from sidelong.statistics.erasures import Erasures

_FIELDS = ("changed", "wrong_to_right", "expected", "variance")


def in_erasures(
    papers: Sequence[tuple[Paper, Model]], rooms: pl.Series | None
) -> tuple[list[Sign], dict[str, pl.DataFrame]]:
    """For the versions of one exam. Rows are the exam's, as are those of `rooms`."""
    parts = [Erasures.of(paper.exam, model) for paper, model in papers]
    found = Erasures(*(np.concatenate([getattr(part, name) for part in parts]) for name in _FIELDS))
    rows = np.concatenate([paper.rows for paper, _ in papers])
    count, index = found.wrong_to_right, found.index()
    rarity = either(log_common(index, standard=True), log_common(2 * np.sqrt(count + 0.375)))
    rarity[count <= found.expected] = 0
    signs = [Sign("erasures", rows, rarity, count, found.changed)]
    people = pl.DataFrame(
        {
            "id": pl.concat([paper.exam.ids for paper, _ in papers]),
            **{name: getattr(found, name) for name in _FIELDS[:3]},
            "index": pl.Series(index).fill_nan(None),
            "how_common": np.exp(rarity),
        }
    )
    tables = {"erasures": people.filter(pl.col("changed") > 0).sort("how_common", "id")}
    if rooms is not None and (rooms := rooms[rows]).drop_nulls().n_unique() > 1:
        room = rooms.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
        table = _by_room(found, room)
        gained = np.flatnonzero((room >= 0) & (count > found.expected))
        theirs = (table[name].to_numpy()[room[gained]] for name in ("wrong_to_right", "changed"))
        log_rooms = np.log(table["how_common"].to_numpy())
        signs.append(Sign("room_erasures", rows[gained], log_rooms[room[gained]], *theirs))
        table = table.select(rooms.drop_nulls().unique().sort().alias("centre"), pl.all())
        tables["room_erasures"] = table.sort("how_common", "centre")
    return signs, tables


def _by_room(found: Erasures, room: Rows) -> pl.DataFrame:
    people, changed, count, expected = _totals(found, room)
    # One person is not a room, so each room is judged without whoever mended most.
    order = np.lexsort((-found.wrong_to_right, room))
    rest = np.ones(len(room), dtype=np.bool_)
    rest[order[np.unique(room[order], return_index=True)[1]]] = False
    rarity = _against_others(Erasures(*(getattr(found, name) * rest for name in _FIELDS)), room)
    return pl.DataFrame(
        {
            "people": people.astype(np.int64),
            "changed": changed.astype(np.int64),
            "wrong_to_right": count.astype(np.int64),
            "expected": expected,
            "index": pl.Series(found.group_index(room)).fill_nan(None),
            "how_common": np.maximum(np.exp(rarity), 1e-300),
        }
    )


def _against_others(found: Erasures, room: Rows) -> Floats:
    """Honest changes mostly mend, so a room is held against the other rooms and not the model."""
    people, changed, count, expected = _totals(found, room)
    mending = np.quantile((count - expected) / np.maximum(changed, 1), 0.5, method="lower")
    index = replace(found, expected=found.expected + max(mending, 0) * found.changed)
    usual = np.quantile(count / people, 0.5, method="lower")
    spread = (found.wrong_to_right - (count / people)[room])[room >= 0].std()
    excess = (count - usual * people) / (max(spread, 0.5) * np.sqrt(people))
    # Two ordinary rooms more, so that one of very few is not its own measure.
    deviates = index.group_index(room), excess
    return either(*(log_common(x, np.append(x, [0, 0]), standard=True) for x in deviates))


def _totals(found: Erasures, room: Rows) -> list[np.ndarray]:
    """Each room's people, changes, changes to right, and those expected."""
    columns = np.ones(len(room)), found.changed, found.wrong_to_right, found.expected
    return [np.bincount(room[room >= 0], each[room >= 0]) for each in columns]
