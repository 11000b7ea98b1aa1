"""The printed letters of an exam's versions, as a strand of a course."""

from math import log

import numpy as np

from sidelong.compute.pairs import Links, Rows
from sidelong.evidence.course.strands import RIGHT, WRONG, Kinds, Modelled, Strand, places
from sidelong.evidence.printed.letters import PrintedLetters
from sidelong.evidence.printed.printing import plain_sheets
from sidelong.models.honest.sheets import Floats, Sheets, chance_of
from sidelong.tuning import COURSES

MOST_VERSIONS = 8  # every sheet is weighed under each


def letters_strand(evidence: PrintedLetters, exam: int, length: float, people: int) -> Strand:
    printed = evidence.sheets
    versions, width = np.array(sorted(printed.forms)), printed.width
    modelled = np.isin(printed.filed, versions)
    sheets = plain_sheets(printed.letters, width)
    keys = np.array([printed.forms[version].key for version in versions])
    kinds: Kinds = np.where(keys, RIGHT, WRONG).astype(np.int8)

    def chances(rows: Rows, theirs: Sheets) -> Floats:
        """Averaged over the versions that an honest person with such a sheet may have sat."""
        each = np.array([printed.forms[v].chances(theirs.answers) for v in versions])
        fits = [np.log(chance_of(theirs.answers, one).clip(0.01)).sum(axis=1) for one in each]
        elsewhere = versions[:, None] != printed.recorded[rows]
        fits += elsewhere * log(COURSES.misrecorded / max(len(versions) - 1, 1))
        weights = np.exp(fits - np.logaddexp.reduce(fits)).astype(np.float32)
        return np.einsum("vp,vplo->plo", weights, each)

    source = Modelled(
        lambda rows: chances(rows, sheets.take(rows)),
        chances,
        lambda rows: kinds[versions.searchsorted(printed.filed[rows])],
        letters=True,
    )
    row_of = places(evidence.people, people)
    row_of[evidence.people[~modelled]] = -1
    comparisons = evidence.comparisons.across(printed.filed)
    return Strand(exam, length, row_of, sheets, comparisons, source, evidence)


def closest_partners(links: Links, people: int) -> Rows:
    """Each person's partner, where the two are far more alike than either is to anybody; else -1.

    Whoever copies letters from another version resembles all who did well on that one, so
    printed letters count for such pairs alone. The links come strongest first.
    """
    a, b, strength = links
    person, other = np.column_stack([a, b]).ravel(), np.column_stack([b, a]).ravel()
    best = np.unique(person, return_index=True)[1]
    strength, rivals = strength.repeat(2), np.full(people, -np.inf)
    np.logaddexp.at(rivals, np.delete(person, best), np.delete(strength, best))
    best = best[strength[best] > rivals[person[best]] + log(COURSES.source_odds)]
    closest = np.full(people, -1)
    closest[person[best]] = other[best]
    return np.where(closest[closest] == np.arange(people), closest, -1)
