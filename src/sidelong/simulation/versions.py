"""Any exam with one version and a key, as if it had been printed in several."""

from dataclasses import dataclass, replace
from string import ascii_uppercase

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.exam import BLANK, Exam
from sidelong.readers import from_array

Rows = NDArray[np.int64]

_LETTERS = np.array([*ascii_uppercase, ""])


@dataclass(frozen=True, eq=False)
class Printed:
    """The bubbles that people filled, with the truth about their versions.

    Attributes
    ----------
    bubbles : (people, lines), or BLANK.
    sat, recorded : each person's version.
    items : (versions, lines) the item on each line.
    options : (versions, items, options) the bubble of each option.
    declared : how many of the versions, from the first, the examiner knows of.
    """

    original: Exam
    bubbles: Rows
    sat: Rows
    recorded: Rows
    items: Rows
    options: Rows
    declared: int

    @classmethod
    def of(
        cls, exam: Exam, sat: Rows, rng: np.random.Generator, *, shuffled: bool = True
    ) -> Printed:
        """Each version has its own order of items and, if `shuffled`, of options."""
        versions, width = int(sat.max()) + 1, int(exam.option_counts.max())
        items = np.array([rng.permutation(exam.n_items) for _ in range(versions)])
        places = rng.random((versions, exam.n_items, width)) * shuffled
        places[:, np.arange(width) >= exam.option_counts[:, None]] = 1
        options = places.argsort(axis=2, kind="stable")
        answers = np.take_along_axis(exam.answers, items[sat], axis=1)
        bubbles = options[sat[:, None], items[sat], np.maximum(answers, 0)]
        return cls(exam, np.where(answers >= 0, bubbles, BLANK), sat, sat, items, options, versions)

    def misrecorded(self, rows: Rows, rng: np.random.Generator) -> Printed:
        recorded = self.recorded.copy()
        recorded[rows] = (
            recorded[rows] + rng.integers(1, self.declared, len(rows))
        ) % self.declared
        return replace(self, recorded=recorded)

    def with_last_undeclared(self, rng: np.random.Generator) -> Printed:
        declared = self.declared - 1
        others = rng.integers(declared, size=len(self.sat))
        return replace(
            self, recorded=np.where(self.sat < declared, self.recorded, others), declared=declared
        )

    def copied(
        self, copiers: Rows, sources: Rows, lines: NDArray[np.bool_], out: int = 0
    ) -> Printed:
        """On these lines, each copier takes the letter that stands `out` lines further down."""
        padded = np.pad(self.bubbles[sources], ((0, 0), (abs(out),) * 2), constant_values=BLANK)
        seen = padded[:, abs(out) + out :][:, : self.bubbles.shape[1]]
        bubbles = self.bubbles.copy()
        bubbles[copiers] = np.where(lines & (seen >= 0), seen, bubbles[copiers])
        return replace(self, bubbles=bubbles)

    @property
    def keys(self) -> dict[str, list[str]]:
        key = np.asarray(self.original.key)
        return {
            _LETTERS[version]: [
                "|".join(_LETTERS[self.options[version, item][key[item]]])
                for item in self.items[version]
            ]
            for version in range(self.declared)
        }

    @property
    def version_map(self) -> pl.DataFrame:
        counts = self.original.option_counts
        rows = [
            (_LETTERS[v], f"Q{item + 1}", line + 1, "".join(_LETTERS[order[: counts[item]]]))
            for v in range(self.declared)
            for line, item in enumerate(self.items[v].tolist())
            for order in [self.options[v, item].argsort()]
        ]
        return pl.DataFrame(rows, ["version", "item", "position", "options"], orient="row")

    def read(self, *, mapped: bool = False) -> Exam:
        """The exam as the examiner would read it, with everybody's row where it was."""
        return from_array(
            _LETTERS[self.bubbles],
            self.keys,
            ids=self.original.ids.to_list(),
            versions=_LETTERS[self.recorded].tolist(),
            version_map=self.version_map if mapped else None,
        )
