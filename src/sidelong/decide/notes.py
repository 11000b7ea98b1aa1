"""Sentences on what a screening assumed, corrected or could not show."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import polars as pl

from sidelong.data.exam import Exam
from sidelong.decide.baseline import Baseline
from sidelong.decide.parts import sheet_numbers
from sidelong.decide.tables import IDENTICAL
from sidelong.decide.verdicts import HUGE_SET, Search
from sidelong.engine.search import MOST_LINKS
from sidelong.evidence.chance_level import BETTER_THAN_GUESSING
from sidelong.models.honest.sheets import MOST_OPTIONS

PATTERNED_ANSWERS = 8  # so many make somebody a habit responder
_NOTABLE_SET = 5


def on_blindness(identical_caught: float) -> Iterator[str]:
    if identical_caught >= 0.5:
        return
    sheets = "even identical sheets" if identical_caught < 0.05 else "most identical sheets"
    yield (
        f"This exam is too short or too easy, or has too few people, for {sheets} to be flagged. "
        '"Nobody flagged" does not mean that nobody copied.'
    )


def on_exam(exam: Exam, people: pl.DataFrame, pairs: pl.DataFrame) -> Iterator[str]:
    if exam.keys is None:
        yield (
            "There is no key, so scores, shared wrong answers and miskeys cannot be shown. What "
            "the ablest people chose was taken to be right; give the key before acting on a flag."
        )
    if wide := int((exam.option_counts > MOST_OPTIONS).sum()):
        yield (
            f"Items with more than {MOST_OPTIONS} different answers: {wide:,}. Only their "
            f"{MOST_OPTIONS} most common answers count as evidence."
        )
    if habitual := (people["patterned"] >= PATTERNED_ANSWERS).sum():
        yield (
            f"People who marked a pattern such as AAAA or ABCD on part of the sheet: {habitual:,}. "
            "They were compared, but following a pattern counts as no evidence."
        )
    if not pairs.filter("flagged", kind=IDENTICAL).is_empty():
        yield "Some flagged sheets are identical. Check that no sheet was scanned or entered twice."


def on_model(baseline: Baseline) -> Iterator[str]:
    for lesson in baseline.lessons:
        items = ", ".join(baseline.exam.items[item] for item in np.flatnonzero(lesson.sheet >= 0))
        yield (
            f"About {len(lesson.pupils):,} people share wrong answers to {items} and are "
            "otherwise no more alike than strangers, as if taught them. Those answers count as no "
            "evidence."
        )
    for excuse, people in baseline.rings.excused.items():
        yield f"About {people:,} people agree closely but were not taken for a ring: {excuse.value}"
    if baseline.rings.chance_level.order_unknown:
        yield (
            "The file does not say in which order the options stood, so habits such as always "
            "picking the first cannot be seen. Shared answers that are no better than guessing "
            "therefore count for little."
        )
    if left_out := len(baseline.eligible) - len(baseline.ordinary):
        yield f"The model was fitted without {left_out:,} people who share one set of answers."
    if baseline.inflation > 1:
        yield (
            "Ordinary pairs agree more than the model expects, so the test was made stricter: "
            f"log p-values were divided by {baseline.inflation:.2f}."
        )
    if baseline.group_inflation > baseline.inflation:
        yield (
            "Ordinary pairs from one group agree more than the model expects, as people taught "
            "together do. So sharing a group or a row makes a pair little or no easier to flag."
        )


def on_listing(search: Search, alpha: float) -> Iterator[str]:
    level, answers = search.baseline.rings.chance_level, search.baseline.evidence.sheets.answers
    flagged = search.verdicts.filter(pl.col("log_adjusted") <= np.log(alpha))
    better = np.minimum(*(level.log_p(answers[flagged[end].to_numpy()]) for end in "ab"))
    if level.able_class and (better >= BETTER_THAN_GUESSING).any():
        yield (
            "In some flagged pairs both people score no better than guessing. Check that they did "
            "not sit another version of the exam, whose key is different."
        )
    for twins in search.twins:
        first, second = search.baseline.exam.ids[twins[:2]]
        yield (
            f"{len(twins):,} sheets are identical. They were compared as one pair, '{first}' and "
            f"'{second}', and share its verdict."
        )
    sizes = np.bincount(sheet_numbers(search.baseline.exam))
    if _NOTABLE_SET <= sizes.max() <= HUGE_SET:
        yield (
            f"The largest set of identical sheets has {sizes.max()}. Being identical is no flag by "
            "itself, since perfect and nearly perfect sheets are."
        )
    if any(links and len(links.a) >= MOST_LINKS for links in (search.anywhere, search.together)):
        yield (
            f"Only the {MOST_LINKS:,} strongest pairs, and each person's strongest, are listed. "
            "Every flagged person is among the people and the groups."
        )
