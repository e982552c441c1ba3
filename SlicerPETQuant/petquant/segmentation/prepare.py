"""A CT as a model wants it: turned to its axes, on its voxels, and scaled. Any part can be had without the rest."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from petquant.errors import InputError
from petquant.imaging.grid import Box, Grid
from petquant.imaging.volume import Volume
from petquant.segmentation.model import DIRECTIONS, Model

MAX_MODEL_VOXELS = 600_000_000

_ANISOTROPY = 3  # past this, nnU-Net takes the nearest slice
_SLICES_AT_ONCE = 16


class Prepared:
    def __init__(self, ct: Volume, model: Model) -> None:
        self._ct, self._model = ct, model
        self._sources, flipped = _turn(ct.grid, model.axes)
        sizes, spacing = np.array(ct.grid.shape)[self._sources], ct.grid.spacing[self._sources]
        shape = np.maximum(np.round(sizes * spacing / model.spacing_mm), 1).astype(int)
        orders = _orders(model, spacing)
        self._matrices, first, stride = [], np.zeros(3), np.zeros((3, 3))
        for axis, (source, size, count) in enumerate(zip(self._sources, sizes, shape, strict=True)):
            corners = model.resampling == "linear-corners" and min(size, count) > 1
            step = (size - 1) / (count - 1) if corners else size / count
            start = 0 if corners else (step - 1) / 2
            matrix = _interpolation(size, start + step * np.arange(count), orders[axis])
            self._matrices.append(matrix[:, ::-1] if flipped[axis] else matrix)
            first[source], stride[axis, source] = (size - 1 - start, -step) if flipped[axis] else (start, step)
        self.grid = Grid.from_axes(shape.tolist(), ct.grid.to_points(first), stride @ ct.grid.steps)

    def hounsfield(self, box: Box) -> np.ndarray:
        """Resampling is one matrix product for each axis. A few slices at a time, so the CT is never copied."""
        if np.prod([axis.stop - axis.start for axis in box], dtype=float) > MAX_MODEL_VOXELS:
            raise InputError(f"On the model's voxels this CT is past the limit of {MAX_MODEL_VOXELS:,}. Crop it.")
        matrices, used = [], []
        for axis in np.argsort(self._sources):
            rows = self._matrices[axis][box[axis]]
            columns = np.flatnonzero(rows.any(axis=0))
            used.append(slice(columns[0], columns[-1] + 1))
            matrices.append(np.ascontiguousarray(rows[:, used[-1]]))
        source = self._ct.array[tuple(used)]
        result = np.zeros([len(matrix) for matrix in matrices], np.float32)
        for start in range(0, len(source), _SLICES_AT_ONCE):
            slab = slice(start, start + _SLICES_AT_ONCE)
            reached = np.flatnonzero(matrices[0][:, slab].any(axis=1))
            planes = matrices[1] @ (source[slab].astype(np.float32) @ matrices[2].T)
            result[reached] += np.tensordot(matrices[0][reached, slab], planes, 1)
        return result.transpose(self._sources)

    def scaled(self, array: np.ndarray) -> np.ndarray:
        """From HU to the network's input, in place."""
        scaling = self._model.scaling
        if scaling.clip:
            np.clip(array, *scaling.clip, out=array)
        mean, sd = (scaling.mean, scaling.sd) if scaling.mean is not None and scaling.sd else self._own_mean_and_sd
        array -= mean
        array /= sd
        return array

    @cached_property
    def _own_mean_and_sd(self) -> tuple[float, float]:
        low, high = self._model.scaling.clip or (-np.inf, np.inf)
        planes = (np.clip(plane.astype(float), low, high) for plane in self._ct.array)
        mean, square = np.mean([(plane.mean(), np.square(plane).mean()) for plane in planes], axis=0)
        return float(mean), float(np.sqrt(square - mean**2))


def _turn(grid: Grid, axes: str) -> tuple[list[int], list[bool]]:
    """For each of the model's axes, the nearest of the CT's, and whether that runs the other way."""
    cosines = np.array([sign * grid.steps[:, axis] / grid.spacing for axis, sign in map(DIRECTIONS.__getitem__, axes)])
    own, sources = linear_sum_assignment(np.abs(cosines), maximize=True)
    return sources.tolist(), (cosines[own, sources] < 0).tolist()


def _orders(model: Model, spacing: np.ndarray) -> Sequence[int]:
    if model.resampling != "nnunet":
        return (1, 1, 1)
    for sizes in (spacing, np.array(model.spacing_mm)):
        if sizes.max() / sizes.min() > _ANISOTROPY:
            thickest = sizes == sizes.max()
            return np.where(thickest & (thickest.sum() == 1), 0, 3).tolist()
    return (3, 3, 3)


def _interpolation(size: int, positions: np.ndarray, order: int) -> np.ndarray:
    """The matrix that takes `size` samples to their spline's values at the positions."""
    columns = [ndimage.map_coordinates(unit, [positions], order=order, mode="nearest") for unit in np.eye(size)]
    matrix = np.transpose(columns).astype(np.float32)
    matrix[np.abs(matrix) < 1e-7] = 0
    return matrix
