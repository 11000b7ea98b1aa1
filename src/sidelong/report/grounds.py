"""What a case file says was found, with the one figure that applies, and what that rests on."""

from collections.abc import Iterator
from typing import NamedTuple

from sidelong.report import words
from sidelong.report.cases import Case, recorded_version
from sidelong.report.sheets import SAME_WRONG
from sidelong.report.side_by_side import COURSE, LATER_ATTEMPT, SideBySide
from sidelong.statistics.pairs import INDICES
from sidelong.wording import listing
from sidelong.wording.counting import counted

_IF_ALONE = "If everybody works alone, how often does {} of this size show {}?"
_ALONE = {
    "posted": (
        "This sheet follows answers that were in circulation more closely than chance explains.",
        "anybody who follows those answers as closely",
    ),
    "gain": (
        "This person did better on the suspect items than their other answers explain.",
        "anybody with such a gain",
    ),
}
_MOST_REFILED = 50
_OTHERWISE_ALONE = "This sheet stands out more than chance explains.", "such a sheet"


class Finding(NamedTuple):
    statement: str
    question: str
    chance: str
    asides: list[str]


def finding(case: Case) -> Finding | None:
    if case.group is None:
        return _named_pair(case)
    alpha, size = case.records.settings.alpha, case.group.height
    unit = words.unit(len(case.course.exams))
    own, shared = _chances(case)
    asides = [f"A chance of {100 * alpha:g}% or less raises a flag."]
    if decider := case.records.settings.decide_by:
        asides.append(
            f"It was judged by {INDICES[decider].title}, against a limited number of simulated "
            "exams, and may be rarer."
        )
    sheets = "These two sheets" if len(case.subjects) == 2 else "This sheet and another"
    if case.alone:
        (statement, what), chance = _ALONE.get(case.group["kind"][0], _OTHERWISE_ALONE), own
        if case.of_group:
            statement = "These people are listed for one reason, and may never have met."
            asides.insert(0, "This is the strongest. Each person's own file has their chance.")
    elif case.of_group:
        statement = f"These {size:,} sheets are joined by agreement that chance does not explain."
        what, chance = ("such a group", shared) if shared else ("its most alike pair", own)
        asides.insert(0, "The evidence differs from member to member: see each one's own file.")
    elif shared is not None and shared <= alpha and (own > alpha or not case.link):
        statement = (
            f"{'These two sheets belong' if len(case.subjects) == 2 else 'This sheet belongs'} to "
            f"a group of {size:,} who share more answers than chance explains."
        )
        what, chance = "such a group, with a member who fits it as well", shared
        alone = "No pair with this person would be flagged by itself."
        if len(case.subjects) == 2:
            rarity = words.one_in(own, f"honest {unit}s")
            alone = f"The pair alone would not be flagged: such a pair is {rarity}."
        elif own <= alpha:
            alone = "The sheet also agrees beyond chance with other members', taken one by one."
        asides.insert(0, f"This is the group's chance. {alone}")
    else:
        statement, what, chance = f"{sheets} agree more than chance explains.", "such a pair", own
        if size > 2:
            asides.insert(0, f"This is the pair's own chance. It is part of a group of {size:,}.")
    question = _IF_ALONE.format("a course" if unit == "course" else "an exam", what)
    return Finding(statement, question, words.one_in(chance, f"{unit}s"), asides)


def _chances(case: Case) -> tuple[float, float | None]:
    """The chance of the pair or the person alone, and that of their group."""
    assert case.group is not None
    if case.is_pair and case.link:
        return case.link.p_adjusted, case.link.group_p_adjusted
    rows = case.group.filter(case.group["id"].is_in(case.subjects))
    own, shared = rows["pair_p_adjusted", "group_p_adjusted"].min().row(0)
    return 1.0 if own is None else own, shared


def refiled(case: Case) -> Iterator[str]:
    """Sheets that were weighed as another version than the one on record."""
    for id_ in case.ids[:_MOST_REFILED]:
        for exam, row, *_ in case.records.sheets_of(id_).values():
            if exam.filing is None:
                continue
            version, recorded, score = exam.filing[
                "version", "recorded_version", "recorded_score"
            ].row(row)
            if recorded != version:
                on_record = f"is on record as version {recorded}, on which it scores {score}"
                where = f" in {exam.name}" if len(case.course.exams) > 1 else ""
                yield (
                    f"The sheet of {case.call(id_)}{where} "
                    f"{on_record if recorded else 'has no version on record'}. It was weighed as "
                    f"version {version}, on which it scores {exam.scores[row]}."
                )


def _named_pair(case: Case) -> Finding | None:
    if (link := case.link) is None:
        return None
    return Finding(
        "How alike these two sheets are, and how often that happens by chance.",
        NAMED_BEFOREHAND,
        words.one_in(10**link.log10_p, "honest pairs"),
        list(after_searching(case)),
    )


NAMED_BEFOREHAND = (
    "If the pair was named before anybody saw the answers, say by a proctor, this agreement is:"
)


def after_searching(case: Case) -> Iterator[str]:
    """The chances that apply to a pair whom nobody named beforehand."""
    assert case.link is not None
    among = f"honest {words.unit(len(case.course.exams))}s"
    yield (
        "That does not apply if it was found by looking through the answers "
        f"({counted(case.records.pairs_compared, 'pair')}). Then it is "
        f"{words.one_in(case.link.p_adjusted, among)}."
    )
    if (shared := case.link.group_p_adjusted) is not None:
        yield f"Both also fit a larger group, which as a whole is {words.one_in(shared, among)}."


def rests_on(case: Case, pairs: list[SideBySide], shared: list[SideBySide]) -> Iterator[str]:
    link = case.link
    if case.alone:
        yield (
            "Each sheet was tested by itself, against what is shown below. People who used the "
            "same answers also resemble each other, which is no further evidence."
        )
    if shared and (link is None or link.p_adjusted > case.records.settings.alpha):
        yield from _on_group(case, shared)
    if link is not None and link.kind == LATER_ATTEMPT:
        yield "At least one of the two sheets that agree is a later attempt at the exam."
    if link is None or not pairs:
        return
    matches, compared = _counts(pairs)
    telling = case.group is not None or 10**link.log10_p <= case.records.settings.alpha
    two = (
        f"This sheet and that of {case.title(case.ids[1])}"
        if len(case.subjects) == 1
        else "The sheets"
    )
    lettered = [pair for pair in pairs if pair.printed]
    mixed = 0 < len(lettered) < len(pairs)
    what = words.terms(pair.exam for pair in pairs).answer + " or printed letter" * mixed
    same = f"{two} have the same {what} on {matches} of the {compared} items that both answered"
    if link.kind in ("ring", "leak") and case.group is not None:
        yield f"{same}. The two may be linked only through other members, and may never have met."
    elif link.kind in INDICES:
        yield f"{same}. The published index {INDICES[link.kind].title} decided."
    elif mixed:
        yield f"{same}."
        yield from _on_both_ways(lettered, [pair for pair in pairs if not pair.printed], telling)
    elif lettered:
        if any(len({*map(recorded_version, pair.sheets)}) > 1 for pair in pairs):
            yield "The two are on record with different versions, whose questions differ by line."
        yield (
            f"They marked the same printed letter on {matches} of the {compared} lines that both "
            "filled in. It is those letters that count."
        )
        yield from _on_run(pairs, least=10)
    elif link.rests_on == "run" and matches < compared and telling:
        yield from _on_run(pairs, least=0, reason=True)
        yield f"{same}. The run counts for more than that total does."
    else:
        yield f"{same}{', so they are identical' if link.kind == 'identical' else ''}."
        yield from _on_wrong(pairs, telling)
    if link.kind == "times":
        yield "The two also spent alike times on those items, and that adds to the evidence."
    if link.rests_on == COURSE:
        yield f"The evidence is gathered over the {len(pairs)} exams in which they were compared."
    elif len(pairs) > 1:
        yield f"These counts cover {len(pairs)} exams, but the chance rests on the strongest alone."
    elif len(case.course.exams) > 1:
        yield f"These counts and the chance rest on {_names(pairs)} alone."
    if shared and len(case.subjects) == 1 and (chance := _chances(case)[1]) is not None:
        among = f"{words.unit(len(case.course.exams))}s"
        yield f"Apart from this pair, the sheet fits a group that is {words.one_in(chance, among)}."
    if link.placement and case.group is not None:
        yield (
            f"The two {words.sat(link.placement)}. Such pairs are few, so less agreement "
            "flags them than would flag strangers. Being near is no evidence by itself."
        )


def _counts(pairs: list[SideBySide]) -> tuple[int, int]:
    return sum(pair.matches for pair in pairs), sum(pair.compared for pair in pairs)


def _names(pairs: list[SideBySide]) -> str:
    return listing([pair.heading for pair in pairs])


def _on_both_ways(
    lettered: list[SideBySide], others: list[SideBySide], telling: bool
) -> Iterator[str]:
    matches, compared = _counts(lettered)
    yield (
        f"In {_names(lettered)} their papers differed, and it is the printed letters that count: "
        f"they marked the same one on {matches} of {compared} lines."
    )
    matches, compared = _counts(others)
    answer = words.terms(pair.exam for pair in others).answer
    on_rest = f"In {_names(others)} they have the same {answer} on {matches} of {compared} items."
    yield " ".join([on_rest, *_on_wrong(others, telling)])


def _on_run(pairs: list[SideBySide], least: int, reason: bool = False) -> Iterator[str]:
    pair = max(pairs, key=lambda each: len(each.runs[0]))
    if len(run := pair.runs[0]) <= least:
        return
    wrong = sum(pair.answers[place].agreement == SAME_WRONG for place in run)
    terms = words.terms([pair.exam])
    yield (
        f"{'The reason is' if reason else 'There is'} one unbroken run: the same {terms.answer} on "
        f"{len(run)} items in a row, from item {pair.label(run[0])} to item {pair.label(run[-1])}"
        f"{f' of {pair.exam.name}' if len(pairs) > 1 else ''}"
        f"{' in the order shown' if pair.exam.booklets and not pair.printed else ''}"
        f"{f', {wrong} of them {terms.wrong}' if wrong and not pair.printed else ''}."
    )


def _on_wrong(pairs: list[SideBySide], telling: bool) -> Iterator[str]:
    keyed, terms = any(pair.keyed for pair in pairs), words.terms(pair.exam for pair in pairs)
    rare = sorted((row for pair in pairs for row in pair.rarities), key=lambda row: row.share)
    if rare and rare[0].others:
        what = terms.count_wrong(len(rare)) if keyed else "some rare ones"
        others = rare[0].others if rare[0].share else f"none{rare[0].others[1:]}"
        yield (
            f"A match counts for more the fewer people have that {terms.answer}. The two share "
            f"{what}; the rarest was given by {others} other people."
        )
    elif keyed and not rare:
        weight = " The weight lies in right answers that few such people gave."
        yield f"None of them is {terms.wrong}.{weight * telling}"


def _on_group(case: Case, shared: list[SideBySide]) -> Iterator[str]:
    items, wrong = sum(len(s.answers) for s in shared), sum(s.wrong_on_sheet for s in shared)
    terms = words.terms(each.exam for each in shared)
    among = f", {wrong} of them {terms.wrong}" if wrong else ""
    yield f"The sheet that the group shares has {counted(items, terms.answer)}{among}."
    if len(case.subjects) == 1:
        gave, errors = sum(s.matches for s in shared), sum(s.shared_wrong for s in shared)
        among = f", including {errors} of the {terms.wrong_answers}" if wrong else ""
        yield f"This person gave {gave} of those {terms.answers}{among}."
    yield "The evidence is that several people keep giving the same answers that few others gave."
