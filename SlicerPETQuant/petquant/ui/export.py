"""The buttons that save a result."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import qt
import slicer

from petquant.reports.export import save_result
from petquant.result import Result
from petquant.ui.feedback import reporting_errors, wait_for
from petquant.ui.packages import ensure_packages

_KINDS = {".html": "Report", ".csv": "CSV", ".json": "JSON"}
_LAST_FOLDER = "PETQuant/LastFolder"


def ask_where_to_save(title: str, name: str, adding: bool = False) -> Path | None:
    """The dialog adds the suffix itself, so that its question about overwriting is about the real name."""
    suffix, folder = Path(name).suffix, slicer.app.userSettings().value(_LAST_FOLDER) or slicer.app.defaultScenePath
    dialog = qt.QFileDialog(slicer.util.mainWindow(), title, folder, f"*{suffix}")
    dialog.acceptMode, dialog.defaultSuffix = qt.QFileDialog.AcceptSave, suffix[1:]
    dialog.setOption(qt.QFileDialog.DontConfirmOverwrite, adding)
    dialog.selectFile(name)
    path = Path(dialog.selectedFiles()[0]) if dialog.exec_() else None
    dialog.deleteLater()
    if path:
        slicer.app.userSettings().setValue(_LAST_FOLDER, str(path.parent))
    return path


class ExportButtons:
    def __init__(self, current_result: Callable[[], Result | None]) -> None:
        self._current_result = current_result
        self.widget = qt.QWidget()
        layout = qt.QHBoxLayout(self.widget)
        layout.setContentsMargins(0, 0, 0, 0)
        self.buttons = {suffix: qt.QPushButton(f"{kind}...") for suffix, kind in _KINDS.items()}
        for suffix, button in self.buttons.items():
            layout.addWidget(button)
            button.connect("clicked()", partial(self._export, suffix))

    def wait_for(self, reason: str) -> None:
        for button in self.buttons.values():
            wait_for(button, reason)

    def _export(self, suffix: str) -> None:
        result = self._current_result()
        path = result and ask_where_to_save(f"Save {_KINDS[suffix]}", f"{result.analysis}{suffix}")
        if result and path:
            if suffix == ".html":
                ensure_packages("matplotlib")  # without it the report leaves out its plots, and says so
            with reporting_errors():
                save_result(result, path, overwrite=True)
                slicer.util.showStatusMessage(f"Saved {path}", 5000)
