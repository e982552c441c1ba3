"""Decoding and rescaling pixels."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.filereader import read_deferred_data_element
from pydicom.pixels.decoders.base import get_decoder
from pydicom.uid import MultiFrameGrayscaleWordSecondaryCaptureImageStorage, generate_uid

from petquant.errors import InputError
from petquant.imaging.dicom.headers import parsing
from petquant.imaging.dicom.slices import Slice
from petquant.progress import tracked

_PIXEL_MODULE = {
    "Rows": "rows",
    "Columns": "columns",
    "SamplesPerPixel": "samples_per_pixel",
    "PhotometricInterpretation": "photometric_interpretation",
    "BitsAllocated": "bits_allocated",
    "BitsStored": "bits_stored",
    "PixelRepresentation": "pixel_representation",
}


def read_pixels(slices: Sequence[Slice], factors: Sequence[float] | None = None) -> np.ndarray:
    """Each slice with its own slope and intercept applied, then times its factor."""
    by_file: dict[Path, list[int]] = defaultdict(list)
    for index, plane in enumerate(slices):
        by_file[plane.path].append(index)
    volume = np.empty((len(slices), *slices[0].shape), np.float32)
    for indices in tracked(by_file.values(), "Reading pixels"):
        stored = stored_frames(slices[indices[0]])
        for index in indices:
            plane, factor = slices[index], 1.0 if factors is None else factors[index]
            slope, intercept = _rescale(plane)
            np.multiply(stored[plane.frame_index], np.float32(slope * factor), out=volume[index], casting="unsafe")
            if intercept:
                volume[index] += np.float32(intercept * factor)
    return volume


def _rescale(plane: Slice) -> tuple[float, float]:
    slope = plane.number("RescaleSlope")
    if slope is None:
        return plane.number("RealWorldValueSlope") or 1.0, plane.number("RealWorldValueIntercept") or 0.0
    return slope, plane.number("RescaleIntercept") or 0.0


def stored_frames(plane: Slice) -> np.ndarray:
    """Every frame of the slice's file, as stored."""
    if plane.number("SamplesPerPixel") != 1:
        raise InputError(f"{plane.path} is a colour picture, not a quantitative image.")
    file, frame_count = plane.file, int(plane.number("NumberOfFrames") or 1)
    keyword = "PixelData" if "PixelData" in file else "FloatPixelData"
    with parsing(plane.path):
        syntax = file.file_meta.TransferSyntaxUID
        element: Any = file.get_item(keyword, keep_deferred=True)
        # Read past the dataset, or it would keep every file's bytes in memory beside the volume.
        data: Any = element.value or read_deferred_data_element(open, str(plane.path), None, element).value
        if syntax.is_compressed:
            frames = _decompress(plane, data, frame_count)
        else:
            options = {name: plane.get(key) for key, name in _PIXEL_MODULE.items()}
            options |= {"number_of_frames": frame_count, "pixel_keyword": keyword}
            frames, _ = get_decoder(syntax).as_array(data, raw=True, **options)
        return frames.reshape(frame_count, *plane.shape)


def _decompress(plane: Slice, data: bytes, frame_count: int) -> np.ndarray:
    """Decode through SimpleITK, which has every codec that scanners use; Slicer's pydicom lacks lossless JPEG.

    It gets the pixels alone, since it would apply one frame's slope to all frames.
    """
    import SimpleITK as sitk

    bare = Dataset()
    bare.file_meta = FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = plane.file.file_meta.TransferSyntaxUID
    bare.SOPClassUID, bare.SOPInstanceUID = MultiFrameGrayscaleWordSecondaryCaptureImageStorage, generate_uid()
    for keyword in _PIXEL_MODULE:
        setattr(bare, keyword, plane.get(keyword))
    bare.PhotometricInterpretation = "MONOCHROME2"  # SimpleITK would invert MONOCHROME1
    bare.HighBit, bare.NumberOfFrames = bare.BitsStored - 1, frame_count
    bare.add_new("PixelData", "OB", data)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, "pixels.dcm")
        bare.save_as(scratch, enforce_file_format=True)
        return sitk.GetArrayFromImage(sitk.ReadImage(str(scratch), imageIO="GDCMImageIO"))
