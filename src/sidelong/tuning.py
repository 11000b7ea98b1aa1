"""Every number that was chosen by trial and bears on a flag, with its reason."""

from typing import NamedTuple


class Links(NamedTuple):
    strengths: tuple[float, ...] = (1.5, 6.0)
    near: int = 4
    sample: int = 2_000
    share: float = 0.02
    pseudo_items: float = 10


class Likeness(NamedTuple):
    spread: float = 0.03
    small_class: float = 0.02
    margin: float = 1.4


LINKS, LIKENESS = Links(), Likeness()
