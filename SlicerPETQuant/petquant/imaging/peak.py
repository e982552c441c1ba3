"""SUVpeak: the highest mean in a sphere centred on a voxel of the VOI."""

import math
from functools import lru_cache

import numpy as np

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
    reach = np.array(weights.shape) // 2
    values, in_image = _with_margin(array, voi, reach)
    means = _correlate(values, weights)
    if not in_image.all():
        means /= _correlate(in_image, weights)
    best = np.unravel_index(np.argmax(np.where(voi.inside, means, -np.inf)), means.shape)
    # The transform is in single precision, so it only picks the voxel.
    sphere = tuple(slice(start, start + size) for start, size in zip(best, weights.shape, strict=True))
    peak = np.average(values[sphere], weights=weights * in_image[sphere])
    return float(peak), tuple(int(axis.start + offset) for axis, offset in zip(voi.box, best, strict=True))


def _with_margin(array: np.ndarray, voi: Voi, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    available = voi.grid.clip(voi.box, reach)
    padding = [
        (got.start - (axis.start - extra), axis.stop + extra - got.stop)
        for axis, got, extra in zip(voi.box, available, reach, strict=True)
    ]
    return np.pad(array[available], padding), np.pad(np.ones(array[available].shape, bool), padding)


def _correlate(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted sums wherever the whole kernel fits. The cost does not grow with the kernel, as it would directly."""
    from scipy import fft

    shape = [fft.next_fast_len(size, real=True) for size in values.shape]
    spectrum = fft.rfftn(values.astype(np.float32, copy=False), shape)
    spectrum *= fft.rfftn(weights.astype(np.float32), shape)
    valid = tuple(slice(width - 1, size) for width, size in zip(weights.shape, values.shape, strict=True))
    return np.asarray(fft.irfftn(spectrum, shape, overwrite_x=True)[valid])
