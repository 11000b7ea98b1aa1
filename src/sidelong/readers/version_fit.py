"""Which version each sheet fits, and whether the keys and the map fit the versions."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.data.errors import SidelongError
from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.readers.key_model import Answers, Floats, KeyModel, Mask, at_answers
from sidelong.readers.versions import UNKNOWN, Versions

MOST_VERSIONS_WEIGHED = 50

# A sheet is filed under the version that is this likely. The screening weighs the rest of the
# doubt, so this decides the score that is shown, and hardly a flag.
_SURE = 0.9
_USUALLY_MISRECORDED, _PSEUDO_PEOPLE = 0.005, 50
_SHARE_OF_UNRECORDED_VERSION = 0.01
_GUESSING = np.log(0.03)  # the chance of a sheet that owes nothing to any version
_ROWS_A_BATCH = 50_000
_NOTED_ONE_BY_ONE = 20


class Filing(NamedTuple):
    """Each sheet's version as recorded and as filed, either of which may be UNKNOWN."""

    recorded: Versions
    filed: Versions
    scores: NDArray[np.int64] | None  # (people, versions)

    def table(self) -> pl.DataFrame:
        """`Exam.filing`, for those who have a version."""
        names, recorded = pl.Series([*self.filed.names, None]), self.recorded.of_person
        table = pl.DataFrame(
            {"version": names[self.filed.of_person], "recorded_version": names[recorded]}
        )
        score = None if self.scores is None else self.scores[np.arange(len(recorded)), recorded]
        on_record = pl.when(pl.col("recorded_version").is_not_null())
        table = table.with_columns(recorded_score=on_record.then(score).cast(pl.Int64))
        return table.drop_nulls("version")

    def notes(self, ids: pl.Series) -> list[Note]:
        names, recorded, filed = self.filed.names, self.recorded.of_person, self.filed.of_person
        moved = np.flatnonzero((recorded != filed) & (recorded != UNKNOWN))
        moved = moved[ids[moved].arg_sort().to_numpy()]
        notes = []
        for row in moved[:_NOTED_ONE_BY_ONE].tolist():
            was, now = recorded[row], filed[row]
            scores = (
                {} if self.scores is None else {"scores": self.scores[row, [was, now]].tolist()}
            )
            code = "versions.refiled" if scores else "versions.refiled_without_key"
            facts = {"recorded_version": names[was], "version": names[now], **scores}
            notes.append(Note(code, people=[ids[row]], **facts))
        if len(moved) > _NOTED_ONE_BY_ONE:
            notes.append(Note("versions.more_refiled", people=ids[moved[_NOTED_ONE_BY_ONE:]]))
        if (filled := (recorded == UNKNOWN) & (filed != UNKNOWN)).any():
            notes.append(Note("versions.filled_in", people=ids.filter(filled).sort()))
        return notes


def file_sheets(exam: Exam, recorded: Versions) -> Filing:
    """Weigh every sheet under every version, starting from the one on record."""
    if len(recorded.names) > MOST_VERSIONS_WEIGHED:
        return Filing(recorded, recorded, None)
    answers, stated = exam.answers, recorded.of_person
    offered = np.arange(exam.option_counts.max()) < exam.option_counts[:, None]
    models = [
        _model(
            answers[stated == version], None if exam.keys is None else exam.keys[version], offered
        )
        for version in range(len(recorded.names))
    ]
    parts = [slice(row, row + _ROWS_A_BATCH) for row in range(0, len(stated), _ROWS_A_BATCH)]
    scores = np.column_stack(
        [np.concatenate([at_answers(m.key, answers[p]).sum(axis=1) for p in parts]) for m in models]
    )
    own = scores[np.arange(len(stated)), stated]
    doubtful = np.flatnonzero((scores.max(axis=1) > own) | (stated == UNKNOWN))
    filed = stated.copy()
    if len(doubtful):
        batches = np.array_split(doubtful, 1 + len(doubtful) // _ROWS_A_BATCH)
        fits = np.concatenate([_fits(models, answers[b], stated[b], offered) for b in batches])
        chances = _posterior(fits, stated[doubtful], recorded.sizes)
        filed[doubtful] = np.where(
            chances.max(axis=1) >= _SURE, chances.argmax(1), stated[doubtful]
        )
    return Filing(recorded, Versions(recorded.names, filed), None if exam.keys is None else scores)


def _model(answers: Answers, key: Mask | None, offered: Mask) -> KeyModel:
    """Without a key, the commonest answers stand in for it."""
    if key is None:
        counts = KeyModel.of(answers, np.zeros_like(offered), offered).counts
        key = counts == counts.max(axis=1, keepdims=True)
    return KeyModel.of(answers, key, offered)


def _fits(
    models: list[KeyModel], answers: Answers, stated: NDArray[np.int32], offered: Mask
) -> Floats:
    """(sheets, versions): the likelihoods, up to a factor for each sheet."""
    logs = np.column_stack([m.log_likelihood(answers, stated == v) for v, m in enumerate(models)])
    guessed = _GUESSING - (answers >= 0) @ np.log(offered.sum(axis=1))
    logs = np.logaddexp(logs, guessed[:, None])
    return np.exp(logs - logs.max(axis=1, keepdims=True)) + 1e-300


def _posterior(fits: Floats, stated: NDArray[np.int32], sizes: NDArray[np.intp]) -> Floats:
    """The share of wrong records is learnt too. They hide a version as often as people sat it."""
    on_record = stated[:, None] == np.arange(len(sizes))
    others = np.where(on_record, 0, sizes)
    shares = others / np.maximum(others.sum(axis=1, keepdims=True), 1)
    shares = np.where(sizes > 0, shares, _SHARE_OF_UNRECORDED_VERSION)
    misrecorded = _USUALLY_MISRECORDED
    for _ in range(5):
        chances = fits * np.where(on_record, 1 - misrecorded, misrecorded * shares)
        chances /= chances.sum(axis=1, keepdims=True)
        wrong = (1 - chances[on_record]).sum() + _PSEUDO_PEOPLE * _USUALLY_MISRECORDED
        misrecorded = wrong / (sizes.sum() + _PSEUDO_PEOPLE)
    return chances


def check_keys_fit(exam: Exam, versions: Versions, remedy: Note) -> None:
    """Refuse where one version scores about as guessing would and another far better."""
    sizes, known = versions.sizes, versions.of_person != UNKNOWN
    if exam.keys is None or (sizes >= 5).sum() < 2:
        return
    answered, right = (
        np.bincount(versions.of_person[known], counts[known], len(sizes))
        for counts in ((exam.answers >= 0).sum(axis=1), exam.scores)
    )
    rates = np.where(sizes < 5, np.nan, right / np.maximum(answered, 1))
    guessing = np.mean(1 / np.clip(exam.option_counts, 2, 5))
    low, high = np.nanargmin(rates), np.nanargmax(rates)
    if rates[high] - rates[low] > max(0.2, 0.6 * (rates[high] - guessing)):
        raise SidelongError(
            "versions.key_does_not_fit",
            version=versions.names[low],
            share=float(rates[low]),
            best_version=versions.names[high],
            best_share=float(rates[high]),
            remedy=remedy,
        )


def check_alignment(exam: Exam, versions: Versions) -> None:
    """Refuse where one version chose quite other options on an item than everybody else.

    Under a wrong map, people of one version would agree with each other more than chance explains.
    """
    for place, own in enumerate(option_counts(exam, versions)):
        rest = own.sum(axis=0) - own
        sizes = own.sum(axis=1), rest.sum(axis=1)
        shares = own / np.maximum(sizes[0], 1)[:, None] - rest / np.maximum(sizes[1], 1)[:, None]
        distance = np.abs(shares).sum(axis=1) / 2
        evidence = 2 * distance**2 * sizes[0] * sizes[1] / max(own.sum(), 1)
        wrong = (distance > 0.4) & (evidence > 15 + exam.option_counts[place])
        if wrong.any():
            raise SidelongError(
                "versions.answers_disagree",
                version=versions.names[(evidence * wrong).argmax()],
                items=[exam.items[place]],
                remedy=Note("versions.check_the_map"),
            )


def option_counts(exam: Exam, versions: Versions) -> NDArray[np.intp]:
    """(items, versions, options): how many chose each."""
    shape = len(versions.names), int(exam.option_counts.max())
    counts = []
    for answers in exam.answers.T:
        answered = (answers >= 0) & (versions.of_person != UNKNOWN)
        cells = versions.of_person[answered] * shape[1] + answers[answered]
        counts.append(np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape))
    return np.array(counts)
