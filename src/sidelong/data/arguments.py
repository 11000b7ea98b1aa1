"""Checking the plain arguments of public functions. `what` names one in a message."""

from collections.abc import Collection
from math import inf
from numbers import Integral, Real

lazy import numpy as np
lazy from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note


def one_of(what: str, given: object, choices: Collection[str]) -> str:
    """The choice that is meant, in any letter case and with - or a space for _.

    >>> one_of("method", " Cost-benefit", ["youden", "cost_benefit"])
    'cost_benefit'
    """
    name = str(given).strip().lower().replace("-", "_").replace(" ", "_")
    if name not in choices:
        raise SidelongError("argument.no_such", what=what, given=given, choices=", ".join(choices))
    return name


def check_count(what: str, count: int | None, lowest: int, highest: int) -> None:
    if count is not None and not (isinstance(count, Integral) and lowest <= count <= highest):
        raise SidelongError(
            "argument.not_a_count", what=what, given=count, lowest=lowest, highest=highest
        )


def check_share(what: str, share: float, *, zero: bool = True, highest: float = 1.0) -> None:
    if not (isinstance(share, Real) and 0 <= share <= highest and (zero or share > 0)):
        lowest = Note("argument.from_zero" if zero else "argument.above_zero")
        raise SidelongError(
            "argument.not_a_share", what=what, given=share, lowest=lowest, highest=highest
        )


def check_positive(what: str, number: float | None) -> None:
    if number is not None and not (isinstance(number, Real) and 0 < number < inf):
        raise SidelongError("argument.not_positive", what=what, given=number)


def as_numbers(what: str, given: object) -> NDArray[np.float64]:
    try:
        return np.array(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise SidelongError("argument.not_numbers", what=what) from error


def as_abilities(given: object, people: int) -> NDArray[np.float64]:
    abilities = as_numbers("abilities", given)
    if abilities.shape != (people,) or not np.isfinite(abilities).all():
        raise SidelongError("argument.abilities", count=people)
    return abilities


def seeded(seed: int, *stream: int) -> np.random.Generator:
    """The generator for a user's seed; each `stream` is independent of the others."""
    if not isinstance(seed, Integral) or seed < 0:
        raise SidelongError("argument.seed", given=seed)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))
