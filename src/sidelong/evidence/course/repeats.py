"""Questions that are asked again. People remember their answers, so these count once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sidelong.compute.pairs import Rows
from sidelong.data.exam import NOT_SHOWN
from sidelong.engine.ratio import match_gain
from sidelong.evidence.baseline import Baseline
from sidelong.evidence.course.strands import Strand
from sidelong.models.honest.sheets import Floats, Mask
from sidelong.tuning import COURSES

_SAMPLE = 150
_OPTIONS = 6  # rarer ones are taken for one
_PSEUDO_ITEMS, _STEPS = 10, 20
_WORDS_OF_A_QUESTION = 4  # a shorter name, such as "Question 3", says nothing of what was asked


class Repeat(NamedTuple):
    """An item of one paper, and the earlier paper and item that it repeats."""

    paper: int
    item: int
    earlier_paper: int
    earlier_item: int


def find_repeats(baselines: Sequence[Baseline], strands: Sequence[Strand]) -> list[Repeat]:
    """The items on which people copy themselves, as it were, and those with the same text."""
    codings = [_codings(baseline) for baseline in baselines]
    texts = [[_text(name) for name in baseline.paper.exam.items] for baseline in baselines]
    found = []
    for number, strand in enumerate(strands):
        earlier = [each for each in range(number) if strands[each].exam != strand.exam]
        if not earlier:
            continue
        rows = baselines[number].ordinary[:_SAMPLE]
        people = baselines[number].paper.people[rows]
        theirs = [_coded(strands[each], codings[each], people) for each in earlier]
        own = _coded(strand, codings[number], people)
        log_ratios = _log_ratios(own, np.concatenate(theirs, axis=2), strand.rarity[rows])
        columns = [(each, item) for each in earlier for item in range(len(texts[each]))]
        by_text = {texts[each][item]: (each, item) for each, item in reversed(columns)}
        for item, likely in enumerate(_likely(log_ratios)):
            if likely:
                found.append(Repeat(number, item, *columns[log_ratios[item].argmax()]))
            if (text := texts[number][item]) and text in by_text:
                found.append(Repeat(number, item, *by_text[text]))
    return list(dict.fromkeys(found))


def asked_once(strands: Sequence[Strand], repeats: Sequence[Repeat]) -> list[Strand]:
    """The strands, papers first, without the answers of those who had met a question already."""
    kept, set_again = list(strands), set()
    for number in {each.paper for each in repeats}:
        strand, theirs = strands[number], [each for each in repeats if each.paper == number]
        answers = strand.sheets.answers.copy()
        for repeat in theirs:
            # Whoever sat another version of the earlier exam probably met the question there.
            exam = strands[repeat.earlier_paper].exam
            sat = np.any([each.row_of >= 0 for each in strands if each.exam == exam], axis=0)
            answers[strand.row_of[sat & (strand.row_of >= 0)], repeat.item] = NOT_SHOWN
        kept[number] = replace(strand, sheets=strand.sheets._replace(answers=answers))
        if 2 * len({each.item for each in theirs}) > answers.shape[1]:
            set_again.add(strand.exam)
    # Printed letters repeat only where a paper is set again as it stood.
    return [each for each in kept if not (each.source.letters and each.exam in set_again)]


def _text(name: str) -> str:
    words = name.casefold().split()
    return " ".join(words) if len(words) >= _WORDS_OF_A_QUESTION else ""


def _codings(baseline: Baseline) -> Rows:
    """(2, items, options): options as written, and by popularity in case they were shuffled."""
    popularity = baseline.model.popularity
    ranks = np.argsort(np.argsort(-popularity, axis=1, kind="stable"), axis=1)
    written = np.broadcast_to(np.arange(ranks.shape[1]), ranks.shape)
    return np.minimum([written, ranks], _OPTIONS - 1)


def _coded(strand: Strand, codings: Rows, people: Rows) -> Rows:
    """(codings, people, items), and -1 where there is no answer."""
    rows = strand.row_of[people]
    answers = np.where(rows[:, None] >= 0, strand.sheets.answers[rows], -1)
    return np.where(answers >= 0, codings[:, np.arange(answers.shape[1]), answers.clip(0)], -1)


def _log_ratios(own: Rows, earlier: Rows, rarity: Floats) -> Floats:
    """(items, earlier items): that people repeat their answer, against answering afresh."""
    rate, options = COURSES.remembered, np.arange(_OPTIONS)[:, None, None]
    ratios = []
    for ours, theirs in zip(own, earlier, strict=True):
        gains = np.where(ours == options, match_gain(rarity, rate), np.log1p(-rate) * (ours >= 0))
        chosen = (theirs == options).astype(np.float32)
        ratios.append(np.tensordot(gains.astype(np.float32), chosen, ((0, 1), (0, 1))))
    return np.logaddexp(*ratios) - np.log(2)


def _likely(log_ratios: Floats) -> Mask:
    """Which items repeat some earlier one. A paper with many makes each more likely."""
    ratios = np.exp(np.minimum(log_ratios, 50)).mean(axis=1, dtype=np.float64)
    share = COURSES.repeated_share
    for _ in range(_STEPS):
        chances = share * ratios / (share * ratios + 1 - share)
        counted = chances.sum() + _PSEUDO_ITEMS * COURSES.repeated_share
        share = counted / (len(ratios) + _PSEUDO_ITEMS)
    return chances > COURSES.repeated_beyond
