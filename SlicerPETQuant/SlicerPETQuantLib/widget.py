"""The SUV and VOIs panel."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

import qt
import slicer
from slicer import vtkMRMLMarkupsROINode, vtkMRMLScalarVolumeNode, vtkMRMLSegmentationNode
from slicer.parameterNodeWrapper import WithinRange, parameterNodeWrapper

from petquant import api
from petquant.errors import NeedsInput
from petquant.imaging.thresholds import Method
from petquant.imaging.units import SUV_KINDS
from petquant.scene import segments
from petquant.scene.geometry import Node
from petquant.ui.dialogs import ask_for_mask
from petquant.ui.feedback import reporting_errors, wait_for
from petquant.ui.packages import ensure_packages
from petquant.ui.painter import list_segments
from petquant.ui.panel import Panel
from petquant.ui.views import show_volume
from petquant.ui.waiting import while_waiting
from petquant.ui.worker import JobBar
from SlicerPETQuantLib.batch_controls import BatchControls
from SlicerPETQuantLib.logic import MeasureLogic

# Label, unit and usual value.
_METHODS = {
    Method.PERCENT_OF_MAX: ("Percent of SUVmax", " %", 41),
    Method.PERCENT_OF_PEAK: ("Percent of SUVpeak", " %", 50),
    Method.FIXED: ("Fixed SUV", " g/mL", 2.5),
    Method.RATIO: ("Ratio to a reference", " times", 1.5),
    Method.BACKGROUND_CORRECTED: ("Background-corrected", " %", 41),
}


@parameterNodeWrapper
class MeasureParameters:
    pet: vtkMRMLScalarVolumeNode
    segmentation: vtkMRMLSegmentationNode
    box: vtkMRMLMarkupsROINode
    kind: str = str(api.Units.SUV_BW)
    percentile: Annotated[float, WithinRange(0, 100)] = 95
    method: str = str(Method.PERCENT_OF_MAX)
    threshold: Annotated[float, WithinRange(0, 1000)] = 41


class MeasurePanel(Panel):
    parameters_type = MeasureParameters
    brush_mm = 30

    def __init__(self, host: Any) -> None:
        super().__init__(host)
        self.logic = MeasureLogic()
        self._selected = ""
        ui = self.ui
        ui.kindCombo.addItems([kind.label for kind in SUV_KINDS])
        ui.methodCombo.addItems([label for label, _, _ in _METHODS.values()])
        ui.kindCombo.connect("activated(int)", self._choose_kind)
        ui.methodCombo.connect("activated(int)", self._choose_method)
        ui.segmentCombo.connect("activated(int)", self._choose_segment)
        ui.paintButton.connect("clicked(bool)", self._toggle_painting)
        ui.newButton.connect("clicked()", self._paint_new)
        ui.importButton.connect("clicked()", self._import_vois)
        ui.drawBoxButton.connect("clicked()", self._draw_box)
        ui.thresholdButton.connect("clicked()", self._threshold)
        ui.liverClickButton.connect("clicked()", self._pick_liver)
        ui.liverInsideButton.connect("clicked()", lambda: self._add_liver(self._selected))
        ui.demoButton.connect("clicked()", self._run_demo)
        self.job, self.batch = self.place("job", JobBar()), BatchControls(self)

    def close(self) -> None:
        super().close()
        self.batch.close()

    def analyse(self) -> api.Result:
        pet = self.need_pet()
        if self.segmentation is None:
            raise NeedsInput("Paint a new VOI, or import some.")
        settings = api.MeasureSettings(self.parameters.kind, [self.parameters.percentile])
        return self.logic.measure(pet, self.segmentation, settings)

    def update_controls(self) -> None:
        ui, method = self.ui, Method(self.parameters.method)
        ids = self.segmentation.GetSegmentation().GetSegmentIDs() if self.segmentation else ()
        if self._selected not in ids:
            self._selected = ids[-1] if ids else ""
        list_segments(ui.segmentCombo, self.segmentation, self._selected, "No VOI")
        no_reference = "A shell round the lesion" if method is Method.BACKGROUND_CORRECTED else "Choose a VOI"
        list_segments(ui.referenceCombo, self.segmentation, ui.referenceCombo.currentData, no_reference)
        ui.referenceCombo.visible = ui.referenceLabel.visible = method in (Method.RATIO, Method.BACKGROUND_CORRECTED)
        ui.kindCombo.currentIndex = SUV_KINDS.index(self.parameters.kind)
        ui.methodCombo.currentIndex, ui.thresholdSpin.suffix = list(_METHODS).index(method), _METHODS[method][1]
        ui.paintButton.checked = self.painter.segment_id is not None

        no_pet = "" if self.pet else "Choose a PET first."
        no_voi = no_pet or ("" if self._selected else "Paint or import a VOI first.")
        for button in (ui.newButton, ui.importButton, ui.drawBoxButton, ui.liverClickButton):
            wait_for(button, no_pet)
        wait_for(ui.paintButton, no_voi)
        wait_for(ui.liverInsideButton, no_voi, "At the deepest point of the selected VOI, which should be the liver.")
        wait_for(ui.thresholdButton, no_pet if self.parameters.box else no_voi, "Makes a new VOI, and keeps the old.")

    def _choose_kind(self, index: int) -> None:
        self.parameters.kind = str(SUV_KINDS[index])

    def _choose_method(self, index: int) -> None:
        method = list(_METHODS)[index]
        self.parameters.method, self.parameters.threshold = str(method), _METHODS[method][2]

    def _choose_segment(self, index: int) -> None:
        self._select(self.ui.segmentCombo.itemData(index))

    def _select(self, segment_id: str) -> None:
        self._selected = segment_id
        self.painter.stop()

    def _toggle_painting(self, paint: bool) -> None:
        if paint:
            self.painter.start(self.pet, self.segmentation, self._selected)
        else:
            self.painter.stop()

    def _paint_new(self) -> None:
        segmentation = self.need_segmentation()
        number = segmentation.GetSegmentation().GetNumberOfSegments() + 1
        self._selected = segments.add_empty_segment(segmentation, f"VOI {number}")
        self._toggle_painting(True)

    def _import_vois(self) -> None:
        if path := ask_for_mask("Import a label map, .seg.nrrd, DICOM SEG or RTSTRUCT"):
            with reporting_errors():
                regions = while_waiting("Reading the mask", api.read_masks, path)
                self.parameters.segmentation = self.logic.add_vois(self.pet, regions, self.segmentation)

    def _threshold(self) -> None:
        ui, parameters = self.ui, self.parameters
        reference = ui.referenceCombo.currentData if ui.referenceCombo.visible else None
        with reporting_errors():
            within = parameters.box or self._selected
            self._select(
                self.logic.threshold(
                    self.need_pet(),
                    self.need_segmentation(),
                    within,
                    parameters.method,
                    parameters.threshold,
                    reference,
                )
            )

    def _draw_box(self) -> None:
        self.parameters.box = self._place("vtkMRMLMarkupsROINode", "Box")

    def _pick_liver(self) -> None:
        marker = self._place("vtkMRMLMarkupsFiducialNode", "Liver")

        def placed() -> None:
            point = list(marker.GetNthControlPointPositionWorld(0))
            slicer.mrmlScene.RemoveNode(marker)
            self._add_liver(point)

        # Not inside the event, where Slicer is still using the marker.
        marker.AddObserver(marker.PointPositionDefinedEvent, lambda *_: qt.QTimer.singleShot(0, placed))

    def _add_liver(self, at: list[float] | str) -> None:
        with reporting_errors():
            self.logic.add_liver_reference(self.pet, self.need_segmentation(), at)

    def _place(self, node_class: str, name: str) -> Node:
        """Start placing a new markup with the mouse."""
        self.painter.stop()
        show_volume(self.pet)
        markup = slicer.mrmlScene.AddNewNodeByClass(node_class, slicer.mrmlScene.GenerateUniqueName(name))
        slicer.modules.markups.logic().SetActiveListID(markup)
        slicer.app.applicationLogic().GetInteractionNode().SwitchToSinglePlaceMode()
        return markup

    def _run_demo(self) -> None:
        if not ensure_packages("matplotlib", "numba", "scikit-learn"):
            return
        folder = Path(tempfile.mkdtemp(prefix="petquant-demo-", dir=slicer.app.temporaryPath))
        report = qt.QUrl.fromLocalFile(str(folder / "report.html"))
        self.job.start(["demo", "-o", folder], lambda _: qt.QDesktopServices.openUrl(report))
