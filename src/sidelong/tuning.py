"""Every number that was chosen by trial and bears on a flag, with its reason.

Unless a record says otherwise, it was set on simulated exams and on classes drawn from enem2016,
negocios, sat12, hci and credential1. Sizes of samples and of blocks, which buy only precision or
speed, stand beside their code. Numba's cache does not notice a change here: clear it.
"""

from typing import NamedTuple


class _Answering(NamedTuple):
    """Option curves and shifting ability."""

    least_sds: tuple[float, ...] = (1.2, 0.3, 0.15)  # intercepts, slopes, bends; tighter is liberal
    ablest: float = 2.3  # the ability whose choices complete a missing key
    mastery: tuple[float, float] = (0.75, 0.97)  # how often two kinds of master just know it
    off_scale: tuple[float, ...] = (0.004, 0.002, 0.002, 0.001, 0.001)  # guessers, then masters
    stretch: int = 5  # items in a row that share one ability
    rarest_shift: float = 0.015  # between stretches; a class is too small to rule shifts out
    shift_sd: float = 1.0  # of a shift to a nearby ability
    far_shifts: float = 0.1  # the share that lead anywhere, and as many to guessing
    shift_pseudo_people: float = 50  # who slow the learning of where shifts are common
    longest_step: float = 3.0  # in log odds, when one person is taken out of the fit


class _Habits(NamedTuple):
    """Patterns such as ABCDABCD, and favourite letters."""

    # How many items back a pattern repeats, and how common that is. 6 and 8 are zigzags.
    periods: tuple[int, ...] = (1, 2, 3, 4, 5, 6, 8, 10)
    period_shares: tuple[float, ...] = (0.5, 0.1, 0.05, 0.1, 0.1, 0.05, 0.05, 0.05)
    at_start: float = 0.01  # the share of people who begin in a pattern
    enters: float = 0.002  # at each item; rare, so that a chance run of letters is none
    leaves: float = 0.06  # at each item
    follows: float = 0.85  # people slip even in a pattern
    key_popularity: float = 0.9  # a right answer is no sign of a pattern, even if the key has one
    # Three tastes for letters: mild, strong and passing.
    fading: tuple[float, ...] = (1.0, 1.0, 0.85)  # the weight of each further item
    pseudo_counts: tuple[float, ...] = (15.0, 3.0, 1.5)  # that shrink a letter's over-use
    taste_shares: tuple[float, ...] = (0.8, 0.15, 0.03, 0.02)  # the first is no taste
    taste_pseudo_people: float = 20  # what those shares are worth against the exam's own
    temper: float = 0.7  # each item is predicted from all others, which counts them twice


class _Copying(NamedTuple):
    """What the likelihood ratio of a pair supposes."""

    rates: tuple[float, float] = (0.15, 0.7)  # the least and most scattered copying
    visible: float = 4.5  # copying shows when its mean log ratio is this far under log pairs
    least_visible: float = 4.0  # or this, in a small class
    run_weight: float = 0.05  # runs are telling, so they need little of the weight
    index_margin: float = 1.2  # on an index's simulated log p-values; without it, 3 times alpha


class _Shares(NamedTuple):
    """Weights in the budget of alpha. They trade catch for catch, and never break the promise."""

    rings: float = 0.04  # against the rest for pairs; a ring's evidence grows with its members
    beside: float = 0.55  # most copying is from the next seat
    around: float = 0.25
    together: float = 0.15
    same_time: float = 0.1  # exports bring these times unasked, so other pairs must lose little
    anywhere: float = 0.1  # answers also travel by phone


class _Links(NamedTuple):
    """Items that depend on each other. Set on simulated linked sets and timss19_g4_b10."""

    strengths: tuple[float, ...] = (0.7, 2.0, 6.0)  # people that ability's prediction is worth
    near: int = 4  # the parts of one question stand within this many items
    share: float = 0.02  # of items with a link at each range, before the exam is seen
    named: float = 50  # factor on those odds for items named like parts of one question
    pseudo_items: float = 10  # how many items that share is worth


class _Likeness(NamedTuple):
    """Honest pairs differ in their log odds of a match, which widens the evidence."""

    variance: float = 0.0003  # between strangers, under a model fitted to very many
    fitting_variance: float = 0.1  # more, divided by the people in the fit
    fitting: float = 1.4  # widening on an exam of any length, divided likewise
    within_sets: float = 0.3  # widening if all items are linked: one parent misses some of it
    margin: float = 1.15  # on every p-value, for tails that are heavier than the model's
    margin_without_key: float = 2.5  # more: the ablest stand in for it, and versions go unseen
    links_a_person: float = 0.5  # expected at the level where an exam's own likeness is counted
    most_linked: float = 0.015  # as a share of pairs; a shallower level says little of the tail
    strongest: float = 0.1  # the share of them that is left out, as it may be copying
    tolerated: float = 1.25  # the excess there that the margin and the usual widening cover
    most_links: int = 5  # counted for one person, so that a ring is not taken for likeness
    most_growth: float = 2.5  # of the excess, from that level to the one that flags
    most_inflation: float = 3.0  # beyond this, even identical sheets would go unflagged


class _Rings(NamedTuple):
    rates: tuple[float, ...] = (0.3, 0.5, 0.7, 0.9)  # shares of a sheet that members may copy
    key_rate: float = 0.95  # holders of a key, and pupils of a lesson, nearly always follow it
    share_in_key: float = 0.3  # of items that a leaked key covers
    fewest_holders: int = 4  # fewer can agree on any few wrong answers
    near_copy: float = 0.6  # sheets that share this much of their wrong answers count once
    patterned_answers: int = 4  # so many set a person aside under the model that has no habits
    patience: int = 2  # starts that fail in a row before only strong pairs lead on
    hub_links: float = 0.03  # that a person has by chance, at the level where links lead on
    refit_share: float = 0.003  # of the people; a smaller group cannot shift the model
    few_others: int = 30  # with more, leaving the source out errs by less than the usual widening
    option_sd: float = 1.5  # of an option's log odds once the group is set aside
    trust_in_others: float = 0.7  # they are those who did not agree, so they count for less
    lesson_answers: int = 10  # so many shared wrong answers can come from a bad textbook
    lesson_cost: float = 1.5  # log odds against any one of them having been taught
    tricky_items: int = 3  # so many can fool all of the ablest
    search_paid_by_tricks: float = 0.5  # such items would also have done that much of the choosing
    search_paid_by_ability: float = 0.25  # and so would being among the ablest
    innocent_odds: float = 5.0  # log odds against a lesson or an elite that mimics a given group
    least_over_innocent: float = 2.0  # log ratio by which a group must beat those explanations
    most_from_strongest: float = 8.0  # log ratio; one copied sheet must not vouch for a ring
    mastery: float = 0.88  # share right, tricky items aside, of people who just know it
    consensus: float = 0.6  # without a key, a class must agree this much to have ordinary people
    ordinary: tuple[float, float] = (0.05, 0.75)  # their quantiles of agreement with the class
    refit_ratio: float = 1e5  # only a ring this certain changes the fit, so honest exams keep it


class _Times(NamedTuple):
    """Set on timss19_g8_b01 and the first 60 items of credential1. Times are in logs."""

    weight: float = 0.22  # so small that times which tell nothing cost little of the catch
    closest: float = 0.05  # the share of pairs, by their answers, whose times may count
    freedom: float = 4.0  # of Student's t, which real residuals follow
    least_width: float = 0.25  # a narrower exam is paced or rounded, not telling
    rushed: float = 0.25  # of a screen's median time: under it nobody has read the question
    reach: float = 0.6  # the weight of each further neighbour in the pace around a screen
    pseudo_screens: float = 25  # of ordinary width, added to each person's own
    pseudo_people: float = 60  # who follow the exam's slopes, added to each screen's own
    rate: float = 0.4  # the share of screens that a copier is supposed to take
    lag: float = 0.28  # the width of a copier's time around the source's
    most_a_screen: float = 25  # the ratio that one screen can give, however odd its time
    least_likeness: float = 0.012  # the mean share of screens on which honest pairs keep time
    in_step: float = 1e-3  # the honest pairs who do so throughout, as when they are paced
    stake: float = 0.2  # on haste, so that it costs a p-value at most a quarter more
    steepness: float = 0.15  # a rank p in haste gives the ratio s * p ** (s - 1)
    most_for_group: float = 100  # a class that was taught some items is quick on them together


class _Posted(NamedTuple):
    """Set on classes from hci, sat12, enem2016 CH and timss19_g8_b01."""

    weight: float = 1.0  # whoever gives a sheet cares about it as much as about all pairs
    weight_if_blind: float = 0.02  # where no sheet has two wrong answers
    rate: float = 0.8  # the share of a sheet that its user is supposed to hand in
    leaning: float = 0.55  # sd of log odds of its wrong answers: one misconception gives several
    most_from_right: float = 6.0  # in logs, so that being right flags nobody
    fewest_wrong: int = 4  # those who share fewer may be the ablest, and stay in the fit
    holding: float = 0.7  # of the sheet, and of its wrong answers: such people leave the first fit
    returning: float = 0.3  # whoever's p-value over all people passes it goes back into the fit


class _Printed(NamedTuple):
    """Letters copied from another version. Set on credential1 1-60 and negocios."""

    weight: float = 0.4  # at 0.5, catch within a version fell by over 5%
    unseen_wrong_records: float = 1.0  # supposed besides those that the sheets show
    rate_factor: float = 2.25  # more must be copied to show, since copying lowers seeming ability
    margin: float = 1.4  # on every p-value: real sheets vary more than simulated ones
    highest_rate: float = 0.6
    abler: tuple[float, ...] = (3.0, 9.0)  # factors on the odds of the copier's own right answers
    in_line: float = 0.8  # the share of copiers whose eye stays on the right line
    slips_at: tuple[float, ...] = (0.0, 0.25, 0.5, 0.75)  # where on the sheet the rest lose it
    like_the_ablest: float = 0.01  # the share of people who would rival a source as the ablest does
    source_odds: tuple[float, float] = (0.0, 0.7)  # log odds on the source: no evidence, and all


class _Undeclared(NamedTuple):
    """A version that nobody declared. Set on credential1 1-60, negocios, sat12 and enem2016."""

    margin: float = 3.0  # on the pairs that it would give, since each paper and kind spends alpha
    unseen_kin: float = 0.15  # the share of other guessers who may be kin too weak to show it
    most_unseen_kin: float = 6.0  # fewer flag the honest on hard exams; more would hide copying
    unlike_classmates: float = 0.01  # a run or a line out must be rarer: real matches cluster too
    lucky_overlap: float = 0.02  # keys overlap by luck; within this tail a fit counts for nothing
    copies_power: int = 8  # shared sheets match at a rate whose density rises as this power
    kin_steps: int = 8  # of EM from a single relative; only clear kinship grows in so few
    habit: float = 0.8  # the share of somebody's wrong answers that follow their habit
    # Shares of a class who may have one habit, each with its chance before the class is seen.
    habit_shares: tuple[tuple[float, float], ...] = (
        (0, 0.6),
        (0.05, 0.15),
        (0.1, 0.15),
        (0.2, 0.1),
    )
    same_habit: float = 3e-4  # the share of pairs who both always pick the first option


class _Courses(NamedTuple):
    """Set on courses cut from credential1 and enem2016, with other seeds than `validate` uses."""

    most_weight: float = 6.0  # one an exam; it covers copying on one too, so those need little
    # The share of an exam's items that is copied, the share of exams copied, and the weight.
    copying: tuple[tuple[float, float, float], ...] = (
        (0.3, 1.0, 0.06),
        (0.55, 1.0, 0.36),
        (0.55, 0.4, 0.03),
        (0.92, 0.28, 0.52),
        (0.92, 0.06, 0.03),
    )
    quiz_items: int = 12  # less shows on a longer exam, so shares fall with the root of its length
    class_pairs: int = 20_000  # and among more pairs than this, more is needed
    least_share: float = 0.2  # but stay clear of honest likeness
    likenesses: tuple[float, ...] = (0.04, 0.09, 0.17)  # shares at which honest pairs seem to copy
    spread: float = 0.02  # of that share between strangers, before the course is seen
    partners_spread: float = 0.05  # between a person and the one with whom they study
    spread_doubt: float = 0.001  # the standard deviation of its square between courses
    pseudo_answers: tuple[float, float] = (4.0, 12.0)  # against a trait, and a favourite letter
    remembered: float = 0.6  # the chance of giving one's earlier answer to a repeated question
    repeated_share: float = 0.01  # of questions, before the course is seen
    repeated_beyond: float = 0.4  # dropping a question costs little, so this chance is enough
    predicted: float = 0.8  # a link to an earlier item counts if it cuts an answer's rarity to this
    misrecorded: float = 0.1  # the share of sheets that may bear another version's name
    source_odds: float = 20  # by which printed letters must point to one person and to no other
    often_near: float = 1 / 3  # of the exams with seats or times; and at least two


ANSWERING, HABITS, COPYING, SHARES = _Answering(), _Habits(), _Copying(), _Shares()
LINKS, LIKENESS, RINGS = _Links(), _Likeness(), _Rings()
TIMES, POSTED = _Times(), _Posted()
PRINTED, UNDECLARED, COURSES = _Printed(), _Undeclared(), _Courses()
