"""A plain model of the sheets of one version, quick enough to weigh a sheet under every key.

Each option is as popular as it is in the class, and ability multiplies the odds of the key.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Answers = NDArray[np.int8]
Floats = NDArray[Any]
Mask = NDArray[np.bool_]

_ABILITIES = np.linspace(-3, 5, 17)
_WIDE = np.exp(-((_ABILITIES / 1.3) ** 2) / 2) / np.exp(-((_ABILITIES / 1.3) ** 2) / 2).sum()
_PSEUDO_PEOPLE = 4  # who know half of the key and guess the rest
_PSEUDO_ABILITIES = 10  # people of a wide spread, since a small class may lack able ones


def at_answers(table: NDArray[Any], answers: Answers) -> NDArray[Any]:
    """What a table of (items, options) holds for each answer; zero where there is none."""
    padded = np.column_stack([table, np.zeros_like(table[:, 0])])
    return padded[np.arange(len(table)), np.maximum(answers, -1)]


class KeyModel(NamedTuple):
    key: Mask  # (items, options)
    counts: Floats  # (items, options) of choosers, real and supposed
    shares: Floats  # of the people at each ability

    @classmethod
    def of(cls, answers: Answers, key: Mask, offered: Mask) -> KeyModel:
        guess = offered / offered.sum(axis=1, keepdims=True)
        keyed = key.sum(axis=1, keepdims=True)
        supposed = np.where(keyed, (guess + key / np.maximum(keyed, 1)) / 2, guess)
        chosen = [(answers == option).sum(axis=0) for option in range(key.shape[1])]
        return cls(key, np.column_stack(chosen) + _PSEUDO_PEOPLE * supposed, _WIDE)

    def with_abilities_of(self, answers: Answers) -> KeyModel:
        model = self
        for _ in range(5):
            logs = model._by_ability(answers)
            posterior = np.exp(logs - logs.max(axis=1, keepdims=True))
            people = (posterior / posterior.sum(axis=1, keepdims=True)).sum(axis=0)
            people += _PSEUDO_ABILITIES * _WIDE
            model = model._replace(shares=people / people.sum())
        return model

    @property
    def chances(self) -> Floats:
        """(abilities, items, options)."""
        return self._odds / self._odds.sum(axis=2, keepdims=True)

    def log_likelihood(self, answers: Answers, counted: Mask) -> Floats:
        """Sheets that were `counted` in the fit are taken out of it again."""
        own, given = counted[:, None], answers >= 0
        totals = self.counts.sum(axis=1)
        popularity = (at_answers(self.counts, answers) - own) / (totals - own)
        logs = np.log(np.where(given, popularity, 1)).sum(axis=1)
        return logs + np.logaddexp.reduce(self._by_ability(answers), axis=1)

    @property
    def _odds(self) -> Floats:
        popularity = self.counts / self.counts.sum(axis=1, keepdims=True)
        return popularity * np.exp(_ABILITIES[:, None, None] * self.key)

    def _by_ability(self, answers: Answers) -> Floats:
        scores = at_answers(self.key, answers).sum(axis=1, keepdims=True)
        scales = (answers >= 0) @ np.log(self._odds.sum(axis=2)).T
        return scores * _ABILITIES - scales + np.log(self.shares)
