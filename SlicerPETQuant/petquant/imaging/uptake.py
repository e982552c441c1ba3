"""SUV statistics in a VOI."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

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
        return list(hazen(self.sorted_suv, percents).tolist())


def hazen(ordered: np.ndarray, percents: ArrayLike, repeats: np.ndarray | None = None) -> np.ndarray:
    """Percentiles by Hazen's rule, as in MATLAB, of values already sorted along the last axis.

    `repeats` says how often each value occurs, and adds up to the same in every row.
    """
    ends = None if repeats is None else repeats.cumsum(axis=-1)
    count = ordered.shape[-1] if ends is None else ends.max()
    rank = np.clip(np.asarray(percents) / 100 * count - 0.5, 0, count - 1)
    below = rank.astype(np.intp)

    def at(ranks: np.ndarray) -> np.ndarray:
        if ends is None:
            return ordered[..., ranks]
        return np.take_along_axis(ordered, (ends[..., None] <= ranks).sum(axis=-2), axis=-1)

    low, high = at(below), at(np.minimum(below + 1, count - 1))
    return low + (rank - below) * (high - low)


def percentile_key(percent: float) -> str:
    return f"suv_p{percent:g}".replace(".", "_")
