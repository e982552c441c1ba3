"""A region made of voxels, on a grid of its own."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from petquant.imaging.grid import Box, Grid, bounding_box
from petquant.imaging.voi import Region, Voi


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
        # With parallel axes the look-up separates, which is some twenty times as fast.
        covered = padded.transpose(source_axes)
        for axis, source in enumerate(source_axes):
            nearest = np.floor(np.arange(grid.shape[axis]) * linear[source, axis] + shift[source] + 1.5)
            covered = covered.take(nearest.astype(np.intp), axis, mode="clip")
        return covered


def label_boxes(labels: np.ndarray) -> dict[int, Box]:
    """The bounding box of each positive label."""
    from scipy.ndimage import find_objects

    used = bounding_box(labels)
    if used[0].start == used[0].stop:
        return {}
    return {
        label: tuple(slice(a.start + b.start, a.start + b.stop) for a, b in zip(used, box, strict=True))
        for label, box in enumerate(find_objects(labels[used]), 1)
        if box
    }


def mask_of_label(labels: np.ndarray, grid: Grid, label: int, boxes: dict[int, Box], **about: Any) -> Mask:
    box = boxes.get(label, (slice(0, 0),) * 3)
    return Mask(labels[box] == label, grid.part(box), **about)
