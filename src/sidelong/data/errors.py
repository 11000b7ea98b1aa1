"""The one error that bad input raises."""

from functools import partial
from numbers import Real
from typing import Any

from sidelong.data.notes import Note


class SidelongError(ValueError):
    """Input that Sidelong cannot use. Its `note` names the cause and the remedy."""

    def __init__(self, code: str, /, **facts: Any) -> None:
        self.note = Note(code, **facts)
        super().__init__(str(self.note))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self.note.code, **self.note.facts), ()


def check_alpha(alpha: float) -> None:
    if not isinstance(alpha, Real):
        raise SidelongError("exam.alpha_not_a_number", given=alpha)
    if not 0 < alpha < 1:
        raise SidelongError("exam.alpha_out_of_range", given=alpha)
