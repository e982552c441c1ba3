"""What lies just outside a VOI."""

import numpy as np

from petquant.imaging.grid import Box, Grid
from petquant.imaging.voi import Voi


def rim(voi: Voi) -> tuple[Box, np.ndarray]:
    """A box, and in it the image's voxels that share a face with the VOI."""
    box = voi.grid.clip(voi.box, 1)
    inside = voi.within(box)
    wider = inside.copy()
    for axis in range(3):
        source, target = np.moveaxis(inside, axis, 0), np.moveaxis(wider, axis, 0)
        target[1:] |= source[:-1]
        target[:-1] |= source[1:]
    return box, wider & ~inside


def touches_field_of_view(array: np.ndarray, voi: Voi) -> bool:
    """Whether the VOI reaches a face of the image, or the rim of a round field of view that is padded with zeros."""
    grid = voi.grid
    if any(axis.start == 0 or axis.stop == size for axis, size in zip(voi.box, grid.shape, strict=True)):
        return True
    box, beside = rim(voi)
    blank = np.argwhere(beside & (array[box] == 0)) + [axis.start for axis in box]
    across = [axis for axis in range(3) if axis != grid.axis_along(2)]
    size, spacing = np.array(grid.shape)[across], grid.spacing[across]
    radius_mm = np.linalg.norm((blank[:, across] - (size - 1) / 2) * spacing, axis=1)
    return bool((radius_mm >= ((size / 2 - 2) * spacing).max()).any())


def grown(inside: np.ndarray, grid: Grid, by_mm: float) -> np.ndarray:
    from scipy.ndimage import distance_transform_edt

    return distance_transform_edt(~inside, grid.spacing) <= by_mm if inside.any() else inside


def shrunk(inside: np.ndarray, grid: Grid, by_mm: float) -> np.ndarray:
    """The image's own edge, where the body goes on, shrinks nothing."""
    return ~grown(~inside, grid, by_mm)
