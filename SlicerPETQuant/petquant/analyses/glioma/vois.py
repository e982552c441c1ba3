"""The tumour and reference VOIs: mirrored, grown, and placed on each image."""

from dataclasses import dataclass

import numpy as np

from petquant.analyses.glioma.study import Study
from petquant.colours import nth_colour
from petquant.errors import InputError, NeedsInput
from petquant.imaging.edges import grown
from petquant.imaging.grid import Grid, bounding_box
from petquant.imaging.mask import Mask
from petquant.imaging.voi import Region, Voi

TUMOUR_COLOUR, REFERENCE_COLOUR, UPTAKE_COLOUR = nth_colour(0), nth_colour(1), nth_colour(2)

_MARGIN_MM = 5.0  # against spill-over
_LEAST_SHARE_LEFT = 0.25
_FEWEST_VOXELS = 2


@dataclass(frozen=True, eq=False)
class VoiPair:
    tumour: Voi
    reference: Voi  # never overlaps the tumour
    overlap_ml: float

    @classmethod
    def on(cls, grid: Grid, tumour: Region, reference: Region) -> "VoiPair":
        lesion, painted = tumour.on(grid), reference.on(grid)
        healthy = painted.narrowed(~lesion.within(painted.box))
        if painted.count and not healthy.count:
            raise InputError("The reference lies wholly within the tumour.")
        for role, voi in (("tumour", lesion), ("reference", healthy)):
            if voi.count < _FEWEST_VOXELS:
                raise NeedsInput(f"The {role} VOI covers fewer than {_FEWEST_VOXELS} voxels.")
        return cls(lesion, healthy, painted.volume_ml - healthy.volume_ml)


def mirrored_reference(study: Study, tumour: Region) -> Mask:
    """The tumour's mirror image, less whatever lies near the tumour itself or outside the brain."""
    grid = study.brain.head.volume.grid
    lesion = tumour.on(grid)
    if not lesion.count:
        raise NeedsInput("The tumour VOI is empty, so there is nothing to mirror.")
    mirrored = Mask.of(lesion, "The tumour's mirror image").transformed(study.brain.reflection).on(grid)
    box = grid.clip(mirrored.box, np.ceil(_MARGIN_MM / grid.spacing))
    keep = mirrored.within(box) & ~grown(lesion.within(box), grid, _MARGIN_MM)
    keep[keep] = study.brain.holds(grid.part(box).to_points(np.argwhere(keep)))
    if keep.sum() < _LEAST_SHARE_LEFT * lesion.count:
        raise InputError("The tumour lies across the midline or outside the brain. Paint the reference instead.")
    return Mask.cropped(keep, grid.part(box), name="Reference", colour=REFERENCE_COLOUR)


def uptake_above(study: Study, image: np.ndarray, seed: Voi, level: float) -> tuple[Mask, bool]:
    """The voxels above the level that lie in the seed, or are joined to it through the brain; and whether the brain's
    outline stopped them.
    """
    hot = image > level
    joined = _joined(hot, seed.within(seed.grid.whole))
    box = bounding_box(joined)
    joined, grid, painted = joined[box], seed.grid.part(box), seed.within(box)
    kept = joined.copy()
    if (beyond := joined & ~painted).any():
        kept[beyond] = study.brain.holds(grid.to_points(np.argwhere(beyond)))
        kept = _joined(kept, painted)
    return Mask.cropped(kept, grid, name="Tumour", colour=TUMOUR_COLOUR), bool((joined & ~kept).any())


def _joined(voxels: np.ndarray, seed: np.ndarray) -> np.ndarray:
    from scipy.ndimage import label

    pieces, count = label(voxels)
    touched = np.zeros(count + 1, bool)
    touched[pieces[seed & voxels]] = True
    return touched[pieces]
