"""A simulated FDG scan of a patient with arms down, injected in the right elbow."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from petquant.imaging.decay import HALF_LIVES_S
from petquant.imaging.grid import Grid
from petquant.imaging.pet import Pet
from petquant.imaging.pet_header import PetHeader
from petquant.imaging.shapes import Ellipsoid
from petquant.imaging.suv_inputs import SuvInputs
from petquant.imaging.units import Units
from petquant.result import Finding

INPUTS = SuvInputs(weight_kg=70, height_cm=175, sex="F", dose_mbq=320, half_life_s=HALF_LIVES_S["F-18"], uptake_min=60)
LIVER_SUV, LESION_SUV = 2.2, 9.0
LIVER = Ellipsoid((-50, -5, 20), (150, 130, 130), name="Liver")
LESION = Ellipsoid((70, 10, 165), 40, name="Lesion")
INJECTION_SITE = Ellipsoid((-225, 0, -10), (110, 110, 190), name="Injection site")
OTHER_ARM = Ellipsoid((225, 0, -10), (110, 110, 190), name="Other arm")
SIMULATED = Finding("simulated", "Simulated data, not a patient.")

_FIELD_OF_VIEW_MM = np.array([880, 400, 600])
_FWHM_MM = 6.0
_NOISE_SD_AT_SUV_1 = 0.12
_DEPOSIT = Ellipsoid((-225, -5, -10), (34, 26, 70))
# Later parts cover earlier ones.
_ANATOMY = [
    *((Ellipsoid((side * 225, 0, -40), (84, 84, 640)), 0.6) for side in (-1, 1)),
    *((Ellipsoid((side * 80, 0, -420), (150, 160, 520)), 0.6) for side in (-1, 1)),
    (Ellipsoid((0, 0, 215), (500, 150, 130)), 0.6),
    (Ellipsoid((0, 0, -20), (330, 230, 640)), 0.7),
    (Ellipsoid((0, 0, 350), (150, 185, 200)), 0.8),
    (Ellipsoid((0, 5, 380), (120, 150, 100)), 7.0),
    *((Ellipsoid((side * 68, 5, 150), (95, 130, 170)), 0.35) for side in (-1, 1)),
    (Ellipsoid((20, -30, 115), (80, 75, 75)), 3.0),
    (LIVER, LIVER_SUV),
    *((Ellipsoid((side * 65, 50, -90), (45, 40, 85)), 4.0) for side in (-1, 1)),
    (Ellipsoid((0, -20, -265), (60, 55, 45)), 18.0),
    (LESION, LESION_SUV),
]


@dataclass(frozen=True)
class SimulatedScan:
    pet: Pet
    extravasated_percent: float

    @property
    def extravasated_mbq(self) -> float:
        """At the start of the scan."""
        return INPUTS.dose_at_scan_start_mbq() * self.extravasated_percent / 100


def simulate_scan(extravasated_percent: float = 0, voxel_mm: float = 4, seed: int = 0) -> SimulatedScan:
    """The share of the dose that stays at the elbow never reaches the rest of the body."""
    from scipy.ndimage import gaussian_filter

    shape = np.round(_FIELD_OF_VIEW_MM / voxel_mm).astype(int)
    grid = Grid.from_axes(shape.tolist(), ((1 - shape) * voxel_mm / 2)[::-1], voxel_mm * np.eye(3)[::-1])
    suv = np.zeros(grid.shape, np.float32)
    for part, uptake in _ANATOMY:
        voi = part.on(grid)
        suv[voi.box][voi.inside] = uptake * (1 - extravasated_percent / 100)
    deposit = _DEPOSIT.on(grid)
    suv[deposit.box][deposit.inside] += extravasated_percent / 100 * INPUTS.body_size(Units.SUV_BW) / deposit.volume_ml
    suv = gaussian_filter(suv, _FWHM_MM / 2.355 / voxel_mm)
    suv += _NOISE_SD_AT_SUV_1 * np.sqrt(suv) * np.random.default_rng(seed).standard_normal(suv.shape, np.float32)
    header = PetHeader(Units.BQML, INPUTS, scan_start=datetime(2025, 1, 1, 11), findings=(SIMULATED,))
    return SimulatedScan(Pet(np.maximum(suv, 0) / header.suv_factor(), grid, header), extravasated_percent)
