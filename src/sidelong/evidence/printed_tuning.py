"""The tuned numbers that concern versions."""

from typing import NamedTuple


class Printed(NamedTuple):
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


class Undeclared(NamedTuple):
    """A version that nobody declared. Set on credential1 1-60, negocios, sat12 and enem2016 CH."""

    margin: float = 3.0  # on the pairs that it would give, since each paper and kind spends alpha
    unseen_kin: float = 0.15  # the share of other guessers who may be kin too weak to show it
    most_unseen_kin: float = 3.0  # more would hide copying in weak classes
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


PRINTED, UNDECLARED = Printed(), Undeclared()
