"""Figures with axes."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sidelong.report import words
from sidelong.report.svg import CALM, FLAG, INK, MUTED, PALE, RULE, Canvas, Figure, Point
from sidelong.wording import counting

Counts = NDArray[np.integer]
PERCENTS = {fifth / 5: f"{fifth / 5:.0%}" for fifth in range(6)}
_POWERS = ("", "k", "M", "B", "T")


class Plot(Canvas):
    """A canvas with one pair of axes. `margins` are the left, top, right and bottom."""

    def __init__(self, size: Point, x: Point, y: Point, margins: tuple[int, int, int, int]) -> None:
        super().__init__(*size)
        self._x, self._y = x, y
        self.left, self.top = margins[:2]
        self.right, self.bottom = size[0] - margins[2], size[1] - margins[3]

    def x(self, value: float) -> float:
        return self.left + _along(self._x, value) * (self.right - self.left)

    def y(self, value: float) -> float:
        return self.bottom - _along(self._y, value) * (self.bottom - self.top)

    def x_axis(self, ticks: Mapping[float, str], title: str) -> None:
        marks = [[(self.x(at), self.bottom), (self.x(at), self.bottom + 4)] for at in ticks]
        self.lines([[(self.left, self.bottom), (self.right, self.bottom)], *marks], MUTED)
        for at, text in ticks.items():
            self.label(self.x(at), self.bottom + 14, text)
        self.label((self.left + self.right) / 2, self.bottom + 34, title, fill=INK)

    def y_axis(self, ticks: Mapping[float, str], title: str) -> None:
        self.lines(([(self.left, self.y(at)), (self.right, self.y(at))] for at in ticks), RULE)
        for at, text in ticks.items():
            self.label(self.left - 7, self.y(at), text, "end")
        self.label(0, 8, title, "start", fill=INK)

    def curve(self, xs: Iterable[Any], ys: Iterable[Any], colour: str, **style: Any) -> None:
        self.lines([self._points(xs, ys)], colour, **style)

    def dots(self, xs: Iterable[Any], ys: Iterable[Any], **style: Any) -> None:
        for x, y in self._points(xs, ys):
            self.add("circle", cx=x, cy=y, **style)

    def _points(self, xs: Iterable[Any], ys: Iterable[Any]) -> list[Point]:
        known = ((x, y) for x, y in zip(xs, ys, strict=True) if y is not None and math.isfinite(y))
        return [(self.x(x), self.y(y)) for x, y in known]

    def bars(self, counts: Counts, colour: str) -> None:
        """A bar at each whole number. None that holds anybody is too low to see."""
        step, unit = self.x(1) - self.x(0), self.bottom - self.y(1)
        start = self.x(-0.42)
        heights = ((at, max(n * unit, 2)) for at, n in enumerate(counts.tolist()) if n)
        self.boxes(((start + at * step, self.bottom, 0.84 * step, -h) for at, h in heights), colour)


def strength_chart(strengths: pl.DataFrame, unexpected: float) -> Figure:
    """Observed and expected numbers of one version's pairs, at or beyond each strength.

    Pairs found where fewer than `unexpected` are due get the mark of a flag.
    """
    rarity = -strengths["log10_p"].to_numpy()
    scale = (strengths["pairs"] / strengths["pairs_examined"]).to_numpy()
    observed, expected = (strengths[name].to_numpy() * scale for name in ("observed", "expected"))
    top, floor = max(math.ceil(math.log10(max(observed[0], expected[0]))), 1), -1
    plot = Plot((460, 330), (0.7, rarity[-1] + 0.3), (floor, top), (50, 30, 16, 72))
    powers = range(0, top + 1, 1 + top // 7)
    plot.y_axis({floor: "none", **{n: _power(n) for n in powers}}, "Pairs at least this alike")
    powers = range(1, int(rarity[-1]) + 1, 1 + int(rarity[-1]) // 8)
    plot.x_axis({n: _power(n) for n in powers}, "Strength: as alike as 1 honest pair in …")
    first = math.log10(expected[0])
    ends = [(1, first), (1 + max(first - floor, 0), floor)]
    dashed = {"stroke_width": 1.5, "stroke_dasharray": "6 4"}
    plot.lines([[(plot.x(x), plot.y(max(y, floor))) for x, y in ends]], INK, **dashed)
    beyond = (expected < unexpected) & (observed > 0)
    for at, seen, due, outlier in zip(rarity, observed, expected, beyond, strict=True):
        x, y = plot.x(at), plot.y(math.log10(seen) if seen else floor)
        hint = f"{seen:,.0f} found, {words.amount(due)} expected"
        if outlier:
            plot.diamond(x, y, hint)
        else:
            plot.add(
                "circle", hint=hint, cx=x, cy=y, r=4, fill=CALM if seen else "#fff", stroke=CALM
            )
    y = plot.height - 10
    plot.lines([[(20, y), (42, y)]], INK, **dashed)
    plot.label(48, y, "Expected by chance", "start")
    plot.add("circle", cx=204, cy=y, r=4.5, fill=CALM)
    plot.label(214, y, "Found", "start")
    if beyond.any():
        plot.diamond(284, y)
        plot.label(295, y, "Found, beyond chance", "start")
    return plot.figure("Pairs found and expected at each strength of agreement")


def score_chart(scores: pl.Series, items: int) -> Figure:
    counts = np.bincount(scores.to_numpy(), minlength=items + 1)
    plot = Plot((460, 230), (-0.5, items + 0.5), (0, int(counts.max())), (50, 30, 16, 46))
    plot.y_axis(round_ticks(int(counts.max()), 4), "People")
    plot.bars(counts, CALM)
    plot.x_axis(round_ticks(items, 8), "Right answers")
    return plot.figure("The distribution of scores")


def crowd_chart(counts: Counts, partner: int, most: int, measure: str) -> Figure:
    """How many people share each number of answers with somebody, and where the partner stands."""
    plot = Plot((400, 124), (-0.5, most + 0.5), (0, int(counts.max(initial=1))), (10, 24, 12, 44))
    plot.bars(counts, PALE)
    plot.x_axis(round_ticks(most, 7), measure)
    x = plot.x(partner)
    plot.lines([[(x, plot.bottom), (x, 12)]], FLAG, stroke_width=2)
    plot.diamond(x, 10)
    side, anchor = (-11, "end") if x > plot.width / 2 else (11, "start")
    plot.label(x + side, 10, f"this pair: {partner}", anchor, fill=FLAG, font_weight=600)
    return plot.figure(f"{measure}: this pair against everybody else")


def gain_chart(table: pl.DataFrame) -> Figure:
    """Each person's share right on the two parts. Close points are merged."""
    x, y = (
        (50 * pl.col(f"{part}_right") / pl.col(f"{part}_answered")).round() * 2
        for part in ("secure", "suspect")
    )
    points = table.drop_nulls("log10_p").group_by("flagged", x=x, y=y).len().sort(pl.all())
    plot = Plot((460, 420), (-3, 103), (-3, 103), (50, 30, 16, 46))
    ticks: dict[float, str] = {share: f"{share}%" for share in range(0, 101, 20)}
    plot.y_axis(ticks, "Right on the suspect part")
    plot.x_axis(ticks, "Right on the secure part")
    most = max(max(points["len"]), 4)
    for flagged, secure, suspect, people in points.rows():
        cx, cy = plot.x(secure), plot.y(suspect)
        if flagged:
            plot.diamond(cx, cy, f"Flagged: {counting.people(people)}")
        else:
            plot.add(
                "circle", cx=cx, cy=cy, r=1 + 4 * (people / most) ** 0.5, fill=CALM, opacity=0.5
            )
    plot.diamond(plot.right - 172, 8)
    plot.label(plot.right - 162, 8, "Flagged", "start")
    plot.add("circle", cx=plot.right - 92, cy=8, r=4, fill=CALM, opacity=0.5)
    plot.label(plot.right - 83, 8, "Not flagged", "start")
    return plot.figure("Each person's results on the suspect and the secure part")


def _along(span: Point, value: float) -> float:
    return float((value - span[0]) / (span[1] - span[0]))


def round_ticks(highest: int, most: int) -> dict[float, str]:
    steps = (unit * 10**power for power in range(10) for unit in (1, 2, 5))
    step = next(step for step in steps if highest / step <= most)
    return {at: f"{at:,}" for at in range(0, highest + 1, step)}


def _power(power: int) -> str:
    return f"{10 ** (power % 3)}{_POWERS[power // 3]}" if power < 15 else f"1e{power}"
