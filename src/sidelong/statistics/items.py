"""Classical item statistics, and items whose key is probably wrong."""

from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.exam import NOT_SHOWN, Exam, check_exam
from sidelong.data.notes import Note
lazy from sidelong.models.kernels import tally

Floats = NDArray[np.float64]

# How a right key usually leads a distractor, and how much that varies between items:
# in correlation with the other items' score, and in the log of the number of choosers.
_CORRELATION_LEAD, _CORRELATION_SD = 0.4, 0.18
_POPULARITY_LEAD, _POPULARITY_SD = 2.0, 1.4
_LOG_ODDS_FOR_MISKEY = 5.0
_MOST_NOTES = 5

_SCHEMA = {
    "version": pl.String,
    "item": pl.String,
    "key": pl.String,
    "people": pl.Int64,
    "share_right": pl.Float64,
    "share_blank": pl.Float64,
    "discrimination": pl.Float64,
    "rival": pl.String,
    "rival_share": pl.Float64,
    "rival_discrimination": pl.Float64,
    "likely_miskey": pl.Boolean,
}


def item_table(
    exam: Exam, trusted: NDArray[np.bool_] | None = None
) -> tuple[pl.DataFrame, tuple[Note, ...]]:
    """One row an item of each version, and notes on the likely miskeys.

    `discrimination` is the correlation of a right answer with the score on the other items.
    `rival` is the unaccepted option that looks most like a key; where the item has no key, it
    is the most popular option. Empty sheets are left out. An item is a likely miskey only if the
    `trusted` people, by default all, say so too.
    """
    check_exam(exam)
    table = _all_versions(exam)
    if trusted is not None and not trusted.all():
        answers = np.where(trusted[:, None], exam.answers, np.int8(NOT_SHOWN))
        theirs = _all_versions(replace(exam, answers=answers))
        agreed = theirs["likely_miskey"] & (theirs["rival"] == table["rival"]).fill_null(False)
        table = table.with_columns(likely_miskey=pl.col("likely_miskey") & agreed)
    return table, _notes(table.filter("likely_miskey"))


def _all_versions(exam: Exam) -> pl.DataFrame:
    return pl.concat(
        _one_version(part, None if exam.version is None else part.version_names[0])
        for _, part in exam.by_version()
    )


def _one_version(exam: Exam, version: str | None) -> pl.DataFrame:
    offered = np.arange(exam.option_counts.max()) < exam.option_counts[:, None]
    key = np.zeros_like(offered) if exam.key is None else exam.key
    answers = np.ascontiguousarray(exam.answers)
    powers = np.vander(exam.scores, 3, increasing=True) * (answers.max(axis=1) >= 0)[:, None]
    # The count, summed score and summed square of each option's choosers, and of all shown it.
    choosers, shown = np.zeros((*key.shape, 3)), np.zeros((len(key), 1, 3))
    tally(answers, powers.astype(float), choosers)
    tally(-(answers == NOT_SHOWN).view(np.int8), powers.astype(float), shown)
    right = (choosers * key[..., None]).sum(axis=1, keepdims=True)
    people, counts, n_right = shown[..., 0], choosers[..., 0], right[..., 0]

    with np.errstate(divide="ignore", invalid="ignore"):
        mean = (shown[..., 1] - n_right) / people
        variance = (shown[..., 2] - 2 * right[..., 1] + n_right) / people - mean**2

        def correlation(count: Floats, rest_total: Floats) -> Floats:
            spread = count * (people - count) * variance
            return np.where(spread > 1e-9, (rest_total - count * mean) / np.sqrt(spread), np.nan)

        of_key = correlation(n_right, right[..., 1] - n_right)
        of_option = correlation(counts, choosers[..., 1])
        evidence = _miskey_evidence(of_option, of_key, counts, n_right, people)
        scored = key.sum(axis=1, keepdims=True) > 0
        evidence = np.where(~key & (counts > 0), np.where(scored, evidence, counts), -np.inf)
        items, rival = np.arange(len(key)), evidence.argmax(axis=1)
        strength = evidence[items, rival]
        has_rival, scored = np.isfinite(strength), scored[:, 0]
        columns = [
            [version] * len(key),
            exam.items,
            ["|".join(compress(*pair)) or None for pair in zip(exam.options, key, strict=True)],
            people[:, 0].astype(np.int64),
            np.where(scored, (n_right / people)[:, 0], np.nan),
            1 - counts.sum(axis=1) / people[:, 0],
            of_key[:, 0],
            [exam.options[item][rival[item]] if has_rival[item] else None for item in items],
            np.where(has_rival, (counts / people)[items, rival], np.nan),
            np.where(has_rival, of_option[items, rival], np.nan),
            scored & (strength > _LOG_ODDS_FOR_MISKEY) & (not exam.right_wrong and not exam.marks),
        ]
    return pl.DataFrame(dict(zip(_SCHEMA, columns, strict=True)), schema=_SCHEMA).fill_nan(None)


def _miskey_evidence(
    of_option: Floats, of_key: Floats, counts: Floats, n_right: Floats, people: Floats
) -> Floats:
    """The log likelihood ratio for each option and the key having changed places."""
    correlation = np.nan_to_num(of_option) - np.nan_to_num(of_key)
    popularity = np.log((counts + 0.5) / (n_right + 0.5))
    popularity_noise = 1 / (counts + 1) + 1 / (n_right + 1)
    return 2 * (
        _CORRELATION_LEAD * correlation / (_CORRELATION_SD**2 + 3 / people)
        + _POPULARITY_LEAD * popularity / (_POPULARITY_SD**2 + popularity_noise)
    )


def _notes(miskeys: pl.DataFrame) -> tuple[Note, ...]:
    if len(miskeys) > _MOST_NOTES:
        return (Note("screening.many_miskeys", items=miskeys["item"].unique(maintain_order=True)),)
    facts = miskeys.select("item", "version", "rival", "rival_share", "key", "share_right")
    return tuple(
        Note(
            "screening.miskey_in_version" if row["version"] else "screening.miskey",
            items=[row.pop("item")],
            **row,
        )
        for row in facts.rows(named=True)
    )
