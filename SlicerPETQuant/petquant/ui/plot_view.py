"""A result's plot in one of Slicer's plot views."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import qt
import slicer
import vtk
from vtkmodules.util.numpy_support import numpy_to_vtk

from petquant.colours import to_rgb
from petquant.result import Plot, Series
from petquant.scene.geometry import Node

_HEIGHT = 210
_FONT_SIZE = 11


class PlotView:
    """Its nodes live in a scene of their own, so they never clutter the user's or outlast their inputs there."""

    def __init__(self) -> None:
        self._scene = slicer.vtkMRMLScene()
        self._chart = self._scene.AddNewNodeByClass("vtkMRMLPlotChartNode")
        self._chart.SetTitleVisibility(False)
        for part in ("Legend", "AxisTitle", "AxisLabel"):
            getattr(self._chart, f"Set{part}FontSize")(_FONT_SIZE)
        view_node = self._scene.AddNewNodeByClass("vtkMRMLPlotViewNode")
        view_node.SetPlotChartNodeID(self._chart.GetID())
        self._series: list[Node] = []
        self.widget = slicer.qMRMLPlotView()
        self.widget.setMRMLScene(self._scene)
        self.widget.setMRMLPlotViewNode(view_node)
        self.widget.setFixedHeight(_HEIGHT)
        self.widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)

    def show(self, plot: Plot) -> None:
        modifying = self._chart.StartModify()
        self._chart.SetXAxisTitle(plot.x_label)
        self._chart.SetYAxisTitle(plot.y_label)
        self._chart.SetXAxisLogScale(plot.log_x)
        self._chart.SetLegendVisibility(any(series.label for series in plot.series))
        drawn = [series for series in plot.series if len(series.x)]
        while len(self._series) < len(drawn):
            self._series.append(self._new_series())
        if self._chart.GetNumberOfPlotSeriesNodes() != len(drawn):
            self._chart.RemoveAllPlotSeriesNodeIDs()
            for node in self._series[: len(drawn)]:
                self._chart.AddAndObservePlotSeriesNodeID(node.GetID())
        for node, series in zip(self._series, drawn, strict=False):
            table = node.GetTableNode().GetTable()
            for name, values in (("x", series.x), ("y", series.y)):
                # VTK draws even lone markers as a line, and logs an error if that has one point.
                points = np.resize(np.array(values, float), max(2, len(values)))
                table.GetColumnByName(name).DeepCopy(numpy_to_vtk(points))
                table.GetColumn(int(name == "y")).SetName(name)
            table.Modified()
            node.SetName(series.label or " ")
            node.SetColor(*to_rgb(series.colour))
            styles = {"line": node.LineStyleSolid, "dashed": node.LineStyleDash, "points": node.LineStyleNone}
            node.SetLineStyle(styles[series.style])
            node.SetMarkerStyle(node.MarkerStyleCircle if series.style == "points" else node.MarkerStyleNone)
        self._chart.EndModify(modifying)
        chart = self.widget.chart()
        for index in range(chart.GetNumberOfPlots()):
            chart.GetPlot(index).SetLegendVisibility(bool(chart.GetPlot(index).GetLabel().strip()))
        _name_ticks(chart.GetAxis(vtk.vtkAxis.BOTTOM), plot.x_categories)
        _name_ticks(chart.GetAxis(vtk.vtkAxis.LEFT), plot.y_categories)
        top, right = _emptiest_corner(plot)
        legend = chart.GetLegend()
        legend.SetVerticalAlignment(legend.TOP if top else legend.BOTTOM)
        legend.SetHorizontalAlignment(legend.RIGHT if right else legend.LEFT)
        self.widget.fitToContent()
        for axis, names in (("X", plot.x_categories), ("Y", plot.y_categories)):
            getattr(self._chart, f"Set{axis}AxisRangeAuto")(not names)
            if names:
                getattr(self._chart, f"Set{axis}AxisRange")(-0.5, len(names) - 0.5)

    def close(self) -> None:
        self.widget.setMRMLPlotViewNode(None)
        self.widget.setMRMLScene(None)

    def _new_series(self) -> Node:
        table = self._scene.AddNewNodeByClass("vtkMRMLTableNode")
        for name in ("x", "y"):
            table.AddColumn(numpy_to_vtk(np.zeros(2), deep=True)).SetName(name)
        node = self._scene.AddNewNodeByClass("vtkMRMLPlotSeriesNode")
        node.SetPlotType(node.PlotTypeScatter)
        node.SetXColumnName("x")
        node.SetYColumnName("y")
        node.SetAndObserveTableNodeID(table.GetID())
        return node


def _emptiest_corner(plot: Plot) -> tuple[bool, bool]:
    """Whether at the top, and whether on the right: where the legend hides least. A marker counts as a whole line."""
    drawn = [_spots(series, plot.log_x) for series in plot.series if len(series.x)]
    x, y, weight = np.concatenate([np.zeros((3, 0)), *drawn], axis=1)
    if not len(x):
        return True, True
    x, y = ((values - values.min()) / (np.ptp(values) or 1) for values in (x, y))

    def hidden(corner: tuple[bool, bool]) -> float:
        return float(weight[(np.abs(y - corner[0]) < 0.35) & (np.abs(x - corner[1]) < 0.5)].sum())

    return min([(True, True), (False, True), (True, False), (False, False)], key=hidden)


def _spots(series: Series, log_x: bool) -> np.ndarray:
    """Rows of x, y and weight."""
    x, y = np.log(series.x) if log_x else np.array(series.x), np.array(series.y)
    if series.style == "points":
        return np.array([x, y, np.ones(len(x))])
    along = np.linspace(0, len(x) - 1, 50)
    return np.array([*(np.interp(along, range(len(x)), values) for values in (x, y)), np.full(50, 0.02)])


def _name_ticks(axis: Any, names: Sequence[str]) -> None:
    if not names:
        axis.SetCustomTickPositions(None)
        return
    labels = vtk.vtkStringArray()
    for name in names:
        labels.InsertNextValue(name)
    axis.SetCustomTickPositions(numpy_to_vtk(np.arange(len(names), dtype=float), deep=True), labels)
