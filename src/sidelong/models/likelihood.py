"""The exact terms of each person's likelihood at one ability."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sidelong.models.model import Answers, Floats, Model

_CELLS = 2**17  # people x items x options that stay in the processor's cache


def people_at_once(model: Model) -> int:
    return max(_CELLS // model.slopes.size, 1)


@dataclass(frozen=True)
class Likelihood:
    """Arrays are (options, people, items). An item without an answer adds nothing to a sum."""

    chosen: NDArray[np.bool_]
    chances: Floats
    logs: Floats
    derivatives: Floats

    @classmethod
    def at(cls, model: Model, answers: Answers, abilities: Floats) -> Likelihood:
        logs, derivatives = (np.moveaxis(x, -1, 0) for x in model.logs_and_derivatives(abilities))
        chances = np.exp(logs) * (answers >= 0)
        logs[logs == -np.inf] = 0.0
        return cls(answers == np.arange(len(logs))[:, None, None], chances, logs, derivatives)

    def observed(self, values: Floats) -> Floats:
        return (values * self.chosen).sum(axis=0).sum(axis=1)

    def expected(self, values: Floats) -> Floats:
        return (values * self.chances).sum(axis=0).sum(axis=1)

    def variance(self, values: Floats) -> Floats:
        return self.expected((values - (values * self.chances).sum(axis=0)) ** 2)

    @property
    def value(self) -> Floats:
        return self.observed(self.logs)

    @property
    def gradient(self) -> Floats:
        return self.observed(self.derivatives)

    @property
    def information(self) -> Floats:
        return self.expected(self.derivatives**2)
