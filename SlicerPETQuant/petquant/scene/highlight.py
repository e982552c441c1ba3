"""Voxels that a result points out, shown in the slice and 3D views. They are neither saved nor offered as VOIs."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

import numpy as np
import vtk

from petquant.colours import GUIDE, to_rgb
from petquant.imaging.grid import Grid
from petquant.imaging.voi import OutsideImage, Region
from petquant.scene.geometry import Node, fill_image, grid_of, ijk_to_ras

_CONTEXT_OPACITY = 0.15
_CONTEXT_VOXEL_MM = 4  # a faint outline needs no finer, and is redrawn after every stroke


class Highlight:
    """As models, since Slicer logs an error at each change of a segmentation that is hidden from the user."""

    def __init__(self, scene: Any, name: str) -> None:
        self._scene, self._name = scene, name
        self.models: list[Node] = []
        self._shown: tuple[object, ...] = ()

    def show(self, volume: Node, region: Region, context: Sequence[Region] = ()) -> None:
        """The regions are in the volume's coordinates. Those of `context` are faint, and only in 3D."""
        if not all(map(self._scene.IsNodePresent, self.models)):
            self.remove()
        shown, grid = (volume, volume.GetTransformNodeID(), region, *context), grid_of(volume)
        if shown == self._shown:
            return
        self._shown = shown
        while len(self.models) <= len(context):
            self.models.append(self._new_model(faint=bool(self.models)))
        for model, each in zip_longest(self.models, (region, *context)):
            if each:
                model.SetAndObservePolyData(
                    _surface(each, grid if each is region else grid.thinned(_CONTEXT_VOXEL_MM)[1])
                )
                model.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
                model.GetDisplayNode().SetColor(*to_rgb(each.colour or GUIDE))
            model.SetDisplayVisibility(each is not None)

    def hide(self) -> None:
        for model in self.models if self._shown else ():
            model.SetDisplayVisibility(False)
        self._shown = ()

    def remove(self) -> None:
        for model in filter(self._scene.IsNodePresent, self.models):
            self._scene.RemoveNode(model)
        self.models, self._shown = [], ()

    def _new_model(self, faint: bool) -> Node:
        model = self._scene.CreateNodeByClass("vtkMRMLModelNode")
        model.UnRegister(None)
        model.SetName(self._name)
        model.SetHideFromEditors(True)
        model.SetSaveWithScene(False)
        model.SetSelectable(False)
        self._scene.AddNode(model).CreateDefaultDisplayNodes()
        display = model.GetDisplayNode()
        display.SetSaveWithScene(False)
        display.SetOpacity(_CONTEXT_OPACITY if faint else 1)
        display.SetVisibility2D(not faint)
        display.SetSliceIntersectionThickness(2)
        return model


def _surface(region: Region, grid: Grid) -> Any:
    """Halfway between the voxels inside and outside, unsmoothed so that a single voxel shows."""
    with suppress(OutsideImage):
        if (voi := region.on(grid)).count:
            start, surface = tuple(axis.start - 1 for axis in voi.box), vtk.vtkFlyingEdges3D()
            surface.SetInputData(fill_image(vtk.vtkImageData(), np.pad(voi.inside, 1).view(np.uint8), start))
            surface.SetValue(0, 0.5)
            surface.ComputeScalarsOff()
            placement, placed = vtk.vtkTransform(), vtk.vtkTransformPolyDataFilter()
            placement.SetMatrix(ijk_to_ras(grid))
            placed.SetTransform(placement)
            placed.SetInputConnection(surface.GetOutputPort())
            placed.Update()
            return placed.GetOutput()
    return vtk.vtkPolyData()
