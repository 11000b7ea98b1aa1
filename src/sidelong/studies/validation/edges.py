"""Trials at the edges: odd shapes of exam, a sheet that most people hold, and a named pair."""

from dataclasses import replace
from itertools import product

import numpy as np

from sidelong.data.course import Course
from sidelong.decide.findings import Settings
from sidelong.decide.run import run_decision
from sidelong.studies.validation.bases import Base
from sidelong.studies.validation.generators import GENERATORS, generated
from sidelong.studies.validation.methods import ALPHA, ONE_THREAD, flags_of
from sidelong.studies.validation.trials import Counts

PEOPLE = {"5-9": (5, 9), "10-20": (10, 20), "21-150": (21, 150), "151-2,000": (151, 2_000)}
ITEMS = {"10-40": (10, 40), "41-199": (41, 199), "200-1,000": (200, 1_000)}
SHAPES: tuple[str, ...] = tuple(" / ".join(shape) for shape in product(GENERATORS, PEOPLE, ITEMS))
HELD: tuple[str, ...] = tuple(
    f"{share}% of {people}" for people in (40, 200, 2_000, 20_000) for share in (10, 50, 80, 97)
)
_NAMED_PAIRS = 200  # in each tenth of ability


def honest_shape(_: Base, shape: str, rng: np.random.Generator) -> Counts:
    """An honest exam with 2 to 10 options. It counts toward its model and toward its size."""
    model, people, items = shape.split(" / ")
    size = (round(np.exp(rng.uniform(*np.log(span)))) for span in (PEOPLE[people], ITEMS[items]))
    options = int(rng.choice([2, 3, 4, 4, 5, 5, 7, 10]))
    found = flags_of(generated(model, next(size), next(size), options, rng), Settings(ALPHA))
    counts = {f"flagged_at_{a}": int((found["p_adjusted"] <= a).any()) for a in (ALPHA, 0.01)}
    for region in (model, f"{people} people, {items} items"):
        yield {"condition": region, "exams": 1} | counts


def held_sheet(_: Base, held: str, rng: np.random.Generator) -> Counts:
    """Copies of the sheet of a middling or weak person, on 50 items, at alpha 0.01."""
    share, people = map(int, held.split("% of "))
    exam = generated(str(rng.choice(["nominal", "3PL"])), people, 50, 4, rng)
    holders = rng.permutation(people)[: round(share * people / 100)]
    source = np.argsort(exam.scores)[rng.integers(people // 10, people // 2)]
    answers = exam.answers.copy()
    answers[source] = exam.answers[holders[0]]
    answers[holders] = exam.answers[source]
    found = flags_of(replace(exam, answers=answers), Settings())
    flagged = np.union1d(found["a"], found["b"])
    caught = int(np.isin(flagged, holders).sum())
    yield {"trials": 1, "holders": len(holders), "flagged": caught, "others": len(flagged) - caught}


def named_pairs(base: Base, _: str, rng: np.random.Generator) -> Counts:
    """Honest pairs from one tenth of the scores, in a class of 30 to 400."""
    exam = base.sample(int(np.exp(rng.uniform(np.log(30), np.log(400)))), rng)
    [agreement] = run_decision(Course.of_one(exam), Settings(), ONE_THREAD).agreements
    ranked = np.argsort(agreement.baseline.paper.exam.scores, kind="stable")
    for tenth, rows in enumerate(np.array_split(ranked, 10), start=1):
        pairs = rng.permutation(rows[np.array(np.triu_indices(len(rows), 1))], axis=1)
        p = 10 ** agreement.describe(*pairs[:, :_NAMED_PAIRS])["log10_p"]
        counts = {f"at_{level}": (p <= level).sum() for level in (ALPHA, 0.01)}
        yield {"tenth": str(tenth), "pairs": len(p)} | counts
