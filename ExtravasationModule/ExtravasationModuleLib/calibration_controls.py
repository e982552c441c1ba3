"""The panel's site calibration tools."""

from pathlib import Path
from typing import TYPE_CHECKING

import qt
import slicer

from ExtravasationModuleLib import site_settings
from petquant import api
from petquant.analyses.extravasation.grading import GRADES
from petquant.ui.dialogs import ask_for_file, ask_where_to_save, can_read
from petquant.ui.feedback import reporting_errors, wait_for
from petquant.ui.packages import ensure_packages
from petquant.ui.worker import JobBar

if TYPE_CHECKING:
    from ExtravasationModuleLib.widget import ExtravasationPanel


class CalibrationControls:
    def __init__(self, panel: "ExtravasationPanel") -> None:
        self._panel, self._ui = panel, panel.ui
        ui = self._ui
        self.job = panel.place("job", JobBar())
        ui.readerCombo.addItems(["Not read", *GRADES])
        ui.tableEdit.text = site_settings.value(site_settings.CASE_TABLE)
        ui.tableEdit.connect("textChanged(QString)", self._remember_table)
        ui.tableButton.connect("clicked()", self._choose_table)
        ui.addCaseButton.connect("clicked()", self._add_case)
        ui.calibrateButton.connect("clicked()", self._calibrate)
        ui.openCalibrationButton.connect("clicked()", self._open)
        ui.publishedButton.connect("clicked()", lambda: self._use(None))

    def update(self, has_both_estimates: bool) -> None:
        ui = self._ui
        incomplete = "" if has_both_estimates else "Needs this patient's image and detector estimates."
        wait_for(ui.addCaseButton, incomplete, "Adds a row, and keeps a copy of the curves beside the table.")
        wait_for(ui.calibrateButton, "" if Path(ui.tableEdit.text).is_file() else "Add cases, or choose a table.")
        try:
            site = site_settings.calibration()
            in_use = f"the calibration of {site.created}, on {site.log.count} cases" if site else "the published model"
            ui.inUseLabel.text = f"New curves use {in_use}."
        except api.InputError as error:
            ui.inUseLabel.text = str(error)
        wait_for(ui.publishedButton, "" if site_settings.value(site_settings.CALIBRATION) else "It is in use.")

    def _remember_table(self, path: str) -> None:
        site_settings.store(site_settings.CASE_TABLE, path)
        self._panel.schedule()

    def _choose_table(self) -> None:
        if path := ask_where_to_save("Choose or name the site's table of cases", "cases.csv", adding=True):
            self._ui.tableEdit.text = str(path)

    def _add_case(self) -> None:
        panel, ui = self._panel, self._ui
        if not ui.tableEdit.text:
            self._choose_table()
        if ui.tableEdit.text:
            grade = ui.readerCombo.currentText if ui.readerCombo.currentIndex else ""
            with reporting_errors():
                name = panel.logic.add_case(
                    ui.tableEdit.text, panel.need_pet(), panel.segmentation, panel.detectors.curves, grade
                )
                ui.readerCombo.currentIndex = 0
                slicer.util.showStatusMessage(f"Added to the calibration table as {name}", 8000)
                panel.schedule()

    def _calibrate(self) -> None:
        table = Path(self._ui.tableEdit.text).resolve()
        saved = ask_where_to_save("Save the calibration", "calibration.json") if can_read(table) else None
        if saved is None:
            return
        ensure_packages("matplotlib")  # without it the report leaves out its plots, and says so
        # Named for the moment, so that no earlier report is overwritten.
        report = saved.with_name(
            f"{saved.stem}-report-{qt.QDateTime.currentDateTime().toString('yyyyMMdd-HHmmss')}.html"
        )

        def done(_result: bytes) -> None:
            with reporting_errors():
                self._use(api.load_calibration(saved))
            qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(report)))

        self.job.start(["extravasation", "calibrate", table, "--save", saved, "-o", report, "--overwrite"], done)

    def _open(self) -> None:
        if path := ask_for_file("Use a calibration", "Calibrations (*.json)"):
            with reporting_errors():
                self._use(api.load_calibration(path))

    def _use(self, calibration: api.Calibration | None) -> None:
        site_settings.store(site_settings.CALIBRATION, calibration.to_json() if calibration else "")
        self._panel.detectors.change(calibration=calibration)
        self._panel.schedule()
