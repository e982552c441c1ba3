"""The Prostate uptake panel."""

from functools import partial
from typing import Any

import slicer
from slicer import vtkMRMLScalarVolumeNode, vtkMRMLSegmentationNode
from slicer.parameterNodeWrapper import parameterNodeWrapper

from petquant.analyses.prostate.uptake import CHOLINE_CUT, ProstateSettings
from petquant.imaging.mask_io import read_mask
from petquant.result import Result
from petquant.scene.cts import best_ct
from petquant.scene.geometry import Node, nodes_of_class
from petquant.scene.highlight import Highlight
from petquant.segmentation.organs import Segmented
from petquant.ui.dialogs import ask_for_mask
from petquant.ui.feedback import answering_questions, reporting_errors, wait_for
from petquant.ui.panel import VOLUME_EVENTS, Panel
from petquant.ui.pet_inputs import typed_number
from petquant.ui.role_row import RoleRow
from petquant.ui.segment_row import SegmentRow
from petquant.ui.views import look_at, show_fused
from petquant.ui.waiting import while_waiting
from ProstateSegModuleLib.cohort_tools import CohortTools
from ProstateSegModuleLib.logic import GLAND, ProstateLogic


@parameterNodeWrapper
class ProstateParameters:
    pet: vtkMRMLScalarVolumeNode
    ct: vtkMRMLScalarVolumeNode
    segmentation: vtkMRMLSegmentationNode
    cut: str = ""  # as typed; empty for the paper's


class ProstatePanel(Panel):
    parameters_type = ProstateParameters
    brush_mm = 10

    def __init__(self, host: Any) -> None:
        super().__init__(host)
        self.logic, self.highlight = ProstateLogic(), Highlight(slicer.mrmlScene, "Abnormal prostate uptake")
        self._inputs: tuple[Node | None, Node | None] = (None, None)
        ui = self.ui
        self._gland = RoleRow(self, GLAND, ui.glandCombo, ui.glandButton, "Not outlined yet")
        self.segmenter, self.cohort = SegmentRow("prostate", self._segment), CohortTools(ui.cohortTabs)
        self.place("segment", self.segmenter)
        ui.cutEdit.placeholderText = f"{CHOLINE_CUT}, for F-18 choline"
        ui.loadButton.connect("clicked()", self._load_mask)

    @property
    def ct(self) -> Node | None:
        return self.parameters.ct if self.parameters else None

    def follow_scene(self, restored: bool) -> None:
        known = self._known_ids
        super().follow_scene(restored)
        arrived = self.ct is None and self._known_ids != known
        if not restored and (self.pet is not self._inputs[0] or self.was_removed("ct") or arrived):
            self.parameters.ct = best_ct(self.pet, nodes_of_class(slicer.mrmlScene, "vtkMRMLScalarVolumeNode"))
        if (self.pet, self.ct) != self._inputs:
            self.segmenter.job.cancel()
        self._inputs = (self.pet, self.ct)
        self.watch("ct", self.ct, VOLUME_EVENTS)

    def forget_scene(self, *_: Any) -> None:
        super().forget_scene()
        self.segmenter.job.cancel()
        self._inputs = (None, None)

    def exit(self) -> None:
        super().exit()
        self.highlight.hide()  # it would go stale while the gland is edited elsewhere

    def close(self) -> None:
        super().close()
        self.highlight.remove()
        self.cohort.close()

    def analyse(self) -> Result:
        cut = self.parameters.cut.strip()
        settings = ProstateSettings(typed_number("The SUV cut", cut) if cut else None)
        return self.logic.measure(self.need_pet(), self.segmentation, self.ct, settings=settings)

    def update_controls(self) -> None:
        self._gland.update()
        no_pet = "" if self.pet else "Choose a PET first."
        self.segmenter.update(no_pet or ("" if self.ct else "Choose the PET's CT first."))
        wait_for(self.ui.loadButton, no_pet, "A label map, .seg.nrrd, DICOM SEG or RTSTRUCT.")
        if self.result and self.result.view and len(self.result.view.vois) > 1:
            self.highlight.show(self.pet, self.result.view.vois[1].region)
        else:
            self.highlight.hide()

    def _segment(self) -> None:
        pet, ct = self.pet, self.ct

        def done(found: Segmented) -> None:
            if (self.pet, self.ct) == (pet, ct) and all(map(slicer.mrmlScene.IsNodePresent, (pet, ct))):
                self.parameters.segmentation = self.logic.set_found(pet, ct, found, self.segmentation)
                show_fused(ct, pet)
                look_at(ct, found.mask.extent().mean(axis=0))

        self.segmenter.run(ct, done)

    def _load_mask(self) -> None:
        if path := ask_for_mask("Load the gland's mask"):
            with reporting_errors(wait_cursor=False):
                read = partial(while_waiting, "Reading the mask", read_mask, path, usual="prostate")
                if gland := answering_questions(read):
                    self.parameters.segmentation = self.logic.set_gland(self.need_pet(), gland, self.segmentation)
                    if len(extent := gland.extent()):
                        look_at(self.pet, extent.mean(axis=0))
