"""Saving a result as DICOM. highdicom is imported only once there is something to write."""

import re
import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from os import PathLike
from pathlib import Path

from pydicom import config

from petquant.errors import InputError
from petquant.files import StrPath, atomic_path, require_free
from petquant.imaging.dicom.series import is_dicom
from petquant.progress import tracked
from petquant.reports.dicom.sources import dicom_images, files_by_series, series_uid
from petquant.result import Result


def check_dicom_export(path: StrPath, images: Iterable[StrPath] = (), overwrite: bool = False) -> None:
    """Refuse, before any work is done, what `save_dicom` would refuse after it."""
    if Path(path).suffix.lower() != ".dcm":
        raise InputError(f"{path}: a DICOM report's name must end in .dcm.")
    for file in (Path(path), *_segmentations_beside(Path(path))):
        require_free(file, overwrite)
    for image in map(Path, images):
        if image.exists() and not is_dicom(image):
            raise InputError(f"{image} is not DICOM. A DICOM report refers to its source images, so give their series.")


def save_dicom(
    result: Result, path: StrPath, sources: StrPath | Iterable[StrPath], overwrite: bool = False
) -> list[Path]:
    """Write the report as NAME.dcm, and the VOIs as NAME-seg.dcm, NAME-seg2.dcm and so on, one for each image.

    `sources` are the DICOM folders or files that the images were read from. Returns the paths, the report's first.
    """
    from petquant.reports.dicom.documents import documents

    report = Path(path)
    check_dicom_export(report, overwrite=overwrite)
    places = [sources] if isinstance(sources, str | PathLike) else sources
    files = files_by_series(places, {series_uid(image) for image in dicom_images(result)})
    if report.resolve() in (file.resolve() for series in files.values() for file in series):
        raise InputError(f"{report} is one of the source images. Choose another name.")
    # What pydicom says of a faulty value quotes it, and it may be the patient's.
    with config.disable_value_validation(), warnings.catch_warnings(action="ignore"), ExitStack() as pending:
        document, segmentations = documents(result, files)
        suffixes = ["", *range(2, len(segmentations) + 1)]
        paths = [report, *(report.with_name(f"{report.stem}-seg{suffix}.dcm") for suffix in suffixes)]
        for target, dataset in tracked(list(zip(paths, [document, *segmentations], strict=True)), "Writing DICOM"):
            dataset.save_as(pending.enter_context(atomic_path(target, overwrite)), enforce_file_format=True)
        for earlier in _segmentations_beside(report):  # which the new report may not refer to
            earlier.unlink()
    return paths


def _segmentations_beside(report: Path) -> list[Path]:
    own = re.compile(rf"{re.escape(report.stem)}-seg([2-9]|[1-9]\d)?\.dcm")
    return [file for file in report.parent.glob("*-seg*.dcm") if own.fullmatch(file.name)]
