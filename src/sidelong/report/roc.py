"""The ROC curve of a cut point."""

import numpy as np

from sidelong.report.charts import PERCENTS, Plot
from sidelong.report.svg import CALM, FLAG, INK, MUTED, Figure
from sidelong.statistics.cut_points import CutPoint

_MOST_POINTS = 4000


def roc_figure(result: CutPoint) -> Figure:
    """The curve, the line of chance, and the cut with both of its rates."""
    rates, caught = (np.append(0.0, result.roc[n]) for n in ("false_positive_rate", "sensitivity"))
    # Thin by distance along the curve, which keeps its steep start.
    moved = np.diff(np.floor((rates + caught) * _MOST_POINTS / 2)) > 0
    keep = np.append(True, moved) | np.append(moved, True)
    plot = Plot((480, 520), (0, 1), (0, 1), (50, 34, 22, 96))
    plot.y_axis(PERCENTS, "Copiers at or above the cut (sensitivity)")
    plot.x_axis(PERCENTS, "Honest people at or above the cut (false-positive rate)")
    plot.curve([0, 1], [0, 1], MUTED, stroke_dasharray="6 4")
    plot.curve(rates[keep], caught[keep], CALM, stroke_width=2)
    plot.diamond(plot.x(result.false_positive_rate), plot.y(result.sensitivity))
    cut = (
        f"Cut {result.cut:.4g}: catches {result.sensitivity:.1%}, "
        f"accuses {result.false_positive_rate:.2%} of honest people"
    )
    plot.diamond(plot.left, plot.height - 34)
    plot.label(plot.left + 12, plot.height - 34, cut, "start", fill=FLAG)
    area = f"Area under the curve: {result.auc:.3f}. The dashed line is chance."
    plot.label(plot.left + 12, plot.height - 14, area, "start", fill=INK)
    return plot.figure(f"ROC curve and {result.method.replace('_', '-')} cut")
