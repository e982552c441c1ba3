"""A region made of closed planar contours, as in an RT structure set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from petquant.imaging.grid import Grid
from petquant.imaging.voi import Region, Voi

_ROW_TOLERANCE_MM = 1e-4


@dataclass(frozen=True, eq=False)
class Contours(Region):
    """Each plane stands for a slab `thickness_mm` deep. A contour inside another on its plane is a hole."""

    axes: np.ndarray = field(repr=False)  # unit rows: the planes' normal, then two directions in the plane
    depths: np.ndarray = field(repr=False)  # of each plane along the normal, rising
    polygons: Sequence[Sequence[np.ndarray]] = field(repr=False)  # for each plane, in the two in-plane directions
    thickness_mm: float = 0  # 0: as thick as the image's slices

    def on(self, grid: Grid) -> Voi:
        thickness_mm = self.thickness_mm or float(np.abs(grid.steps @ self.axes[0]).max())
        return Region.on(replace(self, thickness_mm=thickness_mm), grid)

    def extent(self) -> np.ndarray:
        if not len(self.depths):
            return np.empty((0, 3))
        vertices = np.concatenate([polygon for plane in self.polygons for polygon in plane])
        low = np.array([self.depths[0] - self.thickness_mm / 2, *vertices.min(axis=0)])
        high = np.array([self.depths[-1] + self.thickness_mm / 2, *vertices.max(axis=0)])
        return Grid.from_axes(
            (1, 1, 1), (low + high) / 2 @ self.axes, self.axes * (high - low + 1e-2)[:, None]
        ).corners()

    def covers(self, grid: Grid) -> np.ndarray:
        covered = np.zeros(grid.shape, bool)
        in_slice = np.indices(grid.shape[1:]).reshape(2, -1).T @ grid.steps[1:] @ self.axes.T
        boundaries = (self.depths[1:] + self.depths[:-1]) / 2
        for index, image_slice in enumerate(covered):
            points = in_slice + self.axes @ grid.to_points((index, 0, 0))
            nearest = np.searchsorted(boundaries, points[:, 0])
            # The slack closes the hairline gaps that jittered plane positions would leave between slabs.
            has_neighbour = (points[:, 0] > self.depths[0]) & (points[:, 0] < self.depths[-1])
            in_slab = np.abs(points[:, 0] - self.depths[nearest]) <= self.thickness_mm * np.where(
                has_neighbour, 0.52, 0.5
            )
            for plane in np.unique(nearest[in_slab]):
                chosen = np.flatnonzero(in_slab & (nearest == plane))
                image_slice.flat[chosen] = _inside_polygons(points[chosen, 1:], self.polygons[plane])
        return covered


def _inside_polygons(points: np.ndarray, polygons: Sequence[np.ndarray]) -> np.ndarray:
    """The even-odd rule. Points on one row share their edge crossings."""
    starts = np.concatenate(polygons)
    ends = np.concatenate([np.roll(polygon, -1, axis=0) for polygon in polygons])
    rows, row_of_point = np.unique(np.round(points[:, 0] / _ROW_TOLERANCE_MM) * _ROW_TOLERANCE_MM, return_inverse=True)
    first, last = np.sort([np.searchsorted(rows, starts[:, 0]), np.searchsorted(rows, ends[:, 0])], axis=0)
    edges = np.repeat(np.arange(len(starts)), last - first)
    row = first[edges] + np.arange(len(edges)) - np.repeat(np.cumsum(last - first) - (last - first), last - first)
    start, step = starts[edges], (ends - starts)[edges]
    crossing = start[:, 1] + (rows[row] - start[:, 0]) * step[:, 1] / step[:, 0]
    # Complex numbers sort by row and then by position, and every earlier row holds an even number of crossings.
    crossings_before = np.searchsorted(np.sort(row + 1j * crossing), row_of_point + 1j * points[:, 1])
    return np.asarray(crossings_before % 2 == 1)
