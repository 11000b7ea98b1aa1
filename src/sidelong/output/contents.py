"""What goes into a file."""

import hashlib
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

Content = str | bytes | pl.DataFrame | Callable[[Path], object]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def spreadsheet_safe(table: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text and headings that a spreadsheet would run as formulas."""
    headings = _defused(pl.DataFrame({"name": table.columns}, {"name": pl.String}))["name"]
    return _defused(table).rename(dict(zip(table.columns, headings, strict=True)))


def json_text(value: Any) -> str:
    """Strict JSON, in which a table is a list of rows and a number that is not finite is null."""
    return json.dumps(_plain(value), indent=1, ensure_ascii=False, default=str) + "\n"


def write_content(path: Path, content: Content) -> None:
    if isinstance(content, pl.DataFrame):
        spreadsheet_safe(content).write_csv(path)
    elif callable(content):
        content(path)
    else:
        path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


def _defused(table: pl.DataFrame) -> pl.DataFrame:
    text = pl.col(pl.String)
    formula = text.str.contains(r"^\s*[=+\-@]") & ~text.str.contains(r"^[+-]?[\d.]*$")
    return table.with_columns(pl.when(formula).then("'" + text).otherwise(text).name.keep())


def _plain(value: Any) -> Any:
    if isinstance(value, pl.DataFrame):
        value = value.to_dicts()
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
