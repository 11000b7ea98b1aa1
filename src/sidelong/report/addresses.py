"""The names of case files, and links between them that work on disk and inside the report."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import polars as pl
from markupsafe import Markup

from sidelong.report import words

_LONGEST_NAME = 60
# A page is written once with such links. Users' text cannot imitate one: its quotes are escaped.
_LINK = re.compile(r' href="case:([\w.@-]+)"')


class Addresses:
    """A person's file is called after their id, so that nobody is handed another's by mistake."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._stems: dict[str, str] = {}
        taken: set[str] = set()
        for id_ in ids:
            letters = unicodedata.normalize("NFKD", id_).encode("ascii", "ignore").decode()
            stem = plain = "person-" + re.sub(r"[^\w.@-]+", "_", letters)[:_LONGEST_NAME]
            while stem.lower() in taken:  # some file systems ignore case
                stem = f"{plain}-{len(taken)}{'x' * (len(stem) - len(plain))}"
            taken.add(stem.lower())
            self._stems[id_] = stem

    def stem(self, id_: str) -> str | None:
        return self._stems.get(id_)

    def person(self, id_: str) -> str | None:
        return f"case:{self._stems[id_]}" if id_ in self._stems else None

    def group(self, members: pl.DataFrame) -> str | None:
        return f"case:group-{members['group'][0]}" if has_file(members) else None


def has_file(members: pl.DataFrame) -> bool:
    """A pair has its page instead, and one person their own."""
    return members.height > (2 if members["kind"][0] in words.LINKED else 1)


def linked(body: Markup, address: Callable[[str], str | None] = lambda _: None) -> Markup:
    """The page with a real address for each link to a case, or no link where there is none."""

    def resolve(link: re.Match[str]) -> str:
        return f' href="{to}"' if (to := address(link[1])) else ""

    return Markup(_LINK.sub(resolve, str(body)))
