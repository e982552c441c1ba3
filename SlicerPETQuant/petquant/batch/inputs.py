"""The files that a case reads: whether they have changed, and keeping their names out of what is written."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from petquant import __version__
from petquant.errors import InputError
from petquant.files import files_under, stamp
from petquant.imaging.bids import bids_sidecar
from petquant.imaging.dicom.headers import HeaderReader
from petquant.imaging.dicom.series import is_dicom
from petquant.imaging.pet_record import sidecar_path

_DETACHED = {".mhd": (".raw", ".zraw"), ".nhdr": (".raw", ".raw.gz"), ".hdr": (".img", ".img.gz"), ".img": (".hdr",)}
_NO_IMAGES = (".csv", ".tsv", ".xlsx", ".DS_Store")


def files_of(path: Path) -> list[Path]:
    """Every file that is read for the path. One DICOM file stands for its series, and an image has sidecars."""
    if path.is_dir():
        return [file for file in files_under(path) if not file.name.endswith(_NO_IMAGES)]
    if is_dicom(path) and _is_one_slice(path):
        return list(filter(is_dicom, files_under(path.parent, deep=False)))
    beside = [sidecar_path(path), bids_sidecar(path), *map(path.with_suffix, _DETACHED.get(path.suffix.lower(), ()))]
    return [path, *(file for file in beside if file and file.is_file())]


def _is_one_slice(path: Path) -> bool:
    with suppress(InputError):  # the analysis says what is wrong with it
        dataset = HeaderReader().read(path)
        return dataset is not None and "ImagePositionPatient" in dataset
    return False


def fingerprint(settings: Mapping[str, object], inputs: Mapping[Path, str]) -> str:
    """Changes with a setting, an input file's size or time, or the version of PETQuant."""
    stamps = [(str(file), stamp(file)) for path in inputs for file in files_of(path)]
    plain = {name: value for name, value in settings.items() if not callable(value)}
    return hashlib.sha256(json.dumps([__version__, plain, stamps], sort_keys=True, default=str).encode()).hexdigest()


def without_paths(message: str, inputs: Mapping[Path, str]) -> str:
    """A path can hold a patient's name, so its column stands for it."""
    names = {str(path.parent): "..." for path in inputs if path.parent != path.parent.parent}
    for path, column in inputs.items():
        with suppress(InputError, OSError):  # the very fault that is being reported
            names |= {str(file): f"a file of {column}" for file in files_of(path)}
            names |= {sidecar.name: "its sidecar" for sidecar in [bids_sidecar(path)] if sidecar}
    names |= {str(path): column for path, column in inputs.items()}
    present = sorted((name for name in names if name in message), key=len, reverse=True)
    return re.sub("|".join(map(re.escape, present)), lambda match: names[match[0]], message) if present else message
