"""SUV statistics in a VOI."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from petquant.imaging.peak import ONE_ML_DIAMETER_MM, find_peak
from petquant.imaging.pet import Pet
from petquant.imaging.units import Units
from petquant.imaging.voi import Voi


@dataclass(frozen=True, eq=False)
class Uptake:
    """For a VOI of at least one voxel."""

    sorted_suv: np.ndarray = field(repr=False)
    mean: float
    sd: float | None  # of a sample, so one voxel has none
    peak: float
    tlg: float

    @classmethod
    def of(
        cls, pet: Pet, voi: Voi, kind: Units = Units.SUV_BW, peak_diameter_mm: float = ONE_ML_DIAMETER_MM
    ) -> "Uptake":
        factor = pet.suv_factor(kind)
        suv = np.multiply(np.sort(pet.array[voi.box][voi.inside]), factor, dtype=np.float64)
        mean = float(suv.mean())
        sd = float(suv.std(ddof=1)) if suv.size > 1 else None
        return cls(suv, mean, sd, factor * find_peak(pet.array, voi, peak_diameter_mm)[0], mean * voi.volume_ml)

    def percentiles(self, percents: Sequence[float] | np.ndarray) -> list[float]:
        """Hazen's rule, as in MATLAB. The values are already sorted, so any number of percentiles costs nothing."""
        last = self.sorted_suv.size - 1
        rank = np.clip(np.asarray(percents) / 100 * (last + 1) - 0.5, 0, last)
        below = rank.astype(np.intp)
        low, high = self.sorted_suv[below], self.sorted_suv[np.minimum(below + 1, last)]
        return list((low + (rank - below) * (high - low)).tolist())
