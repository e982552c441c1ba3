"""A result in a panel: headline, findings, measures, table and plot."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import qt
import slicer
import vtk

from petquant.colours import TONES
from petquant.errors import InputError, NeedsInput
from petquant.reports.figures import plot_image
from petquant.reports.text import cells, heading, shown_tables, with_unit
from petquant.result import Plot, Result, Table
from petquant.ui.feedback import text_label
from petquant.ui.plot_view import PlotView

_MOST_FINDINGS = 5
_MOST_ROWS = 8
_LONG_TABLE_ROWS = 30
_COLUMNS_THAT_FIT = 3
_WIDEST_ROW_NAME = 240


class ResultCard:
    def __init__(self) -> None:
        self.headline, self.findings = text_label(), text_label()
        self.findings.styleSheet = "color: #2b2200; background: #f6e3b8; border-radius: 4px; padding: 4px"
        self._names, self.values = qt.QLabel(), text_label()
        self._names.textFormat, self.values.wordWrap = qt.Qt.PlainText, False
        self.values.textInteractionFlags = qt.Qt.TextSelectableByMouse
        self._table_node = slicer.vtkMRMLTableNode()
        self._table_node.SetLocked(True)
        self._table_node.SetUseColumnTitleAsColumnHeader(True)
        self._table_node.SetUseFirstColumnAsRowHeader(True)
        self.table = slicer.qMRMLTableView()
        self.table.setMRMLTableNode(self._table_node)
        self.table.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        self.table.verticalHeader().minimumSectionSize = self.table.fontMetrics().height() + 8
        self.table.verticalHeader().defaultSectionSize = self.table.verticalHeader().minimumSectionSize
        self.table.verticalHeader().maximumWidth = _WIDEST_ROW_NAME
        self.table.verticalHeader().textElideMode = qt.Qt.ElideMiddle
        self._plot, self.heatmap = PlotView(), qt.QLabel()
        self.heatmap.alignment = qt.Qt.AlignCenter
        self.heatmap.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        self._tables: Sequence[Table] = ()
        self._plots: Sequence[Plot] = ()
        self.table_combo, self.plot_combo = qt.QComboBox(), qt.QComboBox()
        for combo in (self.table_combo, self.plot_combo):
            combo.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
            combo.connect("activated(int)", self._show_chosen)

        measures = qt.QHBoxLayout()
        measures.spacing = 16
        measures.addWidget(self._names)
        measures.addWidget(self.values, 1)
        self.widget = qt.QWidget()
        layout = qt.QVBoxLayout(self.widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.headline)
        layout.addWidget(self.findings)
        layout.addLayout(measures)
        self._figures = qt.QVBoxLayout()
        for parts in ((self.table_combo, self.table), (self.plot_combo, self._plot.widget, self.heatmap)):
            group = qt.QVBoxLayout()
            self._figures.addLayout(group)
            for part in parts:
                group.addWidget(part)
        layout.addLayout(self._figures)
        layout.addStretch(1)

    def show(self, outcome: Result | InputError) -> None:
        """An error takes the place of the whole result, so no number outlives its inputs."""
        result = outcome if isinstance(outcome, Result) else Result("", "", str(outcome))
        self.headline.text = result.headline
        if self.headline.styleSheet != _headline_style(outcome):  # setting it is slow
            self.headline.styleSheet = _headline_style(outcome)
        findings = [finding.text for finding in result.findings]
        if len(findings) > _MOST_FINDINGS:
            findings[_MOST_FINDINGS - 1 :] = [f"And {len(findings) - _MOST_FINDINGS + 1} more, listed in the report."]
        measures = [measure for measure in result.measures if not measure.detail]
        _set_lines(self.findings, [f"\N{BULLET} {text}" for text in findings])
        _set_lines(self._names, [measure.label for measure in measures])
        _set_lines(self.values, [with_unit(measure) for measure in measures])
        self._tables = [table for table in shown_tables(result) if table.rows]
        self._plots = [plot for plot in result.plots if not plot.cells or find_spec("matplotlib")]
        _offer(self.table_combo, [table.title for table in self._tables])
        _offer(self.plot_combo, [plot.title for plot in self._plots])
        # A long table is for looking things up, so it goes under the plot, with its title.
        long = bool(self._tables) and len(self._tables[0].rows) > _LONG_TABLE_ROWS
        self._figures.setDirection(qt.QBoxLayout.BottomToTop if long else qt.QBoxLayout.TopToBottom)
        self.table_combo.visible = long or len(self._tables) > 1
        self.plot_combo.visible = len(self._plots) > 1
        self._show_chosen()

    def close(self) -> None:
        self.table.setMRMLTableNode(None)
        self._plot.close()

    def _show_chosen(self, *_: Any) -> None:
        plot = self._plots[self.plot_combo.currentIndex] if self._plots else None
        self.table.visible = bool(self._tables)
        self._plot.widget.visible, self.heatmap.visible = bool(plot and not plot.cells), bool(plot and plot.cells)
        if self._tables:
            self._show_table(self._tables[self.table_combo.currentIndex])
        if plot and plot.cells:  # Slicer's plot view draws no heatmap
            picture = qt.QPixmap()
            picture.loadFromData(qt.QByteArray(plot_image(plot, "png")))
            self.heatmap.setPixmap(picture.scaledToWidth(self.widget.width, qt.Qt.SmoothTransformation))
        elif plot:
            self._plot.show(plot)

    def _show_table(self, table: Table) -> None:
        content = vtk.vtkTable()
        for column, texts in zip(table.columns, zip(*cells(table), strict=True), strict=True):
            array = vtk.vtkStringArray()
            array.SetName(heading(column).replace(" (", "\n("))
            for text in texts:
                array.InsertNextValue(text.replace("original_", "") if table.key == "features" else text)
            content.AddColumn(array)
        self._table_node.SetAndObserveTable(content)
        view = self.table
        scrolls = len(table.columns) > _COLUMNS_THAT_FIT
        view.horizontalHeader().setSectionResizeMode(qt.QHeaderView.Interactive if scrolls else qt.QHeaderView.Stretch)
        view.resizeColumnsToContents()
        rows = min(len(table.rows), _MOST_ROWS) * view.verticalHeader().defaultSectionSize
        scroll_bar = view.horizontalScrollBar().sizeHint.height() if scrolls else 0
        view.setFixedHeight(rows + view.horizontalHeader().sizeHint.height() + scroll_bar + 2 * view.frameWidth)


def _offer(combo: Any, titles: list[str]) -> None:
    """The choice outlasts a refresh, and an error in between."""
    if titles and titles != [combo.itemText(index) for index in range(combo.count)]:
        chosen = combo.currentText if combo.currentIndex > 0 else None
        combo.clear()
        combo.addItems(titles)
        combo.currentIndex = titles.index(chosen) if chosen in titles else 0


def _set_lines(label: Any, lines: list[str]) -> None:
    label.text, label.visible = "\n".join(lines), bool(lines)


def _headline_style(outcome: Result | InputError) -> str:
    box = "padding: 7px; border-radius: 4px;"
    if isinstance(outcome, Result):
        return f"{box} background: {TONES[outcome.tone]}; color: white; font-size: 15px; font-weight: bold"
    return f"{box} border: 2px solid {'gray' if isinstance(outcome, NeedsInput) else TONES['alert']}"
