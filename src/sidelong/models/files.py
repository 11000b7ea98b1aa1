"""Reading item parameters from a file."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.models.model import Floats, Model
lazy from sidelong.readers import read_table
lazy from sidelong.readers.table import Table

_ITEM = ("item", "item_id", "item_name", "question")
_A = ("a", "a1", "discrimination")
_B = ("b", "b1", "difficulty")
_C = ("c", "g", "guessing")
_LAYOUTS = Note("model.layouts")
_MOST_OPTIONS = 127


def read_model(path: Any) -> Model:
    """Read item parameters from a file or data frame, whose columns tell the kind of model.

    item, option, slope, intercept : nominal, with chances proportional to
        exp(intercept + slope * ability).
    item, b : Rasch. With a too, 2PL; with a and c, 3PL. P(right) is
        c + (1 - c) * logistic(a * (ability - b)), with no factor 1.7.
    As R's mirt writes coef(simplify = TRUE)$items: a1, d, g and u, where b is -d / a1; or a1,
        ak0, d0, ak1, d1 and so on, for the nominal model with the options 1, 2, ...
    """
    table = read_table(path, wanted=[*_ITEM, "option", "slope", "intercept", *_A, *_B])
    if table.find(*_ITEM) is None and table.header[:1] == ("",):  # R's and pandas' row names
        table = replace(table, header=("item", *table.header[1:]))
    if any(re.fullmatch(r"d\d*|ak\d+", name) for name in table.plain_header):
        table = _from_mirt(table)
    if (upper := table.find("u")) is not None:
        for index in np.flatnonzero(table.numbers(upper) != 1):
            raise table.error(int(index), "model.upper")
        table = table.without([upper])
    is_nominal = table.find("option") is not None
    needed = [_ITEM, ("slope",), ("intercept",)] if is_nominal else [_ITEM, _B]
    for names in needed:
        if table.find(*names) is None:
            raise SidelongError(
                "model.no_column", file=table.file, column=names[0], layouts=_LAYOUTS
            )
    if not len(table):
        raise SidelongError("model.no_items", file=table.file, layouts=_LAYOUTS)
    model = _nominal(table) if is_nominal else _right_wrong(table)
    known = needed + ([("option",)] if is_nominal else [(*_A, "slope"), _C])
    used = {table.find(*names) for names in known}
    notes = tuple(table.notes)
    if others := [name for column, name in enumerate(table.header) if name and column not in used]:
        notes += (Note("model.ignored_columns", file=table.file, model=model.name, columns=others),)
    return replace(model, notes=notes, sources=table.sources("model"))


def _from_mirt(table: Table) -> Table:
    """Slopes and intercepts as mirt has them, in the columns of a model file."""
    names = table.plain_header
    if table.find("a2") is not None or ("d" not in names and "ak0" not in names):
        if table.find(*_B) is not None:
            return table
        raise SidelongError("model.other_mirt_model", file=table.file)
    items, a = table.text(table.require(*_ITEM)), _numbers(table, *_A)
    if "ak0" not in names:
        for index in np.flatnonzero(a == 0):
            raise table.error(int(index), "model.flat")
        rest = table.without([table.find("d"), table.find(*_B)])
        b = pl.Series(-_numbers(table, "d") / a)
        return replace(rest, header=(*rest.header, "b"), columns=(*rest.columns, b))
    count = sum(bool(re.fullmatch(r"ak\d+", name)) for name in names)
    scores, intercepts = (
        np.column_stack([table.numbers(f"{stem}{n}", blanks=True) for n in range(count)])
        for stem in ("ak", "d")
    )
    item, option = np.nonzero(np.isfinite(scores))
    columns = option + 1, a[item] * scores[item, option], intercepts[item, option]
    return replace(
        table,
        header=("item", "option", "slope", "intercept"),
        columns=(items.gather(item), *map(pl.Series, columns)),
        rows=table.rows[item],
        notes=(*table.notes, Note("model.mirt_options", file=table.file)),
    )


def _nominal(table: Table) -> Model:
    rows = _names(table, item=_ITEM, option=("option",)).with_row_index()
    by_item = rows.group_by("item", maintain_order=True).all()
    width = max(map(len, by_item["index"]))
    if width > _MOST_OPTIONS:
        raise SidelongError("model.too_many_options", file=table.file, most=_MOST_OPTIONS)
    slope, intercept = _numbers(table, "slope"), _numbers(table, "intercept")
    slopes, intercepts = np.zeros((2, len(by_item), width))
    for item, places in enumerate(by_item["index"].to_list()):
        slopes[item, : len(places)] = slope[places]
        intercepts[item, : len(places)] = intercept[places]
    items, options = by_item["item"].to_list(), by_item["option"].to_list()
    return Model.nominal(slopes, intercepts, items=items, options=options)


def _right_wrong(table: Table) -> Model:
    items, b = _names(table, item=_ITEM)["item"].to_list(), _numbers(table, *_B)
    has_a, has_c = (table.find(*names) is not None for names in ((*_A, "slope"), _C))
    # mirt writes g = 0 for a model without guessing.
    has_c = has_c and (table.find("g") is None or bool(_numbers(table, *_C).any()))
    if not has_a and not has_c:
        return Model.rasch(b, items=items)
    a = _numbers(table, *_A, "slope")
    if not has_c:
        return Model.two_pl(a, b, items=items)
    c = _numbers(table, *_C)
    for index in np.flatnonzero((c < 0) | (c >= 1)):
        raise table.error(int(index), "model.bad_guessing", given=c[index])
    return Model.three_pl(a, b, c, items=items)


def _names(table: Table, **columns: tuple[str, ...]) -> pl.DataFrame:
    """The columns that say whose parameters a row holds."""
    rows = pl.DataFrame({name: table.text(table.require(*both)) for name, both in columns.items()})
    for name in columns:
        for index in rows[name].is_null().arg_true():
            raise table.error(index, "model.unnamed", what=name)
    for index in (~rows.to_struct().is_first_distinct()).arg_true():
        what = ", ".join(f"{name} {value}" for name, value in rows.row(index, named=True).items())
        raise table.error(index, "model.repeated", what=what)
    return rows


def _numbers(table: Table, *names: str) -> Floats:
    return table.numbers(table.require(*names))
