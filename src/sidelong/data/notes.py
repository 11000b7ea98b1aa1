"""What was assumed, left out or could not be seen, as data."""

from collections.abc import Iterable
from typing import Any

from sidelong.wording import Surface, word


class Note(str):
    """A sentence for the command line that keeps the facts from which it was worded.

    Attributes
    ----------
    code : which note this is, as `area.name`.
    people, items : the ids and the item names that it is about.
    values : its other facts. Ids belong in `people` alone, where anonymising replaces them.

    Examples
    --------
    >>> note = Note("exam.no_such_id", people=["S1", "S2"], typed="S9")
    >>> note.people, note
    (('S1', 'S2'), "Nobody has the id 'S9'. Ids look like: 'S1' and 'S2'.")
    """

    code: str
    people: tuple[str, ...]
    items: tuple[str, ...]
    values: dict[str, Any]

    def __new__(
        cls, code: str, /, *, people: Iterable[str] = (), items: Iterable[str] = (), **values: Any
    ) -> Note:
        people, items = tuple(people), tuple(items)
        note = super().__new__(cls, word(code, {"people": people, "items": items, **values}))
        note.code, note.people, note.items, note.values = code, people, items, values
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.code,), self.facts

    @property
    def facts(self) -> dict[str, Any]:
        return {"people": self.people, "items": self.items, **self.values}

    def worded(self, surface: Surface) -> str:
        """The sentence with the controls of the command line, of Python or of the page."""
        return word(self.code, self.facts, surface)
