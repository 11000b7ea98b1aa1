"""One pair in full: the agreement table, the test, its power and when not to trust it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtr

from sidelong.data.arguments import one_of
from sidelong.data.errors import SidelongError, check_alpha
from sidelong.data.exam import Exam
from sidelong.data.notes import Note
from sidelong.statistics.kappa.power import asymptotic_power, variance_per_item
from sidelong.statistics.kappa.recoding import Recoding, recode
from sidelong.statistics.kappa.scoring import VARIANCES, KappaScorer

_EXTREME_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class KappaTest:
    """The test of kappa = 0 against kappa > 0, on the items that both people answered.

    Attributes
    ----------
    table : counts, with the copier's codes in rows and the source's in columns.
    labels : the name of each row and column.
    kappa : (p_o - p_e) / (1 - p_e).
    se : the standard error if nobody copied. It, `z` and `p` are NaN where it would be 0.
    variance : "published" or "fleiss".
    recoding : the recoding, in words.
    codes : (items, options) each option's row and column, counted from 1 as in the paper.
    warning : why `p` is known to be too small for this pair, or None.
    """

    table: NDArray[np.int64]
    labels: tuple[str, ...]
    kappa: float
    se: float
    variance: str
    recoding: str
    codes: NDArray[np.int64]
    warning: str | None = None

    def __repr__(self) -> str:
        return (
            f"KappaTest(kappa={self.kappa:.4f}, se={self.se:.4f}, z={self.z:.3f}, p={self.p:.3g}, "
            f"n_items={self.n_items}, recoding={self.recoding!r})"
        )

    @property
    def n_items(self) -> int:
        return int(self.table.sum())

    @property
    def p_o(self) -> float:
        """The share of items with the same answer."""
        return float(np.trace(self._shares))

    @property
    def p_e(self) -> float:
        """The share expected from the margins."""
        return float(self._shares.sum(axis=1) @ self._shares.sum(axis=0))

    @property
    def z(self) -> float:
        return self.kappa / self.se

    @property
    def p(self) -> float:
        """The upper normal tail of `z`, for a pair named beforehand."""
        return float(ndtr(-self.z))

    @property
    def log10_p(self) -> float:
        return float(log_ndtr(-self.z)) / math.log(10)

    @property
    def alternative_variance(self) -> float:
        """The variance of the estimate if the table's shares are the true ones (equation 9)."""
        return float(variance_per_item(self.table, self.variance) / self.n_items)

    def power(self, alpha: float = 0.05, *, items: int | None = None) -> float:
        """The chance of significance for a pair whose true shares are this table's.

        `items` is the length of the test, by default the table's total.
        """
        check_alpha(alpha)
        if items is not None and items < 1:
            raise SidelongError("kappa.no_items", given=items)
        if math.isnan(self.z):
            return math.nan
        return float(asymptotic_power(self.table, items or self.n_items, alpha, self.variance))

    @property
    def _shares(self) -> NDArray[np.float64]:
        return self.table / (self.n_items or math.nan)


def kappa_of_pair(
    exam: Exam,
    copier: int,
    source: int,
    recoding: Recoding | None = None,
    variance: str = "published",
) -> KappaTest:
    """The kappa test for two rows of an exam, by default recoded on the copier's score."""
    recoding = recoding or recode(exam)
    group = recoding.group[copier]
    same_letters = len(set(exam.options)) == 1
    test = kappa_of_sheets(
        exam.answers[[copier, source]],
        Recoding.for_everybody(recoding.codes[group], 2, recoding.descriptions[group]),
        variance,
        exam.options[0] if same_letters else None,
    )
    return replace(test, warning=test.warning or liberal_warning(exam, copier, source))


def kappa_of_sheets(
    sheets: NDArray[np.int8], recoding: Recoding, variance: str, letters: tuple[str, ...] | None
) -> KappaTest:
    """The test for the copier's and the source's sheet, under a recoding with one group."""
    [codes], [description] = recoding.codes, recoding.descriptions
    recoded, variance = description != "none", one_of("variance", variance, VARIANCES)
    values = KappaScorer.of(sheets, recoding, variance).score(0, 1)
    numbers = tuple(str(code + 1) for code in range(codes.shape[1]))
    return KappaTest(
        table=agreement_table(sheets[0], sheets[1], codes),
        labels=numbers if recoded or letters is None else letters,
        kappa=float(values.kappa),
        se=float(values.se),
        variance=variance,
        recoding=description,
        codes=codes.astype(np.int64) + 1,
        warning=None if recoded else Note("kappa.not_recoded"),
    )


def agreement_table(
    copier: NDArray[np.int8], source: NDArray[np.int8], codes: NDArray[np.int8]
) -> NDArray[np.int64]:
    """Counts of the pairs of codes. Stacks of sheets are pooled into one table."""
    items, size = np.arange(len(codes)), codes.shape[1]
    rows, columns = (codes[items, np.maximum(sheet, 0)] for sheet in (copier, source))
    cells = (rows.astype(np.int64) * size + columns)[(copier >= 0) & (source >= 0)]
    return np.bincount(cells, minlength=size * size).reshape(size, size)


def liberal_warning(exam: Exam, copier: int, source: int) -> str | None:
    """A warning if both scores are in the exam's top quarter, or both in its bottom quarter."""
    scores = exam.scores
    for side, signed in (("lowest", scores), ("highest", -scores)):
        milder = signed[[copier, source]].max()
        beyond = ((signed < milder).mean() + (signed <= milder).mean()) / 2
        if beyond <= _EXTREME_SHARE:
            return Note(
                "kappa.extreme_scores",
                people=exam.ids.gather([copier, source]),
                copier=int(scores[copier]),
                source=int(scores[source]),
                side=side,
            )
    return None
