"""The DICOM series that a result was measured on. A result knows a series by its UID alone, never by a path."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from petquant.errors import InputError
from petquant.files import StrPath, files_under
from petquant.imaging.dicom.headers import HeaderReader
from petquant.imaging.dicom.pet_series import PetSeries
from petquant.imaging.dicom.series import is_dicom, modality_of, read_series
from petquant.imaging.dicom.slices import Slice, describe
from petquant.imaging.dicom.stack import stack
from petquant.imaging.grid import Grid
from petquant.imaging.mask import Mask
from petquant.imaging.pet import Pet
from petquant.imaging.voi import Voi
from petquant.imaging.volume import Volume
from petquant.progress import tracked
from petquant.result import Result

_SAME_PLACE_IN_VOXELS = 0.25


@dataclass(frozen=True, eq=False)
class Source:
    grid: Grid
    planes: Sequence[Slice]  # one for each slice of the grid, from the time frame that was measured
    series: Sequence[Slice]

    @property
    def modality(self) -> str:
        return modality_of(self.planes[0]) or ""

    def voxels_of(self, voi: Voi, image: Pet | Volume) -> Voi:
        """The same voxels in the order of the files, which Slicer may have reversed."""
        return Mask(voi.inside, image.grid.part(voi.box)).on(self.grid)


def series_uid(image: Pet | Volume) -> str:
    """Nothing if the image did not come from DICOM."""
    return image.header.tags.get(describe("SeriesInstanceUID"), "") if isinstance(image, Pet) else image.series_uid


def dicom_images(result: Result) -> list[Pet | Volume]:
    """The images that get a SEG: every PET, and whichever CT or MRI came from DICOM."""
    pets, volumes = [view.pet for view in result.views], [view.volume for view in result.volume_views]
    if not (pets or volumes):
        raise InputError("This result holds no VOIs: it is not of an image, or it was opened from a file.")
    images: list[Pet | Volume] = [*pets, *filter(series_uid, volumes)]
    if not images or not all(map(series_uid, images)):
        raise InputError(
            "A DICOM report must refer to its source images. This image was not read from DICOM, or its files have no "
            f"{describe('SeriesInstanceUID')}."
        )
    return images


def files_by_series(places: Iterable[StrPath], uids: Collection[str]) -> dict[str, list[Path]]:
    """A place is a folder, searched to any depth, or a file of a series. What is not DICOM is passed over."""
    paths = [path for path in map(Path, places) if is_dicom(path)]
    files = {file for path in paths if path.is_dir() for file in files_under(path)}
    for folder in {path.parent for path in paths if path.is_file()}:
        files.update(files_under(folder, deep=False))
    reader, found = HeaderReader(), defaultdict(list)
    for file in tracked(sorted(files), "Finding the source images"):
        dataset = reader.read(file)
        if dataset is not None and (uid := Slice(file, [dataset]).text("SeriesInstanceUID")) in uids:
            found[uid].append(file)
    if missing := set(uids) - set(found):
        raise InputError(f"The DICOM series that was measured, {min(missing)}, is not among the source files.")
    return found


def source_of(image: Pet | Volume, files: Sequence[Path]) -> Source:
    series = read_series(files, ("PT", "CT", "MR"))
    for key in ("StudyInstanceUID", "SOPInstanceUID", "FrameOfReferenceUID"):
        if not all(plane.text(key) for plane in series):
            raise InputError(f"The source images have no {describe(key)}, which a DICOM SEG needs.")
    grid, positions = stack(series)
    if not _same_voxels(image.grid, grid):
        raise InputError(
            "The measured image no longer lies on the voxels of its DICOM series: it was moved or resampled, or files "
            "are missing. Load the series again."
        )
    if isinstance(image, Pet) and len(positions[0]) > 1:
        frame = image.header.frame
        return Source(grid, PetSeries(series).slices(frame.number - 1 if frame else -1), series)
    return Source(grid, [series[position[0]] for position in positions], series)


def _same_voxels(measured: Grid, stored: Grid) -> bool:
    corners = (stored.to_indices(grid.corners()) for grid in (measured, stored))
    apart = np.abs(next(corners)[:, None] - next(corners)).max(axis=2).min(axis=1)
    return sorted(measured.shape) == sorted(stored.shape) and apart.max() < _SAME_PLACE_IN_VOXELS
