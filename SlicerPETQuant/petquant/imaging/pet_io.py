"""Reading PET from DICOM or image files, and writing it as SUV."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from petquant.errors import InputError, NeedsInput, naming
from petquant.files import StrPath, atomic_path, read_stored
from petquant.imaging.dicom.pet_series import PetSeries
from petquant.imaging.dicom.series import find_series, is_dicom
from petquant.imaging.image_files import FrameCheck, read_image_file, write_image_file
from petquant.imaging.pet import Pet
from petquant.imaging.pet_header import PetHeader
from petquant.imaging.pet_record import PetRecord, checksum, dump_records, load_records, sidecar_path
from petquant.imaging.suv_inputs import Overrides
from petquant.imaging.units import Units, pet_units, suv_kind


def read_pet(
    path: StrPath,
    *,
    units: Units | str | None = None,
    series: str | None = None,
    frame: int | None = None,
    overrides: Overrides | None = None,
) -> Pet:
    """One PET volume. A dynamic series needs `frame`, counted from 1."""
    with naming(path):
        frames = _open(Path(path), units, series, overrides)
        if frame is None and len(frames) > 1:
            raise NeedsInput(f"This is a dynamic series. Choose a frame from 1 to {len(frames)} (--frame).")
        if frame is not None and not 1 <= frame <= len(frames):
            raise InputError(f"There is no frame {frame}: choose one from 1 to {len(frames)}.")
        return _checked(frames[(frame or 1) - 1])


def read_pet_frames(
    path: StrPath, *, units: Units | str | None = None, series: str | None = None, overrides: Overrides | None = None
) -> list[Pet]:
    """Every frame in order of time. A static scan has one."""
    with naming(path):
        return all_frames(Path(path), units, series, overrides)


def read_phantom(path: StrPath, *, units: Units | str | None = None, series: str | None = None) -> Pet:
    """A static scan that need not give an SUV, as a phantom often has no weight or dose."""
    with naming(path):
        frames = _open(Path(path), units, series, None)
        if len(frames) > 1:
            raise InputError("This is a dynamic series, and a static scan is needed.")
        return frames[0]


def write_suv(
    pet: Pet | Sequence[Pet], path: StrPath, kind: Units | str = Units.SUV_BW, overwrite: bool = False
) -> None:
    """Write an SUV image, 4D for several frames, and a sidecar that lets it be read without stating units."""
    frames, kind = [pet] if isinstance(pet, Pet) else pet, suv_kind(kind)
    array = np.empty((len(frames), *frames[0].grid.shape), np.float32)
    records = []
    for index, frame in enumerate(frames):
        np.multiply(frame.array, frame.suv_factor(kind), out=array[index], casting="unsafe")
        records.append(PetRecord(frame.header, frame.header.suv_factor(kind), checksum(array[index]), kind))
    with naming(path), atomic_path(path, overwrite) as image, atomic_path(sidecar_path(path), overwrite) as sidecar:
        write_image_file(image, array[0] if len(frames) == 1 else array, frames[0].grid)
        sidecar.write_text(dump_records(records), encoding="utf-8")


def all_frames(
    path: Path, units: str | None, series: str | None, overrides: Overrides | None, check_count: FrameCheck = None
) -> list[Pet]:
    frames = _open(path, units, series, overrides, check_count)
    return [_checked(frames[index]) for index in range(len(frames))]


def _checked(pet: Pet) -> Pet:
    pet.suv_factor()
    return pet


def _open(
    path: Path, units: str | None, series: str | None, overrides: Overrides | None, check_count: FrameCheck = None
) -> PetSeries | list[Pet]:
    if is_dicom(path):
        if units is not None:
            raise InputError("DICOM states its own units. Leave out --units.")
        found = PetSeries(find_series(path, ("PT",), series), overrides)
        if check_count:
            check_count(len(found))
        return found
    frames = _read_file(path, None if units is None else pet_units(units), check_count)
    if overrides is None:
        return frames
    # Values that the user supplied when the file was written still hold, unless corrected again.
    return [frame.with_overrides(overrides.keeping(frame.header.supplied)) for frame in frames]


def _read_file(path: Path, units: Units | None, check_count: FrameCheck) -> list[Pet]:
    image, sidecar = read_image_file(path, check_count), sidecar_path(path)
    if sidecar.is_file():
        records = read_stored(sidecar, load_records)
        if len(records) == len(image.frames) and all(map(PetRecord.describes, records, image.frames)):
            if units not in (None, records[0].units):
                raise InputError(f"Its sidecar says that it is in {records[0].units}, not {units}. Leave out --units.")
            return [record.pet(array, image.grid) for record, array in zip(records, image.frames, strict=True)]
        if units is None:
            raise NeedsInput("Its values have changed since its sidecar was written. State its units (--units).")
    if units is None:
        raise NeedsInput("This file does not say what its values mean. State its units (--units suv or bqml).")
    if len(image.frames) > 1:
        raise InputError(f"It holds {len(image.frames)} frames but no frame times. Read its DICOM series instead.")
    return [Pet(image.frames[0], image.grid, PetHeader(units, units_stated_by_user=True))]
