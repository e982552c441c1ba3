"""The Radiomics panel."""

from importlib.util import find_spec
from typing import Annotated, Any

import slicer
import vtk
from slicer import vtkMRMLMarkupsNode, vtkMRMLScalarVolumeNode, vtkMRMLSegmentationNode
from slicer.parameterNodeWrapper import WithinRange, parameterNodeWrapper

from petquant.api import BackgroundSettings, Result, radiomics
from petquant.errors import NeedsInput
from petquant.scene.geometry import Node
from petquant.ui.feedback import wait_for
from petquant.ui.packages import ensure_packages
from petquant.ui.panel import Panel
from petquant.ui.role_row import RoleRow
from petquant.ui.views import show_volume
from RadiomicsFactorModuleLib.cohort_controls import CohortControls
from RadiomicsFactorModuleLib.ct_controls import CtControls
from RadiomicsFactorModuleLib.logic import BACKGROUND, CT_LESION, LESION, RadiomicsLogic
from RadiomicsFactorModuleLib.model_controls import ModelControls

_BOX, _POINT = "vtkMRMLMarkupsROINode", "vtkMRMLMarkupsFiducialNode"
_PLACED_ON = "PETQuant.PlacedOn"  # a node reference from a box or point to its PET
_MARKER_EVENTS = [
    vtk.vtkCommand.ModifiedEvent,
    vtkMRMLMarkupsNode.PointModifiedEvent,
    vtkMRMLMarkupsNode.PointPositionDefinedEvent,
    vtkMRMLMarkupsNode.PointRemovedEvent,
    vtkMRMLMarkupsNode.TransformModifiedEvent,
]


@parameterNodeWrapper
class RadiomicsParameters:
    pet: vtkMRMLScalarVolumeNode
    segmentation: vtkMRMLSegmentationNode
    ct: vtkMRMLScalarVolumeNode
    ct_segmentation: vtkMRMLSegmentationNode
    marker: vtkMRMLMarkupsNode
    percent: Annotated[float, WithinRange(1, 100)] = 41
    of_sum: bool = False
    peak_diameter_mm: Annotated[float, WithinRange(1, 100)] = BackgroundSettings.peak_diameter_mm
    core_percent_of_max: Annotated[float, WithinRange(1, 100)] = BackgroundSettings.core_percent_of_max
    shell_distance_mm: Annotated[float, WithinRange(1, 100)] = BackgroundSettings.shell_distance_mm
    highest_suv: Annotated[float, WithinRange(0.5, 100)] = BackgroundSettings.highest_suv
    model: str = ""
    clinical: str = ""


class RadiomicsPanel(Panel):
    parameters_type = RadiomicsParameters
    brush_mm = 12

    def __init__(self, host: Any) -> None:
        super().__init__(host)
        self.logic = RadiomicsLogic()
        self._following = False
        ui = self.ui
        self._rows = [
            RoleRow(self, LESION, ui.lesionCombo, ui.lesionButton),
            RoleRow(self, BACKGROUND, ui.backgroundCombo, ui.backgroundButton, "A shell round the lesion"),
        ]
        self.ct, self.models = CtControls(self), ModelControls(self)
        self.cohort = CohortControls(self)
        ui.clickButton.connect("clicked()", lambda: self._place(_POINT))
        ui.boxButton.connect("clicked()", lambda: self._place(_BOX))
        ui.installButton.connect("clicked()", self._install)
        for button in (ui.lesionButton, ui.backgroundButton):
            button.connect("pressed()", self.ct.painter.stop)

    def follow_scene(self, restored: bool) -> None:
        earlier = self._watched.get("pet")
        super().follow_scene(restored)
        parameters, other_patient = self.parameters, not restored and self.pet is not earlier
        if parameters.marker and (self.pet is None or parameters.marker.GetNodeReference(_PLACED_ON) is not self.pet):
            parameters.marker = None
        if other_patient:
            parameters.clinical = ""
            self.cohort.forget_patient()
        self.ct.follow_scene(restored, other_patient)
        self.models.follow_scene(restored)
        self.watch("marker", parameters.marker, _MARKER_EVENTS)

    def forget_scene(self, *_: Any) -> None:
        self.ct.forget_scene()
        super().forget_scene()

    def exit(self) -> None:
        super().exit()
        self.ct.painter.stop()

    def analyse(self) -> Result:
        self._following = False
        pet, parameters, outline = self.need_pet(), self.parameters, None
        if parameters.marker:
            outline = self.logic.outline(pet, self.need_segmentation(), parameters.marker, self._settings())
            self._following = outline is not None
        if not find_spec("numba"):
            raise NeedsInput("The features need the Python package numba. Press Install.")
        result = self.logic.analyse(pet, self.segmentation, None, parameters.ct, self.ct.segmentation, None, outline)
        return self.models.classified(result)

    def update_controls(self) -> None:
        ui, no_pet = self.ui, "" if self.pet else "Choose a PET first."
        for row in self._rows:
            row.update()
        self.ct.update()
        self.cohort.update()
        self.models.update()
        wait_for(ui.clickButton, no_pet, "Starts a new lesion. Click on it in a slice view.")
        wait_for(ui.boxButton, no_pet, "Starts a new lesion. Leave hot neighbours outside the box.")
        ui.installButton.visible = not find_spec("numba")
        ui.stateLabel.visible = bool(self.result and self.parameters.marker)
        marker = "box" if self.parameters.marker and self.parameters.marker.IsA(_BOX) else "point"
        follows, fixed = (
            f"follows the {marker} until you paint on it",
            "is as painted: the threshold no longer moves it",
        )
        ui.stateLabel.text = f"The outline {follows if self._following else fixed}."

    def new_marker(self, node_class: str) -> Node:
        """Start another lesion, with a box or a point that is yet to be placed."""
        self.painter.stop()
        self.ct.painter.stop()
        if self.parameters.marker:
            slicer.mrmlScene.RemoveNode(self.parameters.marker)
        self.logic.release(self.segmentation)
        self.logic.release(self.segmentation, BACKGROUND)
        self.logic.release(self.ct.segmentation, CT_LESION)
        marker = slicer.mrmlScene.AddNewNodeByClass(node_class, "The box" if node_class == _BOX else "Lesion")
        marker.SetNodeReferenceID(_PLACED_ON, self.parameters.pet.GetID())
        marker.CreateDefaultDisplayNodes()
        display = marker.GetDisplayNode()
        display.SetPropertiesLabelVisibility(False)
        display.SetPointLabelsVisibility(False)
        display.SetFillVisibility(False)
        self.parameters.marker = marker
        return marker

    def _place(self, node_class: str) -> None:
        self._install()
        show_volume(self.pet)
        slicer.modules.markups.logic().SetActiveListID(self.new_marker(node_class))
        slicer.app.applicationLogic().GetInteractionNode().SwitchToSinglePlaceMode()

    def _install(self) -> None:
        ensure_packages("numba")
        self.schedule()

    def _settings(self) -> radiomics.DelineationSettings:
        names = ("peak_diameter_mm", "core_percent_of_max", "shell_distance_mm", "highest_suv", "of_sum")
        background = BackgroundSettings(**{name: getattr(self.parameters, name) for name in names})
        return radiomics.DelineationSettings(self.parameters.percent, background)
