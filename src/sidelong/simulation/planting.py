"""Planting known copying in any exam, real or simulated. The exam given is never changed."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from sidelong.data.arguments import check_share, one_of
from sidelong.data.errors import SidelongError
from sidelong.data.exam import NOT_SHOWN, Exam

PATTERNS = ("scattered", "run")
Rows = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Planted:
    """An exam with copying in it, and the truth.

    Attributes
    ----------
    exam : the exam after copying.
    copiers, sources : rows of the exam, pair by pair. The source of a leak is -1.
    copied : (copiers, items), true for the items copied.
    changed : how many of each copier's answers are different for it.
    pattern : "scattered", "run" or "leak".
    """

    exam: Exam
    copiers: Rows
    sources: Rows
    copied: NDArray[np.bool_]
    changed: NDArray[np.int64]
    pattern: str

    @property
    def truth(self) -> pl.DataFrame:
        """A row a copier: copier, source, items_copied, pattern, answers_changed, items."""
        counts = self.copied.sum(axis=1)
        pair, item = np.nonzero(self.copied)
        names = (
            pl.DataFrame({"pair": pair, "items": pl.Series(self.exam.items).gather(item)})
            .group_by("pair")
            .agg(pl.col("items").str.join(";"))
        )
        table = pl.DataFrame(
            {
                "pair": np.arange(len(counts)),
                "copier": self.exam.ids.gather(self.copiers),
                "source": self.exam.ids.gather(pl.Series(self.sources).replace(-1, None)),
                "items_copied": counts,
                "pattern": pl.Series([self.pattern] * len(counts), dtype=pl.String),
                "answers_changed": self.changed,
            }
        )
        return table.join(names, on="pair", how="left", maintain_order="left").drop("pair")


def plant_copying(
    exam: Exam,
    copiers: ArrayLike,
    sources: ArrayLike,
    *,
    share: float,
    pattern: str = "scattered",
    rng: np.random.Generator,
) -> Planted:
    """Let the person in each row of `copiers` copy from the matching row of `sources`.

    Each copies exactly round(share x items) of the items that both were shown: at random, or as
    one run in the order that the copier saw. Sources are read as they were before any copying,
    and a copier keeps their own answer where the source gave none.
    """
    check_share("share copied", share)
    pattern = one_of("pattern", pattern, PATTERNS)
    copiers, sources = np.asarray(copiers, dtype=np.int64), np.asarray(sources, dtype=np.int64)
    if copiers.shape != sources.shape or len(np.unique(copiers)) < len(copiers):
        raise SidelongError("simulation.one_source_each")
    if np.any(copiers == sources):
        raise SidelongError("simulation.own_source")
    theirs = exam.answers[sources]
    shared = (exam.answers[copiers] != NOT_SHOWN) & (theirs != NOT_SHOWN)
    counts = np.rint(share * shared.sum(axis=1)).astype(np.int64)
    if pattern == "scattered":
        copied = scattered_items(shared, counts, rng)
    else:
        copied = _run_of_items(shared, counts, _order_seen(exam, copiers), rng)
    return _overwrite(exam, copiers, sources, theirs, copied, pattern)


def random_pairs(
    exam: Exam,
    count: int,
    *,
    rng: np.random.Generator,
    may_copy: NDArray[np.bool_] | None = None,
    may_be_source: NDArray[np.bool_] | None = None,
) -> tuple[Rows, Rows]:
    """Rows of `count` copiers and of their sources. Nobody is in two pairs; a pair has one version.

    The masks, one entry a person, limit who is drawn for each role.
    """
    everybody = np.ones(exam.n_people, dtype=np.bool_)
    may_copy = everybody if may_copy is None else may_copy
    may_be_source = everybody if may_be_source is None else may_be_source
    version = np.zeros(exam.n_people, dtype=np.int32) if exam.version is None else exam.version
    shuffled = rng.permutation(exam.n_people)
    pairs = np.concatenate(
        [
            _pair_off(shuffled[version[shuffled] == number], may_copy, may_be_source, count)
            for number in np.unique(version)
        ]
    )
    if len(pairs) < count:
        raise SidelongError("simulation.too_few_pairs", count=len(pairs), wanted=count)
    place = np.argsort(shuffled)
    chosen = pairs[np.argsort(place[pairs[:, 0]])[:count]]
    return chosen[:, 0], chosen[:, 1]


def plant_pairs(
    exam: Exam, count: int, *, share: float, pattern: str = "scattered", rng: np.random.Generator
) -> Planted:
    """Plant copying in `count` disjoint random pairs, one member copying the other."""
    copiers, sources = random_pairs(exam, count, rng=rng)
    return plant_copying(exam, copiers, sources, share=share, pattern=pattern, rng=rng)


def plant_ring(
    exam: Exam, copiers: int, *, share: float, pattern: str = "scattered", rng: np.random.Generator
) -> Planted:
    """Let `copiers` people each copy their own random share of one further person's sheet."""
    members = rng.permutation(_classmates_of_somebody(exam, rng))[: copiers + 1]
    if not 0 < copiers < len(members):
        raise SidelongError("simulation.ring_too_large", count=exam.n_people, copiers=copiers)
    sources = np.full(copiers, members[0])
    return plant_copying(exam, members[1:], sources, share=share, pattern=pattern, rng=rng)


def plant_leak(
    exam: Exam, *, people: float, items: float, wrong: float, rng: np.random.Generator
) -> Planted:
    """Let a share of the `people` use one key to a share of the `items`, a share of it `wrong`.

    The key's wrong answers are distractors drawn by their popularity in this exam.
    """
    for name, share in (("people", people), ("items", items), ("wrong answers", wrong)):
        check_share(f"share of {name} in a leak", share)
    key = exam.key
    if key is None:
        raise SidelongError("simulation.leak_needs_key")
    leaked = rng.permutation(np.flatnonzero(key.any(axis=1)))[: round(items * exam.n_items)]
    sheet = key.argmax(axis=1).astype(np.int8)
    fallible = leaked[key[leaked].sum(axis=1) < exam.option_counts[leaked]]
    for item in fallible[: round(wrong * len(leaked))]:
        column, width = exam.answers[:, item], exam.option_counts[item]
        appeal = (np.bincount(column[column >= 0], minlength=width) + 0.5) * ~key[item, :width]
        sheet[item] = rng.choice(width, p=appeal / appeal.sum())
    users = rng.permutation(exam.n_people)[: round(people * exam.n_people)]
    copied = np.isin(np.arange(exam.n_items), leaked) & (exam.answers[users] != NOT_SHOWN)
    return _overwrite(exam, users, np.full(len(users), -1), sheet, copied, "leak")


def scattered_items(
    available: NDArray[np.bool_], counts: NDArray[np.int64], rng: np.random.Generator
) -> NDArray[np.bool_]:
    """For each row, a mask of `counts` of its available items, drawn at random."""
    order = rng.permuted(np.indices(available.shape, dtype=np.int32)[1], axis=1)
    return _stretch(available, order, np.zeros_like(counts), counts)


def _run_of_items(
    available: NDArray[np.bool_],
    counts: NDArray[np.int64],
    order: NDArray[np.integer],
    rng: np.random.Generator,
) -> NDArray[np.bool_]:
    return _stretch(available, order, rng.integers(available.sum(axis=1) - counts + 1), counts)


def _stretch(
    available: NDArray[np.bool_],
    order: NDArray[np.integer],
    skipped: NDArray[np.int64],
    counts: NDArray[np.int64],
) -> NDArray[np.bool_]:
    """Going through each row's available items in `order`, skip some and mark the next."""
    in_order = np.take_along_axis(available, order, axis=1)
    place = np.cumsum(in_order, axis=1, dtype=np.int32)
    inside = in_order & (place > skipped[:, None]) & (place <= (skipped + counts)[:, None])
    marked = np.empty_like(inside)
    np.put_along_axis(marked, order, inside, axis=1)
    return marked


def _order_seen(exam: Exam, rows: Rows) -> NDArray[np.integer]:
    if exam.booklets is None:
        return np.broadcast_to(np.arange(exam.n_items), (len(rows), exam.n_items))
    return exam.booklets.item_order[exam.booklets.of_person[rows]]


def _pair_off(
    people: Rows, may_copy: NDArray[np.bool_], may_be_source: NDArray[np.bool_], count: int
) -> Rows:
    """Up to `count` rows of (copier, source), taking people in order but leaving enough sources."""
    copy, source = may_copy[people], may_be_source[people]
    count = min(count, int(copy.sum()), int(source.sum()), int((copy | source).sum()) // 2)
    spare_source = np.cumsum(copy & source) <= source.sum() - count
    copiers = np.flatnonzero(copy & (~source | spare_source))[:count]
    source[copiers] = False
    return np.column_stack([people[copiers], people[source][::-1][:count]])


def _classmates_of_somebody(exam: Exam, rng: np.random.Generator) -> Rows:
    if exam.version is None:
        return np.arange(exam.n_people)
    return np.flatnonzero(exam.version == rng.choice(exam.version))


def _overwrite(
    exam: Exam,
    copiers: Rows,
    sources: Rows,
    sheets: NDArray[np.int8],
    copied: NDArray[np.bool_],
    pattern: str,
) -> Planted:
    own = exam.answers[copiers]
    answers = exam.answers.copy() if len(copiers) else exam.answers
    answers[copiers] = after = np.where(copied & (sheets >= 0), sheets, own)
    changed = (after != own).sum(axis=1)
    return Planted(replace(exam, answers=answers), copiers, sources, copied, changed, pattern)
