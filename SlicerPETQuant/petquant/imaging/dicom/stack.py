"""Ordering slices into a volume's grid."""

from collections.abc import Sequence

import numpy as np

from petquant.errors import InputError
from petquant.imaging.dicom.slices import Slice
from petquant.imaging.grid import Grid, check_size

_SAME_POSITION_MM = 0.01
_JITTER_IN_SLICES = 0.2


def stack(slices: Sequence[Slice]) -> tuple[Grid, list[list[int]]]:
    """The grid, and for each of its planes the indices of the slices there: one for every time frame."""
    shape = slices[0].shape
    check_size((1, *shape))
    planes = np.array(
        [[*s.numbers("ImageOrientationPatient", 6), *s.numbers("PixelSpacing", 2), *s.shape] for s in slices]
    )
    if np.abs(planes - planes[0]).max() > 1e-3:
        raise InputError("The slices differ in orientation, pixel spacing or size, so they are not one volume.")
    along_row, down_column, (row_spacing, column_spacing) = planes[0, :3], planes[0, 3:6], planes[0, 6:8]
    normal = np.cross(along_row, down_column)

    positions = np.array([s.numbers("ImagePositionPatient", 3) for s in slices])
    depths = positions @ normal
    order = np.argsort(depths, kind="stable")
    groups = [
        group.tolist() for group in np.split(order, np.flatnonzero(np.diff(depths[order]) > _SAME_POSITION_MM) + 1)
    ]
    counts = [len(group) for group in groups]
    check_size((max(counts), len(groups), *shape))
    corners = positions[[group[0] for group in groups]]
    if min(counts) != max(counts):
        raise InputError(
            f"A slice is missing or repeated: position {corners[np.argmin(counts)] @ normal:.1f} mm has "
            f"{min(counts)} image(s) and {corners[np.argmax(counts)] @ normal:.1f} mm has {max(counts)}."
        )
    step = _slice_step(corners, normal) if len(groups) > 1 else normal * slices[0].numbers("SliceThickness", 1)[0]
    steps = [step, down_column * row_spacing, along_row * column_spacing]
    return Grid.from_axes((len(groups), *shape), corners[0], steps), groups


def _slice_step(corners: np.ndarray, normal: np.ndarray) -> np.ndarray:
    depths = corners @ normal
    gaps = np.diff(depths)
    widest, usual = int(np.argmax(gaps)), float(np.percentile(gaps, 50, method="lower"))
    if gaps[widest] > 1.5 * usual:
        raise InputError(
            f"A slice is missing between {depths[widest]:.1f} and {depths[widest + 1]:.1f} mm: "
            f"the other slices are {usual:.2f} mm apart."
        )
    step: np.ndarray = (corners[-1] - corners[0]) / (len(corners) - 1)
    offset = np.linalg.norm(corners - corners[0] - np.outer(np.arange(len(corners)), step), axis=1).max()
    if offset > _JITTER_IN_SLICES * usual:
        raise InputError(f"The slices are unevenly spaced: one lies {offset:.2f} mm off a regular grid.")
    return step
