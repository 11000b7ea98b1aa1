"""Handing a screening's verdict to a published index."""

from __future__ import annotations

from math import exp

import numpy as np
import polars as pl

from sidelong.data.errors import SidelongError
from sidelong.decide.alpha import Division
from sidelong.decide.decide_by import decide_by, plan_exams
from sidelong.decide.findings import Settings
from sidelong.decide.parts import Part, Plan
from sidelong.decide.verdicts import Search
from sidelong.engine.search import Engine
from sidelong.models import Model
from sidelong.models.honest.exams import HonestExams


def check_index(plan: Plan, settings: Settings) -> None:
    """Refuse before any work if the index cannot decide this exam."""
    if not settings.decide_by:
        return
    if settings.within_groups:
        raise SidelongError(
            "A published index decides over all pairs. Leave out --within-groups, or leave out "
            "--decide-by to use the default test."
        )
    for part in plan.parts:
        share = exp(plan.division.log_version_share(part.places))
        plan_exams(part.exam, settings.decide_by, settings.alpha * share)


def search_by_index(
    found: list[tuple[Part, Search]],
    division: Division,
    settings: Settings,
    engine: Engine,
    model: Model | None,
) -> tuple[list[tuple[Part, Search]], list[str]]:
    """The searches with the index's verdicts in place of the default test's, and notes."""
    decided, notes = [], []
    for part, search in found:
        log_share = division.log_version_share(part.places)
        decision = decide_by(
            part.exam,
            str(settings.decide_by),
            settings.alpha * exp(log_share),
            HonestExams.like(part.exam, search.baseline.model),
            model=model,
            scheduler=engine.scheduler,
        )
        a, b = np.sort([decision.pairs.copiers, decision.pairs.sources], axis=0).astype(np.int64)
        verdicts = pl.DataFrame({"a": a, "b": b, "log_p": decision.pairs.log_p}).with_columns(
            log_adjusted=np.log(decision.p_adjusted) - log_share,
            kind=pl.lit(decision.index.name),
            flagged=decision.flagged,
        )
        decided.append((part, search._replace(verdicts=verdicts, twins=[])))
        notes.append(decision.note)
    if len(division.pairs) > 1:
        notes.append("Groups and seats are shown, but a published index treats all pairs alike.")
    return decided, notes
