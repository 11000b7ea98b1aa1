"""Whether people's marks fit the version that they are said to have sat."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.readers.sheets import Request
from sidelong.readers.version_map import CHECK_THE_MAP
from sidelong.readers.versions import UNKNOWN, Versions
from sidelong.readers.words import counted, listing

# The chance that anybody who sat the version on their sheet is said to fit another.
MISFIT_ALPHA = 0.01


def best_fitting(exam: Exam, stated: Versions, request: Request) -> NDArray[np.int32]:
    """Everybody's version, changed where the marks fit another key beyond doubt.

    Two people who bubbled the wrong version would otherwise share a long list of wrong answers.
    `exam` has those of unknown version in the first.
    """
    assert exam.keys is not None
    scores = np.column_stack([_right_under(key, exam.answers).sum(axis=1) for key in exam.keys])
    best = scores.argmax(axis=1).astype(np.int32)
    version = stated.of_person.copy()
    threshold = MISFIT_ALPHA / (exam.n_people * (len(exam.keys) - 1))
    for own in range(len(exam.keys)):
        rows = np.flatnonzero(stated.of_person == own)
        suspects = scores[rows, best[rows]] > scores[rows, own]
        for other in np.unique(best[rows[suspects]]):
            chance = _chance_of_fit(exam, rows, own, other)
            version[rows[suspects & (best[rows] == other) & (chance <= threshold)]] = other
    moved = np.flatnonzero(version != stated.of_person)
    for row in sorted(moved.tolist(), key=exam.ids.__getitem__)[:20]:
        own, other = stated.of_person[row], version[row]
        request.notes.append(
            f"'{exam.ids[row]}' is listed under version {stated.names[own]} ({scores[row, own]} "
            f"right), but the marks fit the key of version {stated.names[other]} far better "
            f"({scores[row, other]} right), and were read as that version. The wrong version may "
            "have been recorded, or the marks taken from another version's sheet: check the paper."
        )
    if len(moved) > 20:
        request.notes.append(f"So were the marks of {len(moved) - 20:,} more people.")
    ranked = np.sort(scores, axis=1)
    lead = ranked[:, -1] - ranked[:, -2]
    clear = (version == UNKNOWN) & (lead > 2 * np.sqrt(ranked[:, -1]))
    version[clear] = best[clear]
    if clear.any():
        who = listing(f"'{each}'" for each in exam.ids.filter(clear).sort())
        request.notes.append(
            f"{counted(int(clear.sum()), 'person', 'people')} without a known version got the one "
            f"whose key clearly fits their marks: {who}."
        )
    return version


def check_keys_fit(exam: Exam, versions: Versions, remedy: str) -> None:
    """Refuse where one version scores about as guessing would and another far better."""
    sizes = np.bincount(versions.of_person, minlength=len(versions.names))
    if exam.keys is None or (sizes >= 5).sum() < 2:
        return
    answered = np.bincount(versions.of_person, (exam.answers >= 0).sum(axis=1), len(sizes))
    rates = np.bincount(versions.of_person, exam.scores, len(sizes)) / np.maximum(answered, 1)
    rates[sizes < 5] = np.nan
    guessing = np.mean(1 / np.clip(exam.option_counts, 2, 5))
    low, high = np.nanargmin(rates), np.nanargmax(rates)
    if rates[high] - rates[low] > max(0.2, 0.6 * (rates[high] - guessing)):
        raise SidelongError(
            f"The key does not fit version {versions.names[low]}: {rates[low]:.0%} of its answers "
            f"are right, against {rates[high]:.0%} in version {versions.names[high]}. {remedy}"
        )


def check_alignment(exam: Exam, versions: Versions) -> None:
    """Refuse where one version chose quite other options on an item than everybody else.

    Under a wrong map, people of one version would agree with each other more than chance explains.
    """
    shape = len(versions.names), int(exam.option_counts.max())
    for place, name in enumerate(exam.items):
        answered = exam.answers[:, place] >= 0
        cells = versions.of_person[answered] * shape[1] + exam.answers[answered, place]
        own = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        rest = own.sum(axis=0) - own
        sizes = own.sum(axis=1), rest.sum(axis=1)
        shares = own / np.maximum(sizes[0], 1)[:, None] - rest / np.maximum(sizes[1], 1)[:, None]
        distance = np.abs(shares).sum(axis=1) / 2
        evidence = 2 * distance**2 * sizes[0] * sizes[1] / max(answered.sum(), 1)
        wrong = (distance > 0.4) & (evidence > 15 + exam.option_counts[place])
        if wrong.any():
            raise SidelongError(
                f"Once aligned, version {versions.names[(evidence * wrong).argmax()]} answers the "
                f"item {name} quite unlike the other versions. {CHECK_THE_MAP}"
            )


def _right_under(key: NDArray[np.bool_], answers: NDArray[np.int8]) -> NDArray[np.bool_]:
    return key[np.arange(len(key)), np.maximum(answers, 0)] & (answers >= 0)


def _chance_of_fit(exam: Exam, rows: NDArray[np.intp], own: int, other: int) -> NDArray[np.float64]:
    """The chance that so many of a person's wrong answers are right under the other key.

    On each item a wrong answer lands on the other key as often as those of the rest of the
    version do, and at least as often as a guess. From one above its mean, the tail of the sum is
    bounded by the binomial tail at the mean of those chances (Hoeffding, 1956).
    """
    from scipy.special import bdtrc

    assert exam.keys is not None
    answers, rival = exam.answers[rows], exam.keys[other] & ~exam.keys[own]
    wrong = (answers >= 0) & ~_right_under(exam.keys[own], answers) & rival.any(axis=1)
    landed = _right_under(rival, answers)
    guess = 1 / np.clip(exam.option_counts - 1, 1, 4)
    rest = (landed.sum(axis=0) - landed + guess) / np.maximum(wrong.sum(axis=0), 1)
    expected = (np.clip(rest, guess, 1) * wrong).sum(axis=1)
    count, hits = wrong.sum(axis=1), landed.sum(axis=1)
    tail = bdtrc(hits - 1, count, np.minimum(expected / np.maximum(count, 1), 1))
    return np.where(hits >= expected + 1, tail, 1.0)
