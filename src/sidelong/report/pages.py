"""Turning templates into self-contained pages, in which users' text is always escaped."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import compress
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sidelong.report import words
from sidelong.report.svg import Figure
from sidelong.version import __version__
from sidelong.wording import listing
from sidelong.wording.counting import counted, people


class Cell(NamedTuple):
    text: object
    order: float | None = None  # what it is sorted by, if not its text
    under: str | None = None  # a second, smaller line
    link: str | None = None
    names: bool = False  # it holds an id, a name or a place, which a search looks at


class Section(NamedTuple):
    """A part of a page that a kind of evidence adds."""

    anchor: str
    title: str
    body: Markup


class PageTable(NamedTuple):
    """`columns` maps each heading to its style: "number", and "minor" if a phone can spare it."""

    columns: dict[str, str]
    rows: Sequence[Sequence[Cell]]

    def without_empty_columns(self) -> PageTable:
        used = [
            any(row[n].text not in (None, "") for row in self.rows)
            for n in range(len(self.columns))
        ]
        rows: list[Sequence[Cell]] = [list(compress(row, used)) for row in self.rows]
        return PageTable(dict(compress(self.columns.items(), used)), rows)


def chance_cell(chance: float | None, alpha: float, among: str = "exams") -> Cell:
    if chance is None:
        return Cell(None, 2)
    verdict = f"{words.strength(chance)} evidence" if chance <= alpha else "no flag by itself"
    return Cell(words.one_in(chance, among), chance, verdict)


def render(template: str, **values: Any) -> Markup:
    return Markup(_environment().get_template(template).render(**values))


def page(title: str, body: Markup, *, interactive: bool = False) -> str:
    """A whole file. Its policy lets the browser load nothing, and run only our script."""
    script = _asset("report.js") if interactive else ""
    digest = b64encode(sha256(script.encode()).digest()).decode()
    style = _asset("style.css")
    return str(
        render("page.html", title=title, body=body, style=style, script=script, digest=digest)
    )


def notebook_view(
    title: str, sentences: Sequence[str], tables: Sequence[PageTable], figures: Sequence[Figure]
) -> str:
    """A fragment without styles or scripts of its own."""
    shown = [table for table in tables if table.rows]
    return str(
        render("notebook.html", title=title, sentences=sentences, tables=shown, figures=figures)
    )


@cache
def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        words=words, counted=counted, people=people, listing=listing, version=__version__
    )
    environment.filters["number"] = "{:,}".format
    return environment
