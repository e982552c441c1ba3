"""The brain's midline and rough outline."""

import itertools
import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from petquant.errors import InputError
from petquant.imaging.edges import grown, shrunk
from petquant.imaging.head import Head
from petquant.imaging.mask import largest_piece
from petquant.imaging.midline import midline_reflection
from petquant.imaging.registration import moved_points

_LARGEST_BRAIN_ML = 2000
_LEAST_SHARE_OF_HEAD = 0.2
_LIKE_BRAIN = 0.3  # the largest relative difference from the middle of the head
_BRIDGE_MM, _SCALP_MM = 7, 8
_STEPS = np.array([step for step in itertools.product(range(-3, 4), repeat=3) if math.gcd(*step) == 1])
_DIRECTIONS = _STEPS / np.linalg.norm(_STEPS, axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Brain:
    head: Head

    @cached_property
    def reflection(self) -> np.ndarray:
        return midline_reflection(self.head)

    def holds(self, points: np.ndarray) -> np.ndarray:
        """The outline is convex. It keeps out the scalp and the face, but not the dura or the base of the skull."""
        chunks = np.array_split(points, len(points) // 10_000 + 1)
        return np.concatenate([(chunk @ _DIRECTIONS.T <= self._reach_mm).all(axis=1) for chunk in chunks])

    @cached_property
    def _reach_mm(self) -> np.ndarray:
        """In each direction."""
        from scipy.ndimage import binary_erosion

        tissue = self._tissue()
        surface = self.head.coarse.grid.to_points(np.argwhere(tissue & ~binary_erosion(tissue)))
        with suppress(InputError):  # a tumour is unlike brain, so the other hemisphere gives the outline there
            surface = np.vstack([surface, moved_points(self.reflection, surface)])
        return np.array([(surface @ direction).max() for direction in _DIRECTIONS]) + 1

    def _tissue(self) -> np.ndarray:
        """The largest thick piece that is as bright as the middle of the head, or else all that is under the scalp."""
        from scipy.ndimage import gaussian_filter

        array, grid, head, depth_mm = (
            self.head.coarse.array,
            self.head.coarse.grid,
            self.head.inside,
            self.head.depth_mm,
        )
        deep, stripped = depth_mm > _SCALP_MM, (array[~head] == 0).sum() > 0.9 * (~head).sum()
        if not deep.any() or (stripped and head.sum() * grid.voxel_ml < _LARGEST_BRAIN_ML):
            return head
        smooth = gaussian_filter(array, 1 / grid.spacing)
        usual = np.median(smooth[depth_mm >= np.percentile(depth_mm[head], 80, method="lower")])
        alike = deep & (np.abs(smooth - usual) < _LIKE_BRAIN * usual)
        tissue = grown(largest_piece(shrunk(alike, grid, _BRIDGE_MM)), grid, _BRIDGE_MM + 2) & deep
        return tissue if tissue.sum() >= _LEAST_SHARE_OF_HEAD * head.sum() else deep
