"""An item response model: the chance of each option at each ability."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from sidelong.data.arguments import as_numbers, one_of
from sidelong.data.errors import SidelongError
from sidelong.data.exam import NOT_SHOWN, Exam, Source
from sidelong.data.notes import Note
from sidelong.models.names import find_names
from sidelong.output import write_file

Floats = NDArray[np.float64]
Answers = NDArray[np.int8]

KINDS = ("nominal", "rasch", "2pl", "3pl")
WRONG_RIGHT = ("0", "1")


class Prior(NamedTuple):
    """Independent normal priors on coefficients, each array (items, options, terms)."""

    means: Floats
    precisions: Floats


_NUMBERED = str.maketrans("ABCDEFGHI", "123456789")


@dataclass(frozen=True, eq=False)
class Model:
    """Item parameters, from `sidelong.fit`, `sidelong.read_model` or the constructors below.

    An option's chance is proportional to exp(intercept + slope * ability). The right/wrong
    kinds have two options, wrong and right, and the 3PL adds a floor to the chance of right.

    Attributes
    ----------
    kind : "nominal", "rasch", "2pl" or "3pl".
    slopes, intercepts : (items, most options). Padding has slope 0 and intercept -inf.
    guessing : (items,) the 3PL's c; None for the other kinds.
    ability_sd : the spread of the abilities, whose mean is 0. Only a Rasch fit estimates it.
    log_likelihood, converged : of the fit, without the priors' share; None if not fitted here.
    prior : of a nominal fit, on (intercept, slope).

    >>> model = Model.two_pl(a=[1.0, 2.0], b=[0.0, 1.0])
    >>> model.probabilities([1.0])[0, :, 1].round(2)
    array([0.73, 0.5 ])
    """

    kind: str
    items: tuple[str, ...]
    options: tuple[tuple[str, ...], ...]
    slopes: Floats
    intercepts: Floats
    guessing: Floats | None = None
    ability_sd: float = 1.0
    log_likelihood: float | None = None
    converged: bool | None = None
    prior: Prior | None = None
    notes: tuple[Note, ...] = ()
    sources: tuple[Source, ...] = ()

    def __repr__(self) -> str:
        return f"<{self.name} model of {len(self.items):,} items>"

    @classmethod
    def nominal(
        cls,
        slopes: ArrayLike,
        intercepts: ArrayLike,
        *,
        items: Sequence[str] | None = None,
        options: Sequence[Sequence[str]] | None = None,
    ) -> Model:
        """Bock's model from (items, most options) arrays, padded with -inf intercepts.

        Items are named q1, q2, ... and options A, B, ... unless names are given.
        """
        slopes, intercepts = as_numbers("slopes", slopes), as_numbers("intercepts", intercepts)
        if slopes.ndim != 2 or slopes.shape != intercepts.shape or not slopes.size:
            raise SidelongError("model.nominal_shape")
        width = slopes.shape[1]
        if options is None:
            counts = width - np.argmax(intercepts[:, ::-1] != -np.inf, axis=1)
            labels = [chr(65 + n) if width <= 26 else str(n + 1) for n in range(width)]
            options = [labels[:count] for count in counts]
        if len(options) != len(slopes) or max(map(len, options)) > width:
            raise SidelongError("model.nominal_options")
        padding = np.arange(width) >= np.array([len(labels) for labels in options])[:, None]
        padding |= intercepts == -np.inf
        slopes[padding], intercepts[padding] = 0.0, -np.inf
        if not np.isfinite(slopes + intercepts)[~padding].all() or padding.all(axis=1).any():
            raise SidelongError("model.nominal_finite")
        names = tuple(tuple(map(str, labels)) for labels in options)
        return cls("nominal", _item_names(items, len(slopes)), names, slopes, intercepts)

    @classmethod
    def rasch(
        cls, b: ArrayLike, *, items: Sequence[str] | None = None, ability_sd: float = 1.0
    ) -> Model:
        """P(right) = logistic(ability - b)."""
        model = cls.two_pl(np.ones(np.shape(b)), b, items=items)
        return replace(model, kind="rasch", ability_sd=ability_sd)

    @classmethod
    def two_pl(cls, a: ArrayLike, b: ArrayLike, *, items: Sequence[str] | None = None) -> Model:
        """P(right) = logistic(a * (ability - b)), with no factor 1.7."""
        a, b = as_numbers("parameters", a), as_numbers("parameters", b)
        if a.ndim != 1 or a.shape != b.shape or not a.size or not np.isfinite(a + b).all():
            raise SidelongError("model.logistic_shape")
        return cls.logistic("2pl", _item_names(items, len(a)), a, -a * b)

    @classmethod
    def three_pl(
        cls, a: ArrayLike, b: ArrayLike, c: ArrayLike, *, items: Sequence[str] | None = None
    ) -> Model:
        """P(right) = c + (1 - c) * logistic(a * (ability - b))."""
        model, c = cls.two_pl(a, b, items=items), as_numbers("parameters", c)
        if c.shape != model.a.shape or not ((c >= 0) & (c < 1)).all():
            raise SidelongError("model.guessing")
        return replace(model, kind="3pl", guessing=c)

    @classmethod
    def logistic(
        cls,
        kind: str,
        items: tuple[str, ...],
        slope: Floats,
        intercept: Floats,
        guessing: Floats | None = None,
    ) -> Model:
        """A right/wrong model in slope-intercept form, unchecked."""
        zeros = np.zeros(len(items))
        slopes, intercepts = np.column_stack([zeros, slope]), np.column_stack([zeros, intercept])
        return cls(kind, items, (WRONG_RIGHT,) * len(items), slopes, intercepts, guessing)

    @property
    def name(self) -> str:
        return {"nominal": "nominal", "rasch": "Rasch"}.get(self.kind, self.kind.upper())

    @property
    def right_wrong(self) -> bool:
        return self.kind != "nominal"

    @property
    def a(self) -> Floats:
        """The discriminations of a right/wrong model; 0 for an unscored item."""
        if not self.right_wrong:
            raise AttributeError("A nominal model has slopes and intercepts, not a and b.")
        return self.slopes[:, 1]

    @property
    def b(self) -> Floats:
        """The difficulties of a right/wrong model; NaN for an unscored item."""
        return -self.intercepts[:, 1] / np.where(self.a == 0, np.nan, self.a)

    @property
    def c(self) -> Floats:
        return np.zeros_like(self.a) if self.guessing is None else self.guessing

    def log_probabilities(self, abilities: ArrayLike) -> Floats:
        """(people, items, options)."""
        return np.moveaxis(self._with_guessing(self._log_softmax(abilities)), 0, -1)

    def probabilities(self, abilities: ArrayLike) -> Floats:
        """(people, items, options)."""
        return np.exp(self.log_probabilities(abilities), order="C")

    def logs_and_derivatives(self, abilities: ArrayLike) -> tuple[Floats, Floats]:
        """Log probabilities (people, items, options), and how fast each rises with ability."""
        unguessed, slopes = self._log_softmax(abilities), self.slopes.T[:, None, :]
        logs = self._with_guessing(unguessed)
        derivatives = slopes - (np.exp(unguessed) * slopes).sum(axis=0)
        if self.guessing is not None:
            derivatives[1] *= (1 - self.guessing) * np.exp(unguessed[1] - logs[1])
        return np.moveaxis(logs, 0, -1), np.moveaxis(derivatives, 0, -1)

    def _with_guessing(self, logs: Floats) -> Floats:
        if self.guessing is not None:
            logs = logs + np.log1p(-self.guessing)
            with np.errstate(divide="ignore"):
                logs[1] = np.logaddexp(logs[1], np.log(self.guessing))
        return logs

    def _log_softmax(self, abilities: ArrayLike) -> Floats:
        # Options come first here, because NumPy is slow to reduce over a short last axis.
        column = np.asarray(abilities, dtype=float).reshape(-1, 1)
        logits = np.multiply(self.slopes.T[:, None, :], column, order="C")
        logits += self.intercepts.T[:, None, :]
        logits -= logits.max(axis=0)
        logits -= np.log(np.exp(logits).sum(axis=0))
        return logits

    def take_items(self, columns: Sequence[int] | NDArray[np.integer]) -> Model:
        """The model of the items in these columns, in this order."""
        columns = np.asarray(columns, dtype=np.int64)
        return replace(
            self,
            items=tuple(self.items[column] for column in columns),
            options=tuple(self.options[column] for column in columns),
            slopes=self.slopes[columns],
            intercepts=self.intercepts[columns],
            guessing=None if self.guessing is None else self.guessing[columns],
            log_likelihood=None,
            prior=self.prior and Prior(*(part[columns] for part in self.prior)),
        )

    def followed_by(self, other: Model) -> Model:
        """One model of these items and then those of another, of the same family."""
        width = max(self.slopes.shape[1], other.slopes.shape[1])

        def stacked(arrays: list[Floats], padding: float) -> Floats:
            widen = [((0, 0), (0, width - array.shape[1])) for array in arrays]
            pairs = zip(arrays, widen, strict=True)
            return np.vstack([np.pad(*pair, constant_values=padding) for pair in pairs])

        guessed = self.guessing is not None or other.guessing is not None
        return Model(
            max(self.kind, other.kind, key=KINDS.index),
            self.items + other.items,
            self.options + other.options,
            stacked([self.slopes, other.slopes], 0.0),
            stacked([self.intercepts, other.intercepts], -np.inf),
            np.append(self.c, other.c) if guessed else None,
            self.ability_sd,
        )

    def aligned_to(self, exam: Exam) -> Model:
        """This model with the exam's items and options, matched by name, in the exam's order.

        Options that only the model knows keep their chance and follow the exam's, so the
        result can be wider than the exam.
        """
        if self.items == exam.items and (self.right_wrong or self.options == exam.options):
            return self
        columns = np.array(find_names(exam.items, self.items))
        needed = scored_items(exam) if self.right_wrong else np.ones(exam.n_items, dtype=bool)
        if missing := [exam.items[item] for item in np.flatnonzero(needed & (columns < 0))]:
            raise SidelongError("model.missing_items", items=missing, known=self.items)
        model = replace(self.take_items(columns), items=exam.items, prior=None)
        if not self.right_wrong:
            return model._with_options_of(exam)
        model.slopes[columns < 0] = model.intercepts[columns < 0] = 0.0
        return model

    def _with_options_of(self, exam: Exam) -> Model:
        places, options = [], []
        for item, (theirs, ours) in enumerate(zip(exam.options, self.options, strict=True)):
            found = find_names(theirs, ours)
            if max(found) < 0:  # a bank may number the options that the exam letters
                found = find_names([label.translate(_NUMBERED) for label in theirs], ours)
            for option, place in enumerate(found):
                if place < 0 and (exam.answers[:, item] == option).any():
                    raise SidelongError(
                        "model.missing_option",
                        items=[exam.items[item]],
                        answer=theirs[option],
                        known=ours,
                    )
            unseen = [place for place in range(len(ours)) if place not in found]
            places.append(found + unseen)
            options.append(theirs + tuple(ours[place] for place in unseen))
        width = max(map(len, places))
        index = np.array([row + [-1] * (width - len(row)) for row in places])
        slopes = np.where(index < 0, 0.0, np.take_along_axis(self.slopes, index, 1))
        intercepts = np.where(index < 0, -np.inf, np.take_along_axis(self.intercepts, index, 1))
        return replace(self, options=tuple(options), slopes=slopes, intercepts=intercepts)

    def answers_of(self, exam: Exam) -> Answers:
        """(people, items): each answer's index among the aligned model's options.

        Negative where there is no answer.
        """
        return right_wrong_answers(exam) if self.right_wrong else exam.answers

    def accepted(self, exam: Exam) -> NDArray[np.bool_]:
        """(items, options): which of the aligned model's options are right answers."""
        accepted = np.zeros(self.slopes.shape, dtype=np.bool_)
        if self.right_wrong:
            accepted[:, 1] = True
        elif exam.key is not None:
            accepted[:, : exam.key.shape[1]] = exam.key
        return accepted

    def table(self) -> pl.DataFrame:
        """The parameters, laid out as in a model file."""
        if self.right_wrong:
            names = {"rasch": "b", "2pl": "ab", "3pl": "abc"}[self.kind]
            columns = {name: getattr(self, name) for name in names}
            return pl.DataFrame({"item": self.items, **columns}).filter(pl.col("b").is_not_nan())
        items, options = np.nonzero(np.isfinite(self.intercepts))
        return pl.DataFrame(
            {
                "item": [self.items[item] for item in items],
                "option": [self.options[i][v] for i, v in zip(items, options, strict=True)],
                "slope": self.slopes[items, options],
                "intercept": self.intercepts[items, options],
            }
        )

    def save(self, path: Path | str, *, inputs: Iterable[Path] = ()) -> Path:
        """Write the parameters as a CSV file that `sidelong.read_model` reads."""
        if Path(path).suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".json"):
            raise SidelongError("model.saved_as_csv", file=Path(f"{Path(path).stem}.csv"))
        protected = [*inputs, *(source.path for source in self.sources)]
        return write_file(path, self.table(), inputs=protected)


def check_kind(kind: str) -> str:
    return one_of("model", kind, KINDS)


def scored_items(exam: Exam) -> NDArray[np.bool_]:
    """Which items have an accepted answer. Refuses an exam where none has."""
    key = exam.key
    if key is None or not key.any():
        raise SidelongError("model.needs_key")
    return key.sum(axis=1) > 0


def right_wrong_answers(exam: Exam) -> Answers:
    """(people, items): 1 right, 0 wrong, negative for no answer or an unscored item."""
    answers = np.where(exam.answers < 0, exam.answers, exam.right.view(np.int8))
    answers[:, ~scored_items(exam)] = NOT_SHOWN
    return answers


def _item_names(items: Sequence[str] | None, count: int) -> tuple[str, ...]:
    names = tuple(f"q{n + 1}" for n in range(count)) if items is None else tuple(map(str, items))
    if len(names) != count or len(set(names)) != count:
        raise SidelongError("model.item_names", count=count)
    return names
