"""Finding the head in an image of any contrast."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from petquant.errors import InputError
from petquant.imaging.edges import grown, shrunk
from petquant.imaging.grid import Grid
from petquant.imaging.mask import Mask, largest_piece
from petquant.imaging.units import Units
from petquant.imaging.volume import Volume

MAX_LENGTH_MM = 600

_AIR_HU = -1000
_TISSUE_LEVEL = 0.15
_SMALLEST_HEAD_ML = 200
_GAP_MM = 8
_SAMPLE_SIZE = 20_000


def coarsened(volume: Volume, voxel_mm: float) -> Volume:
    """The means of blocks of voxels that are about `voxel_mm` wide. What is not a number counts as zero."""
    grid, array = volume.grid, volume.array
    factors = np.clip(np.round(voxel_mm / grid.spacing), 1, np.maximum(np.array(grid.shape) // 4, 1)).astype(int)
    for axis, factor in enumerate(factors):
        planes, end = np.moveaxis(array, axis, 0), array.shape[axis] // factor * factor
        total = planes[:end:factor].astype(np.float32)
        for start in range(1, factor):
            total += planes[start:end:factor]
        array = np.moveaxis(total / factor, 0, axis)
    array = np.nan_to_num(array, posinf=0, neginf=0)
    coarse = Grid.from_axes(array.shape, grid.to_points((factors - 1) / 2), grid.steps * factors[:, None])
    return Volume(np.maximum(array, _AIR_HU) if volume.units is Units.HU else array, coarse, volume.units)


@dataclass(frozen=True, eq=False)
class HeadSample:
    """Seeded points throughout a head, with the coarse image's values there."""

    points: np.ndarray
    values: np.ndarray
    depth_mm: np.ndarray

    @property
    def centre(self) -> np.ndarray:
        return self.points.mean(axis=0)


@dataclass(frozen=True, eq=False)
class Head:
    """An image of a head. What is found in it is found once."""

    volume: Volume

    @cached_property
    def coarse(self) -> Volume:
        grid = self.volume.grid
        length = (grid.spacing * grid.shape)[grid.axis_along(2)]
        if length > MAX_LENGTH_MM:  # the trunk would pass for brain
            raise InputError(
                f"The image is {length:.0f} mm long, past the limit of {MAX_LENGTH_MM} mm. Crop it to the head."
            )
        return coarsened(self.volume, 2.0)

    @cached_property
    def inside(self) -> np.ndarray:
        """On the coarse grid, with the skull and the sinuses."""
        array, grid = self.coarse.array, self.coarse.grid
        low, high = np.percentile(array, [2, 98])
        tissue = array > low + _TISSUE_LEVEL * (high - low)
        closed = shrunk(_filled(grown(_filled(tissue, grid), grid, _GAP_MM), grid), grid, _GAP_MM)
        head = largest_piece(closed)
        if head.sum() * grid.voxel_ml < _SMALLEST_HEAD_ML or min(grid.shape) < 4:
            raise InputError("The image shows no head.")
        return head

    def require(self) -> None:
        """Raises unless the image shows a head."""
        _ = self.inside

    @cached_property
    def mean_and_sd(self) -> tuple[float, float]:
        """Of the original voxels in the head."""
        voi = Mask(self.inside, self.coarse.grid).on(self.volume.grid)
        values = self.volume.array[voi.box][voi.inside]
        values = values[np.isfinite(values)]
        return float(values.mean(dtype=float)), float(values.std(dtype=float))

    @cached_property
    def depth_mm(self) -> np.ndarray:
        from scipy.ndimage import distance_transform_edt

        if self.inside.all():
            return np.full(self.inside.shape, np.inf)
        return distance_transform_edt(self.inside, self.coarse.grid.spacing)

    @cached_property
    def sample(self) -> HeadSample:
        voxels = np.argwhere(self.inside)
        voxels = voxels[np.sort(np.random.default_rng(0).permutation(len(voxels))[:_SAMPLE_SIZE])]
        at = tuple(voxels.T)
        return HeadSample(self.coarse.grid.to_points(voxels), self.coarse.array[at], self.depth_mm[at])

    def values_at(self, points: np.ndarray) -> np.ndarray:
        """In the coarse image; NaN outside it."""
        from scipy.ndimage import map_coordinates

        return map_coordinates(self.coarse.array, self.coarse.grid.to_indices(points).T, order=1, cval=np.nan)


def _filled(inside: np.ndarray, grid: Grid) -> np.ndarray:
    """Slice by slice, as the neck leaves the head open from below."""
    from scipy.ndimage import generate_binary_structure, label

    axis, in_slice = grid.axis_along(2), generate_binary_structure(3, 1)
    np.moveaxis(in_slice, axis, 0)[[0, 2]] = False
    pieces, count = label(~inside, in_slice)
    is_outside, slices = np.zeros(count + 1, bool), np.moveaxis(pieces, axis, 0)
    is_outside[slices[:, [0, -1]]] = is_outside[slices[:, :, [0, -1]]] = True
    return np.asarray(inside | ~is_outside[pieces])
