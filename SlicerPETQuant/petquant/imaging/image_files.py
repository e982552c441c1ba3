"""NIfTI, NRRD and MetaImage files, through SimpleITK."""

from __future__ import annotations

import contextlib
import gzip
import math
import os
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from petquant.errors import InputError
from petquant.files import StrPath
from petquant.imaging.grid import Grid, check_size

IMAGE_SUFFIXES = (".nii", ".nii.gz", ".nrrd", ".mha")
FrameCheck = Callable[[int], None] | None  # is told the number of frames before any is read


@dataclass(frozen=True, eq=False)
class ImageFile:
    frames: np.ndarray  # time frames or segmentation layers first, then the grid's three axes
    grid: Grid
    metadata: dict[str, str]


def read_image_file(path: StrPath, check_count: FrameCheck = None) -> ImageFile:
    import SimpleITK as sitk

    if not Path(path).is_file():
        raise InputError("There is no such file.")
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
        if reader.GetDimension() not in (3, 4):
            raise InputError(f"Expected a 3D image, but it has {reader.GetDimension()} dimensions.")
        check_size((reader.GetNumberOfComponents(), *reader.GetSize()[::-1]))
        if check_count:
            check_count(reader.GetNumberOfComponents() * math.prod(reader.GetSize()[3:]))
        if reader.HasMetaDataKey("vox_offset"):
            data_bytes = math.prod(reader.GetSize()) * int(reader.GetMetaData("bitpix")) // 8
            _require_whole_nifti(Path(path), int(float(reader.GetMetaData("vox_offset"))) + data_bytes)
        image = reader.Execute()
    except RuntimeError as error:
        cause = str(error).strip().splitlines()[-1]
        raise InputError(f"Not a readable image: it is truncated, damaged or of another type. ({cause})") from None
    array = sitk.GetArrayFromImage(image)
    if image.GetNumberOfComponentsPerPixel() > 1:
        array = np.moveaxis(array, -1, 0)
    direction = np.reshape(image.GetDirection(), (image.GetDimension(), -1))[:3, :3]
    grid = Grid.from_axes(array.shape[-3:], image.GetOrigin()[:3], (direction * image.GetSpacing()[:3]).T[::-1])
    metadata = {key: image.GetMetaData(key) for key in image.GetMetaDataKeys()}
    return ImageFile(array.reshape(-1, *grid.shape), grid, metadata)


def _require_whole_nifti(path: Path, size: int) -> None:
    """SimpleITK reads a NIfTI file that is cut short as if it ended in zeros."""
    if path.suffix.lower() == ".gz":
        with path.open("rb") as file:
            file.seek(-4, os.SEEK_END)
            whole = int.from_bytes(file.read(), "little") == size % 2**32  # gzip ends with its content's length
        with gzip.open(path) as content, contextlib.suppress(EOFError, zlib.error):
            whole = whole or content.seek(size) == size
    else:
        whole = path.suffix.lower() != ".nii" or path.stat().st_size >= size
    if not whole:
        raise InputError("The file is truncated: it ends before its voxels do.")


def check_image_name(path: StrPath) -> None:
    if not str(path).endswith(IMAGE_SUFFIXES):
        raise InputError(f"The image's name must end in one of {', '.join(IMAGE_SUFFIXES)}.")


def write_image_file(
    path: StrPath, array: np.ndarray, grid: Grid, metadata: Mapping[str, str] | None = None, compress: bool = False
) -> None:
    """Write a 3D array, or a 4D one with time first. The caller makes it atomic."""
    import SimpleITK as sitk

    check_image_name(path)
    image = itk_image(array, grid)
    for key, value in (metadata or {}).items():
        image.SetMetaData(key, value)
    sitk.WriteImage(image, str(path), compress)


def itk_image(array: np.ndarray, grid: Grid) -> Any:
    import SimpleITK as sitk

    direction = np.eye(array.ndim)
    direction[:3, :3] = (grid.steps / grid.spacing[:, None])[::-1].T
    image = sitk.GetImageFromArray(array, isVector=False)
    image.SetDirection(direction.ravel().tolist())
    image.SetSpacing([*grid.spacing[::-1].tolist(), 1.0][: array.ndim])
    image.SetOrigin([*grid.origin.tolist(), 0.0][: array.ndim])
    return image
