"""Turning the `model` that a user names into parameters for their exam."""

from pathlib import Path

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.models.files import read_model
from sidelong.models.fitting import fit
from sidelong.models.model import KINDS, Model

ModelChoice = Model | Path | str


def named_model(choice: ModelChoice) -> Model | str:
    """A model, read if `choice` is a file; or the kind of model to fit."""
    if isinstance(choice, Model):
        return choice
    if isinstance(choice, str) and choice.strip().lower() in KINDS:
        return choice
    if not Path(choice).exists():
        raise SidelongError(
            f"{choice} is neither a model file nor a kind of model ({', '.join(KINDS)})."
        )
    return read_model(choice)


def model_for(exam: Exam, choice: ModelChoice, threads: int | None = None) -> Model:
    """The chosen model, aligned to the exam or fitted to the answers that were given."""
    model = named_model(choice)
    if isinstance(model, Model):
        return model.aligned_to(exam)
    return fit(exam, model, skip_blanks=True, threads=threads)
