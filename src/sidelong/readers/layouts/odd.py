"""Questions that differ between sheets, yet must not split the class into versions."""

from dataclasses import replace

import numpy as np
import polars as pl

from sidelong.data.notes import Note
from sidelong.readers import headers
from sidelong.readers.layouts.roles import UNANSWERED, unordered
from sidelong.readers.sheets import UNSEEN, Item, RawSheets, Request
from sidelong.readers.words import tidy

# Fewer people than this to each set of numbers leave nothing to compare.
_FEWEST_A_VARIANT = 5


def comparable(entries: pl.DataFrame, worded: bool, request: Request) -> pl.DataFrame:
    """Without matching questions, and those in which each person has numbers of their own.

    `entries` are those of `by_question`, with the `text` of the question or else of its key.
    """
    pairs = r"\} -> \{" if worded else r" -> .*; .* -> "
    matching = pl.col("text").str.contains(pairs)
    template = pl.col("question").str.replace_all(r"-?\d+([.,]\d+)?", "#")
    variants = pl.col("question").n_unique()
    typed = pl.col("answer").str.contains(r"^\s*(-|-?\d.*)?$").mean() > 0.8
    typed &= ~pl.col("question").str.contains(";").any()
    rare = pl.len() < _FEWEST_A_VARIANT * variants
    once_each = pl.col("sheet").is_unique().all()
    only_an_id = pl.col("template") == "#"
    calculated = ((variants > 2) & once_each & (rare | (typed & worded))).over("template")
    entries = entries.with_columns(template=template)
    for code, left in (("matching", matching), ("calculated", calculated & ~only_an_id)):
        gone = entries.select(left).to_series()
        if gone.any():
            names = entries.filter(gone).group_by("template").agg(pl.col("name").min())["name"]
            request.notes.append(Note(f"left_out.{code}", items=names.unique().sort()))
            entries = entries.filter(~gone)
    return entries


def with_settled_keys(sheets: RawSheets, request: Request) -> RawSheets:
    """Where the rows give an item several keys, and that is no sign of another paper."""
    keys = [
        sorted({unordered(key): key for key in item.key.used if unordered(key)}.values())
        if item.key
        else []
        for item in sheets.items
    ]
    several = [place for place, theirs in enumerate(keys) if len(theirs) > 1]
    version = sheets.people.find(*headers.VERSION)
    stated = version is not None and sheets.people.text(version).drop_nulls().n_unique() > 1
    # An online export names the question itself; on paper, a version differs in many keys.
    if not several or not (
        sheets.dialect.verbatim or (10 * len(several) <= len(keys) and not stated)
    ):
        return sheets
    items: list[Item] = []
    for item, theirs in zip(sheets.items, keys, strict=True):
        if len(theirs) < 2:
            items.append(item)
        elif sheets.dialect.verbatim:
            items.append(_with_one_key(item, theirs, request))
        else:
            request.notes.append(Note("exports.split_by_key", items=[item.name], count=len(theirs)))
            items += [_under_key(item, key, n + 1) for n, key in enumerate(theirs)]
    return replace(sheets, items=items)


def _with_one_key(item: Item, keys: list[str], request: Request) -> Item:
    """Each of the keys is right. True and false in two languages become one pair of options."""
    assert item.key is not None
    rows = [item.key.each(key.__eq__, np.bool_) for key in keys]
    wrong = [
        {label for label in item.take(theirs).given if not UNANSWERED.fullmatch(label)} - {key}
        for key, theirs in zip(keys, rows, strict=True)
    ]
    everyone = np.ones(len(item.answers.codes), dtype=np.bool_)
    others = sorted(set().union(*wrong))
    if max(map(len, wrong)) > 1 or set(others) & set(keys) or sum(map(len, wrong)) > len(others):
        return replace(item, key=item.key.put(everyone, " | ".join(map(tidy, keys))))
    request.notes.append(Note("exports.two_languages", items=[item.name]))
    usual = int(np.argmax([theirs.sum() for theirs in rows]))
    same = dict.fromkeys(keys, keys[usual]) | dict.fromkeys(
        others, min(wrong[usual] or others or [""])
    )
    item = item.relabelled(lambda label: same.get(label, label))
    return replace(item, key=item.answers.put(everyone, keys[usual]))


def _under_key(item: Item, key: str, number: int) -> Item:
    assert item.key is not None
    others = item.key.each(lambda label: unordered(label) != unordered(key), np.bool_)
    answers = item.answers.put(others, UNSEEN)
    return replace(
        item.unmarked(others), name=f"{item.name} ({number})", answers=answers, column=None
    )
