"""Reading a PET scan with all its frames."""

from dataclasses import replace
from pathlib import Path

from petquant.errors import InputError, NeedsInput, naming
from petquant.files import StrPath
from petquant.imaging.bids import bids_frames, bids_sidecar
from petquant.imaging.dicom.series import is_dicom
from petquant.imaging.dynamic import DynamicPet
from petquant.imaging.frame_times import check_frame_count, parse_schedule
from petquant.imaging.image_files import read_image_file
from petquant.imaging.pet import Pet
from petquant.imaging.pet_header import PetHeader
from petquant.imaging.pet_io import all_frames
from petquant.imaging.pet_record import sidecar_path
from petquant.imaging.suv_inputs import Overrides
from petquant.imaging.units import Units, pet_units


def read_dynamic_pet(
    path: StrPath,
    *,
    units: Units | str | None = None,
    series: str | None = None,
    overrides: Overrides | None = None,
    schedule: str | None = None,
) -> DynamicPet:
    """From DICOM, an image that PETQuant wrote, or NIfTI with a BIDS sidecar. A static scan has one frame.

    Any other image needs `units`, and with several frames a `schedule` such as `5 x 1 min, 7 x 5 min`.
    """
    with naming(path):
        scan = DynamicPet(read_frames(Path(path), units, series, overrides, schedule))
        scan.mean_image()
        return scan


def read_frames(
    path: Path,
    units: Units | str | None = None,
    series: str | None = None,
    overrides: Overrides | None = None,
    schedule: str | None = None,
) -> list[Pet]:
    """The frames of a BIDS image need not give an SUV yet: its sidecar seldom has the weight."""
    described = is_dicom(path) or sidecar_path(path).is_file()
    sidecar, stated = bids_sidecar(path), None if units is None else pet_units(units)
    if schedule and (described or sidecar):
        raise InputError("It has its own frame times. Leave out --schedule.")
    if described:
        return all_frames(path, units, series, overrides, check_frame_count)
    image, overrides = read_image_file(path, check_frame_count), overrides or Overrides()
    if sidecar and not (stated and len(image.frames) == 1):  # a static image's stated units are enough
        with naming(sidecar.name):
            return bids_frames(image, sidecar, stated, overrides)
    if len(image.frames) == 1:
        return all_frames(path, units, None, overrides)
    if not (schedule and stated):
        raise NeedsInput(
            f"It holds {len(image.frames)} frames, but no BIDS sidecar lies beside it. Add one, or state the units and "
            "the frame times (--units, --schedule, --uptake-min)."
        )
    header = PetHeader(stated, units_stated_by_user=True).with_overrides(overrides)
    frames = zip(image.frames, parse_schedule(schedule, len(image.frames)), strict=True)
    return [Pet(array, image.grid, replace(header, frame=frame)) for array, frame in frames]
