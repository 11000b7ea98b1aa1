"""Finding the group of columns that an export repeats for each question, in any language.

Headers of one group share a number (`Frage 7`, `Antwort 7`) or a name (`Why?`, `Why? [Score]`),
or some header recurs at even steps. No header's words are looked at.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from sidelong.readers.words import natural

# The family of the column whose header the others of its group contain.
BASE = "{}"
# The family of a column whose header is only a number.
AMOUNT = "#"

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_AFFIX_END = re.compile(r"(?<=[\W_])|(?=[\W_])")


class ColumnGroups(NamedTuple):
    """For each question, its tag and its columns by family: what their headers have in common."""

    by: Literal["name", "number", "position"]
    tags: list[str]
    columns: list[dict[str, int]]

    @property
    def families(self) -> list[str]:
        """Those that most groups have, from left to right."""
        counts = Counter(f for group in self.columns for f in sorted(group, key=group.__getitem__))
        return [family for family, count in counts.items() if 2 * count >= len(self.columns)]

    @property
    def places(self) -> list[int]:
        return [place for group in self.columns for place in group.values()]

    @property
    def interleaved(self) -> bool:
        """Whether a question's columns stand together, and not each family's."""
        together = (max(g.values()) - min(g.values()) < len(g) for g in self.columns)
        return 2 * sum(together) > len(self.columns)


def find_groups(header: Sequence[str], *, expected: bool) -> ColumnGroups | None:
    """The grouping that covers the most columns. Where one is `expected`, one question will do."""
    fewest = 1 if expected else 2
    found = [_by_name(header, fewest), _by_number(header, fewest), _by_position(header, fewest)]
    best = max(found, key=lambda groups: len(groups.places))
    return best if len(best.columns) >= fewest and len(best.families) >= fewest else None


def masked(header: str) -> str:
    return _NUMBER.sub("#", header)


def _by_name(header: Sequence[str], fewest: int) -> ColumnGroups:
    places = defaultdict(list)
    for place, name in enumerate(header):
        places[name].append(place)
    families: dict[str, dict[int, int]] = defaultdict(dict)
    for place, name in enumerate(header):
        cuts = {cut.start() for cut in _AFFIX_END.finditer(name)} - {0, len(name)}
        parts = [(name[:n], BASE + name[n:]) for n in cuts if name[:n] in places]
        parts += [(name[n:], name[:n] + BASE) for n in cuts if name[n:] in places]
        for base, family in parts:
            # A form may ask for a name that it also records, so take the nearest header.
            nearest = min(places[base], key=lambda other: (abs(other - place), other))
            if not _NUMBER.fullmatch(base) or not _NUMBER.search(family):
                families[family][nearest] = place
    most = max(map(len, families.values()), default=0)
    groups: dict[int, dict[str, int]] = {}
    for family, members in families.items():
        if len(members) >= max(fewest, 0.6 * most):
            for base_place, place in members.items():
                groups.setdefault(base_place, {BASE: base_place})[family] = place
    order = sorted(groups)
    return ColumnGroups(
        "name", [header[place] for place in order], [groups[place] for place in order]
    )


def _by_number(header: Sequence[str], fewest: int) -> ColumnGroups:
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for place, name in enumerate(header):
        if numbers := _NUMBER.findall(name):
            tag = ".".join(str(int(n)) if n.isdecimal() and len(n) < 9 else n for n in numbers)
            families[masked(name).casefold()].setdefault(tag, place)
    shared = Counter(tag for members in families.values() for tag in members)
    lead = max(
        families.values(), key=lambda m: (len(m), sum(map(shared.__getitem__, m))), default={}
    )
    kin = {f: m for f, m in families.items() if len(m.keys() & lead) >= max(fewest, len(lead) / 2)}
    tags = sorted(lead, key=natural)
    return ColumnGroups("number", tags, [{f: m[t] for f, m in kin.items() if t in m} for t in tags])


def _by_position(header: Sequence[str], fewest: int) -> ColumnGroups:
    names = [AMOUNT if _NUMBER.fullmatch(name) else name for name in _as_exported(header)]
    counts = Counter(filter(None, names))
    most = max(counts.values(), default=0)
    recurring = [name for name, count in counts.items() if count == most]
    if most == 1:
        recurring = [AMOUNT] if AMOUNT in counts and fewest == 1 else []
    ends = [place for place, name in enumerate(names) if recurring and name == recurring[-1]]
    step = min((b - a for a, b in pairwise(ends)), default=2)
    if not ends or step < 2:
        return ColumnGroups("position", [], [])

    def cut(shift: int) -> list[dict[str, int]]:
        """The groups, if each ends so many columns after the recurring header."""
        edges = [ends[0] - step + shift, *(end + shift for end in ends)]
        if edges[0] < -1 or edges[-1] >= len(names):
            return []
        return [
            {names[n] if counts[names[n]] > 1 else f"*{n - a}": n for n in range(a + 1, b + 1)}
            for a, b in pairwise(edges)
        ]

    def likeness(groups: list[dict[str, int]]) -> int:
        kinds = Counter((f, masked(names[n])) for group in groups for f, n in group.items())
        return sum(count for count in kinds.values() if count > 1) if groups else -1

    groups = max(map(cut, range(min(step, 8))), key=likeness)
    return ColumnGroups("position", [str(number + 1) for number in range(len(groups))], groups)


def _as_exported(header: Sequence[str]) -> list[str]:
    """Without the `.1` or `_duplicated_0` that pandas, R and Polars add to a repeated header."""
    known = set(header)
    added = {n: m[1] for n in header if (m := re.fullmatch(r"(.+)(\.[1-9]\d*|_duplicated_\d+)", n))}
    repeats = {name: base for name, base in added.items() if base in known}
    return [repeats.get(name, name) if len(repeats) > 0.8 * len(added) else name for name in header]
