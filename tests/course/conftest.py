from dataclasses import replace

import numpy as np
import pytest

from sidelong.simulation.files import key_table, response_table
from sidelong.studies.validation.courses import cut
from sidelong.studies.validation.generators import generated


@pytest.fixture(scope="session")
def quizzes():
    """Makes honest quizzes from a model that the test does not fit."""

    def make(people=30, count=4, items=12, seed=0):
        term = generated("3PL", people, count * items, 4, np.random.default_rng(seed))
        names = tuple(f"q{number + 1}" for number in range(items))
        parts = enumerate(cut(term, count), 1)
        return [replace(quiz, items=names, name=f"week{number}") for number, quiz in parts]

    return make


@pytest.fixture
def written(tmp_path):
    """Writes an exam as NAME.csv with NAME_key.csv beside it, and gives the first path."""

    def write(exam, name=None, change=lambda table: table):
        path = tmp_path / "term" / f"{name or exam.name}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        change(response_table(exam)).write_csv(path)
        key_table(exam).write_csv(path.with_stem(f"{path.stem}_key"))
        return path

    return write
