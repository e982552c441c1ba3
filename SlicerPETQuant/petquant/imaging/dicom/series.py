"""Finding the one series that a user means among the files of a folder."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydicom.misc import is_dicom as has_dicom_preamble

from petquant.errors import InputError, NeedsInput
from petquant.files import files_under
from petquant.imaging.dicom.headers import HeaderReader
from petquant.imaging.dicom.slices import Slice, slices_of
from petquant.progress import tracked

_MODALITY_NAMES = {"PT": "PET", "CT": "CT", "MR": "MR"}
_IMAGE_CLASSES = {
    f"1.2.840.10008.5.1.4.1.1.{suffix}": modality
    for modality, suffixes in {"PT": "128 128.1 130", "CT": "2 2.1 2.2", "MR": "4 4.1 4.4"}.items()
    for suffix in suffixes.split()
}
_NOT_TOMOGRAPHIC = {"LOCALIZER", "MIP", "REPROJECTION", "PROJECTION IMAGE"}


def is_dicom(path: Path) -> bool:
    return path.is_dir() or (path.is_file() and has_dicom_preamble(path))


def find_series(path: Path, modalities: Sequence[str], wanted: str | None = None) -> list[Slice]:
    """`path` is a folder, searched to any depth, or one file of the series."""
    if path.is_dir():
        return read_series(files_under(path), modalities, wanted)
    file = _read_file(HeaderReader(), path)
    if file is None or "PerFrameFunctionalGroupsSequence" in file.file:
        return read_series([path], modalities, wanted)
    return read_series(files_under(path.parent, deep=False), modalities, wanted or file.text("SeriesInstanceUID"))


def read_series(paths: Sequence[Path], modalities: Sequence[str], wanted: str | None = None) -> list[Slice]:
    """`wanted` is a series number, description or UID."""
    by_series: dict[str, dict[str, Slice]] = defaultdict(dict)
    reader = HeaderReader()
    for path in tracked(paths, "Reading DICOM headers"):
        file = _read_file(reader, path)
        if file is not None and (modality_of(file) in modalities or not len(file.file)):
            # Keyed by instance, so that a second copy of a file does not count as another slice.
            by_series[file.text("SeriesInstanceUID")].setdefault(file.text("SOPInstanceUID") or str(path), file)
    candidates = [list(files.values()) for files in by_series.values()]
    # A file that is cut before its series UID ends forms a series of its own, and may belong to any.
    _require_whole(files[0] for files in candidates if len(files) == 1)
    files = _choose(candidates, " or ".join(_MODALITY_NAMES[modality] for modality in modalities), wanted)
    _require_whole(files)
    tomographic = [file for file in files if is_tomographic(file)]
    if not tomographic:
        raise InputError("This series is a projection or a localizer, not a volume.")
    return [plane for file in tomographic for plane in slices_of(file)]


def is_attenuation_corrected(file: Slice) -> bool:
    return "ATTN" in file.words("CorrectedImage") or file.text("AttenuationCorrected") == "YES"


def _read_file(reader: HeaderReader, path: Path) -> Slice | None:
    dataset = reader.read(path)
    return None if dataset is None else Slice(path, [dataset])


def modality_of(file: Slice) -> str | None:
    # A file that is cut short may have kept only its meta header.
    return _IMAGE_CLASSES.get(file.file.file_meta.get("MediaStorageSOPClassUID") or file.text("SOPClassUID"))


def _require_whole(files: Iterable[Slice]) -> None:
    for file in files:
        if not any(name in file.file for name in ("PixelData", "FloatPixelData")):
            raise InputError(f"{file.path} is truncated: it ends before its pixels do.")


def is_tomographic(file: Slice) -> bool:
    return _NOT_TOMOGRAPHIC.isdisjoint(file.words("ImageType") + file.words("SeriesType"))


def _fits(files: list[Slice]) -> bool:
    usable = modality_of(files[0]) != "PT" or is_attenuation_corrected(files[0])
    return usable and any(map(is_tomographic, files))


def _names(files: list[Slice]) -> tuple[str, str, str]:
    return files[0].text("SeriesNumber"), files[0].file.get("SeriesDescription", ""), files[0].text("SeriesInstanceUID")


def _choose(candidates: list[list[Slice]], kind: str, wanted: str | None) -> list[Slice]:
    if not candidates:
        raise InputError(f"No {kind} DICOM images were found.")
    if wanted is not None:
        matches = [files for files in candidates if str(wanted).casefold() in map(str.casefold, _names(files))]
    else:
        matches = [files for files in candidates if _fits(files)] or candidates
    if len(matches) == 1:
        return matches[0]
    problem = f"There are several {kind} series" if matches else f"There is no {kind} series {wanted!r}"
    listing = "".join(
        "\n  {}: {} ({count} files, {})".format(*_names(files), count=len(files)) for files in matches or candidates
    )
    raise NeedsInput(f"{problem}. Choose one by number, description or UID (--series):{listing}")
