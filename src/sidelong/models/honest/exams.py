"""Simulated honest exams with a real one's abilities, habits and blanks."""

from dataclasses import dataclass, replace

import numpy as np

from sidelong.data.exam import BLANK, Exam
from sidelong.models.honest.model import HonestModel, draw_sheets
from sidelong.models.honest.sheets import Floats, Options, Sheets, sheets_of


@dataclass(frozen=True, eq=False)
class HonestExams:
    """Called with a generator, gives the exam with every person's answers drawn afresh."""

    exam: Exam
    sheets: Sheets
    options: Options
    chances: Floats

    @classmethod
    def like(cls, exam: Exam, model: HonestModel) -> HonestExams:
        sheets, options = sheets_of(exam)
        return cls(exam, sheets, options, model.predict(sheets)[0])

    def __call__(self, rng: np.random.Generator) -> Exam:
        drawn = draw_sheets(self.sheets, self.chances, rng).answers
        answers = self.options.numbers[np.arange(drawn.shape[1]), np.maximum(drawn, 0)]
        return replace(self.exam, answers=np.where(drawn >= 0, answers, BLANK).astype(np.int8))
