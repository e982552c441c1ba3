"""CT and MR volume nodes."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import slicer
import vtk

from petquant.errors import InputError
from petquant.imaging.units import Units
from petquant.imaging.volume import Volume
from petquant.scene.geometry import Node, fill_image, grid_of, ijk_to_ras, voxels

_HOUNSFIELD = "[hnsf'U]"
_SOFT_TISSUE_WINDOW = (400, 40)


def scalar_voxels(volume: Node) -> np.ndarray:
    image = volume.GetImageData()
    if image is None or image.GetPointData().GetScalars() is None or image.GetNumberOfScalarComponents() != 1:
        raise InputError("This volume holds no scalar image.")
    return voxels(image)


def volume_from_node(volume: Node, units: Units) -> Volume:
    """The node's voxels, not copied, on its own grid: before any transform that it sits under."""
    hierarchy, item = hierarchy_item(volume)
    series_uid = hierarchy.GetItemUID(item, "DICOM") if item else ""
    return Volume(scalar_voxels(volume), grid_of(volume), units, series_uid=series_uid)


def add_volume(scene: Any, image: Volume, name: str) -> Node:
    volume = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", scene.GenerateUniqueName(name))
    volume.SetIJKToRASMatrix(ijk_to_ras(image.grid))
    volume.SetAndObserveImageData(fill_image(vtk.vtkImageData(), image.array))
    volume.CreateDefaultDisplayNodes()
    if image.units is Units.HU:
        volume.SetVoxelValueUnits(coded(_HOUNSFIELD, "UCUM", "Hounsfield unit"))
        volume.GetDisplayNode().SetAutoWindowLevel(False)
        volume.GetDisplayNode().SetWindowLevel(*_SOFT_TISSUE_WINDOW)
    return volume


def group_as_study(volumes: Sequence[Node], name: str) -> None:
    """As the DICOM browser does, so that a panel knows which CT is a PET's."""
    hierarchy = volumes[0].GetScene().GetSubjectHierarchyNode()
    study = hierarchy.CreateStudyItem(hierarchy.GetSceneItemID(), name)
    for volume in volumes:
        hierarchy.CreateItem(study, volume)


def modality(volume: Node) -> str:
    """DICOM's code for it, or nothing if the volume does not say."""
    code = volume.GetVoxelValueUnits()
    if code and code.GetCodeValue() == _HOUNSFIELD:
        return "CT"
    hierarchy, item = hierarchy_item(volume)
    return str(hierarchy.GetItemAttribute(item, "DICOM.Modality")) if item else ""


def hierarchy_item(volume: Node) -> tuple[Any, int]:
    """The scene's hierarchy, and the volume's item in it or 0."""
    hierarchy = volume.GetScene() and volume.GetScene().GetSubjectHierarchyNode()
    return hierarchy, hierarchy.GetItemByDataNode(volume) if hierarchy else 0


def ancestor(volume: Node, level: Literal["Patient", "Study"]) -> int:
    """The item of its patient or study in the scene's hierarchy, or 0."""
    hierarchy, item = hierarchy_item(volume)
    return int(item and hierarchy.GetItemAncestorAtLevel(item, level))


def coded(value: str, scheme: str, meaning: str) -> Any:
    entry = slicer.vtkCodedEntry()
    entry.SetValueSchemeMeaning(value, scheme, meaning)
    return entry
