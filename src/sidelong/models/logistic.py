"""Fitting the Rasch model and the 3PL, whose M-steps differ from the nominal model's."""

import numpy as np

from sidelong.models import em
from sidelong.models.model import Answers, Floats, Prior


def estimate_rasch(
    answers: Answers, prior: Prior, start: Floats, tolerance: float, threads: int | None
) -> em.Estimate:
    """Parameters are each item's intercept, then the one slope that is the abilities' spread."""
    offered = np.ones((answers.shape[1], 2), dtype=np.bool_)

    def update(point: Floats) -> tuple[float, float, Floats]:
        coefficients = np.zeros((len(offered), 2, 2))
        coefficients[:, 1, 0], coefficients[:, 1, 1] = point[:-1], point[-1]
        value, moments, exposure = em.e_step(
            answers, coefficients, offered, em.LINEAR, threads=threads
        )
        observed = np.append(moments[:, 1, 0], moments[:, 1, 1].sum())

        def objective(rows: Floats) -> Floats:
            logits = rows[0, :-1, None] + rows[0, -1] * em.NODES
            fitted = rows[0] @ observed - (exposure * np.logaddexp(0, logits)).sum()
            return fitted + em.log_prior(rows, prior)

        right = _logistic(point[:-1, None] + point[-1] * em.NODES)
        predicted = (exposure * right) @ em.LINEAR
        gradient = observed - np.append(predicted[:, 0], predicted[:, 1].sum())
        gradient -= prior.precisions * (point - prior.means)
        own, cross, shared = ((exposure * right * (1 - right)) @ np.vander(em.NODES, 3, True)).T
        own = own + prior.precisions[:-1]
        slope_step = (gradient[-1] - cross @ (gradient[:-1] / own)) / (
            shared.sum() + prior.precisions[-1] - cross @ (cross / own)
        )
        step = np.append((gradient[:-1] - cross * slope_step) / own, slope_step)
        following = em.climb(point[None], step[None], objective(point[None]), objective)[0]
        return value, em.log_prior(point[None], prior)[0], following

    return em.maximise(update, start, tolerance)


def estimate_three_pl(
    answers: Answers, prior: Prior, start: Floats, tolerance: float, threads: int | None
) -> em.Estimate:
    """Parameters are (items, 3): intercept, slope and the logit of c."""
    offered = np.ones((answers.shape[1], 2), dtype=np.bool_)
    # With one term a node, the coefficients are log chances and the moments are counts.
    each_node = np.eye(len(em.NODES))

    def update(point: Floats) -> tuple[float, float, Floats]:
        logs = _log_chances(point)
        value, counts, exposure = em.e_step(answers, logs, offered, each_node, threads=threads)

        def objective(trial: Floats) -> Floats:
            return (counts * _log_chances(trial)).sum(axis=(1, 2)) + em.log_prior(trial, prior)

        wrong, right = np.exp(logs).swapaxes(0, 1)
        known, floor = _logistic(point[:, :2] @ em.LINEAR.T), _logistic(point[:, 2:])
        # How the log odds of a right answer change with each parameter.
        rates = np.stack(np.broadcast_arrays(known, known * em.NODES, floor), axis=1)
        rates /= np.maximum(right, 1e-300)[:, None]
        gradient = (rates * (counts[:, 1] - exposure * right)[:, None]).sum(axis=2)
        gradient -= prior.precisions * (point - prior.means)
        matrix = (rates * (exposure * right * wrong)[:, None]) @ rates.mT
        matrix += prior.precisions[:, None] * np.eye(3)
        step = np.linalg.solve(matrix, gradient[..., None])[..., 0]
        following = em.climb(point, step, objective(point), objective)
        return value, em.log_prior(point, prior).sum(), following

    return em.maximise(update, start, tolerance)


def three_pl_parameters(point: Floats) -> tuple[Floats, Floats, Floats]:
    """Slope, intercept and c."""
    return point[:, 1], point[:, 0], _logistic(point[:, 2])


def _log_chances(point: Floats) -> Floats:
    logits, floor = point[:, :2] @ em.LINEAR.T, point[:, 2:]
    wrong = -np.logaddexp(0, logits) - np.logaddexp(0, floor)
    odds = np.logaddexp(floor, logits + np.logaddexp(0, floor))
    return np.stack([wrong, wrong + odds], axis=1)


def _logistic(logits: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -logits))
