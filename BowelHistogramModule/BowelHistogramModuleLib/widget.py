"""The Bowel histogram panel."""

from dataclasses import replace
from typing import Annotated, Any

import slicer
from slicer import vtkMRMLScalarVolumeNode, vtkMRMLSegmentationNode
from slicer.parameterNodeWrapper import WithinRange, parameterNodeWrapper

from BowelHistogramModuleLib import visits
from BowelHistogramModuleLib.harmonisation_controls import HarmonisationControls
from BowelHistogramModuleLib.logic import BOWEL, LIVER, BowelLogic
from BowelHistogramModuleLib.study_controls import StudyControls
from BowelHistogramModuleLib.visit_controls import VisitControls
from petquant.analyses.bowel.comparability import require_one_patient_and_tracer
from petquant.analyses.bowel.visit import MAX_MARGIN_MM, PAPER_PERCENTILE, MeasuredVisit, visit_result
from petquant.api import bowel, read_masks
from petquant.errors import InputError, NeedsInput, Question
from petquant.imaging.voi import Region
from petquant.result import Finding, Result
from petquant.scene.geometry import Node
from petquant.scene.highlight import Highlight
from petquant.segmentation.organs import Segmented
from petquant.ui.dialogs import ask_for_mask
from petquant.ui.feedback import answering_questions, reporting_errors, wait_for
from petquant.ui.panel import Panel
from petquant.ui.role_row import RoleRow
from petquant.ui.segment_row import SegmentRow
from petquant.ui.views import look_at, show_fused
from petquant.ui.waiting import while_waiting

_TOTALSEGMENTATOR, _ALL = "The labels are TotalSegmentator's", "All of them together"


@parameterNodeWrapper
class BowelParameters:
    pet: vtkMRMLScalarVolumeNode
    segmentation: vtkMRMLSegmentationNode
    percentile: Annotated[float, WithinRange(0, 100)] = PAPER_PERCENTILE
    margin_mm: Annotated[float, WithinRange(0, MAX_MARGIN_MM)] = 0
    highlight: bool = True
    profile: str = ""
    control_band: list[float]


class BowelPanel(Panel):
    """`pet` and `segmentation` are those of the open visit. The result is of all the ticked ones."""

    parameters_type = BowelParameters
    brush_mm = 30

    def __init__(self, host: Any) -> None:
        super().__init__(host)
        self.logic, self.highlight = BowelLogic(), Highlight(slicer.mrmlScene, "Bowel highlight")
        self._measured: MeasuredVisit | None = None
        self._followed: tuple[Any, ...] = ()
        self._shown: tuple[Any, ...] = ()
        self._open: Node | None = None
        ui = self.ui
        ui.bowelButton.connect("clicked()", self._merge_parts)  # before the row would start an empty segment
        self._bowel = RoleRow(self, BOWEL, ui.bowelCombo, ui.bowelButton)
        self._liver = RoleRow(self, LIVER, ui.liverCombo, ui.liverButton)
        self.segmenter = SegmentRow("bowel", self._segment)
        self.visits, self.harmonisation = VisitControls(self), HarmonisationControls(self)
        self.studies = StudyControls(self)
        self.place("segment", self.segmenter)
        ui.importButton.connect("clicked()", self._import_mask)
        ui.locateButton.connect("clicked()", self._locate)

    def follow_scene(self, restored: bool) -> None:
        """The PET remembers its segmentation, and the selector follows it, unless the user has just chosen another."""
        chosen = self.segmentation is not self._watched.get("segmentation") and not self.was_removed("segmentation")
        if chosen and self._open and self._open is self.pet:
            visits.refer(self.pet, visits.SEGMENTATION, self.segmentation)
        super().follow_scene(restored)
        pet = self.pet
        if pet is None:
            self._open = None
            return
        scene_state = (pet, frozenset(self._known_ids), visits.header_of(pet) is not None)
        if scene_state != self._followed and not restored:
            visits.preselect(pet)
        self._followed = scene_state
        if self.segmentation is not pet.GetNodeReference(visits.SEGMENTATION):
            self.parameters.segmentation = pet.GetNodeReference(visits.SEGMENTATION)
            super().follow_scene(restored=True)
        outlines = [scan.GetNodeReference(visits.SEGMENTATION) for scan in visits.course_of(pet)]
        self._open, shown = pet, (pet, pet.GetNodeReference(visits.CT), *outlines)
        if shown != self._shown:
            self._show_visit(pet, shown[:2] != self._shown[:2] and not restored)
            self._shown = shown

    def analyse(self) -> Result:
        self._measured, pet, given = None, self.need_pet(), self.parameters
        settings, profile = bowel.BowelSettings(given.percentile, given.margin_mm), self.harmonisation.profile
        course, notes = visits.course_of(pet), visits.notes_of(pet)
        require_one_patient_and_tracer(list(filter(None, map(visits.header_of, course))), notes.one_patient)
        self._measured = self.logic.measured(pet, settings, profile)
        waiting = [] if len(course) > 1 else ["Load or tick another visit to see the change."]
        for number, other in enumerate(course, 1):
            try:
                self.logic.measured(other, settings, profile)
            except InputError as error:  # leaving it out could quietly change the baseline
                start = visits.start_of(other)
                waiting.append(f"Not compared yet. Open visit {f'{start:%Y-%m-%d}' if start else number}: {error}")
        if waiting:
            result = visit_result(self._measured)
            return replace(result, findings=[*(Finding("not-compared", text) for text in waiting), *result.findings])
        band = (given.control_band[0], given.control_band[1]) if given.control_band else None
        return self.logic.compare(
            course, settings, bowel.CourseSettings(notes.treatment_start, band, notes.one_patient), profile
        )

    def update_controls(self) -> None:
        ui, pet, measured = self.ui, self.pet, self._measured if self.result else None
        for part in (self._bowel, self._liver, self.visits, self.harmonisation, self.studies):
            part.update()
        if measured and not self._bowel.segment_id:
            ui.bowelCombo.setItemText(0, ", ".join(region.name for region in measured.visit.anatomy.bowel))
        if measured and measured.visit.anatomy.liver and not self._liver.segment_id:
            ui.liverCombo.setItemText(0, f"Placed in {measured.visit.anatomy.liver.name}")
        no_pet = "" if pet else "Choose a PET first."
        self.segmenter.update(no_pet or ("" if pet and pet.GetNodeReference(visits.CT) else "Choose its CT first."))
        wait_for(ui.importButton, no_pet, "A label map, .seg.nrrd, DICOM SEG or RTSTRUCT.")
        no_hot = "" if measured and measured.hot.count else "No voxel is above the percentile yet."
        wait_for(ui.locateButton, no_hot, "Centre the views on the largest patch of this visit's hot voxels.")
        if pet and measured and self.parameters.highlight and self._entered:
            self.highlight.show(pet, measured.hot.region, [measured.bowel.region, *measured.visit.anatomy.urinary])
        else:
            self.highlight.hide()

    def exit(self) -> None:
        super().exit()
        self.highlight.hide()  # it would not follow strokes made elsewhere

    def forget_scene(self, *_: Any) -> None:
        super().forget_scene()
        self._measured, self._followed, self._shown, self._open = None, (), (), None
        self.segmenter.job.cancel()
        self.highlight.hide()
        self.visits.forget_scene()
        self.logic.forget()

    def close(self) -> None:
        super().close()
        self.highlight.remove()

    def _show_visit(self, pet: Node, images: bool) -> None:
        """One visit's outlines or CT with another's PET would mislead."""
        if images and (ct := pet.GetNodeReference(visits.CT)):
            show_fused(ct, pet)
        elif images:
            slicer.util.setSliceViewerLayers(background=pet, foreground=None, fit=True)
        own = pet.GetNodeReference(visits.SEGMENTATION)
        for scan in visits.candidates(pet):
            segmentation = scan.GetNodeReference(visits.SEGMENTATION)
            if segmentation and segmentation.GetDisplayNode():
                segmentation.GetDisplayNode().SetVisibility(segmentation is own)

    def _merge_parts(self) -> None:
        with reporting_errors():
            self.logic.merge_parts(self.pet)

    def _segment(self) -> None:
        pet = self.need_pet()
        ct = pet.GetNodeReference(visits.CT)

        def done(found: Segmented) -> None:
            """The user may have opened another visit meanwhile."""
            if slicer.mrmlScene.IsNodePresent(pet) and pet.GetNodeReference(visits.CT) is ct:
                self.logic.add_segmented(pet, ct, found)

        self.segmenter.run(ct, done)

    def _import_mask(self) -> None:
        if path := ask_for_mask("Import this visit's bowel"):
            with reporting_errors(wait_cursor=False):
                pet, regions = self.need_pet(), while_waiting("Reading the mask", read_masks, path)
                if anatomy := answering_questions(lambda **answers: _choose_bowel(regions, **answers)):
                    self.logic.add_anatomy(pet, anatomy)

    def _locate(self) -> None:
        if self.refresh() and self._measured:
            look_at(self.pet, self._measured.largest_patch())
            layout = slicer.app.layoutManager()
            for index in range(layout.threeDViewCount):
                view = layout.threeDWidget(index).threeDView()
                view.resetFocalPoint()
                view.resetCamera()


def _choose_bowel(regions: list[Region], answer: str = "") -> bowel.Anatomy:
    names = [region.name for region in regions]
    if answer == _TOTALSEGMENTATOR:
        return bowel.anatomy_of(regions, totalsegmentator=True)
    try:
        return bowel.anatomy_of(regions, names if answer == _ALL else [answer] if answer else [])
    except NeedsInput:
        raise Question("The mask", "Which is the bowel?", "answer", [_TOTALSEGMENTATOR, _ALL, *names]) from None
