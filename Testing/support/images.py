"""Small images and masks with known values."""

import numpy as np
import SimpleITK as sitk

from petquant.imaging.grid import Grid
from petquant.imaging.mask import Mask
from petquant.imaging.pet import Pet
from petquant.imaging.pet_header import PetHeader
from petquant.imaging.suv_inputs import SuvInputs
from petquant.imaging.units import Units


def axial_grid(shape, spacing=(4, 4, 4), origin=(0, 0, 0)):
    """The spacing is in array order, and the origin in LPS."""
    return Grid.from_axes(shape, origin, np.eye(3)[::-1] * np.array(spacing)[:, None])


def suv_pet(array, spacing=(4, 4, 4), **inputs):
    array = np.asarray(array, np.float32)
    return Pet(array, axial_grid(array.shape, spacing), PetHeader(Units.SUV_BW, SuvInputs(**inputs)))


def block(pet, *box, name="VOI"):
    array = np.zeros(pet.grid.shape, bool)
    array[tuple(slice(*limits) for limits in box)] = True
    return Mask.cropped(array, pet.grid, name=name)


def whole(voi):
    return voi.within(tuple(slice(0, size) for size in voi.grid.shape))


def itk_image(array, grid):
    image = sitk.GetImageFromArray(np.asarray(array, np.uint8) if array.dtype == bool else array)
    image.SetOrigin(grid.origin.tolist())
    image.SetSpacing(grid.spacing[::-1].tolist())
    image.SetDirection((grid.steps / grid.spacing[:, None])[::-1].T.ravel().tolist())
    return image


def save(array, grid, path):
    sitk.WriteImage(itk_image(array, grid), str(path))
    return path


def save_region(region, grid, path):
    return save(whole(region.on(grid)), grid, path)
