"""The panel's controls for one patient's detector curves."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import slicer
import vtk

from ExtravasationModuleLib import curves_node, site_settings
from petquant import api
from petquant.analyses.extravasation.detector import Decay
from petquant.analyses.extravasation.fit import SHORTEST_WINDOW_S
from petquant.analyses.extravasation.models import Model
from petquant.scene import pets
from petquant.scene.geometry import Node, nodes_of_class
from petquant.ui.dialogs import ask_for_table
from petquant.ui.feedback import answering_questions, reporting_errors, wait_for

if TYPE_CHECKING:
    from ExtravasationModuleLib.widget import ExtravasationPanel

_DECAYS: dict[str | None, str] = {
    None: "Choose...",
    Decay.CORRECTED: "Corrected to the injection",
    Decay.RAW: "Not corrected (raw)",
}
_SHOWN_WITH = "PETQuant.ShownWith"  # a node reference from the curves to the PET that they were compared with


class DetectorControls:
    def __init__(self, panel: "ExtravasationPanel") -> None:
        self._panel, self._ui = panel, panel.ui
        self._known_ids: set[str] = set()
        self._pet: Node | None = None
        self._estimated: tuple[tuple[str, str], api.Result] | None = None
        ui = self._ui
        ui.curvesSelector.addAttribute(curves_node.NODE_CLASS, curves_node.ATTRIBUTE)
        ui.decayCombo.addItems(list(_DECAYS.values()))
        ui.modelCombo.addItems([f"{model.capitalize()} model" for model in Model])
        ui.loadCurvesButton.connect("clicked()", self._load)
        ui.fromPetButton.connect("clicked()", self._take_from_pet)
        ui.decayCombo.connect("activated(int)", self._choose_decay)
        ui.modelCombo.connect("activated(int)", lambda index: self.change(model=list(Model)[index]))
        ui.doseSpin.connect("valueChanged(double)", lambda value: self.change(dose_mbq=value or None))
        ui.scanStartSpin.connect("valueChanged(double)", lambda value: self.change(scan_start_min=value or None))
        ui.fitStartSlider.connect("valueChanged(double)", lambda value: self.change(fit_start_min=value))
        ui.automaticButton.connect("clicked()", lambda: self.change(fit_start_min=None))

    @property
    def curves(self) -> Node | None:
        return self._panel.parameters.curves if self._panel.parameters else None

    def follow_scene(self, restored: bool) -> None:
        """Take newly loaded curves, and drop those of the last patient when the PET changes."""
        panel, pet = self._panel, self._panel.pet
        loaded = [
            t for t in nodes_of_class(slicer.mrmlScene, curves_node.NODE_CLASS) if t.GetAttribute(curves_node.ATTRIBUTE)
        ]
        fresh = [node for node in loaded if node.GetID() not in self._known_ids]
        if fresh and not restored:
            panel.parameters.curves = fresh[-1]
        elif panel.was_removed("curves"):
            panel.parameters.curves = None
        elif pet and pet is not self._pet and not restored:
            own = [node for node in loaded if node.GetNodeReference(_SHOWN_WITH) is pet]
            if own or (self.curves and self.curves.GetAttribute(_SHOWN_WITH)):
                panel.parameters.curves = own[-1] if own else None
        self._known_ids, self._pet = {node.GetID() for node in loaded}, pet
        panel.watch("curves", self.curves, [vtk.vtkCommand.ModifiedEvent])

    def forget_scene(self) -> None:
        self._known_ids, self._pet = set(), None

    def estimate(self, curves: Node) -> api.Result:
        """The panel asks after every paint stroke, which changes neither the curves nor their inputs."""
        content = curves.GetText(), curves.GetAttribute(curves_node.ATTRIBUTE)
        if self._estimated is None or self._estimated[0] != content:
            self._estimated = content, self._panel.logic.from_detectors(curves)
        return self._estimated[1]

    def pair_with(self, pet: Node) -> None:
        if self.curves and self.curves.GetNodeReference(_SHOWN_WITH) is not pet:
            self.curves.SetNodeReferenceID(_SHOWN_WITH, pet.GetID())
            self.curves.SetAttribute(_SHOWN_WITH, "1")  # outlasts the PET's removal

    def change(self, **inputs: Any) -> None:
        if self.curves:
            self._panel.logic.set_detector_inputs(self.curves, **inputs)

    def update(self, result: api.Result | None) -> None:
        ui, curves = self._ui, self.curves
        ui.detectorFrame.visible = ui.fitFrame.visible = curves is not None
        if curves is None:
            return
        inputs = curves_node.inputs_of(curves)
        ui.decayCombo.currentIndex = list(_DECAYS).index(inputs.decay)
        ui.modelCombo.currentIndex = list(Model).index(Model(inputs.model))
        _set_quietly(ui.doseSpin, value=inputs.dose_mbq or 0)
        _set_quietly(ui.scanStartSpin, value=inputs.scan_start_min or 0)
        no_pet = "" if self._panel.pet and not self._panel.pet_inputs.problem else "Choose this patient's PET first."
        wait_for(ui.fromPetButton, no_pet, "Take the dose and the uptake time from the selected PET.")
        wait_for(ui.automaticButton, "The start is automatic." if inputs.fit_start_min is None else "")
        ui.fitStartSlider.enabled = result is not None or inputs.fit_start_min is not None
        if result:
            start, latest = result["fit_start_min"], result["fit_end_min"] - SHORTEST_WINDOW_S / 60
            _set_quietly(ui.fitStartSlider, maximum=max(math.floor(10 * latest) / 10, start), value=start)

    def _choose_decay(self, index: int) -> None:
        self.change(decay=list(_DECAYS)[index])
        site_settings.store(site_settings.DECAY, list(_DECAYS)[index] or "")

    def _take_from_pet(self) -> None:
        with reporting_errors():
            inputs = pets.pet_from_node(self._panel.need_pet()).header.inputs
            self.change(dose_mbq=inputs.need("dose_mbq"), scan_start_min=inputs.need("uptake_min"))

    def _load(self) -> None:
        if path := ask_for_table("Load detector curves"):
            with reporting_errors(wait_cursor=False):
                calibration = site_settings.calibration()
                if curves := answering_questions(partial(self._panel.logic.load_curves, path)):
                    decay = site_settings.value(site_settings.DECAY) or None
                    self._panel.logic.set_detector_inputs(curves, decay=decay, calibration=calibration)
                    self._panel.parameters.curves = curves


def _set_quietly(widget: Any, **properties: float) -> None:
    """Show values without the widget reporting them as the user's."""
    blocked = widget.blockSignals(True)
    for name, value in properties.items():
        setattr(widget, name, value)
    widget.blockSignals(blocked)
