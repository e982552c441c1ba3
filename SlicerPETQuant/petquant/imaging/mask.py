"""A region made of voxels, on a grid of its own."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from petquant.imaging.grid import Box, Grid, absolute_box, bounding_box
from petquant.imaging.voi import Region, Voi

_FEW_LABELS = 8  # up to here, a pass for each label beats one pass for all


@dataclass(frozen=True, eq=False)
class Mask(Region):
    array: np.ndarray = field(repr=False)  # of bool
    grid: Grid = field(repr=False)

    @classmethod
    def cropped(cls, array: np.ndarray, grid: Grid, **about: Any) -> Mask:
        """A mask of the non-zero voxels, which keeps only their bounding box."""
        box = bounding_box(array)
        return cls(array[box] != 0, grid.part(box), **about)

    @classmethod
    def of(cls, voi: Voi, name: str) -> Mask:
        return cls(voi.inside, voi.grid.part(voi.box), name=name)

    def transformed(self, point_matrix: np.ndarray) -> Mask:
        return replace(self, grid=self.grid.transformed(point_matrix))

    def extent(self) -> np.ndarray:
        return self.grid.corners() if self.array.any() else np.empty((0, 3))

    def covers(self, grid: Grid) -> np.ndarray:
        to_own = self.grid.inverse @ grid.matrix
        linear, shift = to_own[:3, :3], to_own[:3, 3]
        padded = np.pad(self.array, 1)
        source_axes = np.argmax(np.abs(linear), axis=0)
        aligned = np.zeros((3, 3))
        aligned[source_axes, range(3)] = linear[source_axes, range(3)]
        if (np.abs(linear - aligned) * grid.shape).max() > 1e-4:
            from scipy.ndimage import affine_transform

            return affine_transform(padded.view(np.uint8), linear, shift + 1, grid.shape, order=0).view(bool)
        # With parallel axes the look-up separates, which is much faster.
        covered = padded.transpose(source_axes)
        for axis, source in enumerate(source_axes):
            nearest = np.floor(np.arange(grid.shape[axis]) * linear[source, axis] + shift[source] + 1.5)
            covered = covered.take(nearest.astype(np.intp), axis, mode="clip")
        return covered


def same_voxels_on(grid: Grid, voi: Voi, colour: str | None = None) -> Voi:
    """The very voxels that were measured, where the image's own file has them: before any registration."""
    mask = Mask(voi.inside, grid.part(voi.box), name=voi.name, colour=colour or voi.region.colour)
    return Voi(mask, grid, voi.box, voi.inside)


def label_boxes(labels: np.ndarray) -> dict[int, Box]:
    """The bounding box of each positive label."""
    used = bounding_box(labels)
    highest = int(labels[used].max(initial=0))
    if highest <= _FEW_LABELS:
        found = [bounding_box(labels[used] == label) for label in range(1, highest + 1)]
    else:
        from scipy.ndimage import find_objects

        found = find_objects(labels[used])
    return {label: absolute_box(box, used) for label, box in enumerate(found, 1) if box and box[0].stop}


def mask_of_label(labels: np.ndarray, grid: Grid, label: int, boxes: dict[int, Box], **about: Any) -> Mask:
    box = boxes.get(label, (slice(0, 0),) * 3)
    return Mask(labels[box] == label, grid.part(box), **about)


def largest_piece(inside: np.ndarray) -> np.ndarray:
    from scipy.ndimage import label

    pieces, count = label(inside)
    return np.asarray(pieces == np.bincount(pieces.ravel())[1:].argmax() + 1) if count else inside
