"""Giving each option one spelling, however its choosers' cells were written."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np
lazy from bs4 import BeautifulSoup

from sidelong.readers.marks import are_decimals, as_marks
from sidelong.readers.sheets import NO_ANSWER, Dialect, Item, RawSheets
from sidelong.readers.words import tidy, whole

_MARKUP = re.compile(
    r"</?(p|div|span|br|em|strong|b|i|u|img|su[pb]|code|pre|font|a|li|[ou]l)\b[^<>]*>|&#?\w+;"
)
_PUNCTUATION = str.maketrans(
    "\u2010\u2011\u2013\u2014\u2212\u2018\u2019\u201c\u201d", "-----''\"\""
)


def without_html(text: str) -> str:
    """The words of an HTML fragment, keeping what tells options apart: pictures and powers."""
    if not _MARKUP.search(text):
        return tidy(text)
    page = BeautifulSoup(f"<div>{text.replace('<![', '&lt;![')}</div>", "html.parser")
    for tag in page.find_all(["img", "sup", "sub", "p", "br", "li"]):
        picture = f" [{tag.get('src') or tag.get('alt') or 'picture'}] "
        tag.insert_before({"img": picture, "sup": "^", "sub": "_"}.get(tag.name, " "))
    return tidy(page.get_text()) or tidy(text)


def tidied(sheets: RawSheets) -> RawSheets:
    clean = without_html if sheets.dialect.html else tidy
    items = [
        replace(item.relabelled(clean), key=item.key and item.key.map(clean))
        for item in sheets.items
    ]
    return replace(sheets, items=items)


def spelled_alike(sheets: RawSheets) -> RawSheets:
    items = []
    for item in sheets.items:
        spell = _spell_marks if item.marks else _text_speller(item, sheets.dialect)
        items.append(replace(item.relabelled(spell), spell=spell))
    return replace(sheets, items=items)


def choices_in(label: str, dialect: Dialect) -> frozenset[str]:
    return frozenset(filter(None, map(str.strip, re.split(dialect.joiner, label))))


def _spell_marks(label: str) -> str:
    return as_marks(label) or whole(label)


def _text_speller(item: Item, dialect: Dialect) -> Callable[[str], str]:
    def form(label: str) -> str:
        label = label.translate(_PUNCTUATION)
        if dialect.verbatim:
            return label
        # Case is all that tells the genotypes Aa and aa, or CO and Co, apart.
        return label if len(label) <= 2 and label.casefold() != "no" else whole(label).casefold()

    def as_set(label: str) -> Hashable:
        return choices_in(form(label), dialect) or label

    given = item.given
    identity = as_set if not are_decimals(given) and _is_select_all(item, as_set) else form
    commonest_last = sorted(given, key=lambda label: (given[label], label))
    exact = {identity(label): label for label in commonest_last}
    caseless = {identity(label.casefold()): label for label in commonest_last}

    def spell(label: str) -> str:
        if label in NO_ANSWER:
            return label
        found = exact.get(identity(label))
        if found is None and len(label) > 2:
            found = caseless.get(identity(label.casefold()))
        return label if found is None else found

    return spell


def _is_select_all(item: Item, as_set: Callable[[str], Hashable]) -> bool:
    """Whether order within an answer means nothing. It does in "1, 2, 3" against "3, 2, 1"."""
    spellings = defaultdict(list)
    for label in item.given:
        spellings[as_set(label)].append(label)
    sets = [each for each in spellings if isinstance(each, frozenset)]
    choices = set().union(*sets)
    if len(sets) < 2 or sum(map(len, sets)) == len(choices):
        return False
    if len(sets) == 2 and len(sets[0]) == len(sets[1]) and item.points is None:
        return False
    for labels in spellings.values():
        if item.points is not None and len(labels) > 1:
            theirs = [item.answers.each(label.__eq__, np.bool_) for label in labels]
            if len({float(np.median(np.nan_to_num(item.points[rows]))) for rows in theirs}) > 1:
                return False
    return True
