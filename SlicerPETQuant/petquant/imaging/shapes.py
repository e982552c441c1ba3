"""Regions given by a formula. Points are in LPS millimetres."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from petquant.imaging.grid import Grid
from petquant.imaging.mask import Mask
from petquant.imaging.voi import Region


@dataclass(frozen=True, eq=False)
class Ellipsoid(Region):
    centre: Sequence[float]
    diameter_mm: float | Sequence[float]  # one for a sphere, or one for each of the patient's axes

    def extent(self) -> np.ndarray:
        return Grid.from_axes((1, 1, 1), self.centre, np.eye(3) * self.diameter_mm).corners()

    def covers(self, grid: Grid) -> np.ndarray:
        radii = np.broadcast_to(self.diameter_mm, 3) / 2
        indices = np.indices(grid.shape, sparse=True)
        squared = np.zeros(grid.shape)
        for steps, start, radius in zip(grid.steps.T, grid.origin - self.centre, radii, strict=True):
            squared += (
                (start + sum(step * index for step, index in zip(steps, indices, strict=True) if step)) / radius
            ) ** 2
        return squared <= 1


def box_region(corner: ArrayLike, opposite: ArrayLike, name: str = "Box") -> Mask:
    """A box with its sides along the patient's axes: a mask of one large voxel."""
    low, high = np.asarray(corner, float), np.asarray(opposite, float)
    return Mask(np.ones((1, 1, 1), bool), Grid.from_axes((1, 1, 1), (low + high) / 2, np.diag(high - low)), name=name)
