"""The numbers of course evidence that were chosen by trial."""

from typing import NamedTuple


class Courses(NamedTuple):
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


COURSES = Courses()
