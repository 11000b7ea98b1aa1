"""Turning the `model` that a user names into parameters for their exam."""

from os import PathLike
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
    kinds = ", ".join(KINDS)
    if not isinstance(choice, str | PathLike):
        raise SidelongError("model.not_a_model", given=type(choice).__name__, kinds=kinds)
    if not Path(choice).exists():
        raise SidelongError("model.unknown", given=Path(choice), kinds=kinds)
    return read_model(choice)


def model_for(exam: Exam, choice: ModelChoice, threads: int | None = None) -> Model:
    """The chosen model, aligned to the exam or fitted to the answers that were given."""
    model = named_model(choice)
    if isinstance(model, Model):
        return model.aligned_to(exam)
    return fit(exam, model, skip_blanks=True, threads=threads)


def choice_for_versions(exam: Exam, choice: ModelChoice) -> Model | str:
    """What to pass to `model_for` with each version: a kind fits any, given parameters only one."""
    model = named_model(choice)
    if isinstance(model, Model) and exam.version is not None:
        raise SidelongError("model.one_for_versions")
    return model
