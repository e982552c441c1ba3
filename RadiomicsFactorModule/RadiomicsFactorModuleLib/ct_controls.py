"""The panel's CT, and the lesion on it."""

from typing import TYPE_CHECKING, cast

import slicer
from slicer.util import VTKObservationMixin

from petquant.scene import segments
from petquant.scene.cts import best_ct
from petquant.scene.geometry import Node, nodes_of_class
from petquant.scene.regions import painted_on
from petquant.scene.selection import best_segmentation
from petquant.ui.feedback import reporting_errors, wait_for
from petquant.ui.painter import Painter
from petquant.ui.panel import SEGMENTATION_EVENTS, VOLUME_EVENTS, Panel
from petquant.ui.role_row import RoleRow
from RadiomicsFactorModuleLib.logic import CT_LESION, LESION

if TYPE_CHECKING:
    from RadiomicsFactorModuleLib.widget import RadiomicsPanel


class CtControls:
    """The CT lesion has a segmentation of its own, with the CT's finer voxels. To its row, this is the panel."""

    def __init__(self, panel: "RadiomicsPanel") -> None:
        self._panel, ui = panel, panel.ui
        self._known_ids: set[str] = set()
        self._observers = VTKObservationMixin()  # apart from the panel's, which may be on the same nodes
        self.painter = Painter(panel.brush_mm, panel.schedule)
        panel.place("ctBrush", self.painter)
        self._row = RoleRow(cast(Panel, self), CT_LESION, ui.ctLesionCombo, ui.ctLesionButton, "The PET's outline")
        for button in (ui.ctLesionButton, ui.copyButton):
            button.connect("pressed()", panel.painter.stop)
        ui.copyButton.connect("clicked()", self._copy)

    @property
    def canvas(self) -> Node | None:
        return self._panel.parameters.ct if self._panel.parameters else None

    @property
    def segmentation(self) -> Node | None:
        return self._panel.parameters.ct_segmentation if self._panel.parameters else None

    def need_segmentation(self) -> Node:
        if self.segmentation is None:
            self._panel.parameters.ct_segmentation = new = segments.new_segmentation(self.canvas)
            new.SetName(slicer.mrmlScene.GenerateUniqueName("CT VOIs"))
        return self.segmentation

    def follow_scene(self, restored: bool, other_patient: bool) -> None:
        panel, scene = self._panel, slicer.mrmlScene
        volumes = nodes_of_class(scene, "vtkMRMLScalarVolumeNode")
        added = any(volume.GetID() not in self._known_ids for volume in volumes)
        self._known_ids = {volume.GetID() for volume in volumes}
        if other_patient or panel.was_removed("ct") or (added and not restored and self.canvas is None):
            panel.parameters.ct = best_ct(panel.pet, volumes)
        if self.segmentation is None or self.canvas is None or painted_on(self.segmentation) is not self.canvas:
            found = best_segmentation(self.canvas, nodes_of_class(scene, "vtkMRMLSegmentationNode"))
            panel.parameters.ct_segmentation = found
        panel.watch("ct", self.canvas)
        self._observers.removeObservers()
        for node, events in ((self.canvas, VOLUME_EVENTS), (self.segmentation, SEGMENTATION_EVENTS)):
            for event in events if node else ():
                self._observers.addObserver(node, event, panel.schedule)
        self.painter.follow(self.canvas, self.segmentation)

    def forget_scene(self) -> None:
        self.painter.stop()
        self._observers.removeObservers()
        self._known_ids = set()

    def update(self) -> None:
        ui = self._panel.ui
        self._row.update()
        ui.ctLesionLabel.visible = ui.ctLesionFrame.visible = self.canvas is not None
        self.painter.widget.visible = self.painter.segment_id is not None
        self._panel.painter.widget.visible = self.painter.segment_id is None
        no_lesion = "" if segments.segment_with_role(self._panel.segmentation, LESION) else "Outline the lesion first."
        wait_for(ui.copyButton, no_lesion, "Copy the PET's outline onto the CT. Then paint to correct it.")

    def _copy(self) -> None:
        with reporting_errors():
            segment_id = self._panel.logic.copy_to_ct(self._panel.segmentation, self.canvas, self.need_segmentation())
            self.painter.start(self.canvas, self.segmentation, segment_id)
