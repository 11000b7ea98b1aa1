"""Fitting a model to an exam."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
lazy from threadpoolctl import ThreadpoolController

from sidelong.data.errors import SidelongError
from sidelong.data.exam import NOT_SHOWN, Exam, check_exam
from sidelong.data.notes import Note
from sidelong.models import em, logistic, nominal
from sidelong.models.model import (
    Answers,
    Floats,
    Model,
    Prior,
    check_kind,
    right_wrong_answers,
    scored_items,
)
from sidelong.models.sheets import in_standard_order

_WARM_UP = 8192  # people whose fit starts that of a far larger exam
_TOLERANCE = 1e-3  # in log-likelihood
_RIGHT_WRONG_SDS = np.array([2.0, 0.5, 0.5])  # of the intercept, the slope and the logit of c
_USUAL_C = 0.2


def fit(
    exam: Exam,
    kind: str = "nominal",
    *,
    priors: bool = True,
    skip_blanks: bool = False,
    threads: int | None = None,
) -> Model:
    """Estimate item parameters by marginal maximum likelihood, abilities being normal.

    Parameters
    ----------
    kind : "nominal", which models every option and needs no key; "rasch", "2pl" or "3pl".
    priors : steady the estimates of small classes. Without them a rare option's or an easy
        item's parameters can be extreme.
    skip_blanks : leave blanks out of a right/wrong fit, where they otherwise count as wrong.
        The nominal model always skips them, and every kind skips empty sheets.
    threads : all cores if None. The result depends neither on this nor on the rows' order.
    """
    check_exam(exam)
    kind = check_kind(kind)
    if exam.version is not None:
        raise SidelongError("model.versions", versions=exam.version_names)
    notes = []
    with _blas().limit(limits=1, user_api="blas"):
        if kind == "nominal":
            model, found = _fit_nominal(exam, priors, threads)
        else:
            answers = right_wrong_answers(exam)
            if not skip_blanks:
                attempted = answers.max(axis=1, keepdims=True) >= 0
                blanks = (answers < 0) & (answers != NOT_SHOWN) & attempted
                answers[blanks] = 0
                if blanks.any():
                    who = exam.ids.filter(blanks.any(axis=1))
                    notes.append(Note("model.blanks_wrong", people=who, count=int(blanks.sum())))
            scored = exam.take_people([]).take_items(np.flatnonzero(scored_items(exam)))
            sheets = _sheets(answers[:, scored_items(exam)])
            model, found = _fit_right_wrong(kind, scored.items, sheets, priors, threads)
            model = model.aligned_to(exam)
    if not found.converged:
        notes.append(Note("model.not_converged", model=model.name))
    return replace(
        model,
        log_likelihood=found.log_likelihood,
        converged=found.converged,
        notes=tuple(notes),
        sources=exam.sources,
    )


def _fit_nominal(exam: Exam, priors: bool, threads: int | None) -> tuple[Model, em.Estimate]:
    answers = _sheets(exam.answers)
    offered = np.arange(exam.option_counts.max()) < exam.option_counts[:, None]
    key = np.zeros_like(offered) if exam.key is None else exam.key
    if not key.any(axis=1).all():
        key = nominal.completed_key(answers[:_WARM_UP], offered, key)
    prior = nominal.nominal_prior(key, offered, len(answers))
    prior = prior if priors else nominal.faint(prior)
    start = nominal.starting_values(answers[:_WARM_UP], offered, prior)
    estimate = partial(nominal.estimate, offered=offered, threads=threads)
    found = _in_stages(estimate, answers, prior, start)
    intercepts, slopes = np.moveaxis(found.parameters, -1, 0)
    model = Model.nominal(slopes, intercepts, items=exam.items, options=exam.options)
    return replace(model, prior=prior), found


def _fit_right_wrong(
    kind: str, items: tuple[str, ...], answers: Answers, priors: bool, threads: int | None
) -> tuple[Model, em.Estimate]:
    wrong, right = nominal.option_counts(answers[:_WARM_UP], 2).T + 0.5
    means = np.tile([0.0, 1.0, np.log(_USUAL_C / (1 - _USUAL_C))], (len(items), 1))
    precisions = _RIGHT_WRONG_SDS**-2 if priors else np.full(3, nominal.FAINT_PRECISION)
    start = np.column_stack([np.log(right / wrong), means[:, 1:]])
    arrays = (means, np.tile(precisions, (len(items), 1)), start)

    def run(estimate: Callable[..., em.Estimate], *arrays: Floats) -> em.Estimate:
        means, precisions, start = arrays
        return _in_stages(
            partial(estimate, threads=threads), answers, Prior(means, precisions), start
        )

    if kind == "rasch":
        found = run(logistic.estimate_rasch, *(np.append(x[:, 0], x[0, 1]) for x in arrays))
        spread = abs(float(found.parameters[-1]))
        return Model.rasch(-found.parameters[:-1], items=items, ability_sd=spread), found
    if kind == "3pl":
        found = run(logistic.estimate_three_pl, *arrays)
        return Model.logistic(kind, items, *logistic.three_pl_parameters(found.parameters)), found
    # Wrong and right each carry half of a coefficient, with opposite signs.
    halves = np.array([[-0.5], [0.5]])
    found = run(
        partial(nominal.estimate, offered=np.ones((len(items), 2), dtype=np.bool_)),
        means[:, None, :2] * halves,
        np.tile(2 * precisions[:2], (len(items), 2, 1)),
        start[:, None, :2] * halves,
    )
    intercept, slope = (found.parameters[:, 1] - found.parameters[:, 0]).T
    return Model.logistic(kind, items, slope, intercept), found


def _sheets(answers: Answers) -> Answers:
    sheets = in_standard_order(answers)
    if len(sheets) < 2:
        raise SidelongError("model.too_few")
    return sheets


def _in_stages(
    estimate: Callable[..., em.Estimate], answers: Answers, prior: Prior, start: Floats
) -> em.Estimate:
    if len(answers) > 3 * _WARM_UP:
        start = estimate(answers[:_WARM_UP], prior=prior, start=start, tolerance=1.0).parameters
    tolerance = _TOLERANCE * max(1.0, len(answers) / 1000)
    return estimate(answers, prior=prior, start=start, tolerance=tolerance)


@cache
def _blas() -> Any:
    """A threaded product may round differently from one machine's core count to another's."""
    return ThreadpoolController()
