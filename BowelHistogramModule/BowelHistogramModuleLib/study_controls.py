"""The panel's cohort tools, and the digital reference object study."""

from typing import TYPE_CHECKING

import qt
import slicer

from petquant.api import bowel
from petquant.errors import InputError
from petquant.ui.cohort_tool import CohortTool, ColumnChoice
from petquant.ui.dialogs import ask_where_to_save
from petquant.ui.feedback import reporting_errors, wait_for

if TYPE_CHECKING:
    from BowelHistogramModuleLib.widget import BowelPanel

_NOISE = {"One draw a cylinder (Table 1)": bowel.Noise.CYLINDER, "One draw a voxel": bowel.Noise.VOXEL}
_COLUMNS = [
    ColumnChoice("--label", "Label", ("label", "colitis", "group", "class")),
    ColumnChoice("--id", "Identifier", ("case", "id", "patient", "patient id"), required=False),
    ColumnChoice("--measure", "ROC of", ("change_p95",), required=False),
]


class StudyControls:
    def __init__(self, panel: "BowelPanel") -> None:
        self._panel, self._ui = panel, panel.ui
        self._table_name = "bowel-cohort.csv"
        self.positive, self.noise = qt.QLineEdit(), qt.QComboBox()
        self.positive.placeholderText = "1, yes or colitis"
        self.noise.addItems(list(_NOISE))
        self.cohort = CohortTool(
            ["bowel", "cohort"],
            "Find the best percentile",
            _COLUMNS,
            more_arguments=lambda: [f"--positive={self.positive.text}"] if self.positive.text.strip() else [],
            on_result=panel.schedule,
        )
        self.objects = CohortTool(
            ["bowel", "reference-objects"],
            "Run the three experiments",
            columns=None,
            more_arguments=lambda: ["--noise", _NOISE[self.noise.currentText]],
        )
        self.cohort.form.addRow("Cases are:", self.positive)
        self.objects.form.addRow("Noise:", self.noise)
        self.positive.connect("textEdited(QString)", self.cohort.clear)
        self.noise.connect("activated(int)", self.objects.clear)
        ui = self._ui
        panel.place("cohort", self.cohort)
        panel.place("objects", self.objects)
        ui.addPatientButton.connect("clicked()", self._add_patient)
        ui.bandCheck.connect("clicked(bool)", self._use_band)

    def update(self) -> None:
        ui, result = self._ui, self._panel.result
        compared = result is not None and result.analysis == "bowel-change"
        purpose = "Adds a row with the change at every percentile, at the first visit on treatment."
        wait_for(ui.addPatientButton, "" if compared else "Compare this patient's visits first.", purpose)
        ui.bandCheck.checked = bool(self._panel.parameters.control_band)
        wait_for(ui.bandCheck, "" if self.cohort.result or ui.bandCheck.checked else "Analyse a cohort first.")

    def _add_patient(self) -> None:
        ui, result = self._ui, self._panel.refresh()
        with reporting_errors(wait_cursor=False):
            if not ui.labelCombo.currentText.strip():
                raise InputError("Choose or type this patient's label first.")
            path = ask_where_to_save("Choose or name the cohort's table", self._table_name, adding=True)
            if result and path:
                case = bowel.add_to_table(path, result, ui.labelCombo.currentText.strip())
                self._table_name, ui.labelCombo.currentIndex = path.name, 0
                self.cohort.open_table(path)
                slicer.util.showStatusMessage(f"Added to the cohort's table as {case}", 8000)

    def _use_band(self, shown: bool) -> None:
        with reporting_errors():
            result = self.cohort.result
            self._panel.parameters.control_band = list(bowel.control_band(result)) if shown and result else []
        self._panel.schedule()
