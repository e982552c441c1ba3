"""A result's plots, drawn by Matplotlib."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

import numpy as np

from petquant.result import Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STYLES = {"line": {}, "dashed": {"linestyle": "--"}, "points": {"linestyle": "", "marker": "o", "markersize": 4}}
_INCHES_A_ROW = 0.16


def plot_image(plot: Plot, kind: str) -> bytes:
    """`kind` is svg or png."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogFormatter

    image = io.BytesIO()
    with rc_context({"text.parse_math": False, "svg.fonttype": "none", "font.size": 9}):
        size = (7.2 if plot.cells else 4.8, max(3.3, 1.2 + _INCHES_A_ROW * len(plot.y_categories)))
        figure = Figure(figsize=size, layout="constrained")
        axes = figure.add_subplot(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label)
        lines = [axes.plot(s.x, s.y, color=s.colour, **_STYLES[s.style])[0] for s in plot.series]  # type: ignore[arg-type]
        named = [(line, series.label) for line, series in zip(lines, plot.series, strict=True) if series.label]
        if named and plot.cells:
            figure.legend(*zip(*named, strict=True), frameon=False, loc="outside lower center", ncols=4)
        elif named:
            axes.legend(*zip(*named, strict=True), frameon=False)
        if plot.log_x:
            axes.set_xscale("log")
            axes.xaxis.set(major_formatter="{x:g}", minor_formatter=LogFormatter())
        for axis, names in ((axes.xaxis, plot.x_categories), (axes.yaxis, plot.y_categories)):
            if names:
                axis.set_ticks(range(len(names)), names)
        if not plot.y_label and not plot.y_categories:  # a box plot, which has one scale
            axes.set(yticks=[], ylim=(-3, 5))
        axes.spines[["top", "right"]].set_visible(False)
        if plot.cells:
            _draw_cells(axes, plot)
        else:
            axes.grid(alpha=0.25)
        figure.savefig(image, format=kind, metadata={"Date": None, "Creator": None})
    return image.getvalue()


def _draw_cells(axes: Axes, plot: Plot) -> None:
    reach = float(np.abs(plot.cells).max())
    cells = axes.imshow(plot.cells, "RdBu_r", vmin=-reach, vmax=reach, aspect="auto", interpolation="nearest")
    axes.figure.colorbar(cells, shrink=0.7)
    top = min([-0.5, *(1.03 * y for series in plot.series for y in series.y)])  # a dendrogram stands above the cells
    axes.set_ylim(len(plot.cells) - 0.5, top)
    axes.spines[:].set_visible(False)
    if not plot.x_categories:
        axes.set_xticks([])
