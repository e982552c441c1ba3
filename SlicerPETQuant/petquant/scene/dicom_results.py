"""DICOM results whose source images are in Slicer's DICOM database."""

import logging
from pathlib import Path

import slicer

from petquant.errors import InputError
from petquant.files import StrPath
from petquant.reports.dicom import export
from petquant.reports.dicom.sources import dicom_images, series_uid
from petquant.result import Result

logging.getLogger("highdicom").setLevel(logging.WARNING)  # Slicer would log its line for every slice


def save_dicom(result: Result, path: StrPath, overwrite: bool = False) -> list[Path]:
    """As `petquant.api.save_dicom`, with no need to name the sources."""
    return export.save_dicom(result, path, source_files(result), overwrite)


def source_files(result: Result) -> list[Path]:
    database, files = slicer.dicomDatabase, []
    for uid in map(series_uid, dicom_images(result)):
        listed = [Path(file) for file in database.filesForSeries(uid)] if database.isOpen else []
        if not (listed and all(file.is_file() for file in listed)):
            raise InputError("The measured series is not in Slicer's DICOM database. Import it, and export again.")
        files += listed
    return files
