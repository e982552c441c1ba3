"""SUVpeak: the highest mean in a sphere centred on a voxel of the VOI."""

import math
from functools import lru_cache

import numpy as np

from petquant.imaging.correlation import correlate
from petquant.imaging.grid import Box, Grid, absolute_box, bounding_box, relative_box
from petquant.imaging.voi import Voi

ONE_ML_DIAMETER_MM = 20 * (3 / (4 * math.pi)) ** (1 / 3)

_SAMPLES_ACROSS = 400


@lru_cache(maxsize=16)
def sphere_weights(spacing: tuple[float, ...], diameter_mm: float) -> np.ndarray:
    """The part of each voxel that a sphere covers: exact along the first axis, finely sampled along the others."""
    radius = diameter_mm / 2
    faces = [(np.arange(-(n := math.ceil(radius / step - 0.5)), n + 2) - 0.5) * step for step in spacing]
    per_voxel = [math.ceil(_SAMPLES_ACROSS / (len(axis) - 1)) for axis in faces[1:]]
    rows, columns = (
        axis[0] + (np.arange((len(axis) - 1) * samples) + 0.5) * (axis[1] - axis[0]) / samples
        for axis, samples in zip(faces[1:], per_voxel, strict=True)
    )
    half_chord = np.sqrt(np.maximum(radius**2 - rows[:, None] ** 2 - columns**2, 0))
    lengths = np.diff(np.clip(faces[0][:, None, None], -half_chord, half_chord), axis=0)
    by_voxel = lengths.reshape(len(lengths), -1, per_voxel[0], len(faces[2]) - 1, per_voxel[1])
    return np.asarray(by_voxel.mean(axis=(2, 4)) / spacing[0])


def find_peak(array: np.ndarray, voi: Voi, diameter_mm: float = ONE_ML_DIAMETER_MM) -> tuple[float, tuple[int, ...]]:
    """The peak and its voxel. The sphere may reach outside the VOI; past the image's edge it is cut."""
    weights = sphere_weights(tuple(voi.grid.spacing), diameter_mm)
    voi = _candidates(array, voi, weights)
    values, in_image = _with_margin(array, voi.grid, voi.box, weights)
    means = correlate(values, weights)
    if not in_image.all():
        means /= correlate(in_image, weights)
    voxel = _highest(means, voi)
    return _mean_at(array, voi.grid, voxel, weights), voxel  # the transform is only single precision


def _candidates(array: np.ndarray, voi: Voi, weights: np.ndarray) -> Voi:
    """A sphere can beat the one on the hottest voxel only if it holds a voxel above that sphere's mean."""
    to_beat = _mean_at(array, voi.grid, _highest(array[voi.box], voi), weights)
    reach = np.array(weights.shape) // 2
    around = voi.grid.clip(voi.box, reach)
    hot = bounding_box(array[around] >= to_beat - 1e-6 * abs(to_beat))
    near_hot = voi.grid.clip(absolute_box(hot, around), reach)
    return Voi(voi.region, voi.grid, near_hot, voi.within(near_hot))


def _highest(values: np.ndarray, voi: Voi) -> tuple[int, ...]:
    offsets = np.unravel_index(np.argmax(np.where(voi.inside, values, -np.inf)), values.shape)
    return tuple(int(axis.start + offset) for axis, offset in zip(voi.box, offsets, strict=True))


def _mean_at(array: np.ndarray, grid: Grid, voxel: tuple[int, ...], weights: np.ndarray) -> float:
    values, in_image = _with_margin(array, grid, tuple(slice(index, index + 1) for index in voxel), weights)
    return float((values * weights).sum() / (in_image * weights).sum())


def _with_margin(array: np.ndarray, grid: Grid, box: Box, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values that spheres centred in the box reach, with zeros past the image, and which lie in it."""
    wanted = tuple(slice(a.start - size // 2, a.stop + size // 2) for a, size in zip(box, weights.shape, strict=True))
    shape, available = [axis.stop - axis.start for axis in wanted], grid.clip(wanted)
    values, in_image = np.zeros(shape, array.dtype), np.zeros(shape, bool)
    values[relative_box(available, wanted)], in_image[relative_box(available, wanted)] = array[available], True
    return values, in_image
