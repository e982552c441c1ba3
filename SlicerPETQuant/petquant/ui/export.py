"""The buttons that save a result."""

from collections.abc import Callable
from functools import partial

import qt
import slicer

from petquant.reports.dicom.export import save_dicom
from petquant.reports.export import save_result
from petquant.result import Result
from petquant.scene.dicom_results import source_files
from petquant.ui.dialogs import ask_where_to_save
from petquant.ui.feedback import reporting_errors, wait_for
from petquant.ui.packages import ensure_packages
from petquant.ui.waiting import while_waiting

_KINDS = {".html": "Report", ".csv": "CSV", ".json": "JSON", ".dcm": "DICOM"}
_DICOM = ".dcm"
_DICOM_PURPOSE = "The measures as a DICOM report, and the VOIs as DICOM SEG beside it. Both name the patient."


class ExportButtons:
    def __init__(self, current_result: Callable[[], Result | None], dicom: bool = False) -> None:
        self._current_result = current_result
        self.widget = qt.QWidget()
        layout = qt.QHBoxLayout(self.widget)
        layout.setContentsMargins(0, 0, 0, 0)
        self.buttons = {
            suffix: qt.QPushButton(f"{kind}...") for suffix, kind in _KINDS.items() if dicom or suffix != _DICOM
        }
        for suffix, button in self.buttons.items():
            layout.addWidget(button)
            button.connect("clicked()", partial(self._export, suffix))

    def wait_for(self, reason: str) -> None:
        for suffix, button in self.buttons.items():
            wait_for(button, reason, _DICOM_PURPOSE if suffix == _DICOM else "")

    def _export(self, suffix: str) -> None:
        if result := self._current_result():
            with reporting_errors(wait_cursor=False):
                _save(result, suffix)


def _save(result: Result, suffix: str) -> None:
    sources = source_files(result) if suffix == _DICOM else []  # refuses before a name is asked for
    path = ask_where_to_save(f"Save {_KINDS[suffix]}", f"{result.analysis}{suffix}")
    if path is None:
        return
    if suffix == ".html":
        ensure_packages("matplotlib")  # without it the report leaves out its plots, and says so
    if suffix == _DICOM:  # the dialog asked only about that one file
        while_waiting("Saving", save_dicom, result, path, sources, overwrite=path.exists())
    else:
        while_waiting("Saving", save_result, result, path, overwrite=True)
    slicer.util.showStatusMessage(f"Saved {path}", 5000)
