"""Painting VOIs from a panel, with Slicer's own Segment Editor working out of sight."""

from collections.abc import Callable
from typing import Any

import qt
import slicer

from petquant.scene.geometry import Node
from petquant.ui.feedback import fill_combo, wait_for
from petquant.ui.views import show_volume


class Painter:
    def __init__(self, brush_mm: float, on_change: Callable[[], None]) -> None:
        self._on_change, self._target = on_change, ("", 0)
        self._settings: Node | None = None  # held, or Slicer crashes when the scene closes during painting
        self._editor = slicer.qMRMLSegmentEditorWidget()
        self._editor.setMaximumNumberOfUndoStates(20)
        self._editor.setAutoShowSourceVolumeNode(False)
        self._editor.setMRMLScene(slicer.mrmlScene)

        self.erase, self.undo, self.brush = qt.QPushButton("Erase"), qt.QPushButton("Undo"), qt.QSpinBox()
        self.erase.checkable = True
        self.brush.setRange(2, 200)
        self.brush.prefix, self.brush.suffix, self.brush.value = "Brush ", " mm", brush_mm
        self.brush.toolTip = "The brush is a ball: it also paints the slices on either side."
        self.widget = qt.QWidget()
        layout = qt.QHBoxLayout(self.widget)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in (self.brush, self.erase, self.undo):
            layout.addWidget(part)
        self.erase.connect("clicked()", self._activate)
        self.undo.connect("clicked()", self._editor.undo)
        self.brush.connect("valueChanged(int)", self._set_brush)

    @property
    def segment_id(self) -> str | None:
        """The segment that the mouse is painting."""
        return self._editor.currentSegmentID() if self._editor.activeEffect() else None

    def start(self, pet: Node, segmentation: Node, segment_id: str) -> None:
        show_volume(pet)
        segmentation.CreateDefaultDisplayNodes()
        segmentation.GetDisplayNode().SetVisibility(True)
        segmentation.GetDisplayNode().SetSegmentVisibility(segment_id, True)
        self._ensure_settings_node()
        self._editor.setSegmentationNode(segmentation)
        self._editor.setSourceVolumeNode(pet)
        self._editor.setCurrentSegmentID(segment_id)
        # This also empties the history. Undo restores every segment, so it must not reach past what is painted here.
        self._editor.setUndoEnabled(True)
        self._target = (segment_id, segmentation.GetSegmentation().GetNumberOfSegments())
        self.erase.checked = False
        self._activate()

    def stop(self) -> None:
        self._editor.setActiveEffect(None)
        self._editor.removeViewObservations()
        self.erase.checked = False
        self._on_change()

    def follow(self, pet: Node | None, segmentation: Node | None) -> None:
        """Stop if the panel's inputs or the list of segments have changed, so that no stroke lands elsewhere."""
        editor = self._editor
        if editor.activeEffect():
            self._ensure_settings_node()  # the editor cannot stop while the scene closes, and a new node stops it
            unchanged = (
                segmentation is not None
                and (editor.sourceVolumeNode(), editor.segmentationNode()) == (pet, segmentation)
                and (self.segment_id, segmentation.GetSegmentation().GetNumberOfSegments()) == self._target
            )
            if not unchanged:
                self.stop()
        if effect := editor.activeEffect():  # the mouse wheel also sizes the brush
            self.brush.value = round(effect.doubleParameter("BrushAbsoluteDiameter"))
        for button in (self.erase, self.undo):
            wait_for(button, "" if self.segment_id else "Start painting a VOI first.")

    def close(self) -> None:
        self._editor.setActiveEffect(None)
        if self._settings:  # or the editor goes on watching the segmentation, and logs an error at each change
            self._editor.setSegmentationNode(None)
        self._editor.setMRMLSegmentEditorNode(None)
        self._editor.setMRMLScene(None)
        self._editor.deleteLater()

    def _activate(self) -> None:
        self._editor.setActiveEffectByName("Erase" if self.erase.checked else "Paint")
        self._set_brush()
        self._on_change()

    def _set_brush(self, *_: Any) -> None:
        if effect := self._editor.activeEffect():
            effect.setCommonParameter("BrushSphere", 1)
            effect.setCommonParameter("BrushDiameterIsRelative", 0)
            effect.setCommonParameter("BrushAbsoluteDiameter", self.brush.value)

    def _ensure_settings_node(self) -> None:
        if self._settings and slicer.mrmlScene.IsNodePresent(self._settings):
            return
        node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentEditorNode", "PETQuant painting")
        node.SetSaveWithScene(False)
        node.SetOverwriteMode(node.OverwriteNone)  # Slicer's default paints over other segments
        self._editor.setMRMLSegmentEditorNode(node)
        self._settings = node


def list_segments(combo: Any, segmentation: Node | None, selected: str | None, nothing: str) -> None:
    """Fill a combo box with the segments. An item's data is its segment's ID; the first item is for none."""
    items = [(nothing, "")]
    if segmentation:
        segments = segmentation.GetSegmentation()
        items += [(segments.GetSegment(key).GetName(), key) for key in segments.GetSegmentIDs()]
    fill_combo(combo, items, selected)
