"""Labelled scores from simulated copies of an exam, on which to choose a cut."""

from typing import NamedTuple

import numpy as np

from sidelong.compute.blocks import Scheduler
from sidelong.data.arguments import seeded
from sidelong.data.notes import Note
from sidelong.readers.labelled_scores import LabelledScores, labelled_scores
from sidelong.statistics.gain.copies import honest_people, plant_copiers
from sidelong.statistics.gain.measures import KlSettings, gain_statistics
from sidelong.statistics.gain.parts import TwoParts

_MOST_SIMULATED = 5000  # people a replication; the score's law does not depend on their number


class CutDesign(NamedTuple):
    """As the arguments of `sidelong.cut_point_from_exam`."""

    statistic: str
    copiers: float
    copied: float
    replications: int
    seed: int


def simulated_scores(parts: TwoParts, design: CutDesign, scheduler: Scheduler) -> LabelledScores:
    rng, size = seeded(design.seed), min(len(parts.suspect.answers), _MOST_SIMULATED)
    planted, total = max(round(design.copiers * size), 1), size * design.replications
    suspect, secure, abilities = honest_people(parts.suspect, parts.secure, total, rng)
    labels = np.zeros(total, dtype=np.bool_)
    for first in range(0, total, size):
        rows = slice(first, first + size)
        copiers = plant_copiers(suspect.rows(rows), abilities[rows], planted, design.copied, rng)
        labels[first + copiers] = True
    blocks = gain_statistics(suspect, secure, KlSettings(), scheduler)
    scores = np.concatenate([block[design.statistic] for block in blocks])
    tested = (suspect.answers.max(axis=1) >= 0) & (secure.answers.max(axis=1) >= 0)
    found = labelled_scores(scores[tested], labels[tested], np.flatnonzero(tested) // size)
    about = Note(
        "cut_point.simulated",
        items=suspect.model.items,
        model=suspect.model.name,
        size=size,
        planted=planted,
        **design._asdict(),
    )
    return found._replace(notes=(*parts.notes, about, *found.notes), sources=parts.sources)
