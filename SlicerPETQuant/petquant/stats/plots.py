"""Plots of the shared statistics."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from petquant.colours import GUIDE, nth_colour
from petquant.result import Plot, Series
from petquant.stats.agreement import BlandAltman
from petquant.stats.roc import Roc


def series(
    label: str, x: ArrayLike, y: ArrayLike, colour: str = GUIDE, style: Literal["line", "dashed", "points"] = "line"
) -> Series:
    return Series(label, np.asarray(x, float).tolist(), np.asarray(y, float).tolist(), colour, style)


def cases(x: ArrayLike, y: ArrayLike, label: str = "Cases") -> Series:
    return series(label, x, y, nth_colour(0), "points")


def level(label: str, x: np.ndarray, y: float, style: Literal["line", "dashed"] = "dashed") -> Series:
    return series(label, [x.min(), x.max()], [y, y], style=style)


def bland_altman_plot(agreement: BlandAltman, title: str, unit: str) -> Plot:
    x, (low, high) = agreement.means, agreement.limits
    lines = [level("Bias", x, agreement.bias, "line"), level("Limits of agreement", x, low), level("", x, high)]
    return Plot(title, f"Mean, {unit}", f"Difference, {unit}", [cases(x, agreement.differences), *lines])


def roc_plot(roc: Roc, title: str) -> Plot:
    curve = series(f"AUC {roc.auc:.2f}", roc.false_positive_rate, roc.true_positive_rate, nth_colour(0))
    return Plot(title, "1 - specificity", "Sensitivity", [curve, series("Chance", [0, 1], [0, 1], style="dashed")])


def box_plot(values: np.ndarray, title: str, label: str) -> Plot:
    """Quartiles, and whiskers to the last values within 1.5 times their range. Drawn as lines, lying down."""
    first, median, third = np.percentile(values, [25, 50, 75], method="hazen")
    usual = (values >= first - 1.5 * (third - first)) & (values <= third + 1.5 * (third - first))
    lines = [
        series("Quartiles", [first, third, third, first, first], [-1, -1, 1, 1, -1], nth_colour(0)),
        series("Median", [median, median], [-1, 1], nth_colour(6)),
        series("", [values[usual].min(), first], [0, 0]),
        series("", [third, values[usual].max()], [0, 0]),
        series("Outliers", values[~usual], np.zeros(np.count_nonzero(~usual)), style="points"),
    ]
    return Plot(title, label, "", lines)
