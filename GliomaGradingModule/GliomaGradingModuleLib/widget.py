"""The Glioma grading panel."""

from dataclasses import replace
from typing import Annotated, Any

import slicer
from slicer import vtkMRMLScalarVolumeNode, vtkMRMLSegmentationNode
from slicer.parameterNodeWrapper import WithinRange, parameterNodeWrapper

from GliomaGradingModuleLib.cohort_controls import CohortControls
from GliomaGradingModuleLib.logic import REFERENCE, TUMOUR, GliomaLogic, read_named
from GliomaGradingModuleLib.placement import NOT_REGISTERED, own_transform
from GliomaGradingModuleLib.registration_controls import RegistrationControls
from GliomaGradingModuleLib.selection import best_images
from petquant.analyses.glioma.fet import TUMOUR_RATIO
from petquant.analyses.glioma.names import IMAGES
from petquant.api import glioma
from petquant.errors import InputError, NeedsInput
from petquant.result import Finding, Result
from petquant.scene import pets
from petquant.scene.geometry import Node, nodes_of_class
from petquant.ui.dialogs import ask_for_file
from petquant.ui.feedback import reporting_errors, wait_for
from petquant.ui.panel import VOLUME_EVENTS, Panel
from petquant.ui.role_row import RoleRow
from petquant.ui.waiting import while_waiting
from petquant.ui.worker import JobBar

_OTHER_IMAGES = [key for key in IMAGES if key != "pet"]


@parameterNodeWrapper
class GliomaParameters:
    pet: vtkMRMLScalarVolumeNode
    t2: vtkMRMLScalarVolumeNode
    t1: vtkMRMLScalarVolumeNode
    adc: vtkMRMLScalarVolumeNode
    ct: vtkMRMLScalarVolumeNode
    segmentation: vtkMRMLSegmentationNode
    threshold_ratio: Annotated[float, WithinRange(1.1, 10)] = TUMOUR_RATIO
    model: str = ""


class GliomaPanel(Panel):
    parameters_type = GliomaParameters
    brush_mm = 15

    def __init__(self, host: Any) -> None:
        super().__init__(host)
        self.logic, ui = GliomaLogic(), self.ui
        self._seen: set[str] | None = None
        self.job = self.place("job", JobBar())
        self._tumour = RoleRow(self, TUMOUR, ui.tumourCombo, ui.tumourButton)
        self._reference = RoleRow(self, REFERENCE, ui.referenceCombo, ui.referenceButton)
        self._registration, self.cohort = RegistrationControls(self), CohortControls(self)
        ui.loadButton.connect("clicked()", self._load_pet)
        ui.scheduleEdit.connect("returnPressed()", self._state_schedule)
        ui.growButton.connect("clicked()", self._grow)
        ui.mirrorButton.connect("clicked()", self._mirror)

    @property
    def images(self) -> dict[str, Node]:
        chosen = {key: self.parameters.getValue(key) for key in IMAGES} if self.parameters else {}
        return {key: volume for key, volume in chosen.items() if volume}

    @property
    def canvas(self) -> Node | None:
        return self.images.get("t2") or self.pet

    @property
    def settings(self) -> glioma.GliomaSettings:
        return glioma.GliomaSettings(self.parameters.threshold_ratio)

    def study(self) -> glioma.Study:
        if not self.images:
            raise NeedsInput("Load a T2-FLAIR and a FET PET from the DICOM browser or Sample Data.")
        if self.pet:
            self.need_pet()
        return self.logic.study(self.images)

    def follow_scene(self, restored: bool) -> None:
        volumes = nodes_of_class(slicer.mrmlScene, "vtkMRMLScalarVolumeNode")
        if not restored:
            if self._seen is None:
                self.parameters.model = self.cohort.site_model()
            fresh = [node for node in volumes if node.GetID() not in (self._seen or ())]
            guessed = best_images([node for node in fresh if node not in self.images.values()])
            if "t2" in guessed and (earlier := self.images.get("t2")):  # what was registered to it is its patient's
                for key in [key for key, volume in self.images.items() if own_transform(volume, earlier)]:
                    self.parameters.setValue(key, None)
            for key in _OTHER_IMAGES:
                if key in guessed or self.was_removed(key):
                    self.parameters.setValue(key, guessed.get(key))
        self._seen = {node.GetID() for node in volumes}
        for key in _OTHER_IMAGES:  # a volume may change its role, and can be watched only once
            self.watch(key, None)
        super().follow_scene(restored)
        if self.pet in [self.images.get(key) for key in _OTHER_IMAGES]:  # a scene's only volume is taken for the PET
            self.parameters.pet = None
            self.watch("pet", None)
        others = [self.images.get(key) for key in _OTHER_IMAGES]
        for index, (key, volume) in enumerate(zip(_OTHER_IMAGES, others, strict=True)):
            self.watch(key, volume, () if volume in others[:index] else VOLUME_EVENTS)

    def forget_scene(self, *_: Any) -> None:
        super().forget_scene()
        self._seen = None
        self.job.cancel()
        self.logic.forget()

    def analyse(self) -> Result:
        study = self.study()
        waiting = [IMAGES[key] for key in study.registrations if study.problem(key) == NOT_REGISTERED]
        if waiting and not self._tumour.segment_id:
            raise NeedsInput(f"Register the {' and the '.join(waiting)} to the T2.")
        if not self._tumour.segment_id and (failed := [key for key in study.registrations if study.problem(key)]):
            raise InputError(f"The {IMAGES[failed[0]]} will not be measured. Registration: {study.problem(failed[0])}.")
        model, notes = None, []
        try:
            model = self.cohort.model()
        except InputError as error:
            notes.append(Finding("no-grade", f"No grade. {error}"))
        result = self.logic.measure(self.images, self.segmentation, model=model, settings=self.settings)
        return replace(result, findings=[*notes, *result.findings])

    def update_controls(self) -> None:
        for part in (self._tumour, self._reference, self._registration, self.cohort):
            part.update()
        no_tumour = "" if self._tumour.segment_id else "Paint the tumour first."
        wait_for(self.ui.mirrorButton, no_tumour, "Reflect the tumour across the midline. Then paint to adjust it.")
        no_pet = "" if self.pet else "Choose a PET first."
        wait_for(self.ui.growButton, no_pet or no_tumour, "Grow what is painted to the uptake above the threshold.")
        self.ui.scheduleEdit.visible = self.ui.scheduleLabel.visible = self._takes_schedule()

    def _takes_schedule(self) -> bool:
        """Whether the PET is a sequence that did not bring its own frame times."""
        try:
            header = pets.pet_from_node(self.pet).header if self.pet and pets.sequence_of(self.pet) else None
        except InputError:
            return False
        return header is not None and (header.frame is None or header.units_stated_by_user)

    def _state_schedule(self) -> None:
        with reporting_errors():
            pets.state_schedule(self.pet, self.ui.scheduleEdit.text)

    def _load_pet(self) -> None:
        if path := ask_for_file("Load a dynamic PET", "NIfTI with a sidecar (*.nii *.nii.gz)"):
            with reporting_errors():
                self.parameters.pet = self.logic.add_pet(*while_waiting("Reading the PET", read_named, path))

    def _grow(self) -> None:
        with reporting_errors():
            self.study()
            self.painter.start(
                self.canvas, self.segmentation, self.logic.grow(self.images, self.segmentation, self.settings)
            )

    def _mirror(self) -> None:
        with reporting_errors():
            self.study()
            self.painter.start(self.canvas, self.segmentation, self.logic.mirror(self.images, self.segmentation))
