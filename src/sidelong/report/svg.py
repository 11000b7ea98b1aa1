"""Figures as SVG text.

A report can hold a thousand small figures, and a plotting library would take a minute over them.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from sidelong.data.errors import SidelongError
from sidelong.output import write_file

INK, MUTED, RULE, CALM, PALE, FLAG = (
    "#1c2733",
    "#566370",
    "#e1e5e9",
    "#2b5d8c",
    "#b4c6d6",
    "#ad4410",
)
Point = tuple[float, float]

_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


@dataclass(frozen=True, repr=False)
class Figure:
    """A drawing that shows itself in a notebook. `svg` is its text."""

    title: str
    svg: str

    def __repr__(self) -> str:
        return f"<Figure: {self.title}>"

    def __html__(self) -> str:
        return self.svg

    def _repr_svg_(self) -> str:
        return self.svg

    def save(self, path: Path | str) -> Path:
        """Write the figure to an .svg file."""
        if Path(path).suffix.lower() != ".svg":
            raise SidelongError("saving.not_svg", place=Path(path))
        return write_file(path, self.svg)


class Canvas:
    """Shapes in pixels from the top left. Keywords are SVG attributes, with _ for -."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._shapes: list[str] = []

    def add(self, tag: str, *, hint: str = "", text: str = "", **attributes: object) -> None:
        listed = " ".join(
            f'{name.replace("_", "-")}="{round(value, 2) if isinstance(value, float) else value}"'
            for name, value in attributes.items()
        )
        inside = _text(text) + (f"<title>{_text(hint)}</title>" if hint else "")
        self._shapes.append(f"<{tag} {listed}>{inside}</{tag}>" if inside else f"<{tag} {listed}/>")

    def label(self, x: float, y: float, text: str, anchor: str = "middle", **style: Any) -> None:
        self.add("text", text=text, x=x, y=y + 4.5, text_anchor=anchor, **style)

    def lines(self, lines: Iterable[Iterable[Point]], colour: str, **style: Any) -> None:
        path = "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in line) for line in lines)
        self.add("path", d=path, fill="none", stroke=colour, **style)

    def boxes(self, boxes: Iterable[tuple[float, float, float, float]], colour: str) -> None:
        """Many rectangles (x, y, width, height) as one shape."""
        path = "".join(f"M{x:.1f},{y:.1f}h{w:.1f}v{h:.1f}h{-w:.1f}z" for x, y, w, h in boxes)
        self.add("path", d=path, fill=colour)

    def place(self, other: Canvas, x: float, y: float) -> None:
        self._shapes += [f'<g transform="translate({x},{y})">', *other._shapes, "</g>"]

    def diamond(self, x: float, y: float, hint: str = "") -> None:
        """The mark of something flagged."""
        self.add("path", hint=hint, d=f"M{x:.1f},{y - 6:.1f}l6,6 -6,6 -6,-6z", fill=FLAG)

    def figure(self, title: str) -> Figure:
        width, height = round(self.width), round(self.height)
        return Figure(
            title,
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            f'width="{width}" height="{height}" role="img" aria-label="{_text(title)}" '
            f'font-family="Inter,system-ui,sans-serif" font-size="13" fill="{MUTED}">'
            f'<rect width="100%" height="100%" fill="#fff"/>{"".join(self._shapes)}</svg>',
        )


def _text(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text)) if text else ""
