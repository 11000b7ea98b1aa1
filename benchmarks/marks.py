"""False flags and catch where only the marks on each question are known. Prints Markdown.

    python benchmarks/marks.py FOLDER

FOLDER holds the real exams of real_exams.toml. Neighbouring items are summed into questions. A
copier takes whole questions, and the same classes are screened as answers and as marks.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import sidelong
from sidelong.studies.validation.bases import real_bases

ALPHA = 0.05
MARKS_A_QUESTION = 3
HONEST_CLASSES = {30: 100, 200: 40}
PLANTED_CLASSES, PLANTED_SIZE, PAIRS = 10, 100, 3
SHARES = (0.8, 1.0)


def as_marks(exam):
    questions = exam.n_items // MARKS_A_QUESTION
    right = exam.right[:, : questions * MARKS_A_QUESTION]
    earned = right.reshape(exam.n_people, questions, -1).sum(axis=2)
    return sidelong.from_array(earned, ids=exam.ids, marks=True)


def flagged(exam):
    people = sidelong.screen(exam, ALPHA, threads=1).people
    return set(people.filter("flagged")["id"])


def planted(exam, share, rng):
    """The first people copy from the last."""
    answers, questions = exam.answers.copy(), exam.n_items // MARKS_A_QUESTION
    for copier in range(PAIRS):
        taken = rng.permutation(questions)[: round(share * questions)]
        items = np.isin(np.arange(exam.n_items) // MARKS_A_QUESTION, taken)
        answers[copier, items] = answers[-1 - copier, items]
    return replace(exam, answers=answers)


def main(folder):
    print("| Exam | Questions | False flags, 30 | 200 | Catch at 80%: answers, marks | 100% |")
    print("|---|---|---|---|---|---|")
    for base in real_bases(Path(folder), Path(__file__).with_name("real_exams.toml")):
        if base.exam.n_items < 45 or base.exam.n_people < 400 or "classes" not in base.uses:
            continue
        rng = np.random.default_rng(0)
        cells = [base.name, base.exam.n_items // MARKS_A_QUESTION]
        for size, classes in HONEST_CLASSES.items():
            false = sum(bool(flagged(as_marks(base.sample(size, rng)))) for _ in range(classes))
            cells.append(f"{false} of {classes}")
        for share in SHARES:
            exams = [
                planted(base.sample(PLANTED_SIZE, rng), share, rng) for _ in range(PLANTED_CLASSES)
            ]
            caught = [
                sum(len(flagged(form(exam)) & set(exam.ids[:PAIRS])) for exam in exams)
                for form in (lambda exam: exam, as_marks)
            ]
            cells.append(", ".join(f"{n / PLANTED_CLASSES / PAIRS:.0%}" for n in caught))
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
