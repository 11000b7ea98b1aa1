"""Version labels that stand for one paper, as when four colours of cover hide two orders."""

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import chdtrc

from sidelong.data.exam import Exam
from sidelong.readers.version_fit import option_counts
from sidelong.readers.versions import Versions

# Papers differ, though their keys do not, if their wrong answers differ surely and notably.
_BY_CHANCE, _NOTABLE = 1e-4, 0.03


def papers_among(exam: Exam, versions: Versions) -> list[list[int]]:
    """The versions, with those that share a key and draw the same wrong answers together."""
    alone = [[version] for version in range(len(versions.names))]
    if exam.keys is None or len(np.unique(exam.keys, axis=0)) == len(exam.keys):
        return alone
    wrong = option_counts(exam, versions).swapaxes(0, 1) * ~exam.keys
    papers: list[list[int]] = []
    for [version] in alone:
        twins = (
            paper
            for paper in papers
            if np.array_equal(exam.keys[paper[0]], exam.keys[version])
            and not _differ(wrong[paper].sum(axis=0), wrong[version])
        )
        if (paper := next(twins, None)) is None:
            papers.append([version])
        else:
            paper.append(version)
    return papers


def _differ(one: NDArray[np.intp], other: NDArray[np.intp]) -> bool:
    """A chi-squared test on two tables of (items, options)."""
    both = (one.sum(axis=1) > 0) & (other.sum(axis=1) > 0)
    counts = np.array([one[both], other[both]])
    chosen, sizes = counts.sum(axis=0), counts.sum(axis=2, keepdims=True)
    expected = chosen * sizes / sizes.sum(axis=0)
    statistic = ((counts - expected) ** 2 / np.where(chosen, expected, 1)).sum()
    freedom = np.count_nonzero(chosen) - len(chosen)
    notable = statistic - freedom > _NOTABLE * 2 * sizes.min(axis=0).sum()
    return bool(notable and chdtrc(freedom, statistic) < _BY_CHANCE)
