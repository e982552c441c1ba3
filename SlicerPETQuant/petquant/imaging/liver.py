"""The liver reference sphere."""

from collections.abc import Sequence

import numpy as np

from petquant.errors import InputError
from petquant.imaging.grid import Grid
from petquant.imaging.shapes import Ellipsoid
from petquant.imaging.voi import Region

DIAMETER_MM = 30.0
NAME = "Liver reference"


def liver_sphere_at(point: Sequence[float]) -> Ellipsoid:
    """`point` is in LPS millimetres."""
    return Ellipsoid(tuple(point), DIAMETER_MM, name=NAME)


def liver_sphere_in(liver: Region, grid: Grid) -> Ellipsoid:
    """The sphere at the deepest point of the liver mask."""
    from scipy.ndimage import distance_transform_edt

    voi = liver.on(grid)
    depth_mm = distance_transform_edt(np.pad(voi.inside, 1), sampling=grid.spacing)
    if depth_mm.max() <= DIAMETER_MM / 2:
        raise InputError(f"A sphere of {DIAMETER_MM:g} mm does not fit inside {liver.name}.")
    deepest = np.array(np.unravel_index(np.argmax(depth_mm), depth_mm.shape)) - 1
    return liver_sphere_at(grid.part(voi.box).to_points(deepest).tolist())
