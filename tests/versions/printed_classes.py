"""Simulated classes on several versions."""

from pathlib import Path

import numpy as np

import sidelong
from sidelong.simulation.versions import Printed

FILES = Path(__file__).parent / "files"


def printed(people=120, items=60, versions=2, seed=0, **options):
    """Person n sits version n modulo their number."""
    exam = sidelong.simulate(people=people, items=items, seed=seed).exam
    return Printed.of(exam, np.arange(people) % versions, np.random.default_rng(seed), **options)


def at_rank(paper, version, share):
    """The person on this version whom this share of them score below."""
    rows = np.flatnonzero(paper.sat == version)
    ranked = rows[np.argsort(paper.original.scores[rows], kind="stable")]
    return int(ranked[round(share * (len(rows) - 1))])


def copy(paper, copier, source, lines, out=0):
    chosen = np.zeros((1, paper.bubbles.shape[1]), dtype=bool)
    chosen[0, lines] = True
    return paper.copied(np.array([copier]), np.array([source]), chosen, out)


def flagged(result):
    return {
        frozenset(pair) for pair in result.pairs.filter("flagged").select("id_a", "id_b").rows()
    }


def pair_of(exam, *rows):
    return frozenset(exam.ids[list(rows)])


def note(result, code):
    [found] = [each for each in result.notes if each.code == code]
    return found
