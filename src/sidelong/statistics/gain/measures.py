"""Comparing each person's ability on two parts: suspect items or a suspect sitting, and the rest.

Every signed statistic is positive for somebody who did better on the suspect part.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sidelong.compute.blocks import Scheduler
from sidelong.data.arguments import one_of
from sidelong.models.abilities import (
    SEARCH_GRID,
    WITHIN_BOUNDS,
    log_chance_table,
    log_normalised,
    peaks,
    row_blocks,
    summed_over_answers,
)
from sidelong.models.likelihood import Likelihood, people_at_once
from sidelong.models.model import Floats
from sidelong.statistics.gain.parts import Subtest

GRID = SEARCH_GRID[WITHIN_BOUNDS]
SCORES = (
    "kl",
    "signed_kl",
    "signed_lr",
    "signed_score",
    "signed_wald",
    "guo_drasgow_z",
    "gated_probability",
)
_PARTS = ("suspect", "secure")
_PRIOR_SDS = {"normal": 1.0, "flat": np.inf}


class KlSettings(NamedTuple):
    prior: str = "normal"
    start: str = "suspect"  # the part whose posterior weighs the log ratio

    @classmethod
    def checked(cls, prior: str, start: str) -> KlSettings:
        return cls(one_of("KL prior", prior, _PRIOR_SDS), one_of("part", start, _PARTS))


def gain_statistics(
    suspect: Subtest, secure: Subtest, settings: KlSettings, scheduler: Scheduler
) -> Iterator[dict[str, Floats]]:
    """Every statistic but the p-value, for one block of people after another."""
    tables = [log_chance_table(part.model, SEARCH_GRID) for part in (suspect, secure)]
    direction = 1 if settings.start == "suspect" else -1

    def statistics(_: None, rows: slice) -> dict[str, Floats]:
        parts = suspect.rows(rows), secure.rows(rows)
        curves = [summed_over_answers(tables[n], parts[n].answers) for n in range(2)]
        abilities = [peaks(each).ability for each in (*curves, curves[0] + curves[1])]
        bounded = [each[:, WITHIN_BOUNDS] for each in curves]
        kl, signed = posterior_kl(*bounded[::direction], prior_sd=_PRIOR_SDS[settings.prior])
        return {
            "ability_suspect": abilities[0],
            "ability_secure": abilities[1],
            "kl": kl,
            "signed_kl": direction * signed,
            **likelihood_tests(*parts, *abilities),
            "gated_probability": gated_probability(*bounded),
        }

    size = min(people_at_once(suspect.model), people_at_once(secure.model), 1024)
    blocks = row_blocks(len(suspect.answers), size)
    return scheduler.map(statistics, None, blocks, "Comparing the parts")


def posterior_kl(
    first: Floats, second: Floats, *, grid: Floats = GRID, prior_sd: float = 1.0
) -> tuple[Floats, Floats]:
    """KL(first || second) between two ability posteriors a person, and its signed form.

    The arguments are log-likelihood curves (people, grid). The prior is normal around 0, and
    flat if `prior_sd` is infinite. The sign is that of the first posterior mean less the second.

    >>> curves = -((GRID - np.array([[0.5], [-0.5]])) ** 2) / (2 * 0.5**2)
    >>> posterior_kl(curves[1:], curves[:1], prior_sd=np.inf)[1].round(3)
    array([-2.])
    """
    logs, other_logs = (_log_posterior(curves, grid, prior_sd) for curves in (first, second))
    weights = np.exp(logs)
    kl = np.maximum((weights * (logs - other_logs)).sum(axis=1), 0.0)
    return kl, kl * np.sign(((weights - np.exp(other_logs)) * grid).sum(axis=1))


def gated_probability(suspect: Floats, secure: Floats) -> Floats:
    """The posterior chance of the gate being open in the deterministic gated model.

    A person has a true and a cheating ability, both standard normal. Where the second is the
    higher it answers the suspect items; otherwise the true ability answers everything. The
    arguments are log-likelihood curves over GRID. Item parameters are taken as known.
    """
    prior = np.exp(_log_posterior(np.zeros((1, len(GRID))), GRID, 1.0))
    cheating, true = (np.exp(_log_posterior(curves, GRID, 1.0)) for curves in (suspect, secure))
    opened = (cheating * _mass_below(true)).sum(axis=1)
    closed = (true * cheating / prior * _mass_below(prior)).sum(axis=1)
    return opened / (opened + closed)


def likelihood_tests(
    suspect: Subtest, secure: Subtest, on_suspect: Floats, on_secure: Floats, on_all: Floats
) -> dict[str, Floats]:
    """Tests of one ability against two, given the three maximum-likelihood abilities.

    Each is roughly standard normal for honest people. The signed likelihood ratio, score and
    Wald tests are Sinharay's (2017); `guo_drasgow_z` takes each standard error at its own part's
    ability, where the Wald test takes both at the common one.
    """
    apart = Likelihood.at(*suspect, on_suspect), Likelihood.at(*secure, on_secure)
    together = Likelihood.at(*suspect, on_all), Likelihood.at(*secure, on_all)
    gap = on_suspect - on_secure
    deviance = 2 * sum(
        own.value - common.value for own, common in zip(apart, together, strict=True)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        variances = [1 / part.information for part in together]
        score = sum(part.gradient**2 * v for part, v in zip(together, variances, strict=True))
        return {
            "signed_lr": np.sign(gap) * np.sqrt(np.maximum(deviance, 0.0)),
            "signed_score": np.sign(gap) * np.sqrt(score),
            "signed_wald": gap / np.sqrt(sum(variances)),
            "guo_drasgow_z": gap / np.sqrt(sum(1 / part.information for part in apart)),
        }


def _log_posterior(curves: Floats, grid: Floats, prior_sd: float) -> Floats:
    return log_normalised(curves - (grid / prior_sd) ** 2 / 2)


def _mass_below(weights: Floats) -> Floats:
    return np.cumsum(weights, axis=1) - weights / 2
