"""What every panel does: follow the scene, and keep one result in step with its inputs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol, TypeVar

import qt
import slicer
import vtk
from slicer.util import VTKObservationMixin

from petquant.errors import InputError, NeedsInput
from petquant.result import Result
from petquant.scene import pets, segments
from petquant.scene.geometry import Node, nodes_of_class
from petquant.scene.selection import best_pet, best_segmentation
from petquant.ui.export import ExportButtons
from petquant.ui.painter import Painter
from petquant.ui.parameters import parameter_node
from petquant.ui.pet_inputs import PetInputs
from petquant.ui.result_card import ResultCard

_MODIFIED = vtk.vtkCommand.ModifiedEvent
_MOVED = slicer.vtkMRMLTransformableNode.TransformModifiedEvent
VOLUME_EVENTS = (_MODIFIED, _MOVED, slicer.vtkMRMLVolumeNode.ImageDataModifiedEvent)
SEGMENTATION_EVENTS = (
    _MOVED,
    *(
        getattr(slicer.vtkSegmentation, name)
        for name in ("SourceRepresentationModified", "SegmentAdded", "SegmentRemoved", "SegmentModified")
    ),
)


class _HasWidget(Protocol):
    widget: Any


Part = TypeVar("Part", bound=_HasWidget)


class Panel(VTKObservationMixin, ABC):
    """A module's .ui file has a layout for each shared part: petLayout, brushLayout, resultLayout and
    exportLayout. Its parameters have at least `pet` and `segmentation`.
    """

    parameters_type: ClassVar[Any]
    brush_mm: ClassVar[float]

    def __init__(self, host: Any) -> None:
        super().__init__()
        self._name = host.moduleName
        self.parameters: Any = None
        self.result: Result | None = None
        self._gui_tag: int | None = None
        self._watched: dict[str, Node | None] = {}
        self._events: dict[str, Sequence[int]] = {}
        self._known_ids: set[str] = set()
        self._entered = bool(getattr(host.parent, "isEntered", False))  # a module that is reloaded gets no `enter`
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self.refresh)

        self.form = slicer.util.loadUI(host.resourcePath(f"UI/{self._name}.ui"))
        self.form.setMRMLScene(slicer.mrmlScene)
        self.ui = slicer.util.childWidgetVariables(self.form)
        for selector in self.form.findChildren("qMRMLNodeComboBox"):
            selector.setMRMLScene(slicer.mrmlScene)
        host.layout.addWidget(self.form)
        self._parts: list[Any] = []
        self.pet_inputs = self.place("pet", PetInputs(self.schedule))
        self.painter = self.place("brush", Painter(self.brush_mm, self.schedule))
        self.card = self.place("result", ResultCard())
        self.export = self.place("export", ExportButtons(self.refresh, dicom=True))

        scene = slicer.mrmlScene
        for event in (scene.StartCloseEvent, scene.StartImportEvent):
            self.addObserver(scene, event, self.forget_scene)
        for event in (scene.EndCloseEvent, scene.EndImportEvent, scene.NodeAddedEvent, scene.NodeRemovedEvent):
            self.addObserver(scene, event, self.schedule)
        self.schedule()

    def place(self, name: str, part: Part) -> Part:
        """Put the part's widget in the layout of that name. If it has a `close`, that is called with the panel's."""
        self.form.findChild("QLayout", f"{name}Layout").addWidget(part.widget)
        self._parts.append(part)
        return part

    @abstractmethod
    def analyse(self) -> Result:
        """Raise InputError to show a message in the result's place."""

    @abstractmethod
    def update_controls(self) -> None:
        """Called after every refresh."""

    @property
    def pet(self) -> Node | None:
        return self.parameters.pet if self.parameters else None

    @property
    def canvas(self) -> Node | None:
        """The volume that VOIs are painted on."""
        return self.pet

    @property
    def segmentation(self) -> Node | None:
        return self.parameters.segmentation if self.parameters else None

    def need_pet(self) -> Node:
        """The PET, if it gives an SUV."""
        if self.pet is None:
            raise NeedsInput("Load a PET from the DICOM browser or Sample Data, and choose it above.")
        if self.pet_inputs.problem:
            raise self.pet_inputs.problem
        return self.pet

    def need_parameters(self) -> Any:
        """For a job that outlasts its scene, and may end while another module is open."""
        if self.parameters is None:
            self.refresh()
        return self.parameters

    def need_segmentation(self) -> Node:
        if self.segmentation is None:
            self.parameters.segmentation = segments.new_segmentation(self.canvas)
        return self.segmentation

    def enter(self) -> None:
        self._entered = True
        self.refresh()

    def exit(self) -> None:
        self._entered = False
        self.painter.stop()

    def close(self) -> None:
        self._entered = False
        self.forget_scene()
        self.removeObservers()
        self._timer.disconnect("timeout()")
        for part in self._parts:
            if hasattr(part, "close"):
                part.close()

    def schedule(self, *_: Any) -> None:
        """Refresh once the events of the current action have all arrived."""
        if self._entered:
            self._timer.start(0)

    def refresh(self) -> Result | None:
        if slicer.mrmlScene.IsBatchProcessing():
            self._timer.start(100)
            return None
        self.follow_scene(restored=self.parameters is None and self._open_parameters())
        self.painter.follow(self.canvas, self.segmentation)
        outcome: Result | InputError = InputError("The analysis failed. The application log says why.")
        try:
            self.pet_inputs.show(self.pet)
            outcome = self.analyse()
        except InputError as error:
            outcome = error
        finally:
            self._show(outcome)
            self.update_controls()
            self._timer.stop()
        return self.result

    def _show(self, outcome: Result | InputError) -> None:
        self.result = outcome if isinstance(outcome, Result) else None
        self.card.show(outcome)
        self.export.wait_for("" if self.result else "There is no result to save yet.")

    def follow_scene(self, restored: bool) -> None:
        """Preselect the inputs, unless they were `restored` with a saved scene."""
        volumes, segmentations = (
            nodes_of_class(slicer.mrmlScene, name) for name in ("vtkMRMLScalarVolumeNode", "vtkMRMLSegmentationNode")
        )
        fresh = [node for node in volumes if node.GetID() not in self._known_ids]
        segmentation_added = any(node.GetID() not in self._known_ids for node in segmentations)
        self._known_ids = {node.GetID() for node in volumes + segmentations}
        if not restored:
            self.parameters.pet = best_pet(fresh, self.pet, volumes)
            changed = self.canvas is not self._watched.get("canvas") or self.was_removed("segmentation")
            if changed or (self.segmentation is None and segmentation_added):
                self.parameters.segmentation = best_segmentation(self.canvas, segmentations)
        self.watch("pet", self.pet, VOLUME_EVENTS)
        self.watch("canvas", self.canvas)
        self.watch("segmentation", self.segmentation, SEGMENTATION_EVENTS)

    def was_removed(self, name: str) -> bool:
        """Its selector then jumps to another node, which may be another patient's."""
        node = self._watched.get(name)
        return node is not None and not slicer.mrmlScene.IsNodePresent(node)

    def watch(self, name: str, node: Node | None, events: Sequence[int] = ()) -> None:
        """Refresh on the node's events, in place of those of the node last watched under this name."""
        if node is not self._watched.get(name):
            for event in self._events.get(name, ()):
                self.removeObserver(self._watched[name], event, self.schedule)
            self._watched[name], self._events[name] = node, events if node else ()
            for event in self._events[name]:
                self.addObserver(node, event, self.schedule)

    def forget_scene(self, *_: Any) -> None:
        """Let go of a scene that is about to be closed or replaced."""
        self.painter.stop()
        for name in self._watched:
            self.watch(name, None)
        if self.parameters is not None:
            self.parameters.disconnectGui(self._gui_tag)
        self.parameters, self._known_ids = None, set()
        self._show(NeedsInput("Waiting for the scene."))
        pets.forget_volumes()

    def _open_parameters(self) -> bool:
        """Returns whether they already name inputs."""
        node = parameter_node(self._name)
        self.parameters = self.parameters_type(node)
        self._gui_tag = self.parameters.connectGui(self.ui)
        self.watch("parameters", node, [_MODIFIED])
        return any(
            isinstance(self.parameters.getValue(name), slicer.vtkMRMLNode) for name in self.parameters.allParameters
        )
