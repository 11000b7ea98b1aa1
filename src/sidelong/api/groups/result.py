"""The result of a group method."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from sidelong.data.exam import Source
from sidelong.output import Content, write_files
from sidelong.report.provenance import Provenance
from sidelong.version import __version__

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Groups:
    """What a group method found. docs/group-methods.md explains the columns.

    Attributes
    ----------
    groups : a row a cluster, or a row for each of the user's groups; strongest first.
    people : a row a person, in the exam's order, with `id`, `group` and `flagged`.
    pairs : the links of the clusters, or suspects with their likeliest sources. None for centres.
    notes : sentences on what was assumed or left out.
    """

    method: str
    groups: pl.DataFrame
    people: pl.DataFrame
    pairs: pl.DataFrame | None
    settings: dict[str, Any]
    notes: tuple[str, ...]
    sources: tuple[Source, ...]

    def __repr__(self) -> str:
        groups, people = (table["flagged"].sum() for table in (self.groups, self.people))
        return f"<Groups by {self.method}: {groups:,} groups and {people:,} people flagged>"

    def save(self, folder: Path | str) -> Path:
        """Write the tables and the settings, in files whose names begin with the method's."""
        summary = {
            "format_version": FORMAT_VERSION,
            "sidelong_version": __version__,
            "method": self.method,
            "settings": self.settings,
            "inputs": Provenance(None, self.sources, {}, anonymized=False).inputs,
            "notes": self.notes,
        }
        tables = {"groups": self.groups, "people": self.people, "pairs": self.pairs}
        files: dict[str, Content] = {
            f"{self.method}_{name}.csv": table
            for name, table in tables.items()
            if table is not None
        }
        files[f"{self.method}.json"] = json.dumps(summary, indent=1, ensure_ascii=False) + "\n"
        inputs = [source.path for source in self.sources]
        return write_files(folder, files, kind=self.method, inputs=inputs)
