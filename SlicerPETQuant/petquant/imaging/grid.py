"""Where voxels lie in the patient."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from petquant.errors import InputError

MAX_SIDE = 4096
MAX_VOXELS = 2_000_000_000

Box = tuple[slice, ...]


def check_size(shape: Sequence[int]) -> None:
    if max(shape) > MAX_SIDE or math.prod(shape) > MAX_VOXELS:
        raise InputError(
            f"The image is {' x '.join(map(str, shape[::-1]))} voxels, past the size limit of "
            f"{MAX_SIDE:,} along an axis and {MAX_VOXELS:,} in all."
        )


@dataclass(frozen=True, eq=False)
class Grid:
    """Indices are always in NumPy's order (slice, row, column), and points in DICOM's LPS millimetres."""

    shape: tuple[int, ...]
    matrix: np.ndarray  # 4 x 4, from index to point

    def __post_init__(self) -> None:
        if not np.isfinite(self.matrix).all() or self.voxel_ml < 1e-12:
            raise InputError("The image has no usable geometry: its spacing or orientation is zero or missing.")

    @classmethod
    def from_axes(cls, shape: Sequence[int], origin: ArrayLike, steps: ArrayLike) -> Grid:
        """`steps` holds one vector an axis: the move from one voxel to the next."""
        matrix = np.eye(4)
        matrix[:3, :3] = np.transpose(steps)
        matrix[:3, 3] = origin
        return cls(tuple(map(int, shape)), matrix)

    @property
    def origin(self) -> np.ndarray:
        return self.matrix[:3, 3]

    @property
    def steps(self) -> np.ndarray:
        return self.matrix[:3, :3].T

    @property
    def whole(self) -> Box:
        return tuple(slice(0, size) for size in self.shape)

    @cached_property
    def spacing(self) -> np.ndarray:
        return np.asarray(np.linalg.norm(self.steps, axis=1))

    @cached_property
    def voxel_ml(self) -> float:
        return abs(float(np.linalg.det(self.steps))) / 1000

    @cached_property
    def inverse(self) -> np.ndarray:
        return np.linalg.inv(self.matrix)

    def to_points(self, indices: ArrayLike) -> np.ndarray:
        return np.asarray(np.asarray(indices) @ self.steps + self.origin)

    def to_indices(self, points: ArrayLike) -> np.ndarray:
        return np.asarray(np.asarray(points) @ self.inverse[:3, :3].T + self.inverse[:3, 3])

    def corners(self) -> np.ndarray:
        """The eight outer corners, as points."""
        return self.to_points(list(itertools.product(*[(-0.5, size - 0.5) for size in self.shape])))

    def axis_along(self, patient_axis: int) -> int:
        """The array axis nearest to left (0), posterior (1) or superior (2)."""
        return int(np.argmax(np.abs(self.steps[:, patient_axis]) / self.spacing))

    def part(self, box: Box) -> Grid:
        """The voxels in `box`, which may reach past this grid."""
        start = [axis.start for axis in box]
        return Grid.from_axes([axis.stop - axis.start for axis in box], self.to_points(start), self.steps)

    def box_around(self, points: ArrayLike) -> Box:
        """A box that holds every voxel centre between the points. It may reach past this grid."""
        indices = self.to_indices(points)
        limits = zip(indices.min(axis=0), indices.max(axis=0), strict=True)
        return tuple(slice(math.floor(low), math.ceil(high) + 1) for low, high in limits)

    def clip(self, box: Box, margin: ArrayLike = 0) -> Box:
        """`box`, grown by `margin` voxels and cut to this grid."""
        return tuple(
            slice(min(max(axis.start - int(extra), 0), size), max(min(axis.stop + int(extra), size), 0))
            for axis, extra, size in zip(box, np.broadcast_to(margin, 3), self.shape, strict=True)
        )

    def thinned(self, voxel_mm: float) -> tuple[Box, Grid]:
        """Every so many voxels, about `voxel_mm` apart: the index that picks them, and their grid."""
        strides = np.maximum(np.round(voxel_mm / self.spacing), 1).astype(int)
        grid = Grid.from_axes(np.ceil(self.shape / strides).tolist(), self.origin, self.steps * strides[:, None])
        return tuple(slice(None, None, stride) for stride in strides), grid

    def transformed(self, point_matrix: np.ndarray) -> Grid:
        return Grid(self.shape, point_matrix @ self.matrix)


def relative_box(inner: Box, outer: Box) -> Box:
    """`inner`, counted from the start of `outer`."""
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True))


def absolute_box(inner: Box, outer: Box) -> Box:
    """The reverse of `relative_box`."""
    return tuple(slice(a.start + b.start, a.stop + b.start) for a, b in zip(inner, outer, strict=True))


def bounding_box(array: np.ndarray) -> Box:
    """The tightest box round the true voxels; empty if there are none."""
    slices = np.flatnonzero(array.any(axis=(1, 2)))
    if not slices.size:
        return (slice(0, 0),) * 3
    plane = np.asarray(array[slices[0] : slices[-1] + 1].any(axis=0))
    used = (slices, np.flatnonzero(plane.any(axis=1)), np.flatnonzero(plane.any(axis=0)))
    return tuple(slice(int(axis[0]), int(axis[-1]) + 1) for axis in used)
