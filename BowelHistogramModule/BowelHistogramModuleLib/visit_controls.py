"""The panel's list of visits, and the fields of the one that is open."""

import datetime
from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.util import VTKObservationMixin

from BowelHistogramModuleLib import visits
from petquant.dates import parse_date
from petquant.scene.geometry import Node
from petquant.ui.feedback import confirm, reporting_errors
from petquant.ui.panel import SEGMENTATION_EVENTS, VOLUME_EVENTS

if TYPE_CHECKING:
    from BowelHistogramModuleLib.widget import BowelPanel

_DIFFERENT_PATIENTS = "These scans are of different patients: their IDs, birth dates or sexes differ."
_MOST_ROWS = 5
_NODE_ID = qt.Qt.UserRole


class VisitControls(VTKObservationMixin):
    def __init__(self, panel: "BowelPanel") -> None:
        super().__init__()
        self._panel, self._ui = panel, panel.ui
        self._shown: Node | None = None  # whose fields are on screen
        self._just_ticked = False  # a click on a box also arrives as a click on its row
        ui = self._ui
        ui.visitList.connect("itemChanged(QListWidgetItem*)", self._tick)
        ui.visitList.connect("itemClicked(QListWidgetItem*)", self._open)
        ui.ctSelector.connect("nodeActivated(vtkMRMLNode*)", self._choose_ct)
        ui.dateEdit.connect("editingFinished()", lambda: self._set_date(ui.dateEdit, visits.change, "date"))
        ui.treatmentEdit.connect(
            "editingFinished()", lambda: self._set_date(ui.treatmentEdit, visits.change_course, "treatment_start")
        )

    def update(self) -> None:
        ui, pet = self._ui, self._panel.pet
        course = visits.course_of(pet) if pet else []
        notes, header = visits.notes_of(pet) if pet else visits.VisitNotes(), pet and visits.header_of(pet)
        self._just_ticked = False
        self._list(pet, course)
        self._watch(course)
        ui.ctSelector.setCurrentNode(pet and pet.GetNodeReference(visits.CT))
        ui.dateEdit.placeholderText = f"{header.scan_start:%Y-%m-%d}" if header and header.scan_start else "YYYY-MM-DD"
        for field, value in ((ui.dateEdit, notes.date), (ui.treatmentEdit, notes.treatment_start)):
            if pet is not self._shown or not field.modified:
                field.text = value.isoformat() if value else ""
        for field in (ui.ctSelector, ui.dateEdit, ui.treatmentEdit):
            field.enabled = pet is not None
        self._shown = pet

    def forget_scene(self) -> None:
        self.removeObservers()
        self._shown = None

    def _list(self, pet: Node | None, course: list[Node]) -> None:
        view, scans = self._ui.visitList, visits.candidates(pet) if pet else []
        starts = {scan: visits.start_of(scan) for scan in scans}
        scans.sort(key=lambda scan: starts[scan] or datetime.datetime.max)
        view.blockSignals(True)
        while view.count < len(scans):
            view.addItem("")
        while view.count > len(scans):
            view.takeItem(view.count - 1)
        for row, scan in enumerate(scans):
            item, start = view.item(row), starts[scan]
            item.setText(f"{f'{start:%Y-%m-%d}' if start else 'No date'}   {scan.GetName()}")
            item.setData(_NODE_ID, scan.GetID())
            item.setCheckState(qt.Qt.Checked if scan in course else qt.Qt.Unchecked)
            if scan is pet:
                view.setCurrentRow(row)
        view.blockSignals(False)
        view.setFixedHeight(min(max(len(scans), 1), _MOST_ROWS) * max(view.sizeHintForRow(0), 16) + 2 * view.frameWidth)

    def _watch(self, course: list[Node]) -> None:
        """The panel itself watches only the open visit's PET and segmentation."""
        self.removeObservers()
        roles = (visits.CT, visits.SEGMENTATION)
        for node in filter(None, {*course, *(pet.GetNodeReference(role) for pet in course for role in roles)}):
            for event in {*VOLUME_EVENTS, *SEGMENTATION_EVENTS}:
                self.addObserver(node, event, self._panel.schedule)

    def _tick(self, item: Any) -> None:
        scan, pet = slicer.mrmlScene.GetNodeByID(item.data(_NODE_ID)), self._panel.pet
        if item.checkState() == qt.Qt.Checked:
            differs = visits.conflicts(scan, pet)
            if not differs or confirm(_DIFFERENT_PATIENTS, "They are one patient"):
                visits.join(scan, pet)
                visits.change_course(pet, one_patient=differs or visits.notes_of(pet).one_patient)
                visits.preselect(pet)
        else:
            others = [other for other in visits.course_of(pet) if other is not scan]
            if others:
                visits.leave(scan)
            if others and scan is pet:
                self._panel.parameters.pet = others[-1]
        self._just_ticked = True
        self._panel.schedule()

    def _open(self, item: Any) -> None:
        """Only a ticked visit: opening another would swap the whole result for another patient's."""
        if item.checkState() == qt.Qt.Checked and not self._just_ticked:
            self._panel.parameters.pet = slicer.mrmlScene.GetNodeByID(item.data(_NODE_ID))
        self._panel.schedule()

    def _choose_ct(self, ct: Node | None) -> None:
        if self._shown:
            visits.refer(self._shown, visits.CT, ct)

    def _set_date(self, field: Any, change: Any, name: str) -> None:
        if not (self._shown and field.modified):
            return
        text, field.modified = field.text.strip(), False
        with reporting_errors():
            change(self._shown, **{name: parse_date(text) if text else None})
        self._panel.schedule()
