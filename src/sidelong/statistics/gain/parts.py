"""Dividing answers into a suspect and a secure part: by items, or by sittings."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import NOT_SHOWN, Exam, Source
from sidelong.data.notes import Note
from sidelong.models.choosing import ModelChoice, choice_for_versions, model_for
from sidelong.models.model import Answers, Model, scored_items
from sidelong.statistics.items import item_table


class Subtest(NamedTuple):
    """Some items' parameters, and people's answers to them."""

    model: Model
    answers: Answers

    def rows(self, rows: slice | np.ndarray) -> Subtest:
        return Subtest(self.model, self.answers[rows])


@dataclass(frozen=True)
class TwoParts:
    """Both parts hold a row for each person of the suspect exam, as do their `exams`."""

    suspect: Subtest
    secure: Subtest
    exams: tuple[Exam, Exam]
    notes: tuple[Note, ...]
    sources: tuple[Source, ...]

    def __post_init__(self) -> None:
        best = (part.answers.max(axis=1) for part in (self.suspect, self.secure))
        if np.minimum(*best).max() < 0:
            raise SidelongError("gain.nobody_in_both_parts")


def by_items(
    exam: Exam, suspect: NDArray[np.bool_], choice: ModelChoice, threads: int | None
) -> TwoParts:
    model = model_for(exam, choice, threads)
    usable = _usable(exam, model)
    if not (suspect & usable).any():
        raise SidelongError("gain.suspect_unscored", items=np.array(exam.items)[suspect].tolist())
    if not (~suspect & usable).any():
        raise SidelongError("gain.all_suspect")
    notes = model.notes + _item_notes(exam, model)
    sides = (exam, model, suspect & usable), (exam, model, ~suspect & usable)
    return _two_parts(*sides, notes, exam.sources + model.sources)


def by_sittings(
    exam: Exam,
    baseline: Exam,
    choice: ModelChoice,
    baseline_choice: ModelChoice | None,
    threads: int | None,
) -> TwoParts:
    """`baseline` has a row for each person of the exam."""
    first = choice_for_versions(exam, choice)
    second = choice_for_versions(baseline, baseline_choice or choice)
    notes = [Note("gain.of_baseline", note=note) for note in baseline.notes]
    if exam.version is not None or baseline.version is not None:
        notes.append(Note("gain.versions_apart"))
    exam, matched = _with_one_version(exam), _with_one_version(baseline)
    if isinstance(first, Model) and isinstance(second, Model):
        first, second = first.aligned_to(exam), second.aligned_to(matched)
        if first.right_wrong != second.right_wrong:
            raise SidelongError("gain.unlike_models")
    elif baseline_choice is None:
        # Items of one name may differ between the sittings, so none is shared.
        both = model_for(_side_by_side({"": exam, "baseline ": matched}), first, threads)
        first, second = map(both.take_items, np.split(np.arange(len(both.items)), [exam.n_items]))
        notes.append(Note("gain.fitted_together"))
    else:
        raise SidelongError("gain.unlike_scales")
    of_baseline = (Note("gain.of_baseline", note=note) for note in _item_notes(matched, second))
    everything = (*notes, *first.notes, *_item_notes(exam, first), *second.notes, *of_baseline)
    return _two_parts(
        (exam, first, _usable(exam, first)),
        (matched, second, _usable(matched, second)),
        tuple(dict.fromkeys(everything)),
        exam.sources + baseline.sources + first.sources + second.sources,
    )


_Side = tuple[Exam, Model, NDArray[np.bool_]]


def _two_parts(
    suspect: _Side, secure: _Side, notes: tuple[Note, ...], sources: tuple[Source, ...]
) -> TwoParts:
    exams, subtests = [], []
    for exam, model, items in (suspect, secure):
        columns = np.flatnonzero(items)
        exams.append(exam.take_items(columns))
        subtests.append(Subtest(model.take_items(columns), model.answers_of(exams[-1])))
    return TwoParts(subtests[0], subtests[1], (exams[0], exams[1]), notes, sources)


def _with_one_version(exam: Exam) -> Exam:
    """Versions whose items differ become one long exam, of which each person saw a stretch."""
    if exam.version is None:
        return exam
    stretches = {
        f"{name} ": replace(
            exam,
            answers=np.where((exam.version == number)[:, None], exam.answers, np.int8(NOT_SHOWN)),
            keys=None if exam.keys is None else exam.keys[number : number + 1],
            version=None,
        )
        for number, name in enumerate(exam.version_names)
    }
    times = None if exam.times is None else np.tile(exam.times, len(stretches))
    return replace(_side_by_side(stretches), times=times, sources=exam.sources)


def _side_by_side(by_prefix: dict[str, Exam]) -> Exam:
    """One exam of the items of several, which have the same people."""
    exams = list(by_prefix.values())
    items = tuple(prefix + item for prefix, exam in by_prefix.items() for item in exam.items)
    keys = np.zeros((1, len(items), max(exam.option_counts.max() for exam in exams)), np.bool_)
    ends = np.cumsum([exam.n_items for exam in exams])
    for exam, key in zip(exams, np.split(keys[0], ends[:-1]), strict=True):
        if exam.key is not None:
            key[:, : exam.key.shape[1]] = exam.key
    options = tuple(labels for exam in exams for labels in exam.options)
    answers = np.hstack([exam.answers for exam in exams])
    return Exam(exams[0].ids, items, options, answers, keys if keys.any() else None)


def _usable(exam: Exam, model: Model) -> NDArray[np.bool_]:
    return scored_items(exam) if model.right_wrong else np.ones(exam.n_items, dtype=np.bool_)


def _item_notes(exam: Exam, model: Model) -> tuple[Note, ...]:
    names = [exam.items[item] for item in np.flatnonzero(~_usable(exam, model))]
    return ((Note("gain.unscored", items=names),) if names else ()) + item_table(exam)[1]
