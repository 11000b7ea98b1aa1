"""What a screening found, in the sentences that the page and the terminal share."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sidelong.data.exam import NOT_SHOWN, Exam
from sidelong.decide.findings import Findings
from sidelong.report import words
from sidelong.wording import listing
from sidelong.wording.counting import counted, people

CAUTION = (
    "A flag says that sheets agree more than chance explains. It does not say who copied, "
    "or that anybody did."
)
_WHERE = {
    "side by side": "from the next seat",
    "next row": "from the next row",
    "same time": "from somebody working at the same time",
    "same group": "within a room or group",
    "anywhere": "from anybody else",
}
_SAMPLED_SHEETS, _LONGEST_ID_SHOWN, _MOST_EXAMS_TOLD = 1_000, 30, 8


class Lead(NamedTuple):
    """A flagged pair, a larger group, or people flagged one by one."""

    members: pl.DataFrame
    pair: dict[str, Any] | None  # of a group of two
    who: str
    what: str
    where: str
    chance: float
    whose: str  # what the chance is that of
    strongest_pair: float | None = None  # in a group, if it is rarer than the group


def flagged_pairs(found: Findings) -> pl.DataFrame:
    """The flagged pairs, numbered from 1 as in the report."""
    return found.pairs.filter("flagged").with_row_index("number", 1)


def flagged_people(found: Findings) -> pl.DataFrame:
    """The rows of `groups`, with each person's name, where it is not their id, and centre.

    `alone` marks those who are flagged on their own sheet, as against a posted one. Its chance
    then stands in `pair_p_adjusted`, since it also explains why they resemble each other.
    """
    about = found.people.filter("flagged").select(
        "id", "centre", name=pl.when(pl.col("name") != pl.col("id")).then("name")
    )
    own = pl.coalesce("sheet_p_adjusted", "pair_p_adjusted")
    table = found.groups.join(about, on="id", how="left", maintain_order="left")
    return table.with_columns(alone=pl.col("sheet_p_adjusted").is_not_null(), pair_p_adjusted=own)


def larger_groups(found: Findings) -> list[pl.DataFrame]:
    """The members of each group of three or more linked people, strongest group first."""
    rings = flagged_people(found).filter(pl.col("size") > 2, pl.col("kind").is_in(words.LINKED))
    return rings.partition_by("group")


def titles(members: pl.DataFrame) -> list[str]:
    """Names with their ids, but for ids as long as an e-mail address."""
    return [
        f"{name} ({id_})" if name and len(id_) <= _LONGEST_ID_SHOWN else name or id_
        for id_, name in members["id", "name"].rows()
    ]


def leads(found: Findings, most: int) -> Iterator[Lead]:
    pairs = flagged_pairs(found)
    for members in flagged_people(found).filter(pl.col("group") <= most).partition_by("group"):
        group, kind = members["group", "kind"].row(0)
        own, shared = members["pair_p_adjusted", "group_p_adjusted"].min().row(0)
        where = listing(members["centre"].drop_nulls().unique(maintain_order=True).to_list(), 3)
        if members.height == 2 and kind in words.LINKED:
            pair = pairs.filter(group=group).row(0, named=True)
            if pair["p_adjusted"] <= found.settings.alpha:
                who, what = " and ".join(titles(members)), _agreement(found, pair)
                yield Lead(members, pair, who, what, where, own, "the pair")
                continue
        who, what = words.group_title(kind, members.height), listing(titles(members), 6)
        whose = "its most alike pair" if kind in words.LINKED else "the strongest"
        chance = (
            (own, whose) if shared is None or kind not in words.LINKED else (shared, "the group")
        )
        rarer = own is not None and own < chance[0] and chance[0] > words.RAREST
        yield Lead(members, None, who, what, where, *chance, own if rarer else None)


def _agreement(found: Findings, pair: dict[str, Any]) -> str:
    same = f"{pair['matches']} of {pair['both_answered']}"
    if pair["kind"] == "printed letters":
        return f"Same printed letter at {same} places, on different versions"
    terms = words.terms(found.course.exams)
    what = terms.answer
    if pair["rests_on"] == "course":
        exams = found.details["pair_exams"].filter(id_a=pair["id_a"], id_b=pair["id_b"])
        if exams["by_letters"].any():
            return f"Same {what} or printed letter on {same} items"
    wrong = f", {pair['shared_wrong']} of them {terms.wrong}" if pair["shared_wrong"] else ""
    run = f"; {pair['longest_run']} in one run" if pair["kind"] == "run" else ""
    return f"Same {what} on {same} items{wrong}{run}"


def unit(found: Findings) -> str:
    return words.unit(len(found.course.exams))


def scope(found: Findings) -> str:
    exams = found.course.exams
    sizes = [
        people(len(found.course.ids)),
        *[counted(len(exams), "exam")] * (len(exams) > 1),
        counted(sum(exam.n_items for exam in exams), "item"),
    ]
    return f"{', '.join(sizes)}, {counted(found.pairs_compared, 'pair')} compared"


def headline(found: Findings) -> str:
    pairs, flagged = int(found.pairs["flagged"].sum()), found.groups.height
    if pairs and found.groups["kind"].is_in(words.LINKED).all():
        return f"{counted(pairs, 'pair')} flagged, involving {people(flagged)}"
    if flagged:
        return f"{people(flagged)} flagged"
    if found.blind:
        return f"Nobody is flagged, but this {unit(found)} could hardly show copying"
    return "Nobody is flagged"


def promise(found: Findings) -> str:
    return (
        f"If everybody worked alone, the chance of any flag in the whole {unit(found)} is at most "
        f"{100 * found.settings.alpha:g}%."
    )


def in_sentences(found: Findings) -> list[str]:
    said = [f"{headline(found)}.", f"{scope(found)}.", promise(found), CAUTION]
    return [*said, *reach(found), *found.notes]


def reach(found: Findings) -> list[str]:
    """What could have been missed, in answers. Of several versions, the least sensitive speaks."""
    exams, rows = found.course.exams, found.sensitivity
    whole = rows.filter(pl.col("exam").is_null())
    if whole.height or len(exams) == 1:
        return _missed(whole, sum(map(items_each, exams)))
    # Where nothing adds up over a course, each exam speaks for itself.
    sentences = [
        f"In {exam.name}: {sentence}"
        for exam in exams[:_MOST_EXAMS_TOLD]
        for sentence in _missed(rows.filter(exam=exam.name), items_each(exam))
    ]
    if (more := len(exams) - _MOST_EXAMS_TOLD) > 0:
        sentences.append(f"For the other {counted(more, 'exam')}, see the report's “Exam by exam”.")
    return sentences


def _missed(sensitivity: pl.DataFrame, items: int) -> list[str]:
    least = least_sensitive(sensitivity, "placement")
    sentences = []
    for placement, scattered, run in least.rows():
        where = "" if least.height == 1 else f" {_WHERE.get(placement, placement)}"
        if scattered is None:
            sentences.append(
                f"Copying{where} would usually be missed, even of all {items} answers."
            )
            continue
        spread, in_run = round(scattered * items), None if run is None else round(run * items)
        shorter = f" (fewer than {in_run}, if in one run)" if in_run and in_run < spread else ""
        sentences.append(
            f"Copying fewer than {spread} of the {items} answers{where} would usually be "
            f"missed{shorter}."
        )
    return sentences


def least_sensitive(sensitivity: pl.DataFrame, *by: str) -> pl.DataFrame:
    return sensitivity.group_by(by, maintain_order=True).agg(
        pl.when(share.null_count() == 0).then(share.max())
        for share in (pl.col("scattered_share"), pl.col("run_share"))
    )


def items_each(exam: Exam) -> int:
    """How many items a typical person was shown."""
    sample = exam.answers[:: max(exam.n_people // _SAMPLED_SHEETS, 1)]
    return int(np.median((sample != NOT_SHOWN).sum(axis=1)))


def centres(found: Findings) -> pl.DataFrame:
    """Every room or centre with its number of `flagged` people; those with any come first."""
    counts = (
        found.people.drop_nulls("centre")
        .group_by("centre")
        .agg(pl.col("flagged").sum(), everybody=pl.len())
    )
    ranked = found.centres.drop("people").with_row_index("rank")
    return counts.join(ranked, on="centre", how="left").sort(
        "flagged", "rank", "centre", descending=[True, False, False], nulls_last=True
    )
