"""The Extravasation panel."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import slicer
from slicer import vtkMRMLScalarVolumeNode, vtkMRMLSegmentationNode, vtkMRMLTextNode
from slicer.parameterNodeWrapper import parameterNodeWrapper

from ExtravasationModuleLib.calibration_controls import CalibrationControls
from ExtravasationModuleLib.detector_controls import DetectorControls
from ExtravasationModuleLib.logic import INJECTION, REFERENCE, ExtravasationLogic
from petquant.analyses.extravasation.comparison import mismatches, side_by_side
from petquant.errors import InputError, NeedsInput
from petquant.result import Finding, Result
from petquant.ui.feedback import reporting_errors, wait_for
from petquant.ui.panel import Panel
from petquant.ui.role_row import RoleRow


@parameterNodeWrapper
class ExtravasationParameters:
    pet: vtkMRMLScalarVolumeNode
    segmentation: vtkMRMLSegmentationNode
    curves: vtkMRMLTextNode


class ExtravasationPanel(Panel):
    parameters_type = ExtravasationParameters
    brush_mm = 90

    def __init__(self, host: Any) -> None:
        super().__init__(host)
        self.logic = ExtravasationLogic()
        self._image: Result | None = None
        self._detector: Result | None = None
        ui = self.ui
        self._injection = RoleRow(self, INJECTION, ui.injectionCombo, ui.injectionButton)
        self._reference = RoleRow(self, REFERENCE, ui.referenceCombo, ui.referenceButton)
        self.detectors, self.calibration = DetectorControls(self), CalibrationControls(self)
        ui.mirrorButton.connect("clicked()", self._mirror)
        ui.correctButton.connect("clicked()", self._add_corrected_volume)

    def follow_scene(self, restored: bool) -> None:
        super().follow_scene(restored)
        self.detectors.follow_scene(restored)

    def forget_scene(self, *_: Any) -> None:
        super().forget_scene()
        self.detectors.forget_scene()

    def analyse(self) -> Result:
        """Whichever estimates can be made. Why the other cannot is a finding."""
        curves, problems = self.detectors.curves, dict[str, InputError]()

        def attempt(source: str, given: object, estimate: Callable[[], Result]) -> Result | None:
            try:
                return estimate() if given else None
            except InputError as error:
                problems[source] = error
                return None

        self._detector = attempt("Detectors", curves, lambda: self.detectors.estimate(curves))
        self._image = attempt("Image", self.pet, lambda: self.logic.from_image(self.need_pet(), self.segmentation))
        if self._image and self._detector:
            if not mismatches(self._image, self._detector):
                self.detectors.pair_with(self.pet)
            return side_by_side(self._image, self._detector)
        if result := self._image or self._detector:
            notes = [Finding("estimate-missing", f"{source}: {error}") for source, error in problems.items()]
            return replace(result, findings=[*notes, *result.findings])
        raise next(iter(problems.values()), NeedsInput("Load detector curves, or a PET from the DICOM browser."))

    def update_controls(self) -> None:
        self._injection.update()
        self._reference.update()
        self.detectors.update(self._detector)
        self.calibration.update(bool(self._image and self._detector))
        no_site = "" if self._injection.segment_id else "Paint the injection site first."
        wait_for(self.ui.mirrorButton, no_site, "Reflect the injection VOI across the body. Then paint to adjust it.")
        no_image = "" if self._image else "Paint both arms first."
        wait_for(self.ui.correctButton, no_image, "A new volume: SUV times the correction factor.")

    def _mirror(self) -> None:
        with reporting_errors():
            self.painter.start(self.pet, self.segmentation, self.logic.mirror(self.need_pet(), self.segmentation))

    def _add_corrected_volume(self) -> None:
        with reporting_errors():
            pet = self.need_pet()
            volume = self.logic.add_corrected_volume(pet, self.logic.from_image(pet, self.segmentation))
            slicer.util.showStatusMessage(f"Added the volume {volume.GetName()}", 8000)
