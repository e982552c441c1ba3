"""A cohort tool in a panel: a command that runs in the worker, and its result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import ctk
import qt

from petquant.result import Result
from petquant.tables.identifiers import is_radiomic
from petquant.tables.read import read_table
from petquant.tables.table import name_key
from petquant.ui.dialogs import ask_for_table
from petquant.ui.export import ExportButtons
from petquant.ui.feedback import reporting_errors, wait_for
from petquant.ui.packages import ensure_packages
from petquant.ui.result_card import ResultCard
from petquant.ui.worker import JobBar


@dataclass(frozen=True)
class ColumnChoice:
    option: str  # of the command, such as --time
    label: str
    usual_names: Sequence[str] = ()  # preselected
    required: bool = True
    several: bool = False  # ticked in a list, and never required


class CohortTool:
    """Add rows of your own to `form`, give their options from `more_arguments`, and call `clear` when they change.

    `more_arguments` may raise InputError, or return None to run nothing. `columns=None` makes a tool without a table.
    """

    def __init__(
        self,
        command: Sequence[str],
        button: str,
        columns: Sequence[ColumnChoice] | None = (),
        packages: Sequence[str] = (),
        more_arguments: Callable[[], Sequence[object] | None] = tuple,
        on_result: Callable[[Result], None] | None = None,
    ) -> None:
        self._command, self._packages = command, packages
        self._more_arguments, self._on_result = more_arguments, on_result
        self._needs_table, self._choices = columns is not None, columns or ()
        self.table: Path | None = None
        self.result: Result | None = None
        self._watcher, self._table_changed = qt.QFileSystemWatcher(), False
        self._watcher.connect("fileChanged(QString)", self._drop_for_changed_table)
        self.widget, self.form = qt.QWidget(), qt.QFormLayout()
        self.form.fieldGrowthPolicy = qt.QFormLayout.AllNonFixedFieldsGrow
        self.table_button, self.run_button = qt.QPushButton("Choose..."), qt.QPushButton(button)
        self.job, self.card, self.export = JobBar(), ResultCard(), ExportButtons(lambda: self.result)
        self.combos: dict[str, Any] = {
            choice.option: ctk.ctkCheckableComboBox() if choice.several else qt.QComboBox() for choice in self._choices
        }

        if self._needs_table:
            self.form.addRow("Table:", self.table_button)
        for choice in self._choices:
            self.form.addRow(f"{choice.label}:", self.combos[choice.option])
            self.combos[choice.option].connect(
                "checkedIndexesChanged()" if choice.several else "activated(int)", self.clear
            )
        for field in (self.table_button, *self.combos.values()):
            field.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)  # a long name must not widen the panel
        layout = qt.QVBoxLayout(self.widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(self.form)
        for part in (self.run_button, self.job.widget, self.card.widget, self.export.widget):
            layout.addWidget(part)
        layout.addStretch(1)
        self.table_button.connect("clicked()", self._choose_table)
        self.run_button.connect("clicked()", self._run)
        self.clear()

    def open_table(self, path: Path) -> None:
        names = [name for choice in self._choices for name in choice.usual_names]
        headers = [header for header in read_table(path, names).headers if header] if self._choices else []
        self.table, self.table_button.text = path.resolve(), path.name.replace("&", "&&")
        for choice in self._choices:
            combo, keys = self.combos[choice.option], [name_key(name) for name in choice.usual_names]
            combo.clear()
            if choice.several:
                combo.addItems(sorted(headers, key=is_radiomic))  # those come by the hundred, so they go last
                continue
            combo.addItems(["Choose a column" if choice.required else "None", *headers])
            combo.currentIndex = next((n for n, header in enumerate(headers, 1) if name_key(header) in keys), 0)
        self.clear()

    def clear(self, *_: Any) -> None:
        """Drop the result, and any run, of inputs that have changed."""
        self.job.cancel()
        self._show(None)
        missing = [c.label.lower() for c in self._choices if c.required and not c.several and not self._chosen(c)]
        if self._needs_table and self.table is None:
            wait_for(self.run_button, "Choose a table first.")
        else:
            wait_for(self.run_button, f"Choose the column for {missing[0]} first." if missing else "")

    def close(self) -> None:
        self._watcher.disconnect("fileChanged(QString)")
        self.job.close()
        self.card.close()

    def _chosen(self, choice: ColumnChoice) -> list[str]:
        combo = self.combos[choice.option]
        if choice.several:
            return [combo.itemText(index.row()) for index in combo.checkedIndexes()]
        return [combo.currentText] if combo.currentIndex > 0 else []

    def _choose_table(self) -> None:
        if path := ask_for_table("Choose the cohort's table"):
            with reporting_errors():
                self.open_table(path)

    def _run(self) -> None:
        with reporting_errors(wait_cursor=False):
            if self.job.running or not ensure_packages(*self._packages) or (more := self._more_arguments()) is None:
                return
            chosen = [f"{choice.option}={name}" for choice in self._choices for name in self._chosen(choice)]
            self._show(None)
            self._watch_table()
            self.job.start([*self._command, *([self.table] if self.table else []), *chosen, *more], self._done)

    def _watch_table(self) -> None:
        """Anew for each run, as a program that saves by replacing the file ends the watch."""
        for path in self._watcher.files():
            self._watcher.removePath(path)
        if self.table:
            self._watcher.addPath(str(self.table))
        self._table_changed = False

    def _drop_for_changed_table(self, path: str) -> None:
        """A run goes on, since it may have taken hours."""
        if Path(path) == self.table:
            self._table_changed = True
            self._show(None)

    def _done(self, output: bytes) -> None:
        result = Result.from_json(output)
        if self._table_changed:
            result = replace(result, headline=f"Of the table before it was changed. {result.headline}", tone="caution")
        self._show(result)
        if self._on_result:
            self._on_result(result)

    def _show(self, result: Result | None) -> None:
        self.result = result
        self.card.widget.visible = self.export.widget.visible = result is not None
        if result:
            self.card.show(result)
