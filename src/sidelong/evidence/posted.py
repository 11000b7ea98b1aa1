"""People whose answers follow a sheet that was in circulation."""

from collections.abc import Iterator
from functools import cached_property
from math import log
from typing import Any

import numpy as np
import polars as pl

from sidelong.compute.pairs import Rows
from sidelong.data.exam import BLANK
from sidelong.data.notes import Note
from sidelong.evidence.agreement import Agreement
from sidelong.evidence.baseline import Baseline
from sidelong.evidence.context import Context
from sidelong.evidence.haste import haste, staked
from sidelong.evidence.kinds import PersonEvidence
from sidelong.evidence.ring_candidates import Answers
from sidelong.evidence.sheet_tail import log_tail
from sidelong.models.honest.curves import batches
from sidelong.models.honest.model import HonestModel, fit_honest_model
from sidelong.models.honest.sheets import Floats, Sheets, chance_of
from sidelong.tuning import POSTED

_FEWEST_OTHERS, _MOST_FITS, _FITTED = 5, 4, 4_000
_FEWEST_MATCHED = 0.25  # of the wrong answers; below it a tail is not worth computing
_OUT_OF_REACH = 100  # honest people do better than a whole batch, so the rest need no tail
_TYPICAL, _TELLING = 40, 0.01


def posted_sheets(context: Context, agreements: list[Agreement]) -> list[PostedSheet]:
    found = []
    for number, (exam, answers) in enumerate(context.extras.posted, start=1):
        for baseline in (each.baseline for each in agreements):
            if baseline.paper.number == exam:
                versions = context.course.exams[exam].version
                sheet = answers[0 if versions is None else versions[baseline.paper.rows[0]]]
                if sheet.max() >= 0:
                    found.append(PostedSheet(baseline, sheet, number))
    if not any(each.n_wrong > 1 for each in found):
        for each in found:
            each.weight = POSTED.weight_if_blind
    return found


class PostedSheet(PersonEvidence):
    name, weight = "posted", POSTED.weight

    def __init__(self, baseline: Baseline, sheet: Answers, number: int) -> None:
        self._baseline, self._number = baseline, number
        self.people, self._posted = baseline.paper.people, sheet
        self._sheets, self._options = sheets, options = baseline.fit.sheets, baseline.fit.options
        kept = options.numbers == sheet[:, None]
        self._sheet = np.where(kept.any(axis=1), kept.argmax(axis=1), BLANK).astype(np.int8)
        self._wrong = (self._sheet >= 0) & ~baseline.fit.usual[np.arange(len(sheet)), self._sheet]
        self.n_wrong = int(self._wrong.sum())
        answered = (sheets.answers >= 0) & (self._sheet >= 0)
        same = answered & (sheets.answers == self._sheet)
        self._counts = {
            "answered": answered.sum(axis=1),
            "matches": same.sum(axis=1),
            "shared_wrong": same[:, self._wrong].sum(axis=1),
        }

    def weigh(self, rows: Rows) -> Floats:
        return self._log_p[rows]

    def notes(self) -> Iterator[Note]:
        note = self._baseline.paper.note
        facts: dict[str, Any] = {"number": self._number, "wrong": self.n_wrong}
        typical = self._sheets.take(self._baseline.ordinary[:_TYPICAL])
        typical.answers[:, self._sheet >= 0] = self._sheet[self._sheet >= 0]
        log_p = self._tails(typical, self._fit[0].predict(typical)[0])
        if self._too_many_hold:
            ids = self._baseline.paper.exam.ids[self._holders].sort()
            yield note(Note("review.posted_by_nearly_all", people=ids, **facts))
        elif np.median(log_p) + log(len(self.people)) > log(_TELLING):
            nearly_right = 3 * self.n_wrong <= (self._sheet >= 0).sum()
            yield note(Note(f"review.posted_{'blind' if nearly_right else 'usual'}", **facts))

    def details(self, a: Rows, b: Rows) -> dict[str, pl.DataFrame]:
        paper = self._baseline.paper
        exam, items = paper.exam, np.flatnonzero(self._posted >= 0)
        which: dict[str, Any] = {
            "exam": pl.lit(paper.exam_name, pl.String),
            "sheet": pl.lit(self._number, pl.Int64),
        }
        people = pl.DataFrame({"id": exam.ids}).with_columns(
            **which, **self._counts, wrong_on_sheet=self.n_wrong, log10_p=self._log_p / log(10)
        )
        sheet = pl.select(
            **which,
            version=pl.lit(paper.version, pl.String),
            item=pl.Series([exam.items[item] for item in items]),
            answer=pl.Series([exam.options[item][self._posted[item]] for item in items]),
            wrong=pl.Series(self._wrong[items]),
        )
        return {"posted": people.sort("log10_p", "id"), "posted_sheets": sheet}

    @cached_property
    def _log_p(self) -> Floats:
        log_p = self._fit[1].copy()
        if self._baseline.paper.exam.times is not None and self.n_wrong > 1:
            close = np.flatnonzero(log_p < log(0.01))
            log_p[close] -= staked(haste(self._baseline, self._sheet >= 0, close))
        return log_p

    @cached_property
    def _holders(self) -> Rows:
        """The people who may have used the sheet, by counting alone."""
        counts, share = self._counts, POSTED.holding
        holds = (counts["matches"] >= share * counts["answered"]) & (
            counts["shared_wrong"] >= max(share * self.n_wrong, POSTED.fewest_wrong)
        )
        return np.flatnonzero(holds)

    @property
    def _too_many_hold(self) -> bool:
        others = np.isin(self._baseline.fit.eligible, self._holders, invert=True).sum()
        return bool(len(self._holders) > 1 and others < _FEWEST_OTHERS)

    @cached_property
    def _fit(self) -> tuple[HonestModel, Floats]:
        """A model without the sheet's users, who would make its answers look usual, and log p."""
        baseline, aside = self._baseline, self._holders[: 0 if self._too_many_hold else None]
        level = log(POSTED.returning / len(self.people))
        for _ in range(_MOST_FITS):
            model = baseline.model
            if len(aside) > 1:
                rows = baseline.fit.eligible[~np.isin(baseline.fit.eligible, aside)][:_FITTED]
                model = fit_honest_model(self._sheets, self._options, rows, baseline.fit.scheduler)
                model = model.with_links(self._sheets, rows, baseline.paper.exam.items)
            log_p = self._everybody(model)
            if len(aside) < 2 or (log_p[aside] <= level).all():
                break
            aside = aside[log_p[aside] <= level]
        return model, log_p

    def _everybody(self, model: HonestModel) -> Floats:
        wrong, log_p = self._counts["shared_wrong"], np.zeros(len(self.people))
        rows = np.argsort(-(self._counts["matches"] + 3 * wrong), kind="stable")
        rows = rows[wrong[rows] >= max(_FEWEST_MATCHED * self.n_wrong, 1)]
        for batch in batches(len(rows), len(self._sheet)):
            some = rows[batch]
            log_p[some] = self._tails(self._sheets.take(some), model.chances(self._sheets, some))
            if log_p[some].min() > log(_OUT_OF_REACH / len(log_p)):
                break
        return log_p

    def _tails(self, sheets: Sheets, chances: Floats) -> Floats:
        answers, on = sheets.answers, self._sheet >= 0
        chance = chance_of(np.broadcast_to(self._sheet, answers.shape), chances)
        same, answered = answers == self._sheet, answers >= 0
        whole, in_wrong = (
            log_tail(chance[:, items], same[:, items], answered[:, items], self._wrong[items])
            for items in (on, self._wrong)
        )
        log_p = np.maximum(whole, in_wrong - min(POSTED.most_from_right, 2 * self.n_wrong))
        return np.minimum(log_p + self._baseline.log_margin, 0)
