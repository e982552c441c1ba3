"""The panel's controls for fitting a model, and for classifying the lesion with one."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import qt

from petquant.analyses.radiomics.prediction import clinical_values
from petquant.api import InputError, Result, radiomics
from petquant.result import Finding
from petquant.ui.cohort_tool import CohortTool, ColumnChoice
from petquant.ui.dialogs import ask_for_file, ask_where_to_save
from petquant.ui.feedback import reporting_errors

if TYPE_CHECKING:
    from RadiomicsFactorModuleLib.widget import RadiomicsPanel

_COLUMNS = [
    ColumnChoice("--label", "Class", ["label", "class", "cluster", "group", "outcome"]),
    ColumnChoice("--id", "Lesion ID", ["case", "id", "lesion", "lesion id"], required=False),
    ColumnChoice("--patient", "Patient", ["patient", "patient id", "subject"], required=False),
    ColumnChoice("--clinical", "Clinical", several=True),
    ColumnChoice("--exclude", "Exclude", several=True),
]
_MODELS = {
    "factors": "PET factors",
    "petct_factors": "PET/CT factors",
    "suvmax": "SUVmax",
    "features": "PET features",
    "petct_features": "PET/CT features",
    "factors_clinical": "PET factors + clinical",
    "petct_factors_clinical": "PET/CT factors + clinical",
    "suvmax_clinical": "SUVmax + clinical",
}


_parse = lru_cache(maxsize=1)(radiomics.FittedModel.from_json)


class ModelControls:
    def __init__(self, panel: "RadiomicsPanel") -> None:
        self._panel, ui = panel, panel.ui
        self._fitted: radiomics.FittedModel | None = None
        self._scratch = Path()  # where the worker writes it
        self._in_use = ""  # outlasts the scene, so that the next patient gets the same model
        self.tool = CohortTool(
            ["radiomics", "model"],
            "Cross-validate",
            _COLUMNS,
            ["scikit-learn", "matplotlib"],
            self._arguments,
            self._keep,
        )
        self.use_combo, self.folds, self.save_button = qt.QComboBox(), qt.QSpinBox(), qt.QPushButton("Save and use...")
        self.use_combo.addItems(list(_MODELS.values()))
        self.use_combo.toolTip = "All are compared. Choose the one to report beforehand: the best of many flatters."
        self.folds.setRange(2, 20)
        self.folds.value = radiomics.ModelSettings.folds
        self.tool.form.addRow("Model:", self.use_combo)
        self.tool.form.addRow("Folds:", self.folds)
        self.tool.export.widget.layout().addWidget(self.save_button)
        panel.place("model", self.tool)
        self.use_combo.connect("activated(int)", self.tool.clear)
        self.folds.connect("valueChanged(int)", self.tool.clear)
        self.save_button.connect("clicked()", self._save)
        ui.openModelButton.connect("clicked()", self._open)
        ui.dropModelButton.connect("clicked()", lambda: self._use(None))
        ui.clinicalEdit.connect("editingFinished()", self._store_clinical)

    @property
    def model(self) -> radiomics.FittedModel | None:
        return _parse(self._in_use) if self._in_use else None

    def follow_scene(self, restored: bool) -> None:
        """A saved scene keeps the model that it was analysed with."""
        if restored:
            self._in_use = self._panel.parameters.model
        elif self._panel.parameters.model != self._in_use:
            self._panel.parameters.model = self._in_use

    def classified(self, lesion: Result) -> Result:
        """Where the model refuses, the features are still shown, under the reason."""
        try:
            model, clinical = self.model, clinical_values(self._panel.parameters.clinical.split(";"))
            return radiomics.classify_lesion(model, lesion, clinical) if model else lesion
        except InputError as error:
            refusal = Finding("not-classified", f"Not classified. {error}")
            return replace(lesion, tone="caution", findings=[refusal, *lesion.findings])

    def update(self) -> None:
        ui = self._panel.ui
        try:
            model = self.model
        except InputError:  # the result says why
            model = None
        ui.modelEdit.text = f"{model.title}, {model.lesions} lesions" if model else ""
        ui.modelEdit.cursorPosition = 0
        ui.dropModelButton.visible = bool(self._in_use)
        ui.clinicalLabel.visible = ui.clinicalEdit.visible = bool(model and model.clinical)
        blank = "; ".join(f"{name}=" for name in model.clinical) if model else ""
        if not ui.clinicalEdit.modified:
            ui.clinicalEdit.text = self._panel.parameters.clinical or blank

    def _arguments(self) -> list[object]:
        key = list(_MODELS)[self.use_combo.currentIndex]
        self._scratch = self.tool.job.folder / "model.json"
        return ["--use", key, "--folds", self.folds.value, "--save", self._scratch]

    def _keep(self, _result: Result) -> None:
        self._fitted = radiomics.load_model(self._scratch)

    def _save(self) -> None:
        if self._fitted and (path := ask_where_to_save("Save the model", "model.json")):
            with reporting_errors():
                radiomics.save_model(self._fitted, path, overwrite=True)
                self._use(self._fitted)

    def _open(self) -> None:
        if path := ask_for_file("Classify with a model", "Models (*.json)"):
            with reporting_errors():
                self._use(radiomics.load_model(path))

    def _use(self, model: radiomics.FittedModel | None) -> None:
        self._in_use, self._panel.parameters.clinical = model.to_json() if model else "", ""
        self._panel.schedule()

    def _store_clinical(self) -> None:
        edit = self._panel.ui.clinicalEdit
        if edit.modified and self._panel.parameters:
            self._panel.parameters.clinical, edit.modified = edit.text, False
