"""Working out what a volume that PETQuant did not load holds, from the files that it came from."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import slicer

from petquant.errors import InputError
from petquant.files import read_stored
from petquant.imaging.dicom.pet_series import PetSeries
from petquant.imaging.dicom.series import find_series, is_dicom, read_series
from petquant.imaging.dicom.slices import Slice
from petquant.imaging.pet_header import PetHeader
from petquant.imaging.pet_record import PetRecord, checksum, load_records, sidecar_path
from petquant.imaging.units import units_from_ucum
from petquant.scene.geometry import Node, grid_of


def record_from_files(volume: Node, array: np.ndarray) -> PetRecord | None:
    """From the volume's DICOM series or its sidecar, if its values still match them."""
    storage = volume.GetStorageNode()
    file = Path(storage.GetFileName()) if storage and storage.GetFileName() else None
    if files := database_files(volume):
        return _match_series(read_series(files, ("PT",)), volume, array)
    if file and sidecar_path(file).is_file():
        return next((r for r in read_stored(sidecar_path(file), load_records) if r.describes(array)), None)
    if file and file.is_file() and is_dicom(file):
        return _match_series(find_series(file, ("PT",)), volume, array)
    return None


def record_from_units_code(volume: Node, array: np.ndarray) -> PetRecord | None:
    """From the units that another extension gave the node."""
    code = volume.GetVoxelValueUnits()
    units = units_from_ucum(code.GetCodeValue() or "") if code else None
    # Bq/mL alone does not say which time the values refer to.
    if units is None or not units.startswith("suv"):
        return None
    return PetRecord(PetHeader(units), 1.0, checksum(array), None)


def database_files(volume: Node) -> list[Path]:
    database = getattr(slicer, "dicomDatabase", None)  # only the desktop application has one
    uids = dict.fromkeys((volume.GetAttribute("DICOM.instanceUIDs") or "").split())
    if database is None or not database.isOpen:
        return []
    files = [Path(database.fileForInstance(uid)) for uid in uids]
    return files if all(file.is_file() for file in files) else []


def _match_series(slices: Sequence[Slice], volume: Node, array: np.ndarray) -> PetRecord | None:
    series = PetSeries(slices)
    if len(series) > 1 and len(array) == len(slices):
        raise InputError("This volume stacks the frames of a dynamic series. Load the series again, as SUV.")
    if series.grid.shape != array.shape or not math.isclose(
        series.grid.voxel_ml, grid_of(volume).voxel_ml, rel_tol=0.01
    ):
        return None
    for index in range(len(series)):
        pet = series[index]
        for original in (pet.array, pet.array[::-1]):
            if (gain := _gain(array, original)) is not None:
                return PetRecord(pet.header, gain, checksum(array), None)
    return None


def _gain(array: np.ndarray, original: np.ndarray) -> float | list[float] | None:
    """What each slice of `original` was multiplied by to give `array`, if that is all that happened to it."""
    gains = np.full(len(array), np.nan)
    for index, (plane, source) in enumerate(zip(array, original, strict=True)):
        if source.any():
            gains[index] = np.abs(plane, dtype=float).sum() / np.abs(source, dtype=float).sum()
        error = np.abs(plane - np.nan_to_num(gains[index]) * source).max()
        if gains[index] == 0 or not error <= 1e-4 * np.abs(plane, dtype=float).max():
            return None
    if np.isnan(gains).all():
        return None
    usual = float(np.nanmedian(gains))
    gains[np.isnan(gains)] = usual
    return usual if np.allclose(gains, usual, rtol=1e-6, atol=0) else list(gains.tolist())
