"""Finding the column of versions by what it holds, where its header does not tell."""

from dataclasses import replace

import numpy as np
import polars as pl

from sidelong.data.notes import Note
from sidelong.readers import versions
from sidelong.readers.key_rows import rows_of_keys
from sidelong.readers.keys import Key, version_label
from sidelong.readers.sheets import RawSheets, Request
from sidelong.readers.version_map import VersionMap

_SAMPLE = 2_000


def with_version_column(
    sheets: RawSheets, ids: pl.Series, key: Key | None, order: VersionMap | None, request: Request
) -> Request:
    """The request, naming the one column that holds the versions of the map, key or key rows."""
    people = sheets.people
    if request.version_column is not None or versions.version_column(people, request) is not None:
        return request
    given = list(order.placings if order else key.cells if key else ())
    is_key = rows_of_keys(sheets, ids, request)
    key_rows, sample = np.flatnonzero(is_key), np.flatnonzero(~is_key)[:_SAMPLE]
    found = []
    for place in range(len(people.header) if max(len(given), len(key_rows)) > 1 else 0):
        known = {*(given or map(version_label, people.peek(place, key_rows)))} - {""}
        if versions.names_versions(people.peek(place, sample), known):
            found.append(place)
    if len(found) != 1:
        return request
    request.notes.append(Note("versions.found_column", column=people.header[found[0]]))
    return replace(request, version_column=people.label(found[0]))
