"""Mirroring a VOI to the other side of the body."""

import numpy as np

from petquant.errors import InputError, NeedsInput
from petquant.imaging.mask import Mask
from petquant.imaging.pet import Pet
from petquant.imaging.voi import Region

_TISSUE_SUV = 0.2


def midline_x_mm(pet: Pet) -> float:
    """The central left-right position of tissue. Uptake does not weigh in, so a hot spot cannot pull it aside."""
    every_other = (slice(None, None, 2),) * 3
    tissue = np.argwhere(pet.array[every_other] >= _TISSUE_SUV / pet.suv_factor())
    if not len(tissue):
        raise InputError("The image shows no body to mirror across.")
    x = pet.grid.to_points(2 * tissue)[:, 0]
    # The mean of the middle half resists a stray arm as the median does, but is not tied to the voxel grid.
    return float(np.sort(x)[len(x) // 4 : len(x) - len(x) // 4].mean())


def mirror(pet: Pet, region: Region, name: str = "Mirrored") -> Mask:
    voi = region.on(pet.grid)
    if not voi.count:
        raise NeedsInput(f"{region.name} is empty, so there is nothing to mirror.")
    reflection = np.diag([-1.0, 1, 1, 1])
    reflection[0, 3] = 2 * midline_x_mm(pet)
    return Mask.of(Mask.of(voi, name).transformed(reflection).on(pet.grid), name)
