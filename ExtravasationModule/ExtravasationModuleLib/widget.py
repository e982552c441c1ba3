"""The Extravasation panel."""

from typing import Any

import slicer
from slicer import vtkMRMLScalarVolumeNode, vtkMRMLSegmentationNode
from slicer.parameterNodeWrapper import parameterNodeWrapper

from ExtravasationModuleLib.logic import INJECTION, REFERENCE, ExtravasationLogic
from petquant.result import Result
from petquant.scene.geometry import Node
from petquant.ui.feedback import reporting_errors, wait_for
from petquant.ui.panel import Panel
from petquant.ui.role_row import RoleRow


@parameterNodeWrapper
class ExtravasationParameters:
    pet: vtkMRMLScalarVolumeNode
    segmentation: vtkMRMLSegmentationNode


class ExtravasationPanel(Panel):
    parameters_type = ExtravasationParameters
    brush_mm = 90

    def __init__(self, host: Any) -> None:
        super().__init__(host)
        self.logic = ExtravasationLogic()
        ui = self.ui
        self._injection = RoleRow(self, INJECTION, ui.injectionCombo, ui.injectionButton)
        self._reference = RoleRow(self, REFERENCE, ui.referenceCombo, ui.referenceButton)
        ui.mirrorButton.connect("clicked()", self._mirror)
        ui.correctButton.connect("clicked()", self._add_corrected_volume)

    def analyse(self, pet: Node) -> Result:
        return self.logic.from_image(pet, self.segmentation)

    def update_controls(self) -> None:
        self._injection.update()
        self._reference.update()
        no_site = "" if self._injection.segment_id else "Paint the injection site first."
        wait_for(self.ui.mirrorButton, no_site, "Reflect the injection VOI across the body. Then paint to adjust it.")
        no_result = "" if self.result else "Paint both arms first."
        wait_for(self.ui.correctButton, no_result, "A new volume: SUV times the correction factor.")

    def _mirror(self) -> None:
        with reporting_errors():
            self.painter.start(self.pet, self.segmentation, self.logic.mirror(self.pet, self.segmentation))

    def _add_corrected_volume(self) -> None:
        if result := self.refresh():
            with reporting_errors():
                volume = self.logic.add_corrected_volume(self.pet, result)
                slicer.util.showStatusMessage(f"Added the volume {volume.GetName()}", 8000)
