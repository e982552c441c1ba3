"""Slicer's RAS, column-first geometry to and from the library's LPS, slice-first grids."""

from typing import Any

import numpy as np
import slicer
import vtk
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from petquant.imaging.grid import Grid

Node = Any  # MRML classes have no type stubs

FLIP = np.diag([-1.0, -1.0, 1.0, 1.0])  # RAS to LPS, and back
_REVERSED_AXES = [2, 1, 0, 3]


def nodes_of_class(scene: Any, name: str) -> list[Node]:
    return [scene.GetNthNodeByClass(index, name) for index in range(scene.GetNumberOfNodesByClass(name))]


def matrix_array(matrix: Any) -> np.ndarray:
    return np.array([[matrix.GetElement(row, column) for column in range(4)] for row in range(4)])


def grid_from_ijk_to_ras(shape: tuple[int, ...], matrix: Any) -> Grid:
    return Grid(shape, FLIP @ matrix_array(matrix)[:, _REVERSED_AXES])


def vtk_matrix(array: np.ndarray) -> Any:
    matrix = vtk.vtkMatrix4x4()
    matrix.DeepCopy(array.ravel().tolist())
    return matrix


def ijk_to_ras(grid: Grid) -> Any:
    return vtk_matrix(FLIP @ grid.matrix[:, _REVERSED_AXES])


def grid_of(volume: Node) -> Grid:
    """The volume's own grid, before any transform that it sits under."""
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return grid_from_ijk_to_ras(volume.GetImageData().GetDimensions()[::-1], matrix)


def voxels(image: Any) -> np.ndarray:
    """A view of the image's memory."""
    return np.asarray(vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1]))


def fill_image(image: Any, array: np.ndarray, start: tuple[int, ...] = (0, 0, 0)) -> Any:
    ends = [(first, first + size - 1) for first, size in zip(start, array.shape, strict=True)]
    image.SetExtent([end for axis in ends[::-1] for end in axis])
    image.GetPointData().SetScalars(numpy_to_vtk(array.ravel(), deep=True))
    return image


def transform_between(source: Node | None, target: Node | None) -> Any:
    """From one node's own RAS coordinates to another's. None stands for the world."""
    transform = vtk.vtkGeneralTransform()
    parents = [node.GetParentTransformNode() if node else None for node in (source, target)]
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(*parents, transform)
    return transform


def transform_points(transform: Any, points: np.ndarray) -> np.ndarray:
    """LPS points through a RAS transform."""
    flip = FLIP[:3, :3]
    before, after = vtk.vtkPoints(), vtk.vtkPoints()
    before.SetData(numpy_to_vtk(points.reshape(-1, 3) @ flip, deep=True))
    after.SetDataTypeToDouble()
    transform.TransformPoints(before, after)
    return np.asarray(vtk_to_numpy(after.GetData()) @ flip).reshape(points.shape)


def point_in(volume: Node, world_ras: Any) -> list[float]:
    """A point of the scene in the volume's own LPS coordinates."""
    return list(transform_points(transform_between(None, volume), FLIP[:3, :3] @ np.array(world_ras, float)).tolist())
