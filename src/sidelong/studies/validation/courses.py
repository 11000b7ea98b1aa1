"""Trials on courses, which are cut from the items of one exam."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from sidelong.data.course import Course
from sidelong.data.exam import Exam
from sidelong.decide.findings import Settings
from sidelong.models.honest.sheets import Rows, option_counts
from sidelong.simulation import plant_copying
from sidelong.studies.validation.bases import Base
from sidelong.studies.validation.generators import generated
from sidelong.studies.validation.methods import ALPHA, flags_of
from sidelong.studies.validation.trials import Counts

HONEST: tuple[str, ...] = ("random classes", "whole schools", "repeated questions")
LONG: tuple[str, ...] = ("3PL", "several abilities")
# The items on which each pair of partners shares a wrong idea, in every third quiz.
PARTNERS: dict[str, int] = {"one item": 1, "two items": 2}
# The share of each quiz that is copied, and on how many quizzes.
COPYING: dict[str, tuple[float, int]] = {
    "60% of eight": (0.6, 8),
    "90% of four": (0.9, 4),
    "90% of two": (0.9, 2),
}

_PEOPLE, _EXAMS, _FEWEST_ITEMS = (8, 500), (2, 40), 3
_QUIZZES, _ITEMS, _CLASS, _PAIRS, _ABSENT = 8, 12, 200, 4, 1 / 25


def honest_course(base: Base, condition: str, rng: np.random.Generator) -> Counts:
    exam = base.sample(_between(*_PEOPLE, rng), rng)
    if condition == "whole schools":
        if not len(rows := _whole_school(base.exam, rng)):
            return
        exam = base.exam.take_people(rows)
    count = _between(_EXAMS[0], min(_EXAMS[1], exam.n_items // _FEWEST_ITEMS), rng)
    exams = cut(exam, count)
    if condition == "repeated questions":
        exams = [
            *exams[1:],
            asked_again(exam.take_items(range(exams[0].n_items, exam.n_items)), rng),
        ]
    yield from _any_flag(with_absences(exams, rng))


def long_course(_: Base, generator: str, rng: np.random.Generator) -> Counts:
    """No real exam has the items for forty quizzes of twelve."""
    count = _between(_EXAMS[1] // 4, _EXAMS[1], rng)
    exam = generated(generator, _between(*_PEOPLE, rng), count * _ITEMS, 4, rng)
    yield from _any_flag(with_absences(cut(exam, count), rng))


def study_partners(base: Base, condition: str, rng: np.random.Generator) -> Counts:
    """Everybody has a partner."""
    if not (quizzes := _quizzes(base, _between(20, _CLASS, rng) // 2 * 2, rng)):
        return
    pairs = quizzes[0].n_people // 2
    turn = rng.integers(3, size=pairs)
    quizzes = [
        with_wrong_ideas(quiz, 2 * np.flatnonzero(turn == number % 3), PARTNERS[condition], rng)
        for number, quiz in enumerate(quizzes)
    ]
    flags = flags_of(with_absences(quizzes, rng), Settings(ALPHA))
    for alpha in (ALPHA, 0.01):
        found = int((flags["p_adjusted"] <= alpha).sum())
        counts = {"courses": 1, "any_flag": int(found > 0), "partners": pairs, "flagged": found}
        yield {"alpha": str(alpha)} | counts


def planted_in_course(base: Base, condition: str, rng: np.random.Generator) -> Counts:
    if not (quizzes := _quizzes(base, _CLASS, rng)):
        return
    share, copied = COPYING[condition]
    pairs = np.arange(2 * _PAIRS).reshape(2, -1)
    copies = copied > rng.random((_PAIRS, _QUIZZES)).argsort(axis=1).T
    planted = [
        plant_copying(quiz, *pairs[:, theirs], share=share, rng=rng).exam if theirs.any() else quiz
        for quiz, theirs in zip(quizzes, copies, strict=True)
    ]
    course = with_absences(planted, rng)
    flags = flags_of(course, Settings(ALPHA))
    found = {frozenset(course.ids[[a, b]]) for a, b in flags.select("a", "b").rows()}
    truth = {frozenset(quizzes[0].ids[pair]) for pair in pairs.T}
    yield {"pairs": _PAIRS, "caught": len(found & truth), "other_pairs": len(found - truth)}


def cut(exam: Exam, count: int) -> list[Exam]:
    return [exam.take_items(part) for part in np.array_split(np.arange(exam.n_items), count)]


def with_absences(exams: Sequence[Exam], rng: np.random.Generator) -> Course:
    present = [np.flatnonzero(rng.random(exam.n_people) >= _ABSENT) for exam in exams]
    return Course.of(
        [
            replace(exams[n].take_people(rows), name=f"quiz {n + 1}")
            for n, rows in enumerate(present)
        ]
    )


def asked_again(exam: Exam, rng: np.random.Generator) -> Exam:
    """A final exam of a third or more of these items, whose options may be shuffled.

    People mostly repeat their answer, and otherwise give that of somebody with a like score.
    """
    count = max(round(rng.uniform(1 / 3, 1) * exam.n_items), _FEWEST_ITEMS)
    final = exam.take_items(rng.permutation(exam.n_items)[:count])
    abilities = exam.scores[:, None] + rng.normal(0, exam.scores.std() + 1e-9, final.answers.shape)
    by_ability, like = abilities.argsort(axis=0), np.empty(abilities.shape, dtype=np.int64)
    np.put_along_axis(like, by_ability, np.roll(by_ability, 1, axis=0), axis=0)
    remembered = rng.random(like.shape) < rng.uniform(0.5, 0.95)
    answers = np.where(remembered, final.answers, np.take_along_axis(final.answers, like, axis=0))
    assert final.keys is not None
    keys, shuffled = final.keys.copy(), rng.random() < 0.5
    for item, options in enumerate(final.option_counts * shuffled):
        if options:
            new, given = rng.permutation(options), answers[:, item] >= 0
            answers[given, item] = new[answers[given, item]]
            keys[0, item, new] = final.keys[0, item, :options]
    items = tuple(f"final {number}" for number in range(final.n_items))
    return replace(final, items=items, answers=answers, keys=keys)


def with_wrong_ideas(quiz: Exam, firsts: Rows, items: int, rng: np.random.Generator) -> Exam:
    """Each of these rows and the next give one wrong answer, drawn by its popularity."""
    assert quiz.key is not None
    answers, lures = quiz.answers.copy(), option_counts(quiz.answers, quiz.key.shape[1]) * ~quiz.key
    for first in firsts:
        for item in rng.permutation(np.flatnonzero(lures.any(axis=1)))[:items]:
            answers[first : first + 2, item] = rng.choice(
                len(lures[item]), p=lures[item] / lures[item].sum()
            )
    return replace(quiz, answers=answers)


def _quizzes(base: Base, people: int, rng: np.random.Generator) -> list[Exam]:
    """Eight of twelve items in a row, or none if a real exam is too short for that."""
    if "generated" in base.uses:
        return cut(generated("3PL", people, _QUIZZES * _ITEMS, 4, rng), _QUIZZES)
    if (spare := base.exam.n_items - _QUIZZES * _ITEMS) < 0:
        return []
    items = rng.integers(spare + 1) + np.arange(_QUIZZES * _ITEMS)
    return cut(base.sample(people, rng).take_items(items), _QUIZZES)


def _whole_school(exam: Exam, rng: np.random.Generator) -> Rows:
    if exam.attributes is not None and "school" in exam.attributes:
        rows = exam.attributes.select("school").with_row_index("row").drop_nulls()
        schools = rows.group_by("school").agg("row").filter(pl.col("row").list.len() >= _PEOPLE[0])
        if len(schools):
            return schools.sort("school")["row"][int(rng.integers(len(schools)))].to_numpy()
    return np.empty(0, dtype=np.int64)


def _between(least: int, most: int, rng: np.random.Generator) -> int:
    """Evenly on a log scale."""
    return round(least * (most / least) ** rng.random())


def _any_flag(course: Course) -> Counts:
    found = flags_of(course, Settings(ALPHA))["p_adjusted"]
    for alpha in (ALPHA, 0.01):
        yield {"alpha": str(alpha), "courses": 1, "any_flag": int((found <= alpha).any())}
