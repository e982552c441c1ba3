"""The grading model in use, and the cohort that a new one is trained on."""

from pathlib import Path
from typing import TYPE_CHECKING

import qt
import slicer

from petquant.analyses.glioma.classes import HIGH, LOW
from petquant.api import glioma
from petquant.errors import InputError
from petquant.ui.cohort_tool import CohortTool, ColumnChoice
from petquant.ui.dialogs import ask_for_file, ask_where_to_save
from petquant.ui.feedback import reporting_errors, wait_for

if TYPE_CHECKING:
    from GliomaGradingModuleLib.widget import GliomaPanel

_SITE_MODEL = "PETQuant/GliomaModel"
_GRADES = ["Histology not known yet", *(f"WHO grade {grade}" for grade in range(1, 5)), LOW, HIGH]
_COLUMNS = [
    ColumnChoice("--label", "Grade", ["grade", "who_grade", "label"]),
    ColumnChoice("--id", "Case name", ["case", "id", "patient", "patient_id"], required=False),
    ColumnChoice("--exclude", "Not features", several=True),
]
_OPTIONS = {
    "Task": {"Low against high grade": [], "Each WHO grade": ["--task=grades"]},
    "Search": {"Default": [], "Default, scaled to a range": ["--scaling=range"], "Full protocol (slow)": ["--full"]},
    "Validation": {"Leave-one-out": [], "10 times 5 folds": ["--folds=5", "--repeats=10"]},
    "Permutations": {"19": [], "199": ["--permutations=199"], "999": ["--permutations=999"]},
}


class CohortControls:
    def __init__(self, panel: "GliomaPanel") -> None:
        self._panel, self._ui = panel, panel.ui
        self._loaded: tuple[object, glioma.GradingModel] | None = None
        self._saving_to: Path | None = None
        self._patient: object = None
        self.training = CohortTool(
            ["glioma", "train"], "Train a model...", _COLUMNS, ["scikit-learn"], self._arguments, self._trained
        )
        self.options = {label: qt.QComboBox() for label in _OPTIONS}
        for label, combo in self.options.items():
            combo.addItems(list(_OPTIONS[label]))
            combo.connect("activated(int)", self.training.clear)
            self.training.form.addRow(f"{label}:", combo)
        panel.place("training", self.training)
        self._ui.gradeCombo.addItems(_GRADES)
        self._ui.addCaseButton.connect("clicked()", self._add_case)
        self._ui.modelButton.connect("clicked()", self._choose_model)
        self._ui.noModelButton.connect("clicked()", lambda: self._use(""))

    @staticmethod
    def site_model() -> str:
        """The path of the model for new patients."""
        return str(slicer.app.userSettings().value(_SITE_MODEL) or "")

    def model(self) -> glioma.GradingModel | None:
        if not (path := self._panel.parameters.model):
            return None
        try:
            state = path, Path(path).stat().st_mtime_ns
            if self._loaded is None or self._loaded[0] != state:
                self._loaded = state, glioma.load_model(path)
        except (InputError, OSError):  # its text has the path, which must stay out of reports
            raise InputError("The model's file cannot be read. Choose it again.") from None
        return self._loaded[1]

    def update(self) -> None:
        ui, path = self._ui, self._panel.parameters.model
        ui.modelButton.text = Path(path).name.replace("&", "&&") or "Choose..."
        wait_for(ui.noModelButton, "" if path else "No model is in use.", "Measure without grading.")
        no_result = "" if self._panel.result else "Measure this patient first."
        wait_for(ui.addCaseButton, no_result, "Add this patient's features and grade as a row of a CSV file.")
        if self._patient is not self._panel.canvas:  # a grade must not pass to the next patient
            self._patient, ui.gradeCombo.currentIndex = self._panel.canvas, 0

    def _use(self, path: str) -> None:
        self._panel.need_parameters().model = path
        slicer.app.userSettings().setValue(_SITE_MODEL, path)
        self._panel.schedule()

    def _choose_model(self) -> None:
        if path := ask_for_file("Choose a grading model", "Models (*.json)"):
            with reporting_errors():
                glioma.load_model(path)
                self._use(str(path))

    def _add_case(self) -> None:
        result, combo = self._panel.refresh(), self._ui.gradeCombo
        if result and (path := ask_where_to_save("Add to a cohort table", "glioma-cohort.csv", adding=True)):
            with reporting_errors():
                case = glioma.add_case(path, result, combo.currentText if combo.currentIndex else "")
                self.training.open_table(path)
                slicer.util.showStatusMessage(f"Added as {case}", 15000)

    def _arguments(self) -> list[object] | None:
        if (path := ask_where_to_save("Save the model as", "glioma-model.json")) is None:
            return None
        self._saving_to = path
        chosen = [option for label, combo in self.options.items() for option in _OPTIONS[label][combo.currentText]]
        return [*chosen, "--save", path, "--overwrite"]

    def _trained(self, _: object) -> None:
        self._use(str(self._saving_to))
