"""What a CT's values say: whether they are Hounsfield units, where the body is, and whether it holds metal."""

import numpy as np
from scipy import ndimage

from petquant.errors import InputError
from petquant.imaging.grid import Grid, bounding_box
from petquant.imaging.units import Units
from petquant.imaging.volume import Volume

TISSUE_HU = -500
METAL_HU = 2500  # the densest bone stays well below

MAX_LENGTH_MM = 3000

_COARSE_MM = 5
_LEAST_METAL_ML = 0.05


def check_hounsfield(ct: Volume) -> None:
    """An image file does not say what it holds. A CT in HU has soft tissue near 0, and air or fat well below."""
    if ct.units is not Units.HU:
        raise InputError(f"This is not a CT in Hounsfield units: its values are in {ct.units.label.lower()}.")
    if (length := (ct.grid.spacing * ct.grid.shape).max()) > MAX_LENGTH_MM:
        raise InputError(
            f"The CT spans {length:,.0f} mm, past the limit of {MAX_LENGTH_MM:,} mm. Is its spacing right?"
        )
    if ct.array.dtype.kind == "f" and not np.isfinite(ct.array.sum(dtype=np.float64)):
        raise InputError("The CT holds values that are not numbers (NaN or infinity).")
    values = _coarse(ct)[0].ravel()
    tissue = values[values > TISSUE_HU]

    def share(among: np.ndarray, low: float, high: float) -> float:
        return np.count_nonzero((among >= low) & (among <= high)) / max(among.size, 1)

    if share(values, -1100, -800) >= 0.01:
        fits = share(tissue, -200, 300) >= 0.5
    else:  # cropped to the inside of the body; or windowed, or no CT, and then one value tends to pile up
        commonest = np.unique(np.round(values), return_counts=True)[1].max() / values.size
        fits = share(values, -200, -30) >= 0.02 and share(values, -200, 300) >= 0.7 and commonest < 0.2
    if not fits:
        raise InputError(
            f"This is not a CT in Hounsfield units: its values run from {values.min():.5g} to {values.max():.5g}, "
            "without air near -1000 and soft tissue near 0. Is it a PET or MR, or a rescaled or windowed CT?"
        )


def body_extent(ct: Volume) -> np.ndarray:
    """Points that enclose the patient, without the thin shell of the couch."""
    values, grid = _coarse(ct)
    body = ndimage.grey_opening(values > TISSUE_HU, 3)
    return (grid.part(grid.clip(bounding_box(body), 1)) if body.any() else grid).corners()


def metal_near(ct: Volume, points: np.ndarray, above_and_below_mm: float = 20, aside_mm: float = 150) -> float:
    """The mL of metal near the points, if more than noise could give. Its streaks run far within a slice."""
    margin = np.array([aside_mm, aside_mm, above_and_below_mm])
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    near = Grid.from_axes((1, 1, 1), (low + high) / 2, np.diag(high - low)).corners()
    planes = ct.array[ct.grid.clip(ct.grid.box_around(near))]
    volume_ml = sum(np.count_nonzero(plane > METAL_HU) for plane in planes) * ct.grid.voxel_ml
    return float(volume_ml) if volume_ml >= _LEAST_METAL_ML else 0.0


def _coarse(ct: Volume) -> tuple[np.ndarray, Grid]:
    picks, grid = ct.grid.thinned(_COARSE_MM)
    return ct.array[picks], grid
