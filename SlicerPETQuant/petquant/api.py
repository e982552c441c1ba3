"""The documented Python interface: `from petquant import api`. See docs/python.md."""

from petquant.analyses.extravasation.image import ImageSettings, corrected_for_extravasation, extravasation_from_image
from petquant.analyses.measure import MeasureSettings, measure
from petquant.errors import InputError
from petquant.imaging.liver import liver_sphere_at, liver_sphere_in
from petquant.imaging.mask_io import read_mask, read_masks
from petquant.imaging.mirror import mirror
from petquant.imaging.pet_io import read_pet, read_pet_frames, write_suv
from petquant.imaging.shapes import Ellipsoid, box_region
from petquant.imaging.suv_inputs import Overrides
from petquant.imaging.thresholds import BackgroundSettings, threshold
from petquant.imaging.units import Units
from petquant.imaging.volume_io import read_ct, read_mr
from petquant.reports.export import load_result, save_result
from petquant.result import Result

__all__ = [
    "BackgroundSettings",
    "Ellipsoid",
    "ImageSettings",
    "InputError",
    "MeasureSettings",
    "Overrides",
    "Result",
    "Units",
    "box_region",
    "corrected_for_extravasation",
    "extravasation_from_image",
    "liver_sphere_at",
    "liver_sphere_in",
    "load_result",
    "measure",
    "mirror",
    "read_ct",
    "read_mask",
    "read_masks",
    "read_mr",
    "read_pet",
    "read_pet_frames",
    "save_result",
    "threshold",
    "write_suv",
]
