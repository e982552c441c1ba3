"""Segments and boxes as regions in a volume's own coordinates, whatever transforms lie between them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import slicer
import vtk

from petquant.colours import from_rgb
from petquant.imaging.grid import Box, Grid
from petquant.imaging.mask import Mask, label_boxes, mask_of_label
from petquant.imaging.shapes import box_region
from petquant.imaging.voi import Region
from petquant.scene.geometry import (
    FLIP,
    Node,
    grid_from_ijk_to_ras,
    matrix_array,
    transform_between,
    transform_points,
    voxels,
)
from petquant.scene.pets import frame_of_reference

LABELMAP = "Binary labelmap"
FRAME_OF_REFERENCE_TAG = "PETQuant.FrameOfReference"

_NEGLIGIBLE_WARP_MM = 0.1


def segment_region(segmentation: Node, segment_id: str, volume: Node) -> Region:
    return segment_regions(segmentation, volume, [segment_id])[0]


def segment_regions(segmentation: Node, volume: Node, segment_ids: list[str] | None = None) -> list[Region]:
    transform = transform_between(segmentation, volume)
    return [moved(mask, transform) for mask in segment_masks(segmentation, segment_ids)]


def segment_masks(segmentation: Node, segment_ids: list[str] | None = None) -> list[Mask]:
    """In the segmentation's own coordinates."""
    segments = segmentation.GetSegmentation()
    if segments.GetNumberOfSegments() and not segments.ContainsRepresentation(LABELMAP):
        segmentation.CreateBinaryLabelmapRepresentation()
    source = painted_on(segmentation)
    painted_in = frame_of_reference(source) if source else ""
    layers: dict[int, tuple[np.ndarray, Grid, dict[int, Box]]] = {}
    masks = []
    for segment_id in segments.GetSegmentIDs() if segment_ids is None else segment_ids:
        segment, index = segments.GetSegment(segment_id), segments.GetLayerIndex(segment_id)
        if index not in layers:
            layers[index] = _read_layer(segment.GetRepresentation(LABELMAP))
        labels, grid, boxes = layers[index]
        masks.append(
            mask_of_label(
                labels,
                grid,
                segment.GetLabelValue(),
                boxes,
                name=segment.GetName(),
                colour=from_rgb(segment.GetColor()),
                frame_of_reference=segment_tag(segment, FRAME_OF_REFERENCE_TAG) or painted_in,
            )
        )
    return masks


def painted_on(segmentation: Node) -> Node | None:
    return segmentation.GetNodeReference(segmentation.GetReferenceImageGeometryReferenceRole())


def segment_tag(segment: Any, name: str) -> str:
    value = vtk.reference("")
    segment.GetTag(name, value)
    return str(value)


def roi_region(roi: Node, volume: Node) -> Region:
    half = np.array(roi.GetSize()) / 2
    box = box_region(-half, half, roi.GetName()).transformed(FLIP @ matrix_array(roi.GetObjectToNodeMatrix()))
    return moved(box, transform_between(roi, volume))


def moved(mask: Mask, transform: Any) -> Region:
    linear = vtk.vtkTransform()
    if slicer.vtkMRMLTransformNode.IsGeneralTransformLinear(transform, linear):
        return mask.transformed(FLIP @ matrix_array(linear.GetMatrix()) @ FLIP)
    # A warp can bulge between the corners, so follow a lattice, with a voxel to spare.
    lattice = np.meshgrid(*[np.linspace(-1.5, size + 0.5, 13) for size in mask.grid.shape])
    before = np.c_[mask.grid.to_points(np.reshape(lattice, (3, -1)).T), np.ones(lattice[0].size)]
    after = transform_points(transform, before[:, :3])
    fitted = np.linalg.lstsq(before, after)[0]
    # Slicer puts a scan whose slices jitter under such a transform, and following it exactly is slow.
    if np.abs(before @ fitted - after).max() <= _NEGLIGIBLE_WARP_MM:
        return mask.transformed(np.vstack([fitted.T, [0, 0, 0, 1]]))
    return _Warped(
        mask, transform, after, name=mask.name, colour=mask.colour, frame_of_reference=mask.frame_of_reference
    )


def _read_layer(image: Any) -> tuple[np.ndarray, Grid, dict[int, Box]]:
    if image is None or image.IsEmpty() or image.GetPointData().GetScalars() is None:
        return np.zeros((0, 0, 0), np.uint8), Grid((0, 0, 0), np.eye(4)), {}
    matrix = vtk.vtkMatrix4x4()
    image.GetImageToWorldMatrix(matrix)
    labels = voxels(image)
    if labels.dtype.kind == "f":
        labels = labels.astype(np.int32)
    extent = tuple(
        slice(start, start + size) for start, size in zip(image.GetExtent()[4::-2], labels.shape, strict=True)
    )
    return labels, grid_from_ijk_to_ras(labels.shape, matrix).part(extent), label_boxes(labels)


@dataclass(frozen=True, eq=False)
class _Warped(Region):
    """A mask seen through a non-linear transform."""

    mask: Mask
    transform: Any = field(repr=False)
    outline: np.ndarray = field(repr=False)

    def extent(self) -> np.ndarray:
        return self.outline if self.mask.array.any() else np.empty((0, 3))

    def covers(self, grid: Grid) -> np.ndarray:
        padded, inverse = np.pad(self.mask.array, 1), self.transform.GetInverse()
        in_slice = np.moveaxis(np.indices((1, *grid.shape[1:])), 0, -1)[0]
        covered = np.empty(grid.shape, bool)
        for index in range(grid.shape[0]):
            points = transform_points(inverse, grid.to_points(in_slice) + index * grid.steps[0])
            nearest = np.floor(self.mask.grid.to_indices(points) + 1.5).astype(np.intp)
            covered[index] = padded[tuple(np.moveaxis(np.clip(nearest, 0, np.array(padded.shape) - 1), -1, 0))]
        return covered
