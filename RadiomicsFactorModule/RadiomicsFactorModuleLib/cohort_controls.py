"""The panel's controls for collecting a cohort."""

from pathlib import Path
from typing import TYPE_CHECKING

import slicer

from petquant.api import radiomics
from petquant.ui.dialogs import ask_where_to_save
from petquant.ui.feedback import reporting_errors, wait_for

if TYPE_CHECKING:
    from RadiomicsFactorModuleLib.widget import RadiomicsPanel

_TABLE = "PETQuant/RadiomicsTable"


class CohortControls:
    def __init__(self, panel: "RadiomicsPanel") -> None:
        self._panel, self._ui = panel, panel.ui
        ui = self._ui
        ui.tableEdit.text = slicer.app.userSettings().value(_TABLE) or ""
        ui.classCombo.lineEdit().placeholderText = "Type it, or fill it in later"
        ui.tableButton.connect("clicked()", self._choose_table)
        ui.addButton.connect("clicked()", self._add)

    def update(self) -> None:
        no_lesion = "" if self._panel.result else "Outline a lesion first."
        wait_for(self._ui.addButton, no_lesion, "Adds a row with the lesion's features and their settings.")

    def forget_patient(self) -> None:
        self._ui.patientEdit.text = ""
        self._ui.classCombo.setEditText("")
        self._ui.addedLabel.text = ""

    def _choose_table(self) -> None:
        if path := ask_where_to_save("Choose or name the cohort's table", "cohort.csv", adding=True):
            self._ui.tableEdit.text = str(path)

    def _add(self) -> None:
        ui = self._ui
        if not Path(ui.tableEdit.text).is_absolute():
            self._choose_table()
        table, label, lesion = Path(ui.tableEdit.text), ui.classCombo.currentText.strip(), self._panel.refresh()
        if lesion is None or not table.is_absolute():
            return
        with reporting_errors():
            case = radiomics.add_lesion(table, lesion, label, patient=ui.patientEdit.text)
            slicer.app.userSettings().setValue(_TABLE, str(table))
            if label and ui.classCombo.findText(label) < 0:
                ui.classCombo.addItem(label)
            ui.classCombo.setEditText("")  # so that the next lesion never takes this one's class unnoticed
            ui.addedLabel.text = f"Added as {case}. Note that name: the table holds no other."
            if self._panel.models.tool.table is None:
                self._panel.models.tool.open_table(table)
