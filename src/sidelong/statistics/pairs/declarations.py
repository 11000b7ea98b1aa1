"""Each published pair index, declared once for the command line, the docs and the report."""

from collections.abc import Iterable
from dataclasses import dataclass

from sidelong.data.arguments import one_of


@dataclass(frozen=True, kw_only=True)
class Index:
    """What an index is. Larger statistics and smaller p-values always mean more agreement.

    Attributes
    ----------
    directional : the value changes when copier and source change places.
    needs : any of "model", "key", "times" and "options" (more than right or wrong).
    has_tail : it gives a p-value, and so can decide a screening.
    statistic : what the number beside the p-value is.
    undefined : why a pair can be without a value, on an exam that has what the index needs.
    cost, growth : the work for one pair of a 50-item exam, omega's being 1, and the power of
        the exam's length with which it grows.
    maker : "module:function" in this package, which prepares the index for an exam.
    """

    name: str
    title: str
    directional: bool
    needs: tuple[str, ...]
    has_tail: bool = True
    statistic: str
    assumes: str
    use: str
    citation: str
    confirmed: str
    undefined: str = ""
    cost: float = 1
    growth: float = 1
    maker: str

    def tests_among(self, people: int) -> int:
        """The number of pairs, ordered ones if the index is directional."""
        return people * (people - 1) // (1 if self.directional else 2)


_ABERRANCE = "Equals aberrance 0.3.0 on 60 pairs"
_COPYDETECT = "Equals CopyDetect 1.3 on 60 pairs"
_MODEL = "The item response model holds and abilities are known"
_NO_SPREAD = "they answered no item in common on which a match is uncertain"
_NO_ERRORS = "the source has no wrong answer"
_NO_NORM = "one of them has no wrong answer, or the exam's pairs show no spread to compare with"
_GBT = "van der Linden & Sotaridona (2006), J. Educ. Behav. Stat. 31"
_TIMES = "Gorney & Wollack (2025), J. Educ. Behav. Stat. 50"
_K_BAR = "Sotaridona & Meijer (2002), J. Educ. Meas. 39"
_S = "Sotaridona & Meijer (2003), J. Educ. Meas. 40"
_ANGOFF = "Angoff (1974), J. Am. Stat. Assoc. 69"
_ANGOFF_CONFIRMED = "The paper's abstract only; the formula is not checked against a source"

_DECLARED = (
    Index(
        name="kappa",
        title="Kappa",
        directional=True,
        needs=(),
        statistic="kappa",
        assumes="Recoded options are equally likely on every item; a normal tail",
        use="No model is wanted; not when both scores are very high or very low",
        citation="Sotaridona, van der Linden & Meijer (2006), Appl. Psychol. Meas. 30",
        confirmed="Reproduces the paper's worked tables",
        undefined="they answered no item in common, or their answers leave kappa no variance",
        maker="kappa:kappa",
    ),
    Index(
        name="omega",
        title="Omega",
        directional=True,
        needs=("model",),
        statistic="z",
        assumes=f"{_MODEL}; a normal tail for the matches, given the source's answers",
        use="The roles are known and the test is long",
        citation="Wollack (1997), Appl. Psychol. Meas. 21",
        confirmed=_ABERRANCE,
        undefined=_NO_SPREAD,
        maker="matches:omega",
    ),
    Index(
        name="omega_symmetric",
        title="Symmetric omega",
        directional=False,
        needs=("model",),
        statistic="z",
        assumes=f"{_MODEL}; a normal tail for the matches, both sheets being random",
        use="As omega, with the roles unknown",
        citation="Romero, Riascos & Jara (2015), J. Educ. Behav. Stat. 40",
        confirmed=_ABERRANCE,
        undefined=_NO_SPREAD,
        maker="matches:omega_symmetric",
    ),
    Index(
        name="omega_weighted",
        title="Weighted omega",
        directional=False,
        needs=("model",),
        statistic="z",
        assumes="As symmetric omega, each item weighted by minus the log of its chance of a match",
        use="Items differ much in how often people match on them",
        citation="Trout & Gorney (2025), Appl. Psychol. Meas.",
        confirmed=_ABERRANCE,
        undefined=_NO_SPREAD,
        cost=2,
        maker="matches:omega_weighted",
    ),
    Index(
        name="gbt",
        title="Generalised binomial test",
        directional=True,
        needs=("model",),
        statistic="matches",
        assumes=f"{_MODEL}; the exact tail of the matches, given the source's answers",
        use="The roles are known; safer than omega for small p-values and extreme scores",
        citation=_GBT,
        confirmed=_ABERRANCE,
        cost=2,
        growth=2,
        maker="matches:gbt",
    ),
    Index(
        name="gbt_symmetric",
        title="Symmetric generalised binomial test",
        directional=False,
        needs=("model",),
        statistic="matches",
        assumes=f"{_MODEL}; the exact tail of the matches, both sheets being random",
        use="As GBT, with the roles unknown",
        citation=_GBT,
        confirmed=_ABERRANCE,
        cost=2,
        growth=2,
        maker="matches:gbt_symmetric",
    ),
    Index(
        name="m4",
        title="M4",
        directional=False,
        needs=("model", "key"),
        statistic="matches",
        assumes=f"{_MODEL}; the exact joint tail of shared right and shared wrong answers",
        use="The roles are unknown and shared wrong answers should count for more",
        citation="Maynes (2014), in Kingston & Clark, Test Fraud",
        confirmed=_ABERRANCE,
        cost=20,
        growth=3,
        maker="matches:m4",
    ),
    Index(
        name="omega_times",
        title="Omega with times",
        directional=False,
        needs=("model", "times"),
        statistic="z",
        assumes="As symmetric omega, a match being the same answer given by both faster than "
        "their own speeds predict; lognormal times, independent of the answers",
        use="Both may have had the same answers beforehand",
        citation=_TIMES,
        confirmed=_ABERRANCE,
        undefined="they have no item in common with an answer and a time",
        maker="matches:omega_times",
    ),
    Index(
        name="gbt_times",
        title="Generalised binomial test with times",
        directional=False,
        needs=("model", "times"),
        statistic="fast matches",
        assumes="As omega with times, with the exact tail",
        use="As omega with times; safer for small p-values",
        citation=_TIMES,
        confirmed=_ABERRANCE,
        cost=2,
        growth=2,
        maker="matches:gbt_times",
    ),
    Index(
        name="k",
        title="K",
        directional=True,
        needs=("key",),
        statistic="shared wrong answers",
        assumes="Shared wrong answers are binomial, at the rate of people with as many errors "
        "as the copier",
        use="The exam is large; in a class too few people have the copier's score",
        citation="Holland (1996), ETS research report",
        confirmed=f"{_COPYDETECT}; this is the group-mean form, not ETS's operational one",
        undefined=_NO_ERRORS,
        cost=1.5,
        maker="k_family:k",
    ),
    Index(
        name="k1",
        title="K1",
        directional=True,
        needs=("key",),
        statistic="shared wrong answers",
        assumes="As K, the rate being linear in the copier's errors",
        use="As K, with fewer people",
        citation=_K_BAR,
        confirmed=_COPYDETECT,
        undefined=_NO_ERRORS,
        cost=1.5,
        maker="k_family:k1",
    ),
    Index(
        name="k2",
        title="K2",
        directional=True,
        needs=("key",),
        statistic="shared wrong answers",
        assumes="As K, the rate being quadratic in the copier's errors",
        use="As K, with fewer people",
        citation=_K_BAR,
        confirmed=_COPYDETECT,
        undefined=_NO_ERRORS,
        cost=1.5,
        maker="k_family:k2",
    ),
    Index(
        name="s1",
        title="S1",
        directional=True,
        needs=("key",),
        statistic="shared wrong answers",
        assumes="Shared wrong answers are Poisson, log-linear in the copier's errors",
        use="As K, with fewer people",
        citation=_S,
        confirmed=_COPYDETECT,
        undefined=_NO_ERRORS,
        cost=1.5,
        maker="k_family:s1",
    ),
    Index(
        name="s2",
        title="S2",
        directional=True,
        needs=("key",),
        statistic="weighted matches",
        assumes="As S1, adding shared right answers by how rare they are at the copier's score",
        use="The source is strong and has few errors to copy",
        citation=_S,
        confirmed=f"{_COPYDETECT}; the paper may round the weights differently",
        undefined=_NO_ERRORS,
        cost=2,
        maker="k_family:s2",
    ),
    Index(
        name="g2",
        title="g2",
        directional=True,
        needs=("key",),
        statistic="z",
        assumes="The chance of a right answer is a broken line in the score; distractors appeal "
        "equally at every score; a normal tail",
        use="A policy names it; omega replaced it",
        citation="Frary, Tideman & Watts (1977), J. Educ. Stat. 2",
        confirmed="The statistic from second-hand accounts; the broken line is not checked "
        "against a source",
        undefined=f"the copier has no wrong answer, or {_NO_SPREAD}",
        maker="classical:g2",
    ),
    Index(
        name="g2_exact",
        title="Exact g2",
        directional=True,
        needs=("key",),
        statistic="matches",
        assumes="As g2, with the exact tail",
        use="A policy names Bay's Bm, whose own definition could not be established",
        citation="Not published; the chances are those of g2",
        confirmed="Sidelong's own",
        undefined="the copier has no wrong answer",
        cost=2,
        growth=2,
        maker="classical:g2_exact",
    ),
    Index(
        name="wesolowsky",
        title="Wesolowsky's Z",
        directional=False,
        needs=("key",),
        statistic="z",
        assumes="The chance of a right answer follows from the score and the item's ease; "
        "distractors appeal equally at every score; a normal tail",
        use="No model is wanted and the roles are unknown",
        citation="Wesolowsky (2000), J. Appl. Stat. 27",
        confirmed="The model from Romero et al. (2015); the continuity correction is not checked "
        "against a source",
        undefined=_NO_SPREAD,
        maker="classical:wesolowsky",
    ),
    Index(
        name="angoff_b",
        title="Angoff's B",
        directional=False,
        needs=("key",),
        statistic="z",
        assumes="Shared wrong answers are normal around a line in the product of the two "
        "people's errors, with one spread",
        use="A policy names it; its small p-values are far too small",
        citation=_ANGOFF,
        confirmed=_ANGOFF_CONFIRMED,
        undefined=_NO_NORM,
        maker="angoff:angoff_b",
    ),
    Index(
        name="angoff_h",
        title="Angoff's H",
        directional=False,
        needs=("key",),
        statistic="z",
        assumes="The most shared wrong answers in one run of identical answers is normal around "
        "a line in the fewer of the two people's errors",
        use="A run was copied; its small p-values are far too small",
        citation=_ANGOFF,
        confirmed=_ANGOFF_CONFIRMED,
        undefined=_NO_NORM,
        maker="angoff:angoff_h",
    ),
    Index(
        name="error_similarity",
        title="Error similarity",
        directional=False,
        needs=("key", "options"),
        statistic="shared wrong answers",
        assumes="Two people who miss an item pick the same distractor with one chance for the "
        "whole exam",
        use="The count must be easy to explain",
        citation="Bellezza & Bellezza (1989), Teach. Psychol. 16",
        confirmed="The binomial from second-hand accounts; the pooled chance is not checked "
        "against a source",
        maker="shared_errors:error_similarity",
    ),
    Index(
        name="harpp_hogan",
        title="Harpp-Hogan ratio",
        directional=False,
        needs=("key",),
        has_tail=False,
        statistic="shared wrong answers / differences",
        assumes="Nothing; it has no p-value",
        use="A rule of thumb will do: 1 or more, with 6 or more shared wrong answers, 30 items "
        "or more and a class mean under 80%",
        citation="Harpp, Hogan & Jennings (1996), J. Chem. Educ. 73",
        confirmed="Second-hand accounts",
        undefined="the sheets have neither a difference nor a shared wrong answer",
        maker="shared_errors:harpp_hogan",
    ),
    Index(
        name="shifted_binomial",
        title="Shifted binomial test",
        directional=True,
        needs=("key", "options"),
        statistic="shared wrong answers",
        assumes="The copier guesses blindly on every item that the source missed",
        use="Only two sheets and the key are at hand; not with popular distractors",
        citation="van der Linden & Sotaridona (2004), J. Educ. Meas. 41",
        confirmed="The model from the paper's abstract; the formula is derived from it",
        cost=1.5,
        growth=2,
        maker="classical:shifted_binomial",
    ),
)

INDICES = {index.name: index for index in _DECLARED}


def find_index(name: str) -> Index:
    """The index of this name, in any letter case and with - or a space for _.

    >>> find_index("Omega-Weighted").directional
    False
    """
    return INDICES[one_of("index", name, INDICES)]


def find_indices(names: str | Iterable[str]) -> tuple[Index, ...]:
    """The indices named, each once. A name may be a list with commas, or "all".

    >>> [index.name for index in find_indices(["GBT, m4", "gbt"])]
    ['gbt', 'm4']
    """
    several = isinstance(names, Iterable) and not isinstance(names, str)
    listed = ",".join(map(str, names)) if several else str(names)
    found: list[Index] = []
    for name in filter(str.strip, listed.split(",")):
        found += _DECLARED if name.strip().lower() == "all" else [find_index(name)]
    return tuple(dict.fromkeys(found))
