"""The figures of the two papers, drawn from the tables of a study."""

from collections.abc import Mapping, Sequence

import polars as pl

from sidelong.report.charts import PERCENTS, Plot, round_ticks
from sidelong.report.svg import INK, Canvas, Figure

_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7")
_CUT_NAMES = {"youden": "Youden", "cost_benefit": "cost-benefit", "min_score": "min score"}
_MARGINS, _HEADING, _LEGEND, _NARROWEST = (50, 30, 20, 50), 40, 30, 760


def study_figures(tables: Mapping[str, pl.DataFrame]) -> dict[str, Figure]:
    """The figures by name, such as kappa_power_30_items."""
    figures = {
        f"{stem}_{items}_items": draw(table)
        for name, draw, stem in (
            ("kappa_power", _kappa_power, "kappa_power"),
            ("kl_cut_points", _kl_power, "kl_power"),
        )
        if name in tables
        for (items,), table in tables[name].group_by("items")
    }
    return dict(sorted(figures.items()))


def _kappa_power(table: pl.DataFrame) -> Figure:
    """The kappa paper's Figures 1 and 2."""
    panels, most = [], max(table["copied"])
    for source in table.partition_by("source"):
        plot = Plot((400, 280), (0, most), (0, 1), _MARGINS)
        plot.y_axis(PERCENTS, f"Power; source's ability {source['source'][0]:g}")
        plot.x_axis(round_ticks(most, 6), "Items copied")
        for colour, curve in zip(_COLOURS, source.partition_by("copier"), strict=True):
            plot.curve(curve["copied"], curve["power"], colour, stroke_width=2)
            plot.curve(curve["copied"], curve["asymptotic_power"], colour, stroke_dasharray="5 4")
        panels.append(plot)
    copiers = [f"copier's ability {each:g}" for each in table["copier"].unique(maintain_order=True)]
    title = (
        f"Power of the kappa test on {table['items'][0]} items: "
        "simulated (solid) and asymptotic (dashed)"
    )
    return _arranged(panels, 2, title, copiers)


def _kl_power(table: pl.DataFrame) -> Figure:
    """The KL paper's Figure 1, with a row for each statistic and the false-positive rates."""
    panels, shares = [], table["copied"].unique().sort().to_list()
    for statistic in table.partition_by("statistic"):
        for cell in statistic.partition_by("people", "copiers"):
            name, people, copiers = cell["statistic", "people", "copiers"].row(0)
            plot = Plot((320, 240), (shares[0] - 0.03, shares[-1] + 0.03), (0, 1), _MARGINS)
            heading = f"{name.replace('_', ' ')}; {people:,} people, {copiers:.0%} copiers"
            plot.y_axis(PERCENTS, heading)
            plot.x_axis({share: f"{share:.0%}" for share in shares}, "Items copied")
            for colour, method in zip(_COLOURS, _CUT_NAMES, strict=False):
                curve = cell.filter(method=method)
                copied = curve["copied"]
                plot.curve(copied, curve["power"], colour, stroke_width=2)
                plot.curve(copied, curve["false_positive_rate"], colour, stroke_dasharray="2 3")
                plot.dots(copied, curve["power"], r=3, fill=colour)
                plot.dots(copied, curve["paper_power"], r=5, fill="none", stroke=colour)
            panels.append(plot)
    title = (
        f"KL on {table['items'][0]} items: power (solid), false-positive rate (dotted) and "
        "the paper's power (hollow)"
    )
    columns = table.select("people", "copiers").n_unique()
    return _arranged(panels, columns, title, list(_CUT_NAMES.values()))


def _arranged(panels: Sequence[Plot], columns: int, title: str, legend: Sequence[str]) -> Figure:
    wide, high, rows = panels[0].width, panels[0].height, -(-len(panels) // columns)
    canvas = Canvas(max(columns * wide, _NARROWEST), _HEADING + rows * high + _LEGEND)
    canvas.label(canvas.width / 2, 14, title, fill=INK, font_weight=600)
    for number, panel in enumerate(panels):
        canvas.place(panel, 6 + number % columns * wide, _HEADING + number // columns * high)
    for number, (colour, text) in enumerate(zip(_COLOURS, legend, strict=False)):
        x, y = 50 + 175 * number, canvas.height - 14
        canvas.lines([[(x, y), (x + 22, y)]], colour, stroke_width=3)
        canvas.label(x + 28, y, text, "start")
    return canvas.figure(title)
